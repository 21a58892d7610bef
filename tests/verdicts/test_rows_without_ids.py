import polars as pl
import pytest

import samewise
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.journal import Journal
from samewise.io.verdicts.renaming import carry_over

PEOPLE = pl.DataFrame(
    {
        "name": ["John Smith", "Jon Smith", "Wei Chen", "Ana Lopez"],
        "email": ["js@x.com", "js@x.com", "wc@y.com", "al@z.com"],
    }
)
# As release 0.1.0 made them for the two Smiths, with loaded_at 2026-01-01.
STORED = pl.DataFrame({"left": "row-7783146f91d067b0", "right": "row-e3d2e3d5279e58fb", "verdict": "different"})


def loaded(at):
    return PEOPLE.with_columns(loaded_at=pl.Series([at.format(n) for n in range(4)]))


def test_a_verdict_outlasts_a_change_in_an_ignored_column():
    first, second = samewise.dedupe(loaded("2026-01-01 10:0{}"), ignore="Loaded_At").duplicates["id"]
    verdicts = pl.DataFrame({"left": first, "right": second, "verdict": "different"})
    later = samewise.dedupe(loaded("2026-01-08 1{}:30"), ignore="loaded_at", decisions=verdicts)
    assert later.duplicates.is_empty() and "Warning" not in str(later)


@pytest.mark.parametrize("day", ["2026-01-01", "2026-01-08", "2026-03-01"])
def test_verdicts_under_ids_that_count_an_ignored_column_apply(day):
    clusters = samewise.dedupe(loaded(day), ignore="loaded_at", decisions=STORED)
    assert clusters.duplicates.is_empty()
    assert all(name in str(clusters) for name in clusters.records.filter(email="js@x.com")["id"])


def test_a_verdict_on_a_row_that_is_gone_passes_to_no_other():
    gone = samewise.read_graph(PEOPLE.head(2).with_columns(email=None)).ids
    verdicts = pl.DataFrame({"left": gone[0], "right": gone[1], "verdict": "different"})
    clusters = samewise.dedupe(loaded("x"), ignore="loaded_at", decisions=verdicts)
    assert clusters.duplicates.height == 2 and "were left out" in str(clusters)


def test_rows_that_differ_in_an_ignored_column_alone_keep_their_ids_in_any_order():
    rows = pl.DataFrame({"name": ["Ann"] * 3, "at": ["b", "a", None]})
    assert samewise.dedupe(rows, ignore="at").records.equals(samewise.dedupe(rows.reverse(), ignore="at").records)


def test_seeds_and_verdicts_of_align_may_have_either_id():
    left, right = loaded("2026-01-01"), PEOPLE.with_row_index("id")
    for ignore in ((), "loaded_at"):
        pair = {"left": samewise.read_graph(left.tail(1), ignore=ignore).ids[0], "right": 2}
        for given in {"seeds": pl.DataFrame(pair)}, {"decisions": pl.DataFrame(pair | {"verdict": "same"})}:
            matches = samewise.align(left, right, ignore="loaded_at", **given).matches
            assert matches.filter(left_label="Ana Lopez")["right_label"].to_list() == ["Wei Chen"]


def test_join_finds_the_rows_whatever_align_ignored(tmp_path, run):
    left, right, links = (tmp_path / f"{name}.csv" for name in ("left", "right", "links"))
    loaded("2026-01-01").with_columns(batch=pl.lit("b7")).write_csv(left)
    loaded("2026-02-0{}").write_csv(right)
    ignore = "--ignore", "batch", "--ignore", "loaded_at"
    assert run("align", left, right, *ignore, "-o", links).code == 0
    told, untold = run("join", left, right, links, *ignore), run("join", left, right, links)
    assert (told.out, told.out.count("b7"), "pairs: 4" in told.err) == (untold.out, 4, True)
    merged = samewise.join(left, right, links).graph.ids
    assert all(f"urn:samewise:left:{name}" in merged for name in pl.read_csv(links)["left"])


def test_a_review_carries_verdicts_over_to_the_current_ids(tmp_path):
    STORED.write_csv(path := tmp_path / "verdicts.tsv", separator="\t")
    graph = samewise.read_graph(loaded("2026-01-01"), ignore="loaded_at")
    for _ in range(2):
        carry_over(Journal(path), graph, graph)
    verdicts = read_verdicts(path)
    assert (verdicts.rows.height, verdicts.pairs.height) == (3, 1)
    later = samewise.dedupe(loaded("10:0{}"), ignore="loaded_at", decisions=path)
    assert later.duplicates.is_empty() and "Warning" not in str(later)
