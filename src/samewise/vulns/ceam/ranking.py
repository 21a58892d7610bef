"""Ranking the catalogue's CVEs for reports with a saved CEAM model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.core.progress import Progress
from samewise.papers.methods.ceam.model import Model, other_schema
from samewise.papers.methods.neural.devices import choose_device
from samewise.vulns.catalog import Catalog
from samewise.vulns.ceam import blend
from samewise.vulns.ceam.evidence import evidence
from samewise.vulns.ceam.shortlists import CUES, FULL_SCHEMA, Shortlists
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.rank import RANKED, Question

SEARCHED = 2000  # reports at once; reading their CVEs' records costs much the same for few
SCORED = 200


class NetworkRanker:
    def __init__(self, catalog: Catalog, folder: FilePath | None, method: str, device: str | None) -> None:
        remedy = f"Train one with: samewise cve train --method {method} REPORTS -o DIR"
        if folder is None:
            raise InputError(f"the method {method} needs --model", remedy)
        self.model = Model.load(Path(folder), method, choose_device(device))
        stored, wanted = set(self.model.matcher.schema.relations), set(FULL_SCHEMA.relations)
        if stored != wanted:
            raise other_schema(Path(folder), stored - wanted, wanted - stored, remedy)
        if self.model.matcher.schema != FULL_SCHEMA or len(self.model.blend) != 1 + len(CUES):
            raise InputError("holds a model that `cve train` did not write", remedy, file=folder)
        self.catalog, self.gazetteer = catalog, Gazetteer(catalog.names())

    def rank(self, questions: Sequence[Question], allowed: Array, top: int, progress: Progress) -> pl.DataFrame:
        """Each report's best `top` candidates, those tied with its best and those that it cites, as RANKED."""
        frames = [RANKED.to_frame()]
        for start in range(0, len(questions) if allowed.any() else 0, SEARCHED):
            asked = questions[start : start + SEARCHED]
            lists = Shortlists.search(asked, self.catalog, self.gazetteer, allowed)
            found = np.flatnonzero((lists.candidates >= 0).any(axis=1))
            for first in range(0, len(found), SCORED):
                progress("Ranking CVEs", start + first, len(questions))
                chosen = found[first : first + SCORED]
                frames.append(self._rank([asked[at] for at in chosen], lists, chosen, top))
        progress("Ranking CVEs", len(questions), len(questions))
        return pl.concat(frames)

    def _rank(self, questions: list[Question], lists: Shortlists, chosen: Array, top: int) -> pl.DataFrame:
        candidates, (graph, pairs) = lists.candidates[chosen], lists.graph(chosen, self.model.vectors)
        scorer = self.model.matcher.on(graph)
        features = blend.features(logits := scorer.score(pairs), candidates, lists.cues[chosen])
        confidence, present = blend.confidence(features, candidates, self.model.blend), candidates >= 0
        place = np.argsort(np.lexsort([candidates, -confidence, ~present]), axis=1)
        tied = present & (confidence == confidence.max(axis=1, keepdims=True))
        tied &= tied.sum(axis=1, keepdims=True) > 1
        ids = self.catalog.index.ids[candidates].astype(str)
        shown = np.array([np.isin(own, question.shown) for own, question in zip(ids, questions, strict=True)])
        kept = present & ((place < top) | tied | shown)
        columns = {
            "left": pl.Series([question.report.id for question in questions]).gather(np.nonzero(kept)[0]),
            "right": ids[kept],
            "place": place[kept],
            "confidence": confidence[kept],
            "close": tied[kept],
            "tied": tied[kept],
            "evidence": evidence(scorer, pairs[kept[present]], logits[kept[present]]),
        }
        return pl.DataFrame(columns, RANKED)
