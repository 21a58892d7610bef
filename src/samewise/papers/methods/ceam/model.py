"""Model: all that scores new records, and how it is stored. It holds words, but no record."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import torch

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Calibration
from samewise.papers.methods.ceam.matcher import Matcher
from samewise.papers.methods.ceam.network import Network
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.vectors import ARRAYS, TextVectors
from samewise.papers.methods.neural.devices import seeded
from samewise.papers.methods.neural.store import Format, finite, stored_calibration

FORMAT = Format("samewise-ceam", 1, "--save-model or `cve train -o`")


@dataclass(frozen=True, eq=False)
class Model:
    matcher: Matcher
    vectors: TextVectors
    calibration: Calibration
    cardinality: Cardinality
    blend: tuple[float, ...] = ()  # for CVEs, the weights of the network's score and of the search's

    def save(self, folder: FilePath) -> None:
        description = {name: value for name, value in vars(self.matcher).items() if name != "network"}
        description |= {"calibration": self.calibration, "cardinality": self.cardinality.value, "blend": self.blend}
        tensors = {f"text.{name}": torch.from_numpy(getattr(self.vectors, name)) for name in ARRAYS}
        FORMAT.save(
            Path(folder), description | {"words": self.vectors.words}, self.matcher.network.state_dict() | tensors
        )

    @classmethod
    def load(cls, folder: Path, method: str, device: str) -> Model:
        with FORMAT.opened(folder) as (stored, tensors):
            options = Options(**stored["options"])
            if options.network != method:
                cause = f"holds a model of the method {options.network}, not {method}"
                raise InputError(cause, f"Pass --method {options.network}.", file=folder)
            schema = Schema(**{name: tuple(map(str, names)) for name, names in stored["schema"].items()})
            if not {*schema.profiling, *schema.opaque} <= set(schema.relations):
                raise ValueError("its schema names a relation that it lacks")
            vectors = TextVectors(list(map(str, stored["words"])), *(tensors.pop(f"text.{x}").numpy() for x in ARRAYS))
            if len(vectors.words) + 1 != len(vectors.rarity):
                raise ValueError("its words do not fit its weights")
            network = seeded(lambda: Network(options, schema))
            network.load_state_dict(tensors)
            matcher = Matcher(network.to(device), options, schema, stored["validation"], stored["steps"])
            calibration, blend = stored_calibration(**stored["calibration"]), tuple(map(finite, stored["blend"]))
            return cls(matcher, vectors, calibration, Cardinality(stored["cardinality"]), blend)


def other_schema(folder: Path, lacking: Collection[str], unknown: Collection[str], remedy: str) -> InputError:
    """`lacking` are the model's relations that the input has not; `unknown`, the reverse."""
    causes = {"it needs": lacking, "it does not know": unknown}
    cause = "; ".join(f"{verb} {', '.join(sorted(names))}" for verb, names in causes.items() if names)
    return InputError(f"holds a model of another schema: {cause}", remedy, file=folder)
