"""How the names of two records differ. `Canon A590 black` and `Canon A590 silver` share most, yet name two things."""

from __future__ import annotations

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from samewise.channels.comparing import Levels
from samewise.channels.values import Values
from samewise.channels.vectors import row_sums, scale_columns, with_weights
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.sparse import sparse_dots

SAME, RESPELLED, SHORTENED, CONTRARY = range(4)
ONE_WORD = 0.65  # the edit similarity from which two spellings are of one word
MOST_WORDS = 30
NUMERAL = r"\d|^(?:i{2,3}|iv|vi{1,3}|ix|xi{1,3})$"


class Names:
    """Each record's name, from all the attributes that name it."""

    def __init__(self, values: Values) -> None:
        side = values.left
        is_name = np.isin(side.attributes, side.names)
        chosen = is_name[side.attribute]
        held = pl.DataFrame({"entity": side.entity[chosen], "text": values.plain.gather(side.value[chosen])})
        named = held.group_by("entity").agg(pl.col("text").str.join(" "))
        texts = pl.repeat("", side.entity_count, eager=True).scatter(named["entity"], named["text"])
        self._words = texts.str.extract_all(r"\S+").list.head(MOST_WORDS)

        counts = side.matrix(is_name * 1.0, len(values)) @ values.words
        self._held = with_weights(counts, np.ones(counts.nnz))
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        self._information = scale_columns(self._held, np.log(side.entity_count / holders.clip(1)))

    def shared_information(self, pairs: Pairs, difference: Levels) -> Floats:
        """Minus the log of the chance that a stranger's name has all the words that these two share or respell."""
        whole = row_sums(self._information)
        shared = sparse_dots(self._information, self._held, pairs.left, pairs.right)
        return np.where(difference <= RESPELLED, np.minimum(whole[pairs.left], whole[pairs.right]), shared)

    def difference(self, pairs: Pairs) -> Levels:
        """By the words that only one of the two has: none, slips and abbreviations, some on one side, or on both."""
        a, b = pl.col("a"), pl.col("b")
        words = pl.DataFrame({"a": self._words.gather(pairs.left), "b": self._words.gather(pairs.right)})
        rest = words.select(a.list.set_difference(b), b.list.set_difference(a))
        respelled = _one_word(rest.select(pl.all().list.join("")))
        respelled |= _one_word(rest.select(pl.all().list.sort().list.join("")))
        # A number with one sign changed is another number, but not one that is spaced in another way.
        numerals = rest.select(pl.all().list.filter(pl.element().str.contains(NUMERAL)).list.join(""))
        whole = words.select(whole_a=a.list.join(""), whole_b=b.list.join(""))
        respaced = pl.col("whole_b").str.contains(a, literal=True) & pl.col("whole_a").str.contains(b, literal=True)
        renumbered = numerals.hstack(whole).select((a != "") & (b != "") & ~respaced).to_series().to_numpy()
        sides = (rest.select(pl.all().list.len()).to_numpy() > 0).sum(1)
        same = (sides == 0) | (whole["whole_a"] == whole["whole_b"]).to_numpy()
        kinds = np.select([same, sides == 1, respelled & ~renumbered], [SAME, SHORTENED, RESPELLED], CONTRARY)
        return kinds.astype(np.int8)


def _one_word(texts: pl.DataFrame) -> Mask:
    """Whether one text is a slip or an abbreviation of the other."""
    a, b = (column.to_list() for column in texts)
    shorter = texts.select(pl.min_horizontal(pl.all().str.len_bytes())).to_series().to_numpy()
    same_start = (texts["a"].str.head(1) == texts["b"].str.head(1)).to_numpy()
    abbreviated = same_start & (cpdist(a, b, scorer=LCSseq.similarity) == shorter)
    alike: Mask = abbreviated | (cpdist(a, b, scorer=OSA.normalized_similarity) >= ONE_WORD)
    return alike
