"""Names in two scripts. The matches show how each side spells the other's."""

from __future__ import annotations

import re

import numpy as np
import polars as pl
from anyascii import anyascii

from samewise.compare.transducer import LETTERS, Spellings, Transducer
from samewise.compare.vectors import SparseChannel
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, matrix_of, ones

SCRIPTS = (
    *("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Armenian", "Georgian", "Ethiopic", "Thai", "Hangul"),
    *("Devanagari", "Bengali", "Tamil", "Telugu", "Han", "Katakana", "Hiragana"),
)
ALPHABET = "$abcdefghijklmnopqrstuvwxyz0123456789 "
LONGEST = 32  # letters of a name that are read
SAMPLED_NAMES, SAMPLED_MATCHES = 2000, 5000


def main_script(names: pl.Series) -> str | None:
    names = names.drop_nulls()
    sample = names.gather_every(len(names) // SAMPLED_NAMES + 1)
    counts = [int(sample.str.contains(rf"\p{{{script}}}").sum()) for script in SCRIPTS]
    return SCRIPTS[int(np.argmax(counts))] if any(counts) else None


class LearnedSpellings:
    def __init__(self, left: pl.Series, right: pl.Series) -> None:
        self._sides = _spellings(left), _spellings(right)
        self._forth, self._back = Transducer(*self._sides), Transducer(*self._sides[::-1])

    def learn(self, matches: Pairs, belief: Floats) -> None:
        step = slice(None, None, len(matches) // SAMPLED_MATCHES + 1)
        self._forth.fit(matches.left[step], matches.right[step], belief[step])
        self._back.fit(matches.right[step], matches.left[step], belief[step])

    def nearest(self, k: int) -> Pairs:
        """By the letters of each name as the other side is likeliest to spell it."""
        left, right = (side.letters for side in self._sides)
        ways = (self._forth.likeliest(), right), (left, self._back.likeliest())
        return Pairs.union(*(SparseChannel.weighted_by_rarity(*map(_grams, way)).nearest(k) for way in ways))

    def log_ratio(self, pairs: Pairs) -> Floats:
        """Of the two names' chance as a match to that as strangers; minus infinity where one is missing."""
        both = self._forth.log_ratio(pairs.left, pairs.right) + self._back.log_ratio(pairs.right, pairs.left)
        named = (self._sides[0].lengths[pairs.left] > 0) & (self._sides[1].lengths[pairs.right] > 0)
        return np.where(named, both / 2, -np.inf)


def _spellings(names: pl.Series) -> Spellings:
    """A letter's contexts are the sign that it transliterates, and then the next letter as well."""
    signs = names.fill_null("").str.head(LONGEST).str.to_lowercase().str.extract_all(".").to_frame("sign")
    signs = signs.with_row_index("name").explode("sign").drop_nulls()
    latin = {sign: _in_letters(sign) for sign in signs["sign"].unique()}
    letter, place = pl.col("letter"), pl.int_range(pl.len()).over("name")
    rows = signs.with_columns(letter=pl.col("sign").replace_strict(latin, return_dtype=pl.List(pl.Int32)))
    is_extra_blank = (letter == LETTERS - 1) & (letter == letter.shift(1, fill_value=0).over("name"))
    rows = rows.explode("letter").drop_nulls().filter(~is_extra_blank)
    rows = rows.with_columns(place=place, sign=pl.col("sign").rank("dense")).filter(place < LONGEST)
    at = rows["place"].to_numpy(), rows["name"].to_numpy()
    letters, sign = np.zeros((2, LONGEST + 1, len(names)), np.int32)
    letters[at], sign[at] = rows["letter"].to_numpy(), rows["sign"].to_numpy()
    contexts = letters
    wider: list[Index] = []
    for more in (sign, np.roll(letters, -1, axis=0)):
        keys, numbers = np.unique(contexts.astype(np.int64) << 20 | more, return_inverse=True)
        contexts, wider = numbers.reshape(letters.shape).astype(np.int32), [(keys >> 20).astype(np.int32), *wider]
    return Spellings(letters, np.count_nonzero(letters, axis=0).astype(np.int32), contexts, wider)


def _in_letters(sign: str) -> list[int]:
    return [ALPHABET.index(letter) for letter in re.sub("[^a-z0-9]", " ", anyascii(sign).lower().replace("'", ""))]


def _grams(letters: Index) -> Matrix:
    """Names by their runs of two and three letters, with the ends marked."""
    name, place = np.nonzero(np.pad(letters, ((1, 0), (0, 0)), constant_values=LETTERS - 1).T)
    text = np.pad(letters, ((1, 0), (0, 0)), constant_values=LETTERS - 1)[place, name]
    twos = text * LETTERS + np.roll(text, -1)
    threes = (LETTERS + twos) * LETTERS + np.where(np.roll(place, -1) > 0, np.roll(text, -2), 0)
    return ones(matrix_of(np.tile(name, 2), np.append(twos, threes), (letters.shape[1], LETTERS**2 * (LETTERS + 1))))
