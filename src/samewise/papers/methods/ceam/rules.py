"""How a node joins its own state with its neighbours' messages: partitioned attention (section 5.2) and the baselines.

Each rule is given W_t h_i as `own` and W_r h_j as `messages`, and returns the new state before the activation.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.wiring import Flow
from samewise.papers.methods.neural.sparse import softmax_by_row, unit_rows

SLOPE = 0.2


class Beside(nn.Module):
    """The own state, and beside it a weighted sum of the messages."""

    def forward(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        return torch.cat([own, flow.pattern.times(self.weights(own, messages, flow), messages)], dim=1)

    def weights(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        raise NotImplementedError


class Partitioned(Beside):
    profiling: Tensor

    def __init__(self, schema: Schema, epsilon: float | None, printed: bool) -> None:
        super().__init__()
        self.share, self.printed = schema.profiling_share(epsilon), printed
        profiling = torch.tensor([name in schema.profiling for name in schema.relations])
        self.register_buffer("profiling", profiling, persistent=False)

    def weights(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        cosines, shares = self.attention(own, messages, flow)
        weights = cosines * shares.flatten().index_select(0, flow.slots)
        return weights if self.printed else weights * flow.within_relation

    def attention(self, own: Tensor, messages: Tensor, flow: Flow) -> tuple[Tensor, Tensor]:
        """The paper's s for each edge, and beta as nodes by relations. A group that a node lacks cedes its share."""
        cosines = flow.pattern.dots(unit_rows(own), unit_rows(messages))
        means = cosines.new_zeros(flow.counts.numel()).index_add(0, flow.slots, cosines * flow.within_relation)
        strengths = means.view_as(flow.counts).exp() * (flow.counts > 0)
        same_group = (self.profiling[:, None] == self.profiling).float()
        in_group, in_other = strengths @ same_group, strengths @ (1 - same_group)
        share = torch.where(in_other > 0, torch.where(self.profiling, self.share, 1 - self.share), 1)
        return cosines, share * strengths / in_group.clamp_min(1e-6)


class Additive(Beside):
    """The traditional attention of section 6.4, which is also R-GAT's: one softmax over all neighbours."""

    def __init__(self, relations: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(2, width, relations) / width)

    def weights(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        sent = (messages @ self.vectors[1])[flow.pattern.columns, flow.relations]
        logits = leaky_relu((own @ self.vectors[0])[flow.receivers, flow.relations] + sent, SLOPE)
        return softmax_by_row(logits, flow.receivers, len(own))


class Sage(Beside):
    """The mean of all neighbours."""

    def weights(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        return 1 / flow.degrees[flow.receivers]


class RelationalSage(Beside):
    """The mean over a node's relations of the mean of their neighbours."""

    def weights(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        return flow.within_relation / flow.counts.count_nonzero(dim=1)[flow.receivers]


class Convolution(nn.Module):
    """The mean of the node and its neighbours."""

    def forward(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        total = own + flow.pattern.times(torch.ones_like(flow.within_relation), messages)
        return total / (flow.degrees[:, None] + 1)


class RelationalConvolution(nn.Module):
    """The node plus the mean of each relation."""

    def forward(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        return own + flow.pattern.times(flow.within_relation, messages)


class Attention(nn.Module):
    """One head of GAT, over the node and its neighbours."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(2, width) / width)

    def forward(self, own: Tensor, messages: Tensor, flow: Flow) -> Tensor:
        rows = torch.cat([torch.arange(len(own), device=own.device), flow.receivers])
        sent = torch.cat([own @ self.vectors[1], (messages @ self.vectors[1])[flow.pattern.columns]])
        weights = softmax_by_row(leaky_relu((own @ self.vectors[0])[rows] + sent, SLOPE), rows, len(own))
        return weights[: len(own), None] * own + flow.pattern.times(weights[len(own) :], messages)
