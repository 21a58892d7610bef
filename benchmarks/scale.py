"""Time, memory and F1 on generated people, in memory and beyond it.

python benchmarks/scale.py COMMAND ROWS MEMORY...      `dedupe`, `align` or `resolve`, once under each budget
python benchmarks/scale.py ray ROWS MEMORY             `dedupe` on two nodes, and the driver's share of the CPU time

MEMORY is a value of SAMEWISE_MEMORY, or '' for the machine's. The sources are CSV files.
`resolve` gets the rows dealt to three sources. `align` gets one record each of four in five people on either side.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import people
import polars as pl
import psutil
from two_nodes import two_nodes

RECORDS_OF_A_PERSON = 10


def written(command: str, count: int, folder: Path) -> list[Path]:
    """The sources, beside `clusters.tsv`."""
    people.write(count * RECORDS_OF_A_PERSON * 5 // 8 if command == "align" else count, folder)
    if command == "dedupe":
        return [folder / "records.csv"]
    rows, sources = pl.scan_csv(folder / "records.csv", infer_schema=False), []
    truth = pl.read_csv(folder / "clusters.tsv", separator="\t", schema_overrides={"id": pl.String})
    for place in range(2 if command == "align" else 3):
        is_chosen = (pl.int_range(pl.len()).over("cluster") == place) & (pl.col("cluster") % 5 != place)
        own = truth.filter(is_chosen) if command == "align" else truth.gather_every(3, place)
        sources.append(folder / f"source{place}.csv")
        rows.join(own.lazy(), on="id", how="semi").sink_csv(sources[-1])
    return sources


def f1(command: str, folder: Path) -> float:
    """Of pairs."""
    truth = pl.read_csv(folder / "clusters.tsv", separator="\t", schema_overrides={"id": pl.String})
    found = pl.scan_parquet(folder / "found.parquet")
    if command == "align":
        links = found.filter(decision="match").select(pl.col("left", "right").replace_strict(*truth)).collect()
        sides = (pl.read_csv(folder / f"source{n}.csv", infer_schema=False).join(truth, on="id") for n in (0, 1))
        true = len(set.intersection(*(set(side["cluster"]) for side in sides)))
        return 2 * (links["left"] == links["right"]).sum() / (links.height + true)
    both = found.select("id", made="cluster" if command == "dedupe" else "entity").collect().join(truth, on="id")
    sizes = (both.group_by(by).len()["len"].cast(pl.Int64) for by in ("made", "cluster", ["made", "cluster"]))
    made, true, right = ((size * (size - 1)).sum() for size in sizes)
    return 2 * right / (made + true)


def measured(
    command: str, sources: list[Path], memory: str, *options: str, meanwhile: Callable[[], None] = lambda: None
) -> float:
    """Prints a line, and returns the CPU seconds."""
    folder, start, disk = sources[0].parent, time.perf_counter(), 0
    arguments = [sys.executable, "-m", "samewise", command, *sources, "-o", folder / "found.parquet", *options]
    with TemporaryDirectory(dir=folder) as own:
        run = subprocess.Popen(arguments, env=os.environ | {"SAMEWISE_MEMORY": memory, "TMPDIR": own})
        while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
            with suppress(OSError):
                disk = max(disk, sum(file.stat().st_size for file in Path(own).glob("*/*")))
            meanwhile()
            time.sleep(0.5)
    run.returncode, usage = ended[1:]
    assert run.returncode == 0
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{command} under {memory}: {seconds:,.0f} CPU s, {time.perf_counter() - start:,.0f} s, "
        f"{usage.ru_maxrss / 1e6 * 1.024:.2f} GB of memory, {disk / 1e9:.2f} GB of disk, F1 {f1(command, folder):.4f}",
        flush=True,
    )
    return seconds


def on_ray(sources: list[Path], memory: str) -> None:
    """Workers end with the run, so their times are noted as it goes. Ray's own processes are left out."""
    seconds: dict[psutil.Process, float] = {}

    def note() -> None:
        for process in psutil.Process(top).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process in seconds or "Map" in "".join(process.cmdline()[:1]):
                    seconds[process] = sum(process.cpu_times()[:2])

    with two_nodes() as (address, top):
        driver = measured("dedupe", sources, memory, "--ray", address, meanwhile=note)
    workers = sum(seconds.values())
    print(f"{len(seconds)} workers took {workers:,.0f} CPU s, so the driver did {driver / (driver + workers):.1%}.")


def main(command: str, count: str, *budgets: str) -> None:
    with TemporaryDirectory() as folder:
        sources = written("dedupe" if command == "ray" else command, int(count), Path(folder))
        for memory in budgets:
            on_ray(sources, memory) if command == "ray" else measured(command, sources, memory)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 3 else sys.exit(__doc__)
