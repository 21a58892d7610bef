"""Reading a batch of queries, as OpenRefine and other clients write them."""

from __future__ import annotations

from typing import Annotated, Any, Literal
from urllib.parse import parse_qs

from fastapi import HTTPException
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from samewise.apps.web.server import causes
from samewise.core.errors import InputError
from samewise.pipeline.lookup.service import Query, Value

LARGEST_BATCH = 50
MOST_VALUES = 100  # of one query
MOST_PROPERTIES = 100  # that one batch names
MOST_CANDIDATES = 50
USUAL_CANDIDATES = 3
EXAMPLE = '{"q0": {"query": "a name"}}'


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [] if given is None else [given]


def _text(given: Any) -> Any:
    """Clients send a cell as whatever it is, and pandas an empty one as NaN."""
    if given is None or given != given:
        return ""
    return str(given).lower() if isinstance(given, int | float) else given


def _named(given: Any) -> Any:
    return given if isinstance(given, dict) else {"id": None, "name": given}


Text = Annotated[str, BeforeValidator(_text)]


class _Named(BaseModel):
    id: Text | None
    name: Text = ""


_Several = Annotated[list[Annotated[_Named, BeforeValidator(_named)]], BeforeValidator(_listed)]


class _Property(BaseModel):
    pid: str
    v: _Several


class _Query(BaseModel):
    query: Text = ""
    properties: Annotated[list[_Property], BeforeValidator(_listed)] = []
    type: _Several = []
    type_strict: Literal["any", "should", "all"] | None = None
    limit: Annotated[int, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> _Query:
        if "query" not in self.model_fields_set and not self.properties:
            raise ValueError("it needs a query or properties")
        return self


_BATCH = TypeAdapter(dict[str, _Query])


def batch_in_form(body: bytes) -> str:
    """Starlette's reader of forms would take the letters that `curl -d` leaves unescaped for Latin-1."""
    remedy = f"Send queries={EXAMPLE} as application/x-www-form-urlencoded, in UTF-8."
    try:
        return parse_qs(body.decode(), errors="strict")["queries"][0]
    except UnicodeDecodeError:
        raise InputError("the form is not in UTF-8", remedy) from None
    except KeyError:
        raise InputError("the body is no form with the field queries", remedy) from None


def read_batch(text: str) -> dict[str, Query]:
    try:
        batch = _BATCH.validate_json(text)
    except ValidationError as error:
        cause = causes([{**fault, "loc": ("queries", *fault["loc"])} for fault in error.errors()])
        raise InputError(cause, f"A batch looks like {EXAMPLE}.") from None
    if len(batch) > LARGEST_BATCH:
        raise HTTPException(413, f"The batch holds {len(batch):,} queries. Send at most {LARGEST_BATCH} at a time.")
    if len({each.pid for given in batch.values() for each in given.properties}) > MOST_PROPERTIES:
        raise HTTPException(413, f"The batch names more than {MOST_PROPERTIES} properties. Send fewer.")
    return {key: _query(given) for key, given in batch.items()}


def _query(given: _Query) -> Query:
    values = tuple(Value(each.pid, v.name, v.id) for each in given.properties for v in each.v)
    types = tuple(filter(None, (each.id or each.name for each in given.type)))
    if len(values) + len(types) > MOST_VALUES:
        raise HTTPException(413, f"A query holds more than {MOST_VALUES} values and types. Send fewer.")
    limit = min(given.limit or USUAL_CANDIDATES, MOST_CANDIDATES)
    return Query(given.query, values, types, given.type_strict == "all", limit)
