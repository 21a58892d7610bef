"""The two halves of `align`: posing a Problem, and solving it. A posed task can be solved again under new verdicts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from samewise.core.progress import Progress, silent
from samewise.explain.outcome import Outcome
from samewise.io.readers import read_graphs
from samewise.pipeline.methods import METHODS, load_method
from samewise.pipeline.options import Options, listed, parse_cardinality
from samewise.pipeline.posing import posed, under
from samewise.pipeline.prior import Prior, prior_knowledge
from samewise.score.problem import Problem, Scores
from samewise.score.saving import save_model
from samewise.score.teaching.runs import Run
from samewise.score.teaching.taught import taught


@dataclass(frozen=True, eq=False)
class Task:
    options: Options
    problem: Problem
    prior: Prior

    @classmethod
    def pose(cls, left: Any, right: Any, options: Options, progress: Progress = silent) -> Task:
        """Check the options and read the sources, the seeds and the verdicts."""
        options.check()
        progress("Reading", 0, 1)
        first, second = read_graphs(
            left,
            right,
            left_id=options.left_id,
            right_id=options.right_id,
            ignore=listed(options.ignore),
            encoding=options.encoding,
        )
        graphs = first, replace(second) if second is first else second  # one Graph given twice is two sources
        prior = prior_knowledge(graphs, options.seeds, options.decisions, parse_cardinality(options.cardinality))
        progress("Reading", 1, 1)
        return cls(options, posed(graphs, options, prior, progress), prior)

    def under(self, decisions: Any) -> Task:
        """The same task under these verdicts, without reading the sources again."""
        problem = self.problem
        prior = prior_knowledge((problem.left, problem.right), self.options.seeds, decisions, problem.cardinality)
        return replace(self, problem=under(problem, prior), prior=prior)

    @property
    def is_repeatable(self) -> bool:
        """Whether the method is quick enough to run again for the sake of some verdicts."""
        return not METHODS[self.options.method].neural

    @property
    def gains_from_anchors(self) -> bool:
        """Whether a verdict tells the method of other pairs in ways that only running it again can find."""
        return self.is_repeatable and (self.problem.has_structure or self.options.method != "default")

    def run(self) -> Run:
        return Run(self.problem, load_method(self.options.method)(self.problem))

    def outcome(self, scores: Scores) -> Outcome:
        return Outcome(self.problem, scores, self.prior.unsure, self.prior.warnings, self.options.precision)

    def runs(self) -> tuple[Run, Run]:
        """The run that the verdicts correct, and the one that they anchor. Mostly these are one."""
        if self.options.decisions is None or not self.is_repeatable:
            return (run := self.run()), run
        first = self.under(None).run()
        return first, self.run() if self.gains_from_anchors and not first.knows_all_of(self.problem) else first

    def solve(self) -> Outcome:
        scores = taught(self.problem, *self.runs())
        if scores.model and (folder := self.problem.model_options.save_model):
            save_model(scores.model, folder)
        self.problem.progress("Deciding", 0, 1)
        return self.outcome(scores)
