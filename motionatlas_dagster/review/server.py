"""The review page's HTTP interface. It has no login, so it answers only its own page on this machine."""

import base64
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ValidationError

from motionatlas_dagster.engine.reviews.corrections import BadCut, TrackAction
from motionatlas_dagster.engine.reviews.decisions import Content
from motionatlas_dagster.engine.reviews.tables import Action, Kind
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.review.service import Changed, NotFound, ReviewService
from motionatlas_dagster.review.worklist import Show

MAX_REQUEST_BYTES = 2**20
# Any port, since a tunnel may change it.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Named(BaseModel):
    source: str
    entity_id: str
    kind: Kind
    subject_id: str


class Undo(Named):
    revision: int
    to: int


class Choice(Named):
    subject_hash: str
    action: Action | Literal["withdraw"]
    edit: Content | None = None
    revision: int | None = None
    """Where given, a decision that was made since that revision is not replaced."""
    reviewer: str = ""


class TrackChoice(BaseModel):
    source: str
    entity_id: str
    track_hash: str = ""
    action: TrackAction
    frame: int | None = None
    corrections_hash: str | None = None
    reviewer: str = ""


def review_app(service: ReviewService) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request) or await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(MotionAtlasError)
    def explain(_: Request, error: MotionAtlasError) -> Response:
        if isinstance(error, BadCut):
            return _error(422, str(error))
        return _error(404 if isinstance(error, NotFound) else 409 if isinstance(error, Changed) else 503, str(error))

    @app.exception_handler(RequestValidationError)
    @app.exception_handler(ValidationError)
    def explain_invalid(_: Request, error: ValidationError) -> Response:
        first = error.errors()[0]
        place = f"{first['loc'][-1]}: " if first["loc"] else ""
        return _error(422, f"Not saved: {place}{first['msg'].removeprefix('Value error, ')}.")

    @app.get("/api/entities", response_model=None)
    def entities(show: Show = "open", kind: Kind | None = None, search: str = "", after: int = -1) -> dict[str, Any]:
        return service.listing(show, kind, search, after)

    @app.get("/api/entity", response_model=None)
    def entity(source: str, entity_id: str, show: Show = "all") -> dict[str, Any]:
        return service.entity(source, entity_id, show)

    @app.get("/api/clip")
    def clip(source: str, entity_id: str, event: int | None = None) -> Response:
        reel = service.clip(source, entity_id, event)
        pictures = [base64.b64encode(jpeg).decode() for jpeg in reel.jpegs]
        timing = {"frames": reel.frames, "times": reel.times, "thinned": reel.thinned}
        return JSONResponse(timing | {"pictures": pictures, "skeletons": reel.skeletons, "boxes": reel.boxes})

    @app.get("/api/crop")
    def crop(source: str, entity_id: str, event: int) -> Response:
        return Response(service.crop(source, entity_id, event), media_type="image/jpeg")

    @app.post("/api/decisions", response_model=None)
    def decide(c: Choice) -> dict[str, Any]:
        subject = c.source, c.entity_id, c.kind, c.subject_id
        return service.decide(*subject, c.subject_hash, c.action, c.edit, c.revision, c.reviewer)

    @app.post("/api/undo", response_model=None)
    def undo(c: Undo) -> dict[str, Any]:
        return service.undo(c.source, c.entity_id, c.kind, c.subject_id, c.revision, c.to)

    @app.post("/api/tracks", response_model=None)
    def correct(c: TrackChoice) -> dict[str, Any]:
        return service.correct(c.source, c.entity_id, c.track_hash, c.action, c.frame, c.reviewer, c.corrections_hash)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _refusal(request: Request) -> Response | None:
    host = request.headers.get("host", "")
    # Another site can point a name of its own at 127.0.0.1, and its pages would then be of this origin.
    if not _LOOPBACK.fullmatch(host):
        return _error(403, "The review page answers only at 127.0.0.1 or localhost.")
    own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
    if not own_origin or request.headers.get("sec-fetch-site", "none") not in {"same-origin", "none"}:
        return _error(403, "The review page refuses requests from other sites. Type its address into the browser.")
    length = request.headers.get("content-length", "")
    if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_REQUEST_BYTES):
        return _error(413, f"Not saved: a decision states its length, which is at most {MAX_REQUEST_BYTES:,} bytes.")
    return None


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)
