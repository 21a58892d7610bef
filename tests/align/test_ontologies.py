import polars as pl
import pytest

import samewise
from samewise.pipeline.lookup.graphs import GraphService
from samewise.pipeline.lookup.service import Query

PREFIXES = """
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> . @prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix dct: <http://purl.org/dc/terms/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def files(tmp_path):
    def write(*bodies):
        paths = [tmp_path / f"{side}.ttl" for side in "ab"[: len(bodies)]]
        for path, body in zip(paths, bodies, strict=True):
            path.write_text(f"{PREFIXES} @prefix : <http://{path.stem}.example/o#> .\n{body}")
        return paths

    return write


def classes(*labels, kind="owl:Class"):
    return "".join(f':T{n} a {kind} ; rdfs:label "{label}" .\n' for n, label in enumerate(labels))


def pairs(result):
    return {(left.split("#")[-1], right.split("#")[-1]) for left, right in result.matches[:, :2].rows()}


def diagonal(count):
    return {(f"T{n}", f"T{n}") for n in range(count)}


@pytest.mark.parametrize(
    "synonym",
    [
        ':T0 oio:hasExactSynonym "patella" .',
        ':T0 skos:altLabel "patella"@la .',
        ':T0 obo:IAO_0000118 "patella" .',
        ':T0 oio:hasRelatedSynonym :genid1 . :genid1 rdfs:label "patella" .',
        ':T0 xl:altLabel [ a xl:Label ; xl:literalForm "patella" ] .',
    ],
)
def test_a_synonym_is_a_name_of_its_class(files, synonym):
    left, right = files(classes("kneecap", "heart") + synonym, classes("Patella", "Heart"))
    result = samewise.align(left, right)
    assert pairs(result) == diagonal(2)
    assert result.links["left_label"].to_list() == ["kneecap", "heart"]
    (found,) = GraphService(samewise.read_graph(left)).find([Query("patella")])
    assert (found[0].entity.name, found[0].match) == ("kneecap", True)


def test_only_terms_are_aligned_and_unread_imports_are_named(files):
    body = (
        classes("heart", "lung")
        + """
        <http://shared.example/anatomy> a owl:Ontology ; rdfs:label "Anatomy" ; owl:imports <http://x.example/upper> .
        :T0 rdfs:subClassOf owl:Thing, <http://x.example/upper#Organ>,
            [ a owl:Restriction ; owl:onProperty <http://x.example/upper#near> ; owl:someValuesFrom :T1 ] .
        [] a owl:Axiom ; owl:annotatedSource :T0 ; owl:annotatedTarget "heart" ; oio:hasDbXref "FMA:7088" .
        [] a owl:AllDisjointClasses ; owl:members ( :T0 :T1 ) .
        [ owl:unionOf ( :T0 :T1 ) ] rdfs:subClassOf owl:Thing .
        owl:Thing a owl:Class . xsd:date a rdfs:Datatype . :editorNote a owl:AnnotationProperty .
    """
    )
    result = samewise.align(*files(body, body))
    assert pairs(result) == diagonal(2)
    assert result.unmatched.is_empty()
    assert "owl:imports that were not read: http://x.example/upper." in str(result)


def test_like_aligns_with_like_and_is_exported_so(files, tmp_path):
    common = """:Paper a owl:Class . :hasTitle a owl:DatatypeProperty . :Poetry a skos:Concept .
        :p1 a :Paper ; rdfs:label "On the electrodynamics of moving bodies" ."""
    sources = files(
        f"{common} :Author a owl:Class . :Venue a owl:Class . :cites a owl:ObjectProperty .",
        f"{common} :author a owl:ObjectProperty . :Venue a :Paper . :cites a owl:DatatypeProperty .",
    )
    result = samewise.align(*sources)
    expected = {"Paper": "equivalentClass", "hasTitle": "equivalentProperty", "Poetry": "exactMatch", "p1": "sameAs"}
    assert pairs(result) == {(name, name) for name in expected}
    result.write(links := tmp_path / "links.nt")
    samewise.join(*sources, links).write(joined := tmp_path / "joined.nt")
    for name, predicate in expected.items():
        for path in (links, joined):
            assert f"#{predicate}> <http://b.example/o#{name}>" in path.read_text()
    result.write(sssom := tmp_path / "links.sssom.tsv")
    assert "\towl:equivalentClass\t" in sssom.read_text()
    assert samewise.evaluate(sssom, links).recall == 1


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("small cell lung carcinoma", "non-small cell lung carcinoma"),
        ("alcoholic beverages", "nonalcoholic beverages"),
        ("fresh citrus fruit", "fresh citrus fruit (excluding lemons)"),
        ("diabetes with complications", "diabetes without complications"),
        ("milk excluding cream", "cream excluding milk"),
        ("hereditary spastic paraplegia type 4", "hereditary spastic paraplegia type VII"),
        ("vitamin A deficiency", "vitamin D deficiency"),
        ("CD4+ T cell", "CD4- T cell"),
        ("kidney", "kidney stone"),
        ("sugar gum", "sugar-free gum"),
        ("Iran", "Iraq"),
        ("Austria", "Australia"),
        ("author", "authority"),
        ("sodium chloride", "sodium chlorite"),
        ("hypertension", "hypotension"),
        ("organic chemistry", "inorganic chemistry"),
        ("upper lobe of left lung", "upper lobe of right lung"),
    ],
)
def test_a_term_is_not_its_neighbour(files, name, other):
    under_one = ":T2 rdfs:subClassOf :T0 ."
    left, right = files(classes("topic", "zebra", name) + under_one, classes("topic", "zebra", other) + under_one)
    assert pairs(samewise.align(left, right)) == diagonal(2)


def test_names_may_be_put_in_other_ways(files):
    left = (
        "head of the pancreas",
        "hind brain",
        "grey matter",
        "ProgramCommittee",
        "ProgramCommitteeChair",
        "non-smoker",
    )
    right = "Pancreas_Head", "hindbrain", "Gray matter", "program committees", "PC chair", "Nonsmokers"
    assert pairs(samewise.align(*files(classes(*left), classes(*right)))) == diagonal(6)


def test_synonyms_teach_which_words_stand_for_each_other(files):
    taught = "".join(f':T{n} skos:altLabel "renal {part}" .' for n, part in enumerate(["vein", "pelvis", "cortex"]))
    left = classes("kidney vein", "kidney pelvis", "kidney cortex", "kidney capsule")
    right = ':X a owl:Class ; rdfs:label "renal capsule" . :Y a owl:Class ; rdfs:label "joint capsule" .'
    assert pairs(samewise.align(*files(left, right))) == set()
    assert pairs(samewise.align(*files(left + taught, right))) == {("T3", "X")}


def test_the_hierarchy_tells_namesakes_apart(files):
    names = classes("planets", "metals", "Mercury", "Mercury", kind="skos:Concept")
    sources = files(
        f"{names} :T2 skos:broader :T0 . :T3 skos:broader :T1 .",
        f"{names} :T0 skos:narrower :T3 . :T1 skos:narrower :T2 .",
    )
    assert pairs(samewise.align(*sources)) == diagonal(2) | {("T2", "T3"), ("T3", "T2")}


def test_domains_and_ranges_tell_properties_apart(files):
    def side(first, second):
        return f"""{classes("book", "person")}
            :P0 a owl:DatatypeProperty ; rdfs:label "title" ; rdfs:domain {first} .
            :P1 a owl:DatatypeProperty ; rdfs:label "title" ; rdfs:domain [ owl:unionOf ( {second} ) ] ."""

    found = pairs(samewise.align(*files(side(":T0", ":T1"), side(":T1", ":T0"))))
    assert found == diagonal(2) | {("P0", "P1"), ("P1", "P0")}


@pytest.mark.parametrize(
    "retired",
    [
        'obo:X_1 a owl:Class ; rdfs:label "obsolete dropsy" ; owl:deprecated true ; obo:IAO_0100001 "X:2" .',
        'obo:X_1 a owl:Class ; rdfs:label "dropsy" ; dct:isReplacedBy :Old .'
        ":Old a owl:Class ; dct:isReplacedBy obo:X_2 .",
        'obo:X_1 a owl:Class ; rdfs:label "dropsy" ; owl:deprecated true . obo:X_2 oio:hasExactSynonym "dropsy" .',
    ],
)
def test_a_deprecated_class_yields_to_its_successor(files, retired):
    result = samewise.align(*files(classes("dropsy"), f'{retired} obo:X_2 a owl:Class ; rdfs:label "oedema" .'))
    assert pairs(result) == {("T0", "http://purl.obolibrary.org/obo/X_2")}


def test_a_shared_reference_joins_unlike_names(files):
    left = classes("gullet", "womb") + ':T0 oio:hasDbXref "UBERON:0001043" .'
    right = classes("oesophagus", "uterus") + ":T0 skos:exactMatch obo:UBERON_0001043 ."
    assert pairs(samewise.align(*files(left, right))) == diagonal(1)


def test_a_concept_with_labels_in_many_languages(files):
    others = "".join(f':T0 skos:prefLabel "aa{letter}word"@a{letter} .' for letter in "abcdefghijklmnopqrstuvwxyz")
    assert pairs(samewise.align(*files(classes("wheat", "rice") + others, classes("Wheat", "Rice")))) == diagonal(2)


def test_the_classes_of_individuals_tell_namesakes_apart(files):
    def side(town, river):
        return f""":Town a owl:Class . :River a owl:Class .
            {town} a owl:NamedIndividual, :Town ; rdfs:label "Jordan" .
            {river} a owl:NamedIndividual, :River ; rdfs:label "Jordan" . :i3 a owl:Thing ; rdfs:label "Everest" ."""

    expected = {("Town", "Town"), ("River", "River"), ("i1", "i2"), ("i2", "i1"), ("i3", "i3")}
    assert pairs(samewise.align(*files(side(":i1", ":i2"), side(":i2", ":i1")))) == expected


def test_a_table_against_a_vocabulary(files):
    (vocabulary,) = files(classes("kneecap", "heart", "liver", kind="skos:Concept") + ':T0 skos:altLabel "patella" .')
    rows = pl.DataFrame({"id": ["x", "y", "z"], "term": ["Patella", "Heart", "Spleen"]})
    assert pairs(samewise.align(rows, vocabulary)) == {("x", "T0"), ("y", "T1")}


@pytest.mark.parametrize(
    "body", ["<http://x.example/o> a owl:Ontology .", ":T1 a owl:Class .", ":p a owl:ObjectProperty ."]
)
def test_an_ontology_with_nothing_to_align(files, body):
    result = samewise.align(*files(classes("heart"), body))
    assert "Nothing matched" in str(result)


def test_dedupe_joins_no_siblings_and_no_class_with_a_property(files):
    (source,) = files(
        classes("author", "review", "review", "left lung lobe", "right lung lobe")
        + ':P a owl:ObjectProperty ; rdfs:label "author" .'
    )
    source.write_text(f'{source.read_text()} <urn:o> a owl:Ontology ; rdfs:label "review" .')
    clusters = samewise.dedupe(source).records
    assert (clusters.height, clusters["cluster"].n_unique()) == (6, 5)
