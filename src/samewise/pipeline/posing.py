"""From read sources and the user's options to a Problem."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from samewise.core.graph import Graph
from samewise.core.progress import Progress
from samewise.pipeline.options import Options, column_pairs, column_types, listed, parse_cardinality
from samewise.pipeline.prior import Prior
from samewise.profile.ontologies import profiled
from samewise.score.problem import ModelOptions, Problem
from samewise.score.saving import load_model

_FROM_SOURCES_ALONE = ("values", "records", "edges", "same_keys", "constraints")  # which no verdict changes


def posed(graphs: tuple[Graph, Graph], options: Options, prior: Prior, progress: Progress) -> Problem:
    if graphs[0] is not graphs[1]:  # one source was profiled when it was flattened
        graphs = profiled(graphs[0]), profiled(graphs[1])
    paired = listed(options.pair)
    fields = column_pairs(graphs, paired, "--pair")
    types, keys = column_types(graphs, listed(options.type), fields)
    uses_model = options.model and options.method == "default"
    return Problem(
        *graphs,
        seeds=prior.same,
        rejected=prior.different,
        cardinality=parse_cardinality(options.cardinality),
        column_pairs=fields,
        must_agree=column_pairs(graphs, listed(options.must_agree), "--must-agree", paired),
        types=types,
        keys=keys,
        model=load_model(Path(options.model), graphs) if uses_model and options.model else None,
        model_options=ModelOptions(
            options.encoder,
            _device(options),
            Path(options.model) if options.model else None,
            Path(options.save_model) if options.save_model else None,
            column_pairs(graphs, listed(options.profiling), "--profiling", paired) or None,
        ),
        progress=progress,
    )


def _device(options: Options) -> str | None:
    """The other methods choose theirs themselves."""
    if not (options.encoder and options.method == "default"):
        return options.device
    from samewise.papers.methods.neural.devices import choose_device

    return choose_device(options.device)


def under(problem: Problem, prior: Prior) -> Problem:
    """The same problem with what the user knows now, without working anything out again."""
    _ = problem.records  # or the problem and each copy of it would profile the sources anew
    other = replace(problem, seeds=prior.same, rejected=prior.different)
    vars(other).update({name: kept for name, kept in vars(problem).items() if name in _FROM_SOURCES_ALONE})
    return other
