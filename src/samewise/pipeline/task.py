"""The two halves of `align`: posing a Problem, and solving it. A posed task can be solved again under new verdicts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from samewise.core.progress import Progress, silent
from samewise.explain.outcome import Outcome
from samewise.io.readers import read_graphs
from samewise.pipeline.methods import METHODS, load_method
from samewise.pipeline.options import Options, column_pairs, listed, parse_cardinality
from samewise.pipeline.prior import Prior, prior_knowledge
from samewise.score.problem import ModelOptions, Problem, Scores
from samewise.score.teaching.runs import Run
from samewise.score.teaching.taught import could_teach, taught

_FROM_GRAPHS_ALONE = ("values", "edges")  # what a Problem has worked out that no verdict changes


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
        graphs = read_graphs(
            left,
            right,
            left_id=options.left_id,
            right_id=options.right_id,
            ignore=listed(options.ignore),
            encoding=options.encoding,
        )
        cardinality = parse_cardinality(options.cardinality)
        prior = prior_knowledge(graphs, options.seeds, options.decisions, cardinality)
        progress("Reading", 1, 1)
        paired = listed(options.pair)
        problem = Problem(
            *graphs,
            seeds=prior.same,
            rejected=prior.different,
            cardinality=cardinality,
            column_pairs=column_pairs(graphs, paired, "--pair"),
            must_agree=column_pairs(graphs, listed(options.must_agree), "--must-agree", paired),
            model_options=ModelOptions(
                options.encoder,
                options.device,
                Path(options.model) if options.model else None,
                Path(options.save_model) if options.save_model else None,
                column_pairs(graphs, listed(options.profiling), "--profiling", paired) or None,
            ),
            progress=progress,
        )
        return cls(options, problem, prior)

    def under(self, decisions: Any) -> Task:
        """The same task under these verdicts, without reading the sources again."""
        old = self.problem
        prior = prior_knowledge((old.left, old.right), self.options.seeds, decisions, old.cardinality)
        problem = replace(old, seeds=prior.same, rejected=prior.different)
        vars(problem).update({name: kept for name, kept in vars(old).items() if name in _FROM_GRAPHS_ALONE})
        return replace(self, problem=problem, prior=prior)

    @property
    def is_repeatable(self) -> bool:
        """Whether the method is quick enough to run again for the sake of some verdicts."""
        return not METHODS[self.options.method].neural

    def run(self) -> Run:
        return Run(self.problem, load_method(self.options.method)(self.problem))

    def outcome(self, scores: Scores) -> Outcome:
        return Outcome(self.problem, scores, self.prior.unsure, self.prior.warnings, self.options.precision)

    def solve(self) -> Outcome:
        run = self.run()
        scores = run.scores
        if self.options.decisions is not None and self.is_repeatable and could_teach(self.problem):
            scores = taught(self.problem, self.under(None).run(), run)
        self.problem.progress("Deciding", 0, 1)
        return self.outcome(scores)
