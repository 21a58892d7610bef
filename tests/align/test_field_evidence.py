import numpy as np
import polars as pl
import pytest
from synthetic import two_tables, write_graphs

from samewise.compare.comparing import DIFFERENT, MISSING
from samewise.compare.disagreement import level_ratios, lookalikes
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task


@pytest.mark.parametrize("usual_level", range(DIFFERENT + 1))
def test_worse_agreement_never_says_more_for_a_pair(usual_level):
    left, right = (side.with_columns(country=pl.lit("Norway")) for side in two_tables(range(60), range(60)))
    for comparison in Task.pose(left, right, Options()).run().scores.comparisons:
        *ratios, missing = level_ratios(comparison, np.full(500, usual_level, np.int8), np.ones(500))
        assert ratios == sorted(ratios, reverse=True)
        assert ratios[-1] <= missing == 0 <= ratios[0]


@pytest.mark.parametrize(("names", "telltales"), [([0], [(0, 1)]), ([0, 1], [])], ids=["name and date", "two names"])
def test_a_graphs_name_that_differs_in_all_its_forms_makes_no_lookalike(names, telltales):
    """Of 300 matches, 50 differ on both fields, and so do 50 beaten rivals."""
    level = np.repeat(np.array([0, DIFFERENT], np.int8), [250, 100])
    beaten = np.arange(350) >= 300
    assert lookalikes([level, level], np.ones(350), 1.0 - beaten, beaten, names, in_tables=False)[1] == telltales


@pytest.mark.parametrize("in_tables", [True, False])
def test_a_missing_field_casts_doubt_in_tables_only(in_tables):
    first = np.repeat(np.array([0, DIFFERENT], np.int8), [250, 101])
    second = np.append(first[:-1], MISSING)
    beaten = np.arange(351) >= 300
    chance, _ = lookalikes([first, second], np.ones(351), 1.0 - beaten, beaten, [], in_tables=in_tables)
    assert (chance[-1] < 1) == in_tables


def test_a_graphs_name_is_compared_once(tmp_path):
    left, right = write_graphs(tmp_path, labelled=1)
    lines = right.read_text().splitlines()
    right.write_text("\n".join(lines + [line.replace("/label>", "/title>") for line in lines if "/label>" in line]))
    assert len(Task.pose(left, right, Options()).run().scores.comparisons) == 1
