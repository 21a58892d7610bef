"""PARIS against plain loops over its equations, and as users call it."""

import random
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from synthetic import matched, true_links, two_tables, write_graphs

import samewise
from samewise.core.dense import Embedding
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.papers.methods.paris import prase, reasoner
from samewise.score.problem import Problem


def random_graph(side):
    """Both sides keep most facts of one world, under their own names."""
    world, own = random.Random(1), random.Random(side)
    values = [(f"{n:02}", f"{side}{kind}", f"{kind}{world.randrange(size)}") for n in range(40) for kind, size in SIZES]
    edges = [(f"{world.randrange(40):02}", f"{side}r{n % 3}", f"{world.randrange(40):02}") for n in range(90)]
    frames = (
        pl.DataFrame([row for row in rows if own.random() < 0.7], schema=columns, orient="row")
        for rows, columns in ((values, ["entity", "attribute", "value"]), (edges, ["head", "relation", "tail"]))
    )
    return Graph.from_triples(side, *frames, ids=[f"{n:02}" for n in range(40)])


SIZES = ("name", 200), ("town", 12), ("sex", 2)


def plain_facts(graph):
    stated = {*graph.attributes.select("entity", "attribute", "value").rows(), *graph.relations.rows()}
    return [*stated, *((y, f"{r}⁻¹", x) for x, r, y in stated)]


def plain_paris(left, right, rounds, smoothing):
    sides = plain_facts(left), plain_facts(right)
    sizes = Counter(r for facts in sides for _, r, _ in facts)
    fun = {r: len({x for facts in sides for x, s, _ in facts if s == r}) / sizes[r] for r in sizes}
    literals = set(left.attributes["value"]) & set(right.attributes["value"])
    matches = {}
    for done in range(rounds):
        same = defaultdict(float, {(value, value): 1.0 for value in literals} | matches)
        met = [(a, b) for a in sides[0] for b in sides[1] if same.get((a[0], b[0]))]
        shared, totals = Counter(), Counter()
        for (x, r, y), (x2, s, y2) in met:
            shared[r, s] += same[x, x2] * same[y, y2]
        for side, facts in enumerate(sides):
            p = Counter()
            for pair, value in same.items():
                p[pair[side]] += value
            for x, r, y in facts:
                totals[r] += p[x] * p[y]
        doubt = defaultdict(lambda: 1.0)
        for (x, r, y), (x2, s, y2) in met:
            shares = (shared[r, s] / (smoothing + totals[role]) for role in (r, s))
            r_in_s, s_in_r = (0.1, 0.1) if done < 2 else (share * (share >= 0.1) / 1.01 for share in shares)
            f = (1 - same[x, x2] * s_in_r * fun[r] / 1.01) * (1 - same[x, x2] * r_in_s * fun[s] / 1.01)
            if isinstance(y, int) and isinstance(y2, int) and max(r_in_s, s_in_r) >= 0.1 and 1 - f > 0.01:
                doubt[y, y2] *= f
        found = {pair: round(1 - f, 12) for pair, f in doubt.items()}
        kept = {pair: p for pair, p in found.items() if p >= 0.1}
        for end in (0, 1):
            kept = {a: p for a, p in kept.items() if p == max(q for b, q in kept.items() if a[end] == b[end])}
        matches = {a: p / max(sum(a[end] == b[end] for b in kept) for end in (0, 1)) for a, p in kept.items()}
    return found, matches


def as_dict(weighted):
    return dict(zip(zip(weighted.pairs.left, weighted.pairs.right, strict=True), weighted.values, strict=True))


def reasoned(left, right):
    none = Pairs.none((len(left), len(right)))
    state = reasoner.Reasoner(Problem(left, right, none, none))
    state.run("Reasoning")
    return state


@pytest.mark.parametrize("rounds", [1, 4])
def test_the_rounds_agree_with_plain_loops(rounds, monkeypatch):
    monkeypatch.setattr(reasoner, "ROUNDS", rounds)
    left, right = random_graph("a"), random_graph("b")
    state = reasoned(left, right)
    candidates, matches = plain_paris(left, right, rounds, state.smoothing)
    assert len(candidates) > len(matches) > 10
    assert as_dict(state.candidates) == pytest.approx(candidates)
    assert as_dict(state.matches) == pytest.approx(matches)


def test_structure_carries_matches_to_entities_without_values(tmp_path):
    result = samewise.align(*write_graphs(tmp_path, labelled=0.3), method="paris")
    assert matched(result) == {(f"urn:a:{n}", f"urn:b:{n}") for n in range(120)}


@pytest.mark.parametrize("rows", [3, 60])
def test_tables_small_and_large(rows):
    result = samewise.align(*two_tables(range(rows), range(rows)), method="paris")
    assert matched(result) == true_links(range(rows))
    assert "an equal value under postcode and postcode" in str(result.explain("L1"))


def test_twins_share_the_probability_unless_a_side_may_repeat():
    left, right = two_tables(range(30), range(30))
    left = pl.concat([left, left.head(1).with_columns(id=pl.lit("twin"))])
    links = samewise.align(left, right, method="paris").links.filter(right="R0")
    assert links.select("left", "decision").rows() == [("L0", "review"), ("twin", "review")]
    assert links["confidence"].to_list() == pytest.approx([0.5, 0.5], abs=0.01)
    assert {("L0", "R0"), ("twin", "R0")} <= matched(samewise.align(left, right, method="paris", cardinality="n:1"))


def test_a_value_that_thousands_share_makes_no_pairs():
    """Its column is mostly unique, so functionality alone would let it speak for four million."""
    left, right = (
        pl.DataFrame({"id": [f"{side}{n}" for n in range(6000)], "code": [*["none"] * 2000, *map(str, range(4000))]})
        for side in "LR"
    )
    state = reasoned(samewise.read_graph(left), samewise.read_graph(right))
    assert len(state.candidates.pairs) == len(state.matches.pairs) == 4000


def test_nothing_in_common_is_said(run, tmp_path):
    done = run("align", *write_graphs(tmp_path, labelled=0), "--method", "paris")
    assert done.code == 0 and "PARIS found no new match" in done.err and "\tmatch\t" not in done.out
    assert "Cardinality 1:1, assumed" in done.err


def test_prase_adds_the_embeddings_matches_and_keeps_those_of_paris():
    left, right = two_tables(range(30), range(30))
    unlike = pl.when(pl.col("id").is_in(["R7", "R8"])).then(pl.all().exclude("id") + "?").otherwise(pl.exclude("id"))
    state = reasoned(samewise.read_graph(left), samewise.read_graph(right.with_columns(unlike)))
    assert len(state.matches.pairs) == 28
    vectors = np.random.default_rng(0).normal(size=(30, 16)).astype(np.float32)
    prase.resume(state, [Embedding(vectors, vectors)])
    assert as_dict(state.matches) == pytest.approx({(n, n): 1 for n in range(30)}, abs=0.01)
