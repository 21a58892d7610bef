"""Finding a query's candidates, and how much like theirs its name is."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.graph import Index
from samewise.lookup.batch import Batch
from samewise.lookup.forms import edit_likeness, forms_of, of_one_series, shared_codes
from samewise.lookup.source import Source
from samewise.lookup.terms import Terms
from samewise.search.pairs import Floats, Pairs
from samewise.search.sparse import Matrix, matrix_of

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
        self._vocabulary = values.vocabulary
        self._letters = Terms(parts @ values.grams(np.unique(parts.indices)))
        self._name_words = Terms(parts @ values.words)
        self._all_words = Terms(values.held_words[1])

    def compare(self, batch: Batch, given: Pairs) -> tuple[Pairs, dict[str, Floats]]:
        """The candidates, which include the `given` ones, and their features."""
        names, words = batch.matrix(names_only=True), self._vocabulary.matrix(batch.values.cut("words"))
        letters, name_words = names @ batch.values.grams(np.unique(names.indices)), names @ words
        pairs = given.union(
            self._nearest(batch, self._letters, letters, self._owner),
            self._nearest(batch, self._name_words, name_words, self._owner),
            self._nearest(batch, self._all_words, batch.matrix(names_only=False) @ words, None),
        )
        pair, row = self._rows[pairs.right].tocoo().coords
        query = pairs.left[pair]
        own, theirs = forms_of(batch.names(batch.values.plain))[query], self._forms[row]

        def likest(likeness: Floats) -> Floats:
            best = np.zeros(len(pairs))
            np.maximum.at(best, pair, likeness)
            return best

        edits = likest(edit_likeness(own, theirs))
        unknown = names @ (np.diff(batch.values.words.indptr) - np.diff(words.indptr))
        return pairs, {
            "letters": likest(self._letters.cosine(letters, query, row)),
            "edits": edits,
            # A slip spoils a word, so there the edits stand in.
            "words": np.maximum(edits, self._all_words.cover(name_words, unknown, pairs.left, pairs.right)),
            "code": shared_codes(batch.names(batch.values.texts), theirs, pair, pairs),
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
