"""Learning in the background, so that nobody waits for it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic

from samewise.apps.web.review.desk import Desk
from samewise.core.errors import InputError
from samewise.core.progress import Progress

HEAD_START = 0.1  # seconds, for the requests that show the next pair
REST = 2  # times as long as the work took, which leaves the machine to its user
TURN = 0.0002  # seconds; a request waits this long for the interpreter after each of its calls into Polars


class _Stopped(Exception):
    pass


class Learner:
    """One thread decides again after each verdict. Another runs the method again, with the verdicts as anchors."""

    def __init__(self) -> None:
        self.trouble: str | None = None
        self._stopped, self._calls = Event(), (Event(), Event())

    def stoppable(self, progress: Progress) -> Progress:
        """A method reports its progress between steps, which is where it can be broken off."""

        def report(stage: str, done: int, total: int) -> None:
            if self._stopped.is_set():
                raise _Stopped
            progress(stage, done, total)

        return report

    def wake(self) -> None:
        for call in self._calls:
            call.set()

    @contextmanager
    def following(self, desk: Desk) -> Iterator[None]:
        jobs = zip(self._calls, (desk.catch_up, desk.relearn), (0, REST), strict=True)
        threads = [Thread(target=self._repeat, args=job, daemon=True) for job in jobs]
        usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(TURN)
        for thread in threads:
            thread.start()
        self.wake()
        try:
            yield
        finally:
            self._stopped.set()
            self.wake()
            for thread in threads:
                thread.join()
            sys.setswitchinterval(usual_turn)

    def _repeat(self, call: Event, work: Callable[[], None], rest: float) -> None:
        while call.wait() and not self._stopped.wait(HEAD_START):
            call.clear()
            start = monotonic()
            try:
                work()
                self.trouble = None
            except InputError as error:  # somebody has edited the file
                self.trouble = str(error)
            except _Stopped:
                return
            if self._stopped.wait(rest * (monotonic() - start)):
                return
