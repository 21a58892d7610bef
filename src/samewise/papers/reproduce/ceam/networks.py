"""The rows that CEAM's training loop makes: the networks of Table 5, the ablations and the sweep of ε."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from samewise.core.progress import Progress
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.options import NETWORKS, Options
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.training import Labelled, train
from samewise.papers.methods.ceam.vectors import TextVectors
from samewise.papers.reproduce.ceam.measuring import Run, measure
from samewise.papers.reproduce.ceam.protocol import Protocol
from samewise.papers.reproduce.ceam.store import Store
from samewise.papers.reproduce.store import Arrays, code_digest

VARIANTS = {
    "no-aggregation": Options(start="learned"),
    "no-mask": Options(start="mean"),
    "unmasked": Options(start="unmasked"),
    "no-partition": Options(attention="additive"),
    "profiling-only": Options(attention="additive"),
    "random-negatives": Options(hard_negatives=0),
    "printed": Options(printed=True, hard_negatives=0),
}
SHARES = (0.05, 1 / 3, 2 / 3, 0.95)  # epsilon / (1 - rho); the second is the default


@dataclass(frozen=True, eq=False)
class Networks:
    protocol: Protocol
    store: Store
    rates: Sequence[float]
    device: str
    progress: Progress
    _vectors: dict[bool, TextVectors] = field(default_factory=dict)
    _graphs: dict[tuple[Schema, bool], JointGraph] = field(default_factory=dict)

    def run(self, row: str, seed: int, share: float | None = None) -> Run:
        """Runs with equal settings are one run, whichever rows ask for them."""
        schema = self.protocol.data.schema
        options = Options(network=row) if row in NETWORKS else VARIANTS.get(row, Options())
        if share not in (None, SHARES[1]):
            options = replace(options, epsilon=share * (1 - schema.ratio))
        options = replace(options, rate=self.rate(options.network), seed=seed)
        return self._run(options, schema.only_profiling() if row == "profiling-only" else schema)

    def rate(self, network: str) -> float:
        """The one whose first run does best on the validation pairs. CEAM's variants take CEAM's."""
        first = {rate: Options(network=network, rate=rate) for rate in self.rates}
        if len(first) == 1:
            return self.rates[0]
        return max(first, key=lambda rate: self._run(first[rate], self.protocol.data.schema).number("validation"))

    def _run(self, options: Options, schema: Schema) -> Run:
        key = f"{options} {schema} {self.device} {code_digest('papers/methods/ceam')}"
        return self.store.run(options.network, key, lambda: self._trained(options, schema))

    def _trained(self, options: Options, schema: Schema) -> Arrays:
        protocol, graph = self.protocol, self._graph(schema, options.printed)
        taught, valid = (Labelled(part.pairs, part.same) for part in (protocol.train, protocol.valid))
        matcher = train(graph, taught, valid, options, device=self.device, progress=self.progress)
        scorer = matcher.on(graph)
        numbers = {"validation": matcher.validation, "rate": options.rate, "steps": matcher.steps}
        numbers |= {} if scorer.mean_mask is None else {"mean_mask": scorer.mean_mask}
        arrays = measure(protocol, scorer.score, scorer.score_all)
        arrays |= {name: np.array([number]) for name, number in numbers.items()}
        if options.network == "ceam":
            pairs = graph.candidate_pairs()
            pairs = pairs[np.isin(pairs.left, [*protocol.sources(protocol.valid), *protocol.sources(protocol.test)])]
            arrays |= {"left": pairs.left, "right": pairs.right, "candidates": scorer.score(pairs)}
        return arrays

    def _graph(self, schema: Schema, plain: bool) -> JointGraph:
        data = self.protocol.data
        if plain not in self._vectors:
            opaque = pl.col("relation").is_in(data.schema.opaque)
            values = (side.artifacts.remove(opaque) for side in (data.left, data.right))
            texts = [*data.texts, *sorted({text for side in values for text in side["value"]})]
            self._vectors[plain] = TextVectors.train(texts, plain=plain)
        if (schema, plain) not in self._graphs:
            sides = data.left.artifacts, data.right.artifacts
            self._graphs[schema, plain] = JointGraph.of(*sides, data.shape, schema, self._vectors[plain])
        return self._graphs[schema, plain]
