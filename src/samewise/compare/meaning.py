"""What names mean, by a sentence encoder. It puts `left lung` near `right lung` too, so letters speak first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from anyascii import anyascii

from samewise.core.columns.numbers import members, starts_of
from samewise.core.dense import Embedding, Vectors, best, best_both_ways, unit
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EVEN, SLOPE = 0.65, 15.0  # the cosine at which two names are as likely the same as not, and the log odds for a unit
CROWD, LEAD = 8, 0.05  # among many names that takes a lead over their eighth nearest
BEHIND = 20.0  # the log odds for a unit of cosine that a pair is behind the best at one of its ends
UNRELATED = 0.4  # the likeness of letters that strangers reach
UNLIKE_SHARES = 0.3, 0.7  # of the names that mean the same: in one language, and in two
SAME_LANGUAGE, SAME_LETTERS = 2.0, 8.0  # what these take off the log odds, as far as the sources share a language
OTHER_NUMBER = 6.0
DECIMALS = 3  # so that the number of threads leaves no trace

Encode = Callable[[list[str]], Vectors]


@dataclass(frozen=True, eq=False)
class Named:
    """One side's names, in the order of their entities."""

    entity: Index
    starts: Index
    vectors: Vectors
    letters: pl.Series
    nearest: Floats  # the cosine of each name's nearest on the other side
    crowd: Floats  # and of its CROWD-th nearest


@dataclass(frozen=True, eq=False)
class Meaning:
    left: Named
    right: Named
    foreign: float  # how far the names that mean the same have other letters, from 0 to 1

    @classmethod
    def of(cls, names: Sequence[pl.DataFrame], shape: tuple[int, int], encode: Encode) -> Meaning:
        """`names` have an `entity` and a `text`, and neither side is empty."""
        from rapidfuzz.utils import default_process

        vectors = np.split(unit(encode(pl.concat(side["text"] for side in names).to_list())), [names[0].height])
        embedding, sides, firsts = Embedding(vectors[0], vectors[1]), [], []
        for side, count, way in zip(names, shape, (embedding, embedding.flipped()), strict=True):
            entity, nearest = side["entity"].to_numpy(), best(way, CROWD)
            first, last = (way.of(np.arange(side.height), nearest[:, place]) for place in (0, -1))
            letters = pl.Series([default_process(anyascii(text)) for text in side["text"]])
            starts = starts_of(np.bincount(entity, minlength=count)).astype(np.int32)
            sides.append(Named(entity, starts, way.left, letters, first, last * (nearest.shape[1] == CROWD)))
            firsts.append(nearest[:, 0])
        own = np.flatnonzero(firsts[1][firsts[0]] == np.arange(len(firsts[0])))
        own = own[embedding.of(own, firsts[0][own]) > EVEN]
        unlike = _likeness(sides[0].letters.gather(own), sides[1].letters.gather(firsts[0][own])) < 0.5
        return cls(sides[0], sides[1], float(np.interp((unlike.sum() + 0.5) / (len(own) + 1), UNLIKE_SHARES, (0, 1))))

    def nearest(self, k: int, asking: tuple[Mask, Mask] | None = None) -> Pairs:
        """An exact search, in which all ask."""
        own, theirs = best_both_ways(Embedding(self.left.vectors, self.right.vectors), k)
        shape = len(self.left.starts) - 1, len(self.right.starts) - 1
        return Pairs.of(self.left.entity[own], self.right.entity[theirs], shape)

    def log_odds(self, pairs: Pairs) -> Floats:
        """By the nearest two names of each pair; minus infinity where an entity has none."""
        pair, own = members(self.left.starts, pairs.left)
        place, theirs = members(self.right.starts, pairs.right.take(pair))
        pair, own = pair.take(place), own.take(place)
        cosine = Embedding(self.left.vectors, self.right.vectors).of(own, theirs)
        even = ((self.left.crowd[own] + self.right.crowd[theirs]) / 2 + LEAD).clip(EVEN)
        letters = self.left.letters.gather(own), self.right.letters.gather(theirs)
        numbers = [side.str.extract_all(r"\d+").list.sort().list.join(" ") for side in letters]
        other_number = ((numbers[0] != numbers[1]) & (numbers[0] != "") & (numbers[1] != "")).to_numpy()
        explained = (1 - self.foreign) * (SAME_LANGUAGE + SAME_LETTERS * _likeness(*letters))
        behind = self.left.nearest[own] + self.right.nearest[theirs] - 2 * cosine
        log_odds = SLOPE * (cosine - even) - BEHIND * behind - explained - OTHER_NUMBER * other_number
        return best_in_groups(pair, log_odds.round(DECIMALS), len(pairs), 1)[1][:, 0]

    def similarity(self, pairs: Pairs) -> Floats:
        """As a channel: from 0 for strangers to about 1."""
        return np.asarray((0.5 + self.log_odds(pairs) / (SLOPE * 2 * (1 - EVEN))).clip(0), np.float32)


def _likeness(own: pl.Series, theirs: pl.Series) -> Floats:
    from rapidfuzz import fuzz, process

    ratio = process.cpdist(own.to_list(), theirs.to_list(), scorer=fuzz.token_sort_ratio) / 100
    return np.asarray(((ratio - UNRELATED) / (1 - UNRELATED)).clip(0))
