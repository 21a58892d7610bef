"""Finding out from the scores whether either side holds the same thing more than once."""

from __future__ import annotations

import numpy as np

from samewise.core.blocks import each
from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups
from samewise.decide.cardinality import Cardinality

AS_GOOD = 0.8  # of the score of the pair that it competes with
STRONG = 0.7  # of a typical good match's score
RIVALS = 6
# The wider the lead of the claims, the smaller the share of twice-claimed entities that chance cannot explain.
SOME_LEAD = 0.6
LEAD, MANY = 1.0, 0.25
WIDE_LEAD, FEW = 1.8, 0.03
MOST_CLAIMED = 0.3  # of the smaller side; below it, the overlap is little
LEAST_COUNT, LEAST_COUNT_IN_LITTLE_OVERLAP = 2, 10

REPEATING = 0.03  # the share of the matched records with a second partner, from which a side repeats
LEAST_CLAIMS = 0.8  # or, in a short list, one fairly sure second partner
LEAST_TWINS = 3
SHORTER = 4  # times
OPEN = 0.3  # the probability from which a second partner is worth a note
CROWD = 9  # equally good candidates


def cardinality_by_scores(pairs: Pairs, score: Floats) -> Cardinality:
    """For the rounds: a side repeats if many strong pairs have a second claimant from it that has no other place."""
    if not len(pairs):
        return Cardinality.ONE_TO_ONE
    score = score.astype(np.float32)
    ends = (pairs.left, pairs.right, score, pairs.shape), (pairs.right, pairs.left, score, pairs.shape[::-1])
    left, right = each(lambda end: _repeats(*end), ends)
    return Cardinality.of(left, right)


def _repeats(own: Index, other: Index, score: Floats, shape: tuple[int, int]) -> bool:
    choices, scores = best_in_groups(own, score, shape[0], RIVALS)
    firsts = choices[choices[:, 0] >= 0, 0]
    best_claim = best_in_groups(other, score, shape[1], 1)[1][other[firsts], 0]
    typical = np.quantile(score[firsts][score[firsts] >= best_claim], 0.75)
    best, rivals = score[firsts], scores[own[firsts], 1:].clip(0)
    strong = (best >= STRONG * typical) & (best >= AS_GOOD * best_claim)
    # If the other side repeats too, the lead lies beyond the rivals that are about as good.
    unrelated = np.maximum(np.where(rivals < AS_GOOD * best[:, None], rivals, 0).max(1), rivals[:, -1])
    claimed = np.count_nonzero(np.bincount(other[firsts[strong & (best - unrelated >= SOME_LEAD)]]))

    def twice_claimed(clear: Mask, least_share: float) -> bool:
        claims = np.bincount(other[firsts[strong & clear]])
        least = LEAST_COUNT if claimed >= MOST_CLAIMED * min(shape) else LEAST_COUNT_IN_LITTLE_OVERLAP
        return bool(np.count_nonzero(claims > 1) >= max(least, least_share * claimed))

    return twice_claimed(best - unrelated >= WIDE_LEAD, 2 * MANY) or any(
        twice_claimed(best - rivals[:, 0] >= lead, share) for lead, share in ((LEAD, MANY), (WIDE_LEAD, FEW))
    )


def cardinality_by_confidence(
    ends: Ends, confidence: Floats, says_more: Mask | None = None
) -> tuple[Cardinality, tuple[str, ...]]:
    """From the probabilities of single pairs, with a note for each side of which they cannot say.

    `says_more` has a row for each end: whether that record holds all the other's words, and further ones.
    """
    places, best = ends.best(confidence, 2)
    repeats, notes, sizes = [], [], ends.pairs.shape
    for end, (name, option) in enumerate((("left", "n:1"), ("right", "1:n"))):
        side = ends.sides[1 - end]
        first, second = best[side].clip(0).T
        matched, twice = np.count_nonzero(first > 0.5), second > 0.5
        # Two that each add something, as a town to a street, may be two things, unless their side is the short list.
        if says_more is not None and SHORTER * sizes[end] > sizes[1 - end]:
            twice &= ~_both_say_more(says_more[end], places[side])
        # A few records that the data cannot tell apart are twins as often as repeats.
        twins = twice & (first == second)
        claims = second[twice & ~twins].sum() + second[twins].sum() * (np.count_nonzero(twins) >= LEAST_TWINS)
        repeats.append(claims >= max(LEAST_CLAIMS, REPEATING * matched))
        open_claims = np.count_nonzero((first > 0.5) & (second > OPEN) & ~twins)
        if not repeats[-1] and open_claims > REPEATING * matched:
            notes.append(
                f"The data cannot say whether the {name} side repeats its things: {open_claims:,} of its records "
                f"may be repeats. If so, pass --cardinality {option}."
            )
    return Cardinality.of(*repeats), tuple(notes)


def levelled(ends: Ends, confidence: Floats, says_more: Mask, cardinality: Cardinality) -> Floats:
    """A record that two likely partners each hold in full, beside other words, cannot choose between them."""
    (places, best), confidence = ends.best(confidence, 2), confidence.copy()
    for end, repeats in enumerate((cardinality.left_repeats, cardinality.right_repeats)):
        own, second = places[ends.sides[1 - end]], best[ends.sides[1 - end], 1]
        torn = own[(second > 0.5) & _both_say_more(says_more[end], own) & (not repeats)]
        confidence[torn[:, 0]] = confidence[torn[:, 1]]
    return confidence


def _both_say_more(says_more: Mask, best_two: Index) -> Mask:
    """For each record, given the positions of its two best pairs; -1 where it has fewer."""
    return np.asarray(np.append(says_more, False)[best_two].all(1))


def under_cardinality(ends: Ends, confidence: Floats, cardinality: Cardinality) -> Floats:
    """Where the pairs of a record with one partner at most add up to more than 1, they share it by their odds."""
    confidence = confidence.astype(np.float64)
    for groups, _ in cardinality.exclusive_ends(ends.pairs):
        odds = confidence / (1 - confidence).clip(1e-7)
        total, total_odds = (np.bincount(groups, values).take(groups) for values in (confidence, odds))
        excess = (total - 1).clip(0, 1)
        confidence = (1 - excess) * confidence / total.clip(1) + excess * odds / (1 + total_odds)
    return confidence


def without_crowds(ends: Ends, confidence: Floats, similarity: Floats) -> tuple[Floats, Pairs]:
    """A search finds only some of a crowd of copies, by chance. So such pairs are no matches, and are to review."""
    best = ends.best(similarity, CROWD)[1]
    is_level = (best[:, 0] == best[:, -1]).take(ends.record) & (best[:, 0].take(ends.record) == similarity)
    crowded = is_level.all(0)
    return np.where(crowded, np.minimum(confidence, 1 / CROWD), confidence), ends.pairs[crowded & (similarity > 0.5)]
