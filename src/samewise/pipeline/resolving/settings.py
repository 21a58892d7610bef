"""What a store keeps beside its tables: the sources, the paired columns, the user's rules and some counts."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from samewise.core.errors import InputError
from samewise.decide.cardinality import Cardinality
from samewise.io.readers.names import unknown_name
from samewise.io.readers.table import find_name
from samewise.pipeline.options import Options, listed, parse_cardinality
from samewise.pipeline.resolving.layout import Layout
from samewise.pipeline.resolving.sources import Source
from samewise.profile.types import KEY


@dataclass(frozen=True)
class Rules:
    """The options that bear on which records are one entity. A store keeps them."""

    ignore: Sequence[str] = ()
    pair: Sequence[str] = ()
    must_agree: Sequence[str] = ()
    type: Sequence[str] = ()
    unique: Sequence[str] = ()
    cardinality: str = "auto"
    precision: float | None = None

    def overruled(self, given: Mapping[str, Any]) -> Rules:
        """An option that is given replaces its earlier values, and an empty one takes them back."""
        names = [name for name in self.__annotations__ if given.get(name) is not None]
        several = [name for name in names if isinstance(getattr(self, name), tuple)]
        lists: dict[str, Any] = {name: tuple(sorted(set(listed(given[name])) - {""})) for name in several}
        return replace(self, **{name: given[name] for name in names} | lists)

    def __str__(self) -> str:
        """As on the command line."""
        given = ((name, own) for name, own in vars(self).items() if own != getattr(Rules, name))
        each = ((name, value) for name, own in given for value in (own if isinstance(own, tuple) else [own]))
        return shlex.join(word for name, value in each for word in (f"--{name.replace('_', '-')}", str(value)))

    @property
    def pairs(self) -> list[str]:
        return [*self.pair, *(text for text in self.must_agree if "=" in text and text not in self.pair)]

    @property
    def keys(self) -> list[str]:
        types = (text.rpartition("=") for text in self.type)
        return [name.strip() for name, _, kind in types if kind.strip().lower() == KEY.name]

    def options(self, layout: Layout, options: Options) -> Options:
        """As `dedupe` takes them for the stacked records."""

        def column(text: str) -> str:
            whole = text.partition("=")[0]
            parts = [whole] if find_name(layout.headers, whole) else whole.replace("+", ",").split(",")
            return ",".join(dict.fromkeys(layout.meant(part, "--must-agree") for part in parts))

        types = (text.rpartition("=") for text in self.type)
        return replace(
            options,
            precision=self.precision,
            must_agree=[column(text) for text in self.must_agree],
            type=[f"{layout.meant(name, '--type')}={kind}" if name else kind for name, _, kind in types],
        )

    def repeats(self, sources: Sequence[str]) -> dict[str, bool]:
        """Of the sources of which the user has said it: whether a thing may be in it twice."""
        said = {}
        if cardinality := parse_cardinality(self.cardinality):
            if cardinality in (Cardinality.ONE_TO_ONE, Cardinality.MANY_TO_MANY):
                said = dict.fromkeys(sources, cardinality.left_repeats)
            elif len(sources) == 2:
                said = dict(zip(sources, (cardinality.left_repeats, cardinality.right_repeats), strict=True))
            else:
                cause = f"--cardinality {cardinality.value} needs two sources, and there are {len(sources)}"
                raise InputError(cause, "Give --cardinality auto, and name those without repeats with --unique.")
        return said | {source_named(name, sources, "--unique"): False for name in self.unique}


@dataclass(frozen=True)
class Settings:
    sources: Mapping[str, Source] = field(default_factory=dict)  # in the order in which they came
    layout: Layout = field(default_factory=Layout)
    rules: Rules = field(default_factory=Rules)
    repeat_odds: Mapping[str, float] = field(default_factory=dict)
    runs: int = 0  # that changed something
    last_record: int = 0  # no number is used twice
    last_entity: int = 0
    fitted_on: int = 0  # records
    since_fitted: int = 0  # records that came or changed

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Settings:
        if not stored:
            return cls()
        own: dict[str, Any] = {
            "sources": {name: Source.from_json(source) for name, source in stored["sources"].items()},
            "layout": Layout.from_json(stored["layout"]["columns"]),
            "rules": Rules().overruled(stored["rules"]),
        }
        return cls(**{**stored, **own})

    @property
    def has_links(self) -> bool:
        """Relations are weighed in rounds over whole graphs, so then no update can keep to a neighbourhood."""
        return any(source.has_links for source in self.sources.values())

    def check_ignored(self, names: Sequence[str]) -> None:
        for name in filter(None, names):
            if not any(source.meant([name]) for source in self.sources.values()):
                known = [each for source in self.sources.values() for each in source.attributes]
                raise unknown_name(name, known, "--ignore", ", ".join(self.sources))

    def as_json(self) -> Any:
        return json.loads(json.dumps(asdict(self)))


def source_named(name: str, sources: Sequence[str], option: str) -> str:
    if found := find_name(sources, name):
        return found
    raise InputError(f"there is no source {name!r}", f"Give {option} one of: {', '.join(sources)}.")
