"""Why `align` misses true pairs, and how many of them the data cannot decide.

python benchmarks/errors.py LEFT RIGHT GOLD [SEEDS]

What two entities share is their words and, by the true links, their neighbours. The data cannot decide a true pair
that shares nothing, nor one whose strongest rival shares all that it does.
"""

import sys
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from samewise.io.readers import read_links
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task


def numbered(task: Task, path: str) -> list[tuple[int, int]]:
    places = [{id_: n for n, id_ in enumerate(graph.ids)} for graph in (task.problem.left, task.problem.right)]
    return [(places[0][left], places[1][right]) for left, right in read_links(path).select("left", "right").rows()]


def main(left_path: str, right_path: str, gold_path: str, seeds_path: str | None = None) -> None:
    task = Task.pose(left_path, right_path, Options(seeds=seeds_path))
    ranked, gold = task.solve().ranked, set(numbered(task, gold_path))
    partners = defaultdict(set)
    for left, right in [*gold, *(numbered(task, seeds_path) if seeds_path else [])]:
        partners[left].add(right)
    words, near = task.problem.values.held_words, [edges.neighbours for edges in task.problem.edges]

    def row(matrix, entity: int) -> np.ndarray:
        return matrix.indices[matrix.indptr[entity] : matrix.indptr[entity + 1]]

    def shared(left: int, right: int) -> set:
        theirs = set(row(near[1], right))
        neighbours = {("neighbour", each) for each in row(near[0], left) if partners[each] & theirs}
        return neighbours | set(np.intersect1d(row(words[0], left), row(words[1], right)))

    matches = set(ranked.filter(decision="match").select("left", "right").rows())
    true = pl.DataFrame(list(gold), schema=ranked.select("left", "right").schema, orient="row")
    wrong = ranked.join(true, on=["left", "right"], how="anti").sort("confidence", "pair", descending=True)
    rivals = [
        dict(wrong.unique(a, keep="first").select(a, b).rows()) for a, b in (("left", "right"), ("right", "left"))
    ]
    found_left, found_right = ({pair[end] for pair in matches & gold} for end in (0, 1))

    def cause(left: int, right: int) -> str:
        if left in found_left or right in found_right:
            return "a second partner"
        if not (own := shared(left, right)):
            return "shares nothing"
        others = (left, rivals[0].get(left)), (rivals[1].get(right), right)
        return "a rival shares it all" if any(None not in pair and own <= shared(*pair) for pair in others) else "other"

    print(
        "true pairs", len(gold), "missed", len(gold - matches), dict(Counter(cause(*pair) for pair in gold - matches))
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
