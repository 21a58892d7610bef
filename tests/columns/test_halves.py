"""The conversions of float16 against NumPy's."""

import numpy as np
import pytest

from samewise.core.columns.numbers import log_counts
from samewise.core.halves import halved, singles, tabled
from samewise.core.vector_kernels import HalfRows, swap_with_next

EVERY = np.arange(2**16, dtype=np.uint16).view(np.float16)
FINITE = EVERY[np.isfinite(EVERY)]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.filterwarnings("ignore:overflow")
def test_halving_rounds_as_numpy_does_on_and_beside_every_tie(kind):
    steps = np.append(np.sort(FINITE).astype(kind), kind(2**16))
    ties = (steps[1:] + steps[:-1]) / 2
    odd = np.array([np.inf, -np.inf, 1e30, -1e30, 1e-40, -0.0], kind)
    values = np.concatenate([steps, ties, np.nextafter(ties, kind(1e9)), np.nextafter(ties, kind(-1e9)), odd])
    assert halved(values).tobytes() == values.astype(np.float16).tobytes()
    assert np.isnan(halved(np.array([np.nan], kind))).all()


@pytest.mark.parametrize("kind", [bool, np.int8, np.int64, np.float16])
def test_any_kind_and_layout_is_halved(kind):
    values = np.arange(24).reshape(4, 6).astype(kind).T[::2]
    assert np.array_equal(halved(values), values.astype(np.float16))


def test_every_finite_half_is_widened_exactly():
    assert singles(FINITE).tobytes() == FINITE.astype(np.float32).tobytes()


@pytest.mark.parametrize("copies", [1, 3])
def test_a_table_gives_what_its_function_gives(copies):
    values = np.tile(FINITE, (copies, 1))
    assert np.array_equal(tabled(np.arcsinh, values), np.arcsinh(values.astype(np.float32)))
    counts = np.tile(np.array([0, 4, 1], np.float32), copies)
    assert np.array_equal(log_counts(counts), np.log1p(counts))


def test_rows_of_all_columns_of_the_kept_and_of_one_value_are_gathered_and_swapped():
    whole, own, same = FINITE[:9], FINITE[20:24], FINITE[30:31]
    kept = np.array([1, 2, 5, 8])
    found = HalfRows([row.view(np.uint16) for row in (whole, own, same)], kept).columns(1, 4)
    assert np.array_equal(found, [whole[[2, 5, 8]], own[1:], same.repeat(3)])
    expected = np.where([True, False, True], found[[0, 2, 1]], found)
    swap_with_next(found.view(np.uint32), np.array([1]), np.array([1, 0, 1], np.uint8))
    assert np.array_equal(found, expected)
