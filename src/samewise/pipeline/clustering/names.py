"""How the names of two records differ. `Canon A590 black` and `Canon A590 silver` share most, yet name two things."""

from __future__ import annotations

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from samewise.compare.comparing import Levels
from samewise.compare.vectors import row_sums, scale_columns, with_weights
from samewise.core.columns.numbers import runs
from samewise.core.columns.texts import listed
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import holders, product, sparse_dots
from samewise.profile.values import Values

SAME, RESPELLED, SHORTENED, CONTRARY = range(4)
ONE_WORD = 0.65  # the edit similarity from which two spellings are of one word
MOST_WORDS = 30
MOST_WORD_PAIRS = 12  # among the words that two names do not share; with more, they are contrary
NUMERAL = r"\d|^(?:i{2,3}|iv|vi{1,3}|ix|xi{1,3})$"


class Names:
    """Each record's name, from all the attributes that name it."""

    def __init__(self, values: Values) -> None:
        side = values.left
        held = side.under(side.names)
        texts = listed(values.plain.gather(side.value[held]), side.entity[held], side.entity_count, MOST_WORDS, " ")
        self._words = texts.fill_null("").str.extract_all(r"\S+").list.head(MOST_WORDS)
        self._unspaced = self._words.list.join("")

        counts = product(side.matrix(side.is_among(side.names) * 1.0, len(values)), values.words)
        self._held = with_weights(counts, np.ones(counts.nnz))
        self._information = scale_columns(self._held, np.log(side.entity_count / holders(counts).clip(1)))

    def shared_information(self, pairs: Pairs, difference: Levels) -> Floats:
        """Minus the log of the chance that a stranger's name has all the words that these two share or respell."""
        whole = row_sums(self._information)
        shared = sparse_dots(self._information, self._held, pairs.left, pairs.right)
        return np.where(difference <= RESPELLED, np.minimum(whole[pairs.left], whole[pairs.right]), shared)

    def difference(self, pairs: Pairs) -> Levels:
        """By the words that only one of the two has: none, slips and abbreviations, some on one side, or on both."""
        first, second = self._words.gather(pairs.left), self._words.gather(pairs.right)
        own, theirs = first.list.set_difference(second), second.list.set_difference(first)
        wholes = self._unspaced.gather(pairs.left), self._unspaced.gather(pairs.right)
        # A lost or added blank changes several words at once. It is the only slip that a number may have.
        respaced = _one_word(own.list.join(""), theirs.list.join("")) & ~_renumbered(own, theirs, *wholes)
        sides = _sides_with_other_words(own, theirs)
        same = (own.list.len() + theirs.list.len() == 0) | (wholes[0] == wholes[1])
        kinds = np.select(
            [same.to_numpy(), respaced | (sides == 0), sides == 1], [SAME, RESPELLED, SHORTENED], CONTRARY
        )
        return kinds.astype(np.int8)


def _sides_with_other_words(own: pl.Series, theirs: pl.Series) -> Levels:
    """How many of the two lists of words have one that is no other spelling of a word in the other list."""
    counts = [words.list.len().to_numpy().astype(np.int32) for words in (own, theirs)]
    sizes = counts[0] * counts[1]
    row, step = runs(np.zeros_like(sizes), np.where(sizes <= MOST_WORD_PAIRS, sizes, 0))
    places = np.divmod(step, counts[1][row])
    a, b = (words.gather(row).list.get(pl.Series(place)) for words, place in zip((own, theirs), places, strict=True))
    alike = _one_word(a, b) & ~(a.str.contains(NUMERAL) & b.str.contains(NUMERAL)).to_numpy()
    respelled = (Pairs.of(row[alike], place[alike], (len(own), MOST_WORDS)).starts for place in places)
    sides: Levels = np.sum([np.diff(starts) < count for starts, count in zip(respelled, counts, strict=True)], axis=0)
    return sides


def _renumbered(own: pl.Series, theirs: pl.Series, own_whole: pl.Series, their_whole: pl.Series) -> Mask:
    a, b = (words.list.filter(pl.element().str.contains(NUMERAL)).list.join("") for words in (own, theirs))
    in_theirs, in_own = (
        pl.lit(whole).str.contains(pl.lit(number), literal=True) for whole, number in ((their_whole, a), (own_whole, b))
    )
    return ((a != "") & (b != "") & ~pl.select(in_theirs & in_own).to_series()).to_numpy()


def _one_word(first: pl.Series, second: pl.Series) -> Mask:
    """Whether one text is a slip or an abbreviation of the other."""
    a, b = first.to_list(), second.to_list()
    shorter = np.minimum(first.str.len_chars().to_numpy(), second.str.len_chars().to_numpy())
    same_start = (first.str.head(1) == second.str.head(1)).to_numpy()
    abbreviated = same_start & (cpdist(a, b, scorer=LCSseq.similarity) == shorter)
    alike: Mask = abbreviated | (cpdist(a, b, scorer=OSA.normalized_similarity) >= ONE_WORD)
    return alike
