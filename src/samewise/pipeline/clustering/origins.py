"""Telling whether a source was put together from two, by the habits in which its records are written.

Records from one origin look alike for no better reason than that. Between two origins `align` can do its work, where
pairs compete for a partner. The habits that give an origin away are those in which near twins differ.
"""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy.linalg import eigh

from samewise.core.columns.texts import ranked
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_rival
from samewise.core.sparse import Matrix, matrix_of
from samewise.pipeline.clustering.linkage import connected
from samewise.pipeline.clustering.names import CONTRARY, Names
from samewise.pipeline.clustering.nearest import Nearest

TWIN_LIKENESS, TWIN_LEAD = 0.5, 0.05
WRITTEN_ALIKE = 0.35  # the cosine of whole values
FEWEST_TWINS, MOST_TWINS = 20, 3000
COMMON, MOST_HABITS = 0.02, 400  # a habit is one that this share of the records has
LONGEST_READ = 400  # characters of a value
RIDGE = 0.025
STEPS, REFITS = 10, 3
# Of the twins that the fit has not seen, two origins part most, or about half if twins are many.
MOST, ABOUT_HALF = 0.75, 0.45
ACROSS_VOCABULARIES = 0.2  # nothing is fitted there, so less will do; the rest may be each origin's own duplicates
MANY = 0.4  # twins for each record of the smaller origin
SEPARATE = 0.82  # the share of the spread in habits that lies between the two origins


def two_origins(graph: Graph, nearest: Nearest, names: Names) -> Mask | None:
    """Which records are from one of the origins; None unless they fall into two kinds that part the twins."""
    every_twin = _twins(nearest)
    sampled = every_twin[:: len(every_twin) // MOST_TWINS + 1]
    twins = nearest.pairs[sampled]
    in_main = _in_main_vocabulary(graph)
    if np.count_nonzero(_parted(twins, in_main)) > ACROSS_VOCABULARIES * len(twins):
        return in_main
    if len(twins) < FEWEST_TWINS:
        return None
    # Husbands and wives, or a product's two sizes, fall into two kinds too, but are written alike.
    if np.mean((names.difference(twins) == CONTRARY) & (nearest.equal_values[sampled] > WRITTEN_ALIKE)) > 0.5:
        return None
    habits = _habits(graph)
    if not habits.shape[1]:
        return None
    halves = [twins[np.arange(start, len(twins), 2)] for start in (0, 1)]
    trials = (_parted(unseen, _upper(_leaning(habits, seen))) for seen, unseen in (halves, halves[::-1]))
    if (parted := np.concatenate(list(trials)).mean()) < ABOUT_HALF:
        return None
    leaning = _leaning(habits, twins)
    upper = _upper(leaning)
    within = sum(leaning[part].var() * part.mean() for part in (upper, ~upper) if part.any())
    many = len(every_twin) >= MANY * np.bincount(upper, minlength=2).min()
    return upper == upper[0] if within < (1 - SEPARATE) * leaning.var() and (many or parted >= MOST) else None


def _twins(nearest: Nearest) -> Index:
    """The positions of the pairs whose records are clearly nearer to each other than to any third."""
    pairs, likeness = nearest.pairs, nearest.likeness
    rivals = best_rival(np.append(pairs.left, pairs.right), np.tile(likeness, 2), pairs.shape[0], 0)
    clear = likeness > np.maximum(TWIN_LIKENESS, rivals.reshape(2, -1).max(0) + TWIN_LEAD)
    return np.flatnonzero(clear).astype(np.int32)


def _in_main_vocabulary(graph: Graph) -> Mask:
    """The largest group of entities that relations and shared attributes connect."""
    names, (attribute,) = ranked(graph.attributes["attribute"])
    one = np.append(graph.relations["head"], graph.attributes["entity"])
    other = np.append(graph.relations["tail"], len(graph) + attribute)
    groups = connected(Pairs.of(one, other, (len(graph) + len(names),) * 2))[: len(graph)]
    return np.asarray(groups == np.bincount(groups).argmax())


def _habits(graph: Graph) -> Matrix:
    """Records by what is common under each attribute: having it, lengths, letter case and punctuation."""
    value, shape = pl.col("value"), pl.col("shape")
    values = graph.attributes.select("entity", "attribute", value.str.head(LONGEST_READ)).with_columns(
        shape=value.str.replace_all(r"\p{Lu}+", "A").str.replace_all(r"\p{Ll}+", "a").str.replace_all(r"\d+", "9")
    )
    marks = pl.concat_list(
        pl.lit("(present)"),
        "length " + value.str.len_bytes().log(2).floor().cast(pl.String),
        "starts " + shape.str.head(2),
        "ends " + shape.str.tail(2),
        "ends in " + shape.str.replace_all("[A9]+", "X").str.tail(4),
        shape.str.extract_all(r" ?[^\w ] ?|A"),
    )
    held = values.select("entity", "attribute", mark=marks).explode("mark").drop_nulls().unique()
    common = held.group_by("attribute", "mark").len().filter(pl.col("len") >= COMMON * len(graph))
    common = common.sort("len", "attribute", "mark", descending=True).head(MOST_HABITS).with_row_index()
    held = held.join(common, on=["attribute", "mark"])
    return matrix_of(held["entity"].to_numpy(), held["index"].to_numpy(), (len(graph), common.height))


def _leaning(habits: Matrix, twins: Pairs) -> Floats:
    """For each record, the weighted sum of its habits that best tells one twin from the other."""
    first, second = (habits[ends].toarray() - habits.mean(0).astype(float) for ends in (twins.left, twins.right))
    differences = first - second

    def spread(chosen: Mask) -> Floats:
        both = np.vstack([first[chosen], second[chosen]])
        return np.asarray(both.T @ both / max(len(both), 1) + RIDGE * np.eye(habits.shape[1]))

    total = spread(np.ones(len(twins), bool))
    weights, inverse = eigh(differences.T @ differences, total)[1][:, -1], np.linalg.inv(total)
    for _ in range(STEPS):  # from the widest differences on to the most twins that differ
        weights = inverse @ (differences.T @ np.sign((differences @ weights).round(9)))
    for _ in range(REFITS):  # twins from one origin are left out
        parted = _parted(twins, _upper(habits @ weights))
        weights = np.linalg.solve(spread(parted), differences[parted].T @ np.sign(differences[parted] @ weights))
    return np.asarray(habits @ weights)


def _upper(leaning: Floats) -> Mask:
    """The higher of two groups, by k-means."""
    upper: Mask = leaning > leaning.mean()
    for _ in range(STEPS if 0 < upper.mean() < 1 else 0):
        upper = leaning > (leaning[upper].mean() + leaning[~upper].mean()) / 2
    return upper


def _parted(twins: Pairs, upper: Mask) -> Mask:
    return np.asarray(upper[twins.left] != upper[twins.right])
