"""What the user already knows: seeds and verdicts, as pairs of entities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.decide.cardinality import Cardinality
from samewise.io.readers import read_links
from samewise.io.readers.complete_links import file_name
from samewise.io.readers.content_ids import current_ids
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.io.verdicts.renaming import with_current_ids

Graphs = tuple[Graph, Graph]

_SCHEMA = pl.Schema(
    {"left": pl.String(), "right": pl.String(), "line": pl.Int64(), "verdict": pl.String(), "file": pl.String()}
)


@dataclass(frozen=True, eq=False)
class Prior:
    same: Pairs
    different: Pairs
    unsure: Pairs
    warnings: tuple[str, ...]


def prior_knowledge(graphs: Graphs, seeds: Any, decisions: Any, cardinality: Cardinality | None) -> Prior:
    """`decisions` are Verdicts, a path or a frame. A verdict on a pair outranks a seed."""
    rows = _numbered(graphs, pl.DataFrame(schema=_SCHEMA))
    warnings: list[str] = []
    if seeds is not None:
        rows = _numbered(graphs, _seed_rows(graphs, seeds, warnings))
        _refuse_unknown(graphs, rows)
    if decisions is not None:
        verdicts = with_current_ids(decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions), *graphs)
        judged = _numbered(graphs, verdicts.pairs.with_columns(file=pl.lit(verdicts.file)))
        warnings += verdicts.warnings
        # Verdicts outlive the records that they are about, so an unknown id is no fault.
        if (stale := judged.filter(~pl.col("found")).sort("line")).height:
            warnings.append(
                f"{verdicts.file}: {stale.height:,} of {judged.height:,} verdicts name an entity that is not in the "
                f"sources and were left out, the first on line {stale['line'][0]}."
            )
        rows = pl.concat([rows, judged.filter("found")])
    rows = rows.unique(["left", "right"], keep="last", maintain_order=True)
    if cardinality:
        _refuse_contradictions(rows.filter(verdict="same"), cardinality)
    elif (
        twice := rows.filter(verdict="same")
        .select(pl.any_horizontal(pl.col("left", "right").is_duplicated()).sum())
        .item()
    ):
        warnings.append(
            f"{twice:,} given pairs share an entity with another. All are matches, whatever the cardinality."
        )
    shape = len(graphs[0]), len(graphs[1])
    same, different, unsure = (
        Pairs.of(chosen["left_number"].to_numpy(), chosen["right_number"].to_numpy(), shape)
        for chosen in (rows.filter(verdict=verdict) for verdict in ("same", "different", "unsure"))
    )
    return Prior(same, different, unsure, tuple(warnings))


def _seed_rows(graphs: Graphs, seeds: Any, notes: list[str]) -> pl.DataFrame:
    links = read_links(seeds, known=lambda name: any(name in graph.ids for graph in graphs), notes=notes)
    links = links.with_columns(left=current_ids(graphs[0], links["left"]), right=current_ids(graphs[1], links["right"]))
    links = links.drop_nulls("right")
    if "decision" in links.columns:
        links = links.filter(decision="match")
    file = file_name(seeds) or "seeds"
    return links.with_columns(verdict=pl.lit("same"), file=pl.lit(file))


def _numbered(graphs: Graphs, rows: pl.DataFrame) -> pl.DataFrame:
    left, right = graphs[0].positions(rows["left"]), graphs[1].positions(rows["right"])
    rows = rows.select(_SCHEMA.names()).cast(_SCHEMA)
    return rows.with_columns(left_number=left, right_number=right, found=(left >= 0) & (right >= 0))


def _refuse_unknown(graphs: Graphs, rows: pl.DataFrame) -> None:
    unknown = rows.filter(~pl.col("found"))
    if unknown.is_empty():
        return
    first = unknown.row(0, named=True)
    end, graph = ("left", graphs[0]) if first["left_number"] < 0 else ("right", graphs[1])
    cause = f"{graph.name} has no entity {first[end]!r}"
    if unknown.height > 1:
        cause += f" ({unknown.height:,} of {rows.height:,} seeds name no entity)"
    swapped = first["left"] in graphs[1].ids and first["right"] in graphs[0].ids
    remedy = "Swap the two columns." if swapped else f"Mend or remove the row; its ids look like {graph.ids[0]!r}."
    raise InputError(cause, remedy, file=first["file"], place=_place(first))


def _refuse_contradictions(same: pl.DataFrame, cardinality: Cardinality) -> None:
    for end, several in (("left", cardinality.right_repeats), ("right", cardinality.left_repeats)):
        seconds = same.filter(~pl.col(end).is_first_distinct())
        if seconds.height and not several:
            row = seconds.row(0, named=True)
            cause = f"{row[end]!r} is given a second partner, which cardinality {cardinality.value} forbids"
            raise InputError(
                cause, "Remove one of its pairs, or change --cardinality.", file=row["file"], place=_place(row)
            )


def _place(row: dict[str, Any]) -> str | None:
    return f"line {row['line']}" if row["line"] else None
