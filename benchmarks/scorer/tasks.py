"""Training tasks drawn from a labelled set, with other sizes, overlaps, cardinalities and columns."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.scorer.sets import THING, Labelled
from benchmarks.scorer.variations import (
    as_free_text,
    as_mentions,
    cells,
    from_origins,
    lots,
    other_columns,
    telling_column,
    with_popular_things,
    with_relatives,
    with_siblings,
    with_unrelated_columns,
)

FEWEST_ROWS, MOST_ROWS = 3, 5000
AS_PUBLISHED = 0.22
# Families whose other columns tell namesakes apart.
OF_PEOPLE = "people", *(f"generated {kind}" for kind in ("people", "addresses", "households", "places", "ledgers"))
SETTINGS = "across", "within", "look-up"
# A set is mostly used for the task that it was made for.
SETTING_SHARES = {"one table": (0.36, 0.54, 0.1), "two tables": (0.74, 0.14, 0.12), "generated": (0.5, 0.35, 0.15)}
SHORT_LIST = 100  # rows


@dataclass(frozen=True)
class Task:
    name: str
    family: str
    setting: str
    tables: tuple[pl.DataFrame, ...]
    as_published: bool = False


def whole(labelled: Labelled) -> Task:
    return Task(labelled.name, labelled.family, "within" if len(labelled.tables) == 1 else "across", labelled.tables)


def drawn(labelled: Labelled, chance: Generator, most_rows: int = MOST_ROWS) -> Task | None:
    """None where the draw leaves too little."""
    if not labelled.is_generated and chance.random() < AS_PUBLISHED:
        return _as_published(labelled, chance)
    kind = "generated" if labelled.is_generated else "one table" if len(labelled.tables) == 1 else "two tables"
    setting = chance.choice(SETTINGS, p=SETTING_SHARES[kind])
    reach = chance.random() ** (1.4 if labelled.is_generated else 0.8)
    size = int(np.exp(np.log(FEWEST_ROWS) + reach * np.log(most_rows / FEWEST_ROWS)))
    tables = [table.sample(fraction=1, shuffle=True, seed=chance.integers(2**31)) for table in labelled.tables]
    wide = setting == "look-up" or (setting == "across" and chance.random() < 0.3)  # a list against a reference
    rows = min(size * int(chance.integers(3, 30)), 2 * MOST_ROWS) if wide else size * (1 if setting == "within" else 2)
    tables = _sample(tables, rows, labelled.is_generated, chance)
    if chance.random() < 0.2:
        tables = with_relatives(tables, chance)
    if not labelled.is_generated and size < SHORT_LIST and chance.random() < 0.5:
        tables = with_siblings(tables, chance)
    if setting == "within":
        tables = [_within(tables, chance)]
        if chance.random() < 0.2:
            tables = [from_origins(tables[0], chance)]
    else:
        tables = _across(tables if len(tables) == 2 else _split(tables[0], chance), size if wide else None, chance)
        parted = 1 if labelled.is_small else 0.5 if labelled.is_generated else 0.3 if size < SHORT_LIST else 0.04
        if chance.random() < parted:
            tables = _with_neighbours_parted(tables, chance)
        if (
            wide
            and not labelled.is_small
            and min(table.height for table in tables) > 1
            and (way := chance.random()) < 0.5
        ):
            rows = with_popular_things(tables[0], chance) if way < 0.2 else tables[0]
            tables[0] = (as_mentions if way < 0.3 else as_free_text)(rows, chance) if rows.height else rows
    if min(table.height for table in tables) < 2:
        return None
    if labelled.family not in OF_PEOPLE and chance.random() < 0.16:
        if setting == "within" and len(cells(tables[0])) > 2 and chance.random() < 0.6:
            tables = [pl.concat([with_popular_things(tables[0], chance), tables[0].head(2)])]
        tables = with_unrelated_columns(tables, chance)
    tables = other_columns(tables, chance)
    if setting == "look-up":
        tables[1] = _at_most(tables[1], 1)
    return Task(labelled.name, labelled.family, str(setting), tuple(tables))


def nearly_clean(labelled: Labelled, chance: Generator) -> Task | None:
    """One table with few duplicates or none, as most that people keep are."""
    table = labelled.tables[chance.integers(len(labelled.tables))]
    tables = [each.sample(fraction=1, shuffle=True, seed=chance.integers(2**31)) for each in labelled.tables]
    tables = [each for each in tables if each.columns == table.columns]
    size = int(np.exp(chance.uniform(np.log(MOST_ROWS / 100), np.log(MOST_ROWS))))
    table = _at_most(pl.concat(_sample(tables, size, labelled.is_generated, chance)), 2)
    is_repeated = lots(table, chance.integers(2**31)) < chance.choice([0, 0.02, 0.1])
    table = table.filter(table[THING].is_first_distinct().to_numpy() | is_repeated)
    return Task(labelled.name, labelled.family, "within", (table,)) if table.height > 1 else None


def _as_published(labelled: Labelled, chance: Generator) -> Task:
    """A good part of the set, with its own columns, overlap and repeats."""
    size = int(np.exp(chance.uniform(np.log(MOST_ROWS / 20), np.log(2 * MOST_ROWS))))
    tables = [table.sample(fraction=1, shuffle=True, seed=chance.integers(2**31)) for table in labelled.tables]
    tables = _sample(tables, size // (3 - len(tables)), False, chance)
    if len(tables) == 1 and chance.random() < 0.25:  # as a messy list against a clean one
        left, right = _split(tables[0], chance)
        tables = [left, _at_most(right, 1)]
    tables = [table for table in tables if table.height > 1]
    return Task(labelled.name, labelled.family, "within" if len(tables) == 1 else "across", tuple(tables), True)


def _sample(tables: list[pl.DataFrame], size: int, in_order: bool, chance: Generator) -> list[pl.DataFrame]:
    """Whole things, numbered anew. Most are neighbours in a column's order, since a random sample loses look-alikes."""
    lead = tables[chance.integers(len(tables))]
    rows = pl.concat([table.select(THING, key=pl.col(telling_column(table, chance))) for table in [lead, *tables]])
    rows = rows.with_columns(pl.col("key").str.to_lowercase())
    things = rows.slice(lead.height).group_by(THING, maintain_order=True).len()
    things = things.join(rows.unique(THING, keep="first", maintain_order=True), on=THING, maintain_order="left")
    things = things.sort(THING if in_order else "key", maintain_order=True)
    run = chance.choice([2, 4, 16, 100] if in_order else [1, 2, 4, 16, 100])
    order = chance.permutation(things.height // run + 1)[np.arange(things.height) // run]
    things = things[np.argsort(order, kind="stable")]
    if size < 20 * things["len"].mean() and chance.random() < 0.85:  # else a few rows would all be one thing
        most = int(chance.integers(2, 5))
        tables, things = [_at_most(table, most) for table in tables], things.with_columns(pl.col("len").clip(0, most))
    kept = things.filter(pl.col("len").cum_sum() - pl.col("len") < size)[THING]
    number = pl.col(THING).replace_strict(kept, range(len(kept)), default=None, return_dtype=pl.Int64)
    return [table.with_columns(number).drop_nulls(THING) for table in tables]


def _at_most(table: pl.DataFrame, count: int) -> pl.DataFrame:
    return table.filter(pl.int_range(pl.len()).over(THING) < count)


def _within(tables: list[pl.DataFrame], chance: Generator) -> pl.DataFrame:
    names = [cells(table) for table in tables]
    if names[-1][0] not in names[0] and names[0][0] not in names[-1] and chance.random() < 0.7:
        tables = [tables[0], tables[1].rename({names[1][0]: names[0][0]})]
    table = pl.concat([table.with_columns(pl.col(THING).cast(pl.Int64)) for table in tables], how="diagonal")
    table = table.sample(fraction=1, shuffle=True, seed=chance.integers(2**31))
    if chance.random() < 0.25:
        table = _at_most(table, int(chance.integers(2, 5)))
    repeated = chance.choice([1, chance.random(), chance.random() / 8, 0], p=[0.5, 0.3, 0.15, 0.05])
    return table.filter(table[THING].is_first_distinct().to_numpy() | (lots(table, chance.integers(2**31)) < repeated))


def _split(table: pl.DataFrame, chance: Generator) -> list[pl.DataFrame]:
    """Each thing's first two rows go to different sides."""
    place = table.select(pl.int_range(pl.len()).over(THING)).to_series().to_numpy()
    is_left = np.where(
        place < 2, (lots(table, chance.integers(2**31)) < 0.5) ^ (place == 1), chance.random(len(place)) < 0.5
    )
    return [table.filter(is_left), table.filter(~is_left)]


def _across(tables: list[pl.DataFrame], left_size: int | None, chance: Generator) -> list[pl.DataFrame]:
    left, right = tables if chance.random() < 0.7 else tables[::-1]
    repeats = [(False, False), (True, False), (True, True)][chance.choice(3, p=[0.52, 0.4, 0.08])]
    left, right = (table if again else _at_most(table, 1) for table, again in zip((left, right), repeats, strict=True))
    overlap = chance.choice([1, chance.random(), chance.random() / 8, 0], p=[0.5, 0.38, 0.07, 0.05])
    seed, side = chance.integers(2**31), chance.choice([0.5, 0, chance.random()])
    gone = (1 - overlap) * side  # of the things, these leave the left side, and the next ones the right
    lot = lots(right, seed)
    left, right = left.filter(lots(left, seed) >= gone), right.filter((lot < gone) | (lot >= 1 - overlap))
    if left_size and left.height > left_size:
        left = left.filter(lots(left, seed + 1) < left_size / left.height)
    return [left, right]


def _with_neighbours_parted(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Some two neighbours, who often are siblings, are left on opposite sides without their partners."""
    parted = chance.random(max(table[THING].max() or 0 for table in tables) // 2 + 1) < chance.uniform(0.05, 0.6)
    things = [table[THING].to_numpy() for table in tables]
    return [table.filter(~parted[things[side] // 2] | (things[side] % 2 == side)) for side, table in enumerate(tables)]
