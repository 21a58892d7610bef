"""Pieces of work as the rows of a dataset, which Ray Data maps. One whose worker or node dies runs again."""

from __future__ import annotations

import logging
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import ray
import ray.cloudpickle
import ray.data
from ray.exceptions import RayError

from samewise.core.blocks import Part
from samewise.core.errors import InputError
from samewise.core.version import code_version

ONE_THREAD = dict.fromkeys(["SAMEWISE_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
REMEDY = "Install the same samewise, with the same versions of its libraries, on every node."
_dumps: Callable[[Any], bytes] = ray.cloudpickle.dumps


class RayWorkers:
    def map(self, function: Callable[..., Part], items: Sequence[Any], shared: Sequence[Any]) -> Iterator[Part]:
        rows = [{"place": place, "item": _dumps(item)} for place, item in enumerate(items)]
        variables = ONE_THREAD | {"SAMEWISE_SCORER": os.environ.get("SAMEWISE_SCORER", "")}
        done: dict[int, bytes] = {}
        with ExitStack() as stack:
            logger = logging.getLogger("ray.data")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
            dataset.context.enable_progress_bars = False
            run = partial(_run, code_version(), ray.put((function, shared)))
            mapped = dataset.map(run, runtime_env={"env_vars": variables})
            results: Any = iter(mapped.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow"))
            stack.callback(results.close)
            for place in range(len(rows)):
                try:
                    while place not in done:
                        done |= {row["place"]: row["result"] for row in next(results).to_pylist()}
                except RayError as error:
                    cause = f"Ray gave up on a piece of work: {str(error).strip().splitlines()[-1]}"
                    raise InputError(cause, REMEDY) from error
                if isinstance(result := pickle.loads(done.pop(place)), Exception):
                    raise result
                yield result


def _run(version: str, job: ray.ObjectRef[Any], row: dict[str, Any]) -> dict[str, Any]:
    """A fault comes back as a result, to be raised as it would have been on the driver."""
    try:
        if version != code_version():
            raise InputError("a worker runs another version of samewise or of a library", REMEDY)
        function, shared = ray.get(job)
        result = function(*shared, pickle.loads(row["item"]))
    except Exception as error:
        result = error
    return {"place": row["place"], "result": _dumps(result)}
