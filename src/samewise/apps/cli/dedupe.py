"""The command that finds the duplicates within one source."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.options import align_options, option
from samewise.core.files import Inputs

commands = typer.Typer()


@commands.command()
@align_options("decisions", "ignore", "encoding")
def dedupe(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A table or a graph.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=".tsv, .csv, .xlsx or .parquet. Default: TSV to standard output."
        ),
    ] = None,
    source_id: Annotated[
        str | None, option("COLUMN", "The column of ids, if the one found is wrong; '' for none.")
    ] = None,
    **options: Any,
) -> None:
    """Find the duplicates within one table or graph, as clusters."""
    from samewise.io.writers import TABLE_FORMATS, check_output
    from samewise.pipeline.dedupe import dedupe

    check_output(output, TABLE_FORMATS)
    Inputs.of(source, options.get("decisions")).protect(output)
    with progress_bars() as progress:
        clusters = dedupe(source, source_id=source_id, **options, progress=progress)
    clusters.write(output)
    say(str(clusters))
