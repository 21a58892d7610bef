"""The order of the runs: every row gets its first before any gets a second, and the report keeps up."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from samewise.compare.encoder import TextEncoder
from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.core.progress import Progress
from samewise.io.writers.tables import write_table
from samewise.papers.methods.neural.devices import choose_device
from samewise.papers.reproduce.ceam.measuring import Run
from samewise.papers.reproduce.ceam.networks import SHARES, Networks
from samewise.papers.reproduce.ceam.outcome import Outcome
from samewise.papers.reproduce.ceam.paper import RATES, ROWS, SWEEP
from samewise.papers.reproduce.ceam.plot import draw
from samewise.papers.reproduce.ceam.report import NAMES, figures, markdown
from samewise.papers.reproduce.ceam.rivals import RIVALS, Rivals
from samewise.papers.reproduce.ceam.sources import find_sources
from samewise.papers.reproduce.ceam.store import Store
from samewise.papers.reproduce.choices import chosen
from samewise.papers.reproduce.folders import make_folder


@dataclass(frozen=True)
class Plan:
    """An empty choice means all."""

    data: Path
    output: Path
    catalog: Path | None
    datasets: Sequence[str]
    rows: Sequence[str]
    runs: int
    rates: Sequence[float]
    encoder: str | None
    device: str | None


def reproduce(plan: Plan, progress: Progress, say: Callable[[str], None]) -> str:
    """Writes the report, every run's figures and the plot to `plan.output`, and returns the report."""
    rows, rates = chosen(plan.rows, ROWS, "--row"), sorted(set(plan.rates or RATES))
    if not all(0 < rate <= 1 for rate in rates):
        raise InputError("a --rate is not above 0 and at most 1", "The paper searches from 0.001 to 0.1.")
    encoder = TextEncoder(plan.encoder, choose_device(plan.device), progress)
    finished = plan.output / "finished"
    sources = find_sources(plan.data, plan.catalog, finished, progress)
    names = chosen(plan.datasets, sources, "--dataset")
    make_folder(finished)
    labs = []
    for name in names:
        store = Store(finished, sources[name]())
        networks = Networks(store.protocol, store, rates, encoder.device, progress)
        labs.append((Outcome(store.protocol), Rivals(store.protocol, store, encoder, progress), networks))
    outcomes = [outcome for outcome, _, _ in labs]
    method = f"Rates tried: {', '.join(f'{rate:g}' for rate in rates)}."
    for seed in range(plan.runs):
        for lab in labs:
            for name, run in _round(*lab, rows, seed):
                f1, hits1 = run.figures["f1"], run.figures["hits1"]
                say(f"{lab[0].name}, {name}, run {seed + 1}: F1 {f1:.3f}, Hits@1 {hits1:.3f}")
                _write(outcomes, method, plan.output)
            draw(outcomes, plan.output / "epsilon.png")
    return _write(outcomes, method, plan.output)


def _round(
    outcome: Outcome, rivals: Rivals, networks: Networks, rows: Sequence[str], seed: int
) -> Iterator[tuple[str, Run]]:
    for row in rows:
        if row == SWEEP:
            for share in SHARES if outcome.protocol.data.schema.ratio < 1 else ():
                run = networks.run(row, seed, share)
                outcome.sweep.setdefault(share, []).append(run)
                yield f"ε share {share:.2f}", run
        elif not (row in RIVALS and seed):
            run = rivals.run(row) if row in RIVALS else networks.run(row, seed)
            outcome.rows.setdefault(row, []).append(run)
            yield NAMES[row], run


def _write(outcomes: Sequence[Outcome], method: str, folder: Path) -> str:
    report = markdown(outcomes, method)
    with replacing(folder / "report.md") as draft:
        draft.write_text(report, encoding="utf-8")
    write_table(figures(outcomes), folder / "results.tsv")
    return report
