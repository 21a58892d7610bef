"""What the summary of an unsure run advises: the `ask` command with the run's own sources and options."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import fields
from os import PathLike

from samewise.core.errors import STANDARD_STREAM, shown_name
from samewise.core.graph import Graph
from samewise.pipeline.options import Options

UNSURE, FEWEST_ERRORS = 0.1, 3  # the expected errors, for each thing found and in all, from which a run is unsure
NOT_FOR_ASK = "top", "save_model", "model"  # a saved model learns nothing


def advice(errors: float, found: int, what: str, sources: Sequence[Graph], options: Options) -> list[str]:
    """A line if the expected `errors` are many beside what was `found`, and else none."""
    if errors < max(FEWEST_ERRORS, UNSURE * found):
        return []
    how = "samewise.ask(), with the same arguments"
    if all(source.inputs.files or source.inputs.tables for source in sources):
        names = [STANDARD_STREAM if each.name == shown_name(STANDARD_STREAM) else each.name for each in sources]
        how = shlex.join(["samewise", "ask", *names, *_flags(options, len(sources)), "-o", "questions.xlsx"])
    return [f"This run is unsure: about {errors:,.0f} {what}. Twenty verdicts would help: {how}"]


def _flags(options: Options, sources: int) -> list[str]:
    words = []
    for field in fields(options):
        name, given = field.name, getattr(options, field.name)
        flag = "--source-id" if name == "left_id" and sources == 1 else f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if isinstance(value, str | PathLike | float) and value != field.default and name not in NOT_FOR_ASK:
                words += [flag, shown_name(str(value))]
    return words
