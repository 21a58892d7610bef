"""The channels' networks (section 3.3). It needs PyTorch, NumPy and SciPy alone.

Both graphs are one here: the right entities are numbered after the left ones, and all weights are shared.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from samewise.core.dense import Rows, Vectors
from samewise.papers.methods.neural.sparse import Constant, Pattern, softmax_by_row, unit_rows

WIDTH = 128
SLOPE = 0.2


@dataclass(frozen=True, eq=False)
class Edges:
    """The relation triples without their relations."""

    head: Rows
    tail: Rows
    entities: int


@dataclass(frozen=True, eq=False)
class Triples:
    """A subgraph's attribute triples in ascending order of entity. `value` is a row of `features`."""

    entity: Rows
    attribute: Rows
    value: Rows
    features: Vectors
    attributes: int


def neighbour_mean(edges: Edges, *, with_self: bool) -> Constant:
    """MEAN of equation 2. Edges have no direction and count once; the mean of no neighbours is 0."""
    loops = np.arange(edges.entities if with_self else 0)
    apart = edges.head != edges.tail
    head, tail = edges.head[apart], edges.tail[apart]
    places = np.concatenate([head, tail, loops]), np.concatenate([tail, head, loops])
    matrix = sparse.csr_array((np.ones(len(places[0])), places), shape=(edges.entities, edges.entities))
    degrees = np.diff(matrix.indptr)
    matrix.data = 1 / np.repeat(degrees, degrees)
    return Constant(matrix)


def random_vectors(count: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(count, WIDTH)))


class ValueEncoder(nn.Module):
    """Equation 1 with a residual: ELU(h + Σ alpha W[a; v]).

    v is a value's feature less the mean one. Max-pooled features share a large constant part, which stalls training.
    """

    features: Tensor
    centre: Tensor

    def __init__(self, triples: Triples, entities: int) -> None:
        super().__init__()
        self.to_attributes = Pattern(triples.entity, triples.attribute, (entities, triples.attributes))
        self.to_values = Pattern(triples.entity, triples.value, (entities, len(triples.features)))
        self.register_buffer("features", torch.from_numpy(triples.features), persistent=False)
        self.register_buffer("centre", self.features.mean(dim=0))
        self.attributes = random_vectors(triples.attributes)
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(WIDTH + triples.features.shape[1], WIDTH)))
        self.attend = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2 * WIDTH, 1)).squeeze(1))

    def attention(self, entities: Tensor) -> Tensor:
        """Each triple's share among the triples of its entity."""
        owner, attribute = self.to_attributes.rows, self.to_attributes.columns
        by_entity, by_attribute = entities @ self.attend[:WIDTH], self.attributes @ self.attend[WIDTH:]
        logits = functional.leaky_relu(
            by_entity.index_select(0, owner) + by_attribute.index_select(0, attribute), SLOPE
        )
        return softmax_by_row(logits, owner, len(entities))

    def forward(self, entities: Tensor) -> Tensor:
        shares = self.attention(entities)
        # W is linear, so it meets whichever are fewer: the distinct values or the entities' weighted sums of them.
        if len(self.features) < 2 * len(entities):
            values = self.to_values.times(shares, self.features @ self.weight[WIDTH:])
        else:
            values = self.to_values.times(shares, self.features) @ self.weight[WIDTH:]
        by_attribute = self.attributes @ self.weight[:WIDTH] - self.centre @ self.weight[WIDTH:]
        attributes = self.to_attributes.times(shares, by_attribute)
        return functional.elu_(values.add_(attributes).add_(entities))


class Channel(nn.Module):
    """Gives a vector for every entity."""

    euclidean = False  # otherwise the vectors have length 1 and are compared by cosine


class ValueChannel(Channel):
    """The Literal and Digital channels: the value encoder, then a mean aggregator with a residual."""

    def __init__(self, triples: Triples, edges: Edges, *, aggregate: bool = True) -> None:
        super().__init__()
        self.entities = random_vectors(edges.entities)
        self.encoder = ValueEncoder(triples, edges.entities)
        self.mean = neighbour_mean(edges, with_self=True) if aggregate else None
        if aggregate:
            self.second = nn.Linear(WIDTH, WIDTH)

    def forward(self) -> Tensor:
        hidden = self.encoder(self.entities)
        return unit_rows(hidden if self.mean is None else self.second(self.mean(hidden)).add_(hidden))


class StructureChannel(Channel):
    """Two mean aggregators over learned vectors; the first has no weights."""

    def __init__(self, edges: Edges) -> None:
        super().__init__()
        self.entities = random_vectors(edges.entities)
        self.mean = neighbour_mean(edges, with_self=True)
        self.second = nn.Linear(WIDTH, WIDTH)

    def forward(self) -> Tensor:
        return unit_rows(self.second(self.mean(self.mean(self.entities).relu_())))


class NameChannel(Channel):
    """Two mean aggregators with residuals over the names' frozen features. An entity without a name starts from 0."""

    euclidean = True
    features: Tensor

    def __init__(self, names: Triples, edges: Edges) -> None:
        super().__init__()
        shape = edges.entities, len(names.features)
        self.own = Constant(sparse.csr_array((np.ones(len(names.entity)), (names.entity, names.value)), shape=shape))
        self.register_buffer("features", torch.from_numpy(names.features), persistent=False)
        self.mean = neighbour_mean(edges, with_self=False)
        self.first = nn.Linear(names.features.shape[1], WIDTH)
        self.residual = nn.Linear(names.features.shape[1], WIDTH, bias=False)
        self.second = nn.Linear(WIDTH, WIDTH)

    def forward(self) -> Tensor:
        around = self.mean(self.own(functional.linear(self.features, self.first.weight))).add_(self.first.bias)
        hidden = self.own(self.residual(self.features)).add_(around.relu_())
        output: Tensor = self.second(self.mean(hidden)).add_(hidden)
        return output
