"""A rejected pair does not return by way of other records."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import matched, people, table
from vulns.made_up import api, linked_world, rejected, write_lines

import samewise
from samewise import vulns
from samewise.core.pairs import Pairs
from samewise.io.verdicts.apart import ruled_out, weakest_links

FLAW = "CVE-2031-0001"
TEXT = "SQL injection in login.php in Quillgate Forum 2.3 allows attackers to run SQL via the username parameter."
VAGUE = "Quillgate Forum 2.3 login.php SQL Injection"
some_pairs = st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=9).map(sorted)


def as_pairs(pairs):
    return Pairs.of(*np.array(pairs, int).reshape(-1, 2).T, (5, 5))


def joins(links, different):
    """The plain way: spread from each rejected pair's left end."""
    for start, end in different:
        lefts = {start}
        for _ in links:
            rights = {right for left, right in links if left in lefts}
            lefts |= {left for left, right in links if right in rights}
        if any(left in lefts and right == end for left, right in links):
            return True
    return False


@given(some_pairs, some_pairs)
def test_the_links_given_up_are_those_that_a_plain_greedy_pass_gives_up(links, different):
    kept = []
    for link in links:
        kept += [] if joins([*kept, link], different) else [link]
    cut = weakest_links(as_pairs(links), -np.arange(len(links), dtype=float), as_pairs(different))
    assert [link for link, is_cut in zip(links, cut, strict=True) if not is_cut] == kept
    everyone = [(left, right) for left in range(5) for right in range(5)]
    found = ruled_out(as_pairs(everyone), as_pairs(kept), as_pairs(different))
    assert found.tolist() == [joins([*kept, pair], different) for pair in everyone]


@pytest.fixture(scope="module")
def twins():
    """L0 and L1 are alike, and so are R0 and R1."""
    records = people(40)
    records[1] = records[0]
    return table(records, range(40), "L"), table(records, range(40), "R")


def test_align_and_join_keep_a_chain_from_joining_a_rejected_pair(twins, verdicts):
    assert {("L0", "R1"), ("L1", "R1"), ("L1", "R0")} <= matched(samewise.align(*twins, cardinality="n:m"))
    result = samewise.align(*twins, cardinality="n:m", decisions=verdicts("L0 R0 different"))
    assert not joins(matched(result), [("L0", "R0")])
    assert result.links.filter(decision="review")["evidence"].str.contains("would join a pair marked").to_list() == [
        True
    ]
    fused = samewise.join(*twins, result).graph
    same_as = fused.relations.select(fused.ids.gather(fused.relations[end]).alias(end) for end in ("head", "tail"))
    ends = same_as.select(pl.all().str.extract(r"[LR]\d+$", 0)).rows()
    assert len(ends) == len(matched(result)) and not joins(ends, [("L0", "R0")])


def test_what_verdicts_rule_out_is_not_even_a_candidate(twins, verdicts):
    path = verdicts("L0 R1 same", "L1 R1 same", "L0 R0 different")
    result = samewise.align(*twins, cardinality="n:m", decisions=path, top=10)
    assert result.links.filter(left="L1", right="R0").is_empty()
    assert "would join a pair" in str(result.explain("L1", "R0"))


def test_a_rejection_outranks_a_chain_of_confirmations(twins, verdicts):
    result = samewise.align(*twins, decisions=verdicts("L0 R1 same", "L1 R1 same", "L1 R0 same", "L0 R0 different"))
    assert not joins(matched(result), [("L0", "R0")])
    assert "Given pairs sent to review" in str(result)


@pytest.fixture(scope="module")
def catalogs(tmp_path_factory):
    """Before the flaw has a CVE, and after."""
    folder, others = tmp_path_factory.mktemp("catalogs"), linked_world(6)[0]
    later = [api(FLAW, TEXT, cpes=["heron:quillgate_forum:2.3"]), rejected("CVE-2031-0900", f"ConsultIDs: {FLAW}.")]
    return [
        vulns.index(write_lines(folder / f"{name}.jsonl", cves), folder / name).catalog
        for name, cves in (("before", others), ("after", others + later))
    ]


def report(name, text=TEXT, **fields):
    return {"id": name, "description": text, "published": "2031-03-04", **fields}


def holders(reports, catalog, path):
    """The reports that `match` gives the CVE, and those that `merge` does."""
    flaws = vulns.merge(reports, catalog, decisions=path)
    merged = [member.id for flaw in flaws if flaw.cve == FLAW for member in flaw.reports]
    return vulns.match(reports, catalog, decisions=path).matches.filter(right=FLAW)["left"].to_list(), merged


def test_reports_marked_different_stay_apart_when_a_cve_for_both_arrives(catalogs, verdicts):
    reports = [report("a", VAGUE), report("b")]
    assert holders(reports, catalogs[1], None) == (["a", "b"], ["a", "b"])
    assert len(vulns.merge(reports, catalogs[0], decisions=verdicts("a b different"))) == 2
    assert holders(reports, catalogs[1], verdicts("a b different")) == (["b"], ["b"])
    reports[0]["cve"] = FLAW
    assert holders(reports, catalogs[1], verdicts("a b different")) == (["a"], ["a"])


def test_a_rejected_cve_does_not_return_through_a_report_that_is_the_same(catalogs, verdicts):
    reports, path = [report("a"), report("b")], verdicts("a b same", f"a {FLAW} different")
    assert holders(reports, catalogs[1], path) == ([], [])
    assert (
        "different by way of a"
        in vulns.match(reports, catalogs[1], decisions=path).links.filter(left="b", right=FLAW)["evidence"][0]
    )


def osv(name, *aliases):
    return {"id": name, "modified": "2031-01-01T00:00:00Z", "aliases": list(aliases)}


def test_nor_through_an_alias_once_it_has_a_successor(catalogs, verdicts):
    reports = [osv("A-1", "B-1"), osv("B-1", FLAW)]
    assert holders(reports, catalogs[1], None)[1] == ["A-1", "B-1"]
    assert holders(reports, catalogs[1], verdicts("A-1 CVE-2031-0900 different"))[1] == ["B-1"]


def test_nor_through_a_report_that_covers_several_cves(catalogs, verdicts):
    reports = [osv("A-1", "B-1"), osv("B-1", FLAW), osv("C-1", FLAW, "CVE-2031-20000")]
    assert holders(reports, catalogs[1], verdicts("A-1 C-1 different"))[1] == ["B-1", "C-1"]
