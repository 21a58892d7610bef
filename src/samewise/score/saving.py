"""A saved Model: one file of named arrays, of which `description` holds JSON. It is replaced in one step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_type_hints
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from samewise.compare.comparing import FieldProfile
from samewise.core.columns.texts import Texts
from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.core.graph import Graph
from samewise.decide.cardinality import Cardinality
from samewise.profile.fields import Field
from samewise.profile.rarity import Frequencies
from samewise.profile.types import TYPES
from samewise.profile.types.base import Comparing
from samewise.profile.values import Schema
from samewise.score.decoys import Trust
from samewise.score.estimates import Estimates
from samewise.score.minimal_pairs import MinimalPairs
from samewise.score.model import Model
from samewise.score.setting import Setting
from samewise.score.teaching.recalibration import Recalibration

FILE, FORMAT, VERSION = "model.npz", "samewise model", 1
# All made of arrays.
_LEARNED: dict[str, Any] = {
    "trust": Trust,
    "estimates": Estimates,
    "minimal_pairs": MinimalPairs,
    "recalibration": Recalibration,
}


def save_model(model: Model, folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        remedy = "Give --save-model a folder, or a new name in a folder that exists."
        raise InputError(f"cannot hold a model: {error.strerror}", remedy, file=folder) from error
    with replacing(folder / FILE) as draft:
        np.savez_compressed(draft, allow_pickle=False, **model_arrays(model))


def load_model(folder: Path, graphs: tuple[Graph, Graph] | None = None) -> Model:
    """With `graphs`, a model that was fitted on other columns, or for another task, is refused."""
    try:
        with np.load(folder / FILE) as arrays:
            model = model_from(arrays, folder)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile, ZlibError) as error:
        remedy = "Give --model a folder that --save-model wrote, and name any other method with --method."
        raise InputError("is not a saved model of the default method", remedy, file=folder) from error
    if graphs:
        _check_fit(model, graphs, folder)
    return model


def model_arrays(model: Model) -> dict[str, Any]:
    setting = model.setting
    description = {
        "format": FORMAT,
        "version": VERSION,
        "setting": {
            "sizes": setting.sizes,
            "within": setting.within,
            "cardinality": setting.cardinality and setting.cardinality.value,
        },
        "overlap": model.overlap,
        "schemas": [asdict(schema) for schema in model.schemas],
        "records": {kind: frequencies.records for kind, frequencies in model.rarities.items()},
        "fields": [
            {
                **asdict(each.field),
                "comparing": each.comparing.value,
                "filled": each.filled,
                "gap_steps": each.gap_steps.tolist(),
                "u": each.u.tolist(),
            }
            for each in model.fields
        ],
    }
    arrays: dict[str, Any] = {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}
    for kind, frequencies in model.rarities.items():
        arrays |= {f"rarities.{kind}.holders": frequencies.holders, f"rarities.{kind}.one_sided": frequencies.one_sided}
        if (tokens := frequencies.tokens) is not None:  # these stand end to end
            arrays |= {
                f"rarities.{kind}.bytes": tokens.data[: tokens.lengths.sum()],
                f"rarities.{kind}.lengths": tokens.lengths,
            }
    for name in _LEARNED:
        arrays |= _flattened(name, getattr(model, name))
    return arrays


def model_from(arrays: Mapping[str, Any], place: Path) -> Model:
    stored = json.loads(arrays["description"].tobytes())
    if stored["format"] != FORMAT or stored["version"] != VERSION:
        cause = f"holds {stored['format']} version {stored['version']}, not {FORMAT} version {VERSION}"
        raise InputError(cause, "Upgrade samewise, or save the model again.", file=place)
    setting, (left, right) = stored["setting"], (Schema(**schema) for schema in stored["schemas"])
    if not {*left.types.values(), *right.types.values()} <= TYPES.keys():
        raise ValueError("unknown type")
    return Model(
        Setting(
            tuple(setting["sizes"]),
            setting["within"],
            cardinality=setting["cardinality"] and Cardinality(setting["cardinality"]),
        ),
        (left, right),
        {kind: _frequencies(arrays, f"rarities.{kind}", records) for kind, records in stored["records"].items()},
        tuple(_profile(**each) for each in stored["fields"]),
        overlap=stored["overlap"],
        **{
            name: _restored(arrays, name, kind)
            for name, kind in _LEARNED.items()
            if any(key.startswith(f"{name}.") for key in arrays)
        },
    )


def _frequencies(arrays: Mapping[str, Any], name: str, records: int) -> Frequencies:
    tokens = None
    if f"{name}.bytes" in arrays:
        data, lengths = arrays[f"{name}.bytes"], arrays[f"{name}.lengths"]
        if lengths.min(initial=0) < 0 or lengths.sum() != len(data):
            raise ValueError("the tokens are damaged")
        tokens = Texts.end_to_end(data, lengths)
    return Frequencies(tokens, arrays[f"{name}.holders"], arrays[f"{name}.one_sided"], records)


def _profile(
    left: list[str],
    right: list[str],
    comparing: str,
    filled: float,
    gap_steps: list[float],
    u: list[float],
    **flags: bool,
) -> FieldProfile:
    return FieldProfile(
        Field(tuple(left), tuple(right), **flags), Comparing(comparing), filled, np.array(gap_steps), np.array(u)
    )


def _flattened(name: str, value: Any) -> dict[str, Any]:
    if not is_dataclass(value):
        return {} if value is None else {name: value}
    return {
        key: array
        for field in fields(value)
        for key, array in _flattened(f"{name}.{field.name}", getattr(value, field.name)).items()
    }


def _restored(arrays: Mapping[str, Any], name: str, kind: Any) -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return arrays[name]
    return kind(**{field: _restored(arrays, f"{name}.{field}", hint) for field, hint in get_type_hints(kind).items()})


def _check_fit(model: Model, graphs: tuple[Graph, Graph], folder: Path) -> None:
    if model.setting.within != (graphs[0] is graphs[1]):
        command = "dedupe" if model.setting.within else "align"
        raise InputError(f"holds a model of `{command}`", f"Use it with `{command}`, or save another.", file=folder)
    for side, graph in enumerate(graphs):
        if graph.table:
            needed = (name for profile in model.fields for name in (profile.field.left, profile.field.right)[side])
            if missing := [name for name in needed if name not in graph.table.columns]:
                cause = f"lacks the column {missing[0]!r}, which the model in {folder} compares"
                raise InputError(cause, "Name the columns as they were when the model was saved.", file=graph.name)
