"""The command that finds the duplicates within one source."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.large import sized_up
from samewise.apps.cli.options import FOR_ONE_SOURCE, SOURCES, TABLE_OUTPUTS, Ray, Report, SourceId, Work, align_options
from samewise.apps.cli.summary import json_option, tell
from samewise.core.files import Inputs

commands = typer.Typer()


@commands.command()
@json_option
@align_options(*FOR_ONE_SOURCE)
def dedupe(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help=SOURCES)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=f"{TABLE_OUTPUTS}. Default: TSV to standard output."),
    ] = None,
    report: Report = None,
    source_id: SourceId = None,
    ray: Ray = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Find the duplicates within one table or graph, as clusters."""
    from samewise.io.writers import TABLE_FORMATS, check_output
    from samewise.pipeline.dedupe import dedupe
    from samewise.pipeline.options import Options

    check_output(output, TABLE_FORMATS)
    if report:
        check_output(report, (".html", ".htm"))
    Inputs.of(source, Options(**options)).protect(output, report, work, options.get("save_model"))
    with sized_up([source], {"--report": report}, ray, output, 1), progress_bars() as progress:
        clusters = dedupe(source, source_id=source_id, ray=ray, work=work, **options, progress=progress)
    clusters.write(output)
    if report:
        clusters.write_report(report)
    say(str(clusters))
    tell(**{name: round(value, 1) for name, value in clusters.figures.items() if name not in ("largest", "errors")})
