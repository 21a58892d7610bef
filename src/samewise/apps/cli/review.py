"""The command that reviews two sources, and what it shares with `cve review`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.listening import Host, Port, Token
from samewise.apps.cli.options import Left, Right, align_options, option
from samewise.core.files import Inputs

if TYPE_CHECKING:
    from samewise.apps.web.review.desk import Desk
    from samewise.apps.web.review.learner import Learner
    from samewise.apps.web.server import Server

commands = typer.Typer()

Decisions = Annotated[Path, option("FILE", "Where your verdicts are kept. It is made if it does not exist.")]
Sample = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Review a random sample of the matches, to measure precision.")
]


@commands.command()
@align_options(without=("decisions", "save_model", "ray", "work"))
def review(
    left: Left,
    right: Right,
    decisions: Decisions,
    sample: Sample = None,
    host: Host = "127.0.0.1",
    port: Port = 0,
    token: Token = None,
    **options: Any,
) -> None:
    """Judge the doubtful pairs in a local web page."""
    from samewise.apps.web.review.desk import Desk
    from samewise.apps.web.review.learner import Learner
    from samewise.apps.web.review.sample import outside_samples
    from samewise.apps.web.review.sources import Sources
    from samewise.apps.web.server import Server
    from samewise.io.verdicts.journal import Journal
    from samewise.io.verdicts.renaming import carry_over
    from samewise.pipeline.options import Options
    from samewise.pipeline.task import Task

    Inputs.of(left, right, Options(**options)).protect(decisions)
    server, learner = Server(host, port, token), Learner()
    with progress_bars() as progress:
        task = Task.pose(left, right, Options(**options), learner.stoppable(progress))
        journal, graphs = Journal(decisions), (task.problem.left, task.problem.right)
        carry_over(journal, *graphs)
        desk = Desk(Sources(task, outside_samples(journal) if sample else journal.verdicts()), journal, sample)
    for note in dict.fromkeys(note for graph in graphs for note in graph.notes):
        say(note)
    hold_review(server, desk, learner)


def hold_review(server: Server, desk: Desk, learner: Learner) -> None:
    from samewise.apps.web.review.app import review_app

    def findings() -> list[str]:
        return [desk.sample.finding(desk.journal.verdicts())] if desk.sample else []

    warnings = (f"Warning: {warning}" for warning in desk.board.standing.warnings)
    with learner.following(desk), suppress(KeyboardInterrupt):
        say(*warnings, *findings(), f"Review at {server.url} and end with Ctrl-C. Each verdict is saved at once.")
        server.run(review_app(desk, learner))
    path = desk.journal.path
    say(*findings(), f"Verdicts in {path}: {desk.journal.verdicts().pairs.height:,}. Use them with --decisions {path}.")
