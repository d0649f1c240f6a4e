"""Reading a request's parameters, and answering in JSON."""

from __future__ import annotations

from typing import Any, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

import mddb

T = TypeVar("T")


class Place(msgspec.Struct, frozen=True):
    uri: str
    segment: str | None = None


def database(request: Request) -> mddb.Database:
    db: mddb.Database = request.app.state.db
    return db


def parameters(request: Request, form: type[T]) -> T:
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return msgspec.convert(given, form, strict=False)
    except msgspec.ValidationError as error:
        raise HTTPException(400, str(error)) from error


def as_json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
