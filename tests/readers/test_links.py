import gzip

import pandas as pd
import polars as pl
import pytest

from samewise.core.errors import InputError
from samewise.io.readers import read_links

PAIRS = [("007", "b1"), ("008", "b2")]
SSSOM = """#curie_map:
#  a: http://a.org/
#  "no": http://b.org/
#license: https://creativecommons.org/publicdomain/zero/1.0/
subject_id\tpredicate_id\tpredicate_modifier\tobject_id\tconfidence
a:1\tskos:exactMatch\t\tno:1\t0.9
a:2\towl:sameAs\tNot\tno:2\t
a:3\tskos:exactMatch\t\tsssom:NoTermFound\t
sssom:NoTermFound\tskos:exactMatch\t\tno:3\t
a:4\tskos:closeMatch\t\tno:4\t
a:5\tskos:broadMatch\t\tno:5\t
"""
ALIGNMENT = """<rdf:RDF xmlns="{}" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>
<map><Cell><entity1 rdf:resource="urn:a"/><entity2 rdf:resource="urn:samewise:right:B%201"/>
<relation>=</relation><measure rdf:datatype="xsd:float">0.5</measure></Cell></map>
<map><Cell><entity1 rdf:resource="urn:c"/><entity2 rdf:resource="urn:d"/><relation>&lt;</relation></Cell></map>
</Alignment></rdf:RDF>"""


def pairs(source, **options):
    return read_links(source, **options).select("left", "right").rows()


@pytest.mark.parametrize(
    "text",
    [
        "left\tright\n007\tb1\n008\tb2\n",
        "note;RIGHT;Left\nx;b1;007\n;b2;008\n",
        "idAbt,idBuy\n007,b1\n008,b2\n",
        "id1,id2\n007,b1\n008,b2\n",
        "shop,warehouse\n007,b1\n008,b2\n",
        "Checked pairs\n\nleft,right\n007,b1\n\n008,b2\n",
        ",ours,theirs\n0,007,b1\n1,008,b2\n",
        "007\tb1\n008\tb2",
        "007 b1\n008 b2\n",
    ],
)
def test_a_header_is_never_a_pair(text, save):
    assert pairs(save("links.csv", text)) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [("http://a.org/Rome,_Italy", "http://b.org/id")],
        [("vul_0", "vul_00"), ("vul_1", "vul_10")],
        [("left_1", "right_1"), ("left_2", "right_2")],
        [("key-17", "id-4")],
        [("conf/sigmod/Lee", "375678"), ("conf/vldb/Roe99", "375679")],
        [("ann", "anna"), ("ann", "annie")],
    ],
)
def test_a_pair_is_never_a_header(rows, save):
    assert pairs(save("ent_links", "".join(f"{a}\t{b}\n" for a, b in rows))) == rows


def test_known_ids_settle_a_doubtful_first_row(save):
    path = save("links.csv", "ann,anna\nbob,robert\n")
    assert len(pairs(path, known={"ann", "bob"}.__contains__)) == 2
    assert pairs(path, known={"bob"}.__contains__) == [("bob", "robert")]
    with pytest.raises(InputError, match=r"line 1: the first row \(ann, anna\) could be a header or a pair"):
        read_links(path)


def test_the_links_file_keeps_its_columns_and_unmatched_rows(save):
    text = "left\tright\trank\tconfidence\tdecision\tevidence\n'=a\tb\t1\t0,5\tMatch\tx\n\nc\t\t1\t0\tno\t\n"
    links = read_links(save("links.tsv.gz", gzip.compress(text.encode())))
    assert links.columns == ["left", "right", "line", "rank", "confidence", "decision"]
    assert links.rows() == [("=a", "b", 2, 1, 0.5, "match"), ("c", None, 4, 1, 0.0, "no")]


def test_frames_lists_and_typed_files(tmp_path):
    frame = pl.DataFrame(PAIRS, ["left", "right"], orient="row")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    frame.write_ndjson(tmp_path / "a.jsonl")
    for source in (frame, pd.DataFrame(PAIRS), PAIRS, iter(PAIRS), dict(PAIRS), *tmp_path.iterdir()):
        assert pairs(source) == PAIRS, source
    assert read_links([(7, 8.0)]).rows() == [("7", "8", None)]


def test_no_links_are_no_fault(save):
    for source in ([], save("a.tsv", "left\tright\n"), save("a.nt", ""), save("a.ttl", "")):
        assert read_links(source).schema == {"left": pl.String, "right": pl.String, "line": pl.Int64}
        assert pairs(source) == []


def test_sssom(save):
    assert read_links(save("a.sssom.tsv", SSSOM)).rows() == [
        ("http://a.org/1", "http://b.org/1", 6, 0.9, "match"),
        ("http://a.org/2", "http://b.org/2", 7, None, "no"),
        ("http://a.org/3", None, 8, None, "no"),
        ("http://a.org/4", "http://b.org/4", 10, None, "review"),
        ("http://a.org/5", "http://b.org/5", 11, None, "no"),
    ]


def test_sssom_with_its_metadata_in_a_file_beside_it(save):
    lines = SSSOM.splitlines(keepends=True)
    save("a.sssom.yml", "".join(line[1:] for line in lines[:4]))
    assert pairs(save("a.sssom.tsv", "".join(lines[4:]))) == pairs(save("b.sssom.tsv", SSSOM))


@pytest.mark.parametrize("ending", ["", "#"])
def test_alignment_xml(ending, save):
    text = ALIGNMENT.format("http://knowledgeweb.semanticweb.org/heterogeneity/alignment" + ending)
    assert read_links(save("a.rdf", text)).rows() == [("urn:a", "B 1", None, 0.5)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.nt", '<urn:a> <http://www.w3.org/2002/07/owl#sameAs> <urn:samewise:right:007> .\n<urn:a> <urn:p> "x" .'),
        ("a.jsonld", '{"@id": "urn:a", "http://www.w3.org/2002/07/owl#sameAs": {"@id": "urn:samewise:right:007"}}'),
        (
            "a.rdf",
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2002/07/owl#">'
            '<r:Description r:about="urn:a"><sameAs r:resource="urn:samewise:right:007"/></r:Description></r:RDF>',
        ),
    ],
)
def test_same_as(name, text, save):
    assert pairs(save(name, text)) == [("urn:a", "007")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "", "is empty"),
        ("a.tsv", "left\n1\n", "fewer than two columns"),
        ("a.tsv", "left\tright\n1\t2\n\t3\n", "line 3: the left id is missing"),
        ("a.tsv", "left\tright\n1\t2\n3", "line 3: the file is cut off"),
        ("a.tsv", "left\tright\tconfidence\n1\t2\t90\n", "line 2: the confidence is '90'"),
        ("a.tsv", "left\tright\trank\n1\t2\t1.5\n", "line 2: the rank is '1.5'"),
        ("a.tsv", "left\tright\tdecision\n1\t2\tmaybe\n", "line 2: the decision is 'maybe'"),
        ("a.tsv", "left\tright\tverdict\n1\t2\tdifferent\n", "--decisions"),
        ("a.tsv", SSSOM.replace("#license:", "#[license:"), "not valid YAML"),
        ("a.tsv", "subject_id\tpredicate_id\na:1\towl:sameAs\n", "no column object_id"),
        ("a.nt", '<urn:a> <urn:p> "x" .', "no owl:sameAs"),
    ],
)
def test_faults_in_links(name, text, message, save):
    with pytest.raises(InputError, match=message):
        read_links(save(name, text))


@pytest.mark.parametrize("source", [7, ["ab"], [("a", "b", "c")], [(None, "b")]])
def test_objects_that_are_no_pairs(source):
    with pytest.raises(InputError):
        read_links(source)
