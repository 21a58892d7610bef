"""A trained AttrGNN, and its folder: model.json, which names a safetensors file of weights."""

from __future__ import annotations

import hashlib
import json
import math
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import PRIOR, Calibration
from samewise.errors import InputError
from samewise.files import replacing

FORMAT = "samewise-attrgnn"
VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")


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


def prepare_folder(folder: Path) -> None:
    """Called before training too, so that a mistyped path costs no time."""
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        remedy = "Give --save-model a folder, or a new name in a folder that exists."
        raise InputError(f"cannot hold a model: {error.strerror}", remedy, file=folder) from error
    if (other := folder / DESCRIPTION).is_file() and FORMAT.encode() not in other.read_bytes():
        raise InputError("belongs to another program", "Give --save-model a folder of its own.", file=other)


def save_model(model: Model, folder: Path) -> None:
    """The weights are named after their content, so replacing model.json switches from one whole model to the next."""
    prepare_folder(folder)
    weights = safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in model.tensors.items()})
    description = {
        "format": FORMAT,
        "version": VERSION,
        "weights": _name_of(weights),
        **{name: value for name, value in vars(model).items() if name != "tensors"},
        "cardinality": model.cardinality.value,
    }
    with replacing(folder / _name_of(weights)) as draft:
        draft.write_bytes(weights)
    with replacing(folder / DESCRIPTION) as draft:
        draft.write_text(json.dumps(description, indent=1, default=asdict) + "\n", encoding="utf-8")
    for old in folder.iterdir():
        if WEIGHTS.fullmatch(old.name) and old.name != description["weights"]:
            old.unlink()


def load_model(folder: Path) -> Model:
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format"] != FORMAT or stored["version"] != VERSION:
            cause = f"holds {stored['format']} version {stored['version']}, not {FORMAT} version {VERSION}"
            raise InputError(cause, "Upgrade samewise, or train the model again.", file=folder)
        if not WEIGHTS.fullmatch(stored["weights"]):
            raise ValueError("it names no file of weights")
        if _name_of(weights := (folder / stored["weights"]).read_bytes()) != stored["weights"]:
            raise ValueError("the weights are damaged")
        if not stored["channels"]:
            raise ValueError("it has no channels")
        return Model(
            str(stored["encoder"]),
            stored["encoder_fingerprint"],
            Cardinality(stored["cardinality"]),
            _calibration(**stored["calibration"]),
            {name: _channel(**channel) for name, channel in stored["channels"].items()},
            _texts(stored["digital"]),
            _texts(stored["left_ids"]),
            _texts(stored["right_ids"]),
            safetensors.torch.load(weights),
        )
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise unreadable(folder, error) from error


def unreadable(folder: Path, error: Exception) -> InputError:
    reason = f"{DESCRIPTION} lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
    return InputError(f"is not a saved model: {reason}", "Give --model a folder that --save-model wrote.", file=folder)


def _calibration(slope: float, floor: float, weights: list[float]) -> Calibration:
    if len(weights) != len(PRIOR):
        raise ValueError("the calibration is incomplete")
    return Calibration(_number(slope), _number(floor), tuple(map(_number, weights)))


def _channel(attributes: list[str], **numbers: float) -> StoredChannel:
    return StoredChannel(_texts(attributes), **{name: _number(value) for name, value in numbers.items()})


def _number(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"it holds the number {value}")
    return value


def _texts(values: list[str]) -> list[str]:
    return list(map(str, values))


def _name_of(weights: bytes) -> str:
    return f"weights-{hashlib.sha256(weights).hexdigest()[:16]}.safetensors"
