"""The commands that align two sources: demo, align and explain."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.options import Left, Ray, Right, Work, align_options, option
from samewise.core.files import Inputs

if TYPE_CHECKING:
    from samewise.pipeline.result import Result

commands = typer.Typer()


@commands.command()
def demo(
    save: Annotated[Path | None, option("DIR", "Copy the samples into this folder instead, to try things on.")] = None,
) -> None:
    """Show the main jobs on small bundled samples."""
    from samewise.apps import demo

    if save:
        demo.save_samples(save)
        say(f"The samples are in {save}.")
    else:
        demo.show(print)


@commands.command()
@align_options()
def align(
    left: Left,
    right: Right,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".tsv, .csv, .xlsx, .parquet, .sssom.tsv, .nt, .ttl or .rdf. Default: TSV to standard output.",
        ),
    ] = None,
    report: Annotated[Path | None, option("FILE.html", "Also write a page with the evidence.")] = None,
    ray: Ray = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Find which entities of two graphs or tables are the same."""
    from samewise.io.writers import check_output
    from samewise.pipeline.options import Options

    check_output(output)
    if report:
        check_output(report, (".html", ".htm"))
    Inputs.of(left, right, Options(**options)).protect(output, report, work, options.get("save_model"))
    result = _aligned(left, right, ray=ray, work=work, **options)
    result.write(output)
    if report:
        result.write_report(report)
    say(str(result))


@commands.command()
@align_options()
def explain(
    left: Left,
    right: Right,
    entity: Annotated[str, Argument(metavar="LEFT_ID", help="The left entity.")],
    partner: Annotated[str | None, Argument(metavar="[RIGHT_ID]", help="Default: its first candidate.")] = None,
    ray: Ray = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Say why these two, and why not the runner-up."""
    print(_aligned(left, right, ray=ray, work=work, **options).explain(entity, partner))


def _aligned(left: Path, right: Path, **options: Any) -> Result:
    from samewise.pipeline.align import align

    with progress_bars() as progress:
        return align(left, right, **options, progress=progress)
