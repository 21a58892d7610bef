"""Small inputs for the methods: an invented town described twice, and a BERT that is built on the spot."""

import random
import string
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@dataclass
class Town:
    left: Path
    right: Path
    seeds: Path
    gold: Path
    tested: dict  # left id to right id, for the links that are no seeds
    alone: set  # left ids without a partner

    @property
    def arguments(self):
        return self.left, self.right, "--seeds", self.seeds

    def hits(self, links):
        firsts = dict(links.filter(pl.col("rank") == 1).select("left", "right").iter_rows())
        return np.mean([firsts[left] == right for left, right in self.tested.items()])


def write_town(folder, size=80, seeds=45, alone=8, names=True, values=True, relations=True, order=0):
    """People have a name, a street, a number and friends. The last few of each side have no partner."""
    chance = random.Random(7)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=6))

    everyone = range(size + 2 * alone)
    people = [(f"{word()} {word()}", word(), chance.randrange(10**6)) for _ in everyone]
    friends = [(a, f"knows{n}", b) for a in everyone for n, b in enumerate(chance.sample(everyone, 3))]
    ids = []
    folder.mkdir(exist_ok=True)
    for side, extra in enumerate((everyone[size : size + alone], everyone[size + alone :])):
        members = [*range(size), *extra]
        numbers = chance.sample(range(1000, 9999), len(members))
        ids.append(own := {person: f"urn:x:{side}{number}" for person, number in zip(members, numbers, strict=True)})
        lines = [f"<{own[a]}> <urn:p:{r}> <{own[b]}> ." for a, r, b in friends if relations and {a, b} <= own.keys()]
        for person in members:
            name, street, number = people[person]
            name = name[:-1] if side and person % 3 == 0 else name
            lines += [f'<{own[person]}> <{LABEL}> "{name}" .'] * names
            lines += [f'<{own[person]}> <urn:p:{("street", "road")[side]}> "{street}" .'] * values
            lines += [f'<{own[person]}> <urn:p:phone> "{number}" .', f'<{own[person]}> <urn:p:town> "Ely" .'] * values
        random.Random(order).shuffle(lines)
        (folder / f"side{side}.nt").write_text("\n".join(lines) + "\n")
    links = [(ids[0][person], ids[1][person]) for person in range(size)]
    for name, pairs in (("seeds", links[:seeds]), ("gold", links)):
        rows = random.Random(order).sample(pairs, len(pairs))
        (folder / f"{name}.tsv").write_text("left\tright\n" + "".join(f"{a}\t{b}\n" for a, b in rows))
    files = (folder / name for name in ("side0.nt", "side1.nt", "seeds.tsv", "gold.tsv"))
    return Town(*files, dict(links[seeds:]), {ids[0][person] for person in everyone[size : size + alone]})


def write_bert(folder, seed=0):
    """Two blocks over single characters. NumPy's legacy generator gives the same weights in every release."""
    import torch
    import transformers

    characters = string.ascii_letters + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{c}" for c in characters)]
    config = transformers.BertConfig(
        vocab_size=len(pieces), hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32
    )
    model = transformers.BertModel(config)
    for name, weights in model.named_parameters():
        if "LayerNorm" not in name:
            drawn = np.random.RandomState([seed, *name.encode()]).normal(size=weights.shape)
            weights.data = torch.tensor(drawn * (1 if "word_emb" in name else 0.1), dtype=torch.float32)
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    return folder


def table(text):
    return pl.read_csv(text.encode(), separator="\t", schema_overrides={"left": pl.String, "right": pl.String})
