"""Generated sets with what the public ones lack: households, siblings, other notations, placeholders and slips."""

import string
from collections.abc import Callable, Iterator
from datetime import date, timedelta

import polars as pl
from anyascii import anyascii
from nicknames import NickNamer

from benchmarks.scorer.near_misses import households, institutions, ledgers, places, variants
from benchmarks.scorer.sets import THING, Labelled
from benchmarks.scorer.world import Row, Style, Thing, World

THINGS, THINGS_OF_A_SMALL_SET = 1500, 100
ROMAN = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
FORMS = [
    ("Limited", "Ltd", "Ltd."),
    ("Incorporated", "Inc", "Inc."),
    ("Corporation", "Corp", "Corp."),
    ("LLC", "L.L.C."),
]
FORMS += [
    ("GmbH", "G.m.b.H.", "GmbH & Co. KG"),
    ("S.A.", "SA"),
    ("B.V.", "BV"),
    ("Company", "Co", "Co."),
    ("plc", "PLC"),
    ("AG",),
]
TRADES = """Holdings Foods Logistics Capital Partners Technologies Services Manufacturing International Group Motors
Energy Insurance Media Systems Consulting Trading Properties Engineering Pharma Textiles Associates Brothers Press
Bakery""".split()  # noqa: SIM905
VARIANTS = [
    ["black", "white", "silver", "red", "blue", "green", "grey"],
    ["Pro", "Max", "Mini", "Plus", "Lite", "Ultra", "Air"],
    ["small", "medium", "large", "XL"],
    ["left", "right", "front", "rear"],
]
MEASURES = [("g", "kg"), ("ml", "l"), ("mm", "m"), ("GB", "TB"), ("mg", "g"), ("W", "kW")]
COMMON = {"city", "region", "brand"}
PLACEHOLDERS = [None] * 8 + ["n/a", "unknown", "-", "none", "NULL", "tbd", "?"]


def _phone(world: World) -> str:
    chance = world.chance
    return f"{chance.choice([212, 312, 415, 617, 206, 713])}{chance.randint(2, 9)}{chance.randint(0, 999999):06}"


def people(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    fake, chance, nicknames = world.fake, world.chance, NickNamer()

    def born() -> date:
        return date(1940, 1, 1) + timedelta(chance.randrange(24000))

    def new() -> Thing:
        names = {"given": fake.first_name(), "middle": fake.first_name(), "family": fake.last_name()}
        return names | {"born": born(), "home": world.home(), "phone": _phone(world), "mail": fake.free_email_domain()}

    def sibling(one: Thing) -> Thing:
        other, kind = new(), chance.choices(["spouse", "child", "twin", "namesake", "lodger"], [5, 2, 2, 2, 1])[0]
        kept = {
            "spouse": ["family", "home", *["phone"] * world.sometimes(0.4)],
            "child": ["given", "family", "home"],
            "twin": ["family", "born", *["home"] * world.sometimes(0.7)],
            "namesake": ["given", "family"],
            "lodger": ["home"],
        }[kind]
        if kind == "spouse":
            other["born"] = one["born"] + timedelta(chance.randint(-2000, 2000))
            if world.sometimes(0.3):  # a given name that is spelled much alike
                names = {fake.first_name() for _ in range(60)} - {one["given"]}
                other["given"] = max(
                    sorted(names),
                    key=lambda name: (
                        len(set(name.lower()) & set(one["given"].lower()))
                        - abs(len(name) - len(one["given"]))
                        + (name[:2] == one["given"][:2])
                    ),
                )
        return other | {name: one[name] for name in kept}

    def written(one: Thing, style: Style) -> Row:
        given, family = one["given"], fake.last_name() if world.sometimes(world.changes / 6) else one["family"]
        mail = anyascii(f"{one['given'][: 1 + 20 * (one['born'].day % 2)]}.{one['family']}").lower().replace(" ", "")
        if style.pick("nickname", [False] * 3 + [True]) and (known := sorted(nicknames.nicknames_of(given))):
            given = chance.choice(known).title()
        elif given.isascii():
            given = style.pick("given", [given] * 9 + [f"{given} {one['middle'][0]}.", f"{given[0]}."])
        whole = style.pick("order", ["{0} {1}"] * 3 + ["{1}, {0}"]).format(given, family)
        return {
            "name": style.text(whole),
            "first_name": style.text(given),
            "last_name": style.text(family),
            "born": style.day(one["born"]),
            **style.address(world.home() if world.sometimes(world.changes) else one["home"]),
            "phone": style.phone(_phone(world) if world.sometimes(world.changes) else one["phone"]),
            "email": f"{mail}@{fake.free_email_domain() if world.sometimes(world.changes) else one['mail']}",
        }

    shares = {"born": 0.7, "address": 0.7, "city": 0.7, "postcode": 0.4, "phone": 0.3, "email": 0.3}
    names = chance.choice([["name"], ["first_name", "last_name"]])
    return new, sibling, written, names + [name for name, share in shares.items() if world.sometimes(share)]


def companies(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    fake, chance = world.fake, world.chance

    def core() -> str:
        letters = "".join(chance.choices(string.ascii_uppercase, k=3))
        return chance.choice(
            [
                world.word(),
                world.word(),
                fake.last_name(),
                f"{fake.last_name()} and {fake.last_name()}",
                letters,
                f"{world.word()} {world.word()}",
            ]
        )

    def new() -> Thing:
        name = {"core": core(), "trade": chance.choice([*TRADES, *[""] * 8]), "of": "", "number": 0}
        if world.sometimes(0.15):
            name |= {
                "core": chance.choice(
                    ["Bank", "University", "Museum", "Savings Bank", "Royal College", f"{world.word()} Trust"]
                ),
                "trade": "",
                "of": chance.choice([fake.city(), world.english.state()]),
            }
        elif world.sometimes(0.1):
            name |= {"trade": chance.choice(["Fund", "Growth Fund", "Ventures"]), "number": chance.randint(1, 6)}
        return name | {"form": chance.choice(FORMS), "home": world.home(), "phone": _phone(world)}

    def sibling(one: Thing) -> Thing:
        other = one | ({} if world.sometimes(0.35) else {"home": world.home(), "phone": _phone(world)})
        if one["number"]:
            return other | {"number": one["number"] + chance.randint(1, 2)}
        if one["of"]:
            return other | {"of": world.english.state() if world.sometimes(0.5) else fake.city()}
        if len(one["core"]) == 3 and one["core"].isupper():
            return other | {"core": one["core"][:2] + chance.choice(string.ascii_uppercase)}
        return other | chance.choice([{"core": core()}, {"trade": chance.choice(TRADES)}])

    def written(one: Thing, style: Style) -> Row:
        number = style.pick("number", [ROMAN[one["number"] % 13]] * 3 + [str(one["number"] or "")])
        form = "" if one["of"] else style.pick("form", [*one["form"], ""])
        words = [one["core"], one["trade"], one["of"] and f"of {one['of']}", number]
        if (
            len(initials := [word[0] for word in " ".join(words).split() if word.istitle()]) > 2
            and not number
            and world.sometimes(0.05)
        ):
            words = ["".join(initials)]
        name = " ".join(filter(None, ["The" * world.sometimes(0.04), *words, form]))
        name = name.replace(" and ", style.pick("and", [" and ", " & ", " & ", " "]))
        home = world.home() if world.sometimes(world.changes / 2) else one["home"]
        order = {"item": chance.choice(items), "contact": fake.name(), "amount": f"{chance.lognormvariate(5, 1):.2f}"}
        return {header: style.text(name), **style.address(home), "phone": style.phone(one["phone"]), **order}

    header = chance.choice(["name", "company", "company_name", "supplier"])
    items = [world.word() for _ in range(200)]
    shares = {"address": 0.3, "city": 0.4, "postcode": 0.15, "phone": 0.15}
    shares |= dict.fromkeys(["item", "contact", "amount"], 0.7) if world.sometimes(0.35) else {}
    return new, sibling, written, [header] + [name for name, share in shares.items() if world.sometimes(share)]


def products(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    chance = world.chance
    brands, kinds = ([world.word() for _ in range(count)] for count in (chance.choice([10, 80]), 60))
    shares = {part: chance.choice([0, 0.3, 0.9]) for part in ("code", "number", "variant", "measure")}

    def part(name: str, like=None):
        if name == "code":
            return (
                like[0] if like else "".join(chance.choices(string.ascii_uppercase, k=2)),
                (like[1] + chance.choice([1, 10, 100])) if like else chance.randint(10, 9000),
            )
        if name == "number":
            return like + chance.randint(1, 2) if like else chance.randint(1, 20)
        if name == "variant":
            group = like[0] if like else chance.choice(VARIANTS)
            return group, chance.choice([word for word in group if not like or word != like[1]])
        amounts = [50, 100, 150, 250, 500, 750, 1000, 1500, 2000, 5000, 15000]
        return like[0] if like else chance.choice(MEASURES), chance.choice(
            [n for n in amounts if not like or n != like[1]]
        )

    def new() -> Thing:
        one = {"brand": chance.choice(brands), "line": world.word(), "kind": chance.choice(kinds).lower()}
        one |= {name: part(name) if world.sometimes(share) else None for name, share in shares.items()}
        return one | {"price": chance.lognormvariate(3.5, 1.2), "plus": False}

    def sibling(one: Thing) -> Thing:
        name = chance.choice([name for name in shares if one[name]] or ["number", "variant", "line"])
        price = one["price"] * chance.choice([1, chance.uniform(0.7, 1.5)])
        if name in ("number", "code") and one[name] and world.sometimes(0.1):
            return one | {"plus": not one["plus"], "price": price}
        return one | {name: world.word() if name == "line" else part(name, one[name]), "price": price}

    def written(one: Thing, style: Style) -> Row:
        words = [style.pick("brand", [one["brand"]] * 4 + [""]), one["line"]]
        if one["number"]:
            words.append(str(one["number"]) + "+" * one["plus"])
        if one["code"]:
            words.append(style.pick("code", ["{}-{}", "{}{}", "{} {}"]).format(*one["code"]) + "+" * one["plus"])
        later = [style.pick("kind", [one["kind"]] * 2 + [""]), one["variant"] and one["variant"][1]]
        if one["measure"]:
            (small, large), amount = one["measure"]
            number, unit = style.pick("unit", [(amount, small), (amount / 1000, large)])
            later.append(style.pick("blank", ["{:g} {}", "{:g}{}"]).format(number, unit))
        words += style.pick("order", [later, later[::-1]])
        words.append(style.pick("puff", [""] * 5 + [chance.choice(["new", "(boxed)", "- sale", "original"])]))
        price = one["price"] * style.steady("price", [1, 1, chance.uniform(0.85, 1.15)])
        name = style.text(" ".join(filter(None, words)))
        return {header: name, "brand": one["brand"], "category": one["kind"], "price": f"{price:.2f}"}

    header = chance.choice(["name", "title", "product", "description"])
    return new, sibling, written, [header] + [name for name in ("brand", "category", "price") if world.sometimes(0.4)]


def terms(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    """Titles with sequels, and a vocabulary's terms with their narrower and opposite ones."""
    chance = world.chance

    def new() -> Thing:
        words = [world.word() for _ in range(chance.choice([1, 1, 2, 2, 3, 4]))]
        return {"words": words, "number": 0, "form": "{}", "year": chance.randint(1950, 2024), "by": world.fake.name()}

    def sibling(one: Thing) -> Thing:
        change = chance.choice(
            [{"number": max(one["number"], 1) + 1}] * 3
            + [{"words": [*one["words"][:-1], world.word()]}, {"words": [world.word(), *one["words"]]}]
            + [
                {
                    "form": chance.choice(
                        ["non-{}", f"{{}} (excluding {world.word()})", "not {}", f"{{}} without {world.word()}"]
                    )
                }
            ]
        )
        return one | change | {"year": one["year"] + chance.randint(1, 5)}

    def written(one: Thing, style: Style) -> Row:
        number = style.pick("number", [str(one["number"] or ""), ROMAN[one["number"] % 13]])
        title = one["form"].format(" ".join([*one["words"], number]).strip())
        title = style.pick("article", ["{}"] * 6 + ["The {}", "{}, The"]).format(title)
        return {header: style.text(title), "year": str(one["year"]), "author": style.text(one["by"])}

    header = chance.choice(["title", "name", "label", "term"])
    return new, sibling, written, [header] + [name for name in ("year", "author") if world.sometimes(0.3)]


def addresses(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    def sibling(one: Thing) -> Thing:
        next_door = {"number": one["number"] + world.chance.choice([1, 2, 2, 10])}
        return one | world.chance.choice(
            [next_door, next_door, {name: world.home()[name] for name in ("town", "postcode")}]
        )

    def written(one: Thing, style: Style) -> Row:
        row = style.address(one)
        return row | {
            "location": style.pick("line", ["{address}, {city}"] * 3 + ["{address}, {postcode} {city}"]).format(**row)
        }

    return (
        world.home,
        sibling,
        written,
        world.chance.choice([["location"], ["address", "city"], ["address", "city", "postcode"]]),
    )


def payments(world: World) -> tuple[Callable, Callable, Callable, list[str]]:
    """Rows that numbers and dates tell apart, more than their words do."""
    chance, payees = world.chance, [world.fake.company() for _ in range(world.chance.choice([15, 200]))]
    lag, fee = chance.choice([0, 0, 3]), chance.choice([0, 0, 0.01])

    def new() -> Thing:
        day = date(2023, 1, 1) + timedelta(chance.randrange(500))
        return {"payee": chance.choice(payees), "day": day, "amount": round(chance.lognormvariate(4.5, 1.3), 2)}

    def sibling(one: Thing) -> Thing:
        later = {"day": one["day"] + timedelta(chance.choice([14, 30, 31]))}
        return one | chance.choice(
            [later, {"amount": -one["amount"]}, {"amount": one["amount"] * 10}, {"amount": new()["amount"]}]
        )

    def written(one: Thing, style: Style) -> Row:
        amount = one["amount"] * (1 - fee * chance.random())
        day = style.day(one["day"] + timedelta(chance.randint(0, lag)))
        return {
            "payee": style.text(one["payee"][: style.steady("cut", [12, 18, 80, 80])]),
            "date": day,
            "amount": f"{amount:.2f}",
        }

    return new, sibling, written, ["payee", "date", "amount"]


KINDS = {people: 40, companies: 30, products: 24, terms: 14, addresses: 10, payments: 8}  # and how many sets of each
WITH_STUBS = {places: 14, households: 10, institutions: 14, variants: 12, ledgers: 8}
SMALL_SETS = [places] * 120 + [institutions] * 60


def generated_sets() -> Iterator[Labelled]:
    for number, (kind, count) in enumerate((KINDS | WITH_STUBS).items()):
        for seed in range(1000 * number, 1000 * number + count):
            yield Labelled(f"generated {kind.__name__}/{seed}", _tables(World(seed), kind, THINGS), is_generated=True)
    # The others seldom leave a sibling in a short list without a rival that gives it away.
    for seed, kind in enumerate(SMALL_SETS, 500):
        world = World(seed)
        world.siblings = 0.6
        tables = _tables(world, kind, THINGS_OF_A_SMALL_SET)
        yield Labelled(f"generated {kind.__name__}/{seed}", tables, is_generated=True, is_small=True)


def _tables(world: World, kind: Callable, size: int) -> tuple[pl.DataFrame, ...]:
    new, sibling, written, columns = kind(world)
    things, seen, plain = [new()], set(), Style(world)
    while len(things) < size:
        things.append(sibling(things[-1]) if world.sometimes(world.siblings) else new())
    # A sibling's sibling may be the first thing again.
    things = [
        thing for thing in things if (key := str(thing | {"price": 0, "year": 0})) not in seen and not seen.add(key)
    ]
    tables = []
    # A few things may have most of the rows, as the best customers have of the orders.
    longest = world.chance.choice([4, 4, 4, 200, 200])
    rows_of = [min(int(world.chance.paretovariate(1.8 if longest < 10 else 0.7)), longest) for _ in things]
    for style in (plain, plain if world.sometimes(0.3) else Style(world)):
        rows = []
        for number, thing in enumerate(things):
            for _ in range(rows_of[number]):
                row = written(thing, style)
                gaps = {name: world.chance.choice(PLACEHOLDERS) for name in columns[1:] if world.sometimes(world.gaps)}
                rows.append({name: row[name] for name in columns} | gaps | {THING: number})
                if kind in WITH_STUBS and (common := COMMON.intersection(columns)) and world.sometimes(world.gaps / 2):
                    column = min(common)  # a row with nothing but a value that many have is nobody in particular
                    rows.append({column: row[column], THING: len(things) + len(tables) * 10**5 + len(rows)})
        tables.append(pl.DataFrame(rows, dict.fromkeys(columns, pl.String) | {THING: pl.Int64}))
    return tuple(tables)
