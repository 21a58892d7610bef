"""The F1 that verdicts gain in the queue's order and at random, with gold links answering as the reviewer.

python benchmarks/review_gain.py LEFT RIGHT GOLD [PLOT.png]

The gold must list every true pair. At each step of the curves the method runs again, as it does behind the page.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

from samewise.api.options import Options
from samewise.api.task import Task
from samewise.readers import read_links
from samewise.verdicts.journal import Journal
from samewise.web.review.board import Filter
from samewise.web.review.desk import Desk
from samewise.web.review.sources import Sources

STEPS = (25, 50, 75, 100)
SEEDS = 5
MEASURES = ("all pairs", "unreviewed pairs", "untouched entities")
Pair = tuple[str, str]


def matches(desk: Desk) -> set[Pair]:
    return set(desk.board.standing.pairs.filter(decision="match")["left", "right"].rows())


def in_queue_order(desk: Desk) -> Iterator[Pair]:
    """As on the page, the next pair is chosen before the last verdict has been learned from."""
    while True:
        first = desk.overview(Filter(), 1)["rows"][0]
        desk.catch_up()
        yield first["left"], first["right"]


def at_random(desk: Desk, seed: int) -> Iterator[Pair]:
    rows = desk.board.standing.pairs.filter(decision="review")["left", "right"].rows()
    return (rows[at] for at in np.random.default_rng(seed).permutation(len(rows)))


def gains(before: set[Pair], after: set[Pair], gold: set[Pair], judged: list[Pair]) -> list[float]:
    lefts, rights = map(set, zip(*judged, strict=True))
    touched = {pair for pair in before | after | gold if pair[0] in lefts or pair[1] in rights}
    return [f1(after - gone, gold - gone) - f1(before - gone, gold - gone) for gone in (set(), set(judged), touched)]


def f1(found: set[Pair], gold: set[Pair]) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def curve(desk: Desk, order: Iterator[Pair], gold: set[Pair]) -> list[list[float]]:
    before, judged, points = matches(desk), [], []
    for pair in order:
        desk.judge(*pair, "same" if pair in gold else "different")
        judged.append(pair)
        if len(judged) in STEPS:
            desk.relearn()
            points.append(gains(before, matches(desk), gold, judged))
        if len(judged) == STEPS[-1]:
            return points
    sys.exit(f"There are only {len(judged)} pairs to review.")


def draw(queue: np.ndarray, seeds: np.ndarray, path: str) -> None:
    steps, seeds = (0, *STEPS), np.pad(seeds, ((0, 0), (1, 0)))
    axes = Figure((4, 2.8), layout="constrained").subplots()
    axes.plot(steps, [0, *queue], marker="o", label="Queue")
    axes.plot(steps, seeds.mean(axis=0), marker="s", color="grey", label="Random: mean and range")
    axes.fill_between(steps, seeds.min(axis=0), seeds.max(axis=0), color="grey", alpha=0.2, linewidth=0)
    axes.set(xlabel="Verdicts", ylabel="F1 gained", xticks=steps)
    axes.legend(frameon=False, loc="upper left")
    axes.figure.savefig(path)


def main(left: str, right: str, gold_path: str, plot: str | None = None) -> None:
    gold = set(read_links(gold_path).drop_nulls("right")["left", "right"].rows())
    with TemporaryDirectory() as folder:
        journals = [Journal(Path(folder, f"{n}.tsv")) for n in range(SEEDS + 1)]
        sources = Sources(Task.pose(left, right, Options()), journals[0].verdicts())
        first, *others = (Desk(sources, journal) for journal in journals)
        print(f"F1 before any verdict: {f1(matches(first), gold):.4f}")
        queue = np.array(curve(first, in_queue_order(first), gold))
        chance = np.array([curve(desk, at_random(desk, seed), gold) for seed, desk in enumerate(others)])

    print("| Order | " + " | ".join([*map(str, STEPS), *MEASURES[1:]]) + " |")
    for name, points in ("Queue", queue), ("Random", chance.mean(axis=0)):
        print(f"| {name} | " + " | ".join(f"{gain:+.4f}" for gain in [*points[:, 0], *points[-1, 1:]]) + " |")
    lasts = chance[:, -1, 0]
    print(f"Ratio {queue[-1, 0] / lasts.mean():.2f}; the seeds gain from {lasts.min():+.4f} to {lasts.max():+.4f}.")
    if plot:
        draw(queue[:, 0], chance[:, :, 0], plot)


if __name__ == "__main__":
    main(*sys.argv[1:])
