"""Seeded synthetic records and graphs whose true links are known."""

import random

import polars as pl

SYLLABLES = [a + b for a in "bdfghklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "el", "or")]


def word(chance, syllables=3):
    return "".join(chance.choices(SYLLABLES, k=syllables))


def people(count, seed=0):
    """Names and streets come from small stocks, so that strangers share some."""
    chance = random.Random(seed)
    given, surnames, streets, towns = ([word(chance, 2) for _ in range(size)] for size in (150, 300, 300, 60))
    return [
        {
            "given": chance.choice(given),
            "surname": chance.choice(surnames),
            "street": f"{chance.choice(streets)} road",
            "town": chance.choice(towns),
            "postcode": str(chance.randrange(1000, 9999)),
            "born": f"{chance.randrange(1945, 2010)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}",
        }
        for _ in range(count)
    ]


def with_slip(record, chance):
    column = chance.choice(["given", "surname", "street", "town"])
    at = chance.randrange(len(record[column]))
    return record | {column: record[column][:at] + chance.choice("aeiou") + record[column][at + 1 :]}


def table(records, numbers, prefix, slips=False):
    chance = random.Random(prefix)
    rows = [{"id": f"{prefix}{n}", **(with_slip(records[n], chance) if slips else records[n])} for n in numbers]
    return pl.DataFrame(rows)


def two_tables(lefts, rights, seed=0):
    """Row L7 is row R7, with a slip."""
    records = people(max(*lefts, *rights) + 1, seed)
    return table(records, lefts, "L"), table(records, rights, "R", slips=True)


def true_links(numbers):
    return {(f"L{n}", f"R{n}") for n in numbers}


def matched(result):
    return set(result.matches.select("left", "right").rows())


def graph_lines(side, count=120, labelled=0.5, seed=0):
    """N-Triples of one side of a random graph; urn:a:7 is urn:b:7. The sides use other relation names."""
    chance = random.Random(seed)
    lines = []
    for n in range(count):
        label = f"{word(chance)} {word(chance)}"
        if chance.random() < labelled:
            lines.append(f'<urn:{side}:{n}> <http://{side}.example/label> "{label}" .')
        for relation in chance.sample(range(5), 3):
            lines.append(
                f"<urn:{side}:{n}> <http://{side}.example/{side}{relation}> <urn:{side}:{chance.randrange(count)}> ."
            )
    return lines


def write_graphs(folder, **settings):
    paths = folder / "a.nt", folder / "b.nt"
    for path in paths:
        path.write_text("\n".join(graph_lines(path.stem, **settings)) + "\n")
    return paths
