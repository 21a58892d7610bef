"""Network: a start, two layers and a classifier of pairs. CEAM, its ablations and its baselines are this one model."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from samewise.papers.methods.ceam import vectors
from samewise.papers.methods.ceam.aggregation import Aggregation, MeanOfArtifacts, OneVector
from samewise.papers.methods.ceam.collective import Collective
from samewise.papers.methods.ceam.layers import HALF, WIDTH, Layer, RecordLayer, design
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.wiring import Wiring

Judge = Callable[[Tensor, Tensor], Tensor]
"""From two lists of nodes to the log odds that each two are the same."""


class Discrepancy(nn.Module):
    """Two dense layers over |h - h'|, which begin as a distance."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(WIDTH, HALF), nn.Linear(HALF, 1)
        with torch.no_grad():
            self.hidden.weight.abs_()
            self.output.weight.abs_().neg_()
            self.output.bias.fill_(2)

    def forward(self, states: Tensor, left: Tensor, right: Tensor) -> Tensor:
        apart = (states.index_select(0, left) - states.index_select(0, right)).abs()
        logits: Tensor = self.output(self.hidden(apart).relu())
        return logits[:, 0]


class Network(nn.Module):
    def __init__(self, options: Options, schema: Schema) -> None:
        super().__init__()
        relations, layers = len(schema.relations), design(options, schema)
        self.start = _start(options.start if options.network == "ceam" else "learned", relations)
        self.first = Layer(layers, relations, self.start.width, vectors.WIDTH)
        self.second = RecordLayer(layers, relations, WIDTH, WIDTH)
        self.is_collective = options.network == "cg-mualign"
        self.classifier = Collective() if self.is_collective else Discrepancy()

    def last_inputs(self, wiring: Wiring) -> tuple[Tensor, Tensor]:
        """What the second layer's rule is given."""
        artifacts = wiring.artifacts()
        return self.second.inputs(wiring, *self.first(wiring, self.start(wiring, artifacts), artifacts))

    def judge(self, wiring: Wiring, own: Tensor, messages: Tensor) -> Judge:
        if self.is_collective:
            return partial(self.classifier, own, messages, wiring.rarest)
        return partial(self.classifier, self.second.records(wiring, own, messages))

    def forward(self, wiring: Wiring) -> Judge:
        return self.judge(wiring, *self.last_inputs(wiring))


def _start(name: str, relations: int) -> Aggregation | MeanOfArtifacts | OneVector:
    if name in ("masked", "unmasked"):
        return Aggregation(relations, masked=name == "masked")
    return MeanOfArtifacts() if name == "mean" else OneVector()
