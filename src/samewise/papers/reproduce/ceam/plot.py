"""The sweep of ε, like the paper's Figure 2."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from samewise.core.files import replacing
from samewise.papers.reproduce.ceam.outcome import Outcome, mean, spread

LINES = {
    "precision_at_recall_95": "Precision at recall .95",
    "f1": "F1",
    "prauc": "PRAUC",
    "hits1": "Hits@1 among all",
}


def draw(outcomes: Sequence[Outcome], path: Path) -> None:
    """Without a sweep an earlier plot is removed, so that the folder shows one reproduction."""
    if not (swept := [outcome for outcome in outcomes if outcome.sweep]):
        path.unlink(missing_ok=True)
        return
    figure = Figure((7, 3.2 * len(swept)), layout="constrained")
    for axes, outcome in zip(figure.subplots(len(swept), squeeze=False).flat, swept, strict=True):
        for metric, label in LINES.items():
            means, spreads = ([of(runs, metric) for runs in outcome.sweep.values()] for of in (mean, spread))
            axes.errorbar(list(outcome.sweep), means, spreads, marker="o", markersize=4, capsize=3, label=label)
        axes.set(xlim=(0, 1), xlabel="ε / (1 − ρ)")
        axes.set_title(f"CEAM on {outcome.name}, ρ = {outcome.protocol.data.schema.ratio:.2f}", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110, metadata={"Software": None})
