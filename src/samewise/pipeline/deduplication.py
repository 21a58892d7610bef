"""The two halves of `dedupe`: posing the Problem of one source, and clustering its scored pairs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import unordered
from samewise.core.progress import Progress, silent
from samewise.decide.cardinality import Cardinality
from samewise.decide.clustering import connected
from samewise.io.readers import check_names, read_whole, without
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.io.verdicts.renaming import with_current_ids
from samewise.pipeline.clustered import Clustered
from samewise.pipeline.copies import Copies
from samewise.pipeline.options import Options, listed
from samewise.pipeline.posing import posed, under
from samewise.pipeline.prior import Prior, prior_knowledge
from samewise.profile.flattening import flattened, part_of
from samewise.score.problem import Problem
from samewise.score.saving import save_model
from samewise.score.teaching.runs import Run
from samewise.score.teaching.taught import taught
from samewise.score.within import score_within


@dataclass(frozen=True, eq=False)
class Deduplication:
    """The prior is of all records, and the problem of the distinct ones."""

    options: Options
    source: Graph  # as it was read
    records: Graph
    copies: Copies
    problem: Problem
    prior: Prior

    @classmethod
    def pose(cls, source: Any, options: Options, progress: Progress = silent) -> Deduplication:
        """The source's id column is the option `left_id`."""
        options.check()
        progress("Reading", 0, 1)
        whole = read_whole(source, "source", options.left_id, listed(options.ignore), options.encoding)
        check_names([whole], listed(options.ignore), "--ignore")
        records = flattened(without(whole, listed(options.ignore)))
        copies = Copies.among(records)
        distinct = part_of(records, copies.is_first)
        prior = prior_within(records, None)
        problem = posed((distinct, distinct), options, copies.renumbered_prior(prior), progress)
        progress("Reading", 1, 1)
        return cls(options, whole, records, copies, problem, prior).under(options.decisions)

    def under(self, decisions: Any) -> Deduplication:
        """The same task under these verdicts, without reading the source again."""
        prior = prior_within(self.records, decisions)
        return replace(self, problem=under(self.problem, self.copies.renumbered_prior(prior)), prior=prior)

    def run(self) -> Run:
        return Run(self.problem, score_within(self.problem))

    def runs(self) -> tuple[Run, Run]:
        """As for a Task. Within one source verdicts anchor nothing, so both are the run without them."""
        return (first := self.under(None).run()), first

    def clustered(self, first: Run) -> Clustered:
        """`first` is the run without verdicts."""
        scores = taught(self.problem, first, first)
        return Clustered(self.records, self.copies, self.problem, scores, self.prior, self.options.precision)

    def solve(self) -> Clustered:
        first = self.runs()[0]
        self.problem.progress("Clustering", 0, 1)
        clustered = self.clustered(first)
        if clustered.scores.model and (folder := self.problem.model_options.save_model):
            save_model(clustered.scores.model, folder)
        self.problem.progress("Clustering", 1, 1)
        return clustered


def prior_within(records: Graph, decisions: Any) -> Prior:
    verdicts = None
    if decisions is not None:
        read = decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions, unordered=True)
        verdicts = with_current_ids(read, records, records)
    prior = prior_knowledge((records, records), None, verdicts, Cardinality.MANY_TO_MANY)
    clusters = connected(prior.same)
    clashes = prior.different[clusters[prior.different.left] == clusters[prior.different.right]]
    if verdicts and len(clashes):
        left, right = records.ids[int(clashes.left[0])], records.ids[int(clashes.right[0])]
        cause = f"{left!r} and {right!r} are called different, but other verdicts make them the same"
        place = f"line {verdicts.pairs.filter(left=left, right=right)['line'].item()}"
        raise InputError(cause, "Add an `undo` for the wrong verdict.", file=verdicts.file, place=place)
    same, different, unsure = (
        unordered(pairs.left, pairs.right, len(records)) for pairs in (prior.same, prior.different, prior.unsure)
    )
    return Prior(same, different, unsure[clusters[unsure.left] != clusters[unsure.right]], prior.warnings)
