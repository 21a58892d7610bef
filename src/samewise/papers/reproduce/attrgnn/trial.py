"""One data set in one setting: the ranks behind each row of AttrGNN's tables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import Embedding, Similarity
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.explain.evaluation.ranking import Ranks, pool_ranks, sparse_pool_ranks
from samewise.explain.evaluation.splits import Split
from samewise.papers.methods import gcn_align, mtranse
from samewise.papers.methods.attrgnn import ensemble
from samewise.papers.methods.attrgnn.channels import builder
from samewise.papers.methods.attrgnn.grid import GRIDS, Grid, search
from samewise.papers.methods.attrgnn.partition import CHANNELS, Partition
from samewise.papers.methods.attrgnn.training import embed
from samewise.papers.methods.namebert import name_similarity
from samewise.papers.reproduce.datasets import Dataset
from samewise.papers.reproduce.store import ENGINE, Arrays, code_digest, digest, remembered
from samewise.pipeline.methods import load_method
from samewise.score.problem import Problem

VALUE_CHANNELS = ("literal", "digital")


@dataclass(frozen=True)
class Lab:
    """What all trials of a run share."""

    store: Path
    grid: str
    encoder: TextEncoder
    progress: Progress


@dataclass(frozen=True, eq=False)
class Result:
    ranks: Ranks
    note: str = ""


@dataclass(frozen=True, eq=False)
class Trial:
    lab: Lab
    data: Dataset
    parts: Partition
    split: Split
    valid_trains: bool  # once the validation links have made every choice, train again with them

    @cached_property
    def seeds(self) -> Pairs:
        return self.split.train.union(self.split.valid) if self.valid_trains else self.split.train

    @cached_property
    def channels(self) -> list[str]:
        return [name for name in CHANNELS if not self.parts.lacks(name)]

    def obstacle(self, row: str) -> str | None:
        """Why this data cannot support the row, if it cannot."""
        has_values = not set(VALUE_CHANNELS).isdisjoint(self.channels)
        if row in ("namebert", "name", "no-name") and "name" not in self.channels:
            return "the names are hidden" + (", so this is the average" if row == "no-name" else "")
        if row not in ("namebert", "default") and "structure" not in self.channels:
            return "the data has no relation triples"
        if row in (*VALUE_CHANNELS, "no-relations", "mixed") and not has_values:
            return "the data has no attribute values"
        if row == "no-name" and not has_values:
            return "the data has no attribute values, so this is the Structure channel"
        return self.parts.lacks(row) if row in VALUE_CHANNELS else None

    def result(self, row: str) -> Result:
        def compute() -> Arrays:
            found = self._default() if row == "default" else self._ranked(*self._similarity(row))
            return {"ranks": found.ranks, "note": _as_array(found.note)}

        if row in ("mtranse", "gcn-align", "default"):
            options = code_digest(*ENGINE)
        else:
            options = self.lab.encoder.fingerprint + (self.lab.grid if row != "namebert" else "")
        frames = [frame for graph in self.data.attribute_graphs for frame in (graph.attributes, graph.relations)]
        key = digest(self.seeds, self.split.valid) + options + digest(self.split.test, *frames)
        stored = remembered(self.lab.store, f"{self.data.name}-ranks-{row}", key, compute)
        return Result(stored["ranks"], stored["note"].tobytes().decode())

    def _ranked(self, similarity: Similarity, note: str) -> Result:
        return Result(pool_ranks(similarity, self.split.test), note)

    def _similarity(self, row: str) -> tuple[Similarity, str]:
        data, lab = self.data, self.lab
        if row == "namebert":
            return name_similarity(self.parts, lab.encoder, self.split.test), ""
        if row == "mtranse":
            return mtranse.train(data.left, data.right, self.seeds, lab.encoder.device, lab.progress), ""
        if row == "gcn-align":
            return gcn_align.train(*data.attribute_graphs, self.seeds, lab.encoder.device, lab.progress), ""
        if row in (*CHANNELS, "mixed"):
            return self._channel(row)
        if row == "no-relations":
            names = [name for name in VALUE_CHANNELS if name in self.channels]
            parts = [self._channel(name, relations=False)[0] for name in names]
            if "name" in self.channels:
                parts, names = [name_similarity(self.parts, lab.encoder), *parts], ["NameBERT", *names]
            return ensemble.average(parts), " + ".join(names)
        names = [name for name in self.channels if (row, name) != ("no-name", "name")]
        parts = [self._channel(name)[0] for name in names]
        if row == "svm":
            unseen = [self._searched(name, True, GRIDS[lab.grid], self.split.train)[0] for name in names]
            shares, penalty = ensemble.svm_shares(unseen, self.split.valid)
            return ensemble.weighted(parts, shares), f"{' + '.join(names)}; C {penalty:g}"
        return ensemble.average(parts), " + ".join(names)

    def _channel(self, name: str, *, relations: bool = True) -> tuple[Embedding, str]:
        grid = GRIDS[self.lab.grid]
        if self.valid_trains and len(grid.cells) > 1:
            chosen = self._searched(name, relations, grid, self.split.train)[1]
            grid = Grid(tuple(cell for cell in grid.cells if str(cell) == chosen), ((grid.rounds[-1][0], 1),))
        return self._searched(name, relations, grid, self.seeds)

    def _searched(self, name: str, relations: bool, grid: Grid, seeds: Pairs) -> tuple[Embedding, str]:
        lab, valid = self.lab, self.split.valid

        def compute() -> Arrays:
            build = builder(self.parts, name, lab.encoder, relations=relations)
            report = partial(lab.progress, f"{self.data.name}: training the {name} channel")
            found = search(build, seeds, valid, grid, lab.encoder.device, report)
            vectors = embed(found.channel, len(self.data.left))
            return {"left": vectors.left, "right": vectors.right, "note": _as_array(str(found.cell))}

        text = "" if name == "structure" else lab.encoder.fingerprint + digest(self.parts.subgraphs[name])
        edges = digest(self.data.left.relations, self.data.right.relations) if relations else ""
        key = digest(seeds, valid) + repr(grid) + text + edges
        stored = remembered(lab.store, f"{self.data.name}-channel-{name}", key, compute)
        return Embedding(stored["left"], stored["right"], euclidean=name == "name"), stored["note"].tobytes().decode()

    def _default(self) -> Result:
        left, right, seeds = self.data.left, self.data.right, self.seeds
        scores = load_method("default")(
            Problem(left, right, seeds, Pairs.none(seeds.shape), progress=self.lab.progress)
        )
        order = np.unique(np.rec.fromarrays([scores.confidence, scores.score]), return_inverse=True)[1]
        return Result(sparse_pool_ranks(scores.pairs, order, self.split.test), "with its assignment step")


def _as_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)
