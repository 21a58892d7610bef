"""Reading many CVEs at once. Ordinary NVD records go from bytes to columns in compiled code, the rest to `parsing`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import orjson
import polars as pl

from samewise.core.blocks import ahead
from samewise.vulns import scanning
from samewise.vulns.archives import Paths, documents, noting_damage
from samewise.vulns.catalog.exploitation import Listing, kind_of, read_listing
from samewise.vulns.catalog.parsing import ID, REJECTION, cves_of, cwes_of, ratings_of, successors_of
from samewise.vulns.catalog.record import REJECTED, SCHEMA, Cve, as_json, to_frame
from samewise.vulns.report import Problem
from samewise.vulns.sources import Lines, Record, document_parts

_ROW, _COLUMN, _ITEM, _PART, _VERSION = map(
    chr, (scanning.ROW, scanning.COLUMN, scanning.ITEM, scanning.PART, scanning.VERSION)
)
_COLUMNS = "id", "description", "status", "published", "modified", "affected", "cwes", "cvss", "references"
_TIME = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}(?:Z|:[0-5][0-9]\.[0-9]{3})$"


def read_in_bulk(paths: Paths, problems: list[Problem]) -> Iterator[Cve | pl.DataFrame | Listing]:
    """The same CVEs as from `read_cves`, in another order and mostly as frames; and the lists of KEV and EPSS."""
    listings = []

    def parts() -> Iterator[Record | Lines]:
        for document in documents(paths, problems):
            with noting_damage(document.name, problems):
                if kind := kind_of(document):
                    listings.append(read_listing(document, kind, problems))
                else:
                    yield from document_parts(document, problems, None)

    for found, broken in ahead(_read, parts(), waiting=2):
        problems += broken
        yield from found
    yield from listings


def _read(part: Record | Lines) -> tuple[Sequence[Cve | pl.DataFrame], list[Problem]]:
    problems: list[Problem] = []
    return [_scan(part, problems)] if isinstance(part, Lines) else list(cves_of([part], problems)), problems


def _scan(lines: Lines, problems: list[Problem]) -> pl.DataFrame:
    table, starts, taken = scanning.scan(lines.data)
    try:
        texts = pl.Series([table]).cast(pl.String)
    except pl.exceptions.ComputeError:  # not UTF-8
        texts, taken[:] = pl.Series([""]), False
    rows = texts.str.split(_ROW).explode(empty_as_null=False)[:-1]
    records = _records(rows.str.split_exact(_COLUMN, len(_COLUMNS) - 1).struct.rename_fields(_COLUMNS).struct.unnest())
    sound = pl.col("id").str.contains(f"^{ID.pattern}$"), pl.col("published", "modified").is_not_null()
    kept = records.select(pl.all_horizontal(sound)).to_series()
    taken[taken] = kept.to_numpy()
    others = (lines.line(at, starts[at], starts[at + 1]) for at in np.flatnonzero(~taken).tolist())
    cves = cves_of((record for line in others for record in line.records(problems)), problems)
    return pl.concat([records.filter(kept), to_frame(list(map(as_json, cves)))])


def _records(texts: pl.DataFrame) -> pl.DataFrame:
    description, status = pl.col("description").str.strip_chars(), pl.col("status")
    marked = (description.str.starts_with(mark) for mark in REJECTION)
    parts = pl.element().str.split_exact(_PART, 2).struct.rename_fields(["vendor", "product", "versions"])
    records = texts.with_columns(
        description,
        title=pl.lit(""),
        status=pl.when(pl.any_horizontal(status.str.strip_chars() == REJECTED, *marked))
        .then(pl.lit(REJECTED))
        .otherwise(status),
        published=_time(pl.col("published")).dt.date(),
        modified=_time(pl.col("modified")),
        affected=_list(pl.col("affected"), _ITEM).list.eval(
            parts.struct.with_fields(_list(pl.field("versions"), _VERSION))
        ),
        cwes=_each(texts["cwes"], _cwes),
        cvss=_each(texts["cvss"], _ratings),
        references=_list(pl.col("references"), _ITEM),
        credits=pl.lit([], SCHEMA["credits"]),
    )
    rejected = records.select("id", "description").filter(records["status"] == REJECTED)
    successors = pl.repeat("", records.height, eager=True)
    named = [_ITEM.join(successors_of(*row)) for row in rejected.iter_rows()]
    successors.scatter((records["status"] == REJECTED).arg_true(), pl.Series(named, dtype=pl.String))
    return records.with_columns(successors=_list(pl.lit(successors), _ITEM)).select(SCHEMA.names())


def _list(text: pl.Expr, divider: str) -> pl.Expr:
    return text.replace("", None).str.split(divider).fill_null([])


def _time(text: pl.Expr) -> pl.Expr:
    """Null unless it is written in one of NVD's two ways."""
    full = pl.when(text.str.contains(_TIME)).then(text.str.replace("Z", ":00.000", literal=True))
    return full.str.to_datetime("%Y-%m-%dT%H:%M:%S%.3f", time_unit="ms", strict=False)


def _each(texts: pl.Series, as_list: Callable[[str], str]) -> pl.Series:
    """Few texts are distinct, so they can be left to Python."""
    distinct = texts.unique().sort()
    lists = pl.Series(list(map(as_list, distinct.to_list())), dtype=pl.String).str.json_decode(SCHEMA[texts.name])
    return lists.gather(distinct.search_sorted(texts))


@lru_cache(maxsize=8192)
def _cwes(text: str) -> str:
    return orjson.dumps(cwes_of([text])).decode()


@lru_cache(maxsize=8192)
def _ratings(text: str) -> str:
    pairs = (item.partition(_PART) for item in text.split(_ITEM))
    found = ratings_of({"vectorString": vector, "baseScore": score} for vector, _, score in pairs)
    return orjson.dumps([cvss._asdict() for cvss in found]).decode()
