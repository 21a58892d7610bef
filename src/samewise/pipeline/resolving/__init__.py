"""`resolve`: one master list from any number of sources, which a store keeps up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from samewise.core.files import FilePath
from samewise.core.progress import Progress, silent
from samewise.pipeline.resolving.entities import Entities
from samewise.pipeline.resolving.request import Request, resolving

__all__ = ["Entities", "resolve"]

Names = str | Sequence[str] | None


def resolve(
    *sources: Any,
    store: FilePath | None = None,
    append: bool = False,
    refit: bool = False,
    allow_removal: bool = False,
    decisions: Any = None,
    seeds: Any = None,
    source_id: Names = None,
    unique: Names = None,
    cardinality: str | None = None,
    precision: float | None = None,
    ignore: Names = None,
    pair: Names = None,
    must_agree: Names = None,
    type: Names = None,
    encoding: str | None = None,
    model: FilePath | None = None,
    save_model: FilePath | None = None,
    ray: str | None = None,
    work: FilePath | None = None,
    progress: Progress = silent,
) -> Entities:
    """Find which records of all these sources are the same, and give each thing an id.

    A source is a path, `NAME=PATH`, a Graph, or a pandas or Polars frame. A list of them will do too, and a mapping
    from names to them. The other arguments are the options of `samewise resolve`. A fault in the input raises
    InputError, and leaves the store as it was.
    """
    options = {name: value for name, value in locals().items() if name not in ("sources", "progress")}
    with resolving(Request.of(sources, options), progress) as entities:
        return entities
