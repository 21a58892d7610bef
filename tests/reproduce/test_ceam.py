"""`samewise reproduce ceam`, on an invented world in each of its three layouts."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from methods.method_samples import write_bert
from synthetic import word
from vulns.made_up import api, write_lines

from samewise.core.progress import silent
from samewise.papers.methods.attrgnn.grid import GRIDS, Grid
from samewise.papers.reproduce.ceam import cert, networks
from samewise.papers.reproduce.ceam.measuring import Run, measure
from samewise.papers.reproduce.ceam.paper import ABLATIONS, METHODS, TABLE_5, TABLE_6
from samewise.papers.reproduce.ceam.recovery import Recovery, recoveries
from samewise.papers.reproduce.ceam.sources import find_sources
from samewise.papers.reproduce.ceam.statistics import disagreement

FLAWS = (
    ("CWE-89", "SQL injection", "execute arbitrary code", "C:H/I:H/A:H"),
    ("CWE-22", "Path traversal", "read arbitrary files", "C:H/I:N/A:N"),
)


def flaws(products=30):
    chance = random.Random(0)
    for number in range(products):
        vendor, product = word(chance), word(chance, 4)
        for place, (cwe, weakness, impact, rating) in enumerate(FLAWS):
            yield {
                "id": str(2 * number + place),
                "vendor": vendor,
                "product_name": product,
                "weakness_name": weakness,
                "intrusion_action": impact,
                "cwe": cwe,
                "cvss": f"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/{rating}",
            }


def write_tables(folder):
    """Left n is right 100 + n. Left 0 misses two artifacts, and left 1 names its CVE and two products."""
    folder.mkdir()
    rows = list(flaws())
    pl.DataFrame(rows).with_columns(pl.col("id").cast(int) + 100).write_csv(folder / "tableB.csv")
    rows[0] |= {"vendor": None, "cvss": None}
    rows[1] |= {"intrusion_action": "Read  files (CVE-2031-1234)", "product_name": f"{rows[1]['product_name']};;other"}
    pl.DataFrame(rows).write_csv(folder / "tableA.csv")
    for name, part in (("train", range(36)), ("valid", range(36, 46)), ("test", range(46, 60))):
        lines = [f"{n},{100 + (n + step) % 60},{int(not step)}\n" for n in part for step in (0, 7, 12, 23)]
        (folder / f"{name}.csv").write_text("ltable_id,rtable_id,label\n" + "".join(lines))


def write_triples(folder):
    """As in the real set, the ids give the links away. The last ten left records have no partner."""
    folder.mkdir()
    for side, suffix, rows in ((1, "", [*flaws()]), (2, "00000", [*flaws()][:50])):
        edges = [f"vul_{row['id']}{suffix}\taffect\tproduct_{int(row['id']) // 2}\n" for row in rows]
        columns = {"vendor": "vendor", "weakness_name": "weakness_name", "impact": "intrusion_action"}
        values = [f"vul_{row['id']}{suffix}\t{name}\t{row[key]}\n" for row in rows for name, key in columns.items()]
        (folder / f"rel_triples_{side}").write_text("".join(edges))
        (folder / f"attr_triples_{side}").write_text("".join(values) + "product_1\thasVersion\t1.0\n" * (side - 1))
    (folder / "ent_links").write_text("".join(f"vul_{n}\tvul_{n}00000\n" for n in range(50)))


def write_advisories(root):
    """NVD lacks the CVEs of the last five advisories, and has the wording of each advisory's first entry."""
    advisories, cves = [], []
    for row in flaws():
        cve, product = f"CVE-2031-{1000 + int(row['id'])}", row["product_name"]
        text = f"{row['weakness_name']} in {product} allows remote attackers to {row['intrusion_action']}."
        cves.append(api(cve, text, cpes=[f"{row['vendor']}:{product}:1.2"], cwe=row["cwe"], vector=row["cvss"]))
        version = {"category": "product_version", "name": "1.2", "product": {"name": product, "product_id": "P"}}
        branch = {"category": "product_name", "name": product, "branches": [version]}
        if int(row["id"]) % 2 == 0:
            document = {"category": "csaf_security_advisory", "csaf_version": "2.0", "tracking": {"id": product}}
            tree = {"branches": [{"category": "vendor", "name": row["vendor"], "branches": [branch]}]}
            advisories.append({"document": document, "product_tree": tree, "vulnerabilities": []})
        if row["cwe"] == "CWE-22":
            text = f"Anyone can {row['intrusion_action']} through {product}, which has a {row['weakness_name']}."
        entry = {"cve": cve, "cwe": {"id": row["cwe"]}, "notes": [{"category": "summary", "text": f"{text} See {cve}"}]}
        advisories[-1]["vulnerabilities"].append(entry | {"scores": [{"cvss_v3": {"vectorString": row["cvss"]}}]})
    for name, records in (("csaf", advisories), ("nvd", cves[:50])):
        (root / name).mkdir()
        write_lines(root / name / "all.jsonl", records)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_tables(root / "sample")
    write_triples(root / "sf_nvd")
    write_advisories(root)
    return root


@pytest.fixture(autouse=True)
def trainings(monkeypatch, tmp_path):
    """The options of every network that is trained, each for a few steps and on one thread."""
    seen, train, threads = [], networks.train, torch.get_num_threads()

    def briefly(graph, taught, valid, options, **more):
        seen.append(options)
        matcher = train(graph, taught, valid, replace(options, steps=10), **more)
        return replace(matcher, validation=1 - abs(options.rate - 0.01))  # a toy is learned at any rate

    monkeypatch.setattr(networks, "train", briefly)
    monkeypatch.setitem(GRIDS, "none", Grid(GRIDS["none"].cells, ((3, 1),)))
    monkeypatch.setenv("SAMEWISE_CACHE", str(tmp_path / "cache"))
    torch.set_num_threads(1)
    yield seen
    torch.set_num_threads(threads)


def protocol_of(data, name, store=Path()):
    return find_sources(data, None, store, silent)[name]()


def listed(protocol, pairs):
    return set(zip(protocol.data.left.ids[pairs.left], protocol.data.right.ids[pairs.right], strict=True))


def values_of(records, record_id):
    own = records.artifacts.filter(record=records.ids.index_of(record_id))
    return dict(own.group_by("relation").agg("value").iter_rows())


def results(folder):
    return pl.read_csv(folder / "results.tsv", separator="\t")


def test_every_row_runs_and_equal_runs_are_shared(run, data, trainings, tmp_path):
    options = "--runs", 1, "--rate", 0.01, "--encoder", write_bert(tmp_path / "bert")
    done = run("reproduce", "ceam", "--data", data / "sample", "-o", tmp_path, *options)
    assert done.code == 0, done.err
    found = results(tmp_path)
    assert found["row"].to_list()[:-4] == [*METHODS.values(), *ABLATIONS.values()]
    assert found.filter(pl.col("row").str.contains("TF-IDF|Default|PARIS|PRASE"))["hits1"].min() == 1
    assert found.filter(row="CEAM")["prauc"].item() > 0.9
    assert len(trainings) == 8 + len(ABLATIONS) + 3
    assert sorted(options.epsilon for options in trainings[-3:]) == pytest.approx([0.05 / 3, 2 / 9, 0.95 / 3])
    assert all(title in done.out for title in ("Table 5", "Table 6", "Figure 2", "Section 7", "Section 3.4"))
    assert done.out == (tmp_path / "report.md").read_text("utf-8")
    assert (tmp_path / "epsilon.png").read_bytes().startswith(b"\x89PNG")


def test_it_resumes_but_reuses_no_run_of_other_settings_or_data(run, data, trainings, tmp_path, monkeypatch):
    copy, train = shutil.copytree(data / "sf_nvd", tmp_path / "sf_nvd"), networks.train

    def reproduce(output, *more):
        trainings.clear()
        rates = "--rate", 0.01, "--rate", 0.003
        return run("reproduce", "ceam", "--data", copy, "-o", tmp_path / output, "--row", "ceam", *rates, *more)

    def interrupted(graph, taught, valid, options, **more):
        if options.seed == 1:
            raise KeyboardInterrupt
        return train(graph, taught, valid, options, **more)

    with monkeypatch.context() as patch:
        patch.setattr(networks, "train", interrupted)
        assert reproduce("broken").code != 0
    assert results(tmp_path / "broken").select("run", "rate").rows() == [(1, 0.01)]
    resumed = reproduce("broken")
    assert [(options.seed, options.rate) for options in trainings] == [(1, 0.01), (2, 0.01)]
    assert resumed.out == reproduce("whole").out and ".694 / .787 / .801" in resumed.out
    reproduce("broken", "--runs", 1, "--rate", 0.02)
    assert [options.rate for options in trainings] == [0.02]
    with (copy / "attr_triples_2").open("a") as file:
        file.write("vul_300000\tvendor\tanother\n")
    reproduce("broken", "--runs", 1)
    assert len(trainings) == 2


def test_the_authors_layout_keeps_its_split_and_loses_ids_and_thin_records(data):
    protocol = protocol_of(data, "sample")
    assert listed(protocol, protocol.train.links) == {(str(n), str(100 + n)) for n in range(1, 36)}
    assert [len(part.pairs) for part in protocol.parts.values()] == [35 * 4, 10 * 4, 14 * 4]
    assert (protocol.data.left.dropped, protocol.data.right.dropped) == (1, 0)
    assert set(protocol.data.schema.profiling) == {"vendor", "product", "weakness", "impact"}
    values = values_of(protocol.data.left, "1")
    assert values["impact"] == ["read files ( )"] and len(values["product"]) == 2


def test_a_drawn_split_keeps_source_records_apart_and_hides_the_order(data):
    protocol = protocol_of(data, "sf_nvd")
    assert listed(protocol, protocol.links) == {(f"vul_{n}", f"vul_{n}00000") for n in range(50)}
    assert abs(np.corrcoef(protocol.links.left, protocol.links.right)[0, 1]) < 0.3
    sources = [set(part.pairs.left) for part in protocol.parts.values()]
    assert [*map(len, sources)] == [30 + 6, 8 + 2, 12 + 2] and len(set.union(*sources)) == 60
    for part in protocol.parts.values():
        assert np.array_equal(part.same, part.pairs.within(protocol.links))
    assert 0.75 < np.sum(~protocol.train.same) / (30 * 20 + 6 * 10) <= 1  # a pair may be drawn twice
    assert (protocol.data.schema.opaque, protocol.data.schema.ratio) == (("product",), 1)


def test_cert_nvd_is_built_from_advisories_and_nvd(data, tmp_path, monkeypatch):
    for name, size in {"LINKED": 40, "UNLINKED": 6, "CVES": 45}.items():
        monkeypatch.setattr(cert, name, size)
    protocol = protocol_of(data, "cert_nvd", tmp_path)
    assert (*protocol.data.shape, len(protocol.links)) == (46, 45, 40)
    assert all(left.endswith(right) for left, right in listed(protocol, protocol.links))
    shown = [*protocol.data.texts, *protocol.data.left.artifacts["value"], *protocol.data.right.artifacts["value"]]
    assert "2031" not in " ".join(shown)
    assert disagreement(protocol.data, protocol.links).max() < 0.25
    seconds = {(left, right) for left, right in listed(protocol, protocol.links) if int(right[-1]) % 2}
    assert listed(protocol, protocol.reworded) == seconds and len(seconds) == 20


def test_links_with_wording_of_their_own_are_also_ranked_apart(run, data, tmp_path):
    done = run("reproduce", "ceam", "--data", data, "-o", tmp_path, "--row", "tfidf")
    assert results(tmp_path).select("dataset", "hits1_reworded").rows() == [
        ("cert_nvd", 1),
        ("sample", None),
        ("sf_nvd", None),
    ]
    assert done.out.count("Reworded is Hits@1") == 1


def test_a_type_agrees_if_one_value_contains_another_but_ids_must_be_equal(data):
    sample, sf = protocol_of(data, "sample").data, protocol_of(data, "sf_nvd").data

    def share(benchmark, left, right):
        return disagreement(benchmark, benchmark.pairs(pl.DataFrame({"left": [left], "right": [right]})))[0]

    assert [share(sample, *pair) for pair in (("2", "102"), ("1", "101"), ("2", "103"))] == [0, 1 / 6, 4 / 6]
    assert share(sf, "vul_2", "vul_2000000") == 2 / 4  # product_1 and product_10
    longer = replace(sample.right, artifacts=sample.right.artifacts.with_columns(pl.col("value") + " pro"))
    assert share(replace(sample, right=longer), "2", "102") == 0


def test_ties_count_against_a_link_and_recovery_counts_every_proposal(data):
    protocol = protocol_of(data, "sf_nvd")
    truth = np.zeros(protocol.data.shape)
    truth[protocol.links.left, protocol.links.right] = 1
    tied, stranger = protocol.test.links.left[0], protocol.train.links.right[0]
    unlinked = np.setdiff1d(protocol.sources(protocol.test), protocol.links.left)[0]
    truth[[tied, unlinked], stranger] = 1
    left, right = np.indices(truth.shape, np.int32).reshape(2, -1)
    stored = measure(protocol, lambda pairs: pairs.within(protocol.links) * 1.0, lambda rows: truth[rows])
    run = Run(protocol, stored | {"left": left, "right": right, "candidates": truth.ravel()})
    assert (run.figures["f1"], run.figures["hits1"], run.figures["hits10"]) == (1, 11 / 12, 1)
    assert [*recoveries(run).values()] == [Recovery(12, 14, 12, 12), Recovery(12, 12, 11, 11)]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("valid.csv", None, "has tableA.csv but no valid.csv"),
        ("valid.csv", "ltable_id,rtable_id,label\n3,103,yes\n", "0 or 1 as each label"),
        ("valid.csv", "ltable_id,rtable_id,label\n103,3,1\n", "left ids name no record, such as '103'"),
        ("valid.csv", "ltable_id,rtable_id,label\n3,103,1\n", "validation part has 1 true and 0 false"),
        ("tableB.csv", "id,maker\n100,x\n", "share none of the columns"),
        ("tableA.csv", None, "holds no folder"),
    ],
)
def test_broken_data_is_refused(run, data, tmp_path, file, text, message):
    copy = shutil.copytree(data / "sample", tmp_path / "sample")
    (copy / file).write_text(text) if text else (copy / file).unlink()
    done = run("reproduce", "ceam", "--data", copy, "-o", tmp_path / "out")
    assert done.code == 2 and message in done.err


def test_unknown_choices_are_refused(run, data, tmp_path):
    for option, value, message in (
        ("--dataset", "x", "Choose from: cert_nvd, sample, sf_nvd"),
        ("--row", "x", "Choose from: gcn"),
        ("--rate", "nan", "above 0"),
    ):
        done = run("reproduce", "ceam", "--data", data, "-o", tmp_path, option, value)
        assert done.code == 2 and message in done.err


def test_the_quoted_tables_agree_with_each_other():
    means = np.mean([table["ceam"] for table in TABLE_5.values()], axis=0)
    assert means[:2] == pytest.approx(TABLE_6["ceam"])
    assert TABLE_6["ceam"][1] - TABLE_6["no-aggregation"][1] == pytest.approx(0.103)
