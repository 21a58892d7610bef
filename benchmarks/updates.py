"""What updating a store costs, and whether a killed update loses anything. The people are generated.

python benchmarks/updates.py cost RECORDS        a first run, ten updates of 1% each, and a fresh run on all
python benchmarks/updates.py kills RECORDS N     an update that is killed at N random moments
"""

import hashlib
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from faker.providers.address.en_US import Provider as Addresses
from faker.providers.person.en_US import Provider as People

UPDATES, SHARE = 10, 0.01
HEADERS = {
    "crm": ["name", "street", "town", "postcode", "born", "phone"],
    "billing": ["Customer", "Address", "City", "ZIP", "DOB", None],
    "support": ["f1", "f2", None, "f3", None, "f4"],
}
COVER = {"crm": 0.8, "billing": 0.6, "support": 0.4}  # of the people
REPEATED = 0.1  # of the records of `support`
HOUSEHOLD, MISSING, SLIPPED, MOVED = 0.25, 0.08, 0.12, 0.06


def generated(count: int) -> pl.DataFrame:
    """Rows in random order, with their `source` and true `person`. Names are as common as in the United States."""
    chance = random.Random(0)
    given, surnames = (
        (list(names), list(accumulate(names.values()))) for names in (People.first_names, People.last_names)
    )

    def pick(names: tuple[list[str], list[float]]) -> str:
        return chance.choices(names[0], cum_weights=names[1])[0]

    towns = [pick(surnames) + chance.choice(Addresses.city_suffixes) for _ in range(count // 200 + 20)]

    def home() -> list[str]:
        town = chance.randrange(len(towns))
        street = f"{chance.randrange(1, 400)} {chance.choice(surnames[0])} {chance.choice(Addresses.street_suffixes)}"
        return [street, towns[town], str(10000 + 7 * town + chance.randrange(5))]

    def written(text: str) -> str | None:
        at, signs = chance.randrange(len(text)), "0123456789" if text[-1].isdigit() else "aeinorst"
        slipped = text[:at] + chance.choice(signs) + text[at + 1 :] if text[at].isalnum() else text
        return chance.choices([None, slipped, text], [MISSING, SLIPPED, 1 - MISSING - SLIPPED])[0]

    rows, person = [], 0
    while len(rows) < count:
        if not person or chance.random() > HOUSEHOLD:
            surname, address = pick(surnames), home()
        person += 1
        name, phone = f"{pick(given)} {surname}", f"{chance.randrange(200, 999)}-{chance.randrange(10**6, 10**7)}"
        born = f"{chance.randrange(1940, 2006)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}"
        sources = [source for source, cover in COVER.items() if chance.random() < cover]
        for source in sources + ["support"] * ("support" in sources and chance.random() < REPEATED):
            cells = name, *(home() if chance.random() < MOVED else address), born, phone
            rows.append((source, person, *map(written, cells)))
    chance.shuffle(rows)
    frame = pl.DataFrame(rows[:count], ["source", "person", *HEADERS["crm"]], orient="row", infer_schema_length=None)
    return frame.with_columns(id="r" + pl.int_range(pl.len()).cast(pl.String))


def files_of(rows: pl.DataFrame, folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    for source, header in HEADERS.items():
        columns = (pl.col(own).alias(name) for own, name in zip(HEADERS["crm"], header, strict=True) if name)
        rows.filter(source=source).select("id", *columns).write_csv(folder / f"{source}.csv")
    return [folder / f"{source}.csv" for source in HEADERS]


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "samewise", "resolve", *map(str, arguments)]


def timed(*arguments: object) -> tuple[float, float]:
    """CPU and wall seconds of the whole command."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command(*arguments), check=True, stderr=subprocess.PIPE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def pair_f1(found: Path, rows: pl.DataFrame) -> float:
    both = pl.read_parquet(found).join(rows.select("id", "person"), on="id")
    sizes = (both.group_by(by).len()["len"].cast(pl.Int64) for by in ("entity", "person", ["entity", "person"]))
    made, true, right = ((size * (size - 1)).sum() for size in sizes)
    return 2 * right / (made + true)


def cost(folder: Path, count: int) -> None:
    step, found = int(count * SHARE), folder / "found.parquet"
    rows, kept = generated(count + UPDATES * step), ("--store", folder / "store", "-o", found)
    first, wall = timed(*files_of(rows[:count], folder / "files"), *kept)
    size = (folder / "store/store.sqlite").stat().st_size / 1e6
    print(f"first run  {first:7.1f} CPU s {wall:7.1f} s   F1 {pair_f1(found, rows):.4f}   {size:,.0f} MB", flush=True)
    start = pl.read_parquet(found)
    for week in range(UPDATES):
        cpu, wall = timed(*files_of(rows.slice(count + week * step, step), folder / "files"), "--append", *kept)
        print(f"update {week + 1:<4}{cpu:7.1f} CPU s {wall:7.1f} s   {cpu / first:.1%} of the first run", flush=True)
    both = start.join(pl.read_parquet(found), on="id")
    print(f"updated    F1 {pair_f1(found, rows):.4f}, ids kept {(both['entity'] == both['entity_right']).mean():.4f}")
    timed(*files_of(rows, folder / "files"), "-o", found)
    print(f"fresh run  F1 {pair_f1(found, rows):.4f}")


def digest(store: Path) -> str:
    with closing(sqlite3.connect(store / "store.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return hashlib.sha256("\n".join(sorted(database.iterdump())).encode()).hexdigest()


def kills(folder: Path, count: int, trials: int) -> None:
    """Half of the kills fall anywhere in the run, and half in its short last part, after it has begun to write."""
    rows, (first, store) = generated(count + count // 10), (folder / "first", folder / "store")
    timed(*files_of(rows[:count], folder / "files"), "--store", first, "-o", folder / "found.tsv")
    update = *files_of(rows[count // 20 :], folder / "files"), "--store", store, "-o", folder / "found.tsv"
    log, chance, seen = store / "store.sqlite-wal", random.Random(0), {"before": 0, "after": 0, "lost": 0}

    def begun(*, until_it_writes: bool) -> subprocess.Popen:
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(first, store)
        process = subprocess.Popen(command(*update), stderr=subprocess.DEVNULL)
        while until_it_writes and process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.001)
        return process

    start, process = time.perf_counter(), begun(until_it_writes=True)
    writes = time.perf_counter()
    assert process.wait() == 0
    spans, states = (
        (time.perf_counter() - start, time.perf_counter() - writes),
        {digest(first): "before", digest(store): "after"},
    )
    half_written = 0
    while sum(seen.values()) < trials:
        late = sum(seen.values()) % 2
        process = begun(until_it_writes=bool(late))
        time.sleep(spans[late] * chance.random() ** (4 if late else 1))  # the writing comes first in that part
        process.kill()
        if process.wait() == 0:
            continue  # it had ended
        has_written = log.exists() and log.stat().st_size
        state = states.get(digest(store), "lost")
        half_written += bool(has_written and state == "before")
        timed(*update)
        seen[state if states.get(digest(store)) == "after" else "lost"] += 1
    print(f"{trials} kills left the state before the update {seen['before']} times, and that after it {seen['after']}.")
    print(f"Of the former, {half_written} came after it had begun to write.")
    print(f"Another state, or another result of the next run: {seen['lost']} times.")
    sys.exit(bool(seen["lost"]))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        {"cost": cost, "kills": kills}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
