"""The commands that align two sources: demo, align and explain."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.large import sized_up
from samewise.apps.cli.many import Store, Unique, are_many, explained, is_source, leading_sources
from samewise.apps.cli.options import (
    TABLE_OUTPUTS,
    Left,
    Ray,
    Report,
    Right,
    SourceId,
    Work,
    align_options,
    for_one_source,
    option,
)
from samewise.apps.cli.summary import json_option, tell
from samewise.core.errors import InputError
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
@json_option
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
            help=f"{TABLE_OUTPUTS}; or .sssom.tsv, .nt, .ttl or .rdf. Default: TSV to standard output.",
        ),
    ] = None,
    report: Report = None,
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
    is_default = options.get("method", "default") == "default"  # no other method has partitions
    needing_memory = {"--report": report, "--encoder": options.get("encoder")}
    with sized_up([left, right], needing_memory, ray, output, 1) if is_default else nullcontext():
        result = _aligned(left, right, ray=ray, work=work, **options)
    result.write(output)
    if report:
        result.write_report(report)
    say(str(result))
    _tell_links(result)


@commands.command()
@align_options()
def explain(
    words: Annotated[
        list[str],
        Argument(
            metavar="[SOURCE...] ID [OTHER_ID]",
            help="The sources; a record, as SOURCE:ID for `resolve`; and one to hold against it.",
        ),
    ],
    store: Store = None,
    unique: Unique = None,
    source_id: SourceId = None,
    ray: Ray = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Say why these two, and why not the runner-up: for `dedupe`, `align` or `resolve`, by the number of sources."""
    from samewise.pipeline.dedupe import dedupe

    if are_many(leading_sources(words), store, unique):
        print(explained(words, options | {"store": store, "unique": unique, "source_id": source_id}))
        return
    if len(words) < 2:
        raise InputError("there are too few arguments", "Give the sources or --store, and one or two ids.")
    source, words = Path(words[0]), words[1:]
    if len(words) == 3 or (len(words) == 2 and is_source(words[0])):
        print(_aligned(source, Path(words[0]), ray=ray, work=work, **options).explain(*words[1:]))
        return
    with progress_bars() as progress:
        clusters = dedupe(source, source_id=source_id, ray=ray, work=work, **for_one_source(options), progress=progress)
    print(clusters.explain(*words))


def _tell_links(result: Result) -> None:
    figures = result.figures
    tell(matches=figures["shown"], expected_wrong=round(figures["wrong"], 1))
    for side, name in ("left", result.left_name), ("right", result.right_name):
        counts = {what.replace(" ", "_"): figures[f"{side} {what}"] for what in result.STANDINGS}
        tell(**{side: {"name": name, **counts}})


def _aligned(left: Path, right: Path, **options: Any) -> Result:
    from samewise.pipeline.align import align

    with progress_bars() as progress:
        return align(left, right, **options, progress=progress)
