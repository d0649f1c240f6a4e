"""Pictures and sound. Only files that were ingested are read, and only as media."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response

import mddb
from mddb.shell.web.exchange import Place, database, parameters

Seconds = Annotated[float, Meta(ge=0, le=1e9)]

LONGEST_CLIP = 30
_CLIP_SIDE = 960
_TYPES = {"mp4": "video/mp4", "webm": "video/webm", "mp3": "audio/mpeg", "flac": "audio/flac"}
_CODECS = {"h264", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis", "flac"}
_LATE = 0.05


class _Picture(Place, frozen=True):
    time: Seconds | None = None
    size: Annotated[int, Meta(ge=16, le=4096)] = 1600


class _Clip(Place, frozen=True, kw_only=True):
    start: Seconds
    end: Seconds


def _moment(request: Request, place: Place, time: float | None = None) -> mddb.Moment:
    row = {"uri": place.uri, "segment": place.segment, "start": time, "end": time}
    return database(request).moment(row)


def _ingested(moment: mddb.Moment) -> mddb.Moment:
    if not moment.is_ingested:
        raise HTTPException(404, f"{moment.uri} was not ingested, so its file is not shown")
    return moment


def thumbnail(request: Request) -> Response:
    if (data := _moment(request, parameters(request, Place)).stored_thumbnail()) is None:
        raise HTTPException(404, "there is no thumbnail")
    return Response(data, media_type="image/jpeg")


def picture(request: Request) -> Response:
    given, data = parameters(request, _Picture), io.BytesIO()
    _ingested(_moment(request, given, given.time)).picture(given.size).save(
        data, "JPEG", quality=88
    )
    return Response(data.getvalue(), media_type="image/jpeg")


def original(request: Request) -> Response:
    moment = _ingested(_moment(request, parameters(request, Place)))
    if moment.path is None or (kind := _playable(moment.path)) is None:
        raise HTTPException(415, "browsers do not play this file as it is; ask for a clip")
    return FileResponse(moment.path, media_type=kind)


def clip(request: Request) -> Response:
    given, data = parameters(request, _Clip), io.BytesIO()
    if given.end - given.start > LONGEST_CLIP:
        raise HTTPException(400, f"a clip may last {LONGEST_CLIP} seconds")
    _ingested(_moment(request, given)).clip(data, given.start, given.end, _CLIP_SIDE)
    return Response(data.getvalue(), media_type="video/mp4")


def _playable(path: Path) -> str | None:
    """The media type of a file that a browser plays whole, and on the document's clock."""
    import av

    if not path.is_file():
        raise HTTPException(404, f"{path} is gone")
    allowed = {"format_whitelist": "mov,matroska,mp3,flac", "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=allowed) as container:
            kind = next(_TYPES[each] for each in container.format.name.split(",") if each in _TYPES)
            pictures = [each for each in container.streams.video if kind.startswith("video")]
            streams = [*pictures, *container.streams.audio]
            codecs = {s.codec_context and s.codec_context.codec.canonical_name for s in streams}
            starts = [float((s.start_time or 0) * (s.time_base or 0)) for s in streams[:1]]
    except av.FFmpegError:
        return None
    return kind if codecs <= _CODECS and all(abs(each) < _LATE for each in starts) else None
