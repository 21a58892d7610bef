"""Which network encodes which subgraph (section 3.3)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from samewise.compare.encoder import TextEncoder
from samewise.papers.methods.attrgnn.networks import Channel, NameChannel, StructureChannel, ValueChannel
from samewise.papers.methods.attrgnn.partition import Partition


def builder(parts: Partition, channel: str, encoder: TextEncoder, *, relations: bool = True) -> Callable[[], Channel]:
    """Encodes the subgraph's values, and gives a function that makes untrained networks over them.

    Without `relations`, a channel of values is cut to its value encoder.
    """
    if channel == "structure":
        return partial(StructureChannel, parts.edges)
    if channel == "name":
        return partial(NameChannel, parts.triples(channel, encoder), parts.edges)
    return partial(ValueChannel, parts.triples(channel, encoder), parts.edges, aggregate=relations)
