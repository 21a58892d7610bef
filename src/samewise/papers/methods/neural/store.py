"""A saved model's folder: model.json, which names a safetensors file of weights."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.decide.held_out import PRIOR, Calibration

DESCRIPTION = "model.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    writer: str  # how users come by such a folder

    def prepare(self, folder: Path) -> None:
        """Called before training too, so that a mistyped path costs no time."""
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            remedy = f"Give {self.writer} a folder, or a new name in a folder that exists."
            raise InputError(f"cannot hold a model: {error.strerror}", remedy, file=folder) from error
        if (other := folder / DESCRIPTION).is_file() and self.name.encode() not in other.read_bytes():
            cause = "belongs to another program or method"
            raise InputError(cause, f"Give {self.writer} a folder of its own.", file=other)

    def save(self, folder: Path, description: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        """Weights are named after their content, so replacing model.json switches from one whole model to the next."""
        self.prepare(folder)
        weights = safetensors.torch.save({name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()})
        whole = {"format": self.name, "version": self.version, "weights": _name_of(weights), **description}
        with replacing(folder / whole["weights"]) as draft:
            draft.write_bytes(weights)
        with replacing(folder / DESCRIPTION) as draft:
            draft.write_text(json.dumps(whole, indent=1, default=asdict) + "\n", encoding="utf-8")
        for old in folder.iterdir():
            if WEIGHTS.fullmatch(old.name) and old.name != whole["weights"]:
                old.unlink()

    @contextmanager
    def opened(self, folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
        """The description and the weights. What fails while they are taken apart is reported as the folder's fault."""
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["format"] != self.name or stored["version"] != self.version:
                cause = f"holds {stored['format']} version {stored['version']}, not {self.name} version {self.version}"
                remedy = "Upgrade samewise" if stored["format"] == self.name else "Name its method with --method"
                raise InputError(cause, f"{remedy}, or train the model again.", file=folder)
            if not WEIGHTS.fullmatch(stored["weights"]):
                raise ValueError("it names no file of weights")
            if _name_of(weights := (folder / stored["weights"]).read_bytes()) != stored["weights"]:
                raise ValueError("the weights are damaged")
            yield stored, safetensors.torch.load(weights)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
            raise self.unreadable(folder, error) from error

    def unreadable(self, folder: Path, error: Exception) -> InputError:
        reason = f"{DESCRIPTION} lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        remedy = f"Give --model a folder that {self.writer} wrote."
        return InputError(f"is not a saved model: {reason}", remedy, file=folder)


def stored_calibration(slope: float, floor: float, weights: list[float]) -> Calibration:
    if len(weights) != len(PRIOR):
        raise ValueError("the calibration is incomplete")
    return Calibration(finite(slope), finite(floor), tuple(map(finite, weights)))


def finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"it holds the number {value}")
    return value


def _name_of(weights: bytes) -> str:
    return f"weights-{hashlib.sha256(weights).hexdigest()[:16]}.safetensors"
