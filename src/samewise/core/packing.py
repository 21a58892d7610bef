"""Nested values as a JSON outline and plain arrays: to store them without a pickle, and to fingerprint them."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samewise.core.files import replacing

FORMAT = 1

Array = NDArray[Any]


class DamagedError(Exception):
    """The file is not one that `write` has left whole."""


def write(path: Path, value: Any) -> None:
    arrays: dict[str, Any] = {}

    def keep(data: Array | pl.DataFrame) -> str:
        stored = np.frombuffer(data.write_ipc(None).getbuffer(), np.uint8) if isinstance(data, pl.DataFrame) else data
        arrays[name := str(len(arrays))] = stored
        return name

    outline = json.dumps({"format": FORMAT, "value": _outline(value, keep)})
    with replacing(path) as draft:
        np.savez(draft, outline=np.frombuffer(outline.encode(), np.uint8), allow_pickle=False, **arrays)


def read(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            if ZipFile(file).testzip():  # first, since an array with a damaged header is not read up to its checksum
                raise DamagedError(path)
            arrays = np.lib.npyio.NpzFile(file)
            stored = json.loads(arrays["outline"].tobytes())
            if stored["format"] != FORMAT:
                raise DamagedError(path)
            return _restored(stored["value"], arrays)
        except (BadZipFile, EOFError, KeyError, NotImplementedError, OSError, RuntimeError, ValueError) as error:
            raise DamagedError(path) from error


def fingerprint(value: Any) -> str:
    def digest(data: Array | pl.DataFrame) -> str:
        if isinstance(data, pl.DataFrame):
            return f"{data.schema} {digest(data.hash_rows().to_numpy()) if data.width else ''}"
        return f"{data.dtype} {data.shape} {sha256(np.ascontiguousarray(data).view(np.uint8).data).hexdigest()}"

    return sha256(json.dumps(_outline(value, digest)).encode()).hexdigest()[:32]


def _outline(value: Any, keep: Callable[[Array | pl.DataFrame], str]) -> Any:
    """A plain value stands for itself; all else is a list that starts with its kind."""
    match value:
        case Enum():
            return ["enum", _name(type(value)), value.name]
        case np.ndarray() | np.generic():
            return ["array" if isinstance(value, np.ndarray) else "number", keep(np.asarray(value))]
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            return ["list" if isinstance(value, list) else "tuple", *(_outline(item, keep) for item in value)]
        case Mapping():
            return ["dict", *(_outline(item, keep) for item in value.items())]
        case pl.DataFrame():
            return ["frame", keep(value)]
        case pl.Series():
            return ["series", keep(value.to_frame())]
        case csr_array():
            return ["matrix", _outline((value.data, value.indices, value.indptr), keep), *map(int, value.shape)]
        case date() | PurePath():  # only inputs hold these, and inputs are never restored
            return ["text", str(value)]
        case _ if is_dataclass(value):
            held = {field.name: getattr(value, field.name) for field in fields(value) if field.compare}
            return ["dataclass", _name(type(value)), _outline(held, keep)]
    raise TypeError(f"a checkpoint cannot hold a {type(value).__name__}")


def _restored(outline: Any, arrays: Mapping[str, Array]) -> Any:
    match outline:
        case ["array", name]:
            return arrays[name]
        case ["number", name]:
            return arrays[name][()]
        case ["frame", name]:
            return pl.read_ipc(arrays[name].tobytes())
        case ["series", name]:
            return _restored(["frame", name], arrays).to_series()
        case ["matrix", parts, height, width]:
            return csr_array(_restored(parts, arrays), shape=(height, width))
        case ["tuple" | "list" | "dict" as kind, *items]:
            return {"tuple": tuple, "list": list, "dict": dict}[kind](_restored(item, arrays) for item in items)
        case ["enum", name, member]:
            return _class(name)[member]
        case ["dataclass", name, held]:
            return _class(name)(**_restored(held, arrays))
        case list():
            raise ValueError(outline)
    return outline


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def _class(name: str) -> Any:
    """Only samewise's own classes of data: a file can have nothing imported, and nothing else called."""
    module, _, own = name.partition(":")
    kind = vars(sys.modules[module])[own]
    if not (isinstance(kind, type) and kind.__module__.startswith("samewise.")):
        raise ValueError(name)
    if not (is_dataclass(kind) or issubclass(kind, Enum)):
        raise ValueError(name)
    return kind
