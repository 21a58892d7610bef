"""For `explain`: the attention on each of a record's relations, and what the mask damped."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from samewise.core.dense import Vectors
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.matcher import Scorer
from samewise.papers.methods.neural.shown import shown
from samewise.score.problem import Problem


def detail_lines(problem: Problem, scorer: Scorer) -> Callable[[int, int], list[str]]:
    """A function that lists, for a left and a right record, their relations by descending attention."""

    def lines(left: int, right: int) -> list[str]:
        if scorer.attention is None or scorer.kept is None:
            return []
        found, nodes = [], scorer.graph.nodes
        for name, node in ((problem.left.ids[left], nodes[0][left]), (problem.right.ids[right], nodes[1][right])):
            found.append(f"Attention, and the share that the mask damped, {name}:")
            found += _relation_lines(scorer.graph, int(node), scorer.attention[node], scorer.kept[node])
        return found

    return lines


def _relation_lines(graph: JointGraph, node: int, attention: Vectors, kept: Vectors) -> list[str]:
    schema = graph.schema
    names = [name + " (profiling)" * (schema.ratio < 1 and name in schema.profiling) for name in schema.relations]
    held = graph.artifacts[graph.edges.right[graph.edges.left == node]]
    values = dict(held.group_by("relation", maintain_order=True).agg(pl.col("value").str.join("; ")).iter_rows())
    return [
        f"  {attention[at]:.3f}  {max(1 - kept[at], 0):>4.0%}  {names[at]:<{max(map(len, names))}}  {shown(values[at])}"
        for at in sorted(values, key=lambda at: -attention[at])
    ]
