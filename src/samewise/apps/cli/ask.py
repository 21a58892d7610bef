"""The command that writes the most useful questions as a sheet."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.options import SOURCES, TABLE_OUTPUTS, SourceId, Work, align_options, option
from samewise.apps.cli.summary import json_option, tell
from samewise.core.errors import InputError
from samewise.core.files import Inputs

commands = typer.Typer()


@commands.command()
@json_option
@align_options(without=("decisions", "top", "save_model"))
def ask(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE [SOURCE]", help=SOURCES)],
    decisions: Annotated[Path | None, option("FILE", "The verdicts so far. It need not exist yet.")] = None,
    count: Annotated[int, typer.Option("--questions", "-n", metavar="N", help="How many pairs to ask about.")] = 20,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=f"{TABLE_OUTPUTS}. Default: TSV to standard output."),
    ] = None,
    source_id: SourceId = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Write the pairs whose verdicts would teach most, as a sheet to fill in. One source is for `dedupe`."""
    from samewise.io.writers import TABLE_FORMATS, check_output
    from samewise.pipeline.ask import ask, protect_answers
    from samewise.pipeline.options import Options

    if len(sources) > 2:
        raise InputError("there are too many sources", "Give one or two.")
    check_output(output, TABLE_FORMATS)
    Inputs.of(*sources, Options(decisions=decisions, **options)).protect(output, work)
    protect_answers(output, decisions)
    with progress_bars() as progress:
        questions = ask(
            *sources, n=count, decisions=decisions, source_id=source_id, work=work, **options, progress=progress
        )
    questions.write(output)
    say(str(questions))
    tell(questions=len(questions))
