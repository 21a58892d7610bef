"""Generated sets whose siblings differ in one word or one value, and agree in all else.

Each kind gives how to make a new thing, a sibling and a written row, and the columns.
"""

import math
import string
from collections.abc import Callable
from datetime import date, timedelta

from benchmarks.scorer.world import Row, Style, Thing, World

Kind = tuple[Callable, Callable, Callable, list[str]]

SITES = ["Airport", "International Airport", "Station", "Park", "Harbour", "Castle", "School", "Hospital"]
BODIES = ["Bank", "National Bank", "University", "Logistics", "Holdings", "Foods", "Credit Union", "Medical Center"]
BODIES += ["Insurance", "Partners", "Society", "College", "Energy", "Trading", "Football Club", "Public Library"]
LEADS = ["First", "United", "Royal", "Central", "Northern", "Southern", "Saint", "General", "New", "American"]
FORMS = [("Ltd", "Limited"), ("Inc", "Incorporated"), ("GmbH",), ("LLC",), ("",), ("",)]
CHOICES = [["black", "white", "silver", "red", "blue"], ["men", "women", "kids"], ["small", "medium", "large"]]


def _some(world: World, shares: dict[str, float]) -> list[str]:
    return [name for name, share in shares.items() if world.sometimes(share)]


def _day(world: World, first_year: int, years: int) -> date:
    return date(first_year, 1, 1) + timedelta(world.chance.randrange(365 * years))


def places(world: World) -> Kind:
    """Namesakes far apart, and neighbours with other names."""
    chance, regions = world.chance, [world.word() for _ in range(world.chance.choice([12, 80]))]
    blur, sites = chance.choice([0.0005, 0.004, 0.02]), chance.choice([[""], SITES[:2], [*SITES, ""]])

    def new() -> Thing:
        name = {"name": chance.choice([world.word(), world.fake.city()]), "site": chance.choice(sites)}
        where = {"lat": chance.uniform(-55, 65), "lon": chance.uniform(-170, 170), "region": chance.choice(regions)}
        return name | where | {"founded": _day(world, 1700, 300), "area": chance.lognormvariate(4, 1.3)}

    def sibling(one: Thing) -> Thing:
        other, near = new(), {axis: one[axis] + chance.gauss(0, 0.2) for axis in ("lat", "lon")}
        if world.sometimes(0.7):
            return other | {name: one[name] for name in ("name", "site", *["region"] * world.sometimes(0.15))}
        longer = f"{chance.choice(LEADS)} {one['name']}" if world.sometimes(0.5) else f"{one['name']} {world.word()}"
        return other | chance.choice([near | {"region": one["region"]}, {}]) | {"name": longer, "site": one["site"]}

    def written(one: Thing, style: Style) -> Row:
        site = style.pick("site", [one["site"]] * 2 + [""])
        row = {"name": style.text(f"{one['name']} {site}".strip()), "region": style.text(one["region"])}
        row |= {axis: f"{one[axis] + chance.gauss(0, blur):.4f}" for axis in ("lat", "lon")}
        return row | {"founded": style.day(one["founded"]), "area": f"{one['area']:.1f}"}

    columns = ["lat", "lon"] * world.sometimes(0.55) + _some(world, {"region": 0.6, "founded": 0.5, "area": 0.4})
    return new, sibling, written, ["name", *(columns or ["region"])]


def households(world: World) -> Kind:
    """Names that no list knows, and an address in so many columns that it outweighs them."""
    chance = world.chance
    given, surnames = ([world.word() for _ in range(count)] for count in (200, 500))

    def new() -> Thing:
        names = {"given": chance.choice(given), "surname": chance.choice(surnames)}
        return names | {"born": _day(world, 1940, 65), "home": world.home(), "phone": chance.randrange(10**6, 10**7)}

    def sibling(one: Thing) -> Thing:
        return one | {name: new()[name] for name in chance.choice([("given", "born")] * 4 + [("given",), ("born",)])}

    def written(one: Thing, style: Style) -> Row:
        home = world.home() if world.sometimes(world.changes) else one["home"]
        names = {header: style.text(one[part]) for header, part in zip(headers, ("given", "surname"), strict=True)}
        address = {"number": str(home["number"]), "street": style.text(home["street"]), **style.address(home)}
        return names | address | {"born": style.day(one["born"]), "phone": str(one["phone"])}

    headers = chance.choice([["given", "surname"], ["given_name", "family_name"], ["first", "last"]])
    others = _some(world, {"number": 0.6, "postcode": 0.8, "phone": 0.3})
    return new, sibling, written, [*headers, "born", "street", "city", *others]


def institutions(world: World) -> Kind:
    """Long names, of which one word tells two apart."""
    chance = world.chance
    parts = {
        "lead": lambda: chance.choice(LEADS),
        "core": lambda: chance.choice([world.word(), world.english.last_name(), initials()]),
        "body": lambda: chance.choice(BODIES),
        "of": lambda: f"of {chance.choice([world.english.state(), world.word()])}",
    }

    def initials() -> str:
        return "".join(chance.choices(string.ascii_uppercase, k=3))

    def new() -> Thing:
        shape = chance.choice(["core", "core body", "core body", "lead core body", "lead body of", "core body of"])
        return {name: parts[name]() for name in shape.split()} | {"form": chance.choice(FORMS)}

    def sibling(one: Thing) -> Thing:
        name = chance.choice([name for name in parts if name in one] + ["of"] * 2 * ("of" in one))
        if one[name].isupper():
            return one | {name: one[name][:2] + chance.choice(string.ascii_uppercase)}
        return one | {name: parts[name]()}

    def written(one: Thing, style: Style) -> Row:
        words = [one[name] for name in parts if name in one]
        return {header: style.text(" ".join([*words, style.pick("form", [*one["form"], ""])]).strip())}

    header = chance.choice(["name", "name", "organisation"])
    return new, sibling, written, [header]


def variants(world: World) -> Kind:
    """One product in other colours, sizes or versions, with the same description and often the same price."""
    chance, brands = world.chance, [world.word() for _ in range(world.chance.choice([15, 200]))]
    group = chance.choice([*CHOICES, [], [], ["{}", "non-{}", "{} not included"]])
    coded, same_price = world.sometimes(0.5), chance.choice([1, 1, 0.5])

    def new() -> Thing:
        code = f"{world.word()[:2]}{chance.randrange(100, 999)}" * coded
        one = {"brand": chance.choice(brands), "line": world.word(), "code": code, "word": world.word().lower()}
        one["variant"] = chance.choice(group) if group else chance.randint(1, 12)
        return one | {"price": math.ceil(chance.lognormvariate(3.5, 1)), "about": world.english.sentence(8)}

    def sibling(one: Thing) -> Thing:
        other = chance.choice([each for each in group if each != one["variant"]]) if group else one["variant"] + 1
        return one | {"variant": other} | ({} if world.sometimes(same_price) else {"price": new()["price"]})

    def written(one: Thing, style: Style) -> Row:
        version = style.pick("version", ["{}", "{}.0", "v{}", "{}.0 for windows", "v{} win"])
        variant = one["variant"].format(one["word"]) if group else version.format(one["variant"])
        name = " ".join(filter(None, [one["brand"], one["line"], one["code"], variant]))
        return {"name": style.text(name), "about": one["about"], "price": str(one["price"]), "brand": one["brand"]}

    return new, sibling, written, ["name", *_some(world, {"about": 0.5, "price": 0.6, "brand": 0.3})]


def ledgers(world: World) -> Kind:
    """Entries of one account on one day, with another sign, point or currency."""
    chance, accounts = world.chance, [world.word() for _ in range(world.chance.choice([30, 400]))]
    signs = chance.choice([[""], [""], ["$", "€", "£"]])

    def new() -> Thing:
        amount = round(chance.lognormvariate(3.5, 1.5) + 1, chance.choice([0, 1, 2]))
        entry = {"account": chance.choice(accounts), "day": _day(world, 2022, 2)}
        return entry | {"amount": amount, "sign": chance.choice(signs)}

    def sibling(one: Thing) -> Thing:
        amounts = [{"amount": round(one["amount"] * factor, 2)} for factor in (-1, -1, 10, 100, 0.1)]
        others = [{"sign": sign} for sign in signs if sign != one["sign"]]
        return one | chance.choice([*amounts, *others, {"amount": new()["amount"]}])

    def written(one: Thing, style: Style) -> Row:
        amount = one["sign"] + style.pick("amount", ["{:.2f}", "{:.10g}"]).format(one["amount"])
        return {header: style.text(one["account"]), "date": style.day(one["day"]), "amount": amount}

    header = chance.choice(["account", "payee", "name"])
    return new, sibling, written, [header, "date", "amount"]
