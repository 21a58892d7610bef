"""The command that keeps one master list of many sources."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from samewise.apps.cli.console import progress_bars, say
from samewise.apps.cli.large import sized_up
from samewise.apps.cli.many import Store, Unique
from samewise.apps.cli.options import FOR_ONE_SOURCE, SOURCES, TABLE_OUTPUTS, Ray, Work, align_options, option
from samewise.apps.cli.summary import json_option, tell
from samewise.core.errors import InputError

commands = typer.Typer()


@commands.command()
@json_option
@align_options(*FOR_ONE_SOURCE, "seeds", "cardinality")
def resolve(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE...", help=f"{SOURCES} Each is named by its stem, or as NAME=PATH."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=f"{TABLE_OUTPUTS}. Default: TSV to standard output."),
    ] = None,
    store: Store = None,
    append: Annotated[bool, Option("--append", help="Add and update the sources' rows, and remove none.")] = False,
    refit: Annotated[
        bool, Option("--refit", help="Fit the model again with all verdicts, and judge every record.")
    ] = False,
    allow_removal: Annotated[bool, Option("--allow-removal", help="Let a source lose most of its rows.")] = False,
    golden: Annotated[
        Path | None, option("FILE", "Also write a row for each entity; as .nt or .ttl, one graph.")
    ] = None,
    prefer: Annotated[
        list[str] | None,
        option("COLUMN=SOURCE", "Take golden values from this source, or the `newest[:DATE_COLUMN]`. Repeatable."),
    ] = None,
    changes: Annotated[
        Path | None, option("FILE", "Also write what this run made, merged, split, moved and removed.")
    ] = None,
    report: Annotated[Path | None, option("FILE.html", "Also write a page on how the sources overlap.")] = None,
    unique: Unique = None,
    source_id: Annotated[
        list[str] | None,
        option("[SOURCE=]COLUMN", "The column of ids, if the one found is wrong; '' for none. Repeatable."),
    ] = None,
    ray: Ray = None,
    work: Work = None,
    **options: Any,
) -> None:
    """Keep one master list of any number of sources, with ids that last."""
    from samewise.io.writers import TABLE_FORMATS, check_output
    from samewise.pipeline.resolving.entities import GOLDEN_FORMATS
    from samewise.pipeline.resolving.request import Request, resolving

    for path, formats in (
        (output, TABLE_FORMATS),
        (golden, GOLDEN_FORMATS),
        (changes, TABLE_FORMATS),
        (report, (".html", ".htm")),
    ):
        check_output(path, formats)
    if prefer and not golden:
        raise InputError("--prefer chooses the values of golden records", "Name a file for them with --golden.")
    own = {"store": store, "append": append, "refit": refit, "allow_removal": allow_removal, "unique": unique}
    request = Request.of(sources or (), options | own | {"source_id": source_id, "ray": ray, "work": work})
    request.inputs.protect(output, golden, changes, report, store, work, options.get("save_model"))
    is_graph = golden and check_output(golden, GOLDEN_FORMATS) not in TABLE_FORMATS
    needing_memory = {"--store": store, "--report": report, "--changes": changes, "a merged graph": is_graph}
    sizing = sized_up(list(request.sources.values()), needing_memory, ray, output, len(request.sources))
    # Files are written before the store changes: were a run cut off in between, the next would tell its changes again.
    with sizing, progress_bars() as progress, resolving(request, progress) as entities:
        if golden:
            entities.write_golden(golden, prefer or ())
        if changes:
            entities.write_changes(changes)
        if report:
            entities.write_report(report)
        if output:
            entities.write(output)
    if not output:
        entities.write()
    say(str(entities))
    tell(**entities.figures)
