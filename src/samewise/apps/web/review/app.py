"""The page's routes. They serve this page alone, and are no interface for other programs."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Query, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from samewise.apps.web.guards import own_page
from samewise.apps.web.review.board import Filter
from samewise.apps.web.review.desk import Desk, Seen
from samewise.apps.web.review.history import Entry
from samewise.apps.web.review.learner import Learner
from samewise.apps.web.server import new_app
from samewise.io.writers import write_alignment

MOST_ROWS = 5000
Format = Literal["tsv", "csv", "xlsx", "parquet", "sssom.tsv", "nt", "ttl", "rdf"]


class Judgement(BaseModel):
    left: str = Field(min_length=1)  # a constraint also makes it refuse half a surrogate pair
    right: str = Field(min_length=1)
    verdict: Literal["same", "different", "unsure", "undo"]


class SeenJudgement(Judgement):
    seen: Seen = Seen()


class SavedJudgement(Judgement):
    number: int


def review_app(desk: Desk, learner: Learner) -> FastAPI:
    app = new_app("samewise review")

    @app.get("/api/overview")
    def overview(
        wanted: Annotated[Filter, Depends()],
        limit: Annotated[int, Query(ge=1, le=MOST_ROWS)] = 50,
        caught_up: bool = False,
    ) -> Any:
        if caught_up:
            desk.catch_up()
        seen = desk.overview(wanted, limit)
        if seen["behind"]:  # the verdict may have come from another process
            learner.wake()
        if learner.trouble:
            seen["warnings"].append(learner.trouble)
        return seen

    @app.get("/api/pair")
    def pair(left: str, right: str) -> Any:
        return desk.pair(left, right)

    @app.post("/api/verdicts", dependencies=[Depends(own_page)])
    def judge(judgement: SeenJudgement) -> Any:
        entry = desk.judge(judgement.left, judgement.right, judgement.verdict, judgement.seen)
        learner.wake()
        return entry._asdict()

    @app.post("/api/undo", dependencies=[Depends(own_page)])
    def undo(saved: SavedJudgement) -> Any:
        others = desk.undo(saved.left, saved.right, Entry(saved.number, saved.verdict))
        learner.wake()
        return None if others is None else [entry._asdict() for entry in others]

    @app.get("/api/links.{ending}")
    def export(ending: Format) -> Response:
        with TemporaryDirectory() as folder:
            write_alignment(desk.links(), path := Path(folder, f"links.{ending}"))
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
