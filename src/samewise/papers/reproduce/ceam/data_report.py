"""The report's tables about the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple
from itertools import zip_longest

from samewise.papers.reproduce.ceam.outcome import Outcome
from samewise.papers.reproduce.ceam.paper import FINDINGS, TABLE_3, TABLE_4
from samewise.papers.reproduce.ceam.statistics import graph_size, overlap
from samewise.papers.reproduce.markdown import table

SIZES = "The paper's counts are in brackets. A CERT-NVD that is built here is drawn from records that need no dropping."


def data_sections(outcomes: Sequence[Outcome]) -> list[str]:
    lines = ["", "## Tables 3 and 4: the data", "", SIZES]
    lines += _sizes(outcomes) + _overlaps(outcomes)
    return [*lines, "", "## Section 3.4: misleading artifacts", *_findings(outcomes)]


def _sizes(outcomes: Sequence[Outcome]) -> list[str]:
    rows = [
        (f"{outcome.name}, {side}", *_beside(graph_size(records), TABLE_3.get(source, ())), f"{records.dropped:,}")
        for outcome in outcomes
        for side, records, source in (
            ("left", outcome.protocol.data.left, outcome.source),
            ("right", outcome.protocol.data.right, outcome.source and "nvd"),
        )
    ]
    return table(("Graph", "Records", "Nodes", "Edges", "Node types", "Relations", "Records dropped"), rows)


def _overlaps(outcomes: Sequence[Outcome]) -> list[str]:
    rows = [
        (
            outcome.name,
            *_beside(overlap(outcome.protocol), TABLE_4.get(outcome.source, ())),
            f"{outcome.protocol.data.schema.ratio:.2f}",
            " / ".join(f"{len(part.links):,}" for part in outcome.protocol.parts.values()),
        )
        for outcome in outcomes
    ]
    return table(("Data", "Links", "Shared artifacts", "All artifacts", "ρ", "Training / validation / test"), rows)


def _findings(outcomes: Sequence[Outcome]) -> list[str]:
    counts = [(outcome.name, astuple(outcome.findings)) for outcome in outcomes]
    if len(counts) > 1:
        counts.append(("Together", tuple(map(sum, zip(*(own for _, own in counts), strict=True)))))
    shares = [(name, true, false, unlike / true, alike / false) for name, (true, false, unlike, alike) in counts]
    rows = [
        (name, f"{true:,}", f"{unlike:.1%}", f"{false:,}", f"{alike:.2%}")
        for name, true, false, unlike, alike in (*shares, ("Paper, together", *FINDINGS))
    ]
    return table(("Data", "True pairs", "Disagree in over half the types", "False pairs", "In a quarter at most"), rows)


def _beside(ours: Sequence[int], paper: Sequence[int]) -> list[str]:
    return [f"{own:,}" + (f" ({quoted:,})" if quoted else "") for own, quoted in zip_longest(ours, paper)]
