"""The catalogue over HTTP: a JSON route from a report to its CVEs, beside reconciliation."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import orjson
from fastapi import FastAPI, HTTPException, Query, Request
from pydantic import BaseModel, Field

from samewise.apps.web.cve.service import CatalogService
from samewise.apps.web.reconcile import reconciling_app
from samewise.apps.web.reconcile.queries import LARGEST_BATCH, MOST_CANDIDATES
from samewise.apps.web.turns import in_turn
from samewise.core.errors import InputError
from samewise.vulns.matching import Matcher
from samewise.vulns.readers import read_reports
from samewise.vulns.readers.plain import CONTENT

_EXAMPLE = {"id": "T-1", "title": "Remote code execution through JNDI lookups in log messages", "product": "Log4j"}
_REMEDY = 'Send a report such as {"title": "...", "description": "..."}, or a list of them.'
_TEXTS = {"type": ["string", "number", "array", "null"], "items": {"type": ["string", "number"]}}
_PLAIN = {"title": "Plain report", "type": "object", "properties": dict.fromkeys(("id", *CONTENT, "cve"), _TEXTS)}
_REPORT = {"anyOf": [_PLAIN, {"title": "OSV record, CSAF advisory or CVE record", "type": "object"}]}
_BODY = {"anyOf": [_REPORT, {"type": "array", "items": _REPORT, "maxItems": LARGEST_BATCH}]}


class Link(BaseModel):
    """A row of the links file."""

    left: str = Field(description="The report's id.")
    right: str | None = Field(description="The CVE, or null where there is no candidate.")
    rank: int
    confidence: float = Field(description="The probability that this pair is right.")
    decision: Literal["match", "review", "no"]
    left_label: str | None
    right_label: str | None
    evidence: str | None


class Answer(BaseModel):
    links: list[Link]
    problems: list[str] = Field(description="The records that could not be read, while others could.")
    warnings: list[str]


def cve_app(matcher: Matcher) -> FastAPI:
    app = reconciling_app(CatalogService(matcher))

    @app.post(
        "/match",
        openapi_extra={
            "requestBody": {"required": True, "content": {"application/json": {"schema": _BODY, "example": _EXAMPLE}}}
        },
    )
    async def match(
        request: Request,
        top: Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="Candidates to list for each report.")] = 3,
    ) -> Answer:
        """Each report's CVE, or that there is none, as `samewise cve match` finds it."""
        return await in_turn(_answer, matcher, await request.body(), top)

    return app


def _answer(matcher: Matcher, body: bytes, top: int) -> Answer:
    reading = read_reports(_within_limit(_records(body)))
    _within_limit(reading.reports)  # an advisory may hold many
    found = matcher.match(reading, top=top)
    links = [Link(**row) for row in found.links.iter_rows(named=True)]
    return Answer(links=links, problems=list(map(str, found.problems)), warnings=[*reading.warnings, *found.warnings])


def _records(body: bytes) -> list[dict[str, Any]]:
    """Objects alone: the reader would take a string for the name of a file on this machine."""
    try:
        value = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"the body is not JSON ({error})", _REMEDY) from None
    records = value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise InputError("a report is not a JSON object", _REMEDY)
    return records


def _within_limit(reports: list[Any]) -> list[Any]:
    if len(reports) > LARGEST_BATCH:
        remedy = f"Send at most {LARGEST_BATCH} at a time, or use `samewise cve match`."
        raise HTTPException(413, f"The body holds {len(reports):,} reports. {remedy}")
    return reports
