"""What an entity is called, and the values that describe it."""

from __future__ import annotations

import re
from collections.abc import Collection
from urllib.parse import unquote

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns.numbers import distinct_rows
from samewise.core.columns.texts import listed, numbered_runs, ranked
from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Floats, Mask, Pairs

IRI_NAME, FORMER_NAME = "name in the IRI", "former name"
NESTING = 3  # how many blank nodes deep an entity's description may lie

PLAIN_LABEL = re.compile(r"(?:pref|has|full|display)?(?:label|name|title|titel|titre|nom|nombre)")
# Properties of OBO, SKOS, schema.org and their like. IAO_0000118 is OBO's "alternative label".
SYNONYM = rf"://.*[/#](?:\w*[sS]ynonyms?|FULL_SYN|(?:alt|hidden)Label|alternateName|IAO_0000118)$|^{FORMER_NAME}$"
LABEL_WORD = re.compile(r"(?:label|name|title)s?$|^(?:label|name|title)|^(?:given|first|last|family)$")
AS_VARIED, MOST_GUESSED = 0.8, 3  # where no attribute is called a name, the most varied ones count together
DISTINCT = 0.7  # names for each distinct row
LONGEST_NAME = 120  # characters, on average
SHOWN_LENGTH = 120


def described_values(graph: Graph, wanted: Collection[str] = ()) -> pl.DataFrame:
    """Entity, attribute and value: an entity's own, those of its hidden parts, and the name in its IRI.

    A table's row numbers are left out, unless their column is `wanted`.
    """
    values = unsorted_values(graph, wanted)
    return values if _ascend(values) else values.unique().sort("entity", "attribute", "value")


def _ascend(rows: pl.DataFrame) -> bool:
    """Whether each row comes after the one before it, as those of a table mostly do."""
    ascends: pl.Series | bool = False
    for column in reversed(rows.get_columns()):
        ascends = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & ascends)
    return bool(np.all(np.asarray(ascends)))


def unsorted_values(graph: Graph, wanted: Collection[str] = ()) -> pl.DataFrame:
    """The same, but a row may come twice, and only those of one entity and attribute are in order."""
    values = own = graph.attributes.select("entity", "attribute", "value")
    if not graph.alignable.all():
        parts = graph.relations.filter(~graph.alignable[graph.relations["tail"].to_numpy()])
        # A part that many entities share is a neighbour, not a description.
        parts = parts.filter(pl.len().over("tail") <= NESTING).select("head", "relation", entity="tail")
        frames = [own]
        for _ in range(NESTING):
            frames.append(
                parts.join(frames[-1], on="entity").select(entity="head", attribute="attribute", value="value")
            )
        values = pl.concat(frames)
        values = values.filter(graph.alignable[values["entity"].to_numpy()]).sort("entity", "attribute", "value")
    if graph.table is None:
        return pl.concat([values, _iri_names(graph)])
    counters = [name for name in _counters(values) if name not in wanted]
    return values.filter(~pl.col("attribute").is_in(counters)) if counters else values


def name_attributes(values: pl.DataFrame) -> list[str]:
    """The attributes that name entities, the plainest first: by what they are called, or else by their values."""
    (attributes, (attribute,)), (texts, (value,)) = ranked(values["attribute"]), ranked(values["value"])
    return names_among(wordy_attributes(values["entity"].to_numpy(), attribute, value, attributes.to_list(), texts))


def names_among(profile: pl.DataFrame, naming: Collection[str] = ()) -> list[str]:
    """`name_attributes`, given `wordy_attributes` and those that hold names of people or organisations."""
    names = profile["attribute"].to_list()
    plain = [name for name in names if PLAIN_LABEL.fullmatch(_spelled(name))]
    # A `category_name` with a few dozen values names something else than the entity.
    varied = profile.filter(pl.col("distinct") >= pl.min_horizontal(pl.col("cover") / 3, 4 * pl.col("cover").sqrt()))
    called = [name for name in varied["attribute"] if name not in plain and LABEL_WORD.search(_spelled(name))]
    if synonyms := profile.filter(is_synonym(pl.col("attribute")))["attribute"].sort().to_list():
        called = [name for name in names if name == IRI_NAME or (name in called and name not in synonyms)] + synonyms
    if plain or called:
        return plain + called
    if typed := [name for name in varied["attribute"] if name in naming]:
        return typed[:MOST_GUESSED]
    short = profile.filter(pl.col("length") <= LONGEST_NAME)
    varied = (short if short.height else profile).filter(pl.col("distinct") >= AS_VARIED * pl.col("distinct").max())
    return varied["attribute"].head(MOST_GUESSED).to_list()


def identifying_attributes(
    entity: Index, value: Index, is_name: Mask, profile: pl.DataFrame, names: list[str]
) -> list[str]:
    """The names of a table's rows; if many rows share theirs, then all short texts, lest namesakes look the same."""
    held, named = np.bincount(entity), np.bincount(entity, is_name).astype(int)
    wholes, own_names = (
        numbered_runs(*runs).max(initial=-1) + 1
        for runs in ((value, held[held > 0]), (value[is_name], named[held > 0]))
    )
    if own_names >= DISTINCT * wholes:
        return names
    profile = profile.filter(pl.col("length") <= LONGEST_NAME, ~pl.col("attribute").is_in(names))
    return names + profile["attribute"].to_list()


def labels_of(graph: Graph, values: pl.DataFrame | None = None, names: list[str] | None = None) -> pl.Series:
    """One short label for each entity, null where it has no name. Pass `values` and `names` if they are at hand."""
    values = unsorted_values(graph) if values is None else values
    names = name_attributes(values) if names is None else names
    joined = graph.table is not None and in_parts(names)
    if graph.table is not None and joined:
        names = [column for column in graph.table.columns if column in names]
    order = values["attribute"].cast(pl.Enum(names), strict=False).to_physical()
    named = values.with_columns(order=order).drop_nulls("order")
    entity, (place,) = named["entity"].to_numpy(), ranked(named["value"])[1]
    rows = distinct_rows(entity, named["order"].to_numpy(), place)
    labels = listed(named["value"].gather(rows), entity[rows], len(graph), 3 if joined else 1, " ")
    return on_one_line(labels.str.slice(0, SHOWN_LENGTH)).rename("label")


def is_label(attribute: pl.Expr) -> pl.Expr:
    return attribute.str.contains(r"(?i)(?:^|[/#:])(?:pref_?)?label$")


def is_synonym(attribute: pl.Expr) -> pl.Expr:
    return attribute.str.contains(SYNONYM)


def in_words(texts: pl.Expr) -> pl.Expr:
    """`hasPCMember_list` as `has PC Member list`."""
    texts = texts.str.replace_all(r"(\p{Ll}{2}|\b\p{Lu}\p{Ll})(\p{Lu})", "$1 $2")
    return texts.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2").str.replace_all("_", " ")


def in_parts(names: list[str]) -> bool:
    """Whether these attributes hold the parts of one name, rather than a name and its other forms."""
    return bool(names) and names[0] != IRI_NAME and not PLAIN_LABEL.fullmatch(_spelled(names[0]))


def on_one_line(texts: pl.Series) -> pl.Series:
    """With one blank for each run of white space or control characters."""
    untidy = texts.str.contains(r"  |[\s\p{Cc}--[ ]]").arg_true()
    return (
        texts.clone().scatter(untidy, texts.gather(untidy).str.replace_all(r"[\s\p{Cc}]+", " "))
        if len(untidy)
        else texts
    )


def _counters(values: pl.DataFrame) -> list[str]:
    """The columns that count the rows from the start, with a few gaps at most."""
    number = pl.col("value").str.strip_suffix(".").cast(pl.Int64, strict=False)
    worded = values.head(1000).filter(number.is_null())["attribute"].unique()  # spares most columns the rest
    values = values.filter(~values["attribute"].is_in(worded.implode()))
    counts = (number.null_count() == 0) & (number.n_unique() == pl.len()) & (pl.len() > 2)
    from_start = number.min().is_between(0, 2) & (number.max() <= 1.2 * pl.len() + 1)
    names: list[str] = (
        values.group_by("attribute").agg(counter=counts & from_start).filter("counter")["attribute"].to_list()
    )
    return names


def wordy_attributes(
    entity: Index, attribute: Index, value: Index, attributes: list[str], texts: pl.Series
) -> pl.DataFrame:
    """The attributes that hold words, the most varied first. `attribute` and `value` are places in the last two."""
    count = len(attributes)

    def distinct(column: Index) -> NDArray[np.intp]:
        return np.bincount(Pairs.of(attribute, column, (count, 2**31)).left, minlength=count)

    def mean(column: pl.Series) -> Floats:
        return np.bincount(attribute, column.to_numpy().take(value), count) / np.bincount(attribute, minlength=count)

    profile = pl.DataFrame(
        {
            "attribute": pl.Series(attributes, dtype=pl.String),
            "cover": distinct(entity),
            "distinct": distinct(value),
            "length": mean(texts.str.len_chars()),
            "wordy": mean(texts.str.contains(r"\p{L}{2}")),
        }
    )
    return profile.filter(pl.col("wordy") > 0.5).sort(-pl.col("distinct"), "attribute")


def _spelled(attribute: str) -> str:
    return re.sub(r"[^a-z]", "", short_name(attribute).lower())


def names_in_iris(graph: Graph, terms: Mask) -> pl.DataFrame:
    """The names that an ontology's `terms` have in their IRIs. Beside a label, only words without digits count."""
    is_code = graph.ids.str.contains(r"\d[^/#]*/?$").to_numpy()
    names = _readable(graph, terms & ~(is_code & _has(graph, is_label(pl.col("attribute")))))
    return names.with_columns(in_words(pl.col("value")))


def _iri_names(graph: Graph) -> pl.DataFrame:
    if not graph.ids.str.contains("://|^#").any():
        return graph.attributes.select("entity", "attribute", "value").clear()
    attribute = pl.col("attribute")
    return _readable(graph, graph.alignable & ~_has(graph, is_label(attribute) | (attribute == IRI_NAME)))


def _has(graph: Graph, is_meant: pl.Expr) -> Mask:
    """Whether each entity has such an attribute."""
    meant = pl.DataFrame({"attribute": graph.attribute_names}, {"attribute": pl.String}).filter(is_meant)["attribute"]
    holders = graph.attributes.filter(pl.col("attribute").is_in(meant.implode()))["entity"]
    return np.bincount(holders.to_numpy(), minlength=len(graph)) > 0


def _readable(graph: Graph, chosen: Mask) -> pl.DataFrame:
    """Readable last parts of IRIs. Serial numbers (Q42, person-17) and hashes are opaque, and no evidence."""
    local = pl.col("value")
    names = (
        pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "value": graph.ids})
        .filter(chosen, local.str.contains("://|^#"))
        .with_columns(local.str.extract(r"([^/#]+)/?$"))
        .filter(local.str.contains(r"\p{L}{2}|%[C-F]"), ~local.str.contains(r"^[\da-fA-F-]{8,}$|^[a-zA-Z]+\d\w*$"))
    )
    names = names.with_columns(
        value=pl.Series([unquote(name).replace("_", " ") for name in names["value"]], dtype=pl.String)
    )
    serial = local.str.contains(r"\d[^\p{L})]*$") & (pl.len().over(local.str.replace_all(r"\d+", "")) > 1)
    return names.filter(~serial).select("entity", attribute=pl.lit(IRI_NAME), value=local)
