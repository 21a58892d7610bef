import random

import pandas as pd
import polars as pl
import pytest
from synthetic import people, table, with_slip, word

import samewise

PEOPLE = people(400)


def groups(result):
    return {frozenset(ids) for ids in result.duplicates.group_by("cluster").agg("id")["id"]}


def by_id(result, column):
    return dict(result.records.select("id", column).rows())


def with_duplicates(count, repeated, prefixes="BC"):
    """Rows A7, B7 and C7 are one person."""
    again = [table(PEOPLE, range(repeated), prefix, slips=True) for prefix in prefixes]
    expected = {frozenset(f"{prefix}{n}" for prefix in "A" + prefixes) for n in range(repeated)}
    return pl.concat([table(PEOPLE, range(count), "A"), *again]), expected


def and_rows(frame, **rows):
    return pl.concat([frame, pl.DataFrame([{"id": name, **row} for name, row in rows.items()])], how="diagonal")


def decisions(folder, *rows):
    path = folder / "decisions.tsv"
    path.write_text("".join("\t".join(row.split()) + "\n" for row in ("left right verdict", *rows)))
    return path


@pytest.mark.parametrize(
    ("count", "repeated", "prefixes"), [(300, 100, "BC"), (300, 2, "B"), (8, 2, "B"), (300, 0, ""), (10, 0, "")]
)
def test_duplicates_are_found_and_nothing_else(count, repeated, prefixes):
    frame, expected = with_duplicates(count, repeated, prefixes)
    result = samewise.dedupe(frame)
    assert groups(result) == expected
    assert sorted(result.records["id"]) == sorted(frame["id"])
    assert result.records["confidence"].min() > 0.8
    assert all(by_id(result, "cluster")[name] == min(group) for group in expected for name in group)


def test_the_order_of_rows_and_columns_does_not_count():
    frame = with_duplicates(100, 30)[0].drop("id")
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1).select(reversed(frame.columns))
    first, second = samewise.dedupe(frame).records, samewise.dedupe(shuffled).records
    assert first.equals(second.select(first.columns))
    assert first["cluster"].n_unique() == 100


def test_a_record_that_fits_two_clusters_does_not_fuse_them():
    frame = with_duplicates(200, 60)[0]
    one, other = PEOPLE[0], PEOPLE[0] | {name: PEOPLE[300][name] for name in ("street", "town", "postcode", "born")}
    bridge = one | {"postcode": None, "born": None, "street": other["street"]}
    clusters = by_id(samewise.dedupe(and_rows(frame, X=other, Y=other, bridge=bridge)), "cluster")
    assert clusters["A0"] == clusters["B0"] != clusters["X"] == clusters["Y"]


def test_rows_that_drift_do_not_join_the_two_ends():
    frame, row, steps = with_duplicates(200, 60)[0], PEOPLE[300], {}
    for n, column in enumerate([*row, *row]):
        steps[f"step{n:02}"] = row = row | {column: PEOPLE[301 + n][column]}
    clusters = by_id(samewise.dedupe(and_rows(frame, **steps)), "cluster")
    assert all(clusters[f"step{n:02}"] != clusters[f"step{n + 6:02}"] for n in range(6))


def test_relatives_at_one_address_are_no_duplicates():
    frame, expected = with_duplicates(200, 60)
    kin = {
        f"kin{n}": PEOPLE[n] | {"given": PEOPLE[n + 200]["given"], "born": PEOPLE[n + 200]["born"]}
        for n in range(30, 150)
    }
    result = samewise.dedupe(and_rows(frame, **kin))
    assert len(groups(result) ^ expected) <= 4  # a few given names are alike by chance


def products(count):
    chance = random.Random(0)
    return [(word(chance, 2), word(chance), f"{word(chance, 1)}{chance.randrange(100, 999)}") for _ in range(count)]


def test_a_product_in_two_colours_is_two_products():
    rows = [
        {"name": f"{brand} {line} {code} {colour}", "about": f"The {line} by {brand}", "price": str(20 + n)}
        for n, (brand, line, code) in enumerate(products(60))
        for colour in ("black", "silver")
    ]
    assert not groups(samewise.dedupe(pl.DataFrame(rows)))


def test_two_tables_put_together_are_aligned():
    stock = list(enumerate(products(150)))
    shop = [
        {"id": f"S{n}", "name": f"{brand} {line} - {code}".title(), "price": f"${n}.00"}
        for n, (brand, line, code) in stock[:120]
    ]
    depot = [
        {"id": f"D{n}", "article": f"{code} {line} (by {brand}), boxed", "shelf": "ab"[n % 2]}
        for n, (brand, line, code) in stock[30:]
    ]
    result = samewise.dedupe(pl.concat([pl.DataFrame(shop), pl.DataFrame(depot)], how="diagonal"))
    assert groups(result) == {frozenset({f"S{n}", f"D{n}"}) for n in range(30, 120)}


def test_a_table_that_lists_its_things_twice_in_other_words_beside_another():
    stock = list(enumerate(products(150)))
    shop = [{"id": f"S{n}", "name": f"{brand} {line} - {code}".title()} for n, (brand, line, code) in stock]
    depot = [
        {"id": f"{prefix}{n}", "article": f"{code} {line} (by {brand}), {packing}"}
        for prefix, packing, count in (("D", "boxed", 150), ("E", "loose", 60))
        for n, (brand, line, code) in stock[:count]
    ]
    result = samewise.dedupe(pl.concat([pl.DataFrame(shop), pl.DataFrame(depot)], how="diagonal"))
    assert groups(result) == {frozenset(f"{prefix}{n}" for prefix in "SDE"[: 2 + (n < 60)]) for n in range(150)}


def test_a_short_list_as_people_type_it():
    rows = [
        ("a", "Acme Corporation", "12 Main Street", "Springfield"),
        ("b", "ACME Corp.", "12 Main St", "Springfield"),
        ("c", "Stark Industries", "10880 Malibu Point", "Malibu"),
        ("d", "Stark Industries Ltd", "10880 Malibu Pt", "Malibu"),
        ("e", "Initech LLC", "4120 Freidrich Lane", "Austin"),
        ("f", "Hooli Inc", "1 Hooli Way", "Palo Alto"),
        ("g", "Pied Piper Inc", "5230 Newell Road", "Palo Alto"),
    ]
    frame = pl.DataFrame(rows, ["id", "company", "address", "city"], orient="row")
    assert groups(samewise.dedupe(frame)) == {frozenset("ab"), frozenset("cd")}


def test_one_record_with_another_surname_is_no_pattern_of_look_alikes():
    frame, expected = with_duplicates(30, 6, "BCDE")
    married = PEOPLE[0] | {"surname": PEOPLE[300]["surname"], "postcode": None}
    result = samewise.dedupe(and_rows(frame, married=married))
    assert groups(result) == {group | {"married"} if "A0" in group else group for group in expected}


def test_thousands_of_copies_are_one_cluster():
    frame, expected = with_duplicates(50, 10)
    copies = table(PEOPLE, [60] * 3000, "X").with_columns(id=pl.format("X{}", pl.int_range(3000)))
    result = samewise.dedupe(pl.concat([frame, copies]))
    assert groups(result) == expected | {frozenset(copies["id"])}
    assert result.records.filter(cluster="X0")["confidence"].min() == 1


@pytest.mark.parametrize(("others", "repeated"), [(300, 20), (3, 0)])
def test_a_crowd_of_variants_is_one_cluster(others, repeated):
    frame, expected = with_duplicates(others, repeated, "BC" if repeated else "")
    chance = random.Random(0)
    crowd = {f"X{n}": with_slip(PEOPLE[350], chance) for n in range(60)}
    assert groups(samewise.dedupe(and_rows(frame, **crowd))) == expected | {frozenset(crowd)}


def test_empty_and_nearly_empty_rows_stay_alone():
    frame, expected = with_duplicates(100, 20)
    stubs = {f"stub{n}": {"town": PEOPLE[n % 2]["town"] if n < 10 else None} for n in range(20)}
    assert groups(samewise.dedupe(and_rows(frame, **stubs))) == expected


@pytest.mark.parametrize(
    ("columns", "clusters"),
    [
        ({"name": ["Ada"]}, "a"),
        ({"name": [None, None]}, "ab"),
        ({"name": ["n/a", "?", "Ada"]}, "abc"),
        ({"name": ["Acme, Inc.", "ACME Inc", "Zenith"]}, "aac"),
        ({"name": ["Ada", "Ada"]}, "aa"),
        ({"amount": ["1.5", "15", "1.5"]}, "aba"),
        ({"name": ["C", "C++", "C#"]}, "abc"),
    ],
)
def test_tiny_tables(columns, clusters):
    frame = pl.DataFrame({"id": list("abc"[: len(clusters)]), **columns})
    assert "".join(samewise.dedupe(frame).records.sort("id")["cluster"]) == clusters


def test_a_pandas_frame_gives_the_same_as_a_polars_frame():
    frame = with_duplicates(30, 10)[0]
    assert samewise.dedupe(pd.DataFrame(frame.to_dict(as_series=False))).records.equals(samewise.dedupe(frame).records)


def test_a_graph(tmp_path):
    chance, lines = random.Random(0), []
    for n in range(100):
        name, town = f"{word(chance)} {word(chance)}", chance.randrange(30)
        for entity, label in [(f"a{n}", name), *([(f"b{n}", name[:-1])] * (n < 20))]:
            lines.append(f'<urn:{entity}> a <urn:Person>; <urn:x:label> "{label}"; <urn:x:in> <urn:town{town}> .')
        if n in (30, 31):
            lines.append(f'<urn:ship{n}> a <urn:Ship>; <urn:x:label> "{name}" .')
    (path := tmp_path / "people.ttl").write_text("\n".join(lines))
    result = samewise.dedupe(path)
    assert groups(result) == {frozenset({f"urn:a{n}", f"urn:b{n}"}) for n in range(20)}
    assert result.records.columns[-1] == "label"


@pytest.mark.parametrize("repeated", [range(0), range(80, 240)], ids=["alone", "among more duplicates within one"])
def test_two_graphs_with_their_own_vocabularies_in_one_file(tmp_path, repeated):
    lines = []
    for side, part, numbers in ("a", "a", range(80)), ("b", "b", [*range(80), *repeated]), ("b", "c", repeated):
        for n, row in zip(numbers, table(PEOPLE, numbers, part, slips=part == "b").to_dicts(), strict=True):
            person, home = f"<urn:{part}:{n}>", f"<urn:{part}:home:{n}>"
            lines.append(f"{person} <urn:{side}:home> {home} .")
            for entity, names in (person, ("given", "surname", "born")), (home, ("street", "town", "postcode")):
                lines += [f'{entity} <urn:{side}:{name}> "{row[name]}" .' for name in names]
    (path := tmp_path / "both.nt").write_text("\n".join(lines))
    twins = [(n, "ab") for n in range(80)] + [(n, "bc") for n in repeated]
    expected = {frozenset(f"urn:{part}:{kind}{n}" for part in parts) for kind in ("", "home:") for n, parts in twins}
    assert groups(samewise.dedupe(path)) == expected


@pytest.mark.parametrize(
    ("verdicts", "together", "apart"),
    [
        (["B0 A0 different"], [], [("A0", "B0")]),
        (["A0 B0 different", "C0 A0 different"], [("B0", "C0")], [("A0", "B0"), ("A0", "C0")]),
        (["A40 A41 same", "A42 A41 same"], [("A40", "A42")], []),
        (["A40 A0 same", "B0 A40 different"], [("A40", "A0")], [("A0", "B0")]),
        (["A0 B0 different", "B0 A0 undo"], [("A0", "B0")], []),
        (["A40 A41 same", "A41 A40 different"], [], [("A40", "A41")]),
        (["X Y different", "X Z different"], [("Y", "Z")], [("X", "Y")]),
        (["X Y different", "Y Z different"], [("X", "Z")], [("X", "Y")]),
    ],
)
def test_verdicts_are_obeyed(tmp_path, verdicts, together, apart):
    frame = and_rows(with_duplicates(50, 10)[0], X=PEOPLE[60], Y=PEOPLE[60], Z=PEOPLE[60])
    clusters = by_id(samewise.dedupe(frame, decisions=decisions(tmp_path, *verdicts)), "cluster")
    assert all(clusters[a] == clusters[b] for a, b in together)
    assert all(clusters[a] != clusters[b] for a, b in apart)


def test_verdicts_show_in_confidence_review_and_warnings(tmp_path):
    path = decisions(tmp_path, "A40 A41 same", "B1 A1 unsure", "A2 B2 different", "A3 gone same")
    result = samewise.dedupe(with_duplicates(50, 10, "B")[0], decisions=path)
    assert by_id(result, "confidence")["A40"] == 1
    assert by_id(result, "confidence")["A2"] > 0.9
    assert {name: other for name, other in by_id(result, "review").items() if other} == {"A1": "B1", "B1": "A1"}
    assert "1 of 4 verdicts name an entity that is not in the source" in str(result)


def test_verdicts_that_contradict_each_other_are_refused(tmp_path):
    path = decisions(tmp_path, "A0 A1 same", "A2 A0 different", "A1 A2 same")
    with pytest.raises(samewise.InputError, match=r"line 3.*'A0' and 'A2' are called different"):
        samewise.dedupe(with_duplicates(5, 0, "")[0], decisions=path)


def test_the_command(run, tmp_path):
    (source := tmp_path / "people.csv").write_text(
        "no,name,cluster,note\n007,Ada Lovelace,north,=1+1\n8,ADA LOVELACE,north,x\n9,Alan Turing,south,\n"
    )
    done = run("dedupe", source, "--source-id", "no", "--ignore", "note")
    assert done.out.splitlines()[:3] == [
        "id\tcluster\tconfidence\tcluster_size\treview\tname\tcluster 2\tnote",
        "007\t007\t1.0000\t2\t\tAda Lovelace\tnorth\t'=1+1",
        "8\t007\t1.0000\t2\t\tADA LOVELACE\tnorth\tx",
    ]
    assert "Records: 3. Distinct things: 2." in done.err
    assert run("dedupe", source, "-o", tmp_path / "out.parquet").code == 0
    assert pl.read_parquet(tmp_path / "out.parquet").height == 3
    for options, message in [
        (("-o", source), "would be overwritten"),
        (("-o", tmp_path / "out.ttl"), "cannot be written as .ttl"),
        (("--source-id", "cluster"), "--source-id ''"),
        (("--ignore", "nmae"), "Give --ignore one of: name"),
    ]:
        failed = run("dedupe", source, *options)
        assert failed.code == 2
        assert message in failed.err


def test_a_common_name_alone_joins_nobody():
    smiths = [record | {"given": "john", "surname": "smith"} for record in PEOPLE[:10]] + PEOPLE[10:20]
    frame = pl.concat([table(smiths, range(20), "A"), table(smiths, range(20), "B", slips=True)])
    assert groups(samewise.dedupe(frame)) == {frozenset({f"A{n}", f"B{n}"}) for n in range(20)}


def test_a_common_name_joins_nobody_in_a_short_list_with_exact_copies():
    chance = random.Random(0)
    names = ["John Smith"] * 10 + [f"{word(chance)} {word(chance)}".title() for _ in range(10)]
    streets = [f"{chance.randrange(100, 999)} {word(chance).title()} St" for _ in names]
    rows = [
        {"id": f"{mark}{n}", "name": name[:-1] if mark == "B" and n >= 10 else name, "street": street, "city": "Boston"}
        for n, (name, street) in enumerate(zip(names, streets, strict=True))
        for mark in "AB"
    ]
    assert groups(samewise.dedupe(pl.DataFrame(rows))) == {frozenset({f"A{n}", f"B{n}"}) for n in range(20)}


def test_what_must_agree_is_not_bridged_by_a_record_without_it():
    rows = {name: PEOPLE[300] | {"club": club} for name, club in (("X", "north"), ("Y", None), ("Z", "south"))}
    frame = and_rows(with_duplicates(50, 10)[0], **rows)
    assert frozenset("XYZ") in groups(samewise.dedupe(frame))
    clusters = by_id(samewise.dedupe(frame, must_agree="club"), "cluster")
    assert clusters["X"] != clusters["Z"] and clusters["Y"] in (clusters["X"], clusters["Z"])


def test_paired_columns_are_compared_as_one():
    rows = table(PEOPLE, range(30), "A")
    other = rows.select(pl.col("id").str.replace("A", "B"), "born", who=pl.format("{} {}", "surname", "given"))
    result = samewise.dedupe(pl.concat([rows, other], how="diagonal"), pair="given,surname=who")
    assert groups(result) == {frozenset({f"A{n}", f"B{n}"}) for n in range(30)}
    assert ("same", "given+surname+who") in [(fact.kind, fact.about) for fact in result.explain("A3").pair.facts]


def test_a_higher_precision_joins_fewer():
    frame = with_duplicates(100, 40)[0].select("id", "given", "surname")
    loose, strict = (samewise.dedupe(frame, precision=precision).duplicates.height for precision in (0.7, 0.999))
    assert loose > strict


def test_explain_report_and_work(run, tmp_path):
    and_rows(with_duplicates(40, 10, "B")[0], copy=PEOPLE[2], odd=PEOPLE[90] | {"town": "<b>"}).write_csv(
        source := tmp_path / "people.csv"
    )
    first = run("dedupe", source, "--report", tmp_path / "report.html", "--work", tmp_path / "work")
    page = (tmp_path / "report.html").read_text()
    assert "<h2>Clusters</h2>" in page and PEOPLE[2]["surname"] in page and "<b>" not in page
    assert list((tmp_path / "work").iterdir())
    assert run("dedupe", source, "--work", tmp_path / "work").out == first.out
    told = run("explain", source, "copy").out
    assert "copy has the very same values as A2" in told and "B2" in told and "match, confidence" in told
    assert "\n  no, confidence" in run("explain", source, "A2", "A3").out
    assert "--top needs two sources" in run("explain", source, "A2", "--top", "3").err


def test_a_graph_without_duplicates_keeps_its_siblings_and_neighbours_apart(tmp_path):
    chance, lines = random.Random(0), []
    for n in range(150):
        lines.append(f'<urn:w{n}> <urn:x:title> "{word(chance)} {word(chance)}"; <urn:x:by> <urn:p{n // 5}> .')
        lines.append(f"<urn:w{n}> <urn:x:made> <urn:e{n}> . <urn:e{n}> <urn:x:of> <urn:w{n}> .")
        lines.append(f'<urn:e{n}> <urn:x:year> "{1800 + n}"; <urn:x:follows> <urn:e{n - n % 5}> .')
    lines += [f'<urn:p{n}> <urn:x:name> "{word(chance)} {word(chance)}" .' for n in range(30)]
    (path := tmp_path / "works.ttl").write_text("\n".join(lines))
    assert not groups(samewise.dedupe(path))


def test_a_clean_list_of_like_names_has_no_duplicates():
    chance = random.Random(0)
    kinds = ["Americans", "people", "in France", "Canadians", "(ethnic group)"]
    names = sorted({f"{word(chance)} {chance.choice(kinds)}" for _ in range(600)})
    assert samewise.dedupe(pl.DataFrame({"name": names})).duplicates.height <= 6
