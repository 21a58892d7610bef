"""Golden records, the merged graph, and the report."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

import samewise
from samewise import InputError

COLUMNS = "id", "name", "phone", "town", "mail", "seen"
ROWS = {
    "a": [("1", "J. Smith", "0113 496 0001", "LEEDS", "n/a", "31/01/2020")],
    "b": [
        ("1", "Jonathan Smith", "0113-496-0002", "Leeds", None, "15/03/2021"),
        ("2", "J Smith", "555", None, None, None),
    ],
    "c": [("1", "Jon Smith", "(0113) 496 0001", "York", "js@example.org", "30/12/2019")],
}


@pytest.fixture(scope="module")
def smith(tmp_path_factory):
    same = pl.DataFrame({"left": "a:1", "right": ["b:1", "b:2", "c:1"], "verdict": "same"})
    sources = {name: pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row") for name, rows in ROWS.items()}
    store = tmp_path_factory.mktemp("smith")
    samewise.resolve(sources, decisions=same, store=store)
    return samewise.resolve({"c": sources["c"].with_columns(town=pl.lit("Hull"))}, store=store)


def test_the_value_that_most_sources_agree_on_wins_and_then_the_fullest(smith):
    (row,) = smith.golden().to_dicts()
    assert (row["entity"], row["records"]) == ("E1", 4)
    assert (row["town"], row["town_source"], row["town_conflicts"]) == ("Leeds", "b", "Hull (c)")
    assert (row["phone"], row["phone_conflicts"]) == ("(0113) 496 0001", "0113-496-0002 (b) | 555 (b)")
    assert (row["mail"], row["mail_conflicts"]) == ("js@example.org", None)
    assert row["seen_conflicts"].count("|") == 1


@pytest.mark.parametrize(
    ("prefer", "column", "value"),
    [
        ("name=c", "name", "Jon Smith"),
        ("name=b", "name", "J Smith"),
        ("mail=a", "mail", "js@example.org"),
        (["mail=b", "*=c"], "town", "Hull"),
        ("town=newest", "town", "Hull"),
        ("phone=newest:seen", "phone", "0113-496-0002"),
    ],
)
def test_a_preference_comes_first_where_it_has_a_value(smith, prefer, column, value):
    assert smith.golden(prefer)[column].item() == value


@pytest.mark.parametrize(
    ("prefer", "cause"),
    [("name", "names no column"), ("nom=a", "no column or property 'nom'"), ("name=newest:town", "holds no dates")],
)
def test_a_preference_that_cannot_be_met_is_refused(smith, prefer, cause):
    with pytest.raises(InputError, match=cause):
        smith.golden(prefer)


def test_types_are_kept_through_the_store(tmp_path, run):
    moments = [datetime(2020, 1, 2), datetime(2021, 3, 4, 5, 6, 7, 800)]
    frame = pl.DataFrame(
        {
            "id": [7, 12],
            "name": ["Alder Works", "Birch and Sons"],
            "zip": ["00123", "04567"],
            "since": [date(2001, 2, 3), None],
            "at": moments,
            "utc": [moment.replace(tzinfo=UTC) for moment in moments],
            "open": [True, False],
            "share": [0.25, 3.0],
            "due": [Decimal("1.50"), Decimal("20.00")],
        }
    )
    samewise.resolve({"a": frame, "b": frame}, store=tmp_path / "store")
    run(
        "resolve",
        "--store",
        tmp_path / "store",
        "-o",
        tmp_path / "found.parquet",
        "--golden",
        tmp_path / "golden.parquet",
    )
    assert pl.read_parquet(tmp_path / "golden.parquet").select(frame.columns[1:]).equals(frame.drop("id").reverse())
    assert pl.read_parquet(tmp_path / "found.parquet")["id"].to_list() == [12, 12, 7, 7]


def test_graphs_and_a_table_become_one_graph(rows, tmp_path):
    """In the graphs a town is a neighbour, and in the table a value."""

    def graph(side, people, *columns):
        lines = []
        for person in people.to_dicts():
            node, town = f"<urn:{side}:{person['id']}>", f"<urn:{side}:{person['town']}>"
            lines.append(f'{node} <http://{side}.example/label> "{person["given"]} {person["surname"]}" .')
            lines += [f'{node} <http://{side}.example/{side}{n}> "{person[own]}" .' for n, own in enumerate(columns)]
            lines.append(f"{node} <http://{side}.example/in> {town} .")
            lines.append(f'{town} <http://{side}.example/label> "{person["town"]}" .')
        (path := tmp_path / f"{side}.nt").write_text("\n".join(lines))
        return path

    people = rows("crm", range(50))
    a, b = graph("a", people, "born", "street"), graph("b", people, "street", "postcode", "born")
    result = samewise.resolve(a, b, {"list": people}, store=tmp_path / "store")
    records = result.records.with_columns(thing=pl.col("id").str.extract(r"\w+$", 0))
    things = 50 + people["town"].n_unique()
    assert records.n_unique(["thing", "entity"]) == records["entity"].n_unique() == things
    assert result.golden()["in_conflicts"].count() == 0 and "in=town" in str(result)
    result.write_golden(tmp_path / "merged.ttl")
    merged = samewise.read_graph(tmp_path / "merged.ttl")
    counts = dict(merged.relations["relation"].str.extract(r"//(\w+)").value_counts().rows())
    assert counts == {"a": 50, "b": 50, "www": records.height}
    assert merged.ids.gather(merged.relations["head"]).n_unique() == things

    more = graph("a", rows("crm", [60]).with_columns(town=people["town"][:1]), "born", "street")
    more.write_text(more.read_text().rpartition("\n")[0])  # the town is only pointed at
    later = samewise.resolve(more, store=tmp_path / "store", append=True)
    assert later.changes.select("change", "id").rows() == [("made", None), ("added", "urn:a:60")]
    assert later.golden()["in"][-1] == people["town"][0]


def test_an_iri_is_one_thing_in_every_graph_and_nested_parts_describe_it(tmp_path):
    (tmp_path / "a.ttl").write_text(
        '<urn:x:1> <urn:p:label> "Alder"; <urn:p:at> [ <urn:p:town> "Leeds" ] . <urn:x:2> <urn:p:label> "Birch" .'
    )
    (tmp_path / "b.ttl").write_text('<urn:x:1> <urn:p:label> "Quite Another" .')
    result = samewise.resolve(tmp_path / "a.ttl", tmp_path / "b.ttl", store=tmp_path / "store")
    assert result.records.select("id", "entity").rows() == [("urn:x:1", "E1"), ("urn:x:1", "E1"), ("urn:x:2", "E2")]
    (tmp_path / "a.ttl").write_text((tmp_path / "a.ttl").read_text().replace("Leeds", "York"))
    result = samewise.resolve(tmp_path / "a.ttl", store=tmp_path / "store")
    assert result.changes["change"].to_list() == ["updated"] and result.golden()["town"].to_list() == ["York", None]
    result.write_golden(tmp_path / "merged.nt")
    assert '"York"' in (tmp_path / "merged.nt").read_text()


def test_the_report_shows_each_combination_of_sources(run, files, rows, tmp_path):
    a, b = files(a=rows("crm", range(30)).rename({"town": "<script>"}), b=rows("shop", range(10, 35)))
    run("resolve", f"<i>={a}", b, "--report", tmp_path / "report.html", "--changes", tmp_path / "changes.csv")
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and "<i>" not in page and "&lt;script&gt;" in page
    lines = re.search(r'id="overlap".*?<tbody>(.*?)</tbody>', page, re.DOTALL)[1].split("<tr>")[1:]
    shown = [(re.findall(r'label="in (.*?)"', line), re.search(r'number">(\d+)', line)[1]) for line in lines]
    assert shown == [(["&lt;i&gt;", "b"], "20"), (["&lt;i&gt;"], "10"), (["b"], "5")]
    assert dict(pl.read_csv(tmp_path / "changes.csv")["change"].value_counts().rows()) == {"made": 35, "added": 55}


def test_sources_without_rows_give_empty_outputs(tmp_path):
    result = samewise.resolve({"crm": pl.DataFrame(schema={"id": pl.String})}, store=tmp_path / "store")
    assert result.records.is_empty() and result.golden().is_empty() and result.changes.is_empty()
    result.write_golden(tmp_path / "merged.nt")
    result.write_report(tmp_path / "report.html")
