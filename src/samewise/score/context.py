"""Features of a pair among its rivals: who else claims its records, and how strongly."""

from __future__ import annotations

import numpy as np

from samewise.compare.features import Features
from samewise.core.ends import Ends
from samewise.core.logistic import expit
from samewise.core.pairs import Floats
from samewise.core.sparse import matrix_of, sparse_dots
from samewise.decide.assignment import free_ends
from samewise.decide.cardinality import Cardinality
from samewise.score.setting import Setting

WIDEST = 12.0  # log odds
PLACES = (2, 6)  # of the rivals, beyond the first, that show how crowded it is around a record


def similarity_context(ends: Ends, setting: Setting, similarity: Floats) -> Features:
    best = ends.best(similarity, max(PLACES) + 1)[1].clip(0)
    rival = ends.best_rival(similarity, 0)
    features = {
        "similarity: lead": np.tanh(4 * (similarity - rival)),
        "similarity: of the best rival": rival,
        "similarity: share of the best": similarity / (best[:, 0].take(ends.record) + 1e-6),
        "similarity: rank": np.log1p(sum(column.take(ends.record) > similarity for column in best.T), dtype=np.float32),
        **{f"similarity: of rival {place}": best[:, place].take(ends.record) for place in PLACES},
    }
    shared = _shared_neighbours(ends, similarity**2)
    return setting.known_at(features) | {"similarity": similarity, "similarity: shared neighbours": shared}


def belief_context(ends: Ends, setting: Setting, log_odds: Floats, match_weight: Floats) -> Features:
    """Given the log odds of the first pass, and those that the fields alone give."""
    log_odds, match_weight = log_odds.clip(-WIDEST, WIDEST), match_weight.clip(-WIDEST, 5 * WIDEST)
    chance, rival = expit(log_odds), ends.best_rival(log_odds, -WIDEST)
    free = np.log(free_ends(ends, log_odds, Cardinality.MANY_TO_ONE if setting.one_by_one else Cardinality.ONE_TO_ONE))
    of_ends = {
        "belief: free under 1:1": np.arcsinh(free / 2),
        "belief: best rival": rival / 5,
        "belief: lead": np.arcsinh(log_odds - rival),
        "belief: other partners": np.log1p((ends.totals(chance).take(ends.record) - chance).clip(0)),
        "weights: lead": np.arcsinh((match_weight - ends.best_rival(match_weight, -WIDEST)) / 2),
    }
    return setting.known_at(of_ends) | {
        "belief": log_odds / 5,
        "belief: chance": chance,
        "belief: shared partners": _shared_neighbours(ends, chance),
        "belief: under 1:1": np.arcsinh((log_odds + free.sum(0)) / 2),
    }


def _shared_neighbours(ends: Ends, weight: Floats) -> Floats:
    """Within one source, the share of each end's other neighbours that are the other end's too."""
    if not ends.within:
        return np.zeros((2, 1), np.float32)
    pairs = ends.pairs
    neighbours = matrix_of(ends.record.ravel(), ends.record[::-1].ravel(), pairs.shape, np.sqrt(np.tile(weight, 2)))
    shared = sparse_dots(neighbours, neighbours, pairs.left, pairs.right)
    others = (ends.totals(weight).take(ends.record) - weight).clip(0)
    return np.asarray(shared / (np.maximum(others, shared) + 0.3))
