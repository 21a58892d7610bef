"""Changes to labelled tables that keep the answers: more look-alikes, more repeats, and other ways of writing."""

import re

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.scorer.sets import THING

MOST_REPEATS = 150


def cells(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if name != THING]


def telling_column(table: pl.DataFrame, chance: Generator) -> str:
    columns, head = cells(table), table.head(500)
    merit = (
        np.array([(head[name].n_unique() + 0.1) * (head[name].str.contains(r"\p{L}").sum() + 20) for name in columns])
        ** 3.0
    )
    return str(chance.choice(columns, p=merit / merit.sum()))


def lots(table: pl.DataFrame, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row, the same for rows of one thing."""
    things = table[THING].to_numpy()
    return np.random.default_rng(seed).random(things.max(initial=0) + 1)[things]


def with_relatives(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Further things, each like a known one but for a stranger's name and one more of the stranger's values."""
    filled = [
        name
        for name in cells(tables[0])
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
        kin = table.filter((lots(table, seed) < share) & (lots(table, seed + 1 + side) < 0.6))
        donors = strangers[(lots(kin, seed + 3) * strangers.height).astype(int)]
        found.append(pl.concat([table, kin.with_columns(*donors, pl.col(THING) + first)]))
    return found


def with_siblings(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Further things, each with one row: a known one's, with another number or else another word in its name."""
    lead = tables[0]
    column = telling_column(lead, chance)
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
        originals = tables[1].filter(lots(tables[1], chance.integers(2**31)) < 0.6)
        return [lead, pl.concat([originals, rows])]
    return [pl.concat([lead, rows]), *tables[1:]]


def with_unrelated_columns(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """As in a list of orders, where most columns tell of the order and not of the customer."""
    kept = {telling_column(table, chance) for table in tables for _ in range(2)} | {cells(table)[0] for table in tables}
    strays = chance.choice([1, chance.uniform(0.5, 1)])  # some orders of one customer are alike

    def shuffled(column: pl.Series) -> pl.Series:
        return column.shuffle(chance.integers(2**31)).zip_with(pl.Series(chance.random(len(column)) < strays), column)

    return [table.with_columns(shuffled(table[name]) for name in cells(table) if name not in kept) for table in tables]


def as_free_text(table: pl.DataFrame, chance: Generator) -> pl.DataFrame:
    """One column, in which each row tells some of what it has, and at times something beside the point."""
    lead, told, stray = telling_column(table, chance), chance.uniform(0.2, 0.9), chance.choice([0, 0.3, 0.7])
    parts = [
        pl.when(pl.Series(chance.random(table.height) < (1 if name == lead else told))).then(table[name].str.head(80))
        for name in cells(table)[:8] + [lead] * (lead not in cells(table)[:8])
    ]
    phrases = table[lead].str.split(" ").list.tail(int(chance.integers(1, 4))).list.join(" ").drop_nulls().head(30)
    if len(phrases):
        aside = phrases.gather(chance.integers(len(phrases), size=table.height))
        parts.insert(
            chance.integers(len(parts) + 1), pl.when(pl.Series(chance.random(table.height) < stray)).then(aside)
        )
    return table.select(THING, text=pl.concat_str(parts, separator=str(chance.choice([" ", ", "])), ignore_nulls=True))


def other_columns(tables: list[pl.DataFrame], chance: Generator) -> list[pl.DataFrame]:
    """Fewer columns, several in one, one that says nothing, or headers that say nothing."""
    if chance.random() < 0.35:
        kept = {telling_column(table, chance) for table in tables for _ in range(2)}
        names = sorted({name for table in tables for name in cells(table)} - kept)
        gone = [name for name in names if chance.random() < 0.45]
        tables = [table.drop(gone, strict=False) for table in tables]
    if chance.random() < 0.2:
        sides = range(len(tables) if chance.random() < 0.5 else 1)
        tables = [as_free_text(table, chance) if side in sides else table for side, table in enumerate(tables)]
    if chance.random() < 0.1:
        start, count = chance.choice([0, chance.integers(len(cells(tables[0])))]), chance.choice([2, 3, 9])
        parts, separator = cells(tables[0])[start : start + count], str(chance.choice([" ", ", "]))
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
            tables[side] = table.rename({name: f"field {side}{n}" for n, name in enumerate(cells(table))})
    return tables


def with_popular_things(table: pl.DataFrame, chance: Generator) -> pl.DataFrame:
    """About as many rows, of which a few things have most. A later change must make the copies differ."""
    repeats = (chance.pareto(chance.uniform(0.7, 2), table.height) + 1).clip(
        max=min(MOST_REPEATS, table.height // 4 + 1)
    )
    things = table[THING].to_numpy()
    rows = np.repeat(np.arange(table.height), repeats.astype(int))
    return table[chance.permutation(rows[lots(table, chance.integers(2**31))[rows] < 1.5 * len(things) / len(rows)])]


def as_mentions(table: pl.DataFrame, chance: Generator) -> pl.DataFrame:
    """One column, as on a bank statement or an envelope: the name, at times cut short, amid words beside the point."""
    lead = telling_column(table, chance)
    words = table[lead].str.extract_all(r"\p{L}{2,}").explode().drop_nulls()
    if words.n_unique() < 10 or table[lead].str.len_chars().mean() > 70:
        return table
    words, usual = words.to_numpy(), chance.choice(words.to_numpy(), int(chance.choice([4, 12, 40])))
    others = [name for name in cells(table) if name != lead and (table[name].str.len_chars().mean() or 99) < 25][:4]
    asides, told, cut = chance.uniform(0.3, 2), chance.uniform(0, 0.8), chance.choice([0, 0.05, 0.2])
    separator = str(chance.choice([" ", ", ", ", ", " - "]))

    def aside() -> str:
        if chance.random() < 0.25:
            return str(chance.integers(10, 10 ** chance.integers(2, 7)))
        return " ".join([*chance.choice(usual, chance.integers(1, 3)), *chance.choice(words, chance.integers(3))])

    def mention(name: str | None, *values: str | None) -> str:
        own = [
            f"{word[:4]}." if word[6:].isalpha() and chance.random() < cut else word for word in (name or "").split()
        ]
        parts = [" ".join(own), *(value for value in values if value and chance.random() < told)]
        for _ in range(chance.poisson(asides)):
            parts.insert(chance.integers(len(parts) + 1), aside())
        return separator.join(parts)

    return table.select(THING, text=pl.Series([mention(*row) for row in table.select(lead, *others).iter_rows()]))


def from_origins(table: pl.DataFrame, chance: Generator) -> pl.DataFrame:
    """The rows come from several systems, each of which keeps some values in another place or form, or not at all."""
    columns, count = cells(table), int(chance.integers(2, 6))
    if len(columns) < 3:
        return table
    place = table.select(pl.int_range(pl.len()).over(THING)).to_series().to_numpy()
    origin = (place + (count * lots(table, chance.integers(2**31))).astype(int)) % count
    lead, parts = telling_column(table, chance), []
    for number in range(count):
        part = table.filter(origin == number)
        for name in chance.choice([name for name in columns if name != lead], chance.integers(1, 4)):
            nothing, joined = pl.lit(None, pl.String).alias(name), [lead, name][:: chance.choice([1, -1])]
            habits = [
                [pl.concat_str(joined, separator=" - ", ignore_nulls=True).alias(lead), nothing],
                [pl.concat_str(joined, separator=" ", ignore_nulls=True).alias(lead), nothing],
                [nothing],
                [pl.col(name).str.head(3)],
                [pl.col(name).str.replace_many(list("0123456789"), list(map(str, chance.permutation(10))))],
            ]
            part = part.with_columns(habits[chance.integers(len(habits))])
        parts.append(part.with_columns(origin=pl.lit(f"system {number}")))
    return pl.concat(parts).drop(["origin"] * (chance.random() < 0.5))
