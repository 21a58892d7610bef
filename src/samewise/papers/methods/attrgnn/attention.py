"""The attention that each attribute of an entity gets, as in the paper's Table 6."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import polars as pl
import torch

from samewise.papers.methods.attrgnn.networks import Channel, ValueChannel
from samewise.papers.methods.attrgnn.partition import Partition
from samewise.papers.methods.neural.shown import shown


@torch.no_grad()
def attention_lines(parts: Partition, networks: Mapping[str, Channel]) -> Callable[[int, int], list[str]]:
    """A function that lists, for a left and a right entity, their attributes by descending weight."""
    tables = {
        name: parts.subgraphs[name].with_columns(weight=network.encoder.attention(network.entities).numpy(force=True))
        for name, network in networks.items()
        if isinstance(network, ValueChannel)
    }

    def lines(left: int, right: int) -> list[str]:
        found = []
        for name, table in tables.items():
            for label, entity in ((parts.left.ids[left], left), (parts.right.ids[right], len(parts.left) + right)):
                rows = table.filter(pl.col("entity") == entity).sort(-pl.col("weight"), "attribute")
                if rows.height:
                    width = max(map(len, rows["attribute"]))
                    found.append(f"Attention in the {name} channel, {label}:")
                    found += [f"  {w:.3f}  {a:<{width}}  {shown(v)}" for _, a, v, w in rows.iter_rows()]
        return found

    return lines
