from threading import Event, current_thread

import pytest

from samewise.core.blocks import both, each, over_blocks


@pytest.fixture(autouse=True)
def threads(monkeypatch):
    monkeypatch.setenv("SAMEWISE_THREADS", "3")


@pytest.mark.parametrize("count", [0, 1, 512, 513, 20_000])
def test_blocks_cover_every_item_once_and_in_order(count):
    parts = over_blocks(range, count)
    assert parts
    assert [item for part in parts for item in part] == list(range(count))


def test_calls_within_calls_do_not_wait_for_each_other():
    table = each(lambda row: each(lambda column: row * column, range(20)), range(20))
    assert table == [[row * column for column in range(20)] for row in range(20)]


def test_the_fault_of_the_first_item_is_raised_though_another_comes_sooner():
    second_failed = Event()

    def fail(item):
        if item == "first":
            assert second_failed.wait(60)
        second_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="first"):
        each(fail, ["first", "second"])


def test_the_first_of_two_jobs_stays_in_the_thread_that_an_interrupt_reaches():
    second_ran = Event()

    def first():
        assert second_ran.wait(60)
        return current_thread()

    assert both(first, second_ran.set) == (current_thread(), None)
