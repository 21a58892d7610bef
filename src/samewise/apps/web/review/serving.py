"""What the routes of the two pages have in common."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import FastAPI, Query, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field

MOST_ROWS = 5000
STATIC = Path(__file__).with_name("static")

Id = Annotated[str, Field(min_length=1)]  # a constraint also makes it refuse half a surrogate pair
Limit = Annotated[int, Query(ge=1, le=MOST_ROWS)]


def download(name: str, write: Callable[[Path], None]) -> Response:
    with TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")


def serve_page(app: FastAPI, page: str) -> FastAPI:
    """After the other routes, as the files take every address that is left."""
    app.add_api_route("/", lambda: FileResponse(STATIC / page))
    app.mount("/", StaticFiles(directory=STATIC))
    return app
