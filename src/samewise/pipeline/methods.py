"""The registry of methods. A method's module is imported only when it is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from samewise.core.errors import InputError
from samewise.papers.methods.ceam.options import BASELINES

if TYPE_CHECKING:
    from samewise.score.problem import Method

NEURAL_PACKAGES = ("torch", "transformers", "gensim", "safetensors", "sklearn", "matplotlib")


@dataclass(frozen=True)
class Entry:
    module: str  # holds a function `align`
    model_options: tuple[str, ...] = ()  # the fields of ModelOptions that it takes
    neural: bool = False  # needs the extra of that name
    network: str | None = None  # for a module of several methods, the second argument of `align`


def _ceam(network: str, *more_options: str) -> Entry:
    return Entry("samewise.papers.methods.ceam.method", ("device", "model", "save_model", *more_options), True, network)


METHODS = {
    "default": Entry("samewise.score.default", ("encoder", "device", "model", "save_model")),
    "attrgnn": Entry(
        "samewise.papers.methods.attrgnn.method", ("encoder", "device", "model", "save_model"), neural=True
    ),
    "namebert": Entry("samewise.papers.methods.namebert", ("encoder", "device"), neural=True),
    "mtranse": Entry("samewise.papers.methods.mtranse", ("device",), neural=True),
    "gcn-align": Entry("samewise.papers.methods.gcn_align", ("device",), neural=True),
    "ceam": _ceam("ceam", "profiling"),
    **{network: _ceam(network) for network in BASELINES},
    "paris": Entry("samewise.papers.methods.paris.method"),
    "prase": Entry("samewise.papers.methods.paris.prase", ("encoder", "device"), neural=True),
}


def load_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}", f"Choose one of: {', '.join(METHODS)}.")
    entry = METHODS[name]
    if entry.neural:
        require_neural(f"the method {name}")
    align = import_module(entry.module).align
    method: Method = partial(align, network=entry.network) if entry.network else align
    return method


def require_neural(what: str) -> None:
    if missing := [package for package in NEURAL_PACKAGES if find_spec(package) is None]:
        cause = f"{what} needs the extra `neural`, of which this Python lacks {', '.join(missing)}"
        raise InputError(cause, 'In your checkout of samewise, run: pip install ".[neural]"')
