import numpy as np
import polars as pl
import pytest
from synthetic import two_tables

from samewise.api.options import Options
from samewise.api.task import Task
from samewise.channels.comparing import DIFFERENT
from samewise.channels.disagreement import level_ratios


@pytest.mark.parametrize("usual_level", range(DIFFERENT + 1))
def test_worse_agreement_never_says_more_for_a_pair(usual_level):
    left, right = (side.with_columns(country=pl.lit("Norway")) for side in two_tables(range(60), range(60)))
    for comparison in Task.pose(left, right, Options()).run().scores.comparisons:
        *ratios, missing = level_ratios(comparison, np.full(500, usual_level, np.int8), np.ones(500))
        assert ratios == sorted(ratios, reverse=True)
        assert ratios[-1] <= missing == 0 <= ratios[0]
