"""The rows that share no training loop with CEAM. Nothing in them is left to chance, so each runs once."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import Embedding
from samewise.core.graph import Graph, Index, TableLayout
from samewise.core.pairs import Floats, Pairs
from samewise.core.progress import Progress
from samewise.core.sparse import sparse_dots
from samewise.papers.methods.paris import prase
from samewise.papers.methods.paris.method import scores_of
from samewise.papers.methods.paris.reasoner import Reasoner
from samewise.papers.reproduce.ceam.benchmark import Records
from samewise.papers.reproduce.ceam.measuring import Run, measure
from samewise.papers.reproduce.ceam.protocol import Protocol
from samewise.papers.reproduce.ceam.store import Store
from samewise.papers.reproduce.store import ENGINE, Arrays, code_digest
from samewise.pipeline.methods import load_method
from samewise.score.problem import ModelOptions, Problem, Scores

RIVALS = ("tfidf", "default", "paris", "prase-structure", "prase")
CHANNELS = {"prase-structure": ["structure"], "prase": ["structure", "name"]}  # all text is the name of an artifact
SOURCES = {"default": ENGINE, "paris": ("papers/methods/paris",)}
PRASE_SOURCES = ("papers/methods/paris", "papers/methods/attrgnn")


@dataclass(frozen=True, eq=False)
class Rivals:
    """Those that take seeds get the training links."""

    protocol: Protocol
    store: Store
    encoder: TextEncoder
    progress: Progress
    _channels: dict[str, Embedding] = field(default_factory=dict)

    def run(self, row: str) -> Run:
        key = "" if row == "tfidf" else code_digest(*SOURCES.get(row, PRASE_SOURCES))
        key += self.encoder.fingerprint if row == "prase" else ""
        compute = {"tfidf": self._tfidf, "default": self._default}.get(row, lambda: self._reasoned(row))
        return self.store.run(row, key, compute)

    def _tfidf(self) -> Arrays:
        data = self.protocol.data
        texts = [
            side.artifacts.group_by("record", maintain_order=True).agg(pl.col("value").str.join(" "))["value"]
            for side in (data.left, data.right)
        ]
        vectors = TfidfVectorizer(dtype=np.float32).fit_transform(pl.concat(texts).to_list())
        left, right = vectors[: len(data.left)], vectors[len(data.left) :]
        return measure(
            self.protocol,
            lambda pairs: sparse_dots(left, right, pairs.left, pairs.right),
            lambda rows: (left[rows] @ right.T).toarray(),
        )

    def _default(self) -> Arrays:
        data = self.protocol.data
        scores = load_method("default")(self._problem(_table(data.left), _table(data.right)))
        return self._measured(scores, scores.pairs)

    def _reasoned(self, row: str) -> Arrays:
        """As in the paper, the protocol sees the matches alone. The ranking sees all candidates."""
        data = self.protocol.data
        reasoner = Reasoner(self._problem(_graph(data.left), _graph(data.right)))
        reasoner.run("Reasoning")
        if names := CHANNELS.get(row):
            missing = [name for name in names if name not in self._channels]
            self._channels.update(prase.embeddings(reasoner.problem, reasoner.sole_matches, missing))
            prase.resume(reasoner, [self._channels[name] for name in names])
        return self._measured(scores_of(reasoner), reasoner.sole_matches)

    def _problem(self, left: Graph, right: Graph) -> Problem:
        links, shape = self.protocol.train.links, (len(left), len(right))
        options = ModelOptions(self.encoder.name, self.encoder.device)
        seeds = Pairs(links.left, links.right, shape)
        return Problem(left, right, seeds, Pairs.none(shape), model_options=options, progress=self.progress)

    def _measured(self, scores: Scores, proposed: Pairs) -> Arrays:
        height, width = self.protocol.data.shape
        of_records = (scores.pairs.left < height) & (scores.pairs.right < width)
        pairs = Pairs(scores.pairs.left, scores.pairs.right, (height, width))[of_records]
        order = np.unique(np.rec.fromarrays([scores.confidence, scores.score]), return_inverse=True)[1][of_records]
        shown = np.append(np.where(scores.pairs.within(proposed)[of_records], order, -np.inf), -np.inf)

        def score_all(rows: Index) -> Floats:
            block = np.full((len(rows), width), -np.inf)
            places, found = np.nonzero(rows[:, None] == pairs.left)
            block[places, pairs.right[found]] = order[found]
            return block

        return measure(self.protocol, lambda asked: shown[asked.positions_in(pairs)], score_all)


def _with_ids(records: Records) -> pl.DataFrame:
    """The ids sort as the records are numbered, and before those of artifacts."""
    return records.artifacts.with_columns(entity=pl.col("record").cast(pl.String).str.zfill(9), attribute="relation")


def _table(records: Records) -> Graph:
    values = _with_ids(records)
    return Graph.from_triples("records", values, table=TableLayout(("id", *values["relation"].unique().sort()), "id"))


def _graph(records: Records) -> Graph:
    """Figure 1's form: each artifact is a node with a label."""
    edges = _with_ids(records).with_columns(head="entity", tail=pl.format("artifact {} {}", "relation", "value"))
    return Graph.from_triples("records", edges.select("value", entity="tail", attribute=pl.lit("label")), edges)
