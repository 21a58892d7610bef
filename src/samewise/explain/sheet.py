"""The sheet of `ask`: a row for each question, with both records side by side."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from samewise.core.graph import Graph, Index, short_name
from samewise.io.readers.table import column_names
from samewise.profile.fields import Field
from samewise.profile.labels import described_values, labels_of

MOST_COLUMNS = 60  # of each side
MOST_VALUES, LONGEST_CELL = 8, 1000


def question_sheet(graphs: tuple[Graph, Graph], left: Index, right: Index, fields: Sequence[Field]) -> pl.DataFrame:
    """Columns that are paired, or named alike, stand together. No score is shown, lest it sway the answers."""
    own, theirs = (_cells(graph, entities) for graph, entities in zip(graphs, (left, right), strict=True))
    columns = [graphs[0].ids.gather(left).alias("left"), graphs[1].ids.gather(right).alias("right")]
    columns.append(pl.Series("verdict", [None] * len(left), pl.String))
    paired = {name: field for field in reversed(fields) for name in field.left}
    for attribute in list(own):
        namesakes = [other for other in theirs if short_name(other).lower() == short_name(attribute).lower()]
        field = paired.get(attribute, Field((attribute,), tuple(namesakes)))
        columns += [own.pop(name).alias(f"left: {short_name(name)}") for name in field.left if name in own]
        columns += [theirs.pop(name).alias(f"right: {short_name(name)}") for name in field.right if name in theirs]
    columns += [cells.alias(f"right: {short_name(name)}") for name, cells in theirs.items()]
    return pl.DataFrame(dict(zip(column_names(column.name for column in columns), columns, strict=True)))


def _cells(graph: Graph, entities: Index) -> dict[str, pl.Series]:
    """A table's columns in their order; of a graph, the label and then the properties that most of these have."""
    rows = pl.DataFrame({"entity": entities})
    facts = _facts(graph).join(rows, on="entity", how="semi", maintain_order="left")
    cells = facts.group_by("attribute", "entity", maintain_order=True).agg(
        pl.col("value").head(MOST_VALUES).str.join("; ")
    )
    if graph.table:
        names = [name for name in graph.table.columns if name != graph.table.id_column]
    else:
        held = (
            cells.group_by("attribute")
            .len()
            .sort(pl.col("attribute") != "label", -pl.col("len").cast(int), "attribute")
        )
        names = held["attribute"].head(MOST_COLUMNS).to_list()
    value = pl.col("value")
    cut = pl.when(value.str.len_chars() > LONGEST_CELL).then(value.str.head(LONGEST_CELL) + "…").otherwise(value)
    return {
        name: rows.join(cells.filter(attribute=name), on="entity", how="left", maintain_order="left")
        .select(cut)
        .to_series()
        for name in names
    }


def _facts(graph: Graph) -> pl.DataFrame:
    """Entity, attribute and value, where a neighbour goes by its label."""
    if graph.table:
        return graph.attributes.select("entity", "attribute", "value")
    labels, edges = labels_of(graph), graph.relations
    titles, values = labels.fill_null(graph.ids), described_values(graph).select("entity", "attribute", "value")
    facts = [
        pl.select(
            entity=pl.int_range(len(graph), dtype=pl.Int32), attribute=pl.lit("label"), value=labels
        ).drop_nulls(),
        graph.types.select("entity", attribute=pl.lit("type"), value=pl.col("type").str.extract(r"([^/#]*)[/#]*$")),
        values.filter(values["value"].ne_missing(labels.gather(values["entity"]))),
        edges.select(entity="head", attribute="relation", value=titles.gather(edges["tail"])),
        edges.select(entity="tail", attribute=pl.col("relation") + " of", value=titles.gather(edges["head"])),
    ]
    return pl.concat(facts)
