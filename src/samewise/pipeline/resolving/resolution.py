"""Resolution: the Deduplication of several sources' records, stacked under their paired columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Mask, Pairs, unordered
from samewise.core.progress import Progress
from samewise.decide.cardinality import Cardinality
from samewise.io.verdicts import Verdicts
from samewise.pipeline.clustered import Clustered
from samewise.pipeline.copies import Copies
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.options import Options
from samewise.pipeline.posing import posed
from samewise.pipeline.prior import prior_knowledge
from samewise.pipeline.resolving.layout import described
from samewise.pipeline.resolving.repeats import NEVER, Repeats
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import GLOBAL_ID, SEPARATOR, graphs_of
from samewise.pipeline.resolving.verdicts import among, with_decisions
from samewise.profile.flattening import part_of
from samewise.score.model import Model
from samewise.score.problem import Scores
from samewise.score.teaching.runs import Run
from samewise.score.teaching.taught import taught


@dataclass(frozen=True, eq=False)
class Resolution(Deduplication):
    """A record's id is `SOURCE:ID`."""

    settings: Settings
    kept: Verdicts  # which hold unless the decisions say otherwise
    repeats: Repeats
    is_gone: Mask  # a removed record is scored, so that one which takes its place is known, and joins nothing

    @classmethod
    def of(
        cls,
        settings: Settings,
        stack: Graph,
        verdicts: Verdicts,
        options: Options,
        model: Model | None,
        gone: pl.Series,
        progress: Progress,
    ) -> Resolution:
        names, is_gone = list(settings.sources), stack.ids.is_in(gone.implode()).to_numpy()
        origin = stack.ids.str.splitn(SEPARATOR, 2).struct.rename_fields(["source", "id"]).struct.unnest()
        source = origin["source"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32)
        said = settings.rules.repeats(names)
        is_unique = np.array([not said.get(name, True) for name in names], bool)[source]
        is_node = np.array([each.has_links for each in settings.sources.values()], bool)[source]
        copies = _copies(stack, source, is_unique, is_gone | is_node)
        distinct, options = part_of(stack, copies.is_first), settings.rules.options(settings.layout.compared, options)
        prior = prior_knowledge((stack, stack), None, None, Cardinality.MANY_TO_MANY)
        problem = posed((distinct, distinct), options, copies.renumbered_prior(prior), progress)
        problem = replace(problem, model=model or problem.model)
        vars(problem)["same_keys"] = problem.same_keys.union(_same_iris(origin["id"], copies))
        kept = among(verdicts, stack.ids.filter(~is_gone))
        repeats = Repeats(names, source, copies)
        return cls(options, stack, stack, copies, problem, prior, settings, kept, repeats, is_gone).under(None)

    def under(self, decisions: Any) -> Resolution:
        task = super().under(with_decisions(self.kept, decisions, self.records.ids, self.repeats.names))
        assert isinstance(task, Resolution)
        return task

    @property
    def unjudged(self) -> Deduplication:
        """Without the kept verdicts too."""
        return Deduplication.under(self, None)

    def run(self) -> Run:
        """Verdicts teach by how a run without them has foreseen them."""
        return Deduplication.run(self.unjudged)

    def clustered(self, first: Run) -> Clustered:
        return self.clustered_by(taught(self.problem, first, first))

    @property
    def sources(self) -> pl.Series:
        """The name of each record's source."""
        return pl.Series("source", self.repeats.names).gather(self.repeats.source)

    def distinct(self, keys: pl.Series) -> Index:
        """The number of each of these records among the distinct ones."""
        return self.copies.number[self.records.positions(keys)]

    def repeat_odds(self, scores: Scores) -> dict[str, float]:
        said = self.settings.rules.repeats(self.repeats.names)
        found = self.repeats.found_odds(scores.pairs, scores.confidence * self._is_live(scores.pairs))
        return found | {name: 0 if repeats else NEVER for name, repeats in said.items()}

    def clustered_by(self, scores: Scores) -> Clustered:
        odds = self.settings.repeat_odds or self.repeat_odds(scores)
        chance = self.repeats.discounted(odds, scores.pairs, scores.confidence * self._is_live(scores.pairs))
        rule, scores = self.repeats.rule(odds, scores.pairs, chance), replace(scores, confidence=chance)
        return Clustered(self.records, self.copies, self.problem, scores, self.prior, self.options.precision, rule)

    def _is_live(self, pairs: Pairs) -> Mask:
        is_gone = self.is_gone[self.copies.firsts]
        return np.asarray(~(is_gone[pairs.left] | is_gone[pairs.right]))


def stack_of(settings: Settings, records: pl.DataFrame) -> Graph:
    """Of rows of the store."""
    return settings.layout.compared.stacked(described(graphs_of(settings.sources, records), settings.rules.ignore))


def _copies(stack: Graph, source: Index, is_unique: Mask, is_apart: Mask) -> Copies:
    """Equal rows of a source that is said to have no repeats are no copies. Nor are removed rows, or nodes."""
    rows = pl.DataFrame({"first": Copies.among(stack).first, "source": source, "unique": is_unique, "apart": is_apart})
    row = pl.int_range(pl.len(), dtype=pl.Int32)
    alone = pl.col("apart") | (pl.col("unique") & (pl.len().over("first", "source", "apart") > 1))
    rows = rows.with_columns(row=row, first=pl.when(alone).then(-1 - row).otherwise("first"))
    return Copies(rows.select(pl.col("row").min().over("first")).to_series().to_numpy())


def _same_iris(ids: pl.Series, copies: Copies) -> Pairs:
    """An IRI means one thing everywhere."""
    rows = pl.DataFrame({"id": ids, "number": copies.number}).filter(pl.col("id").str.contains(GLOBAL_ID))
    first = rows.select(pl.col("number").min().over("id")).to_series()
    return unordered(rows["number"].to_numpy(), first.to_numpy(), len(copies.firsts))
