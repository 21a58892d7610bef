"""`samewise split`: the regular or the hard split of any gold links, and how far their names give them away."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samewise.core.dense import Embedding
from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import Mask, Pairs
from samewise.core.progress import Progress
from samewise.explain.evaluation.ranking import pool_ranks
from samewise.explain.evaluation.splits import Split, hard_split, regular_split
from samewise.io.readers import read_links
from samewise.io.writers.tables import write_table
from samewise.papers.reproduce.folders import make_folder
from samewise.papers.reproduce.links import listed_links, numbered_links
from samewise.pipeline.methods import require_neural
from samewise.profile.labels import labels_of

FILES = {"train": "seeds.tsv", "valid": "valid.tsv", "test": "test.tsv"}


@dataclass(frozen=True)
class SplitOptions:
    hard: bool
    train: float
    valid: float
    seed: int
    encoder: str | None
    device: str | None
    encoding: str | None

    def __post_init__(self) -> None:
        if not (self.train >= 0 and self.valid >= 0 and self.train + self.valid < 1):
            cause = f"--train {self.train:g} and --valid {self.valid:g} are not shares that leave some links to test"
            raise InputError(cause, "Give two numbers from 0 whose sum is under 1, such as 0.3 and 0.1.")
        if self.encodes:
            require_neural("comparing names by NameBERT (--hard, --encoder)")

    @property
    def encodes(self) -> bool:
        return self.hard or self.encoder is not None


def split_links(left: Graph, right: Graph, gold: Path, folder: Path, options: SplitOptions, progress: Progress) -> str:
    """Writes the three files to `folder`, and returns a table of their sizes and name bias."""
    links = _gold(left, right, gold, options.encoding)
    make_folder(folder)
    names = _namebert(left, right, links, options, progress) if options.encodes else None
    shares = options.train, options.valid, options.seed
    split = hard_split(links, names, *shares) if names and options.hard else regular_split(links, *shares)
    _check_sizes(split, options, gold)
    for part, file in FILES.items():
        write_table(listed_links(getattr(split, part), left, right), folder / file)
    measures = {"equal_names": _equal_names(left, right)}
    if names:
        first = pool_ranks(names, links) == 1
        measures["namebert_hits1"] = lambda part: first[part.positions_in(links)]
    parts = {"all": links} | {file: getattr(split, part) for part, file in FILES.items()}
    rows = [
        [label, str(len(part)), *(f"{measure(part).mean():.3f}" if len(part) else "" for measure in measures.values())]
        for label, part in parts.items()
    ]
    return "".join("\t".join(row) + "\n" for row in (["part", "links", *measures], *rows))


def _gold(left: Graph, right: Graph, gold: Path, encoding: str | None) -> Pairs:
    links = read_links(gold, encoding=encoding, known=lambda name: name in left.ids or name in right.ids).drop_nulls(
        "right"
    )
    if "decision" in links.columns:
        links = links.filter(links["decision"].fill_null("match") == "match")
    return numbered_links(links, left, right, gold)


def _check_sizes(split: Split, options: SplitOptions, gold: Path) -> None:
    if not len(split.test) or (options.train and not len(split.train)):
        cause = "has too few separate links to split; those that share an entity stay together"
        raise InputError(cause, "Give more links, or other shares.", file=gold)


def _equal_names(left: Graph, right: Graph) -> Callable[[Pairs], Mask]:
    ours, theirs = (labels_of(graph).str.to_lowercase().str.strip_chars() for graph in (left, right))
    return lambda links: np.asarray((ours.gather(links.left) == theirs.gather(links.right)).fill_null(False))


def _namebert(left: Graph, right: Graph, links: Pairs, options: SplitOptions, progress: Progress) -> Embedding:
    from samewise.compare.encoder import TextEncoder
    from samewise.papers.methods.attrgnn.partition import partition
    from samewise.papers.methods.namebert import name_similarity
    from samewise.papers.methods.neural.devices import choose_device

    encoder = TextEncoder(options.encoder, choose_device(options.device), progress)
    return name_similarity(partition(left, right), encoder, links)
