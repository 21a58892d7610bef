"""Write the bundled list of given names from the name lists of Faker and nicknames: python benchmarks/given_names.py"""

import re
from importlib import import_module
from pkgutil import iter_modules

from anyascii import anyascii
from faker.providers import person
from nicknames import name_triplets

from samewise.profile.types.people import GIVEN_NAMES

UNSPACED = ("ja", "ko", "th", "zh")  # their names do not survive transliteration
MOST = 1500  # of one language; longer lists run into ordinary words

names = {name for row in name_triplets() for name in (row.name1, row.name2)}
for module in iter_modules(person.__path__):
    if not module.name.startswith(UNSPACED):
        listed = import_module(f"{person.__name__}.{module.name}").Provider.first_names
        if not isinstance(listed, property):
            names |= {anyascii(name).lower() for name in list(listed)[:: len(listed) // (2 * MOST) + 1]}
GIVEN_NAMES.write_text("\n".join(sorted(name for name in names if re.fullmatch("[a-z]{3,}", name))) + "\n")
