"""One GNN layer over records and artifacts. The networks differ in its rule and in which weights it shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from samewise.papers.methods.ceam import rules
from samewise.papers.methods.ceam.aggregation import orthogonal
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.wiring import Wiring

WIDTH = 64
HALF = WIDTH // 2


@dataclass(frozen=True)
class Design:
    rule: Callable[[], nn.Module]
    activation: Callable[[Tensor], Tensor]
    relational: bool  # a matrix for each relation, direction and type of node
    one_matrix: bool = False  # the same for a node's own state and its messages


def design(options: Options, schema: Schema) -> Design:
    elu, leaky = nn.ELU(), nn.LeakyReLU(rules.SLOPE)
    designs = {
        "ceam": Design(lambda: rules.Partitioned(schema, options.epsilon, options.printed), leaky, True),
        "gcn": Design(rules.Convolution, elu, False, one_matrix=True),
        "gat": Design(lambda: rules.Attention(WIDTH), elu, False, one_matrix=True),
        "graphsage": Design(rules.Sage, elu, False),
        "r-gcn": Design(rules.RelationalConvolution, leaky, True),
        "r-gat": Design(lambda: rules.Additive(len(schema.relations), HALF), leaky, True),
        "r-graphsage": Design(rules.RelationalSage, leaky, True),
        "cg-mualign": Design(rules.Sage, nn.ReLU(), True),
    }
    return designs["r-gat" if (options.network, options.attention) == ("ceam", "additive") else options.network]


class RecordLayer(nn.Module):
    """Updates the records, which is all that a last layer has to do."""

    def __init__(self, design: Design, relations: int, record_width: int, artifact_width: int) -> None:
        super().__init__()
        self.rule, self.activation = design.rule(), design.activation
        self.width = HALF if isinstance(self.rule, rules.Beside) else WIDTH
        self.own = orthogonal(1, record_width, self.width)
        kinds = relations if design.relational else 1
        self.send = self.own if design.one_matrix else orthogonal(kinds, artifact_width, self.width)

    def inputs(self, wiring: Wiring, records: Tensor, artifacts: Tensor) -> tuple[Tensor, Tensor]:
        """W_t h for each record, and W_r h for each artifact."""
        return records @ self.own[0], _by_relation(wiring, artifacts, self.send)

    def records(self, wiring: Wiring, own: Tensor, messages: Tensor) -> Tensor:
        return self.activation(self.rule(own, messages, wiring.inward))


class Layer(RecordLayer):
    """Updates the artifacts too, along the inverse relations."""

    def __init__(self, design: Design, relations: int, record_width: int, artifact_width: int) -> None:
        super().__init__(design, relations, record_width, artifact_width)
        self.rule_back = design.rule() if design.relational else self.rule
        self.own_back = orthogonal(relations, artifact_width, self.width) if design.relational else self.own
        self.send_back = orthogonal(relations, record_width, self.width) if design.relational else self.send

    def forward(self, wiring: Wiring, records: Tensor, artifacts: Tensor) -> tuple[Tensor, Tensor]:
        matrices = self.send_back.expand(wiring.relation_count, -1, -1)
        messages = (records @ matrices.transpose(0, 1).flatten(1)).view(-1, self.width)
        back = self.rule_back(_by_relation(wiring, artifacts, self.own_back), messages, wiring.outward)
        return self.records(wiring, *self.inputs(wiring, records, artifacts)), self.activation(back)


def _by_relation(wiring: Wiring, artifacts: Tensor, matrices: Tensor) -> Tensor:
    parts, matrices = torch.split(artifacts, wiring.artifact_counts), matrices.expand(wiring.relation_count, -1, -1)
    return torch.cat([part @ matrix for part, matrix in zip(parts, matrices, strict=True)])
