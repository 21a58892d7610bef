import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import people, table, with_slip

from samewise import InputError, read_graph
from samewise.pipeline.lookup.graphs import GraphService
from samewise.pipeline.lookup.service import Query, Value

TOWNS = """id,name,state,founded,area,brand_name
t1,Springfield,Illinois,1821-04-10,158.5,Lincoln Land
t2,Springfield,Missouri,1838-02-19,213.2,Queen City
t3,New York,New York,1624-05-20,"1,223.6",Big Apple
t4,São Paulo,São Paulo,1554-01-25,1521.1,Sampa
t5,Paris,Île-de-France,1790-03-04,105.4,Paname
t6,Saint Henry the VIII Memorial Gardens,Kent,1520-06-07,0.5,
t7,Northern Reclamation District 1066,Kent,1966-10-14,12.0,
t8,東京,関東,1868-09-03,2194.1,
t9,Panasonic cordless phone KX-TG9343T,,,,
1984,Oceania,,,,
"""
ATLAS = """@prefix : <http://atlas.example/id#> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
:us a :Country ; s:prefLabel "United States" ; s:altLabel "USA", "America" .
:ge a :Country ; s:prefLabel "Georgia"@en, "Sakartvelo"@ka .
:ga a :State, :Region ; s:prefLabel "Georgia" ; :in :us .
:gr a :Country ; s:prefLabel "Greece" .
:a1 a :City ; s:prefLabel "Athens" ; :in :gr ; :twin "Bethlehem", "Cali", "Chicago", "Famagusta", "Madrid", "Yerevan" .
:a2 a :City ; s:prefLabel "Athens" ; :in :ga ; :twin "Cortona" .
"""


def served(tmp_path_factory, name, text):
    path = tmp_path_factory.mktemp("source") / name
    path.write_text(text, encoding="utf-8")
    return GraphService(read_graph(path))


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    return served(tmp_path_factory, "towns.csv", TOWNS)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    return served(tmp_path_factory, "atlas.ttl", ATLAS)


def query(name, **values):
    return Query(name, tuple(Value(*value) for value in values.items()))


def match(service, asked):
    return next((each.entity.id.rpartition("#")[2] for each in service.find([asked])[0] if each.match), None)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (query("paris"), "t5"),
        (query("Sao Paulo"), "t4"),
        (query("York, New"), "t3"),
        (query("東京"), "t8"),
        (query("KXTG9343T phone"), "t9"),
        (query("t4"), "t4"),
        (query("Springfield", state="Missouri"), "t2"),
        (query("Springfield", STATE="Ilinois"), "t1"),
        (query("Springfield", region="Missouri"), "t2"),
        (query("Springfield", founded="April 10, 1821"), "t1"),
        (query("Springfield", founded="04/10/1821"), "t1"),
        (query("Springfield", founded="1838-02-19T00:00:00Z"), "t2"),
        (query("Springfield", area="213,2"), "t2"),
        (query("Paris", state=""), "t5"),
    ],
)
def test_what_is_plainly_meant_is_matched(towns, asked, expected):
    assert match(towns, asked) == expected


@pytest.mark.parametrize(
    ("asked", "first"),
    [
        (query("Springfield"), "t1"),
        (query("Springfield", state="Ohio"), "t1"),
        (query("Paris", state="Texas"), "t5"),
        (query("Paris", state="Île-de-France", founded="1845-02-03"), "t5"),
        (query("Paris Hilton"), "t5"),
        (query("York"), "t3"),
        (query("Big Apple"), "t3"),
        (query("Saint Henry the VII Memorial Gardens"), "t6"),
        (query("Northern Reclamation District 1067"), "t7"),
        (query("1984"), "1984"),
    ],
)
def test_namesakes_and_near_misses_are_listed_but_not_matched(towns, asked, first):
    found = towns.find([asked])[0]
    assert found[0].entity.id == first and not any(each.match for each in found)
    assert sum(each.confidence for each in found) <= 1


def test_graphs_are_asked_by_any_name_by_type_and_by_relation(atlas):
    iri = "http://atlas.example/id#{}".format
    assert atlas.identifier_space == iri("") and atlas.types[0] == iri("Country")
    assert [match(atlas, query(name)) for name in ("USA", "Sakartvelo", "Georgia", iri("a2"))] == [
        "us",
        "ge",
        None,
        "a2",
    ]
    assert (
        match(atlas, Query("Georgia", types=(iri("State"),)))
        == match(atlas, Query("Georgia", types=("state",)))
        == "ga"
    )
    assert match(atlas, Query("Georgia", types=(iri("Country"), iri("City")))) == "ge"
    assert match(atlas, Query("Georgia", types=(iri("State"), iri("Region")), needs_all_types=True)) == "ga"
    assert atlas.find([Query("Georgia", types=(iri("State"), iri("City")), needs_all_types=True)]) == [[]]
    assert match(atlas, Query("Athens", (Value("in", "Greece"),))) == "a1"
    assert match(atlas, Query("Athens", (Value(iri("in"), "", iri("ga")),))) == "a2"
    assert match(atlas, query("Athens", twin="Yerevan")) == "a1"


def test_suggestions_begin_with_the_prefix_or_resemble_it(towns):
    assert [[each.id for each in towns.suggest(typed, 2)] for typed in ("SPR", "são p", "qqq")] == [
        ["t1", "t2"],
        ["t4"],
        [],
    ]
    assert towns.suggest("york", 2)[0].id == "t3"


def test_people_are_found_and_strangers_namesakes_and_relatives_are_not():
    records, chance = people(700), random.Random(0)
    service = GraphService(read_graph(table(records, range(500), "R")))

    def matches(asked):
        queries = [query(f"{r.pop('given')} {r.pop('surname')}", **r) for r in map(dict, asked)]
        return [found[0].entity.id if found[0].match else None for found in service.find(queries)]

    known, strangers = records[:200], records[500:]
    found = matches(with_slip(record, chance) for record in known)
    assert sum(id == f"R{n}" for n, id in enumerate(found)) >= 196
    assert not any(matches(strangers))
    names = ({"given": k["given"], "surname": k["surname"]} for k in known)
    namesakes = matches(s | name for s, name in zip(strangers, names, strict=True))
    assert sum(map(bool, namesakes)) <= 3  # a few share the town too, or all but a digit of the date
    relatives = matches(k | {"given": s["given"], "born": s["born"]} for k, s in zip(known, strangers, strict=True))
    assert sum(map(bool, relatives)) <= 20
    assert match(service, query("", born=records[7]["born"], postcode=records[7]["postcode"])) == "R7"


TEXTS = st.text(max_size=20) | st.sampled_from(["Springfield", "Paris", "Kent", "04/10/1821", "1,223", "213.2", "n/a"])
VALUES = st.builds(Value, st.sampled_from(["state", "founded", "area", "name", "other", ""]), TEXTS)


@given(st.lists(st.builds(Query, TEXTS, st.lists(VALUES, max_size=3).map(tuple)), max_size=4))
def test_an_answer_does_not_depend_on_its_batch(towns, queries):
    assert towns.find(queries) == [towns.find([each])[0] for each in queries]


@pytest.mark.parametrize(
    "columns",
    [
        {"name": ["Ada"]},
        {"name": ["陕西", "山西"]},
        {"part": ["4711-0815", "2300-1000"]},
        {"name": [None, "Bo"], "town": ["Ulm", None]},
    ],
)
def test_the_least_tables_find_their_own_names(columns):
    service = GraphService(read_graph(pl.DataFrame(columns)))
    name = next(filter(None, next(iter(columns.values()))))
    assert [(each.entity.name, each.match) for each in service.find([query(name)])[0][:1]] == [(name, True)]


@pytest.mark.parametrize("names", [["n/a", ""], ["", ""]])
def test_a_source_without_values_is_refused(names):
    with pytest.raises(InputError, match="no names or values"):
        GraphService(read_graph(pl.DataFrame({"id": ["a", "b"], "name": names})))
