"""How coarse a cluster is to this user: whether two groups that only a few likely pairs connect are one thing."""

from __future__ import annotations

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.decide.clustering import Links
from samewise.score.teaching.recalibration import with_slips

TRIED = np.linspace(0, 1, 6)
PRIOR = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])


def fitted_coarseness(pairs: Pairs, chance: Floats, cores: Index, same: Pairs, different: Pairs) -> float:
    """From 0 to 1: how far the verdicts on pairs of cores raise its posterior mean above the prior one."""
    judged = same.union(different)
    # A verdict has made its own pair certain, so that pair counts as the mean of the others in its link.
    unjudged = ~pairs.within(judged)
    links = Links(pairs[unjudged], chance[unjudged], np.ones(unjudged.sum())).between(cores)
    links = Links(links.pairs, links.total * (1 + 1 / links.count), links.count + 1)
    place = links.pairs.find(*np.sort([cores[judged.left], cores[judged.right]], axis=0))
    place, first = np.unique(place, return_index=True)
    tested, is_same = links[place[place >= 0]], judged.within(same)[first[place >= 0]]
    sizes = np.bincount(cores, minlength=len(cores)).astype(np.int32)
    linkage = np.array([tested.linkage(sizes, coarseness) for coarseness in TRIED])
    evidence = np.log(with_slips(np.where(is_same, linkage, 1 - linkage))).sum(1)
    before, after = (np.average(TRIED, weights=PRIOR * odds) for odds in (1, np.exp(evidence - evidence.max())))
    return round(max(float((after - before) / (1 - before)), 0), 3)
