"""NameBERT, AttrGNN's baseline: the cosine of the names' features. Seeds serve for calibration alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import Embedding, Mixture, unit
from samewise.core.errors import InputError
from samewise.core.pairs import Pairs
from samewise.papers.methods.attrgnn.partition import Partition, partition
from samewise.papers.methods.neural.devices import choose_device
from samewise.papers.methods.neural.scoring import calibrated_scores
from samewise.papers.methods.neural.supervision import check_size, supervise
from samewise.score.problem import Problem, Scores


def name_similarity(parts: Partition, encoder: TextEncoder, links: Pairs | None = None) -> Embedding:
    """An entity without a name has cosine 0 with everything; so has one outside `links`, which is not encoded."""
    if links is not None:
        named, linked = parts.subgraphs["name"], np.append(links.left, links.right + len(parts.left))
        parts = replace(parts, subgraphs={"name": named.filter(np.isin(named["entity"].to_numpy(), linked))})
    if lack := parts.lacks("name"):
        raise InputError(f"names cannot be compared: {lack}", "Give the entities a label, a name or a title.")
    names = parts.triples("name", encoder)
    vectors = np.zeros((parts.edges.entities, names.features.shape[1]), np.float32)
    vectors[names.entity] = unit(names.features)[names.value]
    return Embedding(vectors[: len(parts.left)], vectors[len(parts.left) :])


def align(problem: Problem) -> Scores:
    check_size(problem)
    options = problem.model_options
    encoder = TextEncoder(options.encoder, choose_device(options.device), problem.progress)
    names = name_similarity(partition(problem.left, problem.right), encoder)
    return calibrated_scores(problem, Mixture([names], [1.0], [0.0]), ["name"], supervise(problem))
