"""Values mean something: people, companies, quantities and the like, in the short lists that people type."""

import random

import polars as pl
import pytest
from synthetic import matched, word

import samewise

SHOPS = ["Brennwell Kettles", "Ferrago Pans", "Lumeo Lamps", "Hortella Seeds", "Torqline Tools"]
PEOPLE = ["Odile Varnham", "Peter Quennell", "Maria Etxarri", "Henrik Dalgaard", "Susan Lockridge"]


def listed(values, column="name", **more):
    return pl.DataFrame({"id": [str(n) for n in range(len(values))], column: values, **more})


def joined(pairs, others):
    """Those of the pairs that `align` matches, and those that `dedupe` joins, beside some rows that both sides have."""
    left, right = ([*side, *others] for side in zip(*pairs, strict=True))
    found = matched(samewise.align(listed(left), listed(right)))
    clusters = dict(samewise.dedupe(listed(left + right)).records.select("id", "cluster").rows())
    assert found >= {(str(n), str(n)) for n in range(len(pairs), len(left))}
    return (
        [pair for n, pair in enumerate(pairs) if (str(n), str(n)) in found],
        [pair for n, pair in enumerate(pairs) if clusters[str(n)] == clusters[str(n + len(left))]],
    )


SAME = {
    "companies": (
        [
            ("Kestrel Ltd", "KESTREL LIMITED"),
            ("Orrery & Vole GmbH", "Orrery and Vole"),
            ("Tamsin Mfg Inc.", "Tamsin Manufacturing"),
        ],
        SHOPS,
    ),
    "units": (
        [
            ("Oat flakes 2 kg", "Oat flakes 2000g"),
            ("Olive oil 0,5 l", "Olive Oil 500 ml"),
            ("Drive 1 TB", "Drive 1000GB"),
        ],
        SHOPS,
    ),
    "numerals": ([("Harbour Fund III", "Harbour Fund 3"), ("Second Street Bakery", "2nd Street Bakery")], SHOPS),
    "nicknames": ([("Bill Okafor", "William Okafor"), ("Dr. Elizabeth Marsh", "Marsh, Liz")], PEOPLE),
}
DIFFERENT = {
    "companies": (
        [
            ("Vega Capital Fund II LP", "Vega Capital Fund III LP"),
            ("Bank of Utah", "Bank of Idaho"),
            ("KLM Ltd", "KLN Ltd"),
        ],
        SHOPS,
    ),
    "models": ([("Pixel 8 Pro", "Pixel 9 Pro"), ("Nova Tab S9", "Nova Tab S9+"), ("Shrek 2", "Shrek 3")], SHOPS),
    "units": ([("Rice 5 kg", "Rice 0.5 kg"), ("Hose 2.5 m", "Hose 25 m"), ("Plasma B+", "Plasma B-")], SHOPS),
    "negations": (
        [("alcoholic cider", "non-alcoholic cider"), ("fisheries", "fisheries (excluding aquaculture)")],
        SHOPS,
    ),
    "people": ([("William Okafor", "Gillian Okafor"), ("Paul Marsh", "Paula Marsh")], PEOPLE),
    "homophones": ([("王丽", "汪丽"), ("刘洋", "柳洋")], ["陈晨", "赵敏", "周杰", "吴刚"]),
}


@pytest.mark.parametrize("kind", SAME)
def test_other_ways_to_write_one_thing(kind):
    pairs, others = SAME[kind]
    assert joined(pairs, others) == (pairs, pairs)


@pytest.mark.parametrize("kind", DIFFERENT)
def test_siblings_without_their_partners(kind):
    assert joined(*DIFFERENT[kind]) == ([], [])


@pytest.mark.parametrize(
    "relative",
    [("Carol", "1974-11-02"), ("Martin", "1999-06-21"), ("Judith", "1971-03-09")],
    ids=["spouse", "son", "twin"],
)
def test_relatives_at_one_address(relative):
    rows = [
        (*name.split(), f"19{60 + 7 * n}-0{n + 1}-1{n}", f"{9 + 13 * n} {shop.split()[0]} Road")
        for n, (name, shop) in enumerate(zip(PEOPLE, SHOPS, strict=True))
    ]
    people = [
        ("Martin", "Ashdown", "1971-03-09", "4 Gannet Lane"),
        (relative[0], "Ashdown", relative[1], "4 Gannet Lane"),
    ]
    left, right = (
        pl.DataFrame([one, *rows], ["first", "last", "born", "address"], orient="row").with_row_index("id")
        for one in people
    )
    assert matched(samewise.align(left, right)) == {(n, n) for n in range(1, 6)}
    assert samewise.dedupe(pl.concat([left, right]).drop("id")).duplicates.height == 10


@pytest.mark.parametrize(("amount", "other"), [("100.00", "-100.00"), ("1.50", "150"), ("$5", "€5")])
def test_other_amounts(amount, other):
    rows = listed(
        ["Kestrel", "Kestrel", "Orrery"],
        "account",
        day=["2024-01-05", "2024-01-05", "2024-03-01"],
        amount=[amount, other, amount[:-1] + "7"],
    )
    assert samewise.dedupe(rows).duplicates.is_empty()


def test_placeholders_are_no_agreement():
    rows = listed(
        ["unknown", "Unknown", "TBD", "TBD", "Ada Obi"], email=["n/a", "n/a", "none", "none", "ada@example.org"]
    )
    assert samewise.dedupe(rows).duplicates.is_empty()


@pytest.mark.parametrize(
    ("column", "left", "right", "agree"),
    [
        ("email", "a.lee@example.org", "a-lee@example.org", False),
        ("email", "A.Lee@example.org", "mailto:a.lee@example.org", True),
        ("phone", "(415) 555-2671", "+1 415 555 2671", True),
        ("phone", "030 1234567", "+49 (0)30 1234567", True),
        ("phone", "(415) 555-2671", "(415) 555-2617", False),
        ("country", "US", "United States of America", True),
        ("country", "Deutschland", "DEU", True),
        ("country", "Austria", "Australia", False),
        ("size", "0.5 kg", "500g", True),
        ("size", "500 ml", "500 g", False),
        ("street", "12 Oak Street", "12 Oak St.", True),
    ],
)
def test_what_must_agree_is_compared_in_its_normal_form(column, left, right, agree):
    sides = (listed(["Ann Lee"], **{column: [value]}) for value in (left, right))
    assert matched(samewise.align(*sides, must_agree=column)) == ({("0", "0")} if agree else set())


def test_types_are_told_from_values_named_in_the_summary_and_can_be_overruled():
    rows = listed(
        PEOPLE,
        "a",
        b=[f"{name[0]}@example.org" for name in PEOPLE],
        c=[f"+44 20 7946 00{n}0" for n in range(5)],
        d=[f"{n + 1} kg" for n in range(5)],
    )
    assert "Types: a: person, b: email, c: phone, d: quantity." in str(samewise.align(rows, rows))
    assert "c: code" in str(samewise.dedupe(rows, type="C=code"))
    for given, message in (("c=colour", "one of: address"), ("e=code", "no column or property 'e'")):
        with pytest.raises(samewise.InputError, match=message):
            samewise.align(rows, rows, type=given)


def test_equal_keys_are_a_match_in_the_id_column_too():
    left = pl.DataFrame({"customer_id": ["C1", "C2", "C3"], "name": ["Ann Lee", "Ann Lee", "Kestrel Ltd"]})
    right = pl.DataFrame({"customer_id": ["C2", "c1", "C3"], "name": ["A. Lee", "Ann Lee", "Orrery Books"]})
    result = samewise.align(left, right, type="customer_id=key")
    assert matched(result) == {("C1", "c1"), ("C2", "C2"), ("C3", "C3")}
    assert result.matches["evidence"].str.starts_with("same key").all()
    rows = listed(SHOPS, vat=["7", "8", "7", "n/a", "n/a"])
    assert samewise.dedupe(rows, type="vat=key").duplicates["id"].to_list() == ["0", "2"]


def test_a_street_that_fits_two_towns_goes_to_review():
    chance = random.Random(0)
    streets, towns = [f"{7 * n + 3} {word(chance)} Road" for n in range(30)], [word(chance) for _ in range(6)]
    places = [f"{street}, {towns[n % 6]}" for n, street in enumerate(streets)]
    places += [f"{street}, {towns[(n + 1) % 6]}" for n, street in enumerate(streets[:6])]
    result = samewise.align(listed(streets, "street"), listed(places, "address"))
    assert matched(result) == {(str(n), str(n)) for n in range(6, 30)}
    assert result.links.filter(decision="review").height == 12


def test_a_verdict_against_one_key_leaves_the_others():
    verdicts = pl.DataFrame({"left": ["0"], "right": ["1"], "verdict": ["different"]})
    found = samewise.dedupe(listed(SHOPS, vat=list("77889")), type="vat=key", decisions=verdicts)
    assert found.duplicates["id"].to_list() == ["2", "3"]
