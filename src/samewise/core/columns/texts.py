"""Texts: strings as ranges of bytes, and their numbering."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns import kernels
from samewise.core.columns.numbers import Index, Whole, starts_of

Bytes = NDArray[np.uint8]
Spans = tuple[Bytes, NDArray[np.int64], NDArray[np.int64]]

LONGEST_BUFFER = 2**30  # Polars holds no string of 4 GiB


@dataclass(frozen=True, eq=False)
class Texts:
    """UTF-8 strings. Choosing some or cutting them copies no bytes. A missing one starts and ends at -1."""

    data: Bytes
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, series: pl.Series) -> Texts:
        lengths = series.str.len_bytes().fill_null(0).to_numpy()
        if len(series) > 1 and lengths.sum(dtype=np.int64) > LONGEST_BUFFER:
            return cls.joined([cls.of(series[: len(series) // 2]), cls.of(series[len(series) // 2 :])])
        texts = cls.end_to_end(np.frombuffer(series.str.join("").cast(pl.Binary).item(), np.uint8), lengths)
        return texts.where(series.is_not_null().to_numpy()) if series.has_nulls() else texts

    @classmethod
    def end_to_end(cls, data: Bytes, lengths: Whole) -> Texts:
        starts = starts_of(lengths)
        return cls(data, starts[:-1], starts[1:])

    @classmethod
    def joined(cls, parts: Sequence[Texts]) -> Texts:
        if len(parts) == 1:
            return parts[0]
        shifted = list(zip(parts, starts_of(np.array([len(part.data) for part in parts])), strict=False))
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + shift * (part.starts >= 0) for part, shift in shifted]),
            np.concatenate([part.ends + shift * (part.starts >= 0) for part, shift in shifted]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Whole | slice) -> Texts:
        return Texts(self.data, self.starts[chosen], self.ends[chosen])

    @property
    def spans(self) -> Spans:
        """As the compiled loops take them."""
        return self.data, self.starts, self.ends

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.ends - self.starts

    def where(self, present: NDArray[np.bool_]) -> Texts:
        return Texts(self.data, np.where(present, self.starts, -1), np.where(present, self.ends, -1))

    def replaced(self, positions: Whole, others: Texts) -> Texts:
        starts, ends = self.starts.copy(), self.ends.copy()
        starts[positions], ends[positions] = others.starts + len(self.data), others.ends + len(self.data)
        return Texts(np.concatenate([self.data, others.data]), starts, ends)

    def head(self, length: int) -> Texts:
        """The first bytes of each."""
        return Texts(self.data, self.starts, np.minimum(self.ends, self.starts + length))

    def series(self) -> pl.Series:
        lengths = self.lengths
        if len(self) > 1 and lengths.sum() > LONGEST_BUFFER:
            return pl.concat([self[: len(self) // 2].series(), self[len(self) // 2 :].series()])
        whole = pl.lit(pl.Series([kernels.packed(self.spans)], dtype=pl.Binary)).first()
        cut = whole.bin.slice(pl.Series(starts_of(lengths)[:-1]), pl.Series(lengths))
        series = pl.select(text=cut.cast(pl.String)).to_series()
        return series.set(pl.Series(self.starts < 0), None) if self.starts.min(initial=0) < 0 else series


class Numbering:
    """Numbers for distinct texts, in the order in which they are first added. A missing text has -1."""

    def __init__(self) -> None:
        self._table = kernels.Table()

    def __len__(self) -> int:
        return self._table.count

    def add(self, texts: Texts) -> Index:
        return self._table.numbers(texts.spans, True)

    def find(self, texts: Texts) -> Index:
        """With -1 for those never added."""
        return self._table.numbers(texts.spans, False)

    @property
    def texts(self) -> Texts:
        data, starts = self._table.contents()
        return Texts(data, starts[:-1], starts[1:])

    def sorted(self, numbers: Whole | None = None) -> tuple[Texts, Index]:
        """The texts in order, and each number's place among them. Those not in `numbers`, and -1, have -1."""
        texts = self.texts
        chosen = np.arange(len(self)) if numbers is None else numbers
        order = chosen.take(kernels.sorted_order(texts[chosen].spans))
        places = np.full(len(self) + 1, -1, np.int32)
        places[order] = np.arange(len(order), dtype=np.int32)
        return texts[order], places


def ranked(*columns: pl.Series) -> tuple[pl.Series, list[Index]]:
    """The distinct strings of some columns in order, and the place of each cell among them; -1 for a null."""
    numbering = Numbering()
    numbers = [numbering.add(Texts.of(column)) for column in columns]
    distinct, places = numbering.sorted()
    return distinct.series(), [places.take(column) for column in numbers]


def numbered_runs(column: Whole, lengths: Whole) -> Index:
    """Of runs that stand end to end in a column: equal ones get one number, in the order of their first."""
    return Numbering().add(Texts.end_to_end(np.ascontiguousarray(column).view(np.uint8), lengths * column.itemsize))


def gathered(distinct: pl.Series, places: Whole) -> pl.Series:
    """The inverse of `ranked`."""
    if places.min(initial=0) >= 0:
        return distinct.gather(places)
    return distinct.gather(pl.select(pl.when(pl.Series(places >= 0)).then(pl.Series(places))).to_series())


def listed(texts: pl.Series, groups: Whole, count: int, most: int, separator: str) -> pl.Series:
    """The first texts of each of `count` groups, joined; null for one that has none. `groups` is sorted."""
    sizes = np.bincount(groups, minlength=count)
    firsts = starts_of(sizes)[:-1]
    places = range(max(1, min(most, sizes.max(initial=0))))
    columns = [gathered(texts, np.where(sizes > place, firsts + place, -1)) for place in places]
    if len(columns) == 1:
        return columns[0]
    joined = pl.concat_str(columns, separator=separator, ignore_nulls=True)
    return pl.select(pl.when(pl.Series(sizes > 0)).then(joined)).to_series()
