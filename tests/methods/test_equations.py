"""Each layer and the loss against a plain loop over the paper's equations, values and gradients alike."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from samewise.papers.methods.attrgnn.networks import Edges, NameChannel, StructureChannel, Triples, ValueChannel
from samewise.papers.methods.attrgnn.training import MarginLoss, Seeds, nearest_negatives
from samewise.papers.methods.neural.devices import seeded

ENTITIES = 7  # the last one has no edges, no attributes and no name
LINKS = [(0, 1), (1, 0), (0, 1), (1, 2), (2, 2), (3, 4), (5, 3)]  # with a repeat, a reverse and a loop
EDGES = Edges(*np.array(LINKS).T, ENTITIES)


def triples(values):
    rows = np.array([(0, 0, 0), (0, 1, 0), (0, 2, 3), (1, 1, 1), (3, 0, 2), (3, 2, 4), (5, 2, 1)])
    return Triples(*rows.T, np.random.default_rng(1).normal(size=(values, 6)).astype(np.float32), 3)


def mean(vectors, with_self):
    rows = []
    for entity in range(ENTITIES):
        around = {b if a == entity else a for a, b in LINKS if entity in (a, b)} - {entity}
        members = [vectors[other] for other in around | ({entity} if with_self else set())]
        rows.append(sum(members) / len(members) if members else torch.zeros_like(vectors[0]))
    return torch.stack(rows)


def encoded(channel, facts):
    layer, rows, attention = channel.encoder, [], []
    for entity, start in enumerate(channel.entities):
        own = [(a, v) for e, a, v in zip(facts.entity, facts.attribute, facts.value, strict=True) if e == entity]
        logits = [functional.leaky_relu(layer.attend @ torch.cat([start, layer.attributes[a]]), 0.2) for a, _ in own]
        total = start
        for (a, v), logit in zip(own, logits, strict=True):
            attention.append(logit.exp() / sum(other.exp() for other in logits))
            joined = torch.cat([layer.attributes[a], torch.tensor(facts.features[v] - facts.features.mean(axis=0))])
            total = total + attention[-1] * (joined @ layer.weight)
        rows.append(functional.elu(total))
    return torch.stack(rows), torch.stack(attention)


def assert_agree(fast, plain, parameters):
    torch.testing.assert_close(fast, plain, atol=1e-5, rtol=1e-4)
    parameters, direction = list(parameters), seeded(lambda: torch.randn(plain.shape))
    gradients = (torch.autograd.grad(output, parameters, direction) for output in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("aggregate", [True, False])
@pytest.mark.parametrize("values", [5, 40], ids=["few values", "many values"])
def test_value_channel(values, aggregate):
    facts = triples(values)
    channel = seeded(lambda: ValueChannel(facts, EDGES, aggregate=aggregate))
    hidden, attention = encoded(channel, facts)
    torch.testing.assert_close(channel.encoder.attention(channel.entities), attention)
    if aggregate:
        hidden = hidden + channel.second(mean(hidden, with_self=True))
    assert_agree(channel(), functional.normalize(hidden), channel.parameters())


def test_attention_survives_huge_logits():
    channel = seeded(lambda: ValueChannel(triples(5), EDGES))
    channel.encoder.attend.data *= 1e5
    assert channel.encoder.attention(channel.entities).sum().item() == pytest.approx(4)


def test_structure_channel():
    channel = seeded(lambda: StructureChannel(EDGES))
    plain = channel.second(mean(mean(channel.entities, with_self=True).relu(), with_self=True))
    assert_agree(channel(), functional.normalize(plain), channel.parameters())


def test_name_channel():
    names = Triples(np.arange(6), np.zeros(6, int), np.array([0, 1, 2, 0, 3, 4]), triples(5).features, 1)
    channel = seeded(lambda: NameChannel(names, EDGES))
    start = torch.cat([torch.tensor(names.features[names.value]), torch.zeros(1, 6)])
    hidden = channel.first(mean(start, with_self=False)).relu() + channel.residual(start)
    assert_agree(channel(), hidden + channel.second(mean(hidden, with_self=False)), channel.parameters())


def test_loss_with_nearest_negatives():
    pairs, sides = [(0, 3), (5, 1), (5, 2), (9, 9)], (range(40), range(40, 90))
    seeds = Seeds(*np.array(pairs).T, (40, 50))
    vectors = seeded(lambda: 2 * torch.randn(90, 8)).requires_grad_()
    true = {ends for a, b in pairs for ends in ((a, b + 40), (b + 40, a))}

    def distance(a, b):
        return (vectors[a] - vectors[b]).norm()

    terms = []
    for anchor, partner in true:
        nearest = sorted(sides[partner >= 40], key=lambda other: distance(partner, other).item())[:26]
        for negative in (other for other in nearest if (anchor, other) not in true):
            terms.append((distance(anchor, partner) - distance(anchor, negative) + 1).relu())
    loss = MarginLoss(seeds, nearest_negatives(seeds, vectors.numpy(force=True), euclidean=True))
    assert 0 < sum(term == 0 for term in terms) < len(terms)
    assert_agree(loss(vectors), sum(terms) / len(terms), [vectors])


def test_equal_vectors_give_a_finite_gradient():
    seeds, vectors = Seeds(np.array([0]), np.array([0]), (3, 3)), torch.ones(6, 4, requires_grad=True)
    loss = MarginLoss(seeds, nearest_negatives(seeds, vectors.numpy(force=True), euclidean=True))(vectors)
    assert loss.item() == 1
    assert not torch.autograd.grad(loss, vectors)[0].any()


def test_training_needs_only_pytorch_numpy_and_scipy():
    script = (
        "import sys, torch, numpy, scipy.sparse; before = set(sys.modules);"
        "import samewise.papers.methods.attrgnn.training;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - set(sys.stdlib_module_names))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) - {"torch", "numpy", "scipy"} == {"samewise"}
