"""What hubs cost: `align` on input in which everything shares something, beside ordinary input of the same size.

python benchmarks/hubs.py [ENTITIES] [--only WORD]

The input is synthetic. A time covers reading, matching and writing ten rows an entity. It leaves out the imports, which
would make the ratios look smaller.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import samewise

SYLLABLES = np.array([a + b for a in "bdfghklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "el", "or")])
STOCKS = {"name": 1, "street": 0.2, "town": 0.01, "employer": 0.05}  # distinct values for each entity
RELATIONS = 4

Columns = dict[str, np.ndarray]
"""A value, or the number of a neighbour, for each entity."""


def ordinary(count: int, relations: int) -> Columns:
    chance = np.random.default_rng(0)

    def texts(share: float) -> np.ndarray:
        parts = chance.choice(SYLLABLES, (int(share * count) + 1, 5))
        stock = np.array([f"{a}{b} {c}{d}{e}" for a, b, c, d, e in parts])
        return stock[:count] if share == 1 else chance.choice(stock, count)

    values = {name: texts(share) for name, share in STOCKS.items()}
    return values | {f"relation{n}": chance.integers(count, size=count) for n in range(relations)}


def shared(*names: str) -> Callable[[Columns], Columns]:
    return lambda columns: columns | {name: np.full_like(columns[name], columns[name][0]) for name in names}


def nearly_equal(columns: Columns) -> Columns:
    """One row over and over, with one letter changed in each."""
    equal, chance = shared(*STOCKS)(columns), np.random.default_rng(0)
    changed = chance.choice(list(STOCKS), len(columns["name"]))
    return {name: slipped(values, changed == name, chance) for name, values in equal.items()}


def numbered(columns: Columns) -> Columns:
    """One row over and over, with a running number in its name."""
    equal = shared(*STOCKS)(columns)
    return equal | {"name": np.array([f"{name} {n}" for n, name in enumerate(equal["name"])])}


CASES: dict[str, dict[str, Callable[[Columns], Columns]]] = {
    "table": {
        "ordinary": dict,
        "one town for all": shared("town"),
        "one name for all": shared("name"),
        "equal but for a letter": nearly_equal,
        "equal but for a number": numbered,
        "equal rows": shared(*STOCKS),
    },
    "graph": {
        "ordinary": dict,
        "one town for all": shared("town"),
        "one neighbour for all": shared("relation0"),
        "that neighbour alone": shared(*(f"relation{n}" for n in range(RELATIONS))),
        "one neighbour, equal values": shared("relation0", *STOCKS),
    },
}


def slipped(values: np.ndarray, chosen: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    values = values.copy()
    for row in np.flatnonzero(chosen):
        at = chance.integers(len(values[row]))
        values[row] = values[row][:at] + chr(ord("a") + chance.integers(26)) + values[row][at + 1 :]
    return values


def written(columns: Columns, side: int, kind: str, folder: Path) -> Path:
    """Each side has ids of its own, and a slip in a third of the names if those all differ."""
    chance, names = np.random.default_rng(side), columns["name"]
    if side and len(set(names)) > len(names) / 2:
        columns = columns | {"name": slipped(names, chance.random(len(names)) < 1 / 3, chance)}
    ids = np.array([f"urn:side{side}:{n}" for n in chance.permutation(len(names))])
    path = folder / f"{side}.{'csv' if kind == 'table' else 'nt'}"
    if kind == "table":
        pl.DataFrame({"id": ids, **columns}).write_csv(path)
    else:
        path.write_text("".join(triples(ids, columns)))
    return path


def triples(ids: np.ndarray, columns: Columns) -> Iterator[str]:
    for name, column in columns.items():
        objects = [f'"{value}"' for value in column] if name in STOCKS else [f"<{other}>" for other in ids[column]]
        yield from (f"<{entity}> <urn:p:{name}> {term} .\n" for entity, term in zip(ids, objects, strict=True))


def cost(columns: Columns, kind: str) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and matches."""
    with TemporaryDirectory() as folder:
        files = [written(columns, side, kind, Path(folder)) for side in (0, 1)]
        wall, cpu = time.perf_counter(), time.process_time()
        result = samewise.align(*files, top=10)
        result.write(Path(folder, "links.tsv"))
        return time.perf_counter() - wall, time.process_time() - cpu, result.matches.height


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("entities", type=int, nargs="?", default=50_000, help="on each side")
    parser.add_argument("--only", default="", metavar="WORD", help="the cases with this word in their name")
    asked = parser.parse_args()
    print("input", "case", "matches", "wall s", "ratio", "CPU s", "ratio", sep="\t")
    for kind, cases in CASES.items():
        relations = RELATIONS if kind == "graph" else 0
        cost(ordinary(500, relations), kind)  # imports
        columns, usual = ordinary(asked.entities, relations), None
        chosen = [name for name in cases if asked.only in f"{kind} {name}"]
        for name in dict.fromkeys(["ordinary", *chosen] if chosen else []):
            *seconds, matches = cost(cases[name](columns), kind)
            usual = usual or seconds
            figures = (f"{own:.2f}\t{own / base:.2f}" for own, base in zip(seconds, usual, strict=True))
            print(kind, name, matches, *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
