"""Measure what stays on the driver under --ray, and what --work costs and saves. It needs no Ray.

python benchmarks/driver.py share LEFT RIGHT        CPU time inside and outside the blocks, their traffic, and memory
python benchmarks/driver.py reports FILE CATALOG    the same for `cve match`
python benchmarks/driver.py resume LEFT RIGHT       CPU time of a plain run, one with --work, and resumed ones
"""

from __future__ import annotations

import os
import pickle
import resource
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

os.environ.update(dict.fromkeys(["SAMEWISE_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

from samewise import align, read_graph
from samewise.core.blocks import current_workers
from samewise.vulns import match

INTERRUPTED_ROUND = 3


class Tally:
    """Runs the blocks here, and counts what a cluster would have been given."""

    cores = 8

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self.calls = self.sent = self.returned = 0

    def map(self, function: Callable[..., Any], items: Sequence[Any], shared: Sequence[Any]) -> Iterator[Any]:
        start, outer = process_time(), current_workers.set(None)
        parts = [function(*shared, item) for item in items]
        current_workers.reset(outer)
        self.seconds[(shared[0] if shared and callable(shared[0]) else function).__name__] += process_time() - start
        self.calls += 1
        self.sent += size((shared, items))
        self.returned += size(parts)
        return iter(parts)


def size(value: Any) -> int:
    buffers: list[pickle.PickleBuffer] = []
    return len(pickle.dumps(value, 5, buffer_callback=buffers.append)) + sum(part.raw().nbytes for part in buffers)


def share(left: str, right: str) -> int:
    graphs = read_graph(left), read_graph(right)
    align(*graphs)
    return sum(map(len, graphs))


def reports(path: str, catalog: str) -> int:
    return match(path, catalog).links["left"].n_unique()


def tallied(job: Callable[..., int], *arguments: str) -> None:
    current_workers.set(tally := Tally())
    start = process_time()
    entities = job(*arguments)
    total = process_time() - start
    rows = {"all": total, "driver": total - tally.seconds.total(), **tally.seconds}
    for name, seconds in rows.items():
        print(f"{name:20}{seconds:8.1f} s{seconds / total:6.0%}{seconds / entities * 1e6:8.1f} µs an entity")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    for name, count in {"peak memory": peak, "sent to each node": tally.sent, "returned": tally.returned}.items():
        print(f"{name:20}{count / 1e6:8.0f} MB{count / entities / 1000:13.1f} kB an entity")
    print(f"{entities:,} entities, {tally.calls} calls")


def resume(left: str, right: str) -> None:
    def interrupt(stage: str, done: int, total: int) -> None:
        if (stage, done) == ("Matching", INTERRUPTED_ROUND):
            raise KeyboardInterrupt

    def timed(name: str, **options: Any) -> None:
        start = process_time()
        with suppress(KeyboardInterrupt):
            align(left, right, **options)
        print(f"{name:24}{process_time() - start:8.1f} s")

    with TemporaryDirectory() as work:
        timed("plain")
        timed(f"{INTERRUPTED_ROUND} rounds with --work", work=work, progress=interrupt)
        timed("resumed", work=work)
        timed("once more", work=work)
        print(f"{sum(path.stat().st_size for path in Path(work).iterdir()) / 1e6:,.0f} MB on disk")


if __name__ == "__main__":
    jobs = {"share": partial(tallied, share), "reports": partial(tallied, reports), "resume": resume}
    jobs[sys.argv[1]](*sys.argv[2:])
