"""The Reconciliation Service API 0.2, which is how OpenRefine asks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import unquote

import fastapi
from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from samewise.apps.web.reconcile.queries import EXAMPLE, LARGEST_BATCH, batch_in_form, read_batch
from samewise.apps.web.server import new_app
from samewise.apps.web.turns import in_turn
from samewise.core.graph import short_name
from samewise.pipeline.lookup.service import Candidate, Entity, Service

OPENREFINE = ("http://127.0.0.1:3333", "http://localhost:3333")
SUGGESTIONS = 20
DEFAULT_TYPES = 10

Prefix = Annotated[str, fastapi.Query(max_length=1000, description="What the user has typed so far.")]
Cursor = Annotated[int, fastapi.Query(ge=0, le=1000, description="How many suggestions to skip.")]

_FORM = {
    "type": "object",
    "required": ["queries"],
    "properties": {"queries": {"type": "string", "examples": [EXAMPLE]}},
}
_FORM_BODY = {"required": True, "content": {"application/x-www-form-urlencoded": {"schema": _FORM}}}
_PAGES = Environment(loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined)


def reconciling_app(service: Service) -> FastAPI:
    app = new_app(service.name)
    app.include_router(_reconcile_routes(service), prefix="/reconcile")
    app.include_router(_suggest_routes(service), prefix="/reconcile/suggest")

    @app.get("/", include_in_schema=False)
    async def home(request: Request) -> HTMLResponse:
        return HTMLResponse(_PAGES.get_template("home.html").render(name=service.name, base=request.base_url))

    return app


def _reconcile_routes(service: Service) -> APIRouter:
    routes = APIRouter(tags=["reconciliation"])

    def answer(queries: str) -> JSONResponse:
        batch = read_batch(queries)
        found = zip(batch, service.find(list(batch.values())), strict=True)
        return JSONResponse({key: {"result": list(map(_candidate, candidates))} for key, candidates in found})

    # Also with a last slash, as not every client follows a redirect of a POST.
    @routes.get("/", include_in_schema=False)
    @routes.get("")
    async def manifest(request: Request, queries: str | None = None) -> JSONResponse:
        """The service's manifest, or with `queries` the same as a POST."""
        if queries is None:
            return JSONResponse(_manifest(service, f"{request.base_url}reconcile"))
        return await in_turn(answer, queries)

    @routes.post("/", include_in_schema=False)
    @routes.post("", openapi_extra={"requestBody": _FORM_BODY})
    async def reconcile(request: Request) -> JSONResponse:
        """The candidates of each query in a batch."""
        return await in_turn(answer, batch_in_form(await request.body()))

    @routes.get("/preview", response_class=HTMLResponse)
    async def preview(request: Request, id: str) -> str:
        """A small page about one entity."""
        # OpenRefine leaves & and + in an id as they are, and the browser keeps all from # on to itself.
        unsplit = unquote(request.scope["query_string"].decode("latin-1").removeprefix("id="))
        records = await in_turn(lambda: service.records(unsplit) or service.records(id))
        if not records:
            raise HTTPException(404, f"There is no entity {id!r}.")
        return _PAGES.get_template("preview.html").render(records=records, short_name=short_name)

    return routes


def _suggest_routes(service: Service) -> APIRouter:
    routes = APIRouter(tags=["reconciliation"])

    @routes.get("/entity")
    async def suggest_entities(prefix: Prefix = "", cursor: Cursor = 0) -> JSONResponse:
        entities = (await in_turn(service.suggest, prefix, cursor + SUGGESTIONS))[cursor:]
        return JSONResponse({"result": [_entity(entity, "notable") for entity in entities]})

    @routes.get("/property")
    async def suggest_properties(prefix: Prefix = "", cursor: Cursor = 0) -> JSONResponse:
        return _suggested(service.properties, prefix, cursor)

    @routes.get("/type")
    async def suggest_types(prefix: Prefix = "", cursor: Cursor = 0) -> JSONResponse:
        return _suggested(service.types, prefix, cursor)

    return routes


def _manifest(service: Service, url: str) -> dict[str, Any]:
    page = url + "/preview?id={{id}}"
    kinds = ("entity", "property", "type")
    return {
        "versions": ["0.2"],
        "name": service.name,
        "identifierSpace": service.identifier_space,
        "schemaSpace": "http://www.w3.org/2002/07/owl#Thing",
        "defaultTypes": _named(service.types[:DEFAULT_TYPES]),
        "batchSize": LARGEST_BATCH,
        "view": {"url": page},
        "preview": {"url": page, "width": 430, "height": 240},
        "suggest": {kind: {"service_url": url, "service_path": f"/suggest/{kind}"} for kind in kinds},
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return _entity(candidate.entity, "type") | {
        "score": round(100 * candidate.confidence, 2),
        "match": candidate.match,
        "features": [{"id": name, "value": round(value, 3)} for name, value in candidate.features.items()],
    }


def _entity(entity: Entity, types_key: str) -> dict[str, Any]:
    return {"id": entity.id, "name": entity.name, "description": entity.description, types_key: _named(entity.types)}


def _suggested(ids: list[str], prefix: str, cursor: int) -> JSONResponse:
    typed = prefix.strip().casefold()
    fitting = [id for id in ids if typed in short_name(id).casefold() or id.casefold() == typed]
    fitting.sort(key=lambda id: not short_name(id).casefold().startswith(typed))
    return JSONResponse({"result": _named(fitting[cursor : cursor + SUGGESTIONS])})


def _named(ids: Sequence[str]) -> list[dict[str, str]]:
    return [{"id": id, "name": short_name(id) or id} for id in ids]
