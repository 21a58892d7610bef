"""Sources in two languages: the encoder if the user has chosen one, and otherwise a word on when to choose it."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from samewise.compare.meaning import MULTILINGUAL_ENCODER, Meaning
from samewise.compare.scripts import main_script
from samewise.core.graph import Graph
from samewise.core.sparse import holders, product
from samewise.profile.labels import in_parts, in_words, labels_of
from samewise.profile.values import Holdings
from samewise.score.problem import Problem, Scores

if TYPE_CHECKING:
    from samewise.compare.encoder import SentenceEncoder

MOST_NAMES = 8  # of one entity
LITTLE = 0.25  # of the smaller side
FEW_WORDS, ENOUGH_WORDS = 0.1, 50  # the share of their names' words that sources in two languages have in common


def meaning_of(problem: Problem) -> Meaning | None:
    options = problem.model_options
    if not options.encoder:
        return None
    names = [_names(*side) for side in zip((problem.left, problem.right), problem.values.sides, strict=True)]
    if any(side.is_empty() for side in names):
        return None
    encoder = _encoder(options.encoder, options.device or "cpu")
    encoder.progress = problem.progress
    return Meaning.of(names, problem.shape, encoder)


def encoder_advice(problem: Problem, scores: Scores) -> tuple[str, ...]:
    smaller = min(problem.left.alignable.sum(), problem.right.alignable.sum())
    if problem.model_options.encoder or np.count_nonzero(scores.confidence > 0.5) >= LITTLE * smaller:
        return ()
    if languages := two_languages(problem):
        cause = f"the names are in different languages ({languages})"
    elif _share_few_words(problem):
        cause = "the names share few words, as if they were in different languages"
    else:
        return ()
    remedy = f"--encoder {MULTILINGUAL_ENCODER} downloads a model that compares their meaning"
    return (f"Little matched, and {cause}. {remedy}.",)


def two_languages(problem: Problem) -> str | None:
    """Such as "de and en", where the names share no language tag or, without tags, have other scripts."""
    sides = problem.values.sides
    found = [_tags(graph, side) for graph, side in zip((problem.left, problem.right), sides, strict=True)]
    if not all(found):
        found = [[script] if (script := script_of_names(side)) else [] for side in sides]
    return f"{found[0][0]} and {found[1][0]}" if all(found) and set(found[0]).isdisjoint(found[1]) else None


def script_of_names(side: Holdings) -> str | None:
    return main_script(side.written.gather(side.under(side.names)))


def labels(graph: Graph, side: Holdings) -> pl.Series:
    return labels_of(graph, _held_names(side), side.names)


@lru_cache(1)  # verdicts run the method again
def _encoder(name: str, device: str) -> SentenceEncoder:
    from samewise.compare.encoder import SentenceEncoder

    return SentenceEncoder(name, device)


def _held_names(side: Holdings) -> pl.DataFrame:
    held = side.under(side.names)
    attribute = pl.Series(side.attributes, dtype=pl.String).gather(side.attribute[held])
    return pl.DataFrame({"entity": side.entity[held], "attribute": attribute, "value": side.written.gather(held)})


def _names(graph: Graph, side: Holdings) -> pl.DataFrame:
    """Entity and text of each label and, unless that is put together from them, of the other names."""
    names = pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "value": labels(graph, side)}).drop_nulls()
    if not (graph.table and in_parts(side.names)):
        names = pl.concat([names, _held_names(side).drop("attribute")])
    names = names.select("entity", text=in_words(pl.col("value"))).unique(maintain_order=True)
    return names.filter(pl.int_range(pl.len()).over("entity") < MOST_NAMES).sort("entity", "text")


def _tags(graph: Graph, side: Holdings) -> list[str]:
    """The languages of the names, the commonest first."""
    tags = graph.attributes.filter(pl.col("attribute").is_in(side.names))["language"].str.extract("^([a-z]+)")
    return tags.drop_nulls().value_counts().sort("count", "language", descending=[True, False])["language"].to_list()


def _share_few_words(problem: Problem) -> bool:
    values = problem.values
    named = (side.matrix(side.is_among(side.names) * 1.0, len(values)) for side in values.sides)
    left, right = (holders(product(side, values.words)) for side in named)
    if min(left.sum(), right.sum()) < ENOUGH_WORDS:
        return False
    return bool(max(left[right > 0].sum() / left.sum(), right[left > 0].sum() / right.sum()) < FEW_WORDS)
