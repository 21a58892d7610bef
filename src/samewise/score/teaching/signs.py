"""The features of a pair that verdicts can weigh anew: few enough for twenty answers to tell apart."""

from __future__ import annotations

import numpy as np

from samewise.compare.comparing import EQUAL
from samewise.compare.features import Compared, in_halves
from samewise.compare.fellegi_sunter import SIMILARITY
from samewise.core.ends import Ends
from samewise.core.halves import singles
from samewise.core.logistic import expit
from samewise.core.pairs import Floats
from samewise.score.teaching.recalibration import WIDEST, Signs

OF_RECORDS = (
    *("letters: cosine", "words: cosine", "codes: cosine", "codes: rarest shared", "words: rarest shared"),
    *("names: other word", "names: other numeral", "names: other given name", "all words: other numeral"),
    *("names: matched", "name: mentioned", "all words: matched"),
)
OF_NEIGHBOURS = tuple(
    f"similarity: {name}" for name in ("share of the best", "lead", "rank", "of rival 6", "shared neighbours")
)


def signs_of(compared: Compared) -> Signs:
    """A field goes by its right side's attributes, which a look-up in that source shares."""
    signs: dict[str, Floats] = {}
    for name in (*OF_RECORDS, *OF_NEIGHBOURS):
        if (values := compared.features[name]).shape[-1] == len(compared.pairs):
            signs |= {name: values} if values.ndim == 1 else in_halves(_in_order(name, singles(values)))
    for profile, levels in zip(compared.fields.profiles, compared.fields.levels, strict=True):
        field = "+".join(profile.field.right)
        signs[f"field {field}: similarity"] = SIMILARITY.astype(np.float16).take(levels, mode="wrap")
        signs[f"field {field}: equal"] = levels == EQUAL
    return signs


def contest_signs(ends: Ends, log_odds: Floats) -> Signs:
    """What else claims a pair's records. By these, verdicts say how many partners a record may have."""
    chance = expit(log_odds)
    others = (ends.totals(chance).take(ends.record) - chance).clip(0)
    if ends.within:
        return _in_order("partners", np.log1p(others) / 2)
    of_ends = {
        "rivals": others.clip(0, 1),
        "beaten": np.tanh((ends.best_rival(log_odds, -2 * WIDEST) - log_odds) / 2) / 2,
    }
    return {
        f"{name}, {end}": row
        for name, rows in of_ends.items()
        for end, row in zip(("left", "right"), rows, strict=True)
    }


def is_of_pair(sign: str) -> bool:
    """Whether a sign follows from the two records alone."""
    return sign.startswith((*OF_RECORDS, "field "))


def _in_order(name: str, of_ends: Floats) -> dict[str, Floats]:
    return {f"{name}, least": np.minimum(*of_ends), f"{name}, most": np.maximum(*of_ends)}
