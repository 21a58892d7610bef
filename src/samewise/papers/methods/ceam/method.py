"""`align --method ceam`, and its GNN baselines: train on the seeds or take a saved model, then score candidates."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.pairs import Floats, Pairs
from samewise.decide.held_out import Candidates
from samewise.papers.methods.ceam.columns import MOST_RELATIONS, Columns, check_cells
from samewise.papers.methods.ceam.details import detail_lines
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.matcher import Scorer
from samewise.papers.methods.ceam.model import FORMAT, Model, other_schema
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.seeds import nearest, train_on_seeds
from samewise.papers.methods.ceam.vectors import TextVectors
from samewise.papers.methods.neural.devices import choose_device
from samewise.papers.methods.neural.scoring import calibrate_on_held_out
from samewise.papers.methods.neural.supervision import check_size, supervise
from samewise.score.problem import Problem, Scores

NEAREST = 10
DIGITS = 4  # of a score


def align(problem: Problem, network: str) -> Scores:
    check_size(problem)
    asked, device = problem.model_options, choose_device(problem.model_options.device)
    if asked.save_model:
        FORMAT.prepare(asked.save_model)
    if asked.model:
        model, notes = Model.load(asked.model, network, device), [f"Used the model in {asked.model}."]
        check_cells(problem, schema := model.matcher.schema)
        _check_schema(model, asked.model, columns := Columns.of(problem, schema.relations))
        scorer = model.matcher.on(JointGraph.of(*columns.sides, problem.shape, schema, model.vectors))
        _, pairs, score = _search(problem, scorer)
    else:
        columns = Columns.of(problem)
        check_cells(problem, schema := columns.schema())
        supervision = supervise(problem)
        problem.progress("Training fastText", 0, 1)
        vectors = TextVectors.train(pl.concat(_texts(side) for side in columns.sides))
        problem.progress("Training fastText", 1, 1)
        graph = JointGraph.of(*columns.sides, problem.shape, schema, vectors)
        matcher, held_out = train_on_seeds(problem, graph, supervision, Options(network), device)
        searched, pairs, score = _search(problem, scorer := matcher.on(graph))
        calibration = calibrate_on_held_out(problem, searched, pairs, score, held_out, supervision.cardinality)
        model, notes = Model(matcher, vectors, calibration, supervision.cardinality), list(supervision.notes)
    if asked.save_model:
        model.save(asked.save_model)
    cardinality = problem.cardinality or model.cardinality
    confidence = model.calibration.confidence(Candidates(pairs, score, pairs.within(problem.known), cardinality))
    notes += columns.notes(schema)
    return Scores(pairs, score, confidence, {network: score}, cardinality, tuple(notes), detail_lines(problem, scorer))


def _texts(side: pl.DataFrame) -> pl.Series:
    """Each record as one text."""
    return side.sort("relation", "value").group_by("record").agg(pl.col("value").str.join(" "))["value"]


def _check_schema(model: Model, folder: Path, columns: Columns) -> None:
    if model.blend:
        raise InputError("holds a model for CVEs", "Give it to `samewise cve match`, or train again.", file=folder)
    schema = model.matcher.schema
    lacking = set(schema.relations) - columns.present
    unknown = set(columns.filled) - set(schema.relations) if len(schema.relations) < MOST_RELATIONS else set()
    if lacking or unknown:
        remedy = "Give both sources the model's columns, with --pair and --ignore if need be, or train again."
        raise other_schema(folder, lacking, unknown, remedy)
    if columns.profiling and set(columns.profiling) != set(schema.profiling):
        cause = f"was trained with the profiling columns {', '.join(schema.profiling)}"
        raise InputError(cause, "Leave out --profiling, or train again.", file=folder)


def _search(problem: Problem, scorer: Scorer) -> tuple[Pairs, Pairs, Floats]:
    """The pairs that the search finds, those together with the known ones, and the scores of the latter."""
    graph = scorer.graph
    problem.progress("Searching", 0, 1)
    everyone = np.unique(graph.edges.left)
    found = graph.record_pairs(graph.candidate_nodes().union(nearest(graph, scorer.states, everyone, NEAREST)))
    searched = found[problem.allowed(found)]
    pairs = searched.union(problem.known)
    problem.progress("Searching", 1, 1)
    return searched, pairs, scorer.score(pairs).round(DIGITS)
