import json
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import samewise
from samewise import InputError
from samewise.core.files import Inputs
from samewise.io.writers import write_table

TYPED = pl.DataFrame(
    {
        "id": [7, 2**53 + 1],
        "name": ['Ann "A", Lee\n\\.', "007"],
        "born": [date(1980, 3, 14), None],
        "seen": [datetime(2024, 1, 31, 12, 0, 0, 250), datetime(2024, 2, 1)],
        "instant": [datetime(2024, 1, 31, 23, tzinfo=UTC), None],
        "opens": [time(9, 30), None],
        "active": [True, False],
        "weight": [0.1 + 0.2, 1e300],
        "photo": [b"\x00\xff", None],
        "price": pl.Series([Decimal("12345678901234567890.10"), None], dtype=pl.Decimal(22, 2)),
        "tags": [["a,b", 'c"'], None],
    }
)
only = lambda *engines: pytest.mark.parametrize("database", engines, indirect=True)  # noqa: E731


def columns_of(source):
    table = samewise.read_graph(source).table
    return table.cells if table.typed is None else table.typed


@pytest.fixture(scope="module")
def expected(samples):
    return samewise.align(samples / "shop.csv", samples / "supplier.csv")


def test_tables_give_the_links_of_their_files_and_every_command_takes_them(database, samples, expected, run):
    database.load("shop", "supplier")
    sources, links = (database["shop"], database["SUPPLIER"]), database["links"]
    assert run("align", *sources, "-o", links).code == 0
    assert database('SELECT * FROM links ORDER BY "left", rank') == expected.links.rows()
    assert run("join", *sources, links, "--how", "inner", "-o", database["joined"]).code == 0
    assert database("SELECT count(*) FROM joined") == [(expected.matches.height,)]
    measured = json.loads(run("evaluate", links, samples / "products-gold.tsv", "--json").out)
    assert measured["f1"] == samewise.evaluate(expected, samples / "products-gold.tsv").f1 > 0.8
    assert database.engine != "postgresql" or "A-45405" in run("explain", *sources, "001").out


def test_types_come_back_as_they_went(database):
    write_table(TYPED, database["people"])
    expected = TYPED.sort(pl.col("id").cast(pl.String))
    if database.engine == "sqlite":  # which has no exact decimals and no lists
        expected = expected.with_columns(pl.col("price").cast(pl.String), tags=pl.Series(['["a,b","c\\""]', None]))
    assert_frame_equal(columns_of(database["people"]), expected, check_exact=True)


def test_clusters_can_be_joined_to_their_source_in_sql(database, run):
    database("CREATE TABLE people (id bigint, name text, born date)")
    database("INSERT INTO people VALUES (9, 'Ann Lee', '1980-03-14'), (10, 'Ann Lee', '1980-03-14'), (11, 'Bo', NULL)")
    assert run("dedupe", database["people"], "-o", database["clusters"]).code == 0
    together = "SELECT p.id FROM people p JOIN clusters c ON c.id = p.id AND c.born = p.born WHERE cluster_size = 2"
    assert sorted(database(together)) == [(9,), (10,)]


@only("duckdb", "postgresql")
def test_what_polars_cannot_hold_is_text(database):
    database("CREATE TABLE t (id uuid, until date, span interval, extra json, amount numeric(5, 2), since timestamp)")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    database(f"""INSERT INTO t VALUES ('{key}', 'infinity', '2 days', '{{"a": 1}}', 0, '-infinity')""")
    assert columns_of(database["t"]).rows() == [(key, "infinity", "2 days", '{"a": 1}', Decimal(0), "-infinity")]


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_timestamps_of_any_unit_and_the_widest_integers_keep_their_values(database, unit):
    seen, wide = pl.Series([datetime(2024, 1, 31, 12)], dtype=pl.Datetime(unit)), pl.Series([2**100], dtype=pl.Int128)
    write_table(pl.DataFrame({"seen": seen, "wide": wide}), database["t"])
    assert samewise.read_graph(database["t"]).table.cells.rows() == [("2024-01-31 12:00:00", str(2**100))]


def test_numerics_without_a_scale_are_not_rounded(postgres):
    postgres("CREATE TABLE t (id numeric, a numeric, b numeric, c int[], d text)")
    postgres("INSERT INTO t VALUES (1, 0.00000001, 'NaN', '{{1},{2}}', ''), (2, 5, 1e40, '{3}', NULL)")
    cells = columns_of(postgres["t"])
    assert cells.rows() == [
        (1, Decimal("0.00000001"), "NaN", "[[1],[2]]", None),
        (2, 5, f"1{0:040}", "[3]", None),
    ]


@only("sqlite")
def test_a_column_of_mixed_values_loses_none(database):
    database("CREATE TABLE t (id integer, phone integer, born date, price numeric, done boolean)")
    database("INSERT INTO t VALUES (1, 5551234, '1980-03-14', 2, 1), (2, 'unknown', 'spring 1980', 2.5, 2)")
    assert columns_of(database["t"]).rows() == [
        (1, "5551234", "1980-03-14", 2, 1),
        (2, "unknown", "spring 1980", 2.5, 2),
    ]


@pytest.mark.parametrize("name", ['x"; DROP TABLE kept; --', "^it's 100%s ? $1 */ {Größe} \\$"])
def test_names_stay_text(database, name):
    database("CREATE TABLE kept (a text)")
    frame = pl.DataFrame({"id": [1, 2], name: ["Ann Lee", "Bob Stone"], "*": [date(2020, 1, 1), None]})
    for _ in range(2):
        write_table(frame, database[name])
    assert columns_of(database[name]).equals(frame)
    with pytest.raises(InputError, match="is an input"):
        Inputs.of(database[name]).protect(database[name])
    assert len(database('SELECT * FROM "' + name.replace('"', '""') + '"')) == 2
    assert database("SELECT * FROM kept") == []


@only("duckdb", "postgresql")
def test_schemas_are_told_apart(database, run):
    database("CREATE SCHEMA sales")
    write_table(pl.DataFrame({"id": [1], "name": ["Ann"]}), database["sales.people"])
    assert "one of: sales.people." in run("dedupe", database["people"]).err
    assert run("dedupe", database["sales.people"], "-o", database["people"]).code == 0
    assert database("SELECT * FROM sales.people") == [(1, "Ann")]


def test_an_input_is_not_overwritten_under_any_name(database, run):
    write_table(people := pl.DataFrame({"id": [1, 2], "name": ["Ann", "Bob"]}), database["people"])
    database("CREATE VIEW named AS SELECT * FROM people WHERE name > ''")
    database("CREATE VIEW shown AS SELECT * FROM named")
    for source in ("people", "shown"):
        done = run("dedupe", database[source], "-o", f"{database.other_name}#PEOPLE")
        assert (done.code, "is an input, and would be overwritten" in done.err) == (2, True), done.err
    with pytest.raises(InputError, match="is an input"):
        samewise.dedupe(samewise.read_graph(database["shown"])).write(database["people"])
    assert database("SELECT * FROM people") == people.rows()


@only("sqlite", "duckdb")
def test_a_database_that_is_read_is_not_overwritten_as_a_file(database, run, tmp_path):
    database.load("shop")
    (tmp_path / "out.csv").symlink_to(database.name)
    assert "is an input" in run("dedupe", database["shop"], "-o", tmp_path / "out.csv").err
    assert "no table is named" in run("dedupe", database["shop"], "-o", database.name).err
    assert "cannot be written to a database" in run("dedupe", database["shop"], "--report", database["page"]).err
    assert len(database("SELECT * FROM shop")) == 30


def test_only_samewises_own_tables_are_replaced(database, samples, run):
    database.load("supplier")
    done = run("dedupe", samples / "shop.csv", "-o", database["supplier"])
    assert (done.code, "samewise did not make it" in done.err) == (2, True)
    write_table(pl.DataFrame({"a": [1]}), database["own"])
    write_table(pl.DataFrame({"b": ["x"]}), database["own"])
    database("CREATE VIEW weekly AS SELECT b FROM own")
    write_table(pl.DataFrame({"b": ["y"]}), database["own"])
    assert (database("SELECT * FROM weekly"), len(database("SELECT * FROM supplier"))) == ([("y",)], 30)


def test_a_failed_write_leaves_the_old_table(database):
    write_table(pl.DataFrame({"a": [1]}), database["own"])
    database("CREATE UNIQUE INDEX once ON own (a)")
    with pytest.raises(InputError, match="cannot be written"):
        write_table(pl.DataFrame({"a": [2, 3, 3]}), database["own"])
    with pytest.raises(InputError, match="cannot be written"):  # after the old one is dropped
        write_table(pl.DataFrame({"b" * 70: [2], "b" * 69 + "B": [3], "ok": [4]}), database["own"])
    assert database("SELECT * FROM own") == [(1,)]


@only("sqlite", "duckdb")
def test_a_full_disk_leaves_the_old_table(database):
    write_table(pl.DataFrame({"a": ["old"]}), database["own"])
    program = f"""if 1:
        import polars as pl, resource
        from samewise.io.writers import write_table
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        write_table(pl.select(b=pl.int_range(50_000).hash().cast(pl.String)), {database["own"]!r})
    """
    assert (
        "cannot be written" in subprocess.run([sys.executable, "-Bc", program], capture_output=True, text=True).stderr
    )
    assert database("SELECT * FROM own") == [("old",)]


def test_a_missing_or_empty_table_is_named(database, run):
    database("CREATE TABLE people (id integer, name text)")
    assert "there is no table 'peple'. End the name in # and one of: people." in run("dedupe", database["peple"]).err
    assert "no table is named" in run("dedupe", database.name).err
    assert "#people: the table has no rows" in run("dedupe", database["people"]).err


@pytest.mark.parametrize("name", ["a.sqlite", "a.duckdb", "a.db"])
def test_a_file_that_is_no_database_stays_as_it_is(name, tmp_path, samples, run):
    assert "there is no such file" in run("dedupe", f"{tmp_path / name}#t").err
    assert not list(tmp_path.iterdir())
    (tmp_path / name).write_text("my notes\n" * 1000)
    for arguments in ([f"{tmp_path / name}#t"], [samples / "shop.csv", "-o", f"{tmp_path / name}#t"]):
        done = run("dedupe", *arguments)
        assert (done.code, name in done.err, "is not a" in done.err) == (2, True, True), done.err
    assert (tmp_path / name).read_text() == "my notes\n" * 1000


def test_the_work_list_goes_into_a_table(database, samples, tmp_path, run):
    run("cve", "index", samples / "vulns" / "nvd.jsonl", "--catalog", tmp_path / "catalog")
    common = samples / "vulns" / "reports", "--catalog", tmp_path / "catalog", "--json"
    flaws = json.loads(run("cve", "merge", *common, "-o", database["flaws"]).out)["flaws"]
    findings = json.loads(run("cve", "audit", *common, "-o", database["audit"]).out)["findings"]
    assert (len(database("SELECT * FROM flaws")), len(database("SELECT * FROM audit"))) == (flaws, findings)
    assert min(flaws, findings) > 0
