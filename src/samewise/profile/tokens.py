"""The pieces that spelled texts are cut into, and their numbering as features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.blocks import over_blocks
from samewise.core.columns.numbers import starts_of
from samewise.core.columns.texts import Numbering, Texts
from samewise.core.graph import Index
from samewise.core.pairs import Floats
from samewise.core.sparse import SMALLEST_BLOCK, Matrix, marks, stacked
from samewise.profile import text_kernels as kernels
from samewise.profile.quantities import spelled_numbers

Kind = Literal["words", "wholes", "codes"]
"""words: one with punctuation inside also counts whole (kx-tg10 gives kx, tg10 and kxtg10), one of letters and a long
number gives that number too, and a date its year.
wholes: the text without punctuation, a number's leading digits, and a date's year.
codes: model numbers and the like, which are words of both letters and digits, without their punctuation."""

LONGEST_GRAMS = 300  # characters of a value that are cut into n-grams
SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Tokens:
    starts: NDArray[np.int64]  # where each text's tokens begin; one may come twice
    texts: Texts


@dataclass(frozen=True, eq=False)
class Cutter:
    """Spelled texts, with the number or date that each stands for, or NaN."""

    texts: Texts
    numbers: Floats
    dates: Floats

    @cached_property
    def plain(self) -> Texts:
        """Letters and digits, with a blank for all else but decimal points and the signs that end C++, C# or AB-."""
        return Texts.end_to_end(*kernels.plain(self.texts.spans))

    def cut(self, kind: Kind) -> Tokens:
        sorts = (kernels.NUMBER * ~np.isnan(self.numbers) + kernels.DATE * ~np.isnan(self.dates)).astype(np.uint8)
        rough = self._rounded() if kind == "wholes" else self.texts
        shared = kind, self.texts.spans, self.plain.spans, rough.spans, sorts
        blocks = over_blocks(kernels.cut, len(sorts), *shared, smallest=SMALLEST_BLOCK)
        counts, data, lengths = (np.concatenate(part) for part in zip(*blocks, strict=True))
        return Tokens(starts_of(counts), Texts.end_to_end(data, lengths))

    def grams(self, chosen: Index) -> Matrix:
        """The chosen texts by the counts of their character 2- and 3-grams."""
        spans = self.plain[chosen].head(LONGEST_GRAMS).spans
        return stacked(over_blocks(kernels.grams, len(chosen), spans, smallest=SMALLEST_BLOCK), kernels.GRAM_COUNT)

    def _rounded(self) -> Texts:
        known = np.flatnonzero(~np.isnan(self.numbers))
        rounded = spelled_numbers(pl.Series(self.numbers[known]).round_sig_figs(SIGNIFICANT_DIGITS))
        return self.texts.head(0).replaced(known, rounded)


class Vocabulary:
    """Distinct tokens, numbered in the order in which they come."""

    def __init__(self) -> None:
        self.numbering = Numbering()

    def learn(self, tokens: Tokens) -> Matrix:
        """Texts by their tokens, which all become known."""
        numbers = self.numbering.add(tokens.texts)
        return marks(tokens.starts, numbers, len(self.numbering))
