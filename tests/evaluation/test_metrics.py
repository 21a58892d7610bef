import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samewise.explain.evaluation.metrics import evaluate

LINKS = """\
left\tright\trank\tconfidence\tdecision
a1\tb1\t1\t0.9500\tmatch
a2\tb9\t1\t0.9000\tmatch
a2\tb2\t2\t0.1000\tno
a3\tb3\t1\t0.4000\treview
a4\t\t1\t0.0000\tno
a5\tb5\t1\t1.0000\tmatch
a6\tb4\t1\t0.6000\tmatch
"""
GOLD = "left\tright\na1\tb1\na2\tb2\na3\tb3\na4\tb4\n"


@pytest.fixture
def scored(run, tmp_path):
    def scored(links, gold, *options):
        (tmp_path / "links.tsv").write_text(links)
        (tmp_path / "gold.tsv").write_text(gold)
        outcome = run("evaluate", tmp_path / "links.tsv", tmp_path / "gold.tsv", *options)
        return dict(line.split("\t") for line in outcome.out.splitlines()), outcome

    return scored


def test_every_measure_of_a_worked_example(scored):
    figures, outcome = scored(LINKS, GOLD)
    assert figures == {
        "metric": "value",
        "precision": "0.3333",
        "recall": "0.2500",
        "f1": "0.2857",
        "hits1": "0.5000",
        "hits10": "0.7500",
        "mrr": "0.6250",
        "ece": "0.5125",  # (|0.95 - 1 + 0.9| + |0.4 - 1| + 0.6) / 4
        "gold": "4",
        "correct": "1",
        "wrong": "2",
        "missed": "3",
        "unjudged": "1",
    }
    assert outcome.code == 0
    assert "the gold names neither end: 1" in outcome.err
    assert "Warning" not in outcome.err


@pytest.mark.parametrize(("gold", "options"), [(GOLD, ["--complete"]), (GOLD + "a5\t\n", [])])
def test_the_gold_can_say_that_there_is_no_partner(scored, gold, options):
    figures, _ = scored(LINKS, gold, *options)
    assert (figures["precision"], figures["recall"], figures["unjudged"]) == ("0.2500", "0.2500", "0")


def test_plain_pairs_are_all_matches_and_have_no_calibration(scored):
    figures, _ = scored(GOLD + "a1\tb1\n", GOLD)
    assert (figures["f1"], figures["correct"], figures["ece"]) == ("1.0000", "4", "nan")


def test_only_the_matches_of_a_links_file_serve_as_gold(scored):
    figures, _ = scored(LINKS, LINKS)
    assert (figures["f1"], figures["gold"]) == ("1.0000", "4")


@pytest.mark.parametrize(
    ("gold", "warning"),
    [
        (GOLD.replace("left\tright", "right\tleft"), "The sides seem swapped"),
        (GOLD.replace("\tb", "\tB-"), "No right id of the gold appears in the links: the gold has 'B-1'"),
        (GOLD.replace("\na", "\nA-"), "No left id of the gold appears"),
    ],
)
def test_a_mix_up_is_pointed_out(scored, gold, warning):
    figures, outcome = scored(LINKS, gold)
    assert (figures["correct"], outcome.code) == ("0", 0)
    assert warning in outcome.err


def test_swapped_sides_are_seen_when_both_use_the_same_ids():
    pairs = [("1", "2"), ("2", "3"), ("3", "1")]
    assert "swapped" in evaluate(pairs, [pair[::-1] for pair in pairs]).warnings[0]
    assert evaluate([("1", "1")], [("1", "1")]).warnings == ()


def test_an_empty_gold_is_refused_but_empty_links_score_nothing(scored):
    _, outcome = scored(LINKS, "left\tright\n")
    assert outcome.code == 2
    assert "gold.tsv: the gold holds no pair" in outcome.err
    assert scored("left\tright\n", GOLD)[0]["f1"] == "0.0000"


def test_without_ranks_the_confidence_orders_the_candidates():
    links = pl.DataFrame({"left": ["a", "a"], "right": ["x", "y"], "confidence": [0.2, 0.7]})
    assert evaluate(links, [("a", "x")]).mrr == 0.5


candidate = st.tuples(st.sampled_from("uvwxyz"), st.integers(0, 20), st.sampled_from(["match", "review", "no"]))
candidates = st.dictionaries(
    st.sampled_from("abcde"), st.lists(candidate, min_size=1, unique_by=lambda c: c[0]), min_size=1
)


@given(candidates, st.sets(st.tuples(st.sampled_from("abcdef"), st.sampled_from("uvwxyz")), min_size=1))
def test_agrees_with_a_plain_version(lists, gold):
    rows = [
        (left, right, rank, twentieths / 20, decision)
        for left, listed in lists.items()
        for rank, (right, twentieths, decision) in enumerate(listed, 1)
    ]
    lefts, rights = ({pair[end] for pair in gold} for end in (0, 1))
    judged = [row for row in rows if row[0] in lefts or row[1] in rights]
    matches = {row[:2] for row in judged if row[4] == "match"}
    best = [min((row[2] for row in rows if row[0] == left and row[:2] in gold), default=math.inf) for left in lefts]
    firsts, gaps = [row for row in judged if row[2] == 1], [0.0] * 10
    for row in firsts:
        gaps[min(int(row[3] * 10), 9)] += row[3] - (row[:2] in gold)

    found = evaluate(pl.DataFrame(rows[::-1], ["left", "right", "rank", "confidence", "decision"], orient="row"), gold)
    assert (found.correct, found.wrong, found.missed) == (len(matches & gold), len(matches - gold), len(gold - matches))
    assert found.hits1 == best.count(1) / len(lefts)
    assert found.mrr == pytest.approx(sum(1 / rank for rank in best) / len(lefts))
    assert found.ece == pytest.approx(sum(map(abs, gaps)) / len(firsts) if firsts else math.nan, nan_ok=True)
