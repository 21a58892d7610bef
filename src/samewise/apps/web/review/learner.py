"""Learning in the background, so that nobody waits for it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from samewise.core.errors import InputError
from samewise.core.progress import Progress
from samewise.io.verdicts.journal import Journal

HEAD_START = 0.1  # seconds, for the requests that show the next pair
REST = 2  # times as long as the work took, which leaves the machine to its user
TURN = 0.0002  # seconds; a request waits this long for the interpreter after each of its calls into Polars


class Review(Protocol):
    """A desk of pairs or of clusters."""

    journal: Journal

    @property
    def jobs(self) -> tuple[Callable[[], None], ...]:
        """What follows a verdict: deciding again, and perhaps a slower kind of learning."""

    @property
    def warnings(self) -> tuple[str, ...]: ...

    def findings(self) -> list[str]:
        """What the verdicts have measured, for the terminal."""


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

    def attend(self, overview: dict[str, Any]) -> dict[str, Any]:
        """Catch up if the page's overview is behind, as after another process's verdict, and add any trouble to it."""
        if overview["behind"]:
            self.wake()
            overview["warnings"] += filter(None, [self.trouble])
        return overview

    @contextmanager
    def following(self, desk: Review) -> Iterator[None]:
        jobs = zip(self._calls, desk.jobs, (0, REST), strict=False)
        threads = [Thread(target=self._repeat, args=job, daemon=True) for job in jobs]
        usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(TURN)
        for thread in threads:
            thread.start()
        self.wake()
        try:
            with threadpool_limits(1, "blas"):  # its threads wait busily, and would take the cores from the browser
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
