"""The facts behind each part of a pair's score."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import polars as pl

from samewise.apps.web.review.subject import Card, Part
from samewise.core.pairs import Pairs
from samewise.explain.compared import KINDS
from samewise.explain.evidence import Evidence
from samewise.explain.parts import plain_part
from samewise.explain.titles import classes_of
from samewise.score.problem import REST

NAMED = 4
LONGEST = 60
NEGLIGIBLE = 0.005
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{4,}")
_FIELD = {"same": "Equal.", "similar": "Alike.", "different": "They differ."}


def with_candidates(evidence: Evidence, ranked: pl.DataFrame) -> Evidence:
    """The same evidence, where each entity's first candidate counts as its match. It keeps what is worked out."""
    firsts, loose = ranked.filter((pl.col("rank") == 1) | (pl.col("decision") != "no")), copy(evidence)
    loose.matches = Pairs.of(firsts["left"].to_numpy(), firsts["right"].to_numpy(), evidence.problem.shape)
    return loose


class Grounds:
    def __init__(self, evidence: Evidence, titles: pl.Series, card: Card, left: int, right: int) -> None:
        """`titles` are those of the left side."""
        self._evidence, self._titles, self._card, self._ends = evidence, titles, card, (left, right)
        self._pair = pl.DataFrame({"row": [0], "left": [left], "right": [right]}).cast(pl.Int32)

    def parts(self, adds: Mapping[str, float], usual: Mapping[str, float]) -> list[Part]:
        parts = []
        for name, added in adds.items():
            if REST in adds:
                kinds = {row.kind for row in self._card.rows if row.field == name}
                kind = next((kind for kind in KINDS if kind in kinds), None)
                fact = "" if name == REST else _FIELD[kind] if kind else "One of them has no value here."
                added = max(added, 0) if kind == "same" else added  # or a value that is common would seem to differ
            else:
                if name == "fields" and {row.kind for row in self._card.rows if row.field} <= {"same", ""}:
                    added = max(added, 0)
                fact = self._fact(name) if abs(added) >= NEGLIGIBLE else ""
            if max(abs(added), abs(usual[name])) >= NEGLIGIBLE:
                figure = f"{round(added, 2) + 0:.2f}".replace("-", "−")
                parts.append(Part(*plain_part(name, adds), added, usual[name], figure, fact))
        return parts

    def _fact(self, name: str) -> str:
        evidence, shared = self._evidence, [one for one in self._card.neighbours if one.left and one.right]
        match name:
            case "name" | "names" | "learned spellings":
                return " and ".join(_quoted(labels[end]) for labels, end in self._sides(evidence.labels) if labels[end])
            case "words" | "codes":
                words = evidence.shared_words(self._pair)["word"]
                return _some("Both have", (_quoted(word) for word in words if name == "words" or _CODE.match(word)))
            case "values":
                return _some("Both have", map(_quoted, evidence.shared_values(self._pair)["written"])) or (
                    "No value is equal as a whole, but a year or a rounded number is."
                )
            case "neighbours":
                named = (_quoted(one.left_title) + " (perhaps)" * (one.decision != "match") for one in shared)
                return _some("Both are next to", named) or "None is a candidate any more; the likeness is faint."
            case "relations":
                roles = (dict.fromkeys([str(one.left_role), str(one.right_role)]) for one in shared)
                return _some("Both by", map(" = ".join, roles))
            case "two hops":
                further = self._titles.gather(evidence.shared_second_neighbours(self._pair)["neighbour"])
                shortest_first = map(_quoted, sorted(further.drop_nulls(), key=len))
                return _some("Both are two steps from", shortest_first) or "Only by way of hubs, or by chance."
            case "traits" | "classes":
                own, theirs = (self._kind(side, with_traits=name == "traits") for side in (0, 1))
                return f"Both: {own}" if own == theirs else f"Left: {own} Right: {theirs}"
            case "fields":
                rows = [row for row in self._card.rows if row.field]
                named_kinds = ((kind, [row.field for row in rows if row.kind == kind]) for kind in KINDS)
                return " ".join(_some(f"{kind.title()}:", fields) for kind, fields in named_kinds if fields)
        return ""

    def _kind(self, side: int, *, with_traits: bool) -> str:
        problem, entity = self._evidence.problem, self._ends[side]
        classes = ", ".join(classes_of((problem.left, problem.right)[side], entity))
        roles = problem.edges[side].frame.filter(entity=entity)["role"].unique().sort()
        traits = (
            *self._evidence.holdings[side].filter(entity=entity)["name"],
            *map(problem.edges[side].role_name, roles),
        )
        return (with_traits and _some(f"{classes}, with".lstrip(", "), traits)) or f"{classes or 'no class'}."

    def _sides(self, columns: Sequence[pl.Series]) -> Iterable[tuple[pl.Series, int]]:
        return zip(columns, self._ends, strict=True)


def _some(start: str, items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - NAMED:,} others" * (len(distinct) > NAMED)
    return f"{start} {', '.join(distinct[:NAMED])}{more}." if distinct else ""


def _quoted(text: str | None) -> str:
    text = text or ""
    return f"‘{text[: LONGEST - 1]}…’" if len(text) > LONGEST else f"‘{text}’"
