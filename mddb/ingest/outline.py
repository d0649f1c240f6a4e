"""The physical and structural units that every ingested document starts from."""

from __future__ import annotations

import io
from collections.abc import Mapping as Properties
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mddb.model.document import Asset, Document, Mapping, Members, Object, Segment, Unit

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

FILE = Members("file", ("file",))
THUMBNAIL_SIDE = 320

_PARTS = {"shot": "Shot", "photo": "Photo", "page": "Page", "audio": "Recording"}


def outlined(
    document: Document,
    kind: str,
    properties: Properties[str, Any],
    segments: Sequence[Segment],
    thumbnails: Sequence[bytes] = (),
) -> Document:
    """The document as a file of some `kind`, made of `segments` that have these thumbnails."""
    file = Unit(FILE.unit, "physical", objects=(Object(FILE.objects[0], kind.title()),))
    parts = [Unit(each.id, "structural", each.id, (_part(each),)) for each in segments]
    mappings = [Mapping(FILE, Members(each.id, (each.kind,))) for each in segments]
    assets = [
        Asset("thumbnail", each.id, data) for each, data in zip(segments, thumbnails, strict=False)
    ]
    return replace(
        document,
        kind=kind,
        properties={**document.properties, **properties},
        segments=(*document.segments, *segments),
        units=(*document.units, file, *parts),
        mappings=(*document.mappings, *mappings),
        assets=(*document.assets, *assets),
    )


def _part(segment: Segment) -> Object:
    """Queries reach a shot's activity and keyframe through its object."""
    properties = segment.properties if segment.kind == "shot" else None
    return Object(segment.kind, _PARTS[segment.kind], properties=properties)


def jpeg(picture: Pixels) -> bytes:
    from PIL import Image

    data = io.BytesIO()
    Image.fromarray(picture).save(data, "JPEG", quality=80)
    return data.getvalue()
