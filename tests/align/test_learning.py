"""What the rounds learn from the matches carries over to entities that nothing else could match."""

import random

import polars as pl
import pytest
from synthetic import SYLLABLES, graph_lines, matched, word

import samewise

SEEDED, LONERS = 600, 60
EVERYONE = {(f"urn:a:{n}", f"urn:b:{n}") for n in range(SEEDED + LONERS)}


def aligned(folder, lines_of):
    """A seeded graph, and in it more entities with the lines that `lines_of(side)` gives."""
    paths = folder / "a.nt", folder / "b.nt"
    for path in paths:
        path.write_text("\n".join(graph_lines(path.stem, count=SEEDED, labelled=0) + lines_of(path.stem)) + "\n")
    return samewise.align(*paths, seeds=[(f"urn:a:{n}", f"urn:b:{n}") for n in range(SEEDED)])


def test_names_in_another_script_are_read_by_what_the_matches_teach(tmp_path):
    chance = random.Random(0)
    signs = {syllable: chr(0x4E00 + 37 * n) for n, syllable in enumerate(SYLLABLES[:60])}
    names = [chance.sample(sorted(signs), 4) for _ in range(SEEDED + LONERS)]

    def labels(side):
        spelled = (" ".join(name) if side == "a" else "".join(map(signs.get, name)) for name in names)
        return [f'<urn:{side}:{n}> <http://{side}.example/label> "{name}" .' for n, name in enumerate(spelled)]

    firsts = aligned(tmp_path, labels).links.filter(pl.col("decision") != "no", rank=1)
    assert set(firsts.select("left", "right").rows()) == EVERYONE


@pytest.mark.parametrize("right_kinds", [("xq", "zw"), ("zw", "xq")])
def test_namesakes_are_told_apart_by_traits_that_go_together(tmp_path, right_kinds):
    chance = random.Random(0)
    names = [f"{word(chance)} {word(chance)}" for _ in range(SEEDED + LONERS)]
    names[SEEDED + 1 :: 2] = names[SEEDED::2]

    def described(side):
        kinds = ("film", "album") if side == "a" else right_kinds
        return [
            f'<urn:{side}:{n}> <http://{side}.example/{attribute}> "{value}" .'
            for n, name in enumerate(names)
            for attribute, value in (("label", name), ("kind", kinds[n % 2]))
        ]

    assert matched(aligned(tmp_path, described)) == EVERYONE
