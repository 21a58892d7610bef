"""The commands that align two sources: demo, align and explain."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from samewise.cli.console import progress_bars, say
from samewise.files import refuse_overwriting
from samewise.methods import METHODS

if TYPE_CHECKING:
    from samewise.api.result import Result

commands = typer.Typer()


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


Left = Annotated[Path, Argument(metavar="LEFT", help="A graph, a table, or a benchmark's folder.")]
Right = Annotated[Path, Argument(metavar="RIGHT", help="The source to find partners in.")]
Seeds = Annotated[Path | None, _option("FILE", "Pairs known to be the same, under the header left, right.")]
Decisions = Annotated[Path | None, _option("FILE", "Verdicts to obey: left, right, and same, different or unsure.")]
Method = Annotated[str, _option("NAME", f"One of: {', '.join(METHODS)}.")]
Top = Annotated[int | None, _option("K", "Rows for each left entity. Default: its best, and all matches and doubts.")]
Cardinality = Annotated[str, _option("KIND", "auto (default), 1:1, 1:n, n:1 or n:m. With n:1 the left side repeats.")]
Precision = Annotated[float | None, _option("P", "Take the most matches whose mean confidence is at least P.")]
IdColumn = Annotated[str | None, _option("COLUMN", "The column of ids, if the one found is wrong; '' for none.")]
Ignore = Annotated[list[str] | None, _option("COLUMN", "Leave out this column or property. Repeatable.")]
Pair = Annotated[
    list[str] | None, _option("LEFT=RIGHT", "These columns hold the same, as in first,last=name. Repeatable.")
]
MustAgree = Annotated[list[str] | None, _option("COLUMN", "Never match records that differ here. Repeatable.")]
Encoding = Annotated[str | None, _option("NAME", "The sources' encoding, unless it is UTF-8, UTF-16 or Windows-1252.")]
Encoder = Annotated[str | None, _option("NAME", "Neural methods: the text encoder, by name or folder.")]
Device = Annotated[str | None, _option("DEVICE", "Neural methods: auto (default), cpu or cuda.")]
Model = Annotated[Path | None, _option("DIR", "Neural methods: use this trained model.")]
SaveModel = Annotated[Path | None, _option("DIR", "Neural methods: keep the trained model here.")]


@commands.command()
def demo(
    save: Annotated[Path | None, _option("DIR", "Copy the samples into this folder instead, to try things on.")] = None,
) -> None:
    """Show the main jobs on small bundled samples."""
    from samewise import demo

    if save:
        demo.save_samples(save)
        say(f"The samples are in {save}.")
    else:
        demo.show(print)


@commands.command()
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
    report: Annotated[Path | None, _option("FILE.html", "Also write a page with the evidence.")] = None,
    seeds: Seeds = None,
    decisions: Decisions = None,
    method: Method = "default",
    top: Top = None,
    cardinality: Cardinality = "auto",
    precision: Precision = None,
    left_id: IdColumn = None,
    right_id: IdColumn = None,
    ignore: Ignore = None,
    pair: Pair = None,
    must_agree: MustAgree = None,
    encoding: Encoding = None,
    encoder: Encoder = None,
    device: Device = None,
    model: Model = None,
    save_model: SaveModel = None,
) -> None:
    """Find which entities of two graphs or tables are the same."""
    options = dict(locals())
    from samewise.writers import check_output

    check_output(options.pop("output"))
    if options.pop("report"):
        check_output(report, (".html", ".htm"))
    refuse_overwriting([left, right, seeds, decisions], [output, report])
    result = _aligned(options)
    result.write(output)
    if report:
        result.write_report(report)
    say(str(result))


@commands.command()
def explain(
    left: Left,
    right: Right,
    entity: Annotated[str, Argument(metavar="LEFT_ID", help="The left entity.")],
    partner: Annotated[str | None, Argument(metavar="[RIGHT_ID]", help="Default: its first candidate.")] = None,
    seeds: Seeds = None,
    decisions: Decisions = None,
    method: Method = "default",
    top: Top = None,
    cardinality: Cardinality = "auto",
    precision: Precision = None,
    left_id: IdColumn = None,
    right_id: IdColumn = None,
    ignore: Ignore = None,
    pair: Pair = None,
    must_agree: MustAgree = None,
    encoding: Encoding = None,
    encoder: Encoder = None,
    device: Device = None,
    model: Model = None,
    save_model: SaveModel = None,
) -> None:
    """Say why these two, and why not the runner-up."""
    options = dict(locals())
    del options["entity"], options["partner"]
    print(_aligned(options).explain(entity, partner))


def _aligned(options: dict[str, Any]) -> Result:
    from samewise import api

    with progress_bars() as progress:
        return api.align(**{name: value for name, value in options.items() if value is not None}, progress=progress)
