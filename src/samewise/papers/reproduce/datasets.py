"""The published data sets for entity alignment, each with the split that comes with it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.explain.evaluation.splits import Split, hold_out, regular_split
from samewise.io.readers import read_graph
from samewise.io.readers.folders import Folder, side_codes
from samewise.papers.methods.neural.supervision import held_out_count
from samewise.papers.reproduce.folders import folders_under
from samewise.papers.reproduce.links import numbered_links
from samewise.profile.labels import IRI_NAME, described_values

LINK_FILES = ("entity_seeds.txt", "ent_links")


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    left: Graph
    right: Graph
    regular: Split
    named: bool  # false where the names are hidden
    attribute_graphs: tuple[Graph, Graph]  # for GCN-Align: also the attributes whose values are not in the data
    hard: Split | None = None  # the authors' own
    valid_trains: bool = False  # the regular split's validation links are among the paper's training links

    @property
    def links(self) -> Pairs:
        return self.regular.train.union(self.regular.valid, self.regular.test)


def find_datasets(root: Path) -> dict[str, Path]:
    """The data sets at or below `root`, by the names of their folders."""
    found: dict[str, Path] = {}
    for folder in sorted(folders_under(root)):
        if set(found.values()).isdisjoint(folder.parents) and Folder(folder, None).files.keys() & LINK_FILES:
            found.setdefault(folder.resolve().name, folder)
    if not found:
        cause = "holds no folder with entity_seeds.txt (AttrGNN's layout) or ent_links (OpenEA's)"
        raise InputError(cause, "docs/papers/attrgnn.md says where to get the data.", file=root)
    return found


def read_dataset(name: str, path: Path, *, original_names: bool = False) -> Dataset:
    folder = Folder(path, None)
    left, right = read_graph(path, side="left"), read_graph(path, side="right")
    if "ent_links" in folder.files:
        return _openea(name, folder, left, right)
    codes = side_codes(folder)
    left, right = (
        _with_values(graph, folder, code, original_names) for graph, code in zip((left, right), codes, strict=True)
    )
    listed = _listed_split(folder, "{}_entity_seeds.txt", left, right)
    regular = listed or _split_by_test_ids(folder, left, right)
    hard = _listed_split(_inner(path / "hard_split"), "{}_entity_seeds.txt", left, right)
    bare = _with_bare_attributes(left, folder, codes[0]), _with_bare_attributes(right, folder, codes[1])
    return Dataset(name, left, right, regular, True, bare, hard, valid_trains=listed is None)


def _inner(path: Path) -> Folder | None:
    return Folder(path, None) if path.is_dir() else None


def _links(folder: Folder, name: str, left: Graph, right: Graph) -> Pairs:
    return numbered_links(folder.read(name, "left", "right"), left, right, folder.files[name])


def _listed_split(folder: Folder | None, pattern: str, left: Graph, right: Graph) -> Split | None:
    names = [pattern.format(part) for part in ("train", "valid", "test")]
    if folder is None or not folder.files.keys() >= set(names):
        return None
    return Split(*(_links(folder, name, left, right) for name in names))


def _split_by_test_ids(folder: Folder, left: Graph, right: Graph) -> Split:
    """The authors validate on their test links. Here some of the training links are held out instead."""
    links = _links(folder, "entity_seeds.txt", left, right)
    if "test_sr_ids_30.txt" not in folder.files:
        return regular_split(links, 0.27, 0.03)
    tested = np.isin(links.left, left.positions(folder.read("test_sr_ids_30.txt", "id")["id"].str.strip_chars()))
    return Split(*hold_out(links[~tested], held_out_count(int(np.sum(~tested)))), links[tested])


def _openea(name: str, folder: Folder, left: Graph, right: Graph) -> Dataset:
    """Fold 1. Names count only where the IRIs of both sides spell them."""
    fold = _listed_split(_inner(Path(folder.path, "721_5fold", "1")), "{}_links", left, right)
    split = fold or regular_split(_links(folder, "ent_links", left, right), 0.2, 0.1)
    named = all((described_values(graph)["attribute"] == IRI_NAME).sum() > len(graph) / 2 for graph in (left, right))
    if not named:
        left, right = _anonymous(left, "1"), _anonymous(right, "2")
    return Dataset(name, left, right, split, named, (left, right))


def _anonymous(graph: Graph, side: str) -> Graph:
    return replace(graph, ids=pl.Series("id", [f"{side}{number:09}" for number in range(len(graph))]))


def _with_values(graph: Graph, folder: Folder, code: str, original_names: bool) -> Graph:
    """The authors' attribute triples name an entity by its IRI or its name, and may end in a datatype."""
    names = folder.read(f"id2entity_{code}.txt", "entity", "value", may_be_blank=True)
    if original_names:
        labels = names.drop_nulls().with_columns(attribute=pl.lit("label"))
        graph = _with_attributes(replace(graph, attributes=graph.attributes.clear()), labels)
    values = folder.read(f"atts_properties_{code}.txt", "name", "attribute", "value", may_be_blank=True).with_columns(
        pl.col("name").str.replace(r"^https?://[^/]*/resource/", "").str.replace_all("_", " "),
        pl.col("value").str.replace(r"\t.*", ""),
    )
    owners = names.select("entity", name=pl.col("value").str.replace_all("_", " "))
    return _with_attributes(graph, values.drop_nulls().join(owners, on="name"))


def _with_bare_attributes(graph: Graph, folder: Folder, code: str) -> Graph:
    """entity2att lists each entity's attributes without their values. It and attr2id open with a count."""
    if f"entity2att_{code}.txt" not in folder.files:
        return graph
    uses = folder.read(f"entity2att_{code}.txt", "entity", "id", may_be_blank=True).drop_nulls()
    uses = uses.with_columns(pl.col("id").str.split("\t")).explode("id")
    names = folder.read(f"attr2id_{code}.txt", "attribute", "id", may_be_blank=True)
    return _with_attributes(graph, uses.join(names, on="id").with_columns(value=pl.lit("")))


def _with_attributes(graph: Graph, triples: pl.DataFrame) -> Graph:
    numbered = triples.select("attribute", "value", entity=graph.positions(triples["entity"]))
    joined = pl.concat([graph.attributes, numbered.filter(pl.col("entity") >= 0)], how="diagonal")
    return replace(graph, attributes=joined.unique().sort(joined.columns))
