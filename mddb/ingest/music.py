"""The step that describes a recording's sound for `TRAIN ... USING music`."""

from __future__ import annotations

from msgspec.structs import replace

from mddb.model.document import Asset, Document
from mddb.model.steps import Source

MUSIC = "music"


class MusicStep:
    """Stores one `music` asset, with the document's first segment."""

    name = MUSIC
    version = "1"
    needs: tuple[str, ...] = ("structure",)

    def accepts(self, document: Document) -> bool:
        return document.kind in ("audio", "video") and bool(document.properties.get("has_sound"))

    def run(self, source: Source, document: Document) -> Document:
        from mddb.perception.music.description import describe_music

        seconds = max((each.end or 0 for each in document.segments), default=0)
        if not seconds or (music := describe_music(source.sound(), seconds)) is None:
            return document
        asset = Asset(MUSIC, document.segments[0].id, music.tobytes())
        return replace(document, assets=(*document.assets, asset))
