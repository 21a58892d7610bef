"""The routes of the page for clusters. They serve that page alone, and are no interface for other programs."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Query, Response
from pydantic import BaseModel, Field

from samewise.apps.web.guards import own_page
from samewise.apps.web.review.clusters.desk import ClusterDesk, Saved, Show
from samewise.apps.web.review.clusters.statement import Statement
from samewise.apps.web.review.learner import Learner
from samewise.apps.web.review.serving import Id, Limit, download, serve_page
from samewise.apps.web.server import new_app

MOST_RECORDS = 2000  # more than a card can hold
MOST_BESIDE = 4

Ids = Annotated[list[Id], Field(max_length=MOST_RECORDS)]
Verdict = Literal["same", "different", "unsure", "undo"]


class Said(BaseModel):
    together: Annotated[Ids, Field(min_length=1)]
    split: Ids = []
    outside: Ids = []
    moved: Ids = []


def clusters_app(desk: ClusterDesk, learner: Learner) -> FastAPI:
    app = new_app("samewise review")

    @app.get("/api/overview")
    def overview(show: Show = "queue", search: str = "", limit: Limit = 50, caught_up: bool = False) -> Any:
        if caught_up:
            desk.catch_up()
        return learner.attend(desk.overview(show, search, limit))

    @app.get("/api/cluster")
    def cluster(record: str, beside: Annotated[list[str] | None, Query(max_length=MOST_BESIDE)] = None) -> Any:
        return desk.card(record, beside or ())

    @app.post("/api/verdicts", dependencies=[Depends(own_page)])
    def save(said: Said) -> Any:
        saved = desk.save(Statement(said.together, said.split, said.outside, said.moved))
        learner.wake()
        return saved

    @app.post("/api/undo", dependencies=[Depends(own_page)])
    def undo(saved: list[tuple[Id, Id, Verdict, Verdict]]) -> int:
        undone = desk.undo([Saved(*row) for row in saved])
        learner.wake()
        return undone

    @app.get("/api/clusters.{ending}")
    def export(ending: Literal["tsv", "csv", "xlsx", "parquet"]) -> Response:
        return download(f"clusters.{ending}", desk.export)

    return serve_page(app, "clusters.html")
