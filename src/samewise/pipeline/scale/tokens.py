"""The tokens of all records, and how many records hold each. A name that is rare in a partition may not be so."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import hstack

from samewise.core.graph import Graph, Index
from samewise.core.sparse import Matrix, holders
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.hashing import Hashes, buckets, hashed, mixed, sums
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import TEXT, Piece, Tables
from samewise.profile.bags import KINDS, Bags, bags_of
from samewise.profile.rarity import Frequencies
from samewise.profile.types.placeholders import PLACEHOLDERS
from samewise.profile.values import Values
from samewise.score.problem import Problem

Spelling = Callable[[Folder, int, Graph], tuple[Values, int]]
"""Given a source's place and some of its records: their values, and which side of those they are."""

KIND_BITS = np.uint64(7)  # the last of a token's hash


@dataclass(frozen=True)
class TokenSets:
    """Of the records of one piece."""

    hashes: Hashes
    held: Matrix  # records by tokens
    side: int

    @classmethod
    def of(cls, values: Values, side: int) -> TokenSets:
        bags = [bags_of(values, kind) for kind in KINDS]
        held = hstack([(own.left, own.right)[side] for own in bags], format="csr")
        used = np.flatnonzero(holders(held))
        return cls(np.concatenate(list(map(_hashes, KINDS, bags)))[used], held[:, used], side)

    @classmethod
    def load(cls, folder: Folder, piece: Piece) -> TokenSets:
        hashes, starts, tokens, side = folder.load("tokens", piece.number).values()
        held = Matrix((np.ones(len(tokens), np.float32), tokens, starts), shape=(piece.size, len(hashes)))
        return cls(hashes, held, int(side))

    def save(self, folder: Folder, piece: Piece) -> None:
        starts, tokens = self.held.indptr, self.held.indices
        folder.save("tokens", piece.number, hashes=self.hashes, starts=starts, tokens=tokens, side=np.array(self.side))

    @property
    def kinds(self) -> NDArray[np.intp]:
        """Places in KINDS."""
        return (self.hashes & KIND_BITS).astype(np.intp)


@dataclass(frozen=True)
class Counts:
    sizes: tuple[int, int]  # the records counted on each side, less exact copies; within one source all are left
    digest: int  # which tells these counts from others

    @property
    def records(self) -> int:
        return sum(self.sizes)

    def holders(self, folder: Folder, hashes: Hashes) -> NDArray[np.int32]:
        """Sides by tokens; 0 for a token that one record holds."""
        wanted = pl.DataFrame({"hash": hashes})
        known = folder.scan("counts").join(wanted.lazy(), on="hash", how="semi").collect(engine="streaming")
        found = wanted.join(known, on="hash", how="left", maintain_order="left")
        return found.select("left", "right").fill_null(0).to_numpy().T

    def weigh(self, folder: Folder, problem: Problem) -> None:
        """Give the problem's tokens the rarity that they have among all records."""
        records = problem.records

        def frequencies(kind: str) -> Frequencies:
            here = records.bags(kind).frequencies()
            if here.tokens is None:  # letters are so common that a sample tells their shares
                scaled = (here.holders * (self.records / max(here.records, 1))).astype(np.int32)
                own = replace(here, holders=scaled, records=self.records)
                return problem.model.rarities[kind] if problem.model else own
            sides = self.holders(folder, _hashes(kind, records.bags(kind)))
            count = np.maximum(sides.sum(0), here.holders).astype(np.int32)
            one_sided = count < 2 if problem.within else here.one_sided & (sides == 0).any(0)
            return Frequencies(here.tokens, count, one_sided, self.records)

        vars(problem)["records"] = records.weighted_by({kind: frequencies(kind) for kind in KINDS})


def cut(steps: Steps, tables: Tables, spelling: Spelling, keys: Sequence[Sequence[str]], *, copies: bool) -> None:
    """Leave each piece's TokenSets, and the `ties` of records to the first that is a copy or has the same key."""
    steps.each("Cutting into tokens", _cut, tables.pieces, spelling, keys, copies, len(tables.pieces))
    steps.each("Finding copies", _tie, range(len(tables.pieces)), tables)
    steps.folder.drop("marks")


def counted(steps: Steps, tables: Tables) -> Counts:
    count = len(tables.pieces)
    left, right = np.sum(steps.each("Counting", _count, tables.pieces, count), axis=0).tolist()
    digests = steps.each("Counting", _add_up, range(count))
    steps.folder.drop("held")
    return Counts((left, right), sum(digests))


def distinct_records(folder: Folder, piece: Piece) -> Index:
    """Their places in the piece."""
    copies = folder.gather("ties", piece.number).filter("is_copy")["record"].to_numpy() - piece.start
    return np.flatnonzero(np.bincount(copies, minlength=piece.size) == 0).astype(np.int32)


def _hashes(kind: str, bags: Bags) -> Hashes:
    place = KINDS.index(kind)
    hashes = mixed(np.arange(bags.left.shape[1]), place) if bags.tokens is None else hashed(bags.tokens, place)
    return hashes & ~KIND_BITS | np.uint64(place)


def _cut(
    folder: Folder, spelling: Spelling, keys: Sequence[Sequence[str]], copies: bool, count: int, piece: Piece
) -> None:
    rows = piece.rows(folder).with_columns(record=pl.int_range(pl.len(), dtype=pl.Int32) + piece.start)
    tokens = TokenSets.of(*spelling(folder, piece.table.place, piece.table.graph(rows)))
    tokens.save(folder, piece)
    digests = sums(tokens.hashes[tokens.held.indices], tokens.held.indptr)
    marks = [rows.select("record", hash=digests, is_copy=True).filter((digests != 0) & copies)]
    for column in keys[piece.table.place]:
        held = rows.select("record", key=TEXT + column)
        held = held if held["key"].dtype == pl.String else held.explode("key")
        held = held.with_columns(pl.col("key").str.to_lowercase()).filter(~pl.col("key").is_in(PLACEHOLDERS))
        marks.append(held.select("record").with_columns(hash=hashed(held["key"]), is_copy=False))
    every = pl.concat(marks)
    folder.scatter("marks", piece.number, every, buckets(every["hash"].to_numpy(), count))


def _tie(folder: Folder, tables: Tables, bucket: int) -> None:
    first = pl.col("record").min().over("hash", "is_copy")
    ties = (
        folder.gather("marks", bucket)
        .select("record", "is_copy", first=first)
        .filter(pl.col("record") != pl.col("first"))
    )
    folder.scatter("ties", bucket, ties, tables.piece_of(ties["record"].to_numpy()))


def _count(folder: Folder, count: int, piece: Piece) -> tuple[int, int]:
    tokens, distinct = TokenSets.load(folder, piece), distinct_records(folder, piece)
    found = holders(tokens.held[distinct])
    held = pl.DataFrame({"hash": tokens.hashes, "left": found * (1 - tokens.side), "right": found * tokens.side})
    folder.scatter("held", piece.number, held, buckets(tokens.hashes, count))
    return len(distinct) * (1 - tokens.side), len(distinct) * tokens.side


def _add_up(folder: Folder, bucket: int) -> int:
    totals = folder.gather("held", bucket).group_by("hash").sum().filter(pl.sum_horizontal("left", "right") > 1)
    folder.write("counts", bucket, totals)
    hashes, left, right = (column.to_numpy().astype(np.uint64) for column in totals)
    return int(mixed(hashes + left + (right << np.uint64(32))).sum())
