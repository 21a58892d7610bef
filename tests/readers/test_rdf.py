import gzip

import polars as pl
import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple

from samewise.core.graph import Graph
from samewise.io.readers import read_graph, streams

XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
PREFIX = "@prefix e: <http://e.org/> .\n"
TURTLE = PREFIX + 'e:a a e:Person ; e:name "José \\"Pepe\\""@es-MX ; e:age 7 ; e:knows e:b . e:b e:name "Bo" .'
RDF_XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">{}</rdf:RDF>'


def contents(graph):
    return graph.ids.to_list(), graph.attributes.rows(), graph.relations.rows(), graph.types.rows()


def read(path):
    return read_graph(path, side="left")


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "rdf", "jsonld", "json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_syntax_gives_the_same_graph(suffix, encoding, save):
    syntax = RdfFormat.from_extension("jsonld" if suffix == "json" else suffix)
    text = pyoxigraph.serialize(pyoxigraph.parse(TURTLE, RdfFormat.TURTLE), format=syntax).decode()
    assert contents(read(save(f"a.{suffix}.gz", gzip.compress(text.encode(encoding))))) == (
        ["http://e.org/a", "http://e.org/b"],
        [
            (0, "http://e.org/age", "7", XSD + "integer", None),
            (0, "http://e.org/name", 'José "Pepe"', None, "es-mx"),
            (1, "http://e.org/name", "Bo", None, None),
        ],
        [(0, "http://e.org/knows", 1)],
        [(0, "http://e.org/Person")],
    )


NODES = st.sampled_from([NamedNode("http://e.org/a"), NamedNode("urn:é"), BlankNode("n1"), BlankNode("n-2")])
PREDICATES = st.sampled_from([NamedNode("http://e.org/p"), NamedNode("http://e.org/q"), NamedNode(TYPE)])
TEXTS = st.text('a é"\\\n\t<>@^.#_:', max_size=5)
LITERALS = st.one_of(
    st.builds(Literal, TEXTS),
    st.builds(Literal, TEXTS, language=st.just("en-gb")),
    st.builds(Literal, TEXTS, datatype=st.just(NamedNode(XSD + "date"))),
)


@given(
    st.lists(st.builds(Triple, NODES, PREDICATES, NODES | LITERALS), min_size=1, max_size=30),
    st.sampled_from([" .\n", " .\r\n", " <urn:graph> .\n", "\t. # a comment\n\n"]),
)
def test_the_fast_path_agrees_with_a_plain_reading(tmp_path_factory, triples, ending):
    path = tmp_path_factory.mktemp("rdf") / "a.nq"
    path.write_bytes("".join(f"{triple}{ending}" for triple in triples).encode())
    values, edges, types = [], [], []
    for subject, predicate, term in triples:
        start = (str(subject).strip("<>"), predicate.value)
        if isinstance(term, Literal):
            values.append((*start, term.value, XSD + "date" if "date" in term.datatype.value else None, term.language))
        else:
            (types if predicate.value == TYPE else edges).append((*start, str(term).strip("<>")))
    plain = Graph.from_triples(
        "plain",
        pl.DataFrame(values, ["entity", "attribute", "value", "datatype", "language"], orient="row"),
        pl.DataFrame(edges, ["head", "relation", "tail"], orient="row"),
        pl.DataFrame(types, ["entity", "predicate", "type"], orient="row"),
    )
    for frame in (plain.attributes, plain.relations, plain.types):
        assert frame.equals(frame.unique().sort(frame.columns))
    graph = read(path)
    assert contents(graph) == contents(plain)
    for part in ("attributes", "relations", "types"):
        if getattr(graph, part).height:
            assert getattr(graph, part).schema == getattr(plain, part).schema


def test_blocks_may_end_anywhere(save, monkeypatch, refusal):
    lines = [f'<urn:{n}> <urn:p> "é\\t{"ü" * n}" .\n' for n in range(12)]
    path = save("a.nt", "".join(lines).rstrip())
    whole = contents(read(path))
    monkeypatch.setattr(streams, "BLOCK_BYTES", 37)
    assert contents(read(path)) == whole
    assert "line 13: is not valid N-Triples" in refusal(save("b.nt", "".join(lines) + '<urn:a> <urn:p> "cut o'))


@pytest.mark.parametrize("ending", [b'" .\n', b""])
def test_a_late_byte_that_is_no_utf8_is_found(ending, save, monkeypatch, refusal):
    lines = "".join(f'<urn:{n}> <urn:p> "{"ü" * n}" .\n' for n in range(12))
    monkeypatch.setattr(streams, "BLOCK_BYTES", 100)
    path = save("a.nt", lines.encode() + b'<urn:a> <urn:p> "\xc3' + ending)
    assert "line 13: the text is not valid utf-8" in refusal(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_an_accent_may_first_come_in_any_block(encoding, save, monkeypatch, facts):
    lines = "".join(f'<urn:{n}> <urn:p> "plain" .\n' for n in range(12)) + '<urn:z> <urn:p> "Zoë’s café" .\n'
    for size in (30, 37, 100):
        monkeypatch.setattr(streams, "BLOCK_BYTES", size)
        assert facts(save("a.nt", lines.encode(encoding)))[-1] == ("urn:z", "urn:p", "Zoë’s café")


@pytest.mark.parametrize("name", ["a.owl", "a.rdf"])
@pytest.mark.parametrize(
    "text",
    [
        '# An ontology\n@prefix e: <http://e.org/> . e:a e:name "Ann" .',
        '<http://e.org/a> <http://e.org/name> "Ann" .',
        '{"@id": "http://e.org/a", "http://e.org/name": "Ann"}',
        "<!-- By hand -->\n" + RDF_XML.format('<rdf:Description rdf:about="http://e.org/a" e:name="Ann"/>'),
    ],
)
def test_an_ontology_is_read_in_the_syntax_that_it_has(name, text, save, facts):
    assert facts(save(name, text)) == [("http://e.org/a", "http://e.org/name", "Ann")]


def test_nested_blank_nodes_are_hidden_and_labelled_ones_keep_their_label(save):
    label = "f" * 32
    graph = read(save("a.ttl", PREFIX + f'_:n01 e:home [ e:city "Rome" ] ; e:is _:n01 . _:{label} e:name "x" .'))
    assert graph.ids.filter(graph.alignable).to_list() == [f"_:{label}", "_:n01"]
    assert len(graph) == 3


def test_anonymous_nodes_get_the_same_ids_in_any_order(save):
    statements = [
        'e:a e:home [ e:city "Rome" ] .',
        'e:b e:home [ e:city "Rome" ] .',
        '[ e:name "twin" ; e:has [ e:n 1 ], [ e:n 1 ] ] .',
        '[ e:has [ e:n 1 ], [ e:n 1 ] ; e:name "twin" ] .',
        "e:a e:list (1 1 [] ) .",
    ]
    graphs = [read(save("a.ttl", PREFIX + "\n".join(order))) for order in (statements, statements[::-1]) * 3]
    assert all(contents(graph) == contents(graphs[0]) for graph in graphs)
    assert len(graphs[0]) == 2 + 2 + 6 + 4 + 1


def test_the_id_of_an_anonymous_node_never_changes(save):
    """Decisions files hold these ids."""
    assert read(save("a.ttl", PREFIX + '[ e:name "Ann" ] .')).ids.to_list() == ["_:b25296e8bbab3e9f8"]


def test_a_long_list_is_no_deep_nesting(save):
    assert read(save("a.ttl", PREFIX + f"e:a e:list ({'1 ' * 3000}) .")).attributes.height == 3000


def test_xml_in_its_declared_encoding_with_entities(save, facts):
    head = '<?xml version="1.0" encoding="ISO-8859-2"?><!DOCTYPE rdf:RDF [<!ENTITY e "http://e.org/">]>'
    text = head + RDF_XML.format('<e:City rdf:about="&e;a"><e:name>Łódź</e:name></e:City>')
    assert facts(save("a.rdf", text.encode("iso-8859-2"))) == [("http://e.org/a", "http://e.org/name", "Łódź")]


def test_relative_iris_do_not_depend_on_where_the_file_is(save, facts):
    assert facts(save("a.ttl", '<#me> <name> "Ann" .')) == [("#me", "name", "Ann")]


DOUBLING = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
FAULTS = {
    "a.ttl": (PREFIX + 'e:a e:p "x" .\ne:b e:p', "line 3: is not valid Turtle"),
    "b.ttl": (PREFIX, "holds no triples"),
    "c.ttl": (PREFIX + "e:a e:p " + "<<( e:a e:p " * 50_000, "nested more than 200"),
    "d.ttl": (PREFIX + 'e:a e:p "' + "x" * (2**24 + 1) + '" .', "a value is longer"),
    "a.nt": ("", "holds no triples"),
    "b.nt": ('<urn:a> <urn:p> "x" .\n<urn:a> <urn:p> .\n<urn:a> <urn:p> "\\n" .\n', "line 2: is not valid N-Triples"),
    "c.nt": ('<urn:a> <urn:p> "x"\n<urn:a> <urn:p> "y" .\n<urn:a> <urn:p> "\\n" .\n', "line 1: is not valid"),
    "a.rdf": (RDF_XML.format("\n<e:A>")[:-10], "line 2: is not well-formed XML"),
    "b.rdf": (RDF_XML.format("<e:A><e:p>" * 200), "nested more than 200"),
    "c.rdf": (f'<!DOCTYPE r [<!ENTITY e0 "ha">{DOUBLING}]>' + RDF_XML.format(""), "longer than 4,096"),
    "d.rdf": ('<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>' + RDF_XML.format("&e;"), "never opened"),
    "a.owl": ('<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "is in OWL/XML"),
    "b.owl": ("Prefix(:=<http://e.org/>)\nOntology()", "functional syntax, which samewise does not read. Save it as"),
    "c.owl": ("Prefix: : <http://e.org/>\nOntology:", "Manchester"),
    "a.jsonld": ('{"@context": "https://context.invalid/", "@id": "urn:a"}', "never fetched"),
    "b.jsonld": ('{"urn:p": ' * 300, "nested more than 200"),
    "c.jsonld": ('{"@id": "urn:a", "urn:p": "cut', "is not valid JSON-LD"),
    "d.jsonld": ("[]", "holds no triples"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_faults_in_rdf(name, save, refusal):
    text, message = FAULTS[name]
    assert message in refusal(save(name, text))


def test_nesting_up_to_the_limit_is_read(save):
    assert len(read(save("a.jsonld", '{"urn:p": ' * 200 + "1" + "}" * 200))) == 200
