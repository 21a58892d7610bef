"""Finding a query's candidates, and how much like theirs its name is."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.compare.names import figures_in
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, matrix_of, product
from samewise.pipeline.lookup.batch import Batch
from samewise.pipeline.lookup.forms import edit_likeness, forms_of, of_one_series
from samewise.pipeline.lookup.source import Source
from samewise.pipeline.lookup.terms import Known, Terms, present

NEAREST = 12  # in each search
NEAREST_OF_ANY_TYPE = 500


class Names:
    """An entity may have several names, each a row of its own here, and the likest one counts."""

    def __init__(self, source: Source) -> None:
        self._source, values, held = source, source.values, source.held
        self._owner, parts, texts = _name_rows(source)
        self._rows = matrix_of(self._owner, np.arange(len(texts)), (held.entity_count, len(texts)))
        self._forms = forms_of(texts)
        self._by_text = self._forms.select("text", entity=self._owner).sort("text", "entity")
        named, everything = np.unique(parts.indices), held.matrix(np.ones(len(held.attributes)), len(values))
        self._words, self._codes = (Known(values.cut(kind)) for kind in ("words", "codes"))
        self._figures = Known(figures_in(values, named))
        self._name_letters = Terms(product(parts, values.grams(named)))
        self._name_words, self._name_figures = (Terms(known.held_by(parts)) for known in (self._words, self._figures))
        self._all_words, self._all_codes = (Terms(known.held_by(everything)) for known in (self._words, self._codes))

    def compare(self, batch: Batch, given: Pairs) -> tuple[Pairs, dict[str, Floats]]:
        """The candidates, which include the `given` ones, and how alike their names are in each channel."""
        values, names, everything = batch.values, batch.matrix(names_only=True), batch.matrix(names_only=False)
        named, cut = np.unique(names.indices), values.cut("words")
        letters, words = present(product(names, values.grams(named))), self._words.asked_by(names, cut)
        pairs = given.union(
            self._nearest(batch, self._name_letters, letters, self._owner),
            self._nearest(batch, self._name_words, words, self._owner),
            self._nearest(batch, self._all_words, self._words.asked_by(everything, cut), None),
        )
        pair, row = self._rows[pairs.right].tocoo().coords
        rows = Pairs(pairs.left[pair], row, (len(batch), len(self._owner)))  # in order, as rows are by entity
        own, theirs = forms_of(batch.names())[rows.left], self._forms[row]

        def likest(likeness: Floats) -> Floats:
            best = np.full(len(pairs), -np.inf)
            np.maximum.at(best, pair, likeness)
            return np.where(np.isinf(best), 0, best)

        edits = likest(edit_likeness(own, theirs))
        figures = self._figures.asked_by(names, figures_in(values, named))
        return pairs, {
            "name": likest(self._name_letters.cosine(letters).similarity(rows)),
            # A slip spoils a word, so there the edits stand in.
            "words": np.maximum(edits, likest(self._name_words.cosine(words).similarity(rows))),
            "codes": self._all_codes.cosine(self._codes.asked_by(names, values.cut("codes"))).similarity(pairs),
            "figures": likest(self._name_figures.figures(figures).similarity(rows)),
            "mentions": np.maximum(edits, self._all_words.mentions(words, pairs)),
            "edits": edits,
            "series": likest(of_one_series(own, theirs)) * (edits < 1),
        }

    def beginning_with(self, text: str, count: int) -> list[int]:
        """The entities with a name that begins so, in the order of the alphabet."""
        following = self._by_text.slice(self._by_text["text"].search_sorted(text, "left"), count)
        return following.filter(pl.col("text").str.starts_with(text))["entity"].to_list()

    def _nearest(self, batch: Batch, terms: Terms, asked: Matrix, owner: Index | None) -> Pairs:
        source, found = self._source, []
        depths = [NEAREST_OF_ANY_TYPE if query.types and source.is_typed else NEAREST for query in batch.queries]
        for query, rows in zip(batch.queries, terms.nearest(asked, depths), strict=True):
            entities = rows if owner is None else owner[rows]
            found.append(entities[source.of_types(entities, query.types, every=query.needs_all_types)][:NEAREST])
        queries = np.repeat(np.arange(len(batch)), list(map(len, found)))
        return Pairs.of(queries, np.concatenate(found), (len(batch), len(source.graph)))


def _name_rows(source: Source) -> tuple[Index, Matrix, pl.Series]:
    """Each name's entity, the values that it is made of, and its text."""
    held, name_parts = source.held, source.name_parts
    is_whole, is_part = (np.isin(held.attributes, names)[held.attribute] for names in (source.whole_names, name_parts))
    order = np.array([name_parts.index(name) if name in name_parts else 0 for name in held.attributes])
    parts = pl.DataFrame({"entity": held.entity, "order": order[held.attribute], "value": held.value})
    parts = parts.with_columns(name=np.where(is_part, -1, held.value)).filter(is_whole | is_part)
    parts = parts.unique().sort("entity", "name", "order", "value")
    parts = parts.with_columns(
        row=pl.struct("entity", "name").rle_id(), text=source.values.plain.gather(parts["value"])
    )
    rows = parts.group_by("row", maintain_order=True).agg(pl.col("entity").first(), pl.col("text").str.join(" "))
    matrix = matrix_of(parts["row"].to_numpy(), parts["value"].to_numpy(), (rows.height, len(source.values)))
    return rows["entity"].to_numpy(), matrix, rows["text"]
