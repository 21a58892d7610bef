"""The second layer and the classifier of CG-MuAlign (Zhu et al., WWW 2020), which depend on the pair."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from samewise.papers.methods.ceam.layers import HALF, WIDTH
from samewise.papers.methods.ceam.rules import SLOPE

ABSENT = -1e4  # as a logarithm


class Collective(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(2, HALF) / HALF)
        self.output = nn.Linear(WIDTH, 1)
        nn.init.constant_(self.output.weight, 0.2)  # begin as an inner product
        nn.init.constant_(self.output.bias, -1)

    def forward(self, own: Tensor, messages: Tensor, neighbours: Tensor, left: Tensor, right: Tensor) -> Tensor:
        """`neighbours` has a row of artifacts for each node, padded with -1."""
        theirs = neighbours[left], neighbours[right]
        sent = [messages.index_select(0, rows.clamp_min(0).flatten()).view(*rows.shape, HALF) for rows in theirs]
        squares = [torch.linalg.vecdot(messages, messages)[rows] for rows in theirs]
        apart = torch.baddbmm(squares[0][:, :, None] + squares[1][:, None, :], sent[0], sent[1].mT, alpha=-2)
        both = (theirs[0] >= 0)[:, :, None] & (theirs[1] >= 0)[:, None, :]
        near = torch.where(both, -apart.clamp_min(1e-4).sqrt(), ABSENT)
        states = []
        for nodes, rows, vectors, across in zip((left, right), theirs, sent, (2, 1), strict=True):
            attention = leaky_relu((own @ self.vectors[0])[nodes, None] + (messages @ self.vectors[1])[rows], SLOPE)
            weights = torch.where(rows >= 0, near.logsumexp(across) + attention, 2 * ABSENT).softmax(1) * (rows >= 0)
            states.append(torch.cat([own.index_select(0, nodes), torch.bmm(weights[:, None], vectors)[:, 0]], 1).relu())
        logits: Tensor = self.output(states[0] * states[1])
        return logits[:, 0]
