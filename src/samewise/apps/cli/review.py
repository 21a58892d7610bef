"""The command that reviews clusters or pairs, and what it shares with `cve review`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.listening import Host, Port, Token
from samewise.apps.cli.many import Store, Unique, are_many, posed_for_review
from samewise.apps.cli.options import SourceId, align_options, for_one_source, option
from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.core.progress import Progress

if TYPE_CHECKING:
    import polars as pl
    from fastapi import FastAPI

    from samewise.apps.web.review.desk import Desk
    from samewise.apps.web.review.learner import Learner, Review
    from samewise.apps.web.server import Server
    from samewise.core.graph import Graph
    from samewise.pipeline.deduplication import Deduplication
    from samewise.pipeline.options import Options

commands = typer.Typer()

Decisions = Annotated[Path, option("FILE", "Where your verdicts are kept. It is made if it does not exist.")]
Sample = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Review a random sample of the matches, to measure precision.")
]


@commands.command()
@align_options(without=("decisions", "save_model", "ray", "work"))
def review(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SOURCE...", help="Two, to review their pairs; one or more than two, for clusters."),
    ] = None,
    *,
    decisions: Decisions,
    store: Store = None,
    unique: Unique = None,
    sample: Sample = None,
    source_id: SourceId = None,
    host: Host = "127.0.0.1",
    port: Port = 0,
    token: Token = None,
    **options: Any,
) -> None:
    """Judge the doubtful pairs of two sources, or clusters of one, of many or of a store, in a local web page."""
    from samewise.apps.web.review.learner import Learner
    from samewise.apps.web.server import Server
    from samewise.pipeline.deduplication import Deduplication
    from samewise.pipeline.options import Options

    if not sources or are_many(sources, store, unique):
        options |= {"store": store, "unique": unique, "source_id": source_id, "sample": sample}
        pose = partial(posed_for_review, sources or (), decisions, options)
        review_clusters(Server(host, port, token), decisions, pose)
        return
    if len(sources) == 2 and source_id is not None:
        raise InputError("--source-id is for one source", "With two, use --left-id and --right-id.")
    if len(sources) == 1:
        options = for_one_source(options | {"sample": sample}) | {"left_id": source_id}
    Inputs.of(*sources, given := Options(**options)).protect(decisions)
    server, learner = Server(host, port, token), Learner()
    if len(sources) == 1:
        review_clusters(server, decisions, lambda progress: (Deduplication.pose(sources[0], given, progress), None))
        return
    with progress_bars() as progress:
        desk, graphs = _desk_of_pairs(sources, given, decisions, sample, learner.stoppable(progress))
    for note in dict.fromkeys(note for graph in graphs for note in graph.notes):
        say(note)
    review_pairs(server, desk, learner)


def review_clusters(
    server: Server, decisions: Path, pose: Callable[[Progress], tuple[Deduplication, pl.Series | None]]
) -> None:
    """`pose` gives the task and, if it stacks several sources, the source of each of its records."""
    from samewise.apps.web.review.clusters.app import clusters_app
    from samewise.apps.web.review.clusters.desk import ClusterDesk
    from samewise.apps.web.review.learner import Learner
    from samewise.io.verdicts.journal import Journal
    from samewise.io.verdicts.renaming import carry_over

    learner = Learner()
    with progress_bars() as progress:
        task, sources = pose(learner.stoppable(progress))
        carry_over(journal := Journal(decisions), task.records, task.records)
        desk = ClusterDesk(task, journal, sources)
    for note in task.source.notes:
        say(note)
    _hold(server, clusters_app(desk, learner), desk, learner)


def review_pairs(server: Server, desk: Desk, learner: Learner) -> None:
    from samewise.apps.web.review.app import review_app

    _hold(server, review_app(desk, learner), desk, learner)


def _desk_of_pairs(
    sources: list[Path], options: Options, decisions: Path, sample: int | None, progress: Progress
) -> tuple[Desk, tuple[Graph, Graph]]:
    from samewise.apps.web.review.desk import Desk
    from samewise.apps.web.review.sample import outside_samples
    from samewise.apps.web.review.sources import Sources
    from samewise.io.verdicts.journal import Journal
    from samewise.io.verdicts.renaming import carry_over
    from samewise.pipeline.task import Task

    task = Task.pose(sources[0], sources[1], options, progress)
    journal, graphs = Journal(decisions), (task.problem.left, task.problem.right)
    carry_over(journal, *graphs)
    return Desk(Sources(task, outside_samples(journal) if sample else journal.verdicts()), journal, sample), graphs


def _hold(server: Server, app: FastAPI, desk: Review, learner: Learner) -> None:
    warnings = (f"Warning: {warning}" for warning in desk.warnings)
    with learner.following(desk), suppress(KeyboardInterrupt):
        say(*warnings, *desk.findings(), f"Review at {server.url} and end with Ctrl-C. Each verdict is saved at once.")
        server.run(app)
    path, count = desk.journal.path, desk.journal.verdicts().pairs.height
    say(*desk.findings(), f"Verdicts in {path}: {count:,}. Use them with --decisions {path}.")
