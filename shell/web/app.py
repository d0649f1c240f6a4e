"""The routes, and who may ask for them."""

from __future__ import annotations

import re
import secrets
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import mddb
from mddb.shell.web import api, corrections, media
from mddb.shell.web.exchange import as_json

ROUTES = [
    Route("/api/overview", api.overview),
    Route("/api/search", api.search),
    Route("/api/count", api.count),
    Route("/api/rows", api.rows),
    Route("/api/similar", api.similar),
    Route("/api/document", api.document),
    Route("/api/segment", api.segment),
    Route("/api/object", corrections.correct, methods=["POST"]),
    Route("/api/thumbnail", media.thumbnail),
    Route("/api/picture", media.picture),
    Route("/api/media", media.original),
    Route("/api/clip", media.clip),
]

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def application(db: mddb.Database, token: str) -> Starlette:
    """Everything lies under `/token/`. A cookie would go to every port of this computer."""
    page = Mount(
        "/", StaticFiles(directory=Path(__file__).resolve().with_name("static"), html=True)
    )
    app = Starlette(
        routes=[Mount(f"/{token}", routes=[*ROUTES, page])],
        middleware=[Middleware(_Guard, token)],
        exception_handlers={mddb.MddbError: _refused, HTTPException: _refused},
    )
    app.state.db = db
    return app


def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return as_json({"error": error.detail}, error.status_code)
    is_absent = isinstance(error, mddb.DocumentError | mddb.MediaError)
    status = 404 if is_absent else 503 if isinstance(error, mddb.StorageError) else 400
    return as_json({"error": str(error)}, status)


class _Guard:
    """Keeps out this computer's other users, who lack the token, and other web sites."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(scope["path"], Headers(scope=scope))
        app = as_json({"error": objection}, 403) if objection else self._app
        await app(scope, receive, send_guarded)

    def _objection(self, path: str, headers: Headers) -> str | None:
        token, _, rest = path.removeprefix("/").partition("/")
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return "use the whole address that mddb printed; its token is new at each start"
        host = headers.get("host", "")
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_welcome = (
            _LOOPBACK.fullmatch(host)
            and headers.get("origin", f"http://{host}") == f"http://{host}"
            and (is_own or not rest)  # A link may lead to the page.
        )
        return None if is_welcome else "only its own page may ask this"
