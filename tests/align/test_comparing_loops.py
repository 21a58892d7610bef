"""The compiled comparisons and the scorer's arithmetic against plain versions."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import samewise
from samewise.compare.features import Comparer
from samewise.compare.records import Records
from samewise.compare.words import edit_similarities
from samewise.core.columns.texts import Texts
from samewise.core.logistic import expit, fit_logistic
from samewise.core.pairs import Pairs
from samewise.profile.values import Values
from samewise.score.network import ENDS, mean_log_odds
from samewise.score.scorer import current_scorer

WORDS = ["alpha", "brick", "cloud", "dingo", "fjord", "gypsy"]  # of which none is a slip of another
NAMES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4, unique=True), min_size=1, max_size=4)


def features_of(left, right):
    """Of all pairs, with the words' weights."""
    graphs = (
        samewise.read_graph(pl.DataFrame({"id": list("abcd")[: len(side)], "name": side})) for side in (left, right)
    )
    records = Records(Values.of(*graphs))
    pairs = Pairs.of(*np.indices((len(left), len(right))).reshape(2, -1), (len(left), len(right)))
    weights = dict(zip(records.words.spellings.series(), records.weights("words"), strict=True))
    return Comparer(records, []).compare(pairs).features, weights


@given(st.lists(st.text("abc", min_size=1, max_size=64) | st.just("ab" * 32), min_size=1, max_size=6))
def test_edit_similarities(strings):
    texts, ends = Texts.of(pl.Series(strings)), np.indices((len(strings),) * 2, np.int32).reshape(2, -1)
    expected = [OSA.normalized_similarity(a, b) for a in strings for b in strings]
    assert edit_similarities(texts, texts, *ends) == pytest.approx(expected, abs=1e-6)


@given(NAMES, NAMES)
def test_shared_and_unshared_words(left, right):
    features, weights = features_of(*([" ".join(words) for words in side] for side in (left, right)))

    def total(words, power=1):
        return sum(weights[word] ** power for word in words)

    for pair, (a, b) in enumerate((set(a), set(b)) for a in left for b in right):
        expected = {
            "words: cosine": total(a & b, 2) / np.sqrt(total(a, 2) * total(b, 2)),
            "words: contained": [total(a & b) / total(a), total(a & b) / total(b)],
            "names: matched": [total(a & b) / total(a), total(a & b) / total(b)],
            "names: unmatched": np.log1p([len(a - b), len(b - a)]),
            "values: mentioned in full": np.log1p([a <= b, b <= a]),
        }
        for name, values in expected.items():
            assert features[name][..., pair].astype(float) == pytest.approx(values, abs=2e-3), name


@pytest.mark.parametrize(
    ("left", "right", "unmatched"),
    [
        ("harbour services", "harbuor services", 0),
        ("international paper", "intl paper", 0),
        ("massachusetts institute of technology", "mit", 0),
        ("kxt 9343", "kxt9343", 0),
        ("route 66", "route 67", 1),
        ("model 145", "model 14", 1),
        ("galaxy s24+", "galaxy s24", 1),
    ],
)
def test_what_counts_as_the_same_word(left, right, unmatched):
    assert np.expm1(features_of([left], [right])[0]["names: unmatched"][0, 0]).round() == unmatched


@pytest.mark.parametrize("name", ["for_few", "for_many"])
def test_networks_give_the_same_bits_for_any_batch_and_are_near_exact_arithmetic(name):
    networks, chance, count = getattr(current_scorer(), name), np.random.default_rng(0), 1500
    rows = {
        name: chance.normal(centre, spread, count).astype(np.float16)
        for network in networks
        for name, centre, spread in zip(network.inputs, network.centre, network.spread, strict=True)
    }
    features = {name: row for name, row in rows.items() if not name.endswith(ENDS)}
    for name in {name.removesuffix(ENDS[0]) for name in rows if name.endswith(ENDS[0])}:
        features[name] = np.array([rows[name + end] for end in ENDS])
    together = mean_log_odds(networks, features, np.arange(count))
    assert together[::50].tolist() == [mean_log_odds(networks, features, np.array([n]))[0] for n in range(0, count, 50)]

    firsts, seconds = (zip(*(features[name][end] for name in networks[0].order), strict=True) for end in (0, 1))
    swapped = np.array([first > second for first, second in zip(firsts, seconds, strict=True)])
    rows |= {
        name + end: np.where(swapped, values[1 - side], values[side])
        for name, values in features.items()
        for side, end in enumerate(ENDS * (values.ndim - 1))
    }
    exact = []
    for network in networks:
        values = (np.array([rows[name] for name in network.inputs], float).T - network.centre) / network.spread
        for number, (weights, biases) in enumerate(network.layers):
            values = (values.clip(0) if number else values) @ weights.T / 256 + biases
        exact.append(values[:, 0])
    assert np.abs(together - np.mean(exact, axis=0)).mean() < 0.1


def test_the_logistic_fitter_finds_the_weights_that_made_the_data_and_keeps_its_bounds():
    chance = np.random.default_rng(0)
    cases = chance.normal(size=(20_000, 3))
    labels = chance.random(20_000) < expit(cases @ [2, -1, 0] + 1)
    assert fit_logistic(cases, labels, np.ones(3), offset=1.0)[0] == pytest.approx([2, -1, 0], abs=0.07)
    assert fit_logistic(cases, labels, np.ones(3), offset=1.0, least=0.0)[0][1] == 0
