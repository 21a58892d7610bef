"""The command that downloads the catalogue."""

from __future__ import annotations

from typing import Annotated

import typer

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.cve.matching import lists_in
from samewise.apps.cli.cve.shared import CatalogFolder, count, finish
from samewise.apps.cli.summary import json_option, tell
from samewise.vulns.nvd import API_URL, FEEDS_URL, NOTICE

commands = typer.Typer()


@commands.command()
@json_option
def sync(
    catalog: CatalogFolder = None,
    api_key: Annotated[
        str | None,
        typer.Option("--api-key", metavar="KEY", envvar="NVD_API_KEY", help="With a key, NVD allows faster updates."),
    ] = None,
    feeds_url: Annotated[str, typer.Option(metavar="URL", help="Where the yearly feeds are.")] = FEEDS_URL,
    api_url: Annotated[str, typer.Option(metavar="URL", help="Where the CVE API 2.0 is.")] = API_URL,
    kev_url: Annotated[str | None, typer.Option(metavar="URL", help="Where KEV is; '' to go without.")] = None,
    epss_url: Annotated[str | None, typer.Option(metavar="URL", help="Where EPSS is; '' to go without.")] = None,
) -> None:
    """Download NVD, KEV and EPSS into the catalogue, or bring it up to date."""
    from samewise import vulns

    say(NOTICE)
    with progress_bars() as progress:
        synced = vulns.sync(
            catalog,
            api_key=api_key,
            feeds_url=feeds_url,
            api_url=api_url,
            kev_url=kev_url,
            epss_url=epss_url,
            progress=progress,
            notify=say,
        )
    holds = f"{count(len(synced.catalog), 'CVE')}, up to {synced.until:%Y-%m-%d %H:%M} UTC"
    say(f"The catalogue in {synced.catalog.folder} holds {holds}{lists_in(synced.catalog)}.")
    tell(cves=len(synced.catalog), until=synced.until)
    finish(synced.problems)
