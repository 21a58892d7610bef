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

from samewise.apps.web.review.board import Filter
from samewise.apps.web.review.desk import Desk
from samewise.apps.web.review.sources import Sources
from samewise.io.readers import read_links
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task

STEPS = (25, 50, 75, 100)
SEEDS = 5
MEASURES = ("all pairs", "unreviewed pairs", "untouched entities")
Pair = tuple[str, str]


def matches(desk: Desk) -> set[Pair]:
    return set(desk.board.standing.pairs.filter(decision="match")["left", "right"].rows())


def in_queue_order(desk: Desk, seed: int) -> Iterator[Pair]:
    """As on the page, the next pair is chosen before the last verdict has been learned from.

    One verdict can change all later questions, so a random first one shows how much of the gain is luck.
    """
    yield next(at_random(desk, seed))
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


def draw(curves: dict[str, np.ndarray], path: str) -> None:
    steps, axes = (0, *STEPS), Figure((4, 2.8), layout="constrained").subplots()
    for (name, points), marker in zip(curves.items(), "os", strict=True):
        seeds = np.pad(points[:, :, 0], ((0, 0), (1, 0)))
        axes.plot(steps, seeds.mean(axis=0), marker=marker, label=name)
        axes.fill_between(steps, seeds.min(axis=0), seeds.max(axis=0), alpha=0.2, linewidth=0)
    axes.set(xlabel="Verdicts", ylabel="F1 gained", xticks=steps)
    axes.legend(frameon=False, loc="upper left")
    axes.figure.savefig(path)


def main(left: str, right: str, gold_path: str, plot: str | None = None) -> None:
    gold = set(read_links(gold_path).drop_nulls("right")["left", "right"].rows())
    curves = {}
    with TemporaryDirectory() as folder:
        sources = Sources(Task.pose(left, right, Options()), (empty := Journal(Path(folder, "none.tsv"))).verdicts())
        print(f"F1 before any verdict: {f1(matches(Desk(sources, empty)), gold):.4f}")
        print("| Order | " + " | ".join([*map(str, STEPS), "range", *MEASURES[1:]]) + " |")
        for name, order in ("Queue", in_queue_order), ("Random", at_random):
            desks = (Desk(sources, Journal(Path(folder, f"{name}-{seed}.tsv"))) for seed in range(SEEDS))
            curves[name] = points = np.array([curve(desk, order(desk, seed), gold) for seed, desk in enumerate(desks)])
            means, lasts = points.mean(axis=0), points[:, -1, 0]
            cells = [f"{gain:+.4f}" for gain in [*means[:, 0], *means[-1, 1:]]]
            cells.insert(len(STEPS), f"{lasts.min():.4f} to {lasts.max():.4f}")
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    print(f"Ratio {curves['Queue'][:, -1, 0].mean() / curves['Random'][:, -1, 0].mean():.2f}")
    if plot:
        draw(curves, plot)


if __name__ == "__main__":
    main(*sys.argv[1:])
