"""The user's seeds and verdicts in a partitioned run. The records of a pair are tied together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import polars as pl

from samewise.core.graph import Graph
from samewise.io.readers import read_links
from samewise.io.readers.cells import is_frame
from samewise.io.readers.content_ids import current_ids
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.io.writers.spreadsheet import unguard_table
from samewise.pipeline.options import Options
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.job import Job
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import Piece, Tables

GIVEN = pl.Schema({"left": pl.String(), "right": pl.String(), "verdict": pl.String(), "is_seed": pl.Boolean()})


def keep_given(steps: Steps, tables: Tables, job: Job, options: Options) -> tuple[str, ...]:
    """Leave the pairs as `given`, by their ids, and as `tied`, by their records' numbers. Returns the warnings."""
    folder, rows, numbers = steps.folder, GIVEN.to_frame(), [np.zeros(0, np.int64)] * 2
    warnings: tuple[str, ...] = ()
    if options.seeds is not None or options.decisions is not None:
        if not (options.seeds is None or is_frame(options.seeds) or isinstance(options.seeds, str | PathLike)):
            options = replace(options, seeds=list(options.seeds))  # they are read twice
        folder.write("names", 0, _names(options).to_frame("id"))
        steps.each("Finding the verdicts' records", _find, tables.pieces, job)
        named = [folder.scan(f"named-{table.place}").collect() for table in tables]
        known = job.known([table.bare(own) for table, own in zip(tables, named, strict=True)], options)
        prior, warnings = known.prior, known.prior.warnings
        kinds = [("same", True, known.seeds)]
        if options.decisions is not None or not job.across:
            kinds += [(verdict, False, getattr(prior, verdict)) for verdict in ("same", "different", "unsure")]
        for verdict, is_seed, pairs in kinds:
            ends = {"left": known.graphs[0].ids.gather(pairs.left), "right": known.graphs[1].ids.gather(pairs.right)}
            rows = rows.vstack(pl.DataFrame(ends).with_columns(verdict=pl.lit(verdict), is_seed=is_seed))
        called = [own.select("record", id=job.called(place, own["id"])) for place, own in enumerate(named)]
        sides = called if job.across else [pl.concat(called)] * 2
        numbers = [
            rows[end].replace_strict(side["id"], side["record"], return_dtype=pl.Int64).to_numpy()
            for end, side in zip(("left", "right"), sides, strict=True)
        ]
    folder.write("given", 0, rows)
    folder.save("tied", 0, left=numbers[0], right=numbers[1], teaches=~rows["is_seed"].to_numpy())
    return warnings


def given_among(folder: Folder, job: Job, graphs: Sequence[Graph]) -> pl.DataFrame:
    called = [job.called(place, graph.ids) for place, graph in enumerate(graphs)]
    left, right = called if job.across else [pl.concat(called)] * 2
    return folder.read("given", 0).filter(pl.col("left").is_in(left.implode()), pl.col("right").is_in(right.implode()))


def _names(options: Options) -> pl.Series:
    frames = []
    if options.seeds is not None:
        frames.append(read_links(options.seeds, known=lambda name: True))
    if (decisions := options.decisions) is not None:
        frames.append(unguard_table((decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions)).rows))
    return pl.concat([frame[end] for frame in frames for end in ("left", "right")]).drop_nulls().unique()


def _find(folder: Folder, job: Job, piece: Piece) -> None:
    """Those that a name may mean, with their source or without, by a former id, or less their leading zeros."""
    rows, names, table = piece.rows(folder), folder.read("names", 0)["id"], piece.table
    if not table.id_column:
        graph = table.bare(rows)
        assert graph.table
        used = tuple(name for name in graph.table.columns if name not in table.ignored)
        names = pl.concat([names, current_ids(replace(graph, table=replace(graph.table, columns=used)), names)])
    forms = rows["id"], job.called(table.place, rows["id"]), rows["id"].str.replace(r"^0+(.)", "${1}")
    is_named = np.any([form.is_in(names.implode()).to_numpy() for form in forms], axis=0)
    is_named[:1] = True  # by which a message shows what ids look like
    rows = rows.with_columns(record=pl.int_range(pl.len()) + piece.start)
    folder.write(f"named-{table.place}", piece.own, rows.filter(is_named))
