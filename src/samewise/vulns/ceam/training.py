"""Training CEAM on reports whose CVEs are known."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.progress import Progress
from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Calibration
from samewise.papers.methods.ceam.model import Model
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.training import Batch, batches, fit
from samewise.papers.methods.ceam.vectors import TextVectors
from samewise.papers.methods.ceam.wiring import Wiring
from samewise.papers.methods.neural.devices import choose_device
from samewise.vulns.catalog import Catalog
from samewise.vulns.ceam import blend
from samewise.vulns.ceam.shortlists import Shortlists
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.ranking.lessons import WITHHELD
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.rank import Question
from samewise.vulns.report import Report

MOST_REPORTS = 10_000  # the graphs of all are held in memory
MOST_CVE_TEXTS = 10_000  # for fastText, beside the reports'
HELD_OUT = 4  # one advisory in so many
BLOCK = 64  # reports a step
STEPS = 400
RATE = 0.015


def drawn(reports: Sequence[Report]) -> list[Report]:
    """The reports to learn from, in an order that mixes their sources."""
    return sorted(reports, key=lambda report: (_lot(advisory_of(report)), report.id))[:MOST_REPORTS]


def fit_network(
    reports: Sequence[Report], catalog: Catalog, method: str, device: str | None, progress: Progress
) -> tuple[Model, Array, Array, int]:
    """The model; for the held-out reports, each candidate's confidence and truth, and how many have an answer."""
    device, index = choose_device(device), catalog.index
    answers = [index.rows_of(report.cve) for report in reports]
    allowed = np.append(np.ones(len(index), bool), False)
    for report, rows in zip(reports, answers, strict=True):
        allowed[rows] &= _lot(report.cve[:1]) % WITHHELD > 0  # so that it learns to say "none"

    progress("Finding candidates", 0, 1)
    lists = Shortlists.search([Question(report) for report in reports], catalog, Gazetteer(catalog.names()), allowed)
    right = np.array([np.isin(found, rows[rows >= 0]) for found, rows in zip(lists.candidates, answers, strict=True)])
    taught, held_out = _divided(reports, lists.candidates, right)
    progress("Finding candidates", 1, 1)
    progress("Training fastText", 0, 1)
    vectors = TextVectors.train(_texts(lists))
    progress("Training fastText", 1, 1)

    options = Options(method, hard_negatives=0, rate=RATE, steps=STEPS)  # all candidates are hard
    graphs = [[lists.graph(block, vectors) for block in _blocks(part)] for part in (taught, held_out)]
    lessons: list[list[Batch]] = [[], []]
    for part, own, lesson in zip((taught, held_out), graphs, lessons, strict=True):
        for block, (graph, pairs) in zip(_blocks(part), own, strict=True):
            same = right[block][lists.candidates[block] >= 0]
            positives, negatives = graph.node_pairs(pairs[same]), graph.node_pairs(pairs[~same])
            lesson += batches(Wiring(graph, device), positives, negatives, options)
    matcher = fit(lessons[0], lessons[1], options, progress)

    logits = np.concatenate([matcher.on(graph).score(pairs) for graph, pairs in graphs[1]])
    candidates, right = lists.candidates[held_out], right[held_out]
    features = blend.features(logits, candidates, lists.cues[held_out])
    weights = blend.fitted(features, candidates, right)
    model = Model(matcher, vectors, Calibration(1, 0), Cardinality("n:1"), weights)
    answered = sum(bool(allowed[answers[at]].any()) for at in held_out)
    return model, blend.confidence(features, candidates, weights), right, answered


def _lot(key: tuple[str, ...]) -> int:
    return zlib.crc32("\t".join(key).encode())


def _divided(reports: Sequence[Report], candidates: Array, right: Array) -> tuple[Array, Array]:
    """The places of the reports to teach and to hold out. An advisory stays whole."""
    numbers: dict[tuple[str, ...], int] = {}
    held_out = np.array([numbers.setdefault(advisory_of(report), len(numbers)) % HELD_OUT == 0 for report in reports])
    parts = [np.flatnonzero(part & (candidates >= 0).any(axis=1)) for part in (~held_out, held_out)]
    if not all(right[part].any() for part in parts):
        cause = "the search finds the CVEs of too few advisories to both learn from some and hold others out"
        raise InputError(cause, "Give more reports from different advisories, or use the default method.")
    return parts[0], parts[1]


def _blocks(places: Array) -> list[Array]:
    return np.array_split(places, -(-len(places) // BLOCK))


def _texts(lists: Shortlists) -> pl.Series:
    cves = lists.cves.filter(relation="text")["value"]
    return pl.concat(
        [lists.reports.filter(relation="text")["value"], cves.gather_every(len(cves) // MOST_CVE_TEXTS + 1)]
    )
