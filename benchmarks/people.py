"""Any number of generated records of people, with their answers. The same count gives the same bytes.

python benchmarks/people.py ROWS FOLDER [csv|parquet]    writes records.csv (or .parquet) and clusters.tsv

The columns, the sizes of clusters, the gaps and the slips are like those of Splink's historical people: each person has
3 to 21 records, which lie anywhere in the file. Records are made in pieces, so that millions need little memory.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase, digits
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from faker.providers.address.en_GB import Provider as Addresses
from faker.providers.job.en_US import Provider as Jobs
from faker.providers.person.en_GB import Provider as People

PIECE = 100_000
SIZES = np.arange(3, 22)
MISSING = {"dob": 0.225, "birth_place": 0.137, "postcode_fake": 0.226, "gender": 0.222, "occupation": 0.32}


class Chance:
    def __init__(self, count: int, *seed: int) -> None:
        self.count, self.random = count, np.random.default_rng(seed)

    def of(self, share: float) -> pl.Expr:
        return pl.lit(pl.Series(self.random.random(self.count) < share))

    def below(self, bound: int) -> pl.Series:
        return pl.Series(self.random.integers(bound, size=self.count))

    def rank(self, bound: int, flatness: float, steepness: float) -> np.ndarray:
        """By the law of Zipf and Mandelbrot."""
        sums = np.cumsum((np.arange(bound) + flatness) ** -steepness)
        return np.searchsorted(sums, self.random.random(self.count) * sums[-1])

    def common(self, stock: pl.Series, flatness: float, steepness: float) -> pl.Series:
        return stock[self.rank(len(stock), flatness, steepness)]

    def sign(self, signs: str = ascii_lowercase) -> pl.Series:
        return pl.Series(list(signs))[self.below(len(signs))]

    def sometimes(self, share: float, other: pl.Expr | pl.Series | None, usual: pl.Expr | pl.Series) -> pl.Expr:
        return pl.when(self.of(share)).then(other).otherwise(usual)

    def slipped(self, text: pl.Expr, share: float, signs: str = ascii_lowercase) -> pl.Expr:
        """With another sign in the place of a letter or digit."""
        at = pl.lit(self.below(2**20)) % text.str.len_chars()
        slip = pl.concat_str(text.str.head(at), self.sign(signs), text.str.slice(at + 1))
        return pl.when(self.of(share) & text.str.slice(at, 1).str.contains(r"\w")).then(slip).otherwise(text)


def stock(words: object, count: int = 0) -> pl.Series:
    """The words, and after them rarer ones, each made of the start of one word and the end of another."""
    known, chance = pl.Series(list(words)).str.to_lowercase(), Chance(3 * count, 0)
    starts, ends = (known[chance.below(len(known))] for _ in range(2))
    made = starts.str.head(chance.below(3) + 3) + ends.str.tail(chance.below(3) + 3)
    return pl.concat([known, made]).unique(maintain_order=True).head(max(count, len(known)))


def true_people(count: int) -> pl.DataFrame:
    chance = Chance(count, 1)
    surnames = stock(People.last_names, 200_000)
    men, women = stock(People.first_names_male, 5000), stock(People.first_names_female, 5000)
    towns = surnames[-4000:] + pl.Series(Addresses.city_suffixes)[Chance(4000, 2).below(len(Addresses.city_suffixes))]
    town, female = chance.rank(len(towns), 3, 0.9), chance.of(0.16)
    areas = Chance(len(towns), 3)
    districts = areas.sign() + areas.sign() + (areas.below(30) + 1).cast(pl.String)
    first_day = pl.date(1865 - pl.Series(chance.rank(500, 25, 2.0)), 1, 1)
    born = chance.sometimes(0.4, first_day, first_day + pl.duration(days=chance.below(365)))

    def given() -> pl.Expr:
        return pl.when(female).then(chance.common(women, 5, 1.3)).otherwise(chance.common(men, 4, 1.45))

    def postcode() -> pl.Series:
        return districts[town] + " " + chance.sign(digits) + chance.sign() + chance.sign()

    return pl.select(
        given=given(),
        middle=chance.sometimes(0.35, chance.sometimes(0.5, given(), chance.common(surnames, 25, 1.1)), None),
        surname=chance.common(surnames, 45, 1.15),
        titled=chance.of(0.03),
        dob=born.cast(pl.String),
        birth_place=towns[town],
        county=towns[town % 100],
        postcode_fake=postcode(),
        other_postcode=postcode(),
        gender=pl.when(female).then(pl.lit("female")).otherwise(pl.lit("male")),
        occupation=chance.sometimes(0.25, None, chance.common(stock(Jobs.jobs), 3, 1.4)),
    )


def written(people: pl.DataFrame, chance: Chance) -> pl.DataFrame:
    """A record of each of the people, with short forms, slips and gaps."""
    given, middle, surname, gender = map(pl.col, ("given", "middle", "surname", "gender"))
    short = chance.sometimes(0.5, given.str.head(3), given.str.head(4) + "ie")
    respelt = surname.str.replace_many(["i", "y", "ll", "tt", "er"], ["y", "i", "l", "t", "ar"])
    title = pl.col("titled") & chance.of(0.6)
    people = people.with_columns(
        given=chance.sometimes(0.22, short, given),
        middle=chance.sometimes(0.35, None, middle),
        surname=chance.sometimes(0.06, respelt, surname),
        birth_place=chance.sometimes(0.18, pl.col("county"), pl.col("birth_place")),
        postcode_fake=chance.sometimes(0.11, pl.col("other_postcode"), pl.col("postcode_fake")),
        gender=chance.sometimes(0.04, gender.replace({"male": "female", "female": "male"}), gender),
    )
    date, postcode = pl.col("dob"), pl.col("postcode_fake")
    words = [
        pl.when(title).then(pl.lit("sir")),
        chance.sometimes(0.08, None, chance.slipped(given, 0.1)),
        middle,
        chance.sometimes(0.04, None, chance.slipped(surname, 0.11)),
        pl.when(title & chance.of(0.7)).then(pl.lit("1st baronet")),
    ]
    people = people.with_columns(
        full_name=pl.concat_str(words, separator=" ", ignore_nulls=True).replace("", None),
        dob=date.str.head(2) + chance.slipped(date.str.slice(2), 0.42, digits),
        postcode_fake=postcode.str.head(2) + chance.slipped(postcode.str.slice(2), 0.15),
    )
    first, last = pl.col("full_name").str.extract(r"^(\S+)"), pl.col("full_name").str.extract(r" (\S+)$")
    return people.select(
        "full_name",
        first_and_surname=pl.concat_str(first, last, separator=" ", ignore_nulls=True).replace("", None),
        first_name=first,
        surname=last,
        **{name: chance.sometimes(share, None, pl.col(name)) for name, share in MISSING.items()},
    )


def pieces(count: int) -> Iterator[pl.DataFrame]:
    """`count` records in all, each with its `id` first and its true `cluster` last."""
    chance = Chance(count // SIZES[0] + 1, 4)
    person = np.arange(chance.count, dtype=np.int32).repeat(SIZES[chance.rank(len(SIZES), 1, 0.5)])[:count]
    people, person = true_people(person[-1] + 1), chance.random.permutation(person)
    for start in range(0, count, PIECE):
        own = person[start : start + PIECE]
        # An odd factor gives each row another id, in an order that tells nothing.
        ids = pl.Series([f"{row * 0x9E3779B97F4B % 2**48:012x}" for row in range(start + 1, start + len(own) + 1)])
        yield written(people[own], Chance(len(own), 5, start)).select(ids.alias("id"), pl.all(), cluster=own)


def write(count: int, folder: Path, kind: str = "csv") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        for number, piece in enumerate(pieces(count)):
            piece.write_parquet(f"{scratch}/{number:06}.parquet")
        rows = pl.scan_parquet(f"{scratch}/*.parquet")
        rows.select("id", "cluster").sink_csv(folder / "clusters.tsv", separator="\t")
        records = rows.drop("cluster")
        {"csv": records.sink_csv, "parquet": records.sink_parquet}[kind](folder / f"records.{kind}")


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]) if len(sys.argv) > 2 else sys.exit(__doc__)
