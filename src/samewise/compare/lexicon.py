"""The channel of learned spellings, for names in two languages: the matches show which pieces stand for each other."""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy.sparse import hstack

from samewise.compare.linked import linked
from samewise.compare.vectors import Channel
from samewise.core.blocks import each
from samewise.core.pairs import Pairs
from samewise.core.rivals import among_best
from samewise.core.sparse import Matrix, matrix_of, with_weights
from samewise.profile.values import Holdings, Values

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]"  # scripts in which a word is more than one piece
LONGEST_NAME = 60  # characters that are cut into pieces
LEAST_MATCHES, SAMPLED_MATCHES = 200, 30_000
LEAST_TOGETHER = 3  # matches; fewer would only vouch for themselves
WEAKEST_LINK = 0.1
COUNTERPARTS = 2


class Lexicon:
    def __init__(self, values: Values) -> None:
        self.pieces = each(lambda side: _pieces(values, side), values.sides)

    def learned(self, matches: Pairs) -> dict[str, Channel]:
        """Nothing where the matches are too few to learn from."""
        if len(matches) < LEAST_MATCHES:
            return {}
        matches = matches.sample(SAMPLED_MATCHES)
        left, right = self.pieces[0][matches.left], self.pieces[1][matches.right]
        uses = [np.bincount(side.indices, minlength=side.shape[1]) for side in (left, right)]
        common = [count >= LEAST_TOGETHER for count in uses]
        together = (left[:, common[0]].T.tocsr() @ right[:, common[1]]).tocoo()
        often = together.data >= LEAST_TOGETHER
        own, theirs = (np.flatnonzero(kept)[end[often]] for kept, end in zip(common, together.coords, strict=True))
        beyond_chance = together.data[often] - 1 - uses[0][own] * uses[1][theirs] / len(matches)
        strength = beyond_chance / np.sqrt((uses[0][own] + 1) * (uses[1][theirs] + 1))
        order = np.lexsort((theirs, own))
        order = order[strength[order] > WEAKEST_LINK]
        links = Pairs(own[order].astype(np.int32), theirs[order].astype(np.int32), (left.shape[1], right.shape[1]))
        kept = among_best(links, strength[order], COUNTERPARTS)
        return {"learned spellings": linked(self.pieces[0], self.pieces[1], links[kept], strength[order][kept])}


def _pieces(values: Values, side: Holdings) -> Matrix:
    """Entities by the pieces of their names: words, letter n-grams, and unspaced scripts' signs by ones and twos."""
    is_name = np.isin(side.attributes, side.names)
    named = pl.DataFrame({"entity": side.entity, "sign": side.written}).filter(is_name[side.attribute])
    signs = named.with_columns(pl.col("sign").str.head(LONGEST_NAME).str.extract_all(UNSPACED)).explode("sign")
    follower = pl.when(pl.col("entity") == pl.col("entity").shift(-1)).then(pl.col("sign").shift(-1))
    signs = pl.concat([signs, signs.with_columns(sign=pl.col("sign") + follower)]).drop_nulls()
    number = signs["sign"].rank("dense").to_numpy()
    names = side.matrix(is_name * 1.0, len(values))
    kinds = [names @ values.words, names @ values.grams(np.unique(names.indices))]
    kinds.append(matrix_of(signs["entity"].to_numpy(), number, (side.entity_count, number.max(initial=0) + 1)))
    held = hstack(kinds, format="csr")
    return with_weights(held, np.ones(held.nnz))
