"""CEAM and its baselines against their equations, written as loops over a small graph."""

import numpy as np
import polars as pl
import pytest
import torch
from scipy.special import softmax

from samewise.core.pairs import Pairs
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.matcher import Scorer
from samewise.papers.methods.ceam.network import Network
from samewise.papers.methods.ceam.options import BASELINES, Options
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.vectors import TextVectors
from samewise.papers.methods.ceam.wiring import SCALE, Wiring
from samewise.papers.methods.neural.devices import seeded
from samewise.papers.methods.neural.sparse import Pattern

SCHEMA = Schema(("vendor", "product", "version", "score", "cwe"), ("vendor", "product"))
# A record has a field for each relation. The last of each side has no candidate, and some lack a whole group.
LEFT = ["acme|pump,valve|1.0,1.1|7.5|79", "acme|pump||9.8|", "bolt|gate|||", "||1.0|7.5|", "lone||||"]
RIGHT = ["acme|pump|1.0|7.5|79,80", "acme|valve,pump|2.0|9.8|", "bolt|gate,door|1.1||79", "||||"]
RELATIONS = range(len(SCHEMA.relations))


@pytest.fixture(scope="module")
def graph():
    def frame(records):
        rows = [
            (number, relation, value)
            for number, record in enumerate(records)
            for relation, field in zip(SCHEMA.relations, record.split("|"), strict=True)
            for value in field.split(",")
        ]
        return pl.DataFrame(rows, ["record", "relation", "value"], orient="row")

    return JointGraph.of(frame(LEFT), frame(RIGHT), (len(LEFT), len(RIGHT)), SCHEMA, TextVectors.train(LEFT + RIGHT))


def scorer_of(graph, options):
    def build():
        network = Network(options, SCHEMA)
        for weights in network.parameters():  # away from the special first weights
            weights.data += 0.05 * torch.randn_like(weights)
        return network

    return Scorer(seeded(build), Wiring(graph, "cpu"))


def leaky(x):
    return np.where(x > 0, x, 0.2 * x)


def elu(x):
    return np.where(x > 0, x, np.expm1(x))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


class Loops:
    """A neighbour is (relation, message); a node's neighbours are a list of those."""

    def __init__(self, graph, options, network):
        self.options, self.records = options, range(len(graph))
        self.w = {name: weights.numpy().astype(float) for name, weights in network.state_dict().items()}
        self.relation = graph.artifacts["relation"].to_list()
        self.x = graph.vectors[graph.artifacts["text"].to_numpy()].astype(float) * SCALE
        self.has = [set(graph.edges.right[graph.edges.left == i].tolist()) for i in self.records]
        self.side = [i >= graph.sizes[0] for i in self.records]

    def of_relation(self, i, r):
        return [j for j in self.has[i] if self.relation[j] == r]

    def phi(self, i):
        rows = np.zeros((len(RELATIONS), 64))
        for r in RELATIONS:
            ratios = {}
            for j in self.of_relation(i, r):
                holders = [k for k in self.records if j in self.has[k]]
                ratios[j] = np.exp(-sum(self.side[k] == self.side[i] for k in holders) / len(holders))
            for j, ratio in ratios.items():
                rows[r] += ratio / sum(ratios.values()) * self.x[j] @ self.w["start.weights"][r]
        return rows

    def mask(self, i):
        others = [k for k in self.records if self.side[k] != self.side[i] and self.has[i] & self.has[k]]
        if not others:
            return np.ones_like(self.phi(i))
        differences = [self.phi(i) - self.phi(k) for k in others]
        c = softmax([-np.linalg.norm(difference) for difference in differences])
        return np.exp(-sum(weight * difference**2 for weight, difference in zip(c, differences, strict=True)))

    def start(self, i):
        if "start.vector" in self.w:
            return self.w["start.vector"]
        if self.options.start == "mean":
            means = [self.x[held].mean(axis=0) for r in RELATIONS if (held := self.of_relation(i, r))]
            return sum(means, np.zeros(100)) / len(RELATIONS)
        return (self.phi(i) * (self.mask(i) if self.options.start == "masked" else 1)).mean(axis=0)

    def beta(self, own, neighbours):
        means = {r: np.mean([cosine(own, m) for s, m in neighbours if s == r]) for r, _ in neighbours}
        rho = 2 / 5
        epsilon = (1 - rho) / 3 if self.options.epsilon is None else self.options.epsilon
        beta = {}
        for group, delta in (({0, 1}, rho + epsilon - 0.5), ({2, 3, 4}, -rho - epsilon + 0.5)):
            held = [r for r in means if r in group]
            share = 1 if len(held) == len(means) else 0.5 + delta
            beta |= {r: share * np.exp(means[r]) / sum(np.exp(means[s]) for s in held) for r in held}
        return beta

    def update(self, own, neighbours, rule):
        network = "r-gat" if self.options.attention == "additive" else self.options.network
        messages, a = [m for _, m in neighbours], self.w.get(f"{rule}.vectors")
        count = {r: sum(s == r for s, _ in neighbours) for r, _ in neighbours}
        if network == "gcn":
            return elu(np.mean([own, *messages], axis=0))
        if network == "gat":
            return elu(softmax([leaky(a[0] @ own + a[1] @ m) for m in [own, *messages]]) @ [own, *messages])
        if network == "r-gcn":
            return leaky(own + sum(m / count[r] for r, m in neighbours))
        if network == "ceam":
            beta = self.beta(own, neighbours)
            weights = [cosine(own, m) * beta[r] / (1 if self.options.printed else count[r]) for r, m in neighbours]
        elif network == "r-gat":
            strengths = [np.exp(leaky(a[0, :, r] @ own + a[1, :, r] @ m)) for r, m in neighbours]
            weights = [strength / sum(strengths) for strength in strengths]
        else:
            weights = [
                1 / (count[r] * len(count) if network == "r-graphsage" else len(messages)) for r, _ in neighbours
            ]
        z = sum((weight * m for weight, m in zip(weights, messages, strict=True)), np.zeros(32))
        return {"graphsage": elu, "cg-mualign": lambda x: x.clip(0)}.get(network, leaky)(np.concatenate([own, z]))

    def matrix(self, name, r):
        return self.w[name][r % len(self.w[name])]

    def inputs(self, layer, i, records, artifacts):
        sent = [(self.relation[j], artifacts[j] @ self.matrix(f"{layer}.send", self.relation[j])) for j in self.has[i]]
        return records[i] @ self.w[f"{layer}.own"][0], sent

    def last_inputs(self):
        starts = [self.start(i) for i in self.records]
        records = [self.update(*self.inputs("first", i, starts, self.x), "first.rule") for i in self.records]
        artifacts = []
        for j, r in enumerate(self.relation):
            sent = [(r, starts[i] @ self.matrix("first.send_back", r)) for i in self.records if j in self.has[i]]
            artifacts.append(self.update(self.x[j] @ self.matrix("first.own_back", r), sent, "first.rule_back"))
        return [self.inputs("second", i, records, artifacts) for i in self.records]

    def collective(self, own, neighbours, theirs):
        a, z = self.w["classifier.vectors"], np.zeros(32)
        weights = [
            sum(np.exp(-max(np.linalg.norm(m - other), 0.01)) for _, other in theirs)
            * np.exp(leaky(a[0] @ own + a[1] @ m))
            for _, m in neighbours
        ]
        for weight, (_, m) in zip(weights, neighbours, strict=True):
            z += weight / sum(weights) * m
        return np.concatenate([own, z]).clip(0)

    def logit(self, left, right):
        if self.options.network == "cg-mualign":
            last = self.collective(*left, right[1]) * self.collective(*right, left[1])
        else:
            apart = abs(self.update(*left, "second.rule") - self.update(*right, "second.rule"))
            last = (self.w["classifier.hidden.weight"] @ apart + self.w["classifier.hidden.bias"]).clip(0)
        return (self.w["classifier.output.weight"] @ last + self.w["classifier.output.bias"]).item()


SWITCHES = [{}, {"epsilon": 0.5}, {"printed": True}, {"attention": "additive"}]
SWITCHES += [{"start": start} for start in ("unmasked", "mean", "learned")]


@pytest.mark.parametrize("switch", SWITCHES + [{"network": name} for name in BASELINES], ids=str)
def test_scores_follow_the_equations(graph, switch):
    scorer = scorer_of(graph, options := Options(**switch))
    loops = Loops(graph, options, scorer.network)
    inputs = loops.last_inputs()
    pairs = Pairs.of(*np.indices((len(LEFT), len(RIGHT) - 1)).reshape(2, -1), (len(LEFT), len(RIGHT)))
    ends = zip(graph.nodes[0][pairs.left], graph.nodes[1][pairs.right], strict=True)
    expected = [loops.logit(inputs[left], inputs[right]) for left, right in ends]
    assert np.std(expected) > 0.05
    assert scorer.score(pairs) == pytest.approx(expected, rel=1e-3, abs=2e-3)
    whole = scorer.score_all(np.arange(len(LEFT)))
    assert not np.isnan(whole).any() and whole[0, 0] == pytest.approx(expected[0], rel=1e-3, abs=2e-3)


def test_the_mask_and_the_attention_that_are_shown_follow_the_equations(graph):
    scorer = scorer_of(graph, Options())
    loops = Loops(graph, Options(), scorer.network)
    for i, inputs in enumerate(loops.last_inputs()):
        phi, beta = loops.phi(i), loops.beta(*inputs)
        assert scorer.attention[i] == pytest.approx([beta.get(r, 0) for r in RELATIONS], abs=1e-4)
        for r in beta:
            kept = np.linalg.norm(loops.mask(i)[r] * phi[r]) / np.linalg.norm(phi[r])
            assert scorer.kept[i, r] == pytest.approx(kept, abs=1e-3)
    assert scorer.mean_mask < 0.9 and (scorer.kept[graph.nodes[0][-1]] == 1).all()


@pytest.mark.parametrize(("epsilon", "share"), [(None, 0.6), (0.05, 0.45), (0.55, 0.95)])
def test_the_profiling_relations_get_rho_plus_epsilon(graph, epsilon, share):
    attention = scorer_of(graph, Options(epsilon=epsilon)).attention[graph.nodes[0]]
    assert attention.sum(axis=1) == pytest.approx(1)
    assert attention[:, :2].sum(axis=1) == pytest.approx([share, share, 1, 0, 1])


def test_an_epsilon_that_leaves_the_others_nothing_is_refused():
    with pytest.raises(ValueError, match=r"below 0\.600"):
        Network(Options(epsilon=0.6), SCHEMA)


def test_sampled_dots_and_their_gradient():
    pattern = Pattern(np.array([0, 0, 2]), np.array([1, 3, 0]), (3, 4))
    left, right = seeded(lambda: [torch.randn(rows, 5, dtype=torch.float64, requires_grad=True) for rows in (3, 4)])
    expected = (left @ right.T)[pattern.rows, pattern.columns]
    assert torch.allclose(pattern.dots(left, right), expected) and torch.allclose(
        pattern.sampled(left, right), expected
    )
    assert torch.autograd.gradcheck(pattern.dots, (left, right))
