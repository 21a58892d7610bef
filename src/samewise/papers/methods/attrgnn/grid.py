"""The search for a channel's learning rate and L2 weight, on held-out seeds (section 4.1)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from samewise.core.pairs import Pairs
from samewise.explain.evaluation.ranking import whole_graph_mrr
from samewise.papers.methods.attrgnn.networks import Channel
from samewise.papers.methods.attrgnn.training import STEPS, Cell, Seeds, Training, embed
from samewise.papers.methods.neural.devices import seeded

CELLS = tuple(Cell(rate, decay) for rate in (0.007, 0.004, 0.001) for decay in (0, 1e-4, 1e-3))


@dataclass(frozen=True)
class Grid:
    """Each round trains the remaining cells up to a step and then keeps the best few."""

    cells: tuple[Cell, ...]
    rounds: tuple[tuple[int, int], ...] = ((STEPS, 1),)

    @property
    def steps(self) -> int:
        starts = ((0, len(self.cells)), *self.rounds)
        return sum((stop - start) * alive for (start, alive), (stop, _) in zip(starts, self.rounds, strict=False))


GRIDS = {
    "full": Grid(CELLS),
    "halving": Grid(CELLS, ((10, 3), (30, 1), (STEPS, 1))),
    "none": Grid((Cell(0.004, 0),)),
}


@dataclass(frozen=True, eq=False)
class Trained:
    channel: Channel
    cell: Cell
    held_out_mrr: float


def search(
    build: Callable[[], Channel],
    train: Pairs,
    held_out: Pairs,
    grid: Grid,
    device: str,
    report: Callable[[int, int], None],
) -> Trained:
    seeds, done = Seeds(train.left, train.right, train.shape), count(1)
    remaining = (Training(seeded(build), seeds, cell, device) for cell in grid.cells)
    leaders: list[tuple[float, Training]] = []
    for stop, keep in grid.rounds:
        leaders = []
        for training in remaining:
            while training.steps < stop:
                training.step()
                report(next(done), grid.steps)
            leaders.append((whole_graph_mrr(embed(training.channel, train.shape[0]), held_out), training))
            leaders = sorted(leaders, key=lambda leader: -leader[0])[:keep]  # the losers' weights are freed at once
        remaining = (training for _, training in leaders)
    mrr, winner = leaders[0]
    return Trained(winner.channel, winner.cell, mrr)
