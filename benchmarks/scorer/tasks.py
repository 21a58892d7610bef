"""Training tasks drawn from a labelled set, with other sizes, overlaps, cardinalities and columns."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.scorer.sets import THING, Labelled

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
        tables = _with_relatives(tables, chance)
    if not labelled.is_generated and size < SHORT_LIST and chance.random() < 0.5:
        tables = _with_siblings(tables, chance)
    if setting == "within":
        tables = [_within(tables, chance)]
    else:
        tables = _across(tables if len(tables) == 2 else _split(tables[0], chance), size if wide else None, chance)
        if chance.random() < (0.5 if labelled.is_generated else 0.3 if size < SHORT_LIST else 0.04):
            tables = _with_neighbours_parted(tables, chance)
        if wide and min(table.height for table in tables) > 1 and chance.random() < 0.4:
            tables[0] = _as_free_text(tables[0], chance)
    if min(table.height for table in tables) < 2:
        return None
    if labelled.family not in OF_PEOPLE and chance.random() < 0.16:
        tables = _with_unrelated_columns(tables, chance)
    tables = _other_columns(tables, chance)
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
    is_repeated = _lots(table, chance.integers(2**31)) < chance.choice([0, 0.02, 0.1])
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
    rows = pl.concat([table.select(THING, key=pl.col(_telling_column(table, chance))) for table in [lead, *tables]])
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


def _telling_column(table: pl.DataFrame, chance: Generator) -> str:
    columns = [name for name in table.columns if name != THING]
    head = table.head(500)
    merit = (
        np.array([(head[name].n_unique() + 0.1) * (head[name].str.contains(r"\p{L}").sum() + 20) for name in columns])
        ** 3.0
    )
    return str(chance.choice(columns, p=merit / merit.sum()))


def _at_most(table: pl.DataFrame, count: int) -> pl.DataFrame:
    return table.filter(pl.int_range(pl.len()).over(THING) < count)


def _lots(table: pl.DataFrame, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row, the same for rows of one thing."""
    things = table[THING].to_numpy()
    return np.random.default_rng(seed).random(things.max(initial=0) + 1)[things]


def _with_relatives(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Further things, each like a known one but for a stranger's name and one more of the stranger's values."""
    filled = [
        name
        for name in _cells(tables[0])
        if all(name in t.columns and t[name].n_unique() > t[THING].n_unique() ** 0.6 for t in tables)
    ]
    if len(filled) < 4 or min(table.height for table in tables) < 2:
        return tables
    changed = {filled[0], str(chance.choice(filled[1:]))}
    share, seed, first = (
        chance.uniform(0.05, 0.6),
        chance.integers(2**31),
        max(table[THING].max() for table in tables) + 1,
    )
    strangers = tables[0].unique(THING, keep="first", maintain_order=True).select(*changed)
    found = []
    for side, table in enumerate(tables):
        kin = table.filter((_lots(table, seed) < share) & (_lots(table, seed + 1 + side) < 0.6))
        donors = strangers[(_lots(kin, seed + 3) * strangers.height).astype(int)]
        found.append(pl.concat([table, kin.with_columns(*donors, pl.col(THING) + first)]))
    return found


def _within(tables: list[pl.DataFrame], chance: Generator) -> pl.DataFrame:
    names = [_cells(table) for table in tables]
    if names[-1][0] not in names[0] and names[0][0] not in names[-1] and chance.random() < 0.7:
        tables = [tables[0], tables[1].rename({names[1][0]: names[0][0]})]
    table = pl.concat([table.with_columns(pl.col(THING).cast(pl.Int64)) for table in tables], how="diagonal")
    table = table.sample(fraction=1, shuffle=True, seed=chance.integers(2**31))
    if chance.random() < 0.25:
        table = _at_most(table, int(chance.integers(2, 5)))
    repeated = chance.choice([1, chance.random(), chance.random() / 8, 0], p=[0.5, 0.3, 0.15, 0.05])
    return table.filter(table[THING].is_first_distinct().to_numpy() | (_lots(table, chance.integers(2**31)) < repeated))


def _split(table: pl.DataFrame, chance: Generator) -> list[pl.DataFrame]:
    """Each thing's first two rows go to different sides."""
    place = table.select(pl.int_range(pl.len()).over(THING)).to_series().to_numpy()
    is_left = np.where(
        place < 2, (_lots(table, chance.integers(2**31)) < 0.5) ^ (place == 1), chance.random(len(place)) < 0.5
    )
    return [table.filter(is_left), table.filter(~is_left)]


def _across(tables: list[pl.DataFrame], left_size: int | None, chance: Generator) -> list[pl.DataFrame]:
    left, right = tables if chance.random() < 0.7 else tables[::-1]
    repeats = [(False, False), (True, False), (True, True)][chance.choice(3, p=[0.52, 0.4, 0.08])]
    left, right = (table if again else _at_most(table, 1) for table, again in zip((left, right), repeats, strict=True))
    overlap = chance.choice([1, chance.random(), chance.random() / 8, 0], p=[0.5, 0.38, 0.07, 0.05])
    seed, side = chance.integers(2**31), chance.choice([0.5, 0, chance.random()])
    gone = (1 - overlap) * side  # of the things, these leave the left side, and the next ones the right
    lots = _lots(right, seed)
    left, right = left.filter(_lots(left, seed) >= gone), right.filter((lots < gone) | (lots >= 1 - overlap))
    if left_size and left.height > left_size:
        left = left.filter(_lots(left, seed + 1) < left_size / left.height)
    return [left, right]


def _with_neighbours_parted(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Some two neighbours, who often are siblings, are left on opposite sides without their partners."""
    parted = chance.random(max(table[THING].max() or 0 for table in tables) // 2 + 1) < chance.uniform(0.05, 0.6)
    things = [table[THING].to_numpy() for table in tables]
    return [table.filter(~parted[things[side] // 2] | (things[side] % 2 == side)) for side, table in enumerate(tables)]


def _with_siblings(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Further things, each with one row: a known one's, with another number or else another word in its name."""
    lead = tables[0]
    column = _telling_column(lead, chance)
    rows = lead.filter(pl.col(THING).is_first_distinct(), pl.col(column).str.count_matches(" ").is_between(1, 7))
    words = [word for text in rows[column] for word in text.split() if word.isalpha() and len(word) > 3]
    rows = rows.filter(chance.random(rows.height) < chance.uniform(0.1, 0.6))
    if len(set(words)) < 4 or rows.is_empty():
        return tables

    def sibling(text: str) -> str:
        if numbers := list(re.finditer(r"[0-9]+", text)):
            found = numbers[chance.integers(len(numbers))]
            return f"{text[: found.start()]}{int(found[0][:9]) + chance.integers(1, 3)}{text[found.end() :]}"
        own = text.split() or [""]
        own[chance.integers(len(own))] = chance.choice([word for word in words if word not in own] or ["other"])
        return " ".join(own)

    first = max(table[THING].max() or 0 for table in tables) + 1
    rows = rows.with_columns(
        pl.Series(column, map(sibling, rows[column])), pl.Series(THING, first + np.arange(rows.height))
    )
    if len(tables) == 2 and lead.columns == tables[1].columns:  # on the other side, where it can pass for a partner
        originals = tables[1].filter(_lots(tables[1], chance.integers(2**31)) < 0.6)
        return [lead, pl.concat([originals, rows])]
    return [pl.concat([lead, rows]), *tables[1:]]


def _cells(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if name != THING]


def _with_unrelated_columns(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """As in a list of orders, where most columns tell of the order and not of the customer."""
    kept = {_telling_column(table, chance) for table in tables for _ in range(2)} | {
        _cells(table)[0] for table in tables
    }
    return [
        table.with_columns(table[name].shuffle(chance.integers(2**31)) for name in _cells(table) if name not in kept)
        for table in tables
    ]


def _as_free_text(table: pl.DataFrame, chance: Generator) -> pl.DataFrame:
    """One column, in which each row tells some of what it has, and at times something beside the point."""
    lead, told, stray = _telling_column(table, chance), chance.uniform(0.2, 0.9), chance.choice([0, 0.3, 0.7])
    parts = [
        pl.when(pl.Series(chance.random(table.height) < (1 if name == lead else told))).then(table[name].str.head(80))
        for name in _cells(table)[:8] + [lead] * (lead not in _cells(table)[:8])
    ]
    phrases = table[lead].str.split(" ").list.tail(int(chance.integers(1, 4))).list.join(" ").drop_nulls().head(30)
    if len(phrases):
        aside = phrases.gather(chance.integers(len(phrases), size=table.height))
        parts.insert(
            chance.integers(len(parts) + 1), pl.when(pl.Series(chance.random(table.height) < stray)).then(aside)
        )
    return table.select(THING, text=pl.concat_str(parts, separator=str(chance.choice([" ", ", "])), ignore_nulls=True))


def _other_columns(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Fewer columns, several in one, one that says nothing, or headers that say nothing."""
    if chance.random() < 0.35:
        kept = {_telling_column(table, chance) for table in tables for _ in range(2)}
        names = sorted({name for table in tables for name in _cells(table)} - kept)
        gone = [name for name in names if chance.random() < 0.45]
        tables = [table.drop(gone, strict=False) for table in tables]
    if chance.random() < 0.2:
        sides = range(len(tables) if chance.random() < 0.5 else 1)
        tables = [_as_free_text(table, chance) if side in sides else table for side, table in enumerate(tables)]
    if chance.random() < 0.1:
        start, count = chance.choice([0, chance.integers(len(_cells(tables[0])))]), chance.choice([2, 3, 9])
        parts, separator = _cells(tables[0])[start : start + count], str(chance.choice([" ", ", "]))
        joined = pl.concat_str(parts, separator=separator, ignore_nulls=True).alias(parts[0])
        for side in range(len(tables) if chance.random() < 0.4 else 1):
            if set(parts) <= set(tables[side].columns):
                tables[side] = tables[side].with_columns(joined).drop(parts[1:])
    if chance.random() < 0.12:
        kinds = int(chance.choice([3, 50, 10**5]))
        tables = [
            table.with_columns(batch=pl.Series(chance.integers(kinds, size=table.height) + 100).cast(pl.String))
            for table in tables
        ]
    for side, table in enumerate(tables):
        if chance.random() < 0.15:
            tables[side] = table.rename({name: f"field {side}{n}" for n, name in enumerate(_cells(table))})
    return tables
