"""Blocks of work as Ray's tasks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import deepcopy
from threading import Condition, get_ident
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from samewise.core.blocks import BLOCKS_PER_CORE, Part
from samewise.core.errors import InputError
from samewise.core.version import code_version

RETRIES = 5  # of a block whose worker or node has died
SECONDS_TO_NOTICE_CLOSING = 0.2
ONE_THREAD = dict.fromkeys(["SAMEWISE_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
SAME_EVERYWHERE = "Install the same samewise, with the same versions of its libraries, on every node."


class RayWorkers:
    """Once closed, it makes no call to Ray, which would answer one by starting a cluster with its own defaults.

    After an interrupt, other threads are still at work and would make such calls.
    """

    def __init__(self) -> None:
        self._task: Any = ray.remote(_run).options(
            max_retries=RETRIES, scheduling_strategy="SPREAD", runtime_env={"env_vars": ONE_THREAD}
        )
        self.cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        self._closed, self._changed = False, Condition()
        self._callers: set[int] = set()

    def map(self, function: Callable[..., Part], items: Sequence[Any], shared: Sequence[Any]) -> Iterator[Part]:
        with self._calling():
            job = ray.put((function, shared))
        pending: deque[ray.ObjectRef[Part]] = deque()
        for item in items:
            if len(pending) == BLOCKS_PER_CORE * self.cores:
                yield self._result(pending.popleft())
            with self._calling():
                pending.append(self._task.remote(code_version(), job, item))
        while pending:
            yield self._result(pending.popleft())

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: self._callers <= {get_ident()})

    def _result(self, task: ray.ObjectRef[Part]) -> Part:
        while True:
            with self._calling():
                if ray.wait([task], timeout=SECONDS_TO_NOTICE_CLOSING)[0]:
                    # Ray's arrays are read-only views of its store, which they would pin, and outlive.
                    return deepcopy(ray.get(task))

    @contextmanager
    def _calling(self) -> Iterator[None]:
        with self._changed:
            if self._closed:
                raise CancelledError
            self._callers.add(get_ident())
        try:
            yield
        except RayError as error:
            raise _fault(error) from error
        finally:
            with self._changed:
                self._callers.discard(get_ident())
                self._changed.notify_all()


def _run(version: str, job: tuple[Callable[..., Part], Sequence[Any]], item: Any) -> Part:
    if version != code_version():
        raise ImportError("a worker runs another version of samewise or of a library")
    function, shared = job
    return function(*shared, item)


def _fault(error: RayError) -> BaseException:
    cause = error.cause if isinstance(error, RayTaskError) else error
    if isinstance(cause, RayError | ImportError) or "ModuleNotFoundError" in str(error):
        remedy = f"{SAME_EVERYWHERE} If memory ran out, give each node fewer CPUs. With --work, a new run resumes."
        return InputError(f"Ray gave up on a block of work: {str(error).strip().splitlines()[-1]}", remedy)
    return cause
