import lzma

import pytest

from samewise.io.readers import read_graph

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@pytest.fixture
def folder(save):
    def folder(name, files):
        for file, text in files.items():
            path = save(f"{name}/{file}", lzma.compress(text.encode()) if file.endswith(".xz") else text)
        return path.parent

    return folder


def edges(path, side):
    graph = read_graph(path, side=side)
    return [(graph.ids[head], relation, graph.ids[tail]) for head, relation, tail in graph.relations.rows()]


def test_openea(folder, facts):
    path = folder(
        "pair",
        {
            "rel_triples_1.xz": "a\t<urn:knows>\tb\r\na\t<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>\t<urn:T>\n",
            "attr_triples_1": 'a\tage\t"7"^^<urn:int>\na\tname\t"Ann"@en\nb\tname\tB "o"\tb\nb\tnote\t\n',
            "attr_triples_2": "x\tname\tAnn\n",
        },
    )
    left = read_graph(path, side="left")
    assert left.attributes.rows() == [
        (0, "age", "7", "urn:int", None),
        (0, "name", "Ann", None, "en"),
        (1, "name", 'B "o"\tb', None, None),
    ]
    assert edges(path, "left") == [("a", "urn:knows", "b")]
    assert left.types.rows() == [(0, "urn:T")]
    assert facts(path, side="right") == [("x", "name", "Ann")]


def test_dbp15k(folder, facts):
    path = folder(
        "zh_en",
        {
            "ent_ids_1": "0\thttp://zh.dbpedia.org/resource/北京\n1\thttp://zh.dbpedia.org/resource/中国\n",
            "ent_ids_1_trans_goo.xz": "0\tBeijing\n",
            "ent_ids_2.xz": "2\thttp://dbpedia.org/resource/AC/DC_%28band%29\n",
            "rel_ids_1": "5\turn:capital\n",
            "triples_1": "1\t5\t0\n",
            "triples_2": "2\t6\t2\n",
        },
    )
    assert facts(path) == [("0", LABEL, "Beijing"), ("1", LABEL, "中国")]
    assert facts(path, side="right") == [("2", LABEL, "AC/DC (band)")]
    assert (edges(path, "left"), edges(path, "right")) == ([("1", "urn:capital", "0")], [("2", "6", "2")])


@pytest.mark.parametrize("name", ["zh_en", "renamed"])
def test_dbp15k_as_attrgnn_numbers_it(name, folder, facts):
    path = folder(
        name,
        {
            "id2entity_zh.txt": "0\t北京\n1\t中国\n",
            "id2trans_zh.txt.xz": "0\tBeijing\t北京\n1\tChina\t中国\n",
            "id2entity_en.txt": "0\tChina\n",
            "id2relation_zh.txt": "5\tcapital\n",
            "triples_zh.txt": "1\t0\t5\n",
        },
    )
    assert facts(path) == [("0", LABEL, "Beijing"), ("1", LABEL, "China")]
    assert facts(path, side="right") == [("0", LABEL, "China")]
    assert edges(path, "left") == [("1", "capital", "0")]


def test_a_line_that_is_cut_off(folder, refusal):
    path = folder("pair", {"rel_triples_1": "a\tp\tb\n\nb\tp"})
    assert "rel_triples_1, line 3: a field is missing" in refusal(path)
    assert "rel_triples_2" in refusal(path, side="right")
