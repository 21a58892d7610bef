"""PRASE: PARIS's matches train an embedding, which then adds matches and has a say in PARIS's further rounds.

AttrGNN's channels stand in for the BootEA and MultiKE of its paper.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import Embedding, best, unit
from samewise.core.pairs import Pairs
from samewise.papers.methods.attrgnn.channels import builder
from samewise.papers.methods.attrgnn.grid import GRIDS
from samewise.papers.methods.attrgnn.partition import CHANNELS, partition
from samewise.papers.methods.attrgnn.training import Seeds, Training, embed
from samewise.papers.methods.neural.devices import choose_device, seeded
from samewise.papers.methods.neural.supervision import FEWEST_SEEDS, check_size
from samewise.papers.methods.paris.equations import Weighted
from samewise.papers.methods.paris.method import scores_of
from samewise.papers.methods.paris.reasoner import Reasoner
from samewise.score.problem import Problem, Scores

EMBEDDING_SHARE = 0.2  # of a candidate's probability
WITHOUT_CLUE = 0.4  # of the confidence


def align(problem: Problem) -> Scores:
    check_size(problem)
    reasoner = Reasoner(problem)
    reasoner.run("Reasoning")
    seeds = reasoner.sole_matches
    if len(seeds) < FEWEST_SEEDS or not (channels := embeddings(problem, seeds)):
        return scores_of(reasoner, "There is too little to train an embedding on, so these are PARIS's own results.")
    resume(reasoner, list(channels.values()))
    scores = scores_of(reasoner, f"PRASE trained AttrGNN ({', '.join(channels)}) on {len(seeds):,} of PARIS's matches.")
    of_clues = scores.channels["values"] + scores.channels["neighbours"]
    # Every leftover has a nearest one, so the embedding's word alone is worth a review and no more.
    confidence = scores.confidence * np.where(of_clues > 0, 1, WITHOUT_CLUE)
    return replace(scores, confidence=confidence, channels={**scores.channels, "embedding": scores.score - of_clues})


def embeddings(problem: Problem, seeds: Pairs, names: Sequence[str] = CHANNELS) -> dict[str, Embedding]:
    """Those of the named channels that the graphs can feed, trained without a search for settings."""
    device, grid = choose_device(problem.model_options.device), GRIDS["none"]
    encoder = TextEncoder(problem.model_options.encoder, device, problem.progress)
    parts, trained = partition(problem.left, problem.right), {}
    for name in (name for name in names if not parts.lacks(name)):
        network = seeded(builder(parts, name, encoder))
        training = Training(network, Seeds(seeds.left, seeds.right, seeds.shape), grid.cells[0], device)
        while training.steps < grid.steps:
            training.step()
            problem.progress(f"Training the {name} channel", training.steps, grid.steps)
        trained[name] = embed(training.channel, len(problem.left))
    return trained


def resume(reasoner: Reasoner, channels: Sequence[Embedding]) -> None:
    """Give the unmatched their nearest unmatched entity, by the channels' mean cosine, and reason on from there."""
    cosine = Embedding(
        np.hstack([unit(channel.left) for channel in channels]) / np.float32(len(channels)),
        np.hstack([unit(channel.right) for channel in channels]),
    )
    problem, matched = reasoner.problem, reasoner.matches.pairs
    lefts = np.setdiff1d(np.flatnonzero(problem.left.alignable), matched.left)
    rights = np.setdiff1d(np.flatnonzero(problem.right.alignable), matched.right)
    nearest = best(cosine.among(lefts, rights), 1)
    added = Pairs.of(np.repeat(lefts, nearest.shape[1]), rights[nearest.ravel()], problem.shape)
    reasoner.settle(_highest(reasoner.matches, Weighted(added, cosine.of(added.left, added.right).clip(0, 1))))
    reasoner.run("Reasoning with the embedding", warm_up=0, revise=partial(_blended, cosine))


def _blended(cosine: Embedding, found: Weighted, before: Weighted) -> Weighted:
    """An earlier match stays a candidate at its probability, or the embedding's additions would last one round."""
    mixed = (1 - EMBEDDING_SHARE) * found.values + EMBEDDING_SHARE * cosine.of(found.pairs.left, found.pairs.right)
    return _highest(before, Weighted(found.pairs, mixed.clip(0, 1)))


def _highest(first: Weighted, second: Weighted) -> Weighted:
    pairs = first.pairs.union(second.pairs)
    return Weighted(pairs, np.maximum(first.at(pairs), second.at(pairs)))
