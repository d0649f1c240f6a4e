"""The tags of a video or sound file that people search by, named as those of photos are."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from mddb.perception.media.container import open_container, picture_stream, sound_stream

_TEXTS = ("title", "artist", "album", "genre", "date", "description", "copyright")
_ISO_6709 = re.compile(r"([+-]\d\d(?:\.\d+)?)([+-]\d\d\d(?:\.\d+)?)(?![\d.])")
_APPLE = "com.apple.quicktime."


def read_tags(path: Path) -> dict[str, str | float]:
    with open_container(path) as container:
        # Ogg keeps its tags with the sound. In a film, those name the track and not the work.
        sound = None if picture_stream(container) else sound_stream(container)
        given = {**(sound.metadata if sound else {}), **container.metadata}
    tags = {name.lower().removeprefix(_APPLE): _text(value) for name, value in given.items()}
    found: dict[str, str | float] = {name: tags[name] for name in _TEXTS if tags.get(name)}
    found |= {f"camera_{name}": tags[name] for name in ("make", "model") if tags.get(name)}
    with suppress(ValueError):
        taken = datetime.fromisoformat(tags.get("creationdate") or tags.get("creation_time", ""))
        if taken.year > 1970:  # An unset clock.
            found["taken"] = taken.strftime("%Y-%m-%dT%H:%M:%S")
    if place := _ISO_6709.match(tags.get("location.iso6709") or tags.get("location", "")):
        found |= {"latitude": float(place[1]), "longitude": float(place[2])}
    return found


def _text(value: str) -> str:
    """PyAV keeps bytes that are not UTF-8 as surrogates. Old programs wrote Windows-1252."""
    if re.search("[\udc80-\udcff]", value):
        value = value.encode(errors="surrogateescape").decode("cp1252", "replace")
    return value.strip()
