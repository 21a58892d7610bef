"""PARIS as a method. It needs no seeds and no extra."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.sparse import diags_array

from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import among_best, best_rival
from samewise.papers.methods.paris.equations import THRESHOLD, Weighted, equivalences
from samewise.papers.methods.paris.reasoner import Reasoner
from samewise.score.problem import Problem, Scores

KEPT = 20  # candidates of each entity
SHOWN_CLUES = 5
NO_REPEATS = "PARIS does not look for repeats: give --cardinality if a side has some."
NOTHING_FOUND = (
    "PARIS found no new match. It starts from seeds and from values that are spelled exactly alike; "
    "the default method also reads values that differ."
)


def align(problem: Problem) -> Scores:
    reasoner = Reasoner(problem)
    reasoner.run("Reasoning")
    return scores_of(reasoner)


def scores_of(reasoner: Reasoner, *notes: str) -> Scores:
    """The score is PARIS's probability. A pair that lost keeps the confidence that its best rival leaves."""
    problem, found, matches = reasoner.problem, reasoner.candidates, reasoner.matches
    shown = problem.left.alignable[found.pairs.left] & problem.right.alignable[found.pairs.right]
    found = found[shown & (among_best(found.pairs, found.values, KEPT) | found.pairs.within(matches.pairs))]
    pairs, alone = found.pairs, _confidence(found.values)
    rivals = [best_rival(ends, alone, count, 0) for ends, count in reasoner.cardinality.exclusive_ends(pairs)]
    ties = Weighted(matches.pairs, reasoner.ties(matches.pairs)).at(pairs)
    lost = alone * (1 - np.max([np.zeros(len(pairs)), *rivals], axis=0))
    return Scores(
        pairs,
        found.values,
        np.where(ties > 0, alone / ties.clip(1), lost),
        _channels(reasoner, pairs),
        reasoner.cardinality,
        notes + (NO_REPEATS,) * (problem.cardinality is None),
        details=partial(_clue_lines, reasoner),
        warnings=(NOTHING_FOUND,) * (len(matches.pairs) == len(problem.known)),
        assumes_cardinality=True,
    )


def _confidence(probability: Floats) -> Floats:
    """PARIS's odds, scaled so that its own threshold falls on the 0.5 from which `align` says match."""
    same, different = probability * (1 - THRESHOLD), (1 - probability) * THRESHOLD
    confidence: Floats = same / (same + different)
    return confidence


def _channels(reasoner: Reasoner, pairs: Pairs) -> dict[str, Floats]:
    """What equal values give by themselves, and what matched neighbours add to that."""
    left, right = reasoner.left, reasoner.right
    of_values = (diags_array((left.groups.subject >= left.entities) * 1.0) @ reasoner.clues).tocsr()
    values, both = (equivalences(left, right, clues).at(pairs) for clues in (of_values, reasoner.clues))
    return {"values": values, "neighbours": both - values}


def _clue_lines(reasoner: Reasoner, left: int, right: int) -> list[str]:
    ours, theirs = reasoner.left, reasoner.right
    rows, columns = ours.groups.members[:, [left]].nonzero()[0], theirs.groups.members[:, [right]].nonzero()[0]
    found = reasoner.clues[rows][:, columns].tocoo()
    lines = []
    for place in np.argsort(-found.data, kind="stable")[:SHOWN_CLUES]:
        own, other = rows[found.row[place]], columns[found.col[place]]
        node = int(ours.groups.subject[own])
        shared = "an equal value" if node >= ours.entities else f"the match of {reasoner.problem.left.ids[node]}"
        roles = ours.role_name(int(ours.groups.role[own])), theirs.role_name(int(theirs.groups.role[other]))
        lines.append(f"PARIS gives {-np.expm1(-found.data[place]):.2f} for {shared} under {' and '.join(roles)}.")
    return lines
