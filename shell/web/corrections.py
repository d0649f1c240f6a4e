"""Correcting an object from the page: its type, its name, or that it is there at all."""

from __future__ import annotations

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

import mddb
from mddb.shell.web.exchange import as_json, database


class _Correction(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    uri: str
    unit: str
    id: str
    type: str | None = None
    name: str | None = None
    define: bool = False
    delete: bool = False


async def correct(request: Request) -> Response:
    # A form on another site cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "send application/json")
    try:
        given = msgspec.json.decode(await request.body(), type=_Correction)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise HTTPException(400, str(error)) from error
    if given.type is None and given.name is None and not given.delete:
        raise HTTPException(400, "give a type, a name or delete")
    try:
        await run_in_threadpool(_correct, database(request), given)
    except mddb.QueryError as error:
        error.text = ""  # The statement is ours, and would only puzzle the user.
        raise
    return as_json({"ok": True})


def _correct(db: mddb.Database, given: _Correction) -> None:
    with db.transaction():
        if (node := db.graph(given.uri).nodes.get((given.unit, given.id))) is None:
            raise HTTPException(404, "there is no such object")
        values = node | {"uri": given.uri, "new_type": given.type, "new_name": given.name or None}
        # An id is unique only in its unit, which a query of the graph does not see.
        tests = [f"?x.{each} = ${each}" for each in ("id", "text", "confidence") if each in node]
        tests.append("segment IS NULL" if node["segment"] is None else "segment = $segment")
        found = f"(SELECT [$type ?x] WHERE uri = $uri AND {' AND '.join(tests)})"
        changes = [f"?x.{n} = $new_{n}" for n in ("type", "name") if getattr(given, n) is not None]
        if given.define and given.type:
            db.execute("DEFINE TYPE $new_type", values)
        statement = f"UPDATE {found} SET {', '.join(changes)}"
        if db.execute(f"DELETE ?x FROM {found}" if given.delete else statement, values).rows != [
            (1,)
        ]:
            raise HTTPException(409, "this object cannot be told from another; use the shell")
