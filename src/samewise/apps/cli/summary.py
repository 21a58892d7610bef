"""`--json`: a command's summary as one JSON object, for programs."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import holding_messages, say
from samewise.apps.cli.options import Command, with_parameters
from samewise.core.files import is_standard

_figures: ContextVar[dict[str, Any] | None] = ContextVar("figures", default=None)
_FLAG = Annotated[bool, typer.Option("--json", help="Give the summary as JSON.")]


def wants_figures() -> bool:
    """For figures that cost time to work out."""
    return _figures.get() is not None


def tell(**figures: Any) -> None:
    """Add figures to the JSON summary, if one was asked for."""
    if (told := _figures.get()) is not None:
        told.update(figures)


def json_option(command: Command) -> Command:
    """Add `--json` to a command. The object holds what it `tell`s, and under `messages` the lines that it `say`s.

    The object goes to standard output, unless the command's `output` does.
    """

    @wraps(command)
    def run(*, as_json: bool, **given: Any) -> None:
        if not as_json:
            return command(**given)
        import orjson

        ending, figures = typer.Exit(), {"command": command.__name__}
        token = _figures.set(figures)
        try:
            with holding_messages() as messages:
                command(**given)
        except typer.Exit as early:
            ending = early
        except BaseException:
            if messages:
                say(*messages)
            raise
        finally:
            _figures.reset(token)
        text = orjson.dumps(figures | {"messages": messages}, default=str, option=orjson.OPT_SERIALIZE_NUMPY)
        print(text.decode(), file=sys.stderr if _writes_to_standard_output(given) else sys.stdout)
        raise ending

    return with_parameters(run, [Parameter("as_json", Parameter.KEYWORD_ONLY, default=False, annotation=_FLAG)])


def _writes_to_standard_output(given: dict[str, Any]) -> bool:
    outputs = given.get("outputs", [given.get("output", "no output")]) or [None]
    return None in outputs or any(map(is_standard, outputs))
