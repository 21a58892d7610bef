"""The options of `align`, declared once for every command that runs it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samewise.core.errors import InputError
from samewise.pipeline.methods import METHODS

Command = Callable[..., None]


def option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


SOURCES = "A table or a graph: a file, a folder, DATABASE#TABLE, or - for standard input."
TABLE_OUTPUTS = ".tsv, .csv, .xlsx, .parquet, .arrow or DATABASE#TABLE"

Left = Annotated[Path, Argument(metavar="LEFT", help=SOURCES)]
Right = Annotated[Path, Argument(metavar="RIGHT", help="The source to find partners in.")]
Ray = Annotated[
    str | None, option("ADDRESS", "Spread tables beyond memory, or reports, over this Ray cluster: HOST:PORT, or auto.")
]
Work = Annotated[
    Path | None, option("DIR", "Keep finished work and large data here, so that the same command resumes.")
]

Report = Annotated[Path | None, option("FILE.html", "Also write a page with the evidence.")]
SourceId = Annotated[str | None, option("COLUMN", "The column of ids, if the one found is wrong; '' for none.")]
FOR_ONE_SOURCE = "decisions", "precision", "ignore", "pair", "must_agree", "type", "encoding", "model", "save_model"

_ID_COLUMN = str, "COLUMN", "The column of ids, if the one found is wrong; '' for none."
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "seeds": (Path, "FILE", "Pairs known to be the same, under the header left, right."),
    "decisions": (Path, "FILE", "Verdicts to obey: left, right, and same, different or unsure."),
    "method": (str, "NAME", f"One of: {', '.join(METHODS)}."),
    "top": (int, "K", "Rows for each left entity. Default: its best, and all matches and doubts."),
    "cardinality": (str, "KIND", "auto (default), 1:1, 1:n, n:1 or n:m. With n:1 the left side repeats."),
    "precision": (float, "P", "Take the most matches whose mean confidence is at least P."),
    "left_id": _ID_COLUMN,
    "right_id": _ID_COLUMN,
    "ignore": (list[str], "COLUMN", "Leave out this column or property. Repeatable."),
    "pair": (list[str], "LEFT=RIGHT", "These columns hold the same, as in first,last=name. Repeatable."),
    "must_agree": (list[str], "COLUMN", "Never match records that differ here. Repeatable."),
    "type": (list[str], "COLUMN=TYPE", "Overrule the type found. With `key`, equal values are a match. Repeatable."),
    "encoding": (str, "NAME", "The sources' encoding, unless it is UTF-8, UTF-16 or Windows-1252."),
    "encoder": (str, "NAME", "Compare by meaning, with this text encoder: a name or a folder."),
    "device": (str, "DEVICE", "With an encoder or a neural method: auto (default), cpu or cuda."),
    "model": (Path, "DIR", "Score with this saved model, and fit none."),
    "save_model": (Path, "DIR", "Keep the fitted model here."),
    "profiling": (list[str], "COLUMN", "CEAM: a column that identifies a record. Repeatable."),
}


def align_options(*only: str, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add options of `align` to a command: those named, or else all. Its `**options` gets the ones that are given."""
    names = [name for name in only or _OPTIONS if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if value is not None or name not in names})

        return with_parameters(run, list(map(_parameter, names)))

    return decorate


def with_parameters(wrapper: Command, added: list[Parameter]) -> Command:
    """Show Typer the parameters of the command that is wrapped, and some more."""
    own = signature(wrapper, eval_str=True).parameters.values()
    parameters = [*(one for one in own if one.kind is not Parameter.VAR_KEYWORD), *added]
    vars(wrapper)["__signature__"] = Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def for_one_source(options: dict[str, Any]) -> dict[str, Any]:
    """Refuse the options that need two sources."""
    if other := [name for name, value in options.items() if name not in FOR_ONE_SOURCE and value is not None]:
        raise InputError(f"--{other[0].replace('_', '-')} needs two sources", "Leave it out, or name a second source.")
    return {name: value for name, value in options.items() if name in FOR_ONE_SOURCE}


def _parameter(name: str) -> Parameter:
    kind, metavar, text = _OPTIONS[name]
    annotation = Annotated[kind | None, option(metavar, text)]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
