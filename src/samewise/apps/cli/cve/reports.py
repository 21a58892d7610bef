"""The commands that build on matching: merge, audit and graph."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.cve.shared import CatalogFolder, Decisions, Encoding, Reports, count, finish, inputs, read
from samewise.apps.cli.options import TABLE_OUTPUTS
from samewise.apps.cli.summary import json_option, tell

if TYPE_CHECKING:
    from samewise.vulns import Merged

commands = typer.Typer()

Model = Annotated[Path | None, typer.Option("--model", metavar="FILE", help="A ranker made by `cve train`.")]


def _output(formats: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option("--output", "-o", metavar="FILE", help=f"One of {formats}.")
    return option


@commands.command()
@json_option
def merge(
    reports: Reports,
    outputs: Annotated[
        list[Path] | None,
        _output(
            f"{TABLE_OUTPUTS}; or .jsonl, .html, .osv.jsonl, .osv.json, .osv.zip, .stix.json or .openvex.json. "
            "May be given several times"
        ),
    ] = None,
    since: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .jsonl of an earlier run, to say what has changed.")
    ] = None,
    catalog: CatalogFolder = None,
    decisions: Decisions = None,
    exclude: Annotated[Path | None, typer.Option(metavar="FILE", help="CVEs to leave out, one a line.")] = None,
    model: Model = None,
    encoding: Encoding = None,
) -> None:
    """Give the work list: each flaw once, with its assets and its fix, the most urgent first."""
    from samewise import vulns
    from samewise.io.writers.formats import check_output
    from samewise.vulns.flaws import FLAW_FORMATS

    for output in outputs or ():
        check_output(output, FLAW_FORMATS)
    inputs(reports, catalog, decisions, exclude, model, since).protect(*outputs or ())
    known, reading = vulns.Catalog.open(catalog), read(reports, encoding)
    with progress_bars() as progress:
        merged = vulns.merge(
            reading, known, decisions=decisions, exclude=exclude or (), model=model, since=since, progress=progress
        )
    # OpenVEX may be refused for want of findings, which must not cost the other outputs.
    for output in sorted(outputs or (), key=lambda output: output.name.lower().endswith(".openvex.json")):
        merged.write(output)
    if not outputs:
        merged.write()
    _say_flaws(merged)
    _say_work(merged, since)
    given = {*known.lists, *(listing.kind for _, listing in reading.lists.listings)}
    if missing := " and ".join(kind.upper() for kind in ("kev", "epss") if kind not in given):
        say(f"The catalogue lacks {missing}, by which the list is ordered. Run `samewise cve sync`.")
    for warning in merged.warnings:
        say(warning)
    finish(merged.problems)


def _say_flaws(merged: Merged) -> None:
    statuses = Counter(flaw.status for flaw in merged)
    remarks = {
        "with a CVE": sum(flaw.cve is not None for flaw in merged),
        "to review": statuses["review"],
        "without a CVE": statuses["no CVE"],
        "informational": statuses["informational"],
    }
    flags = {
        "with a CVE that the catalogue lacks": statuses["not in the catalogue"],
        "with a rejected CVE": statuses["rejected"],
        "withdrawn": sum(flaw.withdrawn for flaw in merged),
        "on which sources disagree": sum(bool(flaw.disagreements) for flaw in merged),
    }
    say(f"{count(len(merged), 'flaw')}: {', '.join(f'{n:,} {remark}' for remark, n in remarks.items())}.")
    tell(flaws=len(merged), statuses=statuses)
    if any(flags.values()):
        say(f"Among them: {', '.join(f'{n:,} {flag}' for flag, n in flags.items() if n)}.")
    if bundles := {member.report.id for flaw in merged for member in flaw.members if member.bundle}:
        say(f"A report that covers several CVEs stands in the flaw of each ({count(len(bundles), 'report')}).")


def _say_work(merged: Merged, since: Path | None) -> None:
    from samewise.vulns.report import STATES, UNCLEARED

    work = [flaw for flaw in merged if flaw.state in UNCLEARED]
    assets = {str(one.asset) or one.file or str(one.package) for flaw in work for one in flaw.open_findings} - {""}
    exploited = sum(flaw.exploitation.kev is not None for flaw in work)
    critical = sum(flaw.severity.rating == "critical" for flaw in work)
    where = f" on {count(len(assets), 'asset')}" if assets else ""
    say(f"To work on: {count(len(work), 'flaw')}{where}; {exploited:,} known to be exploited, {critical:,} critical.")
    tell(to_work_on=len(work), assets=len(assets), exploited=exploited, critical=critical)
    if states := Counter(one.state for flaw in merged if flaw.state in STATES for one in flaw.findings):
        say(f"Findings: {', '.join(f'{states[state]:,} {state}' for state in STATES if states[state]) or 'none'}.")
    if since:
        changes = Counter([*(flaw.change for flaw in merged), *(old["change"] for old in merged.gone)])
        words = {"new": "new", "reopened": "reopened", "spread": "on more assets", "gone": "gone"}
        say(f"Since {since}: {', '.join(f'{changes[change]:,} {word}' for change, word in words.items())}.")
        tell(changes={change: changes[change] for change in words})


@commands.command()
@json_option
def audit(
    reports: Reports,
    output: Annotated[Path | None, _output(TABLE_OUTPUTS)] = None,
    catalog: CatalogFolder = None,
    decisions: Decisions = None,
    model: Model = None,
    encoding: Encoding = None,
) -> None:
    """List where sources disagree, and cited CVEs that look wrong."""
    from samewise import vulns
    from samewise.io.writers.formats import TABLE_FORMATS, check_output

    check_output(output, TABLE_FORMATS)
    inputs(reports, catalog, decisions, model).protect(output)
    known, reading = vulns.Catalog.open(catalog), read(reports, encoding)
    with progress_bars() as progress:
        result = vulns.audit(reading, known, decisions=decisions, model=model, progress=progress)
    result.write(output)
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in Counter(result.findings["kind"]).items())
    say(f"{count(len(result.findings), 'finding')}: {kinds}." if kinds else "No source contradicts another.")
    tell(findings=len(result.findings), calling_for_action=result.findings["action"].count())
    if kinds:
        say(f"Those that call for action come first: {result.findings['action'].count():,}.")
    finish(result.problems)


@commands.command()
@json_option
def graph(
    reports: Reports,
    output: Annotated[Path | None, _output(".nt or .ttl")] = None,
    catalog: CatalogFolder = None,
    encoding: Encoding = None,
) -> None:
    """Write the reports as a security knowledge graph in RDF."""
    from samewise import vulns
    from samewise.io.writers.formats import GRAPH_FORMATS, check_output

    check_output(output, GRAPH_FORMATS)
    inputs(reports, catalog).protect(output)
    known, reading = vulns.Catalog.open(catalog), read(reports, encoding)
    with progress_bars() as progress:
        result = vulns.graph(reading, known, progress=progress)
    result.write(output)
    say(f"The graph has {count(len(result.graph), 'node')} and {count(result.graph.relations.height, 'edge')}.")
    tell(nodes=len(result.graph), edges=result.graph.relations.height)
    finish(result.problems)
