"""The commands for researchers: split and reproduce."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from samewise.apps.cli.console import progress_bars, say
from samewise.core.files import Inputs
from samewise.papers.reproduce.attrgnn.paper import GRID_NAMES, ROWS, SETTINGS
from samewise.papers.reproduce.ceam import paper as ceam_paper

commands = typer.Typer()
papers = typer.Typer(help="Run a paper's experiments, and show its figures beside ours.", no_args_is_help=True)
commands.add_typer(papers, name="reproduce")

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Data = Annotated[Path, Option(metavar="DIR", help="A data set's folder, or one that holds several.")]
Encoder = Annotated[str | None, Option(metavar="NAME|DIR", help="A BERT-like model, if not bert-base-cased.")]
Device = Annotated[str | None, Option(metavar="auto|cpu|cuda", help="Where the networks run.")]


@commands.command()
def split(
    left: Annotated[Path, Argument(help="A table or a graph.")],
    right: Annotated[Path, Argument(help="The other one.")],
    gold: Annotated[Path, Argument(help="The true links between them.")],
    output: Folder = Path("split"),
    hard: Annotated[bool, Option("--hard", help="Test on the links whose names are least alike.")] = False,
    train: Annotated[float, Option(help="The share of links that become seeds.")] = 0.3,
    valid: Annotated[float, Option(help="The share of links for validation.")] = 0.1,
    seed: Annotated[int, Option(min=0, help="Another number gives another random draw.")] = 0,
    encoder: Encoder = None,
    device: Device = None,
    left_id: Annotated[str | None, Option(metavar="COLUMN", help="The left table's id column.")] = None,
    right_id: Annotated[str | None, Option(metavar="COLUMN", help="The right table's id column.")] = None,
    encoding: Annotated[str | None, Option(help="The files' text encoding, if it is not found.")] = None,
) -> None:
    """Divide gold links into seeds, validation and test links.

    Prints the name bias of each part: the share of links with equal names and, with --hard or --encoder, the share
    that NameBERT ranks first.
    """
    from samewise.io.readers import read_graphs
    from samewise.papers.reproduce.splitting import FILES, SplitOptions, split_links

    options = SplitOptions(hard, train, valid, seed, encoder, device, encoding)
    graphs = read_graphs(left, right, left_id=left_id, right_id=right_id, encoding=encoding)
    Inputs.of(*graphs, gold).protect(*(output / file for file in FILES.values()))
    with progress_bars() as progress:
        table = split_links(*graphs, gold, output, options, progress)
    print(table, end="")
    say(*graphs[0].notes, *graphs[1].notes, f"Wrote {', '.join(FILES.values())} to {output}.")


@papers.command()
def attrgnn(
    data: Data,
    output: Folder = Path("attrgnn-results"),
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one, such as zh_en. Repeatable.")
    ] = None,
    setting: Annotated[list[str] | None, Option(metavar="|".join(SETTINGS), help="Only this setting.")] = None,
    row: Annotated[list[str] | None, Option(metavar="NAME", help=f"Only: {', '.join(ROWS)}. Repeatable.")] = None,
    grid: Annotated[str, Option(metavar="|".join(GRID_NAMES), help="How far to search rates and L2.")] = "halving",
    encoder: Encoder = None,
    device: Device = None,
    original_names: Annotated[bool, Option("--original-names", help="Ignore the translations of names.")] = False,
) -> None:
    """AttrGNN (Liu et al., EMNLP 2020). Run it again with the same -o to resume."""
    from samewise.pipeline.methods import require_neural

    require_neural("reproducing AttrGNN")
    from samewise.papers.reproduce.attrgnn.experiment import Plan, reproduce

    plan = Plan(data, output, dataset or (), setting or (), row or (), grid, encoder, device, original_names)
    with progress_bars() as progress:
        report = reproduce(plan, progress, say)
    print(report, end="")
    say(f"The report, results.tsv and the plots are in {output}.")


@papers.command()
def ceam(
    data: Data,
    output: Folder = Path("ceam-results"),
    catalog: Annotated[
        Path | None, Option(metavar="DIR", help="A CVE catalogue for CERT-NVD, in place of the data's folder nvd.")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one, such as sf_nvd. Repeatable.")
    ] = None,
    row: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Only: {', '.join(ceam_paper.ROWS)}. Repeatable.")
    ] = None,
    runs: Annotated[int, Option(min=1, help="How often each network is trained.")] = 3,
    rate: Annotated[
        list[float] | None, Option(help=f"A learning rate to try, in place of {ceam_paper.RATES}. Repeatable.")
    ] = None,
    encoder: Encoder = None,
    device: Device = None,
) -> None:
    """CEAM (Qin and Liao). Run it again with the same -o to resume."""
    from samewise.pipeline.methods import require_neural

    require_neural("reproducing CEAM")
    from samewise.papers.reproduce.ceam.experiment import Plan, reproduce

    plan = Plan(data, output, catalog, dataset or (), row or (), runs, rate or (), encoder, device)
    with progress_bars() as progress:
        report = reproduce(plan, progress, say)
    print(report, end="")
    say(f"The report, results.tsv and any plot are in {output}.")
