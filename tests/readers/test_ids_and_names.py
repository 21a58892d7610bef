import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samewise.core.errors import InputError
from samewise.io.readers import find_attribute, read_graph, read_graphs

TURTLE = """@prefix e: <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
e:a a e:Person ; rdfs:label "Ann" ; e:birthDate "1980" ; e:knows e:b ."""


def ids(source, **options):
    return read_graph(source, side="left", **options).ids.to_list()


@pytest.mark.parametrize(
    ("header", "found"),
    [
        ("name, ID ,sku", "ID"),
        ("soc_sec_id,name,rec_id", "rec_id"),
        ("name,CustomerId,sku", "CustomerId"),
        ("name,sku,paid", "sku"),
        (",name,city", "column 1"),
        ("name,valid,monkey", None),
    ],
)
def test_the_id_column_is_found_by_name_and_is_no_attribute(header, found, save):
    graph = read_graph(save("a.csv", f"{header}\na,b,c\nd,e,f\n"), side="left")
    assert graph.table.id_column == found
    assert set(graph.attribute_names) == set(graph.table.columns) - {found}


def test_a_likely_column_must_be_unique_and_filled(save):
    assert ids(save("a.csv", "shop_id,user_id,sku\n1,,007\n1,2,7\n")) == ["007", "7"]


def test_a_faulty_id_column_is_refused_with_lines_and_remedy(save, refusal):
    repeated = refusal(save("a.csv", "id,x\na,1\nb,2\n\na,3\n"), side="right")
    assert "a.csv, lines 2 and 5: the id 'a' is repeated" in repeated
    assert "--right-id ''" in repeated
    assert "line 3: the id column 'id' is empty" in refusal(save("b.csv", "id,x\na,1\n,2\n"))
    assert "the id '1' is repeated in the column 'x'" in refusal(save("c.csv", "id,x\na,1\nb,1\n"), id_column="X")


def test_a_user_can_say_that_there_is_no_id_column(save):
    path = save("a.csv", "id,x\na,1\na,2\n")
    assert ids(path, id_column="", ignore=["id"]) == ids(path, ignore=["ID"])
    assert read_graph(path, side="left", id_column="").attribute_names == ["id", "x"]
    assert read_graph(path, side="left", ignore=["id"]).attribute_names == ["x"]
    assert ids(save("b.csv", "id,x\na,1\n"), ignore=["id"]) == ["a"]


def test_an_unknown_id_column_gets_the_nearest_names(save, refusal):
    assert "Give --left-id one of: number, city" in refusal(save("a.csv", "city,number\na,b\n"), id_column="numbr")
    assert "is a graph" in refusal(save("a.ttl", TURTLE), id_column="id")


def test_content_ids_never_change(save):
    """Decisions files hold these ids."""
    path = save("a.csv", "name,city\nJosé Müller,Köln\nJosé Müller,Köln\n")
    assert ids(path) == ["row-8ac5afced0de0f08", "row-8ac5afced0de0f08-2"]
    assert ids(path, ignore=["city"]) == ids(save("c.csv", "name\nJosé Müller\nJosé Müller\n"))
    assert ids(save("b.csv", "CITY,Name\r\nKo\u0308ln,José Müller\r\n")) == ids(path)[:1]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["a", "b", None])), min_size=1), st.randoms())
def test_content_ids_keep_every_row_in_any_order(facts, rows, random):
    frame = pl.DataFrame(rows, {"x": pl.String, "y": pl.String}, orient="row")
    shuffled = frame[random.sample(range(len(rows)), len(rows))].select("y", "x")
    assert len(ids(frame)) == len(rows)
    assert facts(shuffled) == facts(frame)


def test_attributes_are_found_as_users_name_them(save):
    graph = read_graph(save("a.ttl", TURTLE), side="left")
    for name in ("birthdate", " birthDate ", "e:birthDate", "http://e.org/birthDate", "<http://e.org/birthDate>"):
        assert find_attribute(graph, name) == "http://e.org/birthDate"
    assert find_attribute(graph, "birth") is None
    table = read_graph(save("a.csv", "id,Given Name,empty\na,Ann,\n"), side="left")
    assert [find_attribute(table, name) for name in ("given name", "EMPTY", "id")] == ["Given Name", "empty", None]


def test_ignoring_drops_properties_and_keeps_entities(save):
    graph = read_graph(save("a.ttl", TURTLE), side="left", ignore=["rdfs:label", "KNOWS", "rdf:type", "absent"])
    assert graph.attribute_names == ["http://e.org/birthDate"]
    assert (len(graph), graph.relations.height, graph.types.height) == (2, 0, 0)


def test_an_ignored_name_must_be_on_one_side(save):
    left, right = save("a.csv", "id,name,city\na,Ann,Rome\n"), save("b.ttl", TURTLE)
    assert read_graphs(left, right, ignore=["city"])[0].table.columns == ("id", "name")
    with pytest.raises(InputError, match=r"no column or property 'cty'\. Give --ignore one of: city"):
        read_graphs(left, right, ignore=["cty"])


def test_a_table_may_hold_ids_alone_or_columns_without_values(save, facts):
    assert ids(save("a.csv", "id\na\nb\n")) == ["a", "b"]
    assert facts(save("b.csv", "id,entity,value\na,,\n")) == []
