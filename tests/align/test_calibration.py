"""Confidence is a probability, on generated tasks of a kind that the scorer was not fitted on."""

import random

import numpy as np
import polars as pl
import pytest
from synthetic import word

import samewise


def works(count, chance):
    """Small stocks of words make strangers alike, so that there is real doubt."""
    words, makers = [word(chance, 2) for _ in range(count // 2)], [word(chance) for _ in range(count // 10)]
    return [
        {
            "title": chance.choices(words, k=chance.randint(1, 3)),
            "maker": chance.choice(makers),
            "year": chance.randrange(1990, 2020),
        }
        for _ in range(count)
    ]


def written(work, name, noise, chance):
    def slipped(text):
        at = chance.randrange(len(text))
        return text[:at] + chance.choice("aeiou") + text[at + 1 :] if chance.random() < noise else text

    title = [slipped(each) for each in work["title"] if chance.random() > noise / 3] or work["title"]
    cells = {"maker": slipped(work["maker"]), "year": str(work["year"] + (chance.random() < noise / 2))}
    return {"id": name, "title": " ".join(title)} | {
        key: None if chance.random() < noise else cell for key, cell in cells.items()
    }


def error(confidence, right):
    """The expected calibration error, over ten bins."""
    confidence = np.asarray(confidence)
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - np.asarray(right))).sum() / len(
        right
    )


@pytest.mark.parametrize(
    ("overlap", "noise", "left_repeats", "cardinality", "most"),
    [
        (0.9, 0.35, 1, "auto", 0.1),
        (0.5, 0.25, 1, "auto", 0.1),
        (0.1, 0.15, 1, "auto", 0.1),
        (0.7, 0.3, 3, "n:1", 0.1),
        (0.7, 0.3, 3, "auto", 0.16),  # a repeat may be a look-alike, so the scorer holds back until it is told
    ],
)
def test_of_the_first_candidates(overlap, noise, left_repeats, cardinality, most):
    chance = random.Random(0)
    things, start = works(1600, chance), int(800 * (1 - overlap))
    left = [
        written(things[n], f"{n}-{k}", noise, chance)
        for n in range(800)
        for k in range(chance.randint(1, left_repeats))
    ]
    right = [written(things[n], f"{n}-r", noise, chance) for n in range(start, start + 800)]
    links = samewise.align(pl.DataFrame(left), pl.DataFrame(right), cardinality=cardinality).links
    firsts = links.filter(rank=1).drop_nulls("right")
    is_right = firsts["left"].str.extract(r"^\d+", 0) == firsts["right"].str.extract(r"^\d+", 0)
    assert error(firsts["confidence"], is_right) < most
    assert error(np.full(len(firsts), 1.0), is_right) > 0.2  # so that being sure of everything would fail


@pytest.mark.parametrize("most", [2, 8])
def test_of_the_records_in_clusters(most):
    chance = random.Random(0)
    rows = [
        written(work, f"{n}-{k}", 0.3, chance)
        for n, work in enumerate(works(600, chance))
        for k in range(chance.randint(1, most))
    ]
    records = samewise.dedupe(pl.DataFrame(rows)).records.with_columns(thing=pl.col("id").str.extract(r"^\d+", 0))
    mates, others = pl.len().over("cluster", "thing") - 1, pl.col("cluster_size") - 1
    well_placed = records.select(pl.when(others > 0).then(2 * mates >= others).otherwise(pl.len().over("thing") == 1))
    assert error(records["confidence"], well_placed.to_series()) < 0.1
