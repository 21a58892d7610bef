"""`ask`, and the Questions that it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from samewise.compare.comparing import Comparison
from samewise.core.databases import address_of
from samewise.core.errors import InputError, shown_name
from samewise.core.files import FilePath, Inputs, is_standard, split_sheet
from samewise.core.graph import Graph, Index
from samewise.core.progress import Progress, silent
from samewise.explain.sheet import question_sheet
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.io.verdicts.reading import answered_rows
from samewise.io.writers import write_table
from samewise.io.writers.spreadsheet import unguard_table
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.doubts import doubts_of_clusters, doubts_of_pairs
from samewise.pipeline.options import Options
from samewise.pipeline.scale import running
from samewise.pipeline.task import Task
from samewise.score.problem import Scores
from samewise.score.teaching.questions import questions
from samewise.score.teaching.runs import Run
from samewise.score.teaching.taught import taught

USUAL, MOST = 20, 1000  # questions
FOR_TWO_SOURCES = "seeds", "method", "cardinality", "left_id", "right_id", "encoder", "device", "profiling"


class Questions:
    """The pairs to judge, the most useful first. `sheet` is a Polars frame, and `str()` gives the closing summary."""

    def __init__(self, sheet: pl.DataFrame, inputs: Inputs, decisions: Any, messages: Sequence[str]) -> None:
        self.sheet, self.inputs, self._decisions, self._messages = sheet, inputs, decisions, messages

    def write(self, path: FilePath | None = None) -> None:
        """Write the sheet in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        protect_answers(path, self._decisions)
        write_table(self.sheet, path)

    def __len__(self) -> int:
        return self.sheet.height

    def __str__(self) -> str:
        lines = ["There is nothing left to ask."]
        if len(self):
            lines = [f"Questions: {len(self):,}. Write same, different or unsure in the column 'verdict'."]
            if isinstance(self._decisions, str | PathLike):
                lines.append(f"Then add the rows to {shown_name(self._decisions)}, and run with that as --decisions.")
            else:
                lines.append("Then run with the sheet as --decisions.")
        return "\n".join([*lines, *self._messages])

    def __repr__(self) -> str:
        return f"Questions({len(self):,} pairs)"


def ask(
    source: Any,
    right: Any = None,
    *,
    n: int = USUAL,
    decisions: Any = None,
    source_id: str | None = None,
    seeds: Any = None,
    method: str = "default",
    cardinality: str = "auto",
    precision: float | None = None,
    left_id: str | None = None,
    right_id: str | None = None,
    ignore: str | Sequence[str] = (),
    pair: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    type: str | Sequence[str] = (),
    encoding: str | None = None,
    encoder: str | None = None,
    device: str | None = None,
    model: FilePath | None = None,
    profiling: str | Sequence[str] = (),
    work: FilePath | None = None,
    progress: Progress = silent,
) -> Questions:
    """Find the `n` pairs whose verdicts would teach most: for `dedupe` with one source, and for `align` with two.

    `decisions` holds the verdicts so far, and may name a file that does not exist yet. The other arguments are those
    of `dedupe` or `align`. A fault in the input raises InputError.
    """
    options = Options(**{name: value for name, value in locals().items() if name in Options.__annotations__})
    check_count(n)
    options = replace(options, decisions=existing(decisions))
    if right is None and (other := [name for name in FOR_TWO_SOURCES if _is_given(options, name)]):
        raise InputError(f"--{other[0].replace('_', '-')} needs two sources", "Leave it out, or name a second source.")
    if right is not None and source_id is not None:
        raise InputError("--source-id is for one source", "Give --left-id and --right-id.")
    if work and method != "default":
        raise InputError(f"the method {method} takes no --work", "It goes with: default.")
    with running(None, work):
        if right is None:
            return questions_on(Deduplication.pose(source, replace(options, left_id=source_id), progress), n)
        return questions_on(Task.pose(source, right, options, progress), n)


def questions_on(task: Task | Deduplication, count: int) -> Questions:
    """Of any posed task, under its verdicts."""
    first, latest = task.runs()
    left, right, scores = chosen_pairs(task, first, latest, count)
    graphs: tuple[Graph, Graph] = (task.problem.left, task.problem.right)
    inputs = Inputs.of(*graphs, task.options)
    if isinstance(task, Deduplication):
        graphs, inputs = (task.records, task.records), Inputs.of(task.source, task.options)
    comparisons: Sequence[Comparison] = () if task.problem.within else scores.comparisons or ()
    sheet = question_sheet(graphs, left, right, [each.field for each in comparisons])
    notes = dict.fromkeys(note for graph in graphs for note in graph.notes)
    warnings = (f"Warning: {warning}" for warning in (*task.prior.warnings, *scores.warnings))
    return Questions(sheet, inputs, task.options.decisions, [*notes, *warnings])


def chosen_pairs(task: Task | Deduplication, first: Run, latest: Run, count: int) -> tuple[Index, Index, Scores]:
    """The numbers of the left and right records to ask about, and the scores that they were chosen by."""
    problem, pairs = task.problem, first.scores.pairs
    if isinstance(task, Deduplication):
        clustered = task.clustered(first)
        scores, doubts = clustered.scores, doubts_of_clusters(clustered)
    else:
        scores = taught(problem, first, latest)
        doubts = doubts_of_pairs(task.outcome(scores), first)
    with threadpool_limits(1, "blas"):  # on matrices so small, its threads only wait for each other
        asked = questions(first, scores.recalibration, doubts, problem.known, problem.rejected, count)
    left, right = pairs.left[asked], pairs.right[asked]
    if isinstance(task, Deduplication):
        left, right = task.copies.firsts[left], task.copies.firsts[right]
    return left, right, scores


def check_count(count: int) -> None:
    if not 1 <= count <= MOST:
        raise InputError(f"-n is {count}", f"Ask from 1 to {MOST:,} questions, and ask again with their answers.")


def existing(decisions: Any) -> Any:
    """The decisions, or None for a file that is yet to be written."""
    is_file = isinstance(decisions, str | PathLike) and not (address_of(decisions) or is_standard(decisions))
    return None if is_file and not Path(split_sheet(decisions)[0]).exists() else decisions


def protect_answers(output: FilePath | None, decisions: Any) -> None:
    """Refuse to write over a sheet that holds answers which the decisions lack."""
    if output is None or not (address_of(output) or Path(output).is_file()):
        return
    answers = pl.DataFrame()
    with suppress(InputError):  # then it is no sheet
        answers = answered_rows(output)
    if answers.height and (decisions := existing(decisions)) is not None:
        kept = decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions)
        answers = answers.join(unguard_table(kept.rows), on=["left", "right"], how="anti")
    if answers.height:
        cause = f"it holds answers that are not in the decisions ({answers.height:,}), and would be overwritten"
        raise InputError(cause, "Add them to the decisions, or choose another name for the output.", file=output)


def _is_given(options: Options, name: str) -> bool:
    value, default = getattr(options, name), getattr(Options, name)
    return value is not None if default is None else bool(value) and value != default
