"""The compiled comparison of word order, against plain Python on random texts."""

import random
import re

import numpy as np
import polars as pl
from vulns import plain_terms

from samewise.vulns.ranking import kernels, splitting
from samewise.vulns.ranking.ragged import Ragged
from samewise.vulns.ranking.terms import term_keys
from samewise.vulns.ranking.wording import ORDER, Words

WORDS = ["Heap", "overflows", "overflow", "in", "the", "TIFF", "parser", "kernel", "crash", "dwg", "zip", "x"]


def words(texts, weight=lambda word: 1):
    split = [
        [plain_terms.stemmed(word) for word in re.findall(r"\w+", text.lower()) if word not in plain_terms.STOP_WORDS]
        for text in texts
    ]
    found = splitting.word_rows(Ragged.of_texts(pl.Series(texts)), np.arange(len(texts), dtype=np.int32), 20)
    flat = [word for text in split for word in text]
    assert found[1].tolist() == term_keys(pl.Series(flat)).tolist()
    return split, Words(*found, np.float32([weight(word) for word in flat]))


def plain_order(mine, theirs):
    def weigh(places):
        return sum(len(mine[at]) for at in places)

    def among(others):
        return weigh(at for at, word in enumerate(mine) if word in others)

    def runs(size):
        held = [theirs[at : at + size] for at in range(len(theirs))]
        return [range(at, at + size) for at in range(len(mine) - size + 1) if mine[at : at + size] in held]

    close = [{one, other} for at, one in enumerate(theirs) for other in theirs[at + 1 : at + 4]]
    near = [at for at in range(len(mine) - 1) if {*mine[at : at + 2]} in close]
    unexplained = [len(word) for word in theirs if word not in mine]
    return {
        "found": among(theirs),
        "pairs": sum(map(weigh, runs(2))),
        "near": sum(weigh([at, at + 1]) for at in near),
        "triples": weigh({at for run in runs(3) for at in run}),
        "run": max((weigh(run) for size in range(2, 20) for run in runs(size)), default=0),
        "window": max((among(theirs[at : at + 8]) for at in range(len(theirs))), default=0),
        "early": among(theirs[:8]),
        "rarest_missing": max((len(word) for word in mine if word not in theirs), default=0),
        "opening_at": min((at for at, word in enumerate(theirs) if word in mine[:2]), default=99),
        "unexplained": sum(unexplained),
        "rarest_unexplained": max(unexplained, default=0),
    }


def test_word_order_of_random_texts():
    chance = random.Random(0)
    (reports, left), (cves, right) = (
        words([" ".join(chance.choices(WORDS, k=chance.randrange(most))) for _ in range(count)], len)
        for count, most in ((100, 8), (300, 20))
    )
    for pair, measures in enumerate(kernels.word_order(left, right, 3)):
        assert plain_order(reports[pair // 3], cves[pair]).items() <= dict(zip(ORDER, measures, strict=True)).items()


def test_initials_and_other_spellings_are_alike():
    left = words(["IPB", "Encrypted File System", "referer", "OpenSSH", "IPB"])[1]
    right = words(["Invision Power Board", "EFS", "referrer", "open source", "Invision Board"])[1]
    assert kernels.word_order(left, right, 1)[:, ORDER.index("respelled")].tolist() == [1, 3, 1, 1, 0]
