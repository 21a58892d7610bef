"""What verdicts teach about other pairs."""

import numpy as np
import polars as pl
import pytest
from synthetic import matched, people, table, true_links, two_tables, write_graphs

import samewise
from samewise.apps.web.review.board import Filter
from samewise.core.logistic import expit
from samewise.core.pairs import Pairs, unordered
from samewise.decide.clustering import agglomerate
from samewise.score.teaching.coarseness import fitted_coarseness
from samewise.score.teaching.expected_gain import expected_gain
from samewise.score.teaching.recalibration import Recalibration


def test_a_recalibration_finds_the_sign_that_the_method_missed_though_a_tenth_of_the_verdicts_is_wrong():
    chance = np.random.default_rng(0)
    log_odds, signs = chance.normal(size=2000), dict(zip("abc", chance.uniform(-1, 1, (3, 2000)), strict=True))
    truth = expit(log_odds - 0.5 + 3 * signs["a"])
    said = (chance.random(200) < truth[:200]) ^ (np.arange(200) % 10 == 0)
    recalibration = Recalibration.learned(log_odds, signs, np.arange(200), said)
    errors = [np.abs(expit(odds) - truth).mean() for odds in (log_odds, recalibration.corrected(log_odds, signs))]
    assert errors[1] < errors[0] / 2


def test_verdicts_that_bear_sure_pairs_out_move_next_to_nothing():
    chance = np.random.default_rng(0)
    log_odds, signs = chance.normal(size=500) * 6, {"a": chance.uniform(-1, 1, 500)}
    sure = np.flatnonzero(np.abs(log_odds) > 5)[:50]
    recalibration = Recalibration.learned(log_odds, signs, sure, log_odds[sure] > 0)
    assert np.abs(expit(recalibration.corrected(log_odds, signs)) - expit(log_odds)).max() < 0.02


@pytest.mark.parametrize("command", ["align", "dedupe"])
def test_ten_rejections_sink_the_other_ten_of_their_kind_and_no_more(decisions, command):
    """To this user, a person with a slip in the street is another customer."""
    records = people(200)
    left = table(records, range(200), "L")
    right = table(
        [record | {"street": record["street"] + "s" * (n < 20)} for n, record in enumerate(records)],
        range(200),
        "R",
        slips=False,
    )
    right = right.with_columns(town=pl.col("town") + pl.lit("e"))
    decisions.write_text("left\tright\tverdict\n" + "".join(f"L{n}\tR{n}\tdifferent\n" for n in range(10)))

    def found(path):
        if command == "align":
            return {int(name[1:]) for name, _ in matched(samewise.align(left, right, decisions=path))}
        return {int(name[1:]) for name in samewise.dedupe(pl.concat([left, right]), decisions=path).duplicates["id"]}

    assert found(None) == set(range(200))
    assert found(decisions) == set(range(20, 200))


def test_a_verdict_that_settles_a_rival_too_is_worth_most():
    rows = [(0, 0, 0.45), (0, 1, 0.45), (1, 2, 0.45), (2, 3, 0.2), (3, 4, 0.99)]
    gains = expected_gain(pl.DataFrame(rows, ["left", "right", "confidence"], orient="row"), ["left", "right"], 0.5)
    assert gains[0] == gains[1] > gains[2] > gains[3] > gains[4] > 0


def test_verdicts_recalibrate_a_later_align(decisions):
    """The gold says that all pairs with a slip in the street are strangers."""
    records = people(120)
    left, right = table(records, range(120), "L"), table(records, range(120), "R", slips=True)
    same = left["street"] == right["street"]
    rows = [f"L{n}\tR{n}\t{'same' if same[n] else 'different'}\n" for n in range(60)]
    decisions.write_text("left\tright\tverdict\n" + "".join(rows))
    before, after = (samewise.align(left, right, decisions=path) for path in (None, decisions))
    assert "recalibrated on 60 verdicts" in str(after)
    unseen = pl.col("left").str.slice(1).cast(int) >= 60
    doubt = [(1 - result.matches.filter(unseen)["confidence"]).sum() for result in (before, after)]
    assert doubt[1] > 1.5 * doubt[0]


def test_verdicts_become_anchors_without_a_restart(desk_for, tmp_path):
    desk = desk_for(*write_graphs(tmp_path, count=60, labelled=0))
    assert desk.board.matches == 0
    for n in range(20):
        desk.judge(f"urn:a:{n}", f"urn:b:{n}", "same")
    desk.relearn()
    matches = desk.board.standing.pairs.filter(decision="match")
    assert (matches["left"].str.replace(":a:", ":b:") == matches["right"]).sum() > 50


def review(desk, count, is_same):
    """Go through the queue, and give the pairs that were asked about as second partners."""
    seconds = []
    for _ in range(count):
        row = desk.overview(Filter(), 1)["rows"][0]
        pair = row["left"], row["right"]
        seconds += [pair] * bool(desk.pair(*pair)["question"])
        desk.judge(*pair, "same" if is_same(*pair) else "different")
        desk.relearn()
    return seconds


@pytest.mark.parametrize("swapped", [False, True])
def test_a_few_second_partners_overturn_a_guessed_cardinality(namesakes, desk_for, decisions, swapped):
    """PARIS always guesses 1:1."""
    sources = namesakes[::-1] if swapped else namesakes
    desk = desk_for(*sources, method="paris")
    assert desk.board.matches == 60
    assert 1 <= len(review(desk, 10, lambda *_: True)) <= 3
    assert desk.board.matches == 100
    later = samewise.align(*sources, method="paris", decisions=decisions)
    assert len(matched(later)) == 100 and later.links.equals(desk.links().links)
    assert "Verdicts give some entities several partners" in str(later)


@pytest.mark.parametrize(("cardinality", "asked"), [("auto", 3), ("1:1", 0)])
def test_second_partners_are_asked_about_no_longer_than_needed(namesakes, desk_for, cardinality, asked):
    desk, partnered = desk_for(*namesakes, method="paris", cardinality=cardinality), set()

    def is_first(left, _):
        return left not in partnered and not partnered.add(left)

    assert len(review(desk, 9, is_first)) == asked
    assert desk.board.matches == 60 + 9 - asked


def test_the_verdict_that_contradicts_the_rest_is_named_and_obeyed(verdicts):
    rows = [f"L{n} R{n} {'different' if n == 7 else 'same'}" for n in range(15)]
    result = samewise.align(*two_tables(range(60), range(60)), decisions=verdicts(*rows))
    assert "contradict the rest, and hold until you change them: 'L7' and 'R7' (different)." in str(result)
    assert matched(result) == true_links(set(range(60)) - {7})


def test_same_on_two_records_joins_their_clusters_as_far_as_other_verdicts_allow(verdicts):
    records = people(60)
    parts = table(records, range(20), "B").drop("town"), table(records, range(20), "C").drop("postcode")
    frame = pl.concat([table(records, range(60), "A"), *parts], how="diagonal")

    def size(*rows):
        return samewise.dedupe(frame, decisions=verdicts(*rows)).records.filter(id="A2")["cluster_size"].item()

    assert size("A2 A3 same") == 6 > size("A2 A3 same", "B2 B3 different") >= 2


@pytest.mark.parametrize("said", [True, False])
def test_verdicts_on_thinly_linked_groups_decide_the_other_such_groups(said):
    """Forty groups of six. Two likely pairs link each even group to the next, and five such links are judged."""
    a, b = np.triu_indices(6, 1)
    starts, cores = np.arange(0, 240, 6)[:, None], np.repeat(np.arange(0, 240, 6, dtype=np.int32), 6)
    bridges = (starts[::2] + np.array([0, 1])).ravel()
    pairs = unordered(np.append(starts + a, bridges), np.append(starts + b, bridges + 6), 240)
    chance, judged = np.full(len(pairs), 0.95), unordered(bridges[:10:2], bridges[:10:2] + 6, 240)
    coarseness = fitted_coarseness(pairs, chance, cores, *(judged, Pairs.none(pairs.shape))[:: 1 if said else -1])
    assert len(set(agglomerate(cores, pairs, chance, None, coarseness=coarseness))) == (20 if said else 40)
