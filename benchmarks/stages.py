"""Where the time of `samewise align` goes, beside the time of merely parsing its input.

python benchmarks/stages.py LEFT RIGHT [OPTIONS OF ALIGN]

A thread notes every few milliseconds which stage the main thread is in. Stages may overlap on other threads, so the
division is exact only with SAMEWISE_THREADS=1. The sources must be plain CSV or RDF.
"""

import csv
import sys
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType

from samewise.apps.cli import main as command

INTERVAL = 0.004
STAGES = {  # A moment counts for the first stage that has a file or a function of its own on the stack.
    "imports": ("<frozen importlib._bootstrap>",),
    "reading": ("readers/sources.py",),
    "writing": ("writers/__init__.py",),
    "evidence": ("Outcome.links", "explain/summary.py"),
    "deciding": ("explain/outcome.py",),
    "spelling values": ("Values.of",),
    "search": ("nearest_both_ways", "blocking/candidates.py"),
    "comparing": ("Model.compare", "FieldLevels.of"),
    "scoring": ("Model.score", "score/candidates.py"),
    "structure and traits": ("compare/structure.py", "profile/edges.py", "compare/traits.py"),
    "tokens and vectors": ("score/rounds.py", "profile/bags.py"),
    "the rest": ("",),
}


def stage_of(frame: FrameType | None) -> str:
    places = []
    while frame:
        places += [frame.f_code.co_filename.replace("\\", "/"), frame.f_code.co_qualname]
        frame = frame.f_back
    return next(stage for stage, ends in STAGES.items() if any(place.endswith(ends) for place in places))


def sampled(arguments: list[str]) -> tuple[Counter[str], Counter[str]]:
    """Wall and CPU seconds of each stage."""
    wall, cpu, finished, main_thread = Counter(), Counter(), threading.Event(), threading.get_ident()

    def watch() -> None:
        before = time.perf_counter(), time.process_time()
        while not finished.wait(INTERVAL):
            stage, now = stage_of(sys._current_frames()[main_thread]), (time.perf_counter(), time.process_time())
            wall[stage] += now[0] - before[0]
            cpu[stage] += now[1] - before[1]
            before = now

    watcher = threading.Thread(target=watch)
    with TemporaryDirectory() as folder:
        sys.argv = ["samewise", "align", *arguments, "-o", f"{folder}/links.tsv"]
        watcher.start()
        try:
            with suppress(SystemExit):
                command()
        finally:
            finished.set()
            watcher.join()
        if not Path(folder, "links.tsv").exists():
            sys.exit("align failed")
    return wall, cpu


def parsing(paths: list[str]) -> float:
    """Seconds for Python's csv or for pyoxigraph to go through the files on one thread, keeping nothing."""
    import pyoxigraph

    start = time.perf_counter()
    for path in paths:
        if path.endswith(".csv"):
            with Path(path).open(newline="", encoding="utf-8") as file:
                deque(csv.reader(file), 0)
        else:
            deque(pyoxigraph.parse(path=path, lenient=True), 0)
    return time.perf_counter() - start


def main(arguments: list[str]) -> None:
    wall, cpu = sampled(arguments)
    total, parsed = wall.total(), parsing(arguments[:2])
    rows = [(stage, seconds, cpu[stage]) for stage, seconds in wall.most_common()] + [("all", total, cpu.total())]
    print("stage", "wall s", "share", "busy cores", sep="\t")
    for stage, seconds, busy in rows:
        print(stage, f"{seconds:.2f}", f"{seconds / total:.0%}", f"{busy / seconds:.1f}", sep="\t")
    print(f"Merely parsing takes {parsed:.3f} s, and the whole run {total / parsed:.1f} times that.")


if __name__ == "__main__":
    main(sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
