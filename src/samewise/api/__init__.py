"""The functions that users call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from samewise.api.options import check_limits, column_pairs, parse_cardinality
from samewise.api.prior import prior_knowledge
from samewise.api.result import Result
from samewise.errors import InputError
from samewise.explaining.outcome import Outcome
from samewise.files import FilePath
from samewise.methods import METHODS, load_method
from samewise.methods.base import ModelOptions, Problem
from samewise.progress import Progress, silent
from samewise.readers import read_graphs


def align(
    left: Any,
    right: Any,
    *,
    seeds: Any = None,
    decisions: FilePath | None = None,
    method: str = "default",
    top: int | None = None,
    cardinality: str = "auto",
    precision: float | None = None,
    left_id: str | None = None,
    right_id: str | None = None,
    ignore: str | Sequence[str] = (),
    pair: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    encoding: str | None = None,
    encoder: str | None = None,
    device: str | None = None,
    model: FilePath | None = None,
    save_model: FilePath | None = None,
    progress: Progress = silent,
) -> Result:
    """Find which entities of two sources are the same.

    `left` and `right` are paths, Graphs, or pandas or Polars frames; `seeds` is a path, a frame or (left, right) ids.
    The other arguments are the options of `samewise align`. A fault in the input raises InputError.
    """
    check_limits(top, precision)
    asked = parse_cardinality(cardinality)
    run = load_method(method)
    options = ModelOptions(encoder, device, Path(model) if model else None, Path(save_model) if save_model else None)
    for name, value in asdict(options).items():
        if value is not None and name not in METHODS[method].model_options:
            takers = ", ".join(other for other, entry in METHODS.items() if name in entry.model_options)
            raise InputError(f"the method {method} takes no --{name.replace('_', '-')}", f"It goes with: {takers}.")

    progress("Reading", 0, 1)
    graphs = read_graphs(left, right, left_id=left_id, right_id=right_id, ignore=_listed(ignore), encoding=encoding)
    prior = prior_knowledge(graphs, seeds, decisions, asked)
    progress("Reading", 1, 1)
    problem = Problem(
        *graphs,
        seeds=prior.same,
        rejected=prior.different,
        cardinality=asked,
        column_pairs=column_pairs(graphs, _listed(pair), "--pair"),
        must_agree=column_pairs(graphs, _listed(must_agree), "--must-agree", paired=_listed(pair)),
        model_options=options,
        progress=progress,
    )
    scores = run(problem)
    progress("Deciding", 0, 1)
    result = Result(Outcome(problem, scores, prior.unsure, prior.warnings, precision), top)
    progress("Deciding", 1, 1)
    return result


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
