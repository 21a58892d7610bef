import random
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from synthetic import matched

import samewise

ENGLISH = ["dog", "horse", "tree", "table", "window", "cloud", "key", "spoon", "bridge", "river"]
GERMAN = ["Hund", "Pferd", "Baum", "Tisch", "Fenster", "Wolke", "Schlussel", "Loffel", "Brucke", "Fluss"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A real BERT, so small that it can be written by hand: a word and its translation have one vector."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ENGLISH, *map(str.lower, GERMAN)]
    BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_attention_heads": 1, "intermediate_size": 4, "num_hidden_layers": 1}
    model = BertModel(BertConfig(vocab_size=len(pieces), **sizes))
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_(name.endswith("LayerNorm.weight"))
        model.embeddings.word_embeddings.weight[5:] = torch.eye(len(ENGLISH), 32).repeat(2, 1)
    model.save_pretrained(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMEWISE_CACHE", str(folder / "cache"))
        yield str(folder)


def table(names, **columns):
    return pl.DataFrame({"id": [f"e{n}" for n in range(len(names))], "name": names, **columns})


def graph(path, names, language, statement):
    lines = (f':e{n} rdfs:label "{name}"@{language} ; {statement} .' for n, name in enumerate(names))
    prefixes = f"@prefix : <http://{path.stem}.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    path.write_text("\n".join([prefixes, *lines]))
    return path


def numbers(result):
    return {tuple(int(end.rpartition("e")[2]) for end in pair) for pair in matched(result) if "hub" not in pair[0]}


@pytest.mark.parametrize("statement", [None, "a rdfs:Class", ":near :hub"], ids=["tables", "ontologies", "graphs"])
def test_an_encoder_matches_by_meaning(tmp_path, encoder, statement):
    english, german = ENGLISH[:9], [*GERMAN[:8], GERMAN[9]]  # the last of each has no partner
    sources = table(english), table(german)
    if statement:
        sources = (
            graph(tmp_path / "a.ttl", english, "en", statement),
            graph(tmp_path / "b.ttl", german, "de", statement),
        )
    assert numbers(samewise.align(*sources)) == set()
    result = samewise.align(*sources, encoder=encoder)
    by_relation = {(8, 8)} if statement == ":near :hub" else set()
    assert numbers(result) - by_relation == {(n, n) for n in range(8)}
    assert "meaning" in str(result)
    assert "--encoder" not in str(result)


def test_the_summary_suggests_an_encoder_and_loads_none(tmp_path):
    sources = (
        graph(tmp_path / "a.ttl", ENGLISH, "en", "a rdfs:Class"),
        graph(tmp_path / "b.ttl", GERMAN, "de", "a rdfs:Class"),
    )
    program = "import samewise, sys; print(samewise.align(*sys.argv[1:]), 'torch' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", program, *sources], capture_output=True, text=True, check=True).stdout
    assert "different languages (en and de). --encoder sentence-transformers/" in said
    assert said.split()[-1] == "False"
    assert "--encoder" not in str(samewise.align(table(ENGLISH[:5]), table(ENGLISH[5:])))


@pytest.mark.parametrize(("language", "expected"), [("de", {(0, 0)}), ("en", set())])
def test_like_words_are_cognates_only_across_languages(tmp_path, language, expected):
    left = graph(tmp_path / "a.ttl", ["conference"], "en", "a rdfs:Class")
    right = graph(tmp_path / "b.ttl", ["Konferenz"], language, "a rdfs:Class")
    assert numbers(samewise.align(left, right)) == expected


def two_scripts(count, seed=0):
    """Made-up names, and their Greek spellings, whose letters read otherwise: μπ is b."""
    greek = {"b": "μπ", "d": "ντ", "g": "γκ", "j": "τζ", "u": "ου", "w": "γου", "e": "αι", "i": "η", "h": "χ", "c": "κ"}
    greek |= dict(zip("aolmnrst", "αολμνρστ", strict=True))
    draw = random.Random(seed).choice
    names = sorted({"".join(draw("bdgjwhclmnrst") + draw("aeiou") for _ in range(4)) for _ in range(count)})
    return names, ["".join(greek[letter] for letter in name) for name in names]


def test_tables_learn_spellings_across_scripts():
    latin, greek = two_scripts(300)
    result = samewise.align(table(latin[:250]), table(greek[:200] + greek[250:]))
    found = np.array(sorted(numbers(result)))
    right = np.count_nonzero((found[:, 0] == found[:, 1]) & (found[:, 0] < 200))
    assert right >= 195
    assert len(found) - right <= 3
    assert "learned spellings" in str(result)


def test_learned_spellings_leave_namesakes_to_the_other_columns():
    latin, greek = two_scripts(150)
    years = [str(1900 + n % 97) for n in range(len(latin))]
    twin = table([*greek, greek[0]], born=[*years, "1999"])
    found = numbers(samewise.align(table(latin, born=years), twin))
    assert found == {(n, n) for n in range(len(latin))}


def test_strangers_in_two_scripts_teach_nothing():
    assert samewise.align(table(two_scripts(200)[0]), table(two_scripts(200, seed=1)[1])).matches.height <= 4
