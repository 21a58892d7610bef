"""The command that writes the most useful questions as a sheet."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.many import Store, Unique, are_many, asked
from samewise.apps.cli.options import SOURCES, TABLE_OUTPUTS, SourceId, Work, align_options, option
from samewise.apps.cli.summary import json_option, tell
from samewise.core.files import Inputs

commands = typer.Typer()


@commands.command()
@json_option
@align_options(without=("decisions", "top", "save_model"))
def ask(
    sources: Annotated[list[Path] | None, typer.Argument(metavar="SOURCE...", help=SOURCES)] = None,
    decisions: Annotated[Path | None, option("FILE", "The verdicts so far. It need not exist yet.")] = None,
    count: Annotated[int, typer.Option("--questions", "-n", metavar="N", help="How many pairs to ask about.")] = 20,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=f"{TABLE_OUTPUTS}. Default: TSV to standard output."),
    ] = None,
    store: Store = None,
    unique: Unique = None,
    source_id: SourceId = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Write the pairs whose verdicts would teach most, as a sheet to fill in. Over two sources are for `resolve`."""
    from samewise.io.writers import TABLE_FORMATS, check_output
    from samewise.pipeline.ask import ask, protect_answers
    from samewise.pipeline.options import Options

    sources = sources or []
    check_output(output, TABLE_FORMATS)
    Inputs.of(*sources, Options(decisions=decisions, **options)).protect(output, work)
    protect_answers(output, decisions)
    with progress_bars() as progress:
        options |= {"decisions": decisions, "source_id": source_id, "work": work}
        if not sources or are_many(sources, store, unique):
            questions = asked(sources, count, options | {"store": store, "unique": unique}, progress)
        else:
            questions = ask(*sources, n=count, **options, progress=progress)
    questions.write(output)
    say(str(questions))
    tell(questions=len(questions))
