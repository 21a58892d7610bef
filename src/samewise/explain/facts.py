"""The whole evidence for one pair, as a list of facts."""

from __future__ import annotations

import re
from dataclasses import dataclass

import polars as pl

from samewise.explain.compared import KINDS, VALUES_SHOWN
from samewise.explain.evidence import WORD, Evidence

MOST_FACTS = 12  # of one kind
LONGEST_TEXT = 200
WORDS_SHOWN = 15


@dataclass(frozen=True)
class Fact:
    kind: str  # same, similar, different, same words, same neighbour or different neighbours
    about: str  # the attribute or relation
    left: str
    right: str


def facts_of(evidence: Evidence, left: int, right: int) -> list[Fact]:
    row = pl.DataFrame({"row": [0], "left": [left], "right": [right]}).cast(pl.Int32)
    shared = evidence.shared_values(row)
    facts = [
        Fact("same", _about(name, their_name), shortened(own), shortened(theirs))
        for name, their_name, own, theirs in shared.select("name", "name_right", "written", "written_right")
        .head(MOST_FACTS)
        .rows()
    ]
    facts += [
        Fact(kind, name, shortened(own), shortened(theirs))
        for _, name, kind, own, theirs in evidence.compared_values(row).rows()
    ]
    facts.sort(key=lambda fact: KINDS.index(fact.kind))
    if words := _shared_words(evidence, left, right, shared["value"]):
        facts.append(Fact("same words", "within values", words, words))
    return facts + _neighbour_facts(evidence, row, left, right)


def shortened(text: str) -> str:
    """On one line, without the control characters that a terminal would obey."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text[: LONGEST_TEXT + 1])
    return line[: LONGEST_TEXT - 1] + "…" if len(text) > LONGEST_TEXT else line


def _shared_words(evidence: Evidence, left: int, right: int, equal_values: pl.Series) -> str:
    """The longest words that both have, outside the values that are equal as a whole."""
    words = []
    for held, entity in zip(evidence.holdings, (left, right), strict=True):
        others = held.filter(pl.col("entity") == entity, ~pl.col("value").is_in(equal_values.implode()))
        words.append({word for text in others["written"] for word in re.findall(WORD, text.casefold())})
    return shortened(", ".join(sorted(words[0] & words[1], key=lambda word: (-len(word), word))[:WORDS_SHOWN]))


def _neighbour_facts(evidence: Evidence, row: pl.DataFrame, left: int, right: int) -> list[Fact]:
    own, theirs = evidence.problem.edges
    if not (own.relations and theirs.relations):
        return []

    def fact(kind: str, role: int, their_role: int, neighbours: list[int], their_neighbours: list[int]) -> Fact:
        left_names, right_names = (
            shortened(" | ".join(titles.gather(entities[:VALUES_SHOWN])))
            for titles, entities in zip(evidence.titles, (neighbours, their_neighbours), strict=True)
        )
        return Fact(kind, _about(own.role_name(role), theirs.role_name(their_role)), left_names, right_names)

    shared = evidence.shared_neighbours(row)
    same = shared.select("role", "role_right", pl.concat_list("neighbour"), pl.concat_list("partner"))
    differing = evidence.differing_neighbours(left, right, shared).select(
        "role", "role_right", "neighbour", "neighbour_right"
    )
    further = evidence.shared_second_neighbours(row.head(int(shared.is_empty())))["neighbour"].head(VALUES_SHOWN)
    named = [shortened(title) for title in evidence.titles[0].gather(further)]
    return (
        [Fact("same neighbour", "two steps away", name, name) for name in named]
        + [fact("same neighbour", *found) for found in same.head(MOST_FACTS).rows()]
        + [fact("different neighbours", *found) for found in differing.head(MOST_FACTS).rows()]
    )


def _about(left: str, right: str) -> str:
    return left if left.casefold() == right.casefold() else f"{left}={right}"
