"""Ids for anonymous blank nodes that are the same on every run and in any order of the triples."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from graphlib import TopologicalSorter

import polars as pl

_RANDOM_LABEL = "[0-9a-f]{20,32}"


def with_stable_labels(statements: pl.DataFrame, text: str) -> pl.DataFrame:
    """Replace the labels that the parser drew at random, which are those that the document's `text` does not hold."""
    nodes = pl.concat([statements["subject"], statements["object"]]).unique()
    drawn = nodes.filter(nodes.str.contains(f"^_:{_RANDOM_LABEL}$"))
    if drawn.is_empty():
        return statements
    anonymous = set(drawn) - {f"_:{label}" for label in re.findall(_RANDOM_LABEL, text)}
    is_anonymous = pl.col("subject", "object").is_in(list(anonymous))
    labels = _labels(statements.filter(pl.any_horizontal(is_anonymous)).unique(), anonymous)
    return statements.with_columns(pl.col("subject", "object").replace(labels)) if labels else statements


def _labels(statements: pl.DataFrame, anonymous: set[str]) -> dict[str, str]:
    """Anonymous nodes nest as trees: hash each one's content from the leaves up, then its place from the roots down."""
    below: dict[str, list[tuple[str, str | None, object]]] = defaultdict(list)
    above: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for subject, predicate, target, *literal in statements.iter_rows():
        below[subject].append((predicate, target, literal))
        if target in anonymous:
            above[target].append((subject, predicate))
    children = {node: [target for _, target, _ in below[node] if target and target in anonymous] for node in anonymous}
    leaves_first = list(TopologicalSorter(children).static_order())

    contents: dict[str | None, str] = {}
    for node in leaves_first:
        contents[node] = _digest((p, contents.get(target, target), literal) for p, target, literal in below[node])

    labels: dict[str, str] = {}
    twins: Counter[str] = Counter()
    for node in reversed(leaves_first):
        digest = _digest([contents[node], *((labels.get(parent, parent), p) for parent, p in above[node])])[:16]
        twins[digest] += 1
        labels[node] = f"_:b{digest}" if twins[digest] == 1 else f"_:b{digest}-{twins[digest]}"
    return labels


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(sorted(map(ascii, parts))).encode()).hexdigest()
