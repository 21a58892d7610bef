"""The commands that fill the catalogue and search it: index, match and train."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.cve.shared import CatalogFolder, Decisions, Encoding, Reports, count, finish, inputs, read
from samewise.apps.cli.options import Ray, Work
from samewise.apps.cli.summary import json_option, tell
from samewise.core.errors import InputError

if TYPE_CHECKING:
    from samewise.vulns.catalog import Catalog
    from samewise.vulns.matching import Matches

Method = Annotated[str, typer.Option(metavar="NAME", help="default, or ceam or one of its GNN baselines.")]
Device = Annotated[
    str | None, typer.Option("--device", metavar="DEVICE", help="For ceam: auto (default), cpu or cuda.")
]

commands = typer.Typer()


@commands.command()
@json_option
def index(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Files, folders or archives of NVD, CVE JSON 5, KEV or EPSS."),
    ],
    catalog: CatalogFolder = None,
) -> None:
    """Add CVE records, KEV or EPSS that you have on disk to the catalogue."""
    from samewise.vulns.catalog import index

    with progress_bars() as progress:
        done = index(paths, catalog, progress=progress)
    holds = count(len(done.catalog), "CVE") + lists_in(done.catalog)
    say(f"Read {count(done.records, 'record')}. {done.catalog.folder} now holds {holds}.")
    tell(records=done.records, cves=len(done.catalog))
    finish(done.problems)


@commands.command()
@json_option
def match(
    reports: Annotated[list[Path] | None, *Reports.__metadata__] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A title, a name or an advisory's id to look up.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The links file; its extension picks the format."),
    ] = None,
    catalog: CatalogFolder = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="Candidates to list for each report.")] = 3,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="Take the most matches whose mean confidence is P, instead of those from 0.9."),
    ] = None,
    exclude: Annotated[Path | None, typer.Option(metavar="FILE", help="CVEs to leave out, one a line.")] = None,
    decisions: Decisions = None,
    model: Annotated[Path | None, typer.Option(metavar="PATH", help="What `samewise cve train` stored.")] = None,
    method: Method = "default",
    device: Device = None,
    encoding: Encoding = None,
    ray: Ray = None,
    work: Work = None,
) -> None:
    """Find each report's CVE, or say that there is none."""
    from samewise.io.writers import check_output
    from samewise.vulns.catalog import Catalog
    from samewise.vulns.matching import match

    reports, questions = reports or [], [{"id": " ".join(title.split()), "title": title} for title in text or ()]
    if not (reports or questions) or not all(question["id"].strip() for question in questions):
        raise InputError("there is nothing to look up", 'Give files of reports, or a question with --text "...".')
    check_output(output)
    inputs(reports, catalog, decisions, exclude, model).protect(output, work)
    opened, reading = Catalog.open(catalog), read([*reports, *questions], encoding)
    with progress_bars() as progress:
        found = match(
            reading,
            opened,
            exclude=exclude or (),
            top=top,
            precision=precision,
            decisions=decisions,
            model=model,
            method=method,
            device=device,
            ray=ray,
            work=work,
            progress=progress,
        )
    found.write(output)
    _summarise(found, len(opened))
    finish(found.problems)


@commands.command()
@json_option
def train(
    reports: Reports,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PATH", help="Where to store it: a .json file, or for ceam a folder."),
    ],
    catalog: CatalogFolder = None,
    links: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Report ids (left) and their CVEs (right), where reports do not cite them."),
    ] = None,
    hold_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CVEs, one a line, whose advisories are kept back for testing.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start from nothing, not from the built-in ranker.")] = False,
    method: Method = "default",
    device: Device = None,
    encoding: Encoding = None,
) -> None:
    """Fit the ranker, or train CEAM, on reports whose CVEs you know."""
    from samewise.io.writers import check_output
    from samewise.vulns.catalog import Catalog
    from samewise.vulns.ceam import is_network
    from samewise.vulns.training import train

    inputs(reports, catalog, hold_out, *(links or ())).protect(output)
    if is_network(method, {"device": device}, {"fresh": fresh}):
        from samewise.papers.methods.ceam.model import FORMAT

        FORMAT.prepare(output)
    else:
        check_output(output, (".json",))
    opened, reading = Catalog.open(catalog), read(reports, encoding)
    with progress_bars() as progress:
        done = train(
            reading,
            opened,
            links=links or (),
            hold_out=hold_out or (),
            fresh=fresh,
            method=method,
            device=device,
            progress=progress,
        )
    done.write(output)
    say(
        f"Learned from {count(done.reports, 'report')}. On those held out, the first candidate is right for "
        f"{done.hits:.1%}; matches have a precision of {done.precision:.1%} and a recall of {done.recall:.1%}.",
        f"Use it with: samewise cve match {'' if method == 'default' else f'--method {method} '}--model {output}",
    )
    tell(learned_from=done.reports, hits1=done.hits, precision=done.precision, recall=done.recall)
    finish(done.problems)


def lists_in(catalog: Catalog) -> str:
    lists = [kind.upper() + (f" of {day}" if day else "") for kind, day in catalog.lists.items()]
    return f", with {' and '.join(lists)}" if lists else ""


def _summarise(found: Matches, cves: int) -> None:
    matched, unmatched = found.matches["left"].n_unique(), found.unmatched
    waiting = len(unmatched.filter(decision="review"))
    choices = f" ({len(found.siblings):,} with a choice among siblings)" if found.siblings else ""
    counts = f"{matched:,} matched, {waiting:,} to review{choices}, {len(unmatched) - waiting:,} without a match"
    say(*found.warnings, f"Against {count(cves, 'CVE')}: {counts}.")
    tell(cves=cves, matched=matched, to_review=waiting, unmatched=len(unmatched) - waiting)
