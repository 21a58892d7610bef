import random

import polars as pl
import pytest
from synthetic import matched, people, table, true_links, two_tables, word

import samewise
from samewise.apps.demo import SAMPLES


@pytest.mark.parametrize(
    ("lefts", "rights"),
    [(range(8), range(2, 10)), (range(400), range(200, 600)), (range(1960, 2010), range(2000))],
    ids=["eight by eight", "half overlap", "fifty by thousands"],
)
def test_finds_the_shared_rows_and_no_others(lefts, rights):
    assert matched(samewise.align(*two_tables(lefts, rights))) == true_links(set(lefts) & set(rights))


@pytest.mark.parametrize(("left_count", "right_count"), [(8, 8), (50, 2000), (600, 600)])
def test_strangers_do_not_match_and_the_summary_says_why(left_count, right_count):
    result = samewise.align(*two_tables(range(left_count), range(left_count, left_count + right_count)))
    assert result.matches.is_empty()
    assert "Nothing matched: " in str(result)
    assert result.unmatched.height == left_count + right_count


def test_one_row_a_side():
    assert matched(samewise.align(*two_tables([0], [0]))) == true_links([0])


def test_sources_without_a_common_letter_have_no_candidates():
    result = samewise.align(pl.DataFrame({"id": ["a"], "name": ["xxx"]}), pl.DataFrame({"id": ["a"], "name": ["yyy"]}))
    assert result.links.select("left", "right", "rank", "confidence", "decision").rows() == [("a", None, 1, 0.0, "no")]
    assert "shares a word" in str(result)
    assert "no candidate" in str(result.explain("a"))


def test_columns_are_paired_by_their_values_also_when_joined():
    left, right = two_tables(range(200), range(100, 300))
    right = right.select("id", a=pl.format("{}, {}", "surname", "given"), b="born", c="street", d="postcode")
    result = samewise.align(left, right)
    assert matched(result) == true_links(range(100, 200))
    assert "given+surname=a" in str(result)
    assert "born=b" in str(result)


def test_swapped_columns_count_as_similar():
    left, right = two_tables(range(100), range(100))
    swapped = left.filter(id="L5").with_columns(id=pl.lit("R5"), given="surname", surname="given")
    result = samewise.align(left, pl.concat([right.filter(pl.col("id") != "R5"), swapped]))
    assert ("L5", "R5") in matched(result)
    assert "different" not in [fact.kind for fact in result.explain("L5").pair.facts]


@pytest.mark.parametrize("first_relative", [200, 300], ids=["some beside the person", "none beside the person"])
def test_relatives_at_one_address_go_to_review(first_relative):
    records = people(1000)
    kin = [
        record | {"given": other["given"], "born": other["born"] if n % 10 else None}
        for n, (record, other) in enumerate(zip(records[:500], records[500:], strict=True))
    ]
    right = pl.concat([table(records, range(300), "R", slips=True), table(kin, range(first_relative, 450), "K")])
    left = table(records, range(500), "L").rename({"given": "given_name"})
    result = samewise.align(left, right.rename({"given": "given_name"}))
    assert len(matched(result) - true_links(range(300))) <= 5
    assert len(matched(result) & true_links(range(300))) >= 290
    assert result.links.filter(pl.col("right").str.starts_with("K"), decision="review").height >= 120
    assert "look-alikes" in str(result)


def test_people_who_moved_still_match():
    records = people(600)
    moved = [
        record | {part: other[part] for part in ("street", "town", "postcode") if n % 3 == 0}
        for n, (record, other) in enumerate(zip(records[:300], records[300:], strict=True))
    ]
    result = samewise.align(table(records, range(300), "L"), table(moved, range(300), "R"))
    assert matched(result) == true_links(range(300))


def test_a_figure_in_a_name_tells_a_version_from_the_next():
    chance = random.Random(0)
    titles = [f"{word(chance)} {word(chance)}" for _ in range(40)]
    left = {f"{n}-{v}": f"{title} {v}.0 for windows" for n, title in enumerate(titles) for v in (7, 8)}
    right = {f"{n}-{v}": f"{title} v{v} win" for n, title in enumerate(titles) for v in (7, 8, 9)}
    result = samewise.align(*(pl.DataFrame({"id": list(side), "name": side.values()}) for side in (left, right)))
    assert matched(result) == {(key, key) for key in left}


def test_coordinates_tell_namesakes_apart():
    chance = random.Random(0)
    names = [word(chance) for _ in range(30)] * 2
    left = pl.DataFrame({"id": [f"L{n}" for n in range(60)], "name": names}).with_columns(
        lat=pl.Series([chance.uniform(-60, 60) for _ in names]),
        lon=pl.Series([chance.uniform(-170, 170) for _ in names]),
    )
    right = left.select(
        pl.col("id").str.replace("L", "R"), "name", Latitude=pl.col("lat") + 0.02, Longitude=pl.col("lon") - 0.02
    )
    assert matched(samewise.align(left, right)) == true_links(range(60))


def test_twins_share_the_probability_and_go_to_review(products):
    result = samewise.align(*products)
    twins = result.links.filter(pl.col("left").is_in(["025", "026"]))
    assert twins["decision"].to_list() == ["review"] * 4
    assert twins["confidence"].n_unique() == 1
    assert 0.3 < twins["confidence"][0] <= 0.5
    evaluation = samewise.evaluate(result, SAMPLES / "products-gold.tsv", complete=True)
    assert evaluation.precision == 1
    assert evaluation.recall > 0.88


def repeated(frame, times):
    return pl.concat(frame.with_columns(id=pl.col("id") + f"-{n}") for n in range(times))


@pytest.mark.parametrize(("left_times", "right_times", "found"), [(3, 1, "n:1"), (1, 3, "1:n"), (2, 2, "n:m")])
def test_finds_out_which_side_repeats(left_times, right_times, found):
    left, right = two_tables(range(120), range(30, 150))
    result = samewise.align(repeated(left, left_times), repeated(right, right_times))
    assert f"Cardinality {found}, found" in str(result)
    assert matched(result) == {
        (f"L{n}-{a}", f"R{n}-{b}") for n in range(30, 120) for a in range(left_times) for b in range(right_times)
    }


def test_one_to_one_leaves_repeats_open():
    left, right = two_tables(range(60), range(60))
    result = samewise.align(repeated(left, 2), right, cardinality="1:1")
    assert result.matches.is_empty()
    assert result.links.filter(decision="review").height == 120


@pytest.mark.parametrize(
    "respelled",
    [
        pl.col("born").str.to_date().dt.strftime("%d.%m.%Y"),
        pl.col("born").str.to_date().dt.strftime("%m/%d/%Y"),
        pl.col("born").str.to_date().dt.strftime("%-d %B %Y"),
        pl.col("born").str.to_date().dt.strftime("%b %-d, %Y"),
        pl.col("born").str.to_date().dt.strftime("%Y%m%d"),
        pl.col("born") + "T00:00:00Z",
        pl.col("fee").str.replace(".", ",", literal=True),
        ("$" + pl.col("fee") + "0").alias("fee"),
        pl.col("surname").str.to_uppercase(),
        pl.col("street").str.replace_all(" ", "\u00a0 "),
    ],
    ids=str,
)
def test_other_spellings_give_the_same_links(respelled):
    fee = (pl.col("postcode").cast(pl.Int32) / 8 + 0.3).round(1).cast(pl.String)
    left, right = (side.with_columns(fee=fee) for side in two_tables(range(60), range(20, 80)))
    clean, other = (samewise.align(left, side).links[:, :5] for side in (right, right.with_columns(respelled)))
    assert other.equals(clean)


def test_an_ambiguous_date_order_follows_the_other_side_and_is_named():
    early = pl.col("born").str.to_date().dt.day() <= 12
    left, right = two_tables(range(100), range(100))
    right = right.filter(early).with_columns(pl.col("born").str.to_date().dt.strftime("%m/%d/%Y"))
    result = samewise.align(left, right)
    assert "born can be read in two ways" in str(result)
    assert "month first" in str(result)
    assert ("same", "born") in [(fact.kind, fact.about) for fact in result.explain("L" + right["id"][0][1:]).pair.facts]


def test_equal_row_ids_are_no_evidence():
    left, right = two_tables(range(30), range(30))
    renamed = right.with_columns(id=left["id"].reverse())
    assert matched(samewise.align(left, renamed)) == {(f"L{n}", f"L{29 - n}") for n in range(30)}


def test_many_identical_rows_match_nothing():
    rows = pl.DataFrame({"id": [f"n{n}" for n in range(3000)], "name": "same old thing"})
    assert samewise.align(rows, rows).matches.is_empty()


def test_a_huge_cell_changes_no_other_link():
    left, right = two_tables(range(40), range(40))
    huge = left.with_columns(note=pl.when(id="L3").then(pl.lit("lorem ipsum " * 100_000)))
    assert matched(samewise.align(huge, right)) >= true_links(set(range(40)) - {3})


def test_the_parts_of_a_price_or_a_date_are_no_shared_words():
    left = pl.DataFrame({"id": ["a"], "name": ["Acme kettle 1.75"], "price": ["19.90"], "since": ["2020-11-05"]})
    right = pl.DataFrame({"id": ["b"], "name": ["kettle, 1.75, red"], "price": ["24.90"], "since": ["2018-11-23"]})
    lines = str(samewise.align(left, right).explain("a", "b")).splitlines()
    assert [line.split()[-2:] for line in lines if "same words" in line] == [["kettle,", "1.75"]]
