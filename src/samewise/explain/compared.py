"""The fields that pairs of entities both have, and how they compare."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.compare.comparing import EQUAL, Comparison, Levels
from samewise.core.blocks import each
from samewise.core.columns.numbers import distinct_rows, opens_run, row_keys
from samewise.core.columns.texts import listed
from samewise.core.graph import Index
from samewise.core.pairs import Mask, Pairs
from samewise.explain.item_rows import ItemRows
from samewise.profile.values import Holdings

KINDS = ("same", "similar", "different")
VALUES_SHOWN = 3  # of one entity in one field

Held = tuple[Index, Index]
"""For each value that one end of some pairs holds, the pair's number and the position in the side's holdings."""


def compared_fields(
    comparisons: Sequence[Comparison], holdings: Sequence[ItemRows], rows: pl.DataFrame
) -> pl.DataFrame:
    if not comparisons:
        return rows.clear().select("row", **dict.fromkeys(["name", "kind", "written", "written_right"], pl.lit("")))
    left, right = rows["left"].to_numpy(), rows["right"].to_numpy()
    own, theirs = holdings[0].of(left), holdings[1].of(right)
    frames = each(lambda field: _compared(field, field.levels(left, right), own, theirs), comparisons)
    found, names = pl.concat(frames, rechunk=True), [comparison.field.name for comparison in comparisons]
    pair, name = found["pair"].to_numpy(), np.repeat([names.index(name) for name in names], list(map(len, frames)))
    # Of fields of one name, the one that agrees best speaks.
    best = distinct_rows(pair, name, found["level"].to_numpy())
    best = best[opens_run(row_keys(pair[best], name[best]))]
    found = found[best[distinct_rows(pair[best], best)]]
    return found.select(rows["row"].gather(found["pair"]), pl.exclude("pair", "level"))


def kinds_of(comparison: Comparison, levels: Levels) -> np.ndarray:
    """Each level's place in KINDS."""
    return np.digitize(levels, [EQUAL + 1, comparison.last_similar + 1])


def _compared(comparison: Comparison, levels: Levels, own: Held, theirs: Held) -> pl.DataFrame:
    values, field, told = comparison.values, comparison.field, levels >= EQUAL
    own, theirs = _under(values.left, field.left, own, told), _under(values.right, field.right, theirs, told)
    their_values = Pairs.of(theirs[0], values.right.value[theirs[1]], (len(levels), len(values)))
    one_value = own[0][their_values.find(own[0], values.left.value[own[1]]) >= 0]
    told[one_value] = comparison.joined & (levels[one_value] > EQUAL)
    pair, place = np.flatnonzero(told), np.cumsum(told) - 1

    def written(side: Holdings, attributes: tuple[str, ...], held: Held) -> pl.Series:
        owner, position = (column[told[held[0]]] for column in held)
        return listed(side.written.gather(position), place[owner], len(pair), max(VALUES_SHOWN, len(attributes)), " | ")

    return pl.DataFrame(
        {
            "pair": pair,
            "level": levels[pair],
            "name": pl.repeat(field.name, len(pair), eager=True),
            "kind": pl.Series(KINDS).gather(kinds_of(comparison, levels[pair])),
            "written": written(values.left, field.left, own),
            "written_right": written(values.right, field.right, theirs),
        }
    )


def _under(side: Holdings, attributes: tuple[str, ...], held: Held, wanted: Mask) -> Held:
    pair, position = held
    chosen = np.flatnonzero(side.is_among(attributes).take(side.attribute.take(position)))
    chosen = chosen[wanted[pair[chosen]]]
    return pair[chosen], position[chosen]
