"""Prints docs/reference.md, from the commands' help and the docstrings. `make reference` writes it."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import typer

import samewise
from samewise import vulns
from samewise.apps.cli.app import app
from samewise.pipeline.methods import METHODS

INTRODUCTION = """# Reference

Every command and every public name. `make reference` writes this page from the source, and a test holds it to that.

A command exits with 0 when it is done, 2 for a fault in the input or the options, 3 when some reports could not be read
but all others are in the result, and 130 when it is interrupted."""


def page() -> str:
    commands = dict(_commands(typer.main.get_command(app), "samewise"))
    overview = [(f"[`{name}`](#{name.replace(' ', '-')})", _paragraphs(one.help)[0]) for name, one in commands.items()]
    blocks = [INTRODUCTION, _table(("Command", "Purpose"), overview), "## Commands"]
    explained: dict[tuple[str, str], str] = {}
    for name, command in commands.items():
        blocks += _command(name, command, explained)
    blocks += ["## Methods", _table(("`--method`", "The options that it takes for its model"), _methods())]
    for module in (samewise, vulns):
        blocks += _module(module)
    return "\n\n".join(blocks) + "\n"


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")


def _command(name: str, command: Any, explained: dict[tuple[str, str], str]) -> Iterator[str]:
    """An option that an earlier command has with the same help is only named."""
    words, rows = [name], []
    repeated: dict[str, list[str]] = {}
    for parameter in command.params:
        spelled, text = _spelled(parameter), _help(parameter)
        is_argument = parameter.param_type_name == "argument"
        if is_argument or parameter.required:
            words.append(spelled.rpartition(", ")[2] if parameter.required else f"[{spelled.strip('[]')}]")
        if is_argument or (first := explained.setdefault((spelled, text), name)) == name:
            rows.append((f"`{spelled}`", text))
        else:
            repeated.setdefault(first, []).append(f"`{parameter.opts[0]}`")
    yield f"### {name}"
    yield f"`{' '.join(words)} [OPTIONS]`"
    yield from _paragraphs(command.help)[1:]
    if rows:
        yield _table(("Argument or option", "Meaning"), rows)
    if repeated:
        yield " ".join(f"As for `{first}`: {', '.join(options)}." for first, options in repeated.items())


def _spelled(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    names = ", ".join(sorted(parameter.opts, key=len))
    return names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"


def _help(parameter: Any) -> str:
    default = "" if parameter.default in (None, False, ()) else f" Default: `{parameter.default}`."
    variable = f" Also from `{parameter.envvar}`." if parameter.envvar else ""
    return f"{parameter.help or ''}{default}{variable}"


def _methods() -> list[tuple[str, str]]:
    """Those that take the same options share a row."""
    names: dict[str, list[str]] = {}
    for name, entry in METHODS.items():
        options = ", ".join(f"`--{option.replace('_', '-')}`" for option in entry.model_options) or "None"
        extra = ". It needs the extra `neural`" if entry.neural else ""
        names.setdefault(options + extra, []).append(f"`{name}`")
    return [(", ".join(methods), options) for options, methods in names.items()]


def _module(module: ModuleType) -> Iterator[str]:
    """Its functions, and then its classes and those that the functions return."""
    yield f"## Python: {module.__name__}"
    public = {name: getattr(module, name) for name in module.__all__}
    classes = {name: thing for name, thing in public.items() if inspect.isclass(thing)}
    for name in sorted(public.keys() - classes):
        yield f"### {module.__name__}.{name}"
        yield f"`{name}{_signature(public[name])}`"
        yield from _paragraphs(public[name].__doc__)
        if returned := public[name].__globals__.get(public[name].__annotations__["return"]):
            classes[returned.__name__] = returned
    for name, kind in sorted(classes.items()):
        yield f"### {module.__name__}.{name}" if name in public else f"### {name}"
        yield from _class(kind)


def _class(kind: type) -> Iterator[str]:
    if not (kind.__doc__ or "").startswith(f"{kind.__name__}("):  # as Python fills it in
        yield from _paragraphs(kind.__doc__)
    own = [field.name for field in fields(kind)] if is_dataclass(kind) else getattr(kind, "_fields", ())
    meanings = dict.fromkeys(own, "")
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("samewise")]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        if isinstance(member, property | cached_property):
            meanings[name] = " ".join(_paragraphs(member.__doc__))
        elif inspect.isroutine(member) and name[0] != "_" and name not in own:
            meanings[name + _signature(getattr(kind, name))] = " ".join(_paragraphs(member.__doc__))
    rows = [(f"`{name}`", meaning) for name, meaning in meanings.items() if name[0] != "_"]
    if plain := [name for name, meaning in rows if not meaning]:
        yield f"It has {', '.join(plain)}."
    if explained := [row for row in rows if row[1]]:
        yield _table(("Member", "Meaning"), explained)


def _signature(function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for name, one in signature.parameters.items() if name != "self"]
    text = re.sub(r"<function (\S+) at \w+>", r"\1", str(inspect.Signature(parameters)))
    return text if signature.return_annotation == "None" else f"{text} -> {signature.return_annotation}"


def _paragraphs(text: str | None) -> list[str]:
    return [" ".join(part.split()) for part in inspect.cleandoc(text or "").split("\n\n") if part]


def _table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    escaped = ([cell.replace("|", r"\|") for cell in row] for row in (header, ("---", "---"), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in escaped)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
