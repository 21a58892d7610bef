"""A trained AttrGNN, and how it is stored."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Calibration
from samewise.papers.methods.neural.store import Format, finite, stored_calibration

FORMAT = Format("samewise-attrgnn", 1, "--save-model")


@dataclass(frozen=True, eq=False)
class StoredChannel:
    attributes: list[str]  # the rows of its table of attribute vectors
    weight: float  # in the ensemble
    offset: float
    rate: float
    decay: float


@dataclass(frozen=True, eq=False)
class Model:
    encoder: str
    encoder_fingerprint: str | None  # None where no channel reads text
    cardinality: Cardinality
    calibration: Calibration
    channels: dict[str, StoredChannel]
    digital: list[str]
    left_ids: list[str]  # with `right_ids`, the rows of the tables of entity vectors
    right_ids: list[str]
    tensors: dict[str, Tensor]  # named channel.parameter


def save_model(model: Model, folder: Path) -> None:
    description = {name: value for name, value in vars(model).items() if name != "tensors"}
    FORMAT.save(folder, description | {"cardinality": model.cardinality.value}, model.tensors)


def load_model(folder: Path) -> Model:
    with FORMAT.opened(folder) as (stored, tensors):
        if not stored["channels"]:
            raise ValueError("it has no channels")
        return Model(
            str(stored["encoder"]),
            stored["encoder_fingerprint"],
            Cardinality(stored["cardinality"]),
            stored_calibration(**stored["calibration"]),
            {name: _channel(**channel) for name, channel in stored["channels"].items()},
            _texts(stored["digital"]),
            _texts(stored["left_ids"]),
            _texts(stored["right_ids"]),
            tensors,
        )


def _channel(attributes: list[str], **numbers: float) -> StoredChannel:
    return StoredChannel(_texts(attributes), **{name: finite(value) for name, value in numbers.items()})


def _texts(values: list[str]) -> list[str]:
    return list(map(str, values))
