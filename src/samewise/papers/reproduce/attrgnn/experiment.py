"""Every chosen row, on every chosen data set, in both settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samewise.compare.encoder import TextEncoder
from samewise.core.files import replacing
from samewise.core.progress import Progress
from samewise.explain.evaluation.ranking import RankMetrics
from samewise.explain.evaluation.splits import Split, hard_split
from samewise.io.writers.tables import write_table
from samewise.papers.methods.attrgnn.grid import GRIDS
from samewise.papers.methods.attrgnn.partition import Partition, partition
from samewise.papers.methods.namebert import name_similarity
from samewise.papers.methods.neural.devices import choose_device
from samewise.papers.reproduce.attrgnn import plots
from samewise.papers.reproduce.attrgnn.paper import DWY100K, ROWS, SETTINGS
from samewise.papers.reproduce.attrgnn.report import Outcome, figures, markdown
from samewise.papers.reproduce.attrgnn.trial import Lab, Trial
from samewise.papers.reproduce.choices import chosen
from samewise.papers.reproduce.datasets import Dataset, find_datasets, read_dataset
from samewise.papers.reproduce.folders import make_folder
from samewise.papers.reproduce.store import Arrays, digest, remembered


@dataclass(frozen=True)
class Plan:
    """An empty choice means all."""

    data: Path
    output: Path
    datasets: Sequence[str]
    settings: Sequence[str]
    rows: Sequence[str]
    grid: str
    encoder: str | None
    device: str | None
    original_names: bool


def reproduce(plan: Plan, progress: Progress, say: Callable[[str], None]) -> str:
    """Writes the report, the figures as a table, and the plots to `plan.output`, and returns the report."""
    folders = find_datasets(plan.data)
    datasets = chosen(plan.datasets, folders, "--dataset")
    settings, rows = chosen(plan.settings, SETTINGS, "--setting"), chosen(plan.rows, ROWS, "--row")
    chosen([plan.grid], GRIDS, "--grid")
    encoder = TextEncoder(plan.encoder, choose_device(plan.device), progress)
    lab = Lab(make_folder(plan.output / "finished"), plan.grid, encoder, progress)
    outcomes: list[Outcome] = []
    for name in datasets:
        data = read_dataset(name, folders[name], original_names=plan.original_names)
        outcomes += _outcomes(lab, data, settings, rows, say)
    names = "original" if plan.original_names else "translated where the data has translations"
    report = markdown(outcomes, f"Grid: {plan.grid}. Encoder: {encoder.name}. Names: {names}.")
    with replacing(plan.output / "report.md") as draft:
        draft.write_text(report, encoding="utf-8")
    write_table(figures(outcomes), plan.output / "results.tsv")
    plots.draw(outcomes, plan.output)
    return report


def _outcomes(
    lab: Lab, data: Dataset, settings: list[str], rows: list[str], say: Callable[[str], None]
) -> Iterator[Outcome]:
    parts = partition(data.left, data.right, names=data.named)
    for setting in settings:
        if setting == "hard" and (parts.lacks("name") or data.name in DWY100K):
            reason = "it needs names" if parts.lacks("name") else "the paper finds DWY100K's names too alike for one"
            yield Outcome(data.name, setting, f"There is no hard setting: {reason}.", {}, {})
            continue
        split = data.regular if setting == "regular" else data.hard or _hard(lab, data, parts)
        trial = Trial(lab, data, parts, split, data.valid_trains and setting == "regular")
        obstacles = {row: why for row in rows if (why := trial.obstacle(row))}
        results = {}
        for row in (row for row in rows if row not in obstacles):
            results[row] = trial.result(row)
            say(f"{data.name}, {setting}, {ROWS[row]}: Hits@1 {RankMetrics.of(results[row].ranks).hits1:.3f}")
        sizes = f"{len(split.train):,} training, {len(split.valid):,} validation and {len(split.test):,} test links."
        if trial.valid_trains:
            sizes += " The validation links choose the settings, and then join the training links."
        yield Outcome(data.name, setting, sizes, results, obstacles)


def _hard(lab: Lab, data: Dataset, parts: Partition) -> Split:
    links = data.links

    def compute() -> Arrays:
        split = hard_split(links, name_similarity(parts, lab.encoder, links))
        return {name: part.positions_in(links).astype(np.int64) for name, part in vars(split).items()}

    key = lab.encoder.fingerprint + digest(links, parts.subgraphs["name"])
    stored = remembered(lab.store, f"{data.name}-hard-split", key, compute)
    return Split(**{name: links[places] for name, places in stored.items()})
