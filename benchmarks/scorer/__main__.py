"""Fit the bundled scorer from a folder of labelled data: python -m benchmarks.scorer DATA [--held-out DIR]

With --held-out, DIR also gets a scorer for each data set that was fitted without the set and its relatives, to be
named in SAMEWISE_SCORER. It needs the extra `dev`.
"""

import argparse
import json
from pathlib import Path

from benchmarks.scorer.drawing import TASKS, all_examples
from benchmarks.scorer.generated import generated_sets
from benchmarks.scorer.passes import Fitting, Unseen, shifts
from benchmarks.scorer.sets import Labelled, labelled_sets
from samewise.score.scorer import BUNDLED

FOLDS = 7


def folds_of(sets: list[Labelled]) -> dict[str, int]:
    """A family of public sets stays together. Generated sets that have no such family are spread over all folds."""
    families = sorted({each.family for each in sets if not each.is_generated})
    return {
        each.name: (families.index(each.family) if each.family in families else number) % FOLDS
        for number, each in enumerate(sets)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=BUNDLED)
    parser.add_argument("--held-out", type=Path)
    parser.add_argument("--tasks", type=int, default=TASKS)
    options = parser.parse_args()
    sets = [*labelled_sets(options.data), *generated_sets()]
    folds, examples = folds_of(sets), all_examples(sets, options.tasks)
    fitting = Fitting(examples, [folds[example.name] for example in examples])
    print(f"{len(examples):,} tasks with {sum(len(each.compared.pairs) for each in examples):,} pairs", flush=True)
    held_out = [fitting.scorer(without=fold) for fold in range(FOLDS)]
    unseen = [fitting.unseen(scorer, fold) for fold, scorer in enumerate(held_out)]
    write(options.output, fitting.scorer(), unseen)
    for each in sets if options.held_out else ():
        if not each.is_generated:
            fold = folds[each.name]
            write(
                options.held_out / f"{each.name.partition('/')[0]}.json",
                held_out[fold],
                unseen[:fold] + unseen[fold + 1 :],
            )


def write(path: Path, scorer: dict, unseen: list[list[Unseen]]) -> None:
    whole = scorer | {"shifts": shifts([task for fold in unseen for task in fold])}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(whole, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
