"""Tells which things in two sources are the same, how sure that is, and why."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samewise.core.errors import InputError

if TYPE_CHECKING:
    from samewise.core.graph import Graph
    from samewise.explain.evaluation.metrics import evaluate
    from samewise.io.readers import read_graph
    from samewise.pipeline.align import align
    from samewise.pipeline.ask import ask
    from samewise.pipeline.dedupe import Clusters, dedupe
    from samewise.pipeline.joining import join
    from samewise.pipeline.resolving import Entities, resolve
    from samewise.pipeline.result import Result

__all__ = [
    "Clusters",
    "Entities",
    "Graph",
    "InputError",
    "Result",
    "align",
    "ask",
    "dedupe",
    "evaluate",
    "join",
    "read_graph",
    "resolve",
]

# Imported on first use, so that the command starts without the numeric libraries.
_HOMES = {
    "Clusters": "pipeline.dedupe",
    "Entities": "pipeline.resolving",
    "Graph": "core.graph",
    "Result": "pipeline.result",
    "align": "pipeline.align",
    "ask": "pipeline.ask",
    "dedupe": "pipeline.dedupe",
    "evaluate": "explain.evaluation.metrics",
    "join": "pipeline.joining",
    "read_graph": "io.readers",
    "resolve": "pipeline.resolving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
