"""One spelling for each value: folded text, and numbers and dates however they were written."""

from __future__ import annotations

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
import polars as pl
from anyascii import anyascii

from samewise.core.blocks import both, each
from samewise.core.columns.texts import Numbering, Texts, ranked
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.profile import text_kernels as kernels
from samewise.profile.quantities import Quantities, spelled_numbers
from samewise.profile.types import TYPES, column_types
from samewise.profile.types.base import unchanged
from samewise.profile.types.money import MONEY, currencies
from samewise.profile.types.placeholders import PLACEHOLDERS
from samewise.profile.types.quantities import QUANTITIES

MOSTLY, SOME = 0.8, 0.1
SPREADSHEET_EPOCH = 25569  # the serial number of 1 January 1970
SERIAL_DATES = 3000, 80000

SAMPLED = 150  # values of a column, by which its type is told
HAN = range(0x4E00, 0xA000)
ENTITY_REFERENCE = re.compile(r"&#?\w+;")

GivenTypes = tuple[Mapping[str, str], Mapping[str, str]]
"""For each side, the attributes whose type is settled."""

Doubt = tuple[str, str, str]
"""An attribute, one of its values that can be read in two ways, and the reading taken."""


@dataclass(frozen=True, eq=False)
class Spelled:
    """The rows of one side that hold something."""

    rows: Index
    attribute: Index  # positions in `attributes`
    attributes: list[str]
    types: list[str]  # of the attributes
    texts: Texts
    numbers: Floats  # or NaN
    dates: Floats  # yyyymmdd, or NaN
    doubts: list[Doubt]


def spell_both(left: pl.DataFrame, right: pl.DataFrame, types: GivenTypes) -> tuple[Spelled, Spelled]:
    """Where a whole column can be read in two ways, take the reading under which the other side has its values."""
    if left is right:
        side = _Side(left, is_chinese(left["value"]), types[0])
        return (side.settled(side),) * 2
    chinese = all(each(is_chinese, (left["value"], right["value"])))
    own, theirs = each(lambda side: _Side(side[0], chinese, side[1]), zip((left, right), types, strict=True))
    first, second = each(lambda sides: sides[0].settled(sides[1]), ((own, theirs), (theirs, own)))
    return first, second


def readings(values: pl.Series, types: Sequence[str], chinese: bool) -> pl.DataFrame:
    """Index, text, number and date of each way to read each value on its own, the usual way first."""
    rows, value, texts = _folded(values, chinese)
    value, texts = _in_normal_form(value, texts, types, rows)
    found = Quantities.of(texts)
    dates = np.vstack([_either(*found.dates), found.dates[1], found.compact_dates])[:, value]
    numbers = np.vstack([_either(*found.numbers), found.numbers[1], found.numbers[0]])[:, value]
    numbers[~np.isnan(dates)] = np.nan
    row, way = np.nonzero((~np.isnan(dates) | ~np.isnan(numbers) | (np.arange(3) == 0)[:, None]).T)
    number, date = numbers[way, row], dates[way, row]
    text = _spellings(texts[value[row]], number, date).series()
    number = _with_amounts(number, Texts.of(text), np.array(types)[rows[row]] == QUANTITIES.name)
    frame = pl.DataFrame({"index": rows[row], "text": text, "number": number, "date": date}, nan_to_null=True)
    return frame.unique(maintain_order=True)


def is_chinese(values: pl.Series) -> bool:
    foreign = values.filter(values.str.len_bytes() > values.str.len_chars())
    return bool(foreign.str.contains(r"\p{Han}").sum() > SOME * len(values))


class _Side:
    """One side's values under both conventions: decimal point or comma, and day or month first."""

    def __init__(self, frame: pl.DataFrame, chinese: bool, given: Mapping[str, str]) -> None:
        self.written = frame["value"]
        folded, named = both(lambda: _folded(self.written, chinese), lambda: ranked(frame["attribute"]))
        (self.rows, self.value, self.texts), (names, (attribute,)) = folded, named
        is_used = np.bincount(attribute := attribute.take(self.rows), minlength=len(names)) > 0
        self.attribute = (np.cumsum(is_used, dtype=np.int32) - 1).take(attribute)
        self.attributes: list[str] = names.filter(is_used).to_list()
        sample = _sample(self.attribute, self.value, self.texts)
        self.types = column_types(self.texts[sample.right].series(), sample.left, self.attributes, given)
        self.value, self.texts = _in_normal_form(self.value, self.texts, self.types, self.attribute)
        self.found = Quantities.of(self.texts)
        self.amounts = np.flatnonzero(self._is_of_type(MONEY.name))
        self.currencies = currencies(self.texts[self.value[self.amounts]].series())

    def settled(self, other: _Side) -> Spelled:
        doubts: list[Doubt] = []
        numbers = self._voted(self.found.numbers, other.found.numbers, ("a decimal point", "a decimal comma"), doubts)
        dates = self._voted(self.found.dates, other.found.dates, ("day first", "month first"), doubts)
        compact = self.found.compact_dates.take(self.value)
        dates = _either(dates, np.where((self._share(~np.isnan(compact)) >= MOSTLY)[self.attribute], compact, np.nan))
        self._add_serial_dates(dates, numbers, other.found.dates[0])
        numbers[~np.isnan(dates)] = np.nan
        texts = _spellings(self.texts[self.value], numbers, dates)
        if pl.concat([self.currencies, other.currencies]).drop_nulls().n_unique() > 1:
            priced = texts[self.amounts].series() + (" " + self.currencies).fill_null("")
            texts = texts.replaced(self.amounts, Texts.of(priced))
        numbers = _with_amounts(numbers, texts, self._is_of_type(QUANTITIES.name))
        return Spelled(self.rows, self.attribute, self.attributes, self.types, texts, numbers, dates, doubts)

    def _is_of_type(self, name: str) -> Mask:
        return np.array([each == name for each in self.types], bool).take(self.attribute)

    def _voted(self, own: Floats, theirs: Floats, names: tuple[str, str], doubts: list[Doubt]) -> Floats:
        """Each row under the reading that more of its attribute's values allow."""
        readings = _either(*own).take(self.value)
        differs = (own[0] != own[1]) & ~np.isnan(_either(*own))
        rows = np.flatnonzero(differs.take(self.value))
        ways, attribute = own[:, self.value[rows]], self.attribute[rows]

        def lead(holds: Mask) -> Floats:
            return np.bincount(attribute, holds[1] * 1.0 - holds[0], len(self.attributes)).astype(float)

        proof = lead(~np.isnan(ways))
        switch = proof > 0
        if len(undecided := np.unique(attribute[proof[attribute] == 0])):
            switch |= (proof == 0) & (lead(np.isin(ways, np.unique(_either(*theirs)))) > 0)
            examples = pl.DataFrame({"attribute": attribute, "value": self.written.gather(self.rows[rows])})
            example = dict(examples.group_by("attribute").min().iter_rows())
            doubts += [(self.attributes[each], example[each], names[int(switch[each])]) for each in undecided]
        readings[rows] = np.where(switch[attribute], _either(*ways[::-1]), readings[rows])
        return readings

    def _add_serial_dates(self, dates: Floats, numbers: Floats, their_dates: Floats) -> None:
        """A spreadsheet's day numbers as dates, in a column where many of them are then dates of the other side."""
        is_day = (numbers >= SERIAL_DATES[0]) & (numbers <= SERIAL_DATES[1]) & (numbers == numbers.round())
        rows = np.flatnonzero(is_day & (self._share(is_day) >= MOSTLY)[self.attribute])
        if not len(rows):
            return
        days = pl.Series(numbers[rows] - SPREADSHEET_EPOCH).cast(pl.Int32).cast(pl.Date).dt
        found = days.year().to_numpy() * 10000.0 + days.month().to_numpy() * 100.0 + days.day().to_numpy()
        known = np.unique(their_dates[~np.isnan(their_dates)])
        shared = np.zeros(len(dates), bool)
        shared[rows] = np.isin(found, known)
        by_chance = len(known) / (SERIAL_DATES[1] - SERIAL_DATES[0])
        taken = (self._share(shared) > 2 * SOME + 4 * by_chance)[self.attribute[rows]]
        dates[rows] = _either(dates[rows], np.where(taken, found, np.nan))

    def _share(self, holds: Mask) -> Floats:
        """Of each attribute's rows."""
        return np.bincount(self.attribute[holds], minlength=len(self.attributes)) / np.bincount(self.attribute)


def _folded(values: pl.Series, chinese: bool) -> tuple[Index, Index, Texts]:
    """The rows that are no placeholders, each one's number among the distinct values, and those in lower-case ASCII."""
    if len(escaped := values.str.contains(ENTITY_REFERENCE.pattern).arg_true()):
        plain = [ENTITY_REFERENCE.sub(lambda found: html.unescape(found[0]), text) for text in values.gather(escaped)]
        values = values.clone().scatter(escaped, plain)
    distinct, placeholders = Numbering(), Numbering()
    value = distinct.add(Texts.of(values.fill_null("")))
    spans = distinct.texts.spans
    foreign, count = kernels.foreign_characters(spans)
    table = Texts.of(pl.Series([_in_ascii(code, chinese) for code in foreign.tolist()], dtype=pl.String))
    texts = Texts.end_to_end(*kernels.folded(spans, foreign, table.spans, count * table.lengths.max(initial=0)))
    placeholders.add(Texts.of(pl.Series(PLACEHOLDERS)))
    rows = np.flatnonzero((placeholders.find(texts) < 0).take(value)).astype(np.int32)
    return rows, value.take(rows), texts


def _sample(attribute: Index, value: Index, texts: Texts) -> Pairs:
    """Each attribute with some of its distinct values, whatever the order of the rows."""
    held = Pairs.of(attribute, value, (attribute.max(initial=0) + 1, len(texts)))
    order = np.argsort(held.left.astype(np.int64) << 32 | kernels.hashes(texts.spans).take(held.right))
    places = np.arange(len(held)) - held.starts.take(held.left)
    return held[np.sort(order[places < SAMPLED])]


def _in_normal_form(value: Index, texts: Texts, types: Sequence[str], column: Index) -> tuple[Index, Texts]:
    """Each row's number among the texts that result, given its `column`'s place in `types`."""
    forms = list(dict.fromkeys([unchanged, *(TYPES[name].normal for name in types)]))
    form = np.array([forms.index(TYPES[name].normal) for name in types], np.int32).take(column)
    distinct = Pairs.of(form, value, (len(forms), len(texts)))
    parts = [texts[part] for part in np.split(distinct.right, distinct.starts[1:-1])]
    rewritten = [Texts.of(normal(part.series())) for normal, part in zip(forms[1:], parts[1:], strict=True)]
    return distinct.find(form, value).astype(np.int32), Texts.joined([parts[0], *rewritten])


def _with_amounts(numbers: Floats, texts: Texts, has_unit: Mask) -> Floats:
    """The numbers of quantities, whose texts keep their units."""
    rows = np.flatnonzero(has_unit & np.isnan(numbers))
    numbers[rows] = texts[rows].series().str.extract(r"^([\d.]+) [a-z]+$").cast(pl.Float64, strict=False).to_numpy()
    return numbers


def _in_ascii(code: int, chinese: bool) -> str:
    """Between two `chinese` sources each character is a word of its own, as those of one sound mean other things."""
    if not (chinese and code in HAN):
        return anyascii(chr(code))
    scattered = code * 104_729 % 26**4  # so that hardly any two are a slip apart
    return f" {''.join(ascii_lowercase[scattered // 26**place % 26] for place in range(4))} "


def _spellings(texts: Texts, numbers: Floats, dates: Floats) -> Texts:
    digits, zeros = kernels.digits(texts.spans)
    # Digits alone may be a code too long for a float, so they keep their own spelling, less the leading zeros.
    whole = digits == texts.lengths
    dated, other = np.flatnonzero(~np.isnan(dates)), np.flatnonzero(~np.isnan(numbers) & ~whole)
    texts = Texts(texts.data, texts.starts + zeros * whole, texts.ends)
    texts = texts.replaced(dated, Texts.of(pl.Series(dates[dated].astype(np.int32)).cast(pl.String)))
    return texts.replaced(other, spelled_numbers(pl.Series(numbers[other])))


def _either(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)
