"""Keeping a rejected pair apart where sameness would carry over from record to record."""

from __future__ import annotations

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs


def ruled_out(pairs: Pairs, same: Pairs, different: Pairs) -> Mask:
    """The pairs that are rejected, or that would join a rejected pair by way of the `same` ones."""
    rejected = pairs.within(different)
    if not (len(same) and len(different)):
        return rejected
    left, right = _groups(same)
    ends, shape = (left[different.left], right[different.right]), (sum(pairs.shape),) * 2
    apart = Pairs.of(np.concatenate(ends), np.concatenate(ends[::-1]), shape)
    between = Pairs(left[pairs.left], right[pairs.right], shape)
    return np.asarray(rejected | (between.within(apart) & (between.left != between.right)))


def weakest_links(matches: Pairs, firmness: Floats, different: Pairs) -> Mask:
    """The matches to give up, so that no chain of matches joins a rejected pair. Firmer ones are kept first."""
    cut = np.zeros(len(matches), bool)
    if not len(different):
        return cut
    left, right = _groups(matches)
    joined = different[left[different.left] == right[different.right]]
    members: dict[int, set[int]] = {}
    refused: dict[int, set[int]] = {}
    for one, other in _nodes(joined):
        refused.setdefault(one, set()).add(other)
        refused.setdefault(other, set()).add(one)

    # Only the few chains that do join a rejected pair are built again, link by link.
    suspects = np.flatnonzero(np.isin(left[matches.left], left[joined.left]))
    suspects = suspects[np.argsort(-firmness[suspects], kind="stable")]
    head: dict[int, int] = {}
    for position, ends in zip(suspects, _nodes(matches[suspects]), strict=True):
        small, large = sorted((head.get(end, end) for end in ends), key=lambda at: len(members.setdefault(at, {at})))
        if not refused.get(small, set()).isdisjoint(members[large]):
            cut[position] = True
        elif small != large:
            head.update(dict.fromkeys(members[small], large))
            members[large] |= members.pop(small)
            refused.setdefault(large, set()).update(refused.pop(small, ()))
    return cut


def _groups(links: Pairs) -> tuple[Index, Index]:
    """For the entities of each side, the number of the group that these links put them in."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and needed only with verdicts

    lefts, everyone = links.shape[0], sum(links.shape)
    edges = coo_array((np.ones(len(links)), (links.left, links.right + lefts)), shape=(everyone, everyone))
    groups = csgraph.connected_components(edges, directed=False)[1]
    return groups[:lefts], groups[lefts:]


def _nodes(pairs: Pairs) -> list[tuple[int, int]]:
    """The ends of the pairs, with the right side numbered after the left."""
    return list(zip(pairs.left.tolist(), (pairs.right + pairs.shape[0]).tolist(), strict=True))
