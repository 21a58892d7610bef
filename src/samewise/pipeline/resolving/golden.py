"""Golden records: one row for each entity, with the source of each value and the values that lost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.io.readers.table import column_names
from samewise.pipeline.resolving.layout import Layout, described
from samewise.pipeline.resolving.settings import Settings, source_named
from samewise.pipeline.resolving.sources import KEY, graphs_of
from samewise.pipeline.resolving.typed import entity_id, restored
from samewise.profile.values import Values

EVERY_COLUMN = "*"
NEWEST = "newest"


@dataclass(frozen=True)
class Preference:
    source: str | None = None  # or else the newest
    dated_by: str | None = None  # the column that tells which is the newest; or else the run that last changed it does


def preferences(settings: Settings, prefer: Sequence[str]) -> dict[str, list[Preference]]:
    """Read `COLUMN=SOURCE`, `COLUMN=newest` and `COLUMN=newest:DATE_COLUMN`. Those of `*` come last."""
    layout = settings.layout
    found: dict[str, list[Preference]] = {}
    for text in prefer:
        name, _, choice = (part.strip() for part in text.rpartition("="))
        if not name:
            remedy = f"Write COLUMN=SOURCE, COLUMN={NEWEST} or COLUMN={NEWEST}:DATE_COLUMN; * is every column."
            raise InputError(f"--prefer {text!r} names no column", remedy)
        word, colon, dated_by = choice.partition(":")
        if word.lower() == NEWEST and (colon or choice not in settings.sources):
            preference = Preference(dated_by=layout.meant(dated_by, f"--prefer COLUMN={NEWEST}:") if colon else None)
        else:
            preference = Preference(source_named(choice, list(settings.sources), "--prefer COLUMN="))
        found.setdefault(name if name == EVERY_COLUMN else layout.meant(name, "--prefer"), []).append(preference)
    return {name: found.get(name, []) + found.get(EVERY_COLUMN, []) for name in layout.names}


def golden_records(
    settings: Settings, records: pl.DataFrame, prefer: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """As text, and with the sources' types."""
    layout, preferred = settings.layout, preferences(settings, prefer)
    stack = layout.stacked(described(graphs_of(settings.sources, records)))
    rows = records.drop_nulls("entity").select("entity", "source", "run", "number", KEY)
    cells = _cells(stack).join(rows, on="key").partition_by("attribute", as_dict=True)
    entities = rows.group_by("entity").agg(records=pl.len().cast(pl.Int64)).sort("entity")
    chosen = {}
    for name in layout.names:
        if (own := cells.get((name,))) is None:
            own = _NO_CELLS.to_frame().join(rows, on="key")
        ranks = [_rank(own, preference, cells) for preference in preferred[name]]
        chosen[name] = entities.join(_chosen(own, ranks), on="entity", how="left", maintain_order="left")
    first = entities.with_columns(entity_id(pl.col("entity"))).get_columns()
    notes = [own[part].alias(f"{name}_{part}") for name, own in chosen.items() for part in ("source", "conflicts")]
    texts = [own["value"].alias(name) for name, own in chosen.items()]
    typed = [restored(text, _dtypes(settings, layout, text.name)) for text in texts]
    names = column_names(column.name for column in (*first, *texts, *notes))
    as_text, with_types = (
        pl.DataFrame(dict(zip(names, [*first, *own, *notes], strict=True))) for own in (texts, typed)
    )
    return as_text, with_types


_NO_CELLS = pl.Schema(
    {"key": pl.String(), "attribute": pl.String(), "value": pl.String(), "meaning": pl.String(), "date": pl.Float64()}
)


def _cells(stack: Graph) -> pl.DataFrame:
    """Each record's cell in each column: as written, what it means however it is spelled, and its date if it is one.

    A placeholder such as `n/a` means nothing.
    """
    if stack.attributes.is_empty():
        return _NO_CELLS.to_frame()
    values = Values.of(stack, stack, stack.attribute_names)
    held, is_quantity = values.left, ~np.isnan(values.magnitudes)
    meanings = values.texts.zip_with(pl.Series(is_quantity), values.plain.str.replace_all(" ", ""))
    spelled = pl.DataFrame(
        {
            "entity": held.entity,
            "attribute": pl.Series(held.attributes, dtype=pl.String).gather(held.attribute),
            "value": held.written,
            "meaning": meanings.gather(held.value),
            "date": pl.Series(values.dates[held.value], nan_to_null=True),
        }
    )
    cells = stack.attributes.select("entity", "attribute", "value").join(spelled, on=spelled.columns[:3], how="left")
    is_one = pl.struct("entity", "attribute").is_unique()
    several = cells.filter(~is_one).sort("value").group_by("entity", "attribute")
    joined = several.agg(pl.col("value").str.join(", "), pl.col("meaning").sort().str.join(" "), pl.col("date").max())
    cells = pl.concat([cells.filter(is_one), joined])
    return cells.with_columns(key=stack.ids.gather(cells["entity"])).drop("entity")


def _rank(own: pl.DataFrame, preference: Preference, cells: dict[tuple[str], pl.DataFrame]) -> pl.Series:
    """The higher, the more a cell is preferred."""
    if preference.source:
        return own["source"] == preference.source
    if not preference.dated_by:
        return own["run"]
    dated = cells.get((preference.dated_by,), own.clear()).drop_nulls("meaning")
    if dated["date"].count() * 2 <= dated.height:
        raise InputError(f"the column {preference.dated_by!r} holds no dates", f"Name one that does after {NEWEST}:.")
    time = pl.col("value").str.extract(r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?", 0).fill_null("")
    ranks = dated.drop_nulls("date").select("key", rank=pl.struct("date", time).rank("dense"))
    return own.join(ranks, on="key", how="left", maintain_order="left")["rank"].fill_null(0)


def _chosen(cells: pl.DataFrame, ranks: Sequence[pl.Series]) -> pl.DataFrame:
    """By the preferences, then the value that most sources agree on, then the fullest."""
    preferred = [f"rank {place}" for place in range(len(ranks))]
    value = pl.col("value")
    cells = cells.with_columns(
        *(rank.alias(name) for rank, name in zip(ranks, preferred, strict=True)),
        is_said=pl.col("meaning").is_not_null(),
        sources=pl.col("source").n_unique().over("entity", "meaning"),
        fullness=pl.col("meaning").str.len_chars(),
        spellers=pl.col("source").n_unique().over("entity", "value"),
        holders=pl.len().over("entity", "meaning"),
        is_mixed_case=(value != value.str.to_uppercase()) & (value != value.str.to_lowercase()),
        length=value.str.len_bytes(),
        age=-pl.col("number"),
    )
    order = "is_said", *preferred, "sources", "fullness", "holders", "spellers", "is_mixed_case", "length", "age"
    cells = cells.sort(order, descending=True).filter(pl.struct("entity", "meaning").is_first_distinct())
    is_best = pl.col("entity").is_first_distinct()
    lost = cells.filter(~is_best & pl.col("is_said")).group_by("entity")
    conflicts = lost.agg(conflicts=pl.format("{} ({})", value, "source").str.join(" | "))
    return cells.filter(is_best).select("entity", "value", "source").join(conflicts, on="entity", how="left")


def _dtypes(settings: Settings, layout: Layout, name: str) -> list[pl.DataType | None]:
    parts = layout.columns[layout.names.index(name)].parts
    return [settings.sources[source].dtypes.get(own[0]) if len(own) == 1 else None for source, own in parts.items()]
