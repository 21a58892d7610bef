"""Tables that do not fit in memory give what they would give in it."""

import gc
import gzip
import json
import resource
import stat
from unittest.mock import patch

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from synthetic import matched, true_links, two_tables

import samewise
from samewise.io.readers import streams
from samewise.io.readers.shapes import shape_of
from samewise.pipeline.scale import budget, indexed
from samewise.pipeline.scale import dedupe as partitioned

pytestmark = pytest.mark.usefixtures("little_memory")


def in_memory(function, *arguments, **options):
    with patch.dict("os.environ", SAMEWISE_MEMORY="10GB"):
        return function(*arguments, **options)


def pair_f1(records, by="cluster"):
    records = records.with_columns(person=pl.col("id").str.slice(1))
    found, true, right = (
        records.group_by(keys).len().select((pl.col("len") * (pl.col("len") - 1)).sum()).item()
        for keys in (by, "person", [by, "person"])
    )
    return 2 * right / (found + true)


def test_dedupe_is_as_good_as_in_memory_whatever_the_order_the_format_and_the_threads(rows, run, tmp_path, monkeypatch):
    rows.write_csv(tmp_path / "people.csv")
    done = run("dedupe", tmp_path / "people.csv", "-o", tmp_path / "first.tsv", "--json")
    found, whole = pl.read_csv(tmp_path / "first.tsv", separator="\t"), in_memory(samewise.dedupe, rows)
    told = json.loads(done.out)
    assert "scored in 3 partitions" in " ".join(told["messages"])
    assert (told["records"], told["entities"]) == (rows.height, found["cluster"].n_unique())
    assert found.columns == whole.records.columns
    assert found.equals(found.sort("cluster", "id"))
    assert pair_f1(found) > pair_f1(whole.records) - 0.01 > 0.95

    monkeypatch.setenv("SAMEWISE_THREADS", "1")
    rows.sample(fraction=1, shuffle=True, seed=1).write_parquet(tmp_path / "shuffled.parquet")
    clusters = samewise.dedupe(tmp_path / "shuffled.parquet")
    clusters.write(tmp_path / "second.tsv")
    assert (tmp_path / "second.tsv").read_bytes() == (tmp_path / "first.tsv").read_bytes()
    assert "B7" in str(clusters.explain("A7", "B7"))


def test_a_name_is_as_common_as_in_the_whole_input_and_a_saved_model_serves_again(rows, tmp_path):
    from samewise.score.saving import load_model

    first = samewise.dedupe(rows, save_model=tmp_path / "parts")
    in_memory(samewise.dedupe, rows, save_model=tmp_path / "whole")
    parts, whole = (load_model(tmp_path / name) for name in ("parts", "whole"))
    own, theirs = parts.rarities["words"], whole.rarities["words"]
    assert len(own.holders) < len(theirs.holders)
    assert own.holders.tolist() == theirs.holders[theirs.numbers(own.tokens)].tolist()
    assert (own.records, parts.setting.sizes) == (theirs.records, whole.setting.sizes)
    assert pair_f1(samewise.dedupe(rows, model=tmp_path / "whole").records) > pair_f1(first.records) - 0.01


def test_verdicts_keys_and_constraints_hold_across_partitions(rows, verdicts):
    number, is_late = pl.col("id").str.slice(1).cast(pl.Int32), pl.col("id").str.starts_with("C")
    rows = rows.with_columns(
        badge=pl.when(number.is_between(500, 519)).then(pl.format("k{}", number % 10)),
        shift=pl.when(is_late).then(pl.lit("late")).otherwise(pl.lit("early")),
        hint=number,
    )
    strangers = [(f"A{n}", f"A{n + 50}") for n in range(420, 430)]
    decisions = verdicts(*(f"{a} {b} same" for a, b in strangers), "A200 B200 different", "A1 nobody same")
    found = samewise.dedupe(rows, decisions=decisions, type="badge=key", must_agree="shift", ignore="hint")
    cluster = dict(found.records["id", "cluster"].rows())
    assert all(cluster[a] == cluster[b] for a, b in strangers)
    assert all(cluster[f"A{n}"] == cluster[f"A{n + 10}"] for n in range(500, 510))
    assert cluster["A200"] != cluster["B200"]
    assert found.records.group_by("cluster").agg(pl.col("shift").n_unique())["shift"].max() == 1
    assert found.records["hint"].dtype == pl.Int32
    assert "hint" not in str(found)
    assert "1 of 12 verdicts name an entity that is not in the sources" in str(found)


def test_align_finds_the_matches_and_obeys_its_options(verdicts, tmp_path):
    left, right = two_tables(range(600), range(200, 800))
    options = {"seeds": [("L3", "R790")], "decisions": verdicts("L300 R300 different"), "top": 2, "precision": 0.99}
    found, whole = samewise.align(left, right, **options), in_memory(samewise.align, left, right, **options)
    assert "partitions" in str(found)
    assert len(matched(found) ^ matched(whole)) <= 8
    assert len(matched(found) & true_links(range(200, 600))) > 380
    assert ("L3", "R790") in matched(found)
    assert ("L300", "R300") not in matched(found)
    assert found.matches["confidence"].mean() >= 0.99
    assert found.links.schema == whole.links.schema
    assert found.links.equals(found.links.sort("left", "rank"))
    assert (found.links["left"].n_unique(), found.links["rank"].max()) == (600, 2)
    assert found.unmatched.height == 1200 - 2 * found.matches.height
    assert "R799" in str(found.explain("L250", "R799"))
    found.write(tmp_path / "links.nt")
    assert len((tmp_path / "links.nt").read_text().splitlines()) == found.matches.height


@pytest.mark.parametrize(("is_short_left", "most_pieces"), [(True, indexed.MOST_PIECES), (False, 0)])
def test_a_short_list_meets_a_long_one_by_index_and_by_sketches(is_short_left, most_pieces, monkeypatch):
    monkeypatch.setattr(indexed, "MOST_PIECES", most_pieces)
    sides = (range(2), range(1100)) if is_short_left else (range(1100), range(2))
    found = samewise.align(*two_tables(*sides))
    assert matched(found) == true_links(range(2))
    assert found.links["left"].n_unique() == len(sides[0])
    assert found.unmatched.height == 1098


def test_resolve_gives_the_entities_and_golden_records_that_it_gives_in_memory(rows, verdicts):
    sources = {mark: rows.filter(pl.col("id").str.starts_with(mark)) for mark in "BAC"}
    sources["C"] = sources["C"].select(
        "id", Name=pl.concat_str("given", "surname", separator=" "), DOB="born", Road="street"
    )
    options = {"unique": "A", "decisions": verdicts("B:B5 A550 same", "B6 A6 different")}
    found, whole = samewise.resolve(sources, **options), in_memory(samewise.resolve, sources, **options)
    assert "partitions" in str(found)
    assert found.records.schema == whole.records.schema
    assert pair_f1(found.records, "entity") > pair_f1(whole.records, "entity") - 0.01 > 0.9
    numbers = found.records["entity"].str.slice(1).cast(pl.Int64)
    assert numbers.unique(maintain_order=True).to_list() == list(range(1, numbers.max() + 1))
    assert_frame_equal(found.records["source", "id", "entity"][:3], whole.records["source", "id", "entity"][:3])
    entity = dict(found.records["id", "entity"].rows())
    assert entity["B5"] == entity["A550"]
    assert entity["B6"] != entity["A6"]
    assert found.records.filter(source="A")["entity"].is_unique().all()
    golden = found.golden()
    assert (golden.height, golden.columns) == (numbers.max(), whole.golden().columns)
    assert golden.row(0) == whole.golden().row(0)
    assert f"B:B7 is in the entity {entity['B7']}" in str(found.explain("B7"))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 3000)


def test_a_file_as_people_save_it_is_read_in_chunks_as_it_is_read_whole(rows, small_blocks, tmp_path):
    notes = pl.Series(["first line\r\nsecond; line", None, 'a 12" disc', "Müller", "# 7", None, None] * 200)[
        : rows.height
    ]
    rows = (
        rows.drop("id")
        .with_columns(notes.alias("^note$"))
        .vstack(rows.drop("id")[:3].with_columns(notes[:3].alias("^note$")))
    )
    head, *lines = rows.with_row_index("no", 1).write_csv(separator=";", line_terminator="\0").split("\0")[:-1]
    lines = [line.replace('"a 12"" disc"', 'a 12" disc') for line in lines]
    text = "\r\n".join(["Customer list", "", head, *lines[:700], "", head, *lines[700:], "", "Exported on 1 May", ""])
    (path := tmp_path / "people.csv").write_bytes(text.encode("cp1252"))
    found, whole = samewise.dedupe(path), in_memory(samewise.dedupe, path)
    own = pl.exclude("cluster", "confidence", "cluster_size", "review")
    assert_frame_equal(found.records.select(own).sort("id"), whole.records.select(own).sort("id"))
    assert str(found).splitlines()[1] == str(whole).splitlines()[1]
    assert "the header again" in str(found)
    compared = [{line for line in str(each).splitlines() if line.startswith("Compared")} for each in (found, whole)]
    assert compared[0] == compared[1]


@pytest.mark.parametrize("last", ["A3,a,b,c,d,1,2", ",a,b,c,d,1,2", "Z,a,b,c,d,1,2,too many", 'Z,"a,b,c,d,1,2'])
def test_a_fault_far_down_a_file_is_named_as_in_memory(rows, small_blocks, little_memory, run, tmp_path, last):
    (path := tmp_path / "people.csv").write_text(f"{rows.write_csv()}{last}\n")
    done, whole = run("dedupe", path), in_memory(run, "dedupe", path)
    assert (done.code, done.err) == (2, whole.err)
    assert "1102" in done.err
    assert not list(little_memory.iterdir())


def test_a_folder_of_parquet_files_keeps_its_types_and_an_id_that_repeats_late_is_passed_over(rows, tmp_path):
    rows = rows.select(
        pl.exclude("id", "born"), pl.col("born").str.to_date(), row_id=pl.int_range(pl.len()) % 1099, key="id"
    )
    for year, part in enumerate(rows.iter_slices(400), 2020):
        (folder := tmp_path / "people" / f"year={year}").mkdir(parents=True)
        part.write_parquet(folder / "part.parquet")
    found, whole = samewise.dedupe(tmp_path / "people"), in_memory(samewise.dedupe, tmp_path / "people")
    found.write(tmp_path / "found.parquet")
    own = pl.exclude("cluster", "confidence", "cluster_size", "review")
    assert "ids from 'key'" in str(found)
    assert_frame_equal(
        pl.read_parquet(tmp_path / "found.parquet").select(own).sort("id"), whole.records.select(own).sort("id")
    )


def test_the_data_on_disk_is_private_and_goes_with_the_result_and_finished_partitions_are_kept(rows, tmp_path):
    def interrupt(stage, done, total):
        if (stage, done) == ("Scoring", total):
            (folder,) = (path for path in work.iterdir() if path.is_dir())
            assert stat.S_IMODE(folder.stat().st_mode) == 0o700
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        samewise.dedupe(rows, work=(work := tmp_path / "work"), progress=interrupt)
    assert [path.name[:18] for path in work.iterdir()] == ["samewise-partition"] * 3
    with patch.object(partitioned.DedupeJob, "solved", side_effect=AssertionError):
        found = samewise.dedupe(rows, work=work)
    assert pair_f1(found.records) > 0.95
    del found
    gc.collect()
    assert not any(path.is_dir() for path in work.iterdir())


def test_a_full_disk_is_named_and_leaves_the_former_output_and_no_data(rows, run, little_memory, tmp_path):
    rows.write_csv(path := tmp_path / "people.csv")
    (output := tmp_path / "found.csv").write_text("former")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with patch("sys.dont_write_bytecode", True):  # which would be cut off too
            done = run("dedupe", path, "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.code == 2
    assert "Give --work a folder on a disk with room" in done.err
    assert (output.read_text(), list(little_memory.iterdir())) == ("former", [])


@pytest.mark.parametrize(
    ("command", "count", "option", "value"),
    [("dedupe", 1, "--report", "r.html"), ("align", 2, "--report", "r.html"), ("resolve", 1, "--store", "store")],
)
def test_what_needs_all_records_in_memory_is_refused_at_once(rows, run, tmp_path, command, count, option, value):
    rows.write_csv(path := tmp_path / "people.csv")
    done = run(command, *[path] * count, option, tmp_path / value)
    assert done.code == 2
    assert f"{option} needs the tables in memory" in done.err
    assert "SAMEWISE_MEMORY" in done.err
    assert not (tmp_path / value).exists()


def test_what_may_fit_is_tried_in_memory_for_an_option_unless_the_user_has_set_the_budget(
    rows, run, tmp_path, monkeypatch
):
    rows[:200].write_csv(path := tmp_path / "people.csv")
    report, room = tmp_path / "report.html", int(0.7 * budget.need(shape_of(path)))
    monkeypatch.setenv("SAMEWISE_MEMORY", f"{room / 1e6}MB")
    assert run("dedupe", path, "--report", report).code == 2
    monkeypatch.delenv("SAMEWISE_MEMORY")
    monkeypatch.setattr(budget, "cgroup_limits", lambda: [room / budget.SHARE])
    assert run("dedupe", path, "--report", report).code == 0
    assert report.exists()
    assert budget.outgrow_memory([path])


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.csv", "utf-8"), ("a.csv", "utf-16"), ("a.csv.gz", "utf-8"), ("a.jsonl", "utf-8")]
)
def test_the_size_of_a_table_is_told_from_its_start_though_cells_hold_lines(
    rows, small_blocks, tmp_path, name, encoding
):
    rows = rows.with_columns(note=pl.lit("one,\ntwo,\nthree"))
    raw = (rows.write_ndjson() if name.endswith("jsonl") else rows.write_csv()).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(raw) if name.endswith("gz") else raw)
    assert shape_of(tmp_path / name)[:2] == pytest.approx((rows.height, rows.height * rows.width), rel=0.15)


def test_more_rows_than_a_sheet_holds_are_refused_at_once(run, tmp_path):
    (path := tmp_path / "people.csv").write_text("name,town\n" + "Ann,Ely\n" * 1_100_000)
    done = run("dedupe", path, "-o", tmp_path / "found.xlsx")
    assert done.code == 2
    assert "a sheet holds 1,048,575 rows" in done.err


def test_a_budget_that_is_no_size_is_refused(rows, monkeypatch):
    monkeypatch.setenv("SAMEWISE_MEMORY", "plenty")
    with pytest.raises(samewise.InputError, match=r"SAMEWISE_MEMORY is 'plenty'.*6GB"):
        samewise.dedupe(rows)


def test_the_limits_of_control_groups_count_in_either_version(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/job\n0::/pod/job\n",
        "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "5000\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        "sys/fs/cgroup/pod/memory.max": "7000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sorted(budget.cgroup_limits(tmp_path)) == [5000, 7000]
