"""The functions that users call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.core.progress import Progress, silent
from samewise.pipeline.options import Options
from samewise.pipeline.result import Result
from samewise.pipeline.scale import running
from samewise.pipeline.scale.budget import outgrow_memory
from samewise.pipeline.task import Task


def align(
    left: Any,
    right: Any,
    *,
    seeds: Any = None,
    decisions: Any = None,
    method: str = "default",
    top: int | None = None,
    cardinality: str = "auto",
    precision: float | None = None,
    left_id: str | None = None,
    right_id: str | None = None,
    ignore: str | Sequence[str] = (),
    pair: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    type: str | Sequence[str] = (),
    encoding: str | None = None,
    encoder: str | None = None,
    device: str | None = None,
    model: FilePath | None = None,
    save_model: FilePath | None = None,
    profiling: str | Sequence[str] = (),
    ray: str | None = None,
    work: FilePath | None = None,
    progress: Progress = silent,
) -> Result:
    """Find which entities of two sources are the same.

    `left` and `right` are paths, Graphs, or pandas or Polars frames; `seeds` is a path, a frame or (left, right) ids,
    and `decisions` a path or a frame. The other arguments are the options of `samewise align`.
    A fault in the input raises InputError.
    """
    options = Options(**{name: value for name, value in locals().items() if name in Options.__annotations__})
    if (ray or work) and method != "default":
        raise InputError(f"the method {method} takes no --{'ray' if ray else 'work'}", "It goes with: default.")
    if method == "default" and outgrow_memory([left, right], unless="--encoder" if encoder else None):
        from samewise.pipeline.scale.align import PartitionedResult

        options.check()
        with running(ray, None):
            return PartitionedResult(left, right, options, work, progress)
    with running(None, work):
        result = Result(Task.pose(left, right, options, progress).solve(), top, options)
    progress("Deciding", 1, 1)
    return result
