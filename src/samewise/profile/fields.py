"""Fields: which attributes of the two sides hold the same thing, whatever they are called."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from samewise.core.blocks import each
from samewise.core.graph import Index, short_name
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, matrix_of, unit_rows, with_weights
from samewise.profile.rarity import idf
from samewise.profile.values import Holdings, Values

MOST_COLUMN_PAIRS, MOST_ATTRIBUTE_PAIRS = 40, 12
MOST_CONSIDERED = 700  # attributes of a side, since each is held against each of the other
SAMPLED_MATCHES = 5000
WEAKEST_COLUMN_PAIR = 0.05
WEAKEST_PART = 0.12
CLEAR_PAIR = 0.25
SAME_NAME_BONUS = 0.2
SAME_VOCABULARY_BONUS = 0.15


@dataclass(frozen=True)
class Field:
    """Several attributes on one side are read as one text, or as latitude and longitude where `is_place`."""

    left: tuple[str, ...]
    right: tuple[str, ...]
    is_place: bool = False
    is_either: bool = False  # or else as alternatives, of which the likest two count

    @property
    def name(self) -> str:
        left, right = ("+".join(map(short_name, side)) for side in (self.left, self.right))
        return left if left.casefold() == right.casefold() else f"{left}={right}"


def pair_fields(values: Values, matches: Pairs, given: list[Field], *, tables: bool) -> list[Field]:
    """The user's fields, then those whose values the matches share more than chance would have it."""
    fields = list(given)
    places = [side.axes for side in values.sides]
    if all(places) and not any(set(field.left) & set(places[0]) for field in given):
        fields.append(Field(places[0], places[1], is_place=True))
    if not (values.left.attributes and values.right.attributes):
        return fields

    if max(len(side.attributes) for side in values.sides) > MOST_CONSIDERED:
        values = replace(values, left=_most_varied(values.left), other=_most_varied(values.right))
    agreement, support = value_agreement(values, matches.sample(SAMPLED_MATCHES))
    affinity = agreement + (header_resemblance(values) if tables else 0)
    affinity[np.isin(values.left.attributes, [name for field in fields for name in field.left]), :] = 0
    affinity[:, np.isin(values.right.attributes, [name for field in fields for name in field.right])] = 0
    best_right, best_left = affinity.argmax(1), affinity.argmax(0)
    found: list[tuple[float, int, Field]] = []
    for a, b in sorted({*enumerate(best_right), *((a, b) for b, a in enumerate(best_left))}):
        mutual = best_right[a] == b and best_left[b] == a
        if tables and mutual and affinity[a, b] > WEAKEST_COLUMN_PAIR:
            lefts = joined_parts(
                values, values.left, values.right, a, b, (best_right == b) & (agreement[:, b] > WEAKEST_PART)
            )
            rights = joined_parts(
                values, values.right, values.left, b, a, (best_left == a) & (agreement[a] > WEAKEST_PART)
            )
            found.append((-support[a, b], len(found), Field(lefts, rights)))
        elif not tables and affinity[a, b] > CLEAR_PAIR:
            found.append(
                (-support[a, b], len(found), Field((values.left.attributes[a],), (values.right.attributes[b],)))
            )
    ranked = [field for _, _, field in sorted(found)]
    return fields + (ranked[:MOST_COLUMN_PAIRS] if tables else _each_name_once(values, ranked)[:MOST_ATTRIBUTE_PAIRS])


def _most_varied(side: Holdings) -> Holdings:
    """With only its names and the attributes that have the most distinct values."""
    variety = np.diff(Pairs.of(side.attribute, side.value, (len(side.attributes), 2**31)).starts)
    chosen = np.sort(np.lexsort((-variety, ~side.is_among(side.names)))[:MOST_CONSIDERED])
    held = np.flatnonzero(np.isin(side.attribute, chosen))
    attribute = np.searchsorted(chosen, side.attribute[held]).astype(np.int32)
    attributes, types = ([listed[place] for place in chosen] for listed in (side.attributes, side.types))
    return replace(
        side,
        entity=side.entity[held],
        attribute=attribute,
        value=side.value[held],
        written=side.written.gather(held),
        attributes=attributes,
        types=types,
    )


def _each_name_once(values: Values, fields: list[Field]) -> list[Field]:
    """Were a name compared with several of the other side's, one translation would count as several disagreements."""
    kept: list[Field] = []
    for field in fields:
        left_is_taken = field.left[0] in values.left.names and any(field.left == other.left for other in kept)
        right_is_taken = field.right[0] in values.right.names and any(field.right == other.right for other in kept)
        if not (left_is_taken or right_is_taken):
            kept.append(field)
    return kept


def value_agreement(values: Values, matches: Pairs) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each two attributes, the matches' mean cosine beyond that of strangers, and how many matches have both."""
    features = unit_rows(values.tokens, idf(holders(values.tokens), len(values)))

    def spread(side: Holdings, entities: Index) -> tuple[NDArray[np.int64], Index, Floats, Matrix]:
        """Each (match, feature) with its attribute and weight, and the matches by the attributes that they have."""
        holding = matrix_of(side.entity, np.arange(len(side.entity)), (side.entity_count, len(side.entity)))
        match, position = holding[entities].tocoo().coords
        entries = features[side.value[position]].tocoo()
        keys = match[entries.coords[0]].astype(np.int64) * features.shape[1] + entries.coords[1]
        counts = matrix_of(match, side.attribute[position], (len(entities), len(side.attributes)))
        return (
            keys,
            side.attribute[position][entries.coords[0]],
            entries.data,
            with_weights(counts, np.ones(counts.nnz)),
        )

    def totals(right_entities: Index) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        right = spread(values.right, right_entities)
        keys, column = np.unique(np.concatenate([left[0], right[0]]), return_inverse=True)
        a = matrix_of(left[1], column[: len(left[0])], (len(values.left.attributes), len(keys)), left[2])
        b = matrix_of(right[1], column[len(left[0]) :], (len(values.right.attributes), len(keys)), right[2])
        return (a @ b.T).toarray().astype(float), (left[3].T @ right[3]).toarray().astype(float)

    left = spread(values.left, matches.left)
    (shared, support), (by_chance, strangers) = each(totals, (matches.right, np.roll(matches.right, 1)))
    doubt = min(5, len(matches) / 5) + 1  # a few matches prove little, unless there are only a few
    return shared / (support + doubt) - by_chance / (strangers + doubt), support


def header_resemblance(values: Values) -> NDArray[np.float64]:
    """What pairs columns when matches are few or false: the same name, and the same stock of words."""
    stocks = [
        matrix_of(side.attribute, side.value, (len(side.attributes), len(values))) @ values.tokens
        for side in values.sides
    ]
    left, right = (unit_rows(with_weights(stock, np.sqrt(stock.data))) for stock in stocks)
    names = [np.array([re.sub(r"[\W_]", "", name.casefold()) for name in side.attributes]) for side in values.sides]
    cosines: NDArray[np.float64] = (left @ right.T).toarray().astype(float)
    same_name = np.equal.outer(names[0], names[1])
    return np.where(same_name, SAME_NAME_BONUS + 2 * cosines, SAME_VOCABULARY_BONUS * cosines)


def joined_parts(
    values: Values, side: Holdings, other: Holdings, best: int, whole: int, drawn: NDArray[np.bool_]
) -> tuple[str, ...]:
    """The columns that together hold what the other side has in one: those drawn to it, if they are about as long."""
    lengths = values.texts.str.len_bytes().to_numpy()
    mean_lengths = np.bincount(side.attribute, lengths[side.value]) / np.bincount(side.attribute)
    target = lengths[other.value[other.attribute == whole]].mean()
    parts = sorted({best, *np.flatnonzero(drawn).tolist()})
    fits_better = abs(mean_lengths[parts].sum() - target) < abs(mean_lengths[best] - target)
    return tuple(side.attributes[part] for part in (parts if fits_better else [best]))


def own_fields(values: Values, given: list[Field]) -> list[Field]:
    """Within one source: the user's fields, then each other attribute against itself, names and the fullest first."""
    side = values.left
    place = side.axes
    by_cover = np.argsort(-np.bincount(side.attribute, minlength=len(side.attributes)), kind="stable")
    names = dict.fromkeys([*side.names, *(side.attributes[at] for at in by_cover)])
    taken = {name for field in given for name in field.left}
    fields = [Field((name,), (name,)) for name in names if name not in taken and name not in place][:MOST_COLUMN_PAIRS]
    return [*given, *([Field(place, place, is_place=True)] if place and not taken & set(place) else []), *fields]
