"""Comparing two texts word by word, with slips, abbreviations, acronyms and lost blanks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.compare import kernels
from samewise.core.blocks import over_blocks
from samewise.core.columns.texts import Spans, Texts
from samewise.core.graph import Index
from samewise.core.pairs import Floats
from samewise.core.sparse import Matrix, Rows, matrix_of, rows_of
from samewise.profile.rarity import Frequencies
from samewise.profile.types import PEOPLE
from samewise.profile.types.people import given_names, nicknames, sounds
from samewise.profile.values import Values

NUMERAL = r"\d|^[js]r$"
FILLERS = ["the", "and", "of", "for", "at", "und", "et"]
FILLER_WEIGHT = 0.1
NEGATIONS = ["non", "not", "without", "excluding", "except", "anti", "nicht", "ohne", "sans", "sin", "senza", "sem"]
SMALLEST_BLOCK = 8192  # of pairs


@dataclass(frozen=True, eq=False)
class Phrases:
    """Some texts, as their words and as written without blanks."""

    words: Matrix
    texts: Texts

    @property
    def arrays(self) -> tuple[Rows, Spans]:
        """As the compiled loops take them."""
        return rows_of(self.words), self.texts.spans


Names = tuple[Index, Phrases, Floats]
"""Where each record's alternative names begin, those names, and the weight of each."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """For each pair. All but the first three have a row for each end."""

    information: Floats  # of the equal words
    weakest: Floats  # the least similarity of two words that were paired
    commonest_slip: Floats  # the information of the rarer of two paired words; a real slip is rare
    matched: Floats  # the share of this end's weight that the other has, or something like it
    rarest_unmatched: Floats
    unmatched: Floats  # counts of words
    numerals: Floats
    negations: Floats  # and words that end in a sign
    given_names: Floats
    quoted: Floats  # 1 where the other has this end's whole text, in its order


class Words:
    """The words of some values, with the weight of each."""

    def __init__(self, values: Values, frequencies: Frequencies) -> None:
        self.spellings, self.by_value = values.terms("words")
        written = self.spellings.series()
        has_people = any(side.of_type(*PEOPLE) for side in values.sides)
        is_of_sort = {
            "numeral": written.str.contains(NUMERAL).to_numpy(),
            "negation": (written.is_in(NEGATIONS) | written.str.contains("[-+#]$")).to_numpy(),
            "filler": written.is_in(FILLERS).to_numpy(),
            "given name": written.is_in(given_names().implode()).to_numpy()
            if has_people
            else np.zeros(len(written), bool),
        }
        sound, related = _kinship(written, np.flatnonzero(is_of_sort["given name"]))
        is_of_sort["nicknamed"] = np.diff(related.indptr) > 0
        sorts = np.asarray(sum(kernels.SORTS[sort] * mask for sort, mask in is_of_sort.items()), np.uint8)
        self.weights = frequencies.weights(self.spellings)
        self.weights[is_of_sort["filler"]] *= FILLER_WEIGHT
        self.information = frequencies.information(self.spellings)
        table = kernels.word_table(self.spellings.spans, sorts, sound, self.weights, self.information)
        self.arrays = table, self.spellings.data, rows_of(related)  # as the compiled loops take them

    def aligned(self, own: Phrases, theirs: Phrases, left: Index, right: Index) -> Aligned:
        found = for_pairs(kernels.align_words, left, right, self.arrays, own.arrays, theirs.arrays)
        return Aligned(*found[:3], *found[3:].reshape(7, 2, len(left)))

    def best_mentioned(self, names: Names, wholes: Phrases, holder: Index, other: Index) -> Floats:
        """Of the one of each holder's names that the other record mentions best, or else 0.

        The rows are its share that is matched, its rarest word that is not, whether a numeral is not, whether it is
        quoted, and the logarithm of its matched weight.
        """
        starts, phrases, weights = names
        shared = self.arrays, phrases.arrays, wholes.arrays, starts, weights
        found = for_pairs(kernels.best_mentioned, holder, other, *shared)
        np.log1p(found[4], out=found[4])
        return found


def _kinship(words: pl.Series, given: NDArray[np.intp]) -> tuple[Index, Matrix]:
    """A number for the sound of each of the `given` names, and the words by those that may name the same person."""
    sound, ends = np.zeros(len(words), np.int32), np.zeros((2, 0), np.int32)
    if len(given):
        sound[given] = sounds(words.gather(given)).rank("dense").to_numpy()
        numbers = words.to_frame("word").with_row_index()
        related = nicknames().join(numbers, left_on="name", right_on="word")
        ends = related.join(numbers, left_on="nickname", right_on="word").select("index", "index_right").to_numpy().T
    return sound, matrix_of(ends.ravel(), ends[::-1].ravel(), (len(words), len(words)))


def edit_similarities(own: Texts, theirs: Texts, left: Index, right: Index) -> Floats:
    return for_pairs(kernels.edit_similarities, left, right, own.spans, theirs.spans)


def for_pairs(kernel: Callable[..., Floats], left: Index, right: Index, *shared: Any) -> Floats:
    """A compiled loop's results, with a column for each pair."""
    ends = np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32)
    blocks = over_blocks(kernel, len(left), *shared, *ends, smallest=SMALLEST_BLOCK)
    return np.concatenate(blocks, axis=-1) if len(blocks) > 1 else blocks[0]
