"""The commands that build on matching: merge, audit and graph."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.cve.shared import CatalogFolder, Decisions, Encoding, Reports, count, finish, inputs, read

commands = typer.Typer()

Model = Annotated[Path | None, typer.Option("--model", metavar="FILE", help="A ranker made by `cve train`.")]


def _output(formats: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option("--output", "-o", metavar="FILE", help=f"Ends in {formats}.")
    return option


@commands.command()
def merge(
    reports: Reports,
    output: Annotated[
        Path | None, _output(".jsonl, .csv, .tsv, .xlsx, .parquet, .osv.jsonl, .osv.json, .osv.zip or .stix.json")
    ] = None,
    catalog: CatalogFolder = None,
    decisions: Decisions = None,
    exclude: Annotated[Path | None, typer.Option(metavar="FILE", help="CVEs to leave out, one a line.")] = None,
    model: Model = None,
    encoding: Encoding = None,
) -> None:
    """Give one entry for each flaw, with all its reports."""
    from samewise import vulns
    from samewise.io.writers.formats import check_output
    from samewise.vulns.flaws import FLAW_FORMATS

    check_output(output, FLAW_FORMATS)
    inputs(reports, catalog, decisions, exclude, model).protect(output)
    known, reading = vulns.Catalog.open(catalog), read(reports, encoding)
    with progress_bars() as progress:
        merged = vulns.merge(reading, known, decisions=decisions, exclude=exclude or (), model=model, progress=progress)
    merged.write(output)
    statuses = Counter(flaw.status for flaw in merged)
    remarks = {
        "with a CVE": sum(flaw.cve is not None for flaw in merged),
        "to review": statuses["review"],
        "without a CVE": statuses["no CVE"],
        "informational": statuses["informational"],
    }
    flags = {
        "CVEs not in the catalogue": statuses["not in the catalogue"],
        "rejected CVEs": statuses["rejected"],
        "withdrawn": sum(flaw.withdrawn for flaw in merged),
        "sources disagree": sum(bool(flaw.disagreements) for flaw in merged),
    }
    say(f"{count(len(merged), 'flaw')}: {', '.join(f'{n:,} {remark}' for remark, n in remarks.items())}.")
    if any(flags.values()):
        say(f"Among them: {'; '.join(f'{flag}, {n:,}' for flag, n in flags.items() if n)}.")
    if bundles := {member.report.id for flaw in merged for member in flaw.members if member.bundle}:
        say(f"A report that covers several CVEs stands in the flaw of each ({count(len(bundles), 'report')}).")
    for warning in merged.warnings:
        say(warning)
    finish(merged.problems)


@commands.command()
def audit(
    reports: Reports,
    output: Annotated[Path | None, _output(".tsv, .csv, .xlsx or .parquet")] = None,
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
    finish(result.problems)


@commands.command()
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
    finish(result.problems)
