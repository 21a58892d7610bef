"""Ranker: the trained model, its file, and the three steps in which it judges candidates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import orjson

from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.core.logistic import expit
from samewise.vulns.ranking.associations import Associations, Vocabulary
from samewise.vulns.ranking.beliefs import ABSENT, beliefs
from samewise.vulns.ranking.features import (
    Features,
    confidence_features,
    learned_features,
    ranking_features,
    screening_features,
)
from samewise.vulns.ranking.forest import Forest
from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.overlap import Overlap
from samewise.vulns.ranking.prior import NO_PRIOR, misfit, shares_only_a_name, unlisted_odds
from samewise.vulns.ranking.queries import Queries, Trust
from samewise.vulns.ranking.ragged import Array

FORMAT = 3  # 2 has no prior
SHIPPED = Path(__file__).parents[1] / "data" / "ranker.json"
SHORTLIST = 12
_FORESTS = "screening", "ranking", "confidence"
RETRAIN = "Give a file that `samewise cve train` wrote."


@dataclass(frozen=True, eq=False)
class Pool:
    """The candidates of some reports, with their features."""

    overlap: Overlap
    candidates: Array
    features: Features

    @classmethod
    def search(cls, queries: Queries, index: Index, allowed: Array, forced: Array, barred: Array) -> Pool:
        """`forced` and `barred` hold some CVEs for each report. Those of another registry's packages are left out."""
        candidates, scores = queries.search(index, allowed, forced)
        mine, theirs = queries.ecosystems[:, None], index.ecosystems[candidates]
        namesakes = (mine > 0) & (theirs > 0) & (mine & theirs == 0) & ~_among(candidates, forced)
        gone = _among(candidates, barred) | namesakes
        candidates[gone], scores[:, gone] = -1, 0
        overlap = Overlap.of(queries, index, candidates)
        return cls(overlap, candidates, screening_features(overlap, index, candidates, scores))

    def among(self, cves: Array) -> Array:
        """Which candidates are among some CVEs of their report."""
        return _among(self.candidates, cves)

    def scores(self, forest: Forest) -> Array:
        return np.where(self.candidates < 0, ABSENT, forest.predict(self.features, self.candidates.shape))

    def shortlist(self, index: Index, scores: Array, places: Array) -> Pool:
        """The candidates in these places, with the features for ranking."""
        rows = np.arange(len(places))[:, None]
        flat = rows * scores.shape[1] + places
        candidates, kept = self.candidates.take(flat), {name: all_.take(flat) for name, all_ in self.features.items()}
        overlap = Overlap.of(self.overlap.queries, index, candidates)
        features = ranking_features(overlap, index, candidates, kept, scores.take(flat), beliefs(scores).take(flat))
        return Pool(overlap, candidates, features)


def _among(candidates: Array, cves: Array) -> Array:
    rows = np.arange(len(candidates), dtype=np.int64)[:, None] << 32
    return places_in(np.sort((rows + cves)[cves >= 0]), (rows + candidates).ravel()).reshape(candidates.shape) >= 0


def best_first(scores: Array) -> Array:
    return np.argsort(-scores, axis=1, kind="stable")


@dataclass(frozen=True, eq=False)
class Ranker:
    """Weights only: numbers for hashed common words, and three forests."""

    trust: Trust
    associations: Associations
    prior: Vocabulary
    screening: Forest  # picks the shortlist from all candidates
    ranking: Forest  # scores the shortlist against "none of them"
    confidence: Forest  # corrects the log odds that follow from those scores

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Ranker:
        """Read a ranker; without a path, the one that comes with samewise."""
        try:
            stored = orjson.loads(Path(path or SHIPPED).read_bytes())
            if stored["format"] > FORMAT:
                raise InputError("this ranker was trained by a newer samewise", "Upgrade samewise.", file=path)
            keys, factors = np.array(stored["trust"]["keys"], np.uint64), np.array(stored["trust"]["factors"], float)
            trust = Trust(keys.reshape(len(keys)), factors.reshape(len(keys)))
            associations = Associations.from_json(stored["associations"])
            prior = Vocabulary.from_json(stored["prior"], 1) if stored["format"] > 2 else NO_PRIOR
            return cls(trust, associations, prior, *(Forest.from_json(stored[name]) for name in _FORESTS))
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", RETRAIN, file=path) from error
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            raise InputError("is not a ranker", RETRAIN, file=path) from error

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_bytes(orjson.dumps({"format": FORMAT, **vars(self)}, option=orjson.OPT_SERIALIZE_NUMPY))

    def judge(self, shortlist: Pool, index: Index) -> Array:
        """The probability that each candidate on a shortlist is right."""
        queries, candidates = shortlist.overlap.queries, shortlist.candidates
        association = self.associations.scores(queries, index, candidates)
        features = shortlist.features | learned_features(
            shortlist.features, association, unlisted_odds(self.prior, queries)
        )
        scores = replace(shortlist, features=features).scores(self.ranking)
        judged = confidence_features(features, scores, candidates, queries.advisory)
        log_odds = judged["belief"] + self.confidence.predict(judged, candidates.shape)
        registries = queries.ecosystems[:, None]
        log_odds -= misfit(features, (registries > 0) & (registries & index.ecosystems[candidates] == 0))
        log_odds = np.where(shares_only_a_name(features), np.minimum(log_odds, 0), log_odds)
        return np.where(candidates < 0, 0, expit(log_odds))
