import random
from contextlib import ExitStack

import pytest
from loopback import serving
from synthetic import people, table

from samewise.apps.web.review.app import review_app
from samewise.apps.web.review.desk import Desk
from samewise.apps.web.review.learner import Learner
from samewise.apps.web.review.sources import Sources
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task


@pytest.fixture(scope="session")
def namesakes():
    """Two tables in which nothing tells R0 from R1, R2 from R3, and so on up to R39."""
    records = people(100)
    for n in range(0, 40, 2):
        records[n + 1] = records[n]
    lefts = [n + random.Random(n).randrange(2) for n in range(0, 40, 2)] + list(range(40, 100))
    return table(records, lefts, "L"), table(records, range(100), "R")


@pytest.fixture
def decisions(tmp_path):
    return tmp_path / "decisions.tsv"


@pytest.fixture
def desk_for(decisions):
    def desk_for(left, right, sample=None, **options):
        journal = Journal(decisions)
        return Desk(Sources(Task.pose(left, right, Options(**options)), journal.verdicts()), journal, sample)

    return desk_for


@pytest.fixture
def serve():
    """Give a desk's address, with the learning running behind it."""
    with ExitStack() as stack:

        def serve(desk, **options):
            stack.enter_context((learner := Learner()).following(desk))
            return stack.enter_context(serving(review_app(desk, learner), **options))

        yield serve
