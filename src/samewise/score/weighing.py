"""The default method's last word: the fields of each pair may raise it, sink it, or send it to review."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.comparing import Comparison
from samewise.compare.disagreement import FEW_ROWS, FieldEvidence, agreeing_share, lookalikes, stranger_likeness
from samewise.core.blocks import each
from samewise.core.pairs import Floats, Mask
from samewise.decide.overlap import DOUBTED, few_enough_for_chance, not_plainly_the_same
from samewise.score.candidates import Candidates

REFITS = 2
OVERLAP_REFITS = 8
FIRST_OVERLAP = 0.05  # of the smaller side, where the fit from the prior starts
HOLDS, FAILS = 0.2, 0.7  # how often matches differ on a field, as a share of how often strangers do
MOST = 0.7  # of the smaller side: more than chance finds partners for
REPEATED = 1.5  # partners for each matched entity; more come from a value that many share
IMPLAUSIBLE = 0.1  # what a pair that the prior rules out still teaches
BEATEN = 0.1  # a pair with less of a share has lost to a rival

LOOKALIKES = "Pairs that differ in both {} and {} were not matched, as such look-alikes are common here."
CHANCE = "The nearest pairs differ in {} as strangers do. If a column does not describe the thing itself, --ignore it."
LITTLE_OVERLAP = (
    "The sources share few things or none, and then look-alikes stand out as real matches would. "
    "Pairs sent to review for that reason: {:,}."
)


@dataclass(frozen=True, eq=False)
class Weighed:
    confidence: Floats
    doubted: Mask
    warnings: tuple[str, ...] = ()


class Weighing:
    def __init__(self, candidates: Candidates, comparisons: tuple[Comparison, ...]) -> None:
        self.candidates, self.comparisons, self.known = candidates, comparisons, candidates.is_known
        pairs = candidates.pairs
        self.levels = each(lambda comparison: comparison.levels(pairs.left, pairs.right), comparisons)

    def weigh(self) -> Weighed:
        return self._with_overlap_checked(self._if_chance() or self._without_lookalikes())

    def _if_chance(self) -> Weighed | None:
        """Strangers who agree by chance do so on few fields, and on others each time. Such pairs must teach nothing."""
        candidates = self.candidates
        before = candidates.belief.confidence
        matches = before > 0.5
        likeness = stranger_likeness(self.comparisons, self.levels, matches)
        if len(likeness) < 2 or candidates.problem.has_structure:
            return None
        failing = [name for name, share in likeness.items() if share > FAILS]
        one_holds = min(likeness.values()) <= HOLDS
        matched = min(len(np.unique(end[matches])) for end in (candidates.pairs.left, candidates.pairs.right))
        most_match = matches.sum() < REPEATED * matched and matched > MOST * min(candidates.counts)
        name_fails = any(each.is_name and each.field.name in failing for each in self.comparisons)
        signs_of_real_matches = sum([one_holds, most_match, 2 * len(failing) <= len(likeness)])
        if signs_of_real_matches >= 2 and not name_fails:
            return None

        evidence, expected = self._refit(self.known * 1.0), FIRST_OVERLAP * min(candidates.counts)
        for _ in range(OVERLAP_REFITS):
            probability = evidence.probability(
                expected / np.prod(np.maximum(np.array(candidates.counts) - expected, 1))
            )
            confidence = np.where(self.known, 1, np.minimum(before, candidates.belief.share * probability))
            expected = confidence.sum() + 0.5
        # With one field that holds, the others may just be junk: the user must look.
        doubted = matches & (confidence <= 0.5) & one_holds
        return Weighed(confidence, doubted, (CHANCE.format(", ".join(failing)),) if failing else ())

    def _without_lookalikes(self) -> Weighed:
        candidates = self.candidates
        confidence = candidates.belief.confidence
        few_rows = max(candidates.counts) <= FEW_ROWS
        if self.comparisons and few_rows:  # a few false pairs would vouch for each other
            by_prior = self._confidence(FieldEvidence.learned(self.comparisons, self.levels, self.known * 1.0))
            confidence = np.maximum(by_prior, IMPLAUSIBLE * confidence)
        for _ in range(REFITS if self.comparisons else 0):
            confidence = self._confidence(self._refit(confidence))
        genuine, telltales = self._lookalikes(confidence)
        suspect = (genuine < 1) & ~self.known
        if not telltales:
            # In a few rows it was mostly the prior that overruled these, so they deserve a look.
            return Weighed(confidence, few_rows & (candidates.belief.confidence > 0.5) & (confidence <= 0.5))
        # Left in, look-alikes would pass for decoys as strong as real matches, and lower the trust in those.
        others = self._confidence(self._refit(confidence * genuine, without=suspect))
        alone = confidence * candidates.untaken_share()
        warning = LOOKALIKES.format(*(self.comparisons[field].field.name for field in telltales[0]))
        return Weighed(np.where(suspect, alone * genuine, others), suspect & (alone > 0.5), (warning,))

    def _with_overlap_checked(self, weighed: Weighed) -> Weighed:
        matches, likeness = weighed.confidence > 0.5, self.candidates.likeness
        # Structure alone spreads from given pairs, and those show that the sources overlap.
        if likeness is None or not few_enough_for_chance(matches, min(self.candidates.counts)):
            return weighed
        agreeing = agreeing_share(self.comparisons, self.levels, len(matches))
        doubted = not_plainly_the_same(matches & ~self.known, likeness, agreeing)
        if not doubted.any():
            return weighed
        confidence = weighed.confidence * np.where(doubted, DOUBTED, 1)
        warning = LITTLE_OVERLAP.format(np.count_nonzero(doubted))
        return Weighed(confidence, weighed.doubted | doubted, (*weighed.warnings, warning))

    def _lookalikes(self, confidence: Floats) -> tuple[Floats, list[tuple[int, int]]]:
        candidates, problem = self.candidates, self.candidates.problem
        naming = set(problem.values.left.names)
        names = [place for place, each in enumerate(self.comparisons) if naming.intersection(each.field.left)]
        beaten = candidates.belief.share < BEATEN
        return lookalikes(self.levels, candidates.score, confidence, beaten, names, in_tables=not problem.has_structure)

    def _refit(self, belief: Floats, without: Mask | None = None) -> FieldEvidence:
        evidence = FieldEvidence.learned(self.comparisons, self.levels, belief)
        self.candidates.parts["fields"] = evidence.score
        self.candidates.believe(without)
        return evidence

    def _confidence(self, evidence: FieldEvidence) -> Floats:
        candidates = self.candidates
        rows = None if candidates.problem.has_structure else max(candidates.counts)
        return np.where(self.known, 1, candidates.belief.confidence * evidence.plausibility(rows))
