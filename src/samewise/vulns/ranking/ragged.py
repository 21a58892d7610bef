"""Ragged: rows of unequal length in one flat array."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.vulns.ranking import index_kernels

Array = NDArray[Any]

FEW_TEXTS = 500  # Python is done with so many before Polars has begun


@dataclass(frozen=True, eq=False)
class Ragged:
    starts: NDArray[np.int64]  # one more than there are rows
    values: Array

    @classmethod
    def of_lengths(cls, lengths: Array, values: Array) -> Ragged:
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), np.ascontiguousarray(values))

    @classmethod
    def of_rows(cls, rows: Array, values: Array, count: int) -> Ragged:
        """From the ascending row number of each value."""
        return cls.of_lengths(np.bincount(rows, minlength=count), values)

    @classmethod
    def of_texts(cls, texts: pl.Series) -> Ragged:
        """The bytes of texts, none of them null."""
        if len(texts) <= FEW_TEXTS:
            encoded = [text.encode() for text in texts.to_list()]
            return cls.of_lengths(np.fromiter(map(len, encoded), np.int64), np.frombuffer(b"".join(encoded), np.uint8))
        joined = texts.str.join("").cast(pl.Binary).item()
        return cls.of_lengths(texts.str.len_bytes().to_numpy(), np.frombuffer(joined, np.uint8))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.starts[row] : self.starts[row + 1]]

    @property
    def rows(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def lengths(self, rows: Array) -> Array:
        lengths: Array = self.starts[rows + 1] - self.starts[rows]
        return lengths

    def places(self, rows: Array) -> Ragged:
        """For each of these rows, the places of its values."""
        lengths = self.lengths(rows)
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        return Ragged.of_lengths(lengths, np.arange(lengths.sum()) + np.repeat(shifts, lengths))

    def take(self, rows: Array) -> Ragged:
        """Of values that are single numbers."""
        lengths, size = self.lengths(rows), self.values.itemsize
        data = index_kernels.joined_rows(self.values.view(np.uint8), self.starts[rows] * size, lengths * size)
        return Ragged.of_lengths(lengths, data.view(self.values.dtype))

    def texts(self, rows: Array, limit: int) -> list[str]:
        """The first bytes of some rows, as text."""
        data, starts = self.values.data, self.starts[rows]
        ends = starts + np.minimum(self.lengths(rows), limit)
        return [
            str(data[start:end], "utf-8", "ignore") for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
