"""Plots like the paper's Figures 3 and 4."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from samewise.core.files import replacing
from samewise.papers.methods.attrgnn.partition import CHANNELS
from samewise.papers.reproduce.attrgnn.paper import DBP15K, ROWS, SETTINGS, printed
from samewise.papers.reproduce.attrgnn.report import Outcome

METHODS = ("mtranse", "gcn-align", "namebert", "average", "svm", "default")
ABLATIONS = (*CHANNELS, "no-name", "no-relations", "mixed", "average")
COLOURS = {"regular": "#4477aa", "hard": "#ee9944"}

Bars = dict[str, dict[str, float]]
"""Hits@1 by row and setting."""


def draw(outcomes: Sequence[Outcome], folder: Path) -> None:
    """A plot that this run has no figures for is removed, so that the folder shows one run."""
    for name, figure in (("settings.png", _settings(outcomes)), ("ablations.png", _ablations(outcomes))):
        if figure is None:
            (folder / name).unlink(missing_ok=True)
        else:
            with replacing(folder / name) as draft:
                figure.savefig(draft, dpi=110, metadata={"Software": None})


def _settings(outcomes: Sequence[Outcome]) -> Figure | None:
    """Figure 3: the mean over the data sets that ran in both settings; DBP15K's alone if there are any."""
    datasets = [outcome.dataset for outcome in outcomes if outcome.setting == "hard" and outcome.results]
    datasets = [name for name in datasets if name in DBP15K] or datasets
    ours: Bars = {}
    paper: Bars = {}
    for setting in SETTINGS:
        group = [outcome for outcome in outcomes if outcome.dataset in datasets and outcome.setting == setting]
        for row in (row for row in METHODS if group and all(row in outcome.results for outcome in group)):
            ours.setdefault(row, {})[setting] = fmean(outcome.hits1(row) for outcome in group)
            if all(row in printed(name, setting) for name in datasets):
                paper.setdefault(row, {})[setting] = fmean(printed(name, setting)[row][0] for name in datasets)
    if not ours:
        return None
    figure = Figure((8, 1.2 + 0.55 * len(ours)), layout="constrained")
    _bars(figure.subplots(), f"Regular and hard setting: mean of {', '.join(datasets)}", ours, paper)
    return figure


def _ablations(outcomes: Sequence[Outcome]) -> Figure | None:
    """Figure 4, for each data set."""
    panels: dict[str, Bars] = {}
    for outcome in outcomes:
        for row in (row for row in ABLATIONS if row in outcome.results):
            panels.setdefault(outcome.dataset, {}).setdefault(row, {})[outcome.setting] = outcome.hits1(row)
    if not panels:
        return None
    heights = [1.0 + 0.25 * sum(map(len, bars.values())) for bars in panels.values()]
    figure = Figure((8, sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (dataset, bars) in zip(grid.flat, panels.items(), strict=True):
        _bars(axes, f"Channels and ablations: {dataset}", bars, {})
    return figure


def _bars(axes: Axes, title: str, ours: Bars, paper: Bars) -> None:
    settings = [setting for setting in SETTINGS if any(setting in bars for bars in ours.values())]
    thickness = 0.8 / len(settings)
    for number, setting in enumerate(settings):
        places = np.arange(len(ours)) + (number - (len(settings) - 1) / 2) * thickness
        widths = [bars.get(setting, np.nan) for bars in ours.values()]
        drawn = axes.barh(places, widths, thickness, color=COLOURS[setting], label=setting)
        axes.bar_label(drawn, fmt="%.3f", label_type="center" if paper else "edge", padding=2, fontsize=8)
        if paper:
            marks = [paper.get(row, {}).get(setting, np.nan) for row in ours]
            axes.plot(marks, places, "k|", markersize=11, markeredgewidth=2, label=None if number else "paper")
    axes.set_yticks(range(len(ours)), [ROWS[row] for row in ours])
    axes.set(xlim=(0, 1.06), xlabel="Hits@1")
    axes.set_title(title, parse_math=False)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
