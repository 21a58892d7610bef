"""`ask`: the sheet, its way back as a decisions file, and the advice that leads to it."""

import csv
import random
import shlex

import polars as pl
import pytest
from synthetic import matched, people, table, two_tables, write_graphs

import samewise

PEOPLE = people(150)


def twins(count):
    """Nothing tells R0 from R1, R2 from R3 and so on, for the first `count` of them."""
    records = [PEOPLE[n - n % 2 * (n < count)] for n in range(100)]
    return table(records, [*range(0, count, 2), *range(count, 100)], "L"), table(records, range(100), "R")


def saved(folder, *frames):
    paths = [folder / f"source {n}.csv" for n in range(len(frames))]
    for frame, path in zip(frames, paths, strict=True):
        frame.write_csv(path)
    return paths


def answered(sheet, is_same):
    return sheet.with_columns(verdict=pl.Series(["same" if is_same(*row[:2]) else "different" for row in sheet.rows()]))


def test_the_sheet_shows_both_records_and_comes_back_from_a_spreadsheet_half_filled(run, tmp_path):
    left, right = two_tables(range(60), range(60))
    left = left.with_columns(id=pl.col("id").str.slice(1).str.zfill(3), note=pl.lit("=1+1, or\nmore"))
    sources = saved(tmp_path, left, right.rename({"surname": "family name, last"}))
    done = run(
        "ask", *sources, "--decisions", tmp_path / "none yet.tsv", "-n", 6, "-o", sheet := tmp_path / "sheet.csv"
    )
    assert done.code == 0 and "Questions: 6." in done.err
    header, *rows = csv.reader(sheet.open(newline=""))
    assert header[:7] == [
        "left",
        "right",
        "verdict",
        "left: given",
        "right: given",
        "left: surname",
        "right: family name, last",
    ]
    assert len(rows) == 6 and {row[2] for row in rows} == {""} and rows[0][-1] == "'=1+1, or\nmore"
    assert rows[0][3] == left.filter(id=rows[0][0])["given"].item()

    rejected = rows[0][0], rows[0][1]
    rows[0][2] = "Different "
    with sheet.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([header, *([str(int(row[0])), *row[1:]] for row in rows)])
    result = samewise.align(*sources, decisions=sheet, top=10)
    assert rejected not in result.links.select("left", "right").rows() and len(matched(result)) >= 59
    assert "rows without a verdict, which were left out: 5" in str(result) and "not in the sources" not in str(result)


def test_answers_are_not_written_over_until_the_decisions_hold_them(run, tmp_path, verdicts):
    source = saved(tmp_path, pl.concat(two_tables(range(40), range(20))))[0]
    sheet, decisions = tmp_path / "sheet.tsv", verdicts()
    command = "ask", source, "--decisions", decisions, "-n", 4, "-o", sheet
    assert run(*command).code == run(*command).code == 0
    first = answered(pl.read_csv(sheet, separator="\t"), lambda a, b: a[1:] == b[1:])
    first.with_columns(verdict=pl.lit("yes")).write_csv(sheet, separator="\t")
    assert "holds answers that are not in the decisions (4)" in run(*command).err and "yes" in sheet.read_text()
    decisions.write_text(decisions.read_text() + first.write_csv(separator="\t"))
    assert run(*command).code == 0
    assert pl.read_csv(sheet, separator="\t").join(first, on=["left", "right"]).is_empty()


@pytest.mark.parametrize("sources", [1, 2])
def test_whatever_the_answers_none_follows_from_others_and_all_can_be_obeyed(sources):
    left, right = twins(40)
    given = (pl.concat([left, right, table(PEOPLE, range(40), "S", slips=True)]),) if sources == 1 else (left, right)
    options, chance, decisions = {"cardinality": "1:1"} if sources == 2 else {}, random.Random(0), None
    for _ in range(3):
        sheet = samewise.ask(*given, n=25, decisions=decisions, **options).sheet
        sheet = answered(sheet["left", "right", "verdict"], lambda *_: chance.random() < 0.6)
        decisions = sheet if decisions is None else pl.concat([decisions, sheet])
    assert decisions.height == 75
    group, apart = {}, []
    for one, other, verdict in decisions.rows():
        own, theirs = (group.get(name, name) for name in (one, other))
        assert own != theirs and {own, theirs} not in [{group.get(name, name) for name in pair} for pair in apart]
        if verdict == "same":
            group = {name: own if head == theirs else head for name, head in group.items()} | {theirs: own}
        else:
            apart.append((one, other))
    (samewise.dedupe if sources == 1 else samewise.align)(*given, decisions=decisions, **options)


def test_doubtful_pairs_come_first_in_any_order_of_rows_and_unsure_ones_are_not_asked_again():
    left, right = twins(12)
    sheet = samewise.ask(left, right, n=6, cardinality="1:1").sheet
    assert sorted(sheet["left"]) == sorted(f"L{n}" for n in range(0, 12, 2))
    assert sheet.equals(samewise.ask(left.reverse(), right.reverse(), n=6, cardinality="1:1").sheet)
    unsure = sheet.with_columns(verdict=pl.lit("unsure"))
    assert samewise.ask(left, right, decisions=unsure).sheet.join(sheet, on=["left", "right"]).is_empty()


def test_a_graph_shows_labels_and_neighbours(tmp_path):
    sheet = samewise.ask(*write_graphs(tmp_path, count=40), n=3).sheet
    assert sheet.height == 3 and sheet.columns[3:5] == ["left: label", "right: label"]
    assert any(name.endswith(" of") for name in sheet.columns) and "left: label 2" not in sheet.columns


def test_nothing_to_ask():
    questions = samewise.ask(pl.DataFrame({"id": ["a"], "name": ["Ada"]}))
    assert len(questions) == 0 and str(questions) == "There is nothing left to ask."


@pytest.mark.parametrize(
    ("words", "message"), [(["-n", 0], "-n is 0"), (["--cardinality", "1:1"], "--cardinality needs two sources")]
)
def test_bad_options_are_refused(run, tmp_path, words, message):
    done = run("ask", *saved(tmp_path, table(PEOPLE, range(5), "A")), *words)
    assert done.code and message in done.err


def test_an_unsure_run_gives_the_command_and_a_sure_one_does_not(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    last = run("align", *saved(tmp_path, *twins(60)), "--cardinality", "1:1", "--ignore", "town").err.splitlines()[-1]
    assert last.startswith("This run is unsure")
    assert run(*shlex.split(last.partition(": samewise ")[2])).code == 0
    sheet = pl.read_excel("questions.xlsx")
    assert sheet.height == 20 and "left: town" not in sheet.columns
    assert "unsure" not in str(samewise.align(*twins(0)))


def test_sure_matches_of_an_odd_kind_are_asked_about_and_ten_rejections_sink_the_rest_of_it():
    """Twenty spouses share all but the given name."""
    records, others = people(300), people(20, seed=5)
    spouses = [record | {"given": others[n]["given"]} if n < 20 else record for n, record in enumerate(records)]
    left, right = table(records, range(300), "L").drop("born"), table(spouses, range(300), "R", slips=True).drop("born")
    odd = {(f"L{n}", f"R{n}") for n in range(20)}
    assert odd & set(samewise.ask(left, right).sheet["left", "right"].rows())
    rejected = pl.DataFrame(
        [(f"L{n}", f"R{n}", "different") for n in range(10)], ["left", "right", "verdict"], orient="row"
    )
    found = matched(samewise.align(left, right, decisions=rejected))
    assert not found & odd and len(found) >= 270
