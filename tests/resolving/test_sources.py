"""Any number of sources, each with its own columns."""

import json

import polars as pl
import pytest
from synthetic import people, table

import samewise
from samewise import InputError


def groups(result):
    return set(
        map(frozenset, result.records.group_by("entity").agg(key=pl.format("{}:{}", "source", "id"))["key"].to_list())
    )


def test_each_person_is_one_entity_whatever_the_headers(first_run, three):
    result = first_run[1]
    assert result.records.columns[:4] == ["source", "id", "entity", "confidence"]
    assert result.records.height == sum(map(len, three.values()))
    assert (
        result.records.n_unique(["id", "entity"])
        == result.records["id"].n_unique()
        == result.records["entity"].n_unique()
    )
    assert result.golden().columns[2:8] == ["given", "surname", "street", "town", "postcode", "born"]
    assert "crm, from" in str(result) and "200 records, no repeats" in str(result)


def test_the_order_of_rows_changes_no_byte(run, files, three):
    outputs = [
        run("resolve", *files(**{name: order(rows) for name, rows in three.items()})).out
        for order in (pl.DataFrame.clone, pl.DataFrame.reverse)
    ]
    assert outputs[0] == outputs[1] != ""


def test_parts_of_a_name_pair_with_the_whole(rows):
    whole = rows("crm", range(80)).select("id", "born", who=pl.format("{} {}", "given", "surname"))
    result = samewise.resolve({"crm": rows("crm", range(100)), "club": rows("club", range(90)), "list": whole})
    assert result.records["entity"].n_unique() == 100
    assert (
        result.golden()["who"].to_list()
        == rows("crm", range(100)).sort("id").select(pl.format("{} {}", "given", "surname")).to_series().to_list()
    )


def test_each_source_keeps_its_way_of_writing_dates_and_numbers(rows):
    own = rows("crm", range(60)).with_columns(pl.col("born").str.to_date(), due=pl.int_range(60) * 37.25 + 0.125)
    due, born = pl.col("due").cast(pl.String), pl.col("born").dt
    sources = {
        "us": own.with_columns(due, born.strftime("%m/%d/%Y")),
        "de": own.with_columns(due.str.replace(".", ",", literal=True), born.strftime("%d.%m.%Y")),
    }
    golden = samewise.resolve(sources).golden()
    assert golden.height == 60
    assert golden["born_conflicts"].count() == golden["due_conflicts"].count() == 0


def test_a_source_that_is_said_to_have_no_repeats_gives_an_entity_one_record(rows):
    crm = pl.concat([rows("crm", range(40)), rows("crm", [5]).with_columns(id=pl.lit("twin"))])
    sources = {"crm": crm, "shop": rows("shop", range(40))}
    assert frozenset({"crm:5", "crm:twin", "shop:5"}) in groups(samewise.resolve(sources))
    for said in ({"unique": "CRM"}, {"cardinality": "1:n"}):
        result = samewise.resolve(sources, **said)
        assert result.records.filter(source="crm")["entity"].n_unique() == 41
        assert result.records.filter(source="shop", id="5")["entity_size"].item() == 2


def test_no_third_record_joins_two_of_a_source_that_shows_no_repeats(rows):
    """A record with half of each of two people's values would draw both into one entity."""
    crm = rows("crm", range(120))
    twin = crm[7].with_columns(
        id=pl.lit("twin"), given=pl.lit("zzyzx"), born=pl.lit("1931-01-02"), postcode=pl.lit("17")
    )
    shared = rows("crm", range(120)).with_columns(
        pl.when(pl.col("id") != "7").then(pl.col("given", "born", "postcode"))
    )
    result = samewise.resolve({"crm": pl.concat([crm, twin]), "b": shared, "c": shared})
    assert result.records.filter(source="crm")["entity"].n_unique() == 121


def test_equal_ids_in_two_sources_are_two_records_in_verdicts_too(three, verdicts, entities_of):
    found = entities_of(samewise.resolve(three, decisions=verdicts("crm:150 shop:150 different", "club:3 4 same")))
    assert found["crm:150"] != found["shop:150"] and found["crm:153"] == found["shop:153"]
    assert found["club:3"] == found["crm:4"]
    with pytest.raises(
        InputError, match=r"line 2: the sources crm and shop and club each have a record '150'.*crm:150"
    ):
        samewise.resolve(three, decisions=verdicts("150 crm:1 same"))


def test_two_sources_take_the_verdicts_and_seeds_of_align(rows, verdicts, entities_of):
    sources = {"crm": rows("crm", range(30)), "shop": rows("shop", range(30))}
    result = samewise.resolve(
        sources,
        decisions=verdicts("1 1 different", "1 nobody same"),
        seeds=pl.DataFrame({"left": ["2"], "right": ["3"]}),
    )
    found = entities_of(result)
    assert found["crm:1"] != found["shop:1"] and found["crm:2"] == found["shop:3"]
    assert "1 of 2 verdicts name a record that is not in the sources, the first on line 3" in str(result)


def test_options_name_columns_as_any_source_does(rows, entities_of):
    shop = rows("shop", range(40)).with_columns(c4=pl.when(id="1").then(pl.lit("0")).otherwise("c4"))
    sources = {"crm": rows("crm", range(40)), "shop": shop}
    found = entities_of(samewise.resolve(sources, must_agree="c4"))
    assert found["crm:1"] != found["shop:1"] and found["crm:2"] == found["shop:2"]
    assert "town=c4" in str(samewise.resolve(sources, pair="town=c4", ignore=["postcode", "c2"]))
    strangers = {"crm": sources["crm"], "shop": rows("shop", range(50, 90)).with_columns(id=sources["crm"]["id"])}
    assert samewise.resolve(strangers, type="id=key").records["entity"].n_unique() == 40
    for option in ("ignore", "must_agree", "pair", "unique"):
        with pytest.raises(InputError, match="'nothing'"):
            samewise.resolve(sources, **{option: "nothing"})


def test_sources_are_named_by_their_stem_or_by_the_user(run, files, rows, tmp_path):
    (crm,) = files(crm=rows("crm", range(5)))
    assert "two sources are called 'crm'" in run("resolve", crm, crm).err
    done = run("resolve", crm, f"last year={crm}", "-o", tmp_path / "found.tsv", "--json")
    told = json.loads(done.out)
    assert told["sources"] == {name: {"records": 5, "entities": 5} for name in ("crm", "last year")}
    assert (told["records"], told["entities"]) == (10, 5)
    assert "is an input" in run("resolve", crm, "--golden", crm).err
    assert "--append needs a store" in run("resolve", crm, "--append").err


def test_rows_without_ids_come_with_their_values(rows):
    records = samewise.resolve({"a": rows("crm", range(5)).drop("id"), "b": rows("crm", range(5))}).records
    assert records.n_unique(["entity", "surname"]) == records["entity"].n_unique() == 5


def test_explain_names_the_entities(first_run):
    entity = first_run[1].records.filter(source="crm", id="150")["entity"].item()
    text = str(first_run[1].explain("crm:150", "shop:150"))
    assert f"shop:150 is in the entity {entity}." in text and "surname" in text
    with pytest.raises(InputError, match="several sources have a record '150'"):
        first_run[1].explain(150)


@pytest.mark.parametrize(
    "sources",
    [
        {"a": {"id": ["1"], "name": ["Ada"]}},
        {"a": {"id": ["1", "2"]}, "b": {"id": ["1"]}},
        {"a": {"id": ["1"], "x": ["n/a"]}, "b": {"id": ["1"], "*": ["alpha"], "^a.*$": ["beta"], "entity": ["gamma"]}},
        {"a": {"id": ["1"], "tags": [["red", "green"]]}, "b": {"id": [], "name": []}},
    ],
)
def test_hardly_anything_will_do(sources, tmp_path):
    frames = {name: pl.DataFrame(columns) for name, columns in sources.items()}
    result = samewise.resolve(frames, store=tmp_path / "store")
    assert result.golden().height == result.records.height == sum(map(len, frames.values()))
    more = samewise.resolve({"a": frames["a"][:1].with_columns(id=pl.lit("9"))}, store=tmp_path / "store", append=True)
    assert more.records.height == result.records.height + 1
    more.write_report(tmp_path / "report.html")


def test_sources_that_both_hold_everything_twice_are_not_taken_for_siblings():
    persons = people(80)
    sources = {
        name: pl.concat([table(persons, range(80), prefix, slips=True) for prefix in name]) for name in ("ab", "cd")
    }
    records = samewise.resolve(sources).records.with_columns(pl.col("id").str.slice(1))
    assert records.n_unique(["id", "entity"]) == records["entity"].n_unique() == 80
