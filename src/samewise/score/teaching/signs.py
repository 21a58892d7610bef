"""The features of a pair that verdicts can weigh anew: few enough for twenty answers to tell apart."""

from __future__ import annotations

import numpy as np

from samewise.compare.comparing import EQUAL
from samewise.compare.features import Compared
from samewise.compare.fellegi_sunter import SIMILARITY
from samewise.core.pairs import Floats
from samewise.score.teaching.lesson import Signs

OF_RECORDS = (
    *("letters: cosine", "words: cosine", "codes: cosine", "codes: rarest shared", "words: rarest shared"),
    *("names: other word", "names: other numeral", "names: other given name", "all words: other numeral"),
    *("names: matched", "name: mentioned", "all words: matched", "similarity: share of the best"),
)


def signs_of(compared: Compared) -> Signs:
    """A field goes by its right side's attributes, which a look-up in that source shares."""
    signs: dict[str, Floats] = {}
    for name in OF_RECORDS:
        values = compared.features[name]
        signs |= (
            {name: values} if values.ndim == 1 else {f"{name}, least": values.min(0), f"{name}, most": values.max(0)}
        )
    for profile, levels in zip(compared.fields.profiles, compared.fields.levels, strict=True):
        field = "+".join(profile.field.right)
        signs[f"field {field}: similarity"] = SIMILARITY.astype(np.float16).take(levels, mode="wrap")
        signs[f"field {field}: equal"] = levels == EQUAL
    return signs
