"""The named features of a pair that follow from its two records alone. None depends on a column's name or a trade."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.compare import kernels
from samewise.compare.comparing import DIFFERENT, EQUAL, Comparison
from samewise.compare.fellegi_sunter import FieldLevels, field_features
from samewise.compare.overlap import Overlap
from samewise.compare.records import Records
from samewise.compare.words import Aligned, Names, Phrases, edit_similarities, for_pairs
from samewise.core.blocks import each
from samewise.core.columns.numbers import log_counts
from samewise.core.halves import halved
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import product, rows_of
from samewise.profile.bags import KINDS
from samewise.profile.cells import record_texts
from samewise.profile.fields import Field
from samewise.profile.labels import in_parts
from samewise.profile.types import PEOPLE
from samewise.profile.types.organisations import ORGANISATION

Features = dict[str, Floats]
"""A feature of the pair has one row, and a feature of each end has two. One column stands for all pairs."""

PAIRS_AT_ONCE = 2**14
MENTIONS = "mentioned", "rarest not mentioned", "numerals not mentioned", "quoted", "weight mentioned"


def in_halves(features: Features) -> Features:
    """As float16, which is precise enough for the scorer."""
    return {name: halved(values) for name, values in features.items()}


def chosen(features: Features, pairs: NDArray[np.intp] | slice) -> Features:
    def of(values: Floats) -> Floats:
        return values[..., pairs] if isinstance(pairs, slice) else values.take(pairs, axis=-1)

    return {name: values if values.shape[-1] == 1 else of(values) for name, values in features.items()}


@dataclass(frozen=True, eq=False)
class Compared:
    pairs: Pairs
    features: Features
    fields: FieldLevels

    def __getitem__(self, pairs: NDArray[np.intp]) -> Compared:
        return Compared(self.pairs[pairs], chosen(self.features, pairs), self.fields[pairs])

    def without_pairs(self) -> Compared:
        none = np.zeros(0, np.intp)
        return Compared(
            Pairs.none((0, 0)), {name: values[..., :0] for name, values in self.features.items()}, self.fields[none]
        )


class Comparer:
    """All that is worked out once for two sides, before any pairs are compared."""

    def __init__(self, records: Records, comparisons: Sequence[Comparison]) -> None:
        self.records, self.comparisons, values = records, comparisons, records.values
        self._overlaps = dict(zip(KINDS, each(lambda kind: Overlap(records, kind), KINDS), strict=True))
        self._names = values.of_sides(
            lambda side: Phrases(
                product(side.matrix(side.is_among(side.names) * 1.0, len(values)), values.words),
                record_texts(values, side, side.names),
            )
        )
        self._name_lengths = [names.texts.lengths for names in self._names]
        texts = values.of_sides(lambda side: record_texts(values, side, [*side.names, *side.attributes]))
        words = records.bags("words")
        self._wholes = Phrases(words.left, texts[0]), Phrases(words.right, texts[1])
        self._any_name = Comparison(records, Field(tuple(values.left.names), tuple(values.right.names), is_either=True))
        self._alternatives = [self._names_of(side) for side in (0, 1)]

    def _names_of(self, side: int) -> Names:
        starts, phrases = (self._any_name.left, self._any_name.right)[side].starts, self._any_name.phrases[side]
        if in_parts(self.records.values.sides[side].names):
            starts, phrases = np.arange(len(starts), dtype=np.int32), self._names[side]
        return starts, phrases, phrases.words @ self.records.words.weights

    def compare(self, pairs: Pairs) -> Compared:
        if len(pairs) <= PAIRS_AT_ONCE:
            return self._block(pairs)
        features = self._block(Pairs.none(pairs.shape)).features  # in which only those of all pairs have a column
        varying = [name for name, values in features.items() if not values.size]
        features |= {name: np.empty((*features[name].shape[:-1], len(pairs)), np.float16) for name in varying}

        def fill(start: int) -> FieldLevels:
            places = slice(start, start + PAIRS_AT_ONCE)
            block = self._block(Pairs(pairs.left[places], pairs.right[places], pairs.shape))
            for name in varying:
                features[name][..., places] = block.features[name]
            return block.fields

        return Compared(pairs, features, FieldLevels.joined(each(fill, range(0, len(pairs), PAIRS_AT_ONCE))))

    def _block(self, pairs: Pairs) -> Compared:
        fields = FieldLevels.of(self.comparisons, pairs)
        features = self._of_bags(pairs) | self._of_words(pairs) | self._of_values(pairs)
        features = in_halves(features | field_features(fields, self.records.frequencies("words").records))
        return Compared(pairs, features, fields)

    def _of_bags(self, pairs: Pairs) -> Features:
        features: dict[str, Floats] = {}
        for kind, overlap in self._overlaps.items():
            cosine, contained, rarest = overlap.measures(pairs)
            features |= {f"{kind}: cosine": cosine, f"{kind}: contained": contained}
            features |= {f"{kind}: rarest shared": rarest, f"{kind}: amount": overlap.amounts(pairs)}
        return features

    def _of_words(self, pairs: Pairs) -> Features:
        words, ends = self.records.words, (pairs.left, pairs.right)
        names, wholes = (words.aligned(own, theirs, *ends) for own, theirs in (self._names, self._wholes))
        sides = zip(self._alternatives, self._wholes[::-1], ends, ends[::-1], strict=True)
        mentioned = np.stack([words.best_mentioned(*side) for side in sides], axis=1)
        lengths = np.stack([side.take(end) for side, end in zip(self._name_lengths, ends, strict=True)])
        any_name = self._any_name.agreement(*ends)
        scale = np.log(self.records.frequencies("words").records + 2)
        return {
            **_of_alignment("names", names, scale),
            **_of_alignment("all words", wholes, scale),
            **{f"name: {what}": values for what, values in zip(MENTIONS, mentioned, strict=True)},
            "names: of people": np.array([self._names_are(PEOPLE)]),
            "names: of organisations": np.array([self._names_are([ORGANISATION.name])]),
            "name: length": log_counts(lengths) / 3,
            "names: edits": edit_similarities(self._names[0].texts, self._names[1].texts, *ends),
            "likest names: level": np.where(any_name.levels < EQUAL, 0, 1 - any_name.levels / DIFFERENT),
            "likest names: equal": any_name.levels == EQUAL,
            "likest names: information": np.sqrt(any_name.information / scale),
        }

    def _names_are(self, types: Sequence[str]) -> bool:
        return any(set(side.names) & set(side.of_type(*types)) for side in self.records.values.sides)

    def _of_values(self, pairs: Pairs) -> Features:
        words, bags, ends = self.records.words, self.records.bags("words"), (pairs.left, pairs.right)

        def mentions(side: int) -> Floats:
            held = self.records.values.sides[side].by_entity
            rows = held, rows_of(words.by_value), rows_of((bags.right, bags.left)[side])
            return for_pairs(kernels.mentions, ends[side], ends[1 - side], *rows, words.weights)

        weight, *counts = np.stack([mentions(0), mentions(1)], axis=1)
        found = np.log1p(weight), *map(log_counts, counts)
        names = "weightiest mentioned", "mentioned in full", "mentioned in part", "not mentioned"
        return {f"values: {name}": values for name, values in zip(names, found, strict=True)}


def _of_alignment(what: str, words: Aligned, scale: float) -> Features:
    return {
        f"{what}: information": np.log1p(words.information / scale),
        f"{what}: weakest word": words.weakest,
        f"{what}: matched": words.matched,
        f"{what}: rarest unmatched": words.rarest_unmatched,
        f"{what}: unmatched": log_counts(words.unmatched),
        f"{what}: numerals unmatched": words.numerals.clip(0, 2) / 2,
        f"{what}: other word": words.rarest_unmatched.min(0),
        f"{what}: other numeral": words.numerals.all(0),
        f"{what}: other given name": words.given_names.all(0),
        f"{what}: commonest slip": 1 - (words.commonest_slip / scale).clip(0, 1),
        f"{what}: negated": words.negations.any(0),
    }
