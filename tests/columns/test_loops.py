"""Small compiled loops against NumPy and SciPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.core.columns.texts import numbered_runs
from samewise.core.pair_kernels import components
from samewise.core.vector_kernels import whole_numbers


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19))))
def test_a_component_is_known_by_its_first_item(pairs):
    left, right = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
    parts = connected_components(coo_array((np.ones(len(pairs)), (left, right)), (20, 20)), directed=False)[1].tolist()
    assert components(left, right, 20).tolist() == [parts.index(part) for part in parts]


@given(st.lists(st.lists(st.integers(0, 2), max_size=2)))
def test_equal_runs_have_one_number(runs):
    column, lengths = np.array([item for run in runs for item in run], np.int32), np.array(list(map(len, runs)), int)
    distinct = list(dict.fromkeys(map(tuple, runs)))
    assert numbered_runs(column, lengths).tolist() == [distinct.index(tuple(run)) for run in runs]


def test_whole_numbers_round_halves_to_even_and_keep_their_bounds():
    values = np.arange(-150, 150, dtype=np.float32).reshape(3, -1) / 4
    values[0, :2] = -1e30, 1e30
    rows, lines = np.array([1, 0, 2, 1]), np.array([[0, 1, 2, 3], [1, 0.5, 0.25, 2], [0, 0, 1, 1]], np.float32)
    expected = np.rint(((values[rows] - lines[0, :, None]) * lines[1, :, None] + lines[2, :, None]).clip(-16, 9))
    assert np.array_equal(whole_numbers(values, rows, lines, -16, 9), expected)
