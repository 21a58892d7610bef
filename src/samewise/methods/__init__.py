"""The registry of methods. A method's module is imported only when it is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from samewise.errors import InputError

if TYPE_CHECKING:
    from samewise.methods.base import Method


@dataclass(frozen=True)
class Entry:
    module: str  # holds a function `align`
    model_options: tuple[str, ...] = ()  # the fields of ModelOptions that it takes


METHODS = {
    "default": Entry("samewise.methods.default"),
}


def load_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}", f"Choose one of: {', '.join(METHODS)}.")
    method: Method = import_module(METHODS[name].module).align
    return method
