"""The candidates within one source: each record's nearest others, by the channels that `align` searches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.places import place_channel
from samewise.compare.text import TextChannels
from samewise.compare.vectors import SparseChannel
from samewise.core.blocks import each
from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import among_best
from samewise.pipeline.clustering.judge import unordered
from samewise.profile.values import Values
from samewise.score.rounds import WEIGHTS

NEAREST = 9  # in each channel, the record itself included
KEPT = 6


@dataclass(frozen=True, eq=False)
class Nearest:
    pairs: Pairs  # with the lower number on the left
    likeness: Floats  # the cosine of their names, or of their words where nothing has a name
    equal_values: Floats  # the cosine of their whole values

    @classmethod
    def within(cls, values: Values) -> Nearest:
        text = TextChannels(values)
        channels = text.weighted(text.even_weights()) | place_channel(values)
        none = Pairs.none((values.left.entity_count,) * 2)
        if not channels:
            return cls(none, np.zeros(0), np.zeros(0))
        everyone = np.ones(none.shape[0], bool)
        searched = [channel for channel in channels.values() if isinstance(channel, SparseChannel)]
        found = none.union(*each(lambda channel: channel.nearest(NEAREST, (everyone, ~everyone)), searched))
        found = unordered(found.left, found.right, len(everyone))
        cosines = {name: channel.similarity(found) for name, channel in channels.items()}
        score = np.sum([WEIGHTS[name] * cosine for name, cosine in cosines.items()], axis=0)
        kept = among_best(found, score, KEPT)
        likeness = cosines.get("name", cosines["words"]) + WEIGHTS["codes"] * cosines.get("codes", 0)
        return cls(found[kept], likeness[kept], cosines["values"][kept])
