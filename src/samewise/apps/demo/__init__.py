"""The main jobs on small bundled samples."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path

from samewise.core.errors import InputError

SAMPLES = Path(__file__).with_name("samples")
ROWS_SHOWN = 4


def save_samples(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError("it exists already", "Give --save a new or empty folder.", file=folder)
    try:
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", "Give --save another folder.", file=folder) from error


def show(say: Callable[[str], None]) -> None:
    from samewise.apps.demo import customers, vulns

    say("== Two tables: samewise align shop.csv supplier.csv\n")
    _show_alignment("shop.csv", "supplier.csv", say)
    say("\n== Two graphs: samewise align atlas.ttl gazetteer.nt\n")
    _show_alignment("atlas.ttl", "gazetteer.nt", say)
    say(f"\n== A master list: samewise resolve {' '.join(customers.SOURCES)} --store master\n")
    customers.show(SAMPLES / "customers", say)
    say("\n== Vulnerability reports: samewise cve merge vulns/reports\n")
    vulns.show(SAMPLES, say)
    say("\nTo try this yourself: samewise demo --save samples")


def _show_alignment(left: str, right: str, say: Callable[[str], None]) -> None:
    from dataclasses import replace

    from samewise.io.readers import read_graphs
    from samewise.pipeline.align import align

    graphs = read_graphs(SAMPLES / left, SAMPLES / right)
    result = align(*(replace(graph, name=name) for graph, name in zip(graphs, (left, right), strict=True)))
    for decision in ("match", "review", "no"):
        for row in result.links.filter(decision=decision).head(ROWS_SHOWN).iter_rows(named=True):
            partner = "no partner" if decision == "no" else row["right_label"] or row["right"]
            say(f"  {decision:<7}{row['confidence']:.2f}  {row['left_label'] or row['left']}  ->  {partner}")
    say(f"\n{result}\n\nWhy? samewise explain {left} {right} {result.matches['left'][0]}\n")
    say(str(result.explain(result.matches["left"][0])))
