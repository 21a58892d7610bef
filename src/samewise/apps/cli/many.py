"""What `ask`, `review` and `explain` do with three sources or more, or with a store: they work as `resolve` does."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from samewise.apps.cli.console import progress_bars
from samewise.apps.cli.options import option
from samewise.core.databases import address_of
from samewise.core.files import is_standard, split_sheet
from samewise.core.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from samewise.explain.explanation import Explanation
    from samewise.pipeline.ask import Questions
    from samewise.pipeline.resolving.resolution import Resolution

Store = Annotated[Path | None, option("DIR", "The store that keeps the records, verdicts and entities of `resolve`.")]
Unique = Annotated[list[str] | None, option("SOURCE", "For `resolve`: this source holds nothing twice. Repeatable.")]


def are_many(sources: Sequence[object], store: Path | None, unique: list[str] | None) -> bool:
    return len(sources) > 2 or store is not None or bool(unique)


def asked(sources: Sequence[Path], count: int, options: dict[str, Any], progress: Progress) -> Questions:
    from samewise.pipeline.ask import check_count, existing, questions_on
    from samewise.pipeline.resolving.request import Request
    from samewise.pipeline.scale import running

    check_count(count)
    request = Request.of(sources, options | {"decisions": existing(options["decisions"])})
    with running(None, options["work"]):
        return questions_on(request.task(progress), count)


def posed_for_review(
    sources: Sequence[Path], decisions: Path, options: dict[str, Any], progress: Progress
) -> tuple[Resolution, pl.Series]:
    from samewise.io.verdicts.journal import Journal
    from samewise.pipeline.resolving.request import Request
    from samewise.pipeline.resolving.verdicts import lend

    request = Request.of(sources, options)
    request.inputs.protect(decisions)
    task = request.task(progress)
    if request.store:
        lend(task.kept, Journal(decisions))
    return task, task.sources


def is_source(word: str) -> bool:
    """Rather than an id, among the arguments of `explain`."""
    address = address_of(word)
    file = address.file if address else split_sheet(word)[0]
    if file is None or is_standard(word) or os.path.exists(file):  # noqa: PTH110, as an id may be too long for a path
        return True
    return "=" in word and is_source(word.partition("=")[2])


def leading_sources(words: Sequence[str]) -> list[str]:
    """Those of the arguments of `explain` that stand before its one or two ids."""
    return list(words[: -1 if len(words) < 2 or is_source(words[-2]) else -2])


def explained(words: Sequence[str], options: dict[str, Any]) -> Explanation:
    from samewise.pipeline.resolving.request import Request

    sources = leading_sources(words)
    with progress_bars() as progress:
        return Request.of(sources, options).previewed(progress).explain(*words[len(sources) :])
