"""The commands that take a links file: join and evaluate."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from samewise.apps.cli.console import say
from samewise.apps.cli.options import TABLE_OUTPUTS
from samewise.apps.cli.summary import json_option, tell, wants_figures
from samewise.core.files import Inputs

commands = typer.Typer()

Links = Annotated[Path, typer.Argument(metavar="LINKS", help="What align wrote, or any file of pairs.")]


@commands.command()
@json_option
def join(
    left: Annotated[Path, typer.Argument(metavar="LEFT", help="The left source, as given to align.")],
    right: Annotated[Path, typer.Argument(metavar="RIGHT", help="The right source.")],
    links: Links,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"A table ({TABLE_OUTPUTS}) or a graph (.nt, .ttl). Default: standard output.",
        ),
    ] = None,
    how: Annotated[
        Literal["outer", "left", "inner"],
        typer.Option(metavar="outer|left|inner", help="The rows without a partner to keep: all, the left, or none."),
    ] = "outer",
    left_id: Annotated[str | None, typer.Option(metavar="COLUMN", help="As given to align.")] = None,
    right_id: Annotated[str | None, typer.Option(metavar="COLUMN", help="As given to align.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="As given to align, for tables without ids. Repeatable.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of both sources.")] = None,
) -> None:
    """Write the joined table, or the merged graph.

    Only links whose decision is `match` are joined.
    """
    from samewise.io.writers import check_output
    from samewise.pipeline import joining

    check_output(output, joining.JOIN_FORMATS)
    Inputs.of(left, right, links).protect(output)
    joined = joining.join(
        left, right, links, how=how, left_id=left_id, right_id=right_id, ignore=ignore or (), encoding=encoding
    )
    joined.write(output)
    say(str(joined))
    tell(**joined.counts)


@commands.command()
@json_option
def evaluate(
    links: Links,
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The pairs that are known to be right.")],
    complete: Annotated[
        bool, typer.Option("--complete", help="The gold lists every true pair, so any other match is wrong.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of both files.")] = None,
) -> None:
    """Measure links against known pairs.

    Prints one measure a line, as TSV. A pair is judged only if the gold names its left or its right end; a gold row
    with an empty right id says that its left entity has no partner.
    """
    from samewise.explain.evaluation import metrics

    evaluation = metrics.evaluate(links, gold, complete=complete, encoding=encoding)
    measures = {name: value for name, value in asdict(evaluation).items() if name != "warnings"}
    tell(**measures)
    if not wants_figures():
        print("metric\tvalue")
        for name, value in measures.items():
            print(name, f"{value:.4f}" if isinstance(value, float) else value, sep="\t")
    say(str(evaluation), *(f"Warning: {warning}" for warning in evaluation.warnings))
