"""Statements as columns of text, and the Graph that they make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns.texts import Numbering, Texts, ranked
from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.core.graph import Graph, Index, sorted_frame
from samewise.io.readers.names import RDF_TYPE
from samewise.io.readers.ontologies import with_terms_alone
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, huge_cell

STATEMENT_SCHEMA = pl.Schema(
    {
        "subject": pl.String(),
        "predicate": pl.String(),
        "object": pl.String(),  # an id, or else null
        "value": pl.String(),  # a literal's text, or else null
        "datatype": pl.String(),
        "language": pl.String(),
    }
)
Statements = pl.DataFrame | Sequence[Texts]
"""The columns of STATEMENT_SCHEMA."""

_PLAIN_TEXT = ["http://www.w3.org/2001/XMLSchema#string", "http://www.w3.org/1999/02/22-rdf-syntax-ns#langString"]


def statement_graph(name: FilePath, batches: Iterable[Statements]) -> Graph:
    """The graph of statements, a batch at a time. Each distinct text is kept once, and rows are sorted as numbers."""
    nodes, predicates, values, datatypes, languages = (Numbering() for _ in range(5))
    numberings = nodes, predicates, nodes, values, datatypes, languages
    parts = [_numbered(name, batch, numberings) for batch in batches]
    if not len(nodes):
        raise InputError("holds no triples", "Check the path, or export it again.", file=name)
    subject, predicate, target, value, datatype, language = (np.concatenate(part) for part in zip(*parts, strict=True))
    del parts

    is_type = predicate == predicates.find(Texts.of(pl.Series([RDF_TYPE])))[0]
    valued, related, typed = (
        np.flatnonzero(kind) for kind in (value >= 0, (target >= 0) & ~is_type, (target >= 0) & is_type)
    )
    ids, entity = _in_order(nodes, subject, target[related])
    classes, class_of = _in_order(nodes, target[typed])
    terms, term = _in_order(predicates, predicate)
    texts, text = _in_order(values, value[valued])
    named = pl.col("text")
    kinds, kind = _respelled(datatypes, pl.when(~named.is_in(_PLAIN_TEXT)).then(named))
    tags, tag = _respelled(languages, named.str.to_lowercase())

    attributes = sorted_frame(
        entity=entity[subject[valued]],
        attribute=(terms, term[predicate[valued]]),
        value=(texts, text[value[valued]]),
        datatype=(kinds, kind[datatype[valued]]),
        language=(tags, tag[language[valued]]),
    )
    relations = sorted_frame(
        head=entity[subject[related]], relation=(terms, term[predicate[related]]), tail=entity[target[related]]
    )
    types = sorted_frame(entity=entity[subject[typed]], type=(classes, class_of[target[typed]]))
    is_nested = ids.str.starts_with("_:").to_numpy() & _pointed_at(relations, len(ids))
    alignable = ~is_nested | is_nested.all()  # blank nodes that only point at each other are parts of nothing
    return with_terms_alone(Graph(str(name), ids.rename("id"), attributes, relations, types, alignable))


def statement_frame(batch: Statements) -> pl.DataFrame:
    if isinstance(batch, pl.DataFrame):
        return batch
    return pl.DataFrame([column.series() for column in batch], STATEMENT_SCHEMA)


def _numbered(name: FilePath, batch: Statements, numberings: Sequence[Numbering]) -> list[Index]:
    columns = [Texts.of(batch[part]) for part in STATEMENT_SCHEMA] if isinstance(batch, pl.DataFrame) else batch
    subjects, _, _, values, *_ = columns
    for row in np.flatnonzero(values.lengths > MAX_CELL_CHARACTERS):
        if len(values[row : row + 1].series()[0]) > MAX_CELL_CHARACTERS:
            raise huge_cell(name, f"entity {subjects[row : row + 1].series()[0]}")
    return [numbering.add(column) for numbering, column in zip(numberings, columns, strict=True)]


def _in_order(numbering: Numbering, *uses: Index) -> tuple[pl.Series, Index]:
    """The texts that are used, sorted, and each number's place among them."""
    used = np.zeros(len(numbering), bool)
    for numbers in uses:
        used[numbers] = True
    texts, places = numbering.sorted(np.flatnonzero(used))
    return texts.series(), places


def _respelled(numbering: Numbering, spelling: pl.Expr) -> tuple[pl.Series, Index]:
    """The same after a change of spelling, which may merge texts or drop them."""
    texts, (places,) = ranked(numbering.texts.series().to_frame().select(spelling).to_series())
    return texts, np.append(places, np.int32(-1))


def _pointed_at(relations: pl.DataFrame, entities: int) -> NDArray[np.bool_]:
    tails = relations["tail"].filter(relations["head"] != relations["tail"])
    return np.bincount(tails.to_numpy(), minlength=entities) > 0
