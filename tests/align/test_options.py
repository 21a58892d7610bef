import polars as pl
import pytest
from synthetic import matched, true_links, two_tables

import samewise


@pytest.fixture(scope="module")
def tables():
    return two_tables(range(40), range(10, 50))


def decisions(folder, *rows):
    path = folder / "decisions.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in [("left", "right", "verdict"), *rows]))
    return path


def test_a_seed_holds_against_the_data_and_shuts_out_its_rivals(tables):
    result = samewise.align(*tables, seeds=[("L20", "R21")])
    assert matched(result) == true_links(set(range(10, 40)) - {20, 21}) | {("L20", "R21")}
    assert result.links.filter(left="L20").select("confidence", "decision").rows() == [(1.0, "match")]


def test_verdicts_are_obeyed_and_the_last_one_holds(tables, tmp_path):
    path = decisions(
        tmp_path,
        ("L11", "R11", "different"),
        ("L12", "R12", "unsure"),
        ("L13", "R13", "different"),
        ("L13", "R13", "undo"),
        ("L0", "R45", "same"),
        ("gone", "R14", "same"),
    )
    result = samewise.align(*tables, decisions=path, seeds=[("L11", "R11")], top=10)
    assert matched(result) == true_links(set(range(10, 40)) - {11, 12}) | {("L0", "R45")}
    assert result.links.filter(left="L11", right="R11").is_empty()
    assert result.links.filter(left="L12", right="R12")["decision"].to_list() == ["review"]
    assert "1 of 4 verdicts name an entity that is not in the sources" in str(result)
    assert "decisions file says that they differ" in str(result.explain("L11", "R11"))


def test_top_limits_the_rows_and_ranks_follow_confidence(tables):
    links = samewise.align(*tables, top=3).links
    by_left = links.group_by("left").agg("rank", falling=(pl.col("confidence").diff().fill_null(0) <= 0).all())
    assert by_left["rank"].to_list() == [[1, 2, 3]] * 40
    assert by_left["falling"].all()


def test_precision_takes_the_most_matches_with_that_mean_confidence(products):
    everything = samewise.align(*products).matches["confidence"].sort(descending=True)
    wanted = (everything.mean() + everything.max()) / 2
    taken = samewise.align(*products, precision=wanted).matches["confidence"]
    assert 0 < len(taken) < len(everything)
    assert taken.mean() >= wanted
    assert everything.filter(everything >= everything[len(taken)]).mean() < wanted


@pytest.mark.parametrize(
    "options", [{"must_agree": "Postcode=zip"}, {"pair": "postcode=zip", "must_agree": "postcode"}]
)
def test_must_agree_rules_out_other_values_but_not_missing_ones(tables, options):
    left, right = tables
    code = pl.when(id="R15").then(pl.lit("0001")).when(pl.col("id") != "R16").then("postcode")
    right = right.with_columns(zip=code).drop("postcode")
    assert ("L15", "R15") in matched(samewise.align(left, right))
    assert matched(samewise.align(left, right, **options)) == true_links(set(range(10, 40)) - {15})


def test_pair_compares_columns_that_would_not_be_paired(tables):
    left, right = tables
    assert "town+street=born" in str(samewise.align(left, right, pair="town,street=born"))


def test_an_ignored_column_is_no_evidence(tables):
    assert "born" in str(samewise.align(*tables))
    result = samewise.align(*tables, ignore="born")
    assert "born" not in str(result) + str(result.explain("L20"))


def test_unmatched_lists_both_sides(tables):
    unmatched = samewise.align(*tables).unmatched
    assert set(unmatched.select("side", "id").rows()) == {
        *(("left", f"L{n}") for n in range(10)),
        *(("right", f"R{n}") for n in range(40, 50)),
    }


def test_pandas_frames_give_the_same_links(tables):
    left, right = tables
    assert samewise.align(left.to_pandas(), right).links.equals(samewise.align(left, right).links)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": [("L1", "R99")]}, "right has no entity 'R99'"),
        ({"seeds": [("R11", "L11")]}, "Swap the two columns"),
        ({"seeds": [("L11", "R11"), ("L11", "R12")], "cardinality": "1:1"}, "'L11' is given a second partner"),
        ({"pair": "given=nope"}, "no column or property 'nope'"),
        ({"must_agree": "nope"}, "no column or property 'nope'"),
        ({"cardinality": "2:2"}, "auto, 1:1"),
        ({"precision": 95}, "--precision is 95"),
        ({"top": 0}, "--top is 0"),
        ({"method": "magic"}, "default"),
        ({"device": "cpu"}, "takes no --device"),
    ],
)
def test_a_bad_option_is_named(tables, options, message):
    with pytest.raises(samewise.InputError, match=message):
        samewise.align(*tables, **options)
