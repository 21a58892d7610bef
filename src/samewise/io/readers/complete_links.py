"""Links from any source in one shape, for those who use them rather than make them."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import Any

import polars as pl

from samewise.core.alignment import Alignment
from samewise.core.errors import shown_name
from samewise.io.readers import read_links


def complete_links(
    source: Any, encoding: str | None, notes: list[str], known: Callable[[str], bool] | None = None
) -> pl.DataFrame:
    """The columns left, right, line, rank, confidence and is_match, whichever of them the source has.

    Without decisions every listed pair is a match or, if there are ranks, every pair of rank 1.
    """
    if isinstance(source, Alignment):
        links = source.as_text.links
    else:
        links = read_links(source, encoding=encoding, known=known, notes=notes)
    if "decision" in links.columns:
        accepted = pl.col("decision").eq_missing("match")
    else:
        accepted = pl.col("rank").fill_null(1) == 1 if "rank" in links.columns else pl.lit(True)
    optional = {"line": pl.Int64(), "rank": pl.Int32(), "confidence": pl.Float64()}
    return links.select(
        "left",
        "right",
        *(pl.col(name) if name in links.columns else pl.lit(None, kind).alias(name) for name, kind in optional.items()),
        is_match=accepted & pl.col("right").is_not_null(),
    )


def file_name(source: object) -> str | None:
    """For messages."""
    return shown_name(source) if isinstance(source, str | PathLike) else None
