"""The one training loop of CEAM and its baselines: cross-entropy on labelled pairs, until validation stops gaining."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from samewise.core.pairs import Mask, Pairs
from samewise.core.progress import Progress, silent
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.matcher import Matcher
from samewise.papers.methods.ceam.network import Network
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.wiring import Wiring
from samewise.papers.methods.neural.devices import seeded

BATCH = 16_384  # pairs; a step embeds the whole graph, so few large batches cost least
CHECKS_APART = 5  # steps
PATIENCE = 4  # checks without a gain


@dataclass(frozen=True, eq=False)
class Labelled:
    """Pairs of records, and whether each is one thing."""

    pairs: Pairs
    same: Mask


@dataclass(frozen=True, eq=False)
class Batch:
    wiring: Wiring
    left: Tensor  # nodes
    right: Tensor
    same: Tensor


def train(
    graph: JointGraph,
    taught: Labelled,
    valid: Labelled,
    options: Options,
    device: str = "cpu",
    progress: Progress = silent,
) -> Matcher:
    def nodes(labelled: Labelled) -> tuple[Pairs, Pairs]:
        return graph.node_pairs(labelled.pairs[labelled.same]), graph.node_pairs(labelled.pairs[~labelled.same])

    wiring = Wiring(graph, device)
    return fit(batches(wiring, *nodes(taught), options), batches(wiring, *nodes(valid), options), options, progress)


def batches(wiring: Wiring, positives: Pairs, negatives: Pairs, options: Options) -> list[Batch]:
    """These pairs of nodes and the hard negatives. Where twins make a pair both, it is positive."""
    graph, most = wiring.graph, BATCH // 4 if options.network == "cg-mualign" else BATCH
    rivals = graph.candidates[positives.left, : options.hard_negatives]
    row, place = np.nonzero(rivals >= 0)
    pairs = positives.union(negatives, Pairs.of(positives.left[row], rivals[row, place], positives.shape))
    table = np.array([pairs.left, pairs.right, pairs.within(positives)], np.int64)
    order = np.random.default_rng(options.seed).permutation(len(pairs))
    parts = np.array_split(order, -(-len(pairs) // most))
    return [Batch(wiring, *torch.from_numpy(table[:, np.sort(part)]).to(wiring.device)) for part in parts]


def fit(taught: Sequence[Batch], valid: Sequence[Batch], options: Options, progress: Progress = silent) -> Matcher:
    wiring = taught[0].wiring
    network = seeded(lambda: Network(options, wiring.graph.schema), options.seed).to(wiring.device)
    optimiser = torch.optim.Adam(network.parameters(), lr=options.rate, fused=True)
    positive = torch.cat([batch.same for batch in taught]).float().mean().clamp(1e-4, 1 - 1e-4)
    every = max(CHECKS_APART, len(taught) // 2)
    best, best_step, weights, label = (-1.0, 0.0), 0, network.state_dict(), f"Training {options.network}"
    for step, batch in enumerate(islice(_shuffled(taught, options.seed), options.steps), 1):
        torch.autograd.backward(_loss(network(batch.wiring)(batch.left, batch.right), batch.same, positive))
        optimiser.step()
        optimiser.zero_grad()
        progress(label, step, options.steps)
        if step % every == 0 or step == options.steps:
            if (merit := _merit(network, valid, positive)) > best:
                best, best_step, weights = merit, step, deepcopy(network.state_dict())
            if step - best_step >= PATIENCE * every:
                break
    progress(label, options.steps, options.steps)
    network.load_state_dict(weights)
    return Matcher(network, options, wiring.graph.schema, validation=best[0], steps=best_step)


def _shuffled(taught: Sequence[Batch], seed: int) -> Iterator[Batch]:
    chance = np.random.default_rng(seed)
    while True:
        yield from (taught[at] for at in chance.permutation(len(taught)))


def _loss(logits: Tensor, same: Tensor, positive: Tensor) -> Tensor:
    """The two classes weigh the same, given the share of positive pairs."""
    return binary_cross_entropy_with_logits(
        logits, same.float(), torch.where(same > 0, 1 / positive, 1 / (1 - positive))
    )


@torch.no_grad()
def _merit(network: Network, valid: Sequence[Batch], positive: Tensor) -> tuple[float, float]:
    """PRAUC, and to decide between perfect rankings, the loss."""
    judges = {wiring: network(wiring) for wiring in {batch.wiring for batch in valid}}
    logits = torch.cat([judges[batch.wiring](batch.left, batch.right) for batch in valid])
    same = torch.cat([batch.same for batch in valid])
    return float(average_precision_score(same.cpu(), logits.cpu())), -float(_loss(logits, same, positive))
