"""Drawing the training tasks of all sets, and comparing their pairs, in a process for each core."""

import os
import zlib
from collections import defaultdict
from dataclasses import replace
from multiprocessing import get_context

import numpy as np

from benchmarks.scorer.examples import Example, example_of
from benchmarks.scorer.sets import Labelled
from benchmarks.scorer.tasks import MOST_ROWS, Task, drawn, nearly_clean

TASKS = 70  # for each public set; each generated one gets GENERATED_TASKS
GENERATED_TASKS = 11
CLEAN_FOR_EACH = 6  # so many tasks come with one that has few duplicates
SHORT = 30  # rows; each generated set also gets as many tasks of this size at most


def examples_of(job: tuple[Labelled, int]) -> list[Example]:
    labelled, count = job
    chance = np.random.default_rng(zlib.crc32(labelled.name.encode()))
    if labelled.is_small:
        tasks = [drawn(labelled, chance, SHORT) for _ in range(-(-count * 2 // 3))]
        return [replace(example, is_small=True) for example in _examples(tasks, chance)]
    sizes = [MOST_ROWS] * count + [SHORT] * count * labelled.is_generated
    tasks = [drawn(labelled, chance, most_rows) for most_rows in sizes]
    tasks += [nearly_clean(labelled, chance) for _ in range(-(-count // CLEAN_FOR_EACH))]
    return _examples(tasks, chance)


def _examples(tasks: list[Task | None], chance: np.random.Generator) -> list[Example]:
    return [example for task in tasks if task and len((example := example_of(task, chance)).compared.pairs)]


def all_examples(sets: list[Labelled], tasks: int) -> list[Example]:
    parts = defaultdict(int)
    for labelled in sets:
        parts[labelled.name.partition("/")[0]] += 1
    counts = [
        -(-tasks * GENERATED_TASKS // TASKS) if each.is_generated else -(-tasks // parts[each.name.partition("/")[0]])
        for each in sets
    ]
    os.environ |= {"SAMEWISE_THREADS": "1", "POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with get_context("spawn").Pool() as pool:
        return [example for found in pool.imap(examples_of, zip(sets, counts, strict=True)) for example in found]
