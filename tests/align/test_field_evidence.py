import numpy as np
import polars as pl
import pytest
from synthetic import two_tables

from samewise.api.options import Options
from samewise.api.task import Task
from samewise.channels.comparing import DIFFERENT
from samewise.channels.disagreement import level_ratios, lookalikes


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
