"""The routes of the page for pairs. They serve that page alone, and are no interface for other programs."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Response
from pydantic import BaseModel

from samewise.apps.web.guards import own_page
from samewise.apps.web.review.board import Filter
from samewise.apps.web.review.desk import Desk, Seen
from samewise.apps.web.review.history import Entry
from samewise.apps.web.review.learner import Learner
from samewise.apps.web.review.serving import Id, Limit, download, serve_page
from samewise.apps.web.review.subject import Side
from samewise.apps.web.server import new_app
from samewise.io.writers import write_alignment

Format = Literal["tsv", "csv", "xlsx", "parquet", "sssom.tsv", "nt", "ttl", "rdf"]


class Judgement(BaseModel):
    left: Id
    right: Id
    verdict: Literal["same", "different", "unsure", "undo"]


class SeenJudgement(Judgement):
    seen: Seen = Seen()


class SavedJudgement(Judgement):
    number: int


class Rejection(BaseModel):
    left: Id
    rights: list[Id]


def review_app(desk: Desk, learner: Learner) -> FastAPI:
    app = new_app("samewise review")

    @app.get("/api/overview")
    def overview(
        wanted: Annotated[Filter, Depends()],
        limit: Limit = 50,
        caught_up: bool = False,
    ) -> Any:
        if caught_up:
            desk.catch_up()
        return learner.attend(desk.overview(wanted, limit))

    @app.get("/api/pair")
    def pair(left: str = "", right: str = "") -> Any:
        return desk.pair(left or None, right or None)

    @app.get("/api/partners")
    def partners(side: Side, search: str) -> Any:
        return desk.partners(side, search)

    @app.get("/api/offered")
    def offered(left: str) -> Any:
        return desk.offered(left)

    @app.post("/api/verdicts", dependencies=[Depends(own_page)])
    def judge(judgement: SeenJudgement) -> Any:
        entry = desk.judge(judgement.left, judgement.right, judgement.verdict, judgement.seen)
        learner.wake()
        return entry._asdict()

    @app.post("/api/rejections", dependencies=[Depends(own_page)])
    def reject(none: Rejection) -> Any:
        entries = desk.reject(none.left, none.rights)
        learner.wake()
        return [{"left": none.left, "right": right, **entry._asdict()} for right, entry in entries.items()]

    @app.post("/api/undo", dependencies=[Depends(own_page)])
    def undo(saved: list[SavedJudgement]) -> Any:
        """For each verdict that could be taken back, the others of its pair."""
        found = [desk.undo(one.left, one.right, Entry(one.number, one.verdict)) for one in saved]
        learner.wake()
        return [[entry._asdict() for entry in others] for others in found if others is not None]

    @app.get("/api/links.{ending}")
    def export(ending: Format) -> Response:
        return download(f"links.{ending}", lambda path: write_alignment(desk.links(), path))

    return serve_page(app, "pairs.html")
