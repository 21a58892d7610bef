"""Tells which things in two sources are the same, how sure that is, and why."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samewise.errors import InputError

if TYPE_CHECKING:
    from samewise.api import align
    from samewise.api.dedupe import Clusters, dedupe
    from samewise.api.result import Result
    from samewise.evaluation.metrics import evaluate
    from samewise.graph import Graph
    from samewise.joining import join
    from samewise.readers import read_graph

__all__ = ["Clusters", "Graph", "InputError", "Result", "align", "dedupe", "evaluate", "join", "read_graph"]

# Imported on first use, so that the command starts without the numeric libraries.
_HOMES = {
    "Clusters": "api.dedupe",
    "Graph": "graph",
    "Result": "api.result",
    "align": "api",
    "dedupe": "api.dedupe",
    "evaluate": "evaluation.metrics",
    "join": "joining",
    "read_graph": "readers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
