"""Blocks of work as Ray's tasks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from samewise.errors import InputError
from samewise.scale.version import code_version
from samewise.search.blocks import Part

RETRIES = 5  # of a block whose worker or node has died
ONE_THREAD = dict.fromkeys(["SAMEWISE_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
SAME_EVERYWHERE = "Install the same samewise, with the same versions of its libraries, on every node."


class RayWorkers:
    def __init__(self) -> None:
        self._task: Any = ray.remote(_run).options(
            max_retries=RETRIES, scheduling_strategy="SPREAD", runtime_env={"env_vars": ONE_THREAD}
        )
        self.cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def map(self, function: Callable[..., Part], items: Sequence[Any], shared: Sequence[Any]) -> Iterator[Part]:
        pending: deque[ray.ObjectRef[Part]] = deque()
        try:
            job = ray.put((function, shared))
            pending.extend(self._task.remote(code_version(), job, item) for item in items)
            while pending:
                # Ray's arrays are read-only views of its store, which they would pin, and outlive.
                yield deepcopy(ray.get(pending.popleft()))
        except RayError as error:
            raise _fault(error) from error
        finally:
            for task in pending:
                ray.cancel(task)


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
