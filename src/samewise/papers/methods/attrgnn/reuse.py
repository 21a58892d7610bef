"""Putting a saved model's weights on today's graphs, which may have gained and lost entities and attributes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from samewise.compare.encoder import TextEncoder
from samewise.core.errors import InputError
from samewise.papers.methods.attrgnn.channels import builder
from samewise.papers.methods.attrgnn.model import FORMAT, Model
from samewise.papers.methods.attrgnn.networks import Channel
from samewise.papers.methods.attrgnn.partition import Partition
from samewise.papers.methods.neural.devices import seeded

LEAST_KNOWN = 0.5  # of each graph's entities


def restore(model: Model, folder: Path, parts: Partition, encoder: TextEncoder) -> tuple[dict[str, Channel], str]:
    """The networks, and a note for the summary."""
    entities = _entity_rows(model, folder, parts)
    if model.encoder_fingerprint and model.encoder_fingerprint != encoder.fingerprint:
        cause = f"was trained with the encoder {model.encoder}, and the weights of {encoder.name} are not the same"
        raise InputError(cause, "Pass that encoder with --encoder, or train the model again.", file=folder)
    try:
        networks = {name: _network(model, name, parts, encoder, entities) for name in model.channels}
    except (LookupError, RuntimeError) as error:
        raise FORMAT.unreadable(folder, error) from error
    new = f" {entities.count(-1):,} entities are new to it, and have no learned vector." if -1 in entities else ""
    return networks, f"Used the model in {folder}.{new}"


def _entity_rows(model: Model, folder: Path, parts: Partition) -> list[int]:
    sides = _rows(model.left_ids, parts.left.ids), _rows(model.right_ids, parts.right.ids, len(model.left_ids))
    for graph, rows in zip((parts.left, parts.right), sides, strict=True):
        if (known := len(rows) - rows.count(-1)) < LEAST_KNOWN * len(rows):
            cause = f"was trained on other graphs: it knows {known:,} of the {len(rows):,} entities of {graph.name}"
            raise InputError(cause, "Check the order of the two files, or train without --model.", file=folder)
    return sides[0] + sides[1]


def _network(model: Model, name: str, parts: Partition, encoder: TextEncoder, entities: list[int]) -> Channel:
    if lack := parts.lacks(name):
        raise InputError(f"the model has a {name} channel, but {lack}", "Train again on these graphs, without --model.")
    state = {key.removeprefix(f"{name}."): value for key, value in model.tensors.items() if key.startswith(f"{name}.")}
    if "entities" in state:
        state["entities"] = _taken(state["entities"], entities)
    if "encoder.attributes" in state:
        rows = _rows(model.channels[name].attributes, parts.attributes(name))
        state["encoder.attributes"] = _taken(state["encoder.attributes"], rows)
    network = seeded(builder(parts, name, encoder))
    network.load_state_dict(state)
    return network.to(encoder.device)


def _rows(stored: Sequence[str], wanted: Iterable[str], start: int = 0) -> list[int]:
    rows = {key: row for row, key in enumerate(stored, start)}
    return [rows.get(key, -1) for key in wanted]


def _taken(table: Tensor, rows: list[int]) -> Tensor:
    """Row -1 is a vector of zeros."""
    return torch.cat([table, table.new_zeros(1, table.shape[1])])[rows]
