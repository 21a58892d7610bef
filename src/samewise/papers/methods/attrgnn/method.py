"""AttrGNN as a method: train the channels that the data allows, or load them, and score with their ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import Embedding, Mixture
from samewise.core.errors import InputError
from samewise.core.pairs import Pairs
from samewise.explain.evaluation.ranking import whole_graph_mrr
from samewise.papers.methods.attrgnn import ensemble
from samewise.papers.methods.attrgnn.attention import attention_lines
from samewise.papers.methods.attrgnn.channels import builder
from samewise.papers.methods.attrgnn.grid import GRIDS, search
from samewise.papers.methods.attrgnn.model import FORMAT, Model, StoredChannel, load_model, save_model
from samewise.papers.methods.attrgnn.networks import Channel
from samewise.papers.methods.attrgnn.partition import CHANNELS, Partition, partition
from samewise.papers.methods.attrgnn.reuse import restore
from samewise.papers.methods.attrgnn.training import embed
from samewise.papers.methods.neural.devices import choose_device
from samewise.papers.methods.neural.scoring import Scorer
from samewise.papers.methods.neural.supervision import check_size, supervise
from samewise.score.problem import Problem, Scores

GRID = "halving"


@dataclass(frozen=True, eq=False)
class _Run:
    parts: Partition
    networks: dict[str, Channel]
    model: Model
    scores: Scores


def align(problem: Problem) -> Scores:
    check_size(problem)
    options = problem.model_options
    device = choose_device(options.device)
    if options.save_model:
        FORMAT.prepare(options.save_model)
    run = _reused(problem, options.model, device) if options.model else _trained(problem, device)
    if options.save_model:
        save_model(run.model, options.save_model)
    return replace(run.scores, details=attention_lines(run.parts, run.networks))


def _trained(problem: Problem, device: str) -> _Run:
    parts = partition(problem.left, problem.right)
    names, notes = _channels(parts)
    supervision = supervise(problem)
    encoder = TextEncoder(problem.model_options.encoder, device, problem.progress)
    trained = {
        name: search(
            builder(parts, name, encoder),
            supervision.train,
            supervision.held_out,
            GRIDS[GRID],
            device,
            partial(problem.progress, f"Training the {name} channel"),
        )
        for name in names
    }
    networks = {name: found.channel for name, found in trained.items()}
    mixture, note = _better_ensemble(_embeddings(networks, problem), supervision.held_out)
    scorer = Scorer(problem, mixture, names, supervision.cardinality)
    model = Model(
        encoder.name,
        None if names == ["structure"] else encoder.fingerprint,
        supervision.cardinality,
        scorer.calibrate(supervision),
        {
            name: StoredChannel(
                [] if name == "structure" else parts.attributes(name), weight, offset, **vars(found.cell)
            )
            for (name, found), weight, offset in zip(trained.items(), mixture.weights, mixture.offsets, strict=True)
        },
        parts.digital,
        problem.left.ids.to_list(),
        problem.right.ids.to_list(),
        {f"{name}.{key}": value for name, network in networks.items() for key, value in network.state_dict().items()},
    )
    alone = ", ".join(f"{name} {found.held_out_mrr:.2f}" for name, found in trained.items())
    summary = (
        f"AttrGNN trained on {len(supervision.train):,} seeds. MRR on {len(supervision.held_out):,} held-out seeds:"
    )
    scores = scorer.scores(model.calibration, [*supervision.notes, *notes, f"{summary} {alone}; {note}."])
    return _Run(parts, networks, model, scores)


def _reused(problem: Problem, folder: Path, device: str) -> _Run:
    model = load_model(folder)
    parts = partition(problem.left, problem.right, digital=model.digital)
    encoder = TextEncoder(problem.model_options.encoder or model.encoder, device, problem.progress)
    networks, note = restore(model, folder, parts, encoder)
    stored = model.channels.values()
    mixture = Mixture(_embeddings(networks, problem), [one.weight for one in stored], [one.offset for one in stored])
    scorer = Scorer(problem, mixture, list(networks), problem.cardinality or model.cardinality)
    return _Run(parts, networks, model, scorer.scores(model.calibration, [note]))


def _channels(parts: Partition) -> tuple[list[str], list[str]]:
    lacks = {name: lack for name in CHANNELS if (lack := parts.lacks(name))}
    if len(lacks) == len(CHANNELS):
        cause = f"AttrGNN has nothing to learn from: {'; '.join(lacks.values())}"
        raise InputError(cause, "Both sides need names, text values, numbers or relations.")
    notes = [f"The {name} channel was left out: {lack}." for name, lack in lacks.items()]
    return [name for name in CHANNELS if name not in lacks], notes


def _embeddings(networks: dict[str, Channel], problem: Problem) -> list[Embedding]:
    return [embed(network, len(problem.left)) for network in networks.values()]


def _better_ensemble(channels: Sequence[Embedding], held_out: Pairs) -> tuple[Mixture, str]:
    choices = {"average": ensemble.average(channels)}
    if len(channels) > 1:
        choices["SVM"] = ensemble.weighted(channels, ensemble.svm_shares(channels, held_out)[0])
    mrr = {name: whole_graph_mrr(mixture, held_out) for name, mixture in choices.items()}
    chosen = max(mrr, key=mrr.__getitem__)
    return choices[chosen], ", ".join(f"{name} {mrr[name]:.2f}{' (used)' * (name == chosen)}" for name in mrr)
