"""The labelled data sets in a data folder, each as one or two tables whose column THING holds the answer."""

import io
import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

THING = "_thing"
GRAPH_COLUMNS = 10

# Sets with one origin or one subject are a family, and are held out together. Any other set is a family of its own.
RELATIVES = {
    "affiliations": ("affiliations", "ror"),
    "papers": ("dblp-acm", "cora"),
    "payments": ("payments", "generated payments"),
    "people": ("febrl", "historical"),
    "products": ("abt-buy", "amazon-google"),
    "recordings": ("music", "discs"),
    "wikipedia": ("names", "openea", "dbp15k", "dwy100k"),
    "places": ("places-de", "places-ja", "places-zh"),
}


@dataclass(frozen=True)
class Labelled:
    name: str  # parts of one set are named set/part
    tables: tuple[pl.DataFrame, ...]
    is_generated: bool = False  # then look-alikes have neighbouring numbers
    is_small: bool = False  # then it teaches only the networks for few records

    @property
    def family(self) -> str:
        name = self.name.partition("/")[0]
        return next((family for family, members in RELATIVES.items() if name in members), name)


def labelled_sets(data: Path) -> Iterator[Labelled]:
    yield from labelled_tables(data)
    yield from _graphs_as_tables(data / "graphs")


def labelled_tables(data: Path) -> Iterator[Labelled]:
    """Any folder under wild/ or training/ with the files below counts, and the public sets that are present."""
    for root in (data / "wild", data / "training"):
        for file in sorted(root.rglob("records.csv*")):
            clusters = _table(file.with_name("clusters.tsv"), "\t").select("id", THING=pl.col("cluster").rank("dense"))
            rows = _table(file).join(clusters.rename({"THING": THING}), on="id", maintain_order="left").drop("id")
            yield Labelled(file.parent.relative_to(root).as_posix(), (rows,))
        for file in sorted(root.rglob("left.csv*")):
            tables = _table(file), _table(file.with_name("right.csv"))
            yield _linked(file.parent.relative_to(root).as_posix(), *tables, _table(file.with_name("gold.tsv"), "\t"))
    yield from _public_tables(data / "tables")


def _public_tables(root: Path) -> Iterator[Labelled]:
    for name, folder, *files in (
        ("dblp-acm", "DBLP-ACM", "DBLP2.csv", "ACM.csv", "DBLP-ACM_perfectMapping.csv"),
        ("abt-buy", "Abt-Buy", "Abt.csv", "Buy.csv", "abt_buy_perfectMapping.csv"),
        (
            "amazon-google",
            "Amazon-GoogleProducts",
            "Amazon.csv",
            "GoogleProducts.csv",
            "Amzon_GoogleProducts_perfectMapping.csv",
        ),
    ):
        if (root / folder).exists():
            yield _linked(name, *(_table(root / folder / file) for file in files))
    if (root / "febrl").exists():
        for name, parts in (("3", ["3"]), ("4", ["4a", "4b"])):
            tables = (_table(root / f"febrl/dataset{part}.csv").rename(str.strip) for part in parts)
            person = pl.col("rec_id").str.extract(r"(\d+)").cast(pl.Int64).alias(THING)
            cells = pl.exclude("rec_id").str.strip_chars().replace("", None)
            yield Labelled(f"febrl/{name}", tuple(table.select(cells, person) for table in tables))


def _graphs_as_tables(root: Path) -> Iterator[Labelled]:
    for folder in [*sorted(root.glob("openea/*")), *root.glob("sf_nvd")]:
        tables = [_attributes(folder / f"attr_triples_{side}") for side in "12"]
        yield _linked(folder.relative_to(root).as_posix(), *tables, _lines(folder / "ent_links", 2))
    for name, folder, files in (
        ("dbp15k/zh", "dbp15k_attrgnn/zh_en", ("id2trans_zh.txt", "id2entity_en.txt")),
        ("dbp15k/fr", "dbp15k_attrgnn/fr_en", ("id2entity_fr.txt", "id2entity_en.txt")),
        ("dwy100k", "dwy100k_names_only/wd_dbp", ("id2entity_wd.txt", "id2entity_dbp.txt")),
    ):
        if (root / folder).exists():
            yield _linked(
                name, *(_names(root / folder / file) for file in files), _lines(root / folder / "entity_seeds.txt", 2)
            )


def _linked(name: str, left: pl.DataFrame, right: pl.DataFrame, gold: pl.DataFrame) -> Labelled:
    """A row that names several things, such as two employers, has no one answer and is left out."""
    left, right = (table.rename({table.columns[0]: "id"}).with_row_index(THING) for table in (left, right))
    right = right.with_columns(pl.col(THING) + left.height)
    links = gold.select(a=pl.nth(0), b=pl.nth(1)).unique()
    links = links.join(left.select(a="id", one=THING), on="a").join(right.select(b="id", other=THING), on="b")
    if links["a"].is_duplicated().any() and links["b"].is_duplicated().mean() > 0.2:
        several = links.filter(pl.col("a").is_duplicated())["a"].implode()
        left, links = left.filter(~pl.col("id").is_in(several)), links.filter(~pl.col("a").is_in(several))
    count = right[THING].max() + 1
    things = connected_components(coo_array((np.ones(links.height), (links["one"], links["other"])), (count, count)))[1]
    return Labelled(name, tuple(t.drop("id").with_columns(pl.Series(THING, things[t[THING]])) for t in (left, right)))


def _text(path: Path) -> str:
    path = path if path.exists() else path.with_name(path.name + ".xz")
    raw = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:  # Leipzig's tables
        return raw.decode("latin-1")


def _table(path: Path, separator: str = ",") -> pl.DataFrame:
    return pl.read_csv(io.StringIO(_text(path)), separator=separator, infer_schema=False)


def _lines(path: Path, width: int) -> pl.DataFrame:
    rows = [line.rstrip("\r").split("\t")[:width] for line in _text(path).split("\n")]
    return pl.DataFrame([row for row in rows if len(row) == width], list("abc"[:width]), orient="row")


def _names(path: Path) -> pl.DataFrame:
    rows = _lines(path, 2)
    names = [unquote(name.split("/resource/")[-1]).replace("_", " ") for name in rows["b"]]
    return pl.DataFrame({"id": rows["a"], "name": names})


def _attributes(path: Path) -> pl.DataFrame:
    """The attributes that most entities have, as columns."""
    value = pl.col("c").str.replace(r'^"(.*)"(\^\^<.*>|@[a-z-]+)?$', "$1")
    triples = _lines(path, 3).with_columns(value).unique(["a", "b"], keep="first", maintain_order=True)
    common = triples.group_by("b").len().sort("len", "b", descending=True).head(GRAPH_COLUMNS)["b"]
    return triples.filter(pl.col("b").is_in(common.implode())).pivot("b", index="a", values="c")
