"""Result: what `align` gives back."""

from __future__ import annotations

from functools import cached_property
from os import PathLike

import polars as pl

from samewise.core.alignment import Alignment
from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.core.graph import Graph
from samewise.explain.explanation import Explanation
from samewise.explain.outcome import Outcome
from samewise.explain.summary import standing, summary_lines
from samewise.io.readers.cells import spell
from samewise.io.writers import write_alignment
from samewise.pipeline.advice import advice
from samewise.pipeline.options import Options, listed

SIDES = "left", "right"


class Result(Alignment):
    """The links of one run. `links` and `matches` are Polars frames, and `str()` gives the closing summary."""

    STANDINGS = "matched", "to review", "unmatched"

    def __init__(self, outcome: Outcome, top: int | None, options: Options | None = None) -> None:
        left, right, links = outcome.problem.left, outcome.problem.right, outcome.links(top)
        typed = links.with_columns(left.typed_ids(links["left"]), right.typed_ids(links["right"]))
        super().__init__(typed, left.name, right.name)
        self._outcome, self._as_text = outcome, Alignment(links, left.name, right.name, (left, right))
        self._options, self._sources = options, (left, right)
        self.inputs, self.ignored = Inputs.of(left, right, options), listed(options.ignore if options else ())

    @property
    def as_text(self) -> Alignment:
        return self._as_text

    @property
    def unmatched(self) -> pl.DataFrame:
        """The entities of both sides that are in no match: `side`, `id`, `label`, and whether they are `to_review`."""
        problem, rows = self._outcome.problem, self._outcome.unmatched()
        if self.links["left"].dtype != self.links["right"].dtype:  # one column holds both sides' ids
            return rows
        sides = (problem.left, rows.filter(side="left")), (problem.right, rows.filter(side="right"))
        return pl.concat(own.with_columns(graph.typed_ids(own["id"])) for graph, own in sides)

    def explain(self, left_id: object, right_id: object = None) -> Explanation:
        """Why this entity goes with its first candidate, or with `right_id`, and why not with the runner-up."""
        problem = self._outcome.problem
        right = None if right_id is None else entity_number(problem.right, right_id)
        return self._outcome.explain(entity_number(problem.left, left_id), right)

    def write(self, path: str | PathLike[str] | None = None) -> None:
        """Write the links in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        write_alignment(self, path)

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page about the run."""
        from samewise.explain.report import write_report

        self.inputs.protect(path)
        write_report(self._outcome, path)

    def __str__(self) -> str:
        figures, what = self.figures, "matches may be wrong or missed"
        lines, cut = self._summary(), figures["matches"] - figures["shown"]
        lines += [f"Warning: --top leaves {cut:,} of the matches out of the links."] if cut else []
        if self._options:
            lines += advice(figures["errors"], int(figures["matches"]), what, self._sources, self._options)
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"Result({self.left_name!r}, {self.right_name!r}: {self.figures['matches']:,} matches)"

    @cached_property
    def figures(self) -> dict[str, float]:
        """The summary's counts, by name."""
        outcome, confidence = self._outcome, pl.col("confidence")
        is_match, is_open = pl.col("decision") == "match", pl.col("decision") == "review"
        return {
            "matches": len(outcome.matches),
            "shown": self.links.select(is_match.sum()).item(),
            "wrong": outcome.ranked.select((is_match * (1 - confidence)).sum()).item(),
            "errors": outcome.ranked.select((is_match * (1 - confidence) + is_open * confidence).sum()).item(),
            **{
                f"{side} {what}": count
                for side in SIDES
                for what, count in zip(self.STANDINGS, standing(outcome, side), strict=True)
            },
        }

    def _summary(self) -> list[str]:
        return summary_lines(self._outcome)


def entity_number(graph: Graph, entity: object) -> int:
    number = int(graph.positions([str(spell(entity))])[0])
    if number < 0:
        example = graph.ids.filter(graph.alignable)[0]
        raise InputError(
            f"there is no entity {entity!r}", f"Give an id as in the links, like {example!r}.", file=graph.name
        )
    return number
