"""What the generated sets are made with: a language, slips and gaps, and each source's habits."""

import string
from datetime import date, timedelta
from random import Random

from faker import Faker

Thing = dict
Row = dict[str, str | None]

LOCALES = ["en_US"] * 5 + ["en_GB"] * 3 + ["de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pl_PL", "pt_BR", "sv_SE"]
LOCALES += ["en_IN", "tr_TR", "ru_RU", "zh_CN", "zh_CN", "ja_JP"]
SHORT = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Drive": "Dr", "Lane": "Ln", "Court": "Ct", "Place": "Pl"}
SHORT |= {"International": "Intl", "Services": "Svcs", "Manufacturing": "Mfg", "and": "&", "Saint": "St", "North": "N"}
SHORT |= {"Technologies": "Tech", "Associates": "Assoc", "Brothers": "Bros", "University": "Univ", "Group": "Grp"}


class World:
    """One set's language and habits."""

    def __init__(self, seed: int) -> None:
        self.chance = chance = Random(seed)
        self.fake, self.english = Faker(chance.choice(LOCALES)), Faker("en_US")
        self.fake.seed_instance(seed)
        self.english.seed_instance(seed)
        self.slips, self.gaps = chance.choice([0, 0.02, 0.05, 0.1, 0.2]), chance.choice([0, 0, 0.05, 0.2])
        self.siblings, self.changes = chance.choice([0.05, 0.3, 0.5, 0.6]), chance.choice([0, 0.03, 0.15])
        self.towns = [self.fake.city() for _ in range(chance.choice([8, 40, 400]))]

    def sometimes(self, share: float) -> bool:
        return self.chance.random() < share

    def word(self) -> str:
        if self.sometimes(0.4):
            return self.english.word().title()
        syllables = (
            self.chance.choice("bcdfghklmnprstvz") + self.chance.choice("aeiou")
            for _ in range(self.chance.randint(2, 4))
        )
        return "".join(syllables).title() + self.chance.choice(["", "", "n", "x", "r", "l"])

    def home(self) -> Thing:
        number = self.chance.randint(1, self.chance.choice([30, 200, 3000]))
        town, postcode = self.chance.choice(self.towns), self.fake.postcode()
        return {"number": number, "street": self.fake.street_name(), "town": town, "postcode": postcode}

    def slip(self, text: str) -> str:
        places = [at for at, sign in enumerate(text[:-1]) if sign.isalpha() and sign.isascii() and at]
        if len(places) < 3:
            return text
        at, letter = self.chance.choice(places), self.chance.choice(string.ascii_lowercase)
        return text[:at] + self.chance.choice(["", letter, text[at] * 2, text[at] + letter]) + text[at + 1 :]


class Style:
    """How one source writes: the same choice each time, with a few exceptions."""

    def __init__(self, world: World) -> None:
        self.world, self.habits, self.loose = world, {}, world.chance.choice([0, 0.1, 0.5])

    def pick(self, habit: str, choices):
        chance = self.world.chance
        usual = self.habits.setdefault(habit, chance.random())
        return choices[int((chance.random() if self.world.sometimes(self.loose) else usual) * len(choices))]

    def steady(self, habit: str, choices):
        return choices[int(self.habits.setdefault(habit, self.world.chance.random()) * len(choices))]

    def text(self, text: str) -> str:
        if self.pick("short", [False, False, True]):
            text = " ".join(SHORT.get(word, word) for word in text.split())
        text = self.world.slip(text) if self.world.sometimes(self.world.slips) else text
        return self.pick("case", [str, str, str, str.upper, str.lower])(text)

    def address(self, home: Thing) -> Row:
        street = self.steady("number", ["{number} {street}"] * 2 + ["{street} {number}"]).format(**home)
        return {"address": self.text(street), "city": self.text(home["town"]), "postcode": home["postcode"]}

    def day(self, day: date) -> str:
        if self.world.sometimes(self.world.slips / 3):
            day += timedelta(self.world.chance.choice([-1, 1, 10, 30, 365]))
        return day.strftime(self.steady("date", ["%Y-%m-%d", "%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]))

    def phone(self, digits: str) -> str:
        form = self.pick("phone", ["({}) {}-{}", "{}-{}-{}", "+1 {} {} {}", "{}{}{}"])
        return form.format(digits[:3], digits[3:6], digits[6:])
