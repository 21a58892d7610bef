import polars as pl
from synthetic import matched, write_graphs

import samewise
from samewise.apps.demo import SAMPLES

EVERYONE = {(f"urn:a:{n}", f"urn:b:{n}") for n in range(120)}


def test_matches_spread_from_labels_to_unlabelled_neighbours(tmp_path):
    assert matched(samewise.align(*write_graphs(tmp_path, labelled=0.3))) == EVERYONE


def test_structure_alone_needs_seeds(tmp_path):
    graphs = write_graphs(tmp_path, labelled=0)
    without = samewise.align(*graphs)
    assert without.matches.is_empty()
    assert "--seeds" in str(without)
    assert matched(samewise.align(*graphs, seeds=sorted(EVERYONE)[:25])) == EVERYONE


def test_unrelated_graphs_share_nothing(tmp_path):
    (other := tmp_path / "other").mkdir()
    assert samewise.align(write_graphs(tmp_path)[0], write_graphs(other, seed=1)[1]).matches.is_empty()


def test_equal_iris_are_the_same(tmp_path):
    left, _ = write_graphs(tmp_path, labelled=0)
    result = samewise.align(left, left)
    assert matched(result) == {(entity, entity) for entity, _ in EVERYONE}
    assert result.links["evidence"].str.starts_with("same IRI").all()


def test_leftovers_with_like_neighbours_but_other_values_do_not_match(places):
    evaluation = samewise.evaluate(samewise.align(*places), SAMPLES / "places-gold.tsv", complete=True)
    assert (evaluation.precision, evaluation.recall) == (1, 1)


def turtle(path, body):
    path.write_text(f"@prefix : <http://{path.stem}.example/> .\n{body}")
    return path


def test_blank_nodes_describe_their_owner(tmp_path):
    works = ["moonlight sonata", "trout quintet", "water music"]
    left = turtle(tmp_path / "a.ttl", "".join(f':w{n} :has [ :title "{work}" ] .' for n, work in enumerate(works)))
    right = turtle(tmp_path / "b.ttl", "".join(f':x{9 - n} :name "{work}" .' for n, work in enumerate(works)))
    result = samewise.align(left, right)
    assert matched(result) == {(f"http://a.example/w{n}", f"http://b.example/x{9 - n}") for n in range(3)}
    assert result.links.height == 3


def test_readable_iris_are_names_and_serial_ones_are_not(tmp_path):
    def ids_matched(names):
        body = "".join(f":{name} a :Thing ." for name in names)
        return samewise.align(turtle(tmp_path / "a.ttl", body), turtle(tmp_path / "b.ttl", body)).matches.height

    assert ids_matched(["Lake_Geneva", "Mont_Blanc", "River_Thames"]) == 3
    assert ids_matched(["item-17", "item-294", "item-3051"]) == 0
    assert ids_matched(["Q17", "Q294", "Q3051"]) == 0


def test_classes_tell_namesakes_apart(tmp_path):
    def side(name, town, river):
        things = [(town, label) for label in ("Oslo", "Lyon", "Kyoto", "Perth", "Jordan")]
        things += [(river, label) for label in ("Nile", "Volga", "Ganges", "Rhine", "Jordan")]
        body = "".join(f':e{n} a :{kind} ; :label "{label}" .' for n, (kind, label) in enumerate(things))
        return turtle(tmp_path / f"{name}.ttl", body)

    result = samewise.align(side("a", "Town", "River"), side("b", "C1", "C2"))
    assert matched(result) == {(f"http://a.example/e{n}", f"http://b.example/e{n}") for n in range(10)}


def test_a_graph_against_a_table(places):
    rivers = pl.DataFrame({"id": ["1", "2", "3"], "name": ["Danube", "Ebro", "Mekong"]})
    assert {(left.rpartition("/")[2], right) for left, right in matched(samewise.align(places[0], rivers))} == {
        ("Danube", "1"),
        ("Ebro", "2"),
    }
