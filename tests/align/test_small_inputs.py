"""A few rows as people type them, where there is too little to learn from."""

import io
import random

import polars as pl
import pytest
from synthetic import matched, word

import samewise


def rows(text):
    return pl.read_csv(io.StringIO("\n".join(line.strip() for line in text.strip().splitlines())), infer_schema=False)


def names(*values):
    return pl.DataFrame({"id": [str(n) for n in range(len(values))], "name": values})


@pytest.mark.parametrize("count", [8, 300])
def test_row_numbers_are_no_evidence(count):
    chance = random.Random(0)
    left, right = (
        pl.DataFrame({"No": range(1, count + 1), "name": [f"{word(chance)} {word(chance)}" for _ in range(count)]})
        for _ in range(2)
    )
    assert samewise.align(left, right).matches.is_empty()


def test_places_match_by_distance_and_namesakes_far_apart_do_not():
    left = rows("""id,name,lat,lon
        LHR,London Heathrow Airport,51.4706,-0.4619
        LGW,London Gatwick Airport,51.1481,-0.1903
        ORY,Paris Orly Airport,48.7233,2.3794
        AMS,Amsterdam Schiphol,52.3086,4.7639
        BHX,Birmingham Airport,52.4539,-1.748
        SJC,San Jose International Airport,37.3626,-121.929""")
    right = rows("""id,airport,latitude,longitude
        a,Heathrow,51.47,-0.46
        b,Gatwick,51.15,-0.19
        c,Orly,48.72,2.38
        d,Schiphol,52.31,4.76
        e,Birmingham Airport,33.56,-86.75
        f,San Jose International Airport,9.99,-84.21""")
    expected = {("LHR", "a"), ("LGW", "b"), ("ORY", "c"), ("AMS", "d")}
    assert matched(samewise.align(left, right)) == expected
    assert matched(samewise.align(left, right, must_agree="lat,lon=latitude,longitude")) == expected


def test_a_shared_town_makes_no_match_where_no_column_is_called_name():
    left = rows("id,firm,city\n1,Brennwell Kettles,Leeds\n2,Ferrago Pans,York\n3,Lumeo Lamps,Hull\n4,Hortella,Bath")
    right = rows(
        "id,firm,city\na,Brennwell Kettles Ltd,Leeds\nb,Ferrago Pans,York\nc,Lumeo Lamps,Hull\nd,Torqline,Bath"
    )
    assert matched(samewise.align(left, right)) == {("1", "a"), ("2", "b"), ("3", "c")}


def test_signs_that_end_a_word_count():
    languages = names("C", "C++", "C#", "F#", "Java", "Go")
    assert matched(samewise.align(languages, languages)) == {(n, n) for n in languages["id"]}
    left, right = (names("sample one").with_columns(group=pl.lit(group)) for group in ("A+", "A-"))
    assert samewise.align(left, right, must_agree="group").links["right"].to_list() == [None]


def test_chinese_names_of_one_sound_are_not_the_same():
    result = samewise.align(names("山西大学", "北京大学"), names("陕西大学", "北京大学"))
    assert "same" not in [fact.kind for fact in result.explain("0", "0").pair.facts]
    assert ("1", "1") in matched(result)


def test_a_spreadsheets_day_numbers_are_dates():
    left = names("alpha", "beta", "gamma").with_columns(since=pl.Series(["2020-01-31", "1999-12-24", "2011-06-01"]))
    right = left.with_columns(since=pl.Series(["43861", "36518", "40695"]))
    assert ("same", "since") in [
        (fact.kind, fact.about) for fact in samewise.align(left, right).explain("1").pair.facts
    ]


def test_an_outside_iri_joins_those_who_point_at_it(tmp_path):
    for side, name in (("a", "Brennwell"), ("b", "Kettle Works")):
        (tmp_path / f"{side}.nt").write_text(
            f"<urn:{side}:1> <http://www.w3.org/2002/07/owl#sameAs> <http://register.example/Q7> .\n"
            f'<urn:{side}:1> <http://{side}.example/name> "{name}" .\n'
        )
    assert ("urn:a:1", "urn:b:1") in matched(samewise.align(tmp_path / "a.nt", tmp_path / "b.nt"))


def test_blank_nodes_that_only_point_at_each_other_are_aligned(tmp_path):
    (graph := tmp_path / "a.ttl").write_text(
        '_:a <urn:next> _:b ; <urn:name> "alpha" . _:b <urn:next> _:a ; <urn:name> "omega" .'
    )
    assert {right for _, right in matched(samewise.align(graph, names("alpha", "omega")))} == {"0", "1"}


def test_a_column_named_like_a_pattern_is_joined():
    left = pl.DataFrame([pl.Series("id", ["0"]), pl.Series("^a$", ["alpha"])])
    assert samewise.join(left, names("alpha"), [("0", "0")]).table.row(0)[:2] == ("0", "alpha")
