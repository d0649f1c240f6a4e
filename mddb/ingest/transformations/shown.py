"""What a stored document knows of the medium that an element shows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from mddb.ingest.markup.parts import files_of
from mddb.model.document import Document, Object
from mddb.model.embedded import MARKUP, medium_of


@dataclass(slots=True)
class Shown:
    file: Object | None = None
    """Its physical object, if it is a file that a page embeds."""
    thumbnails: list[bytes] = field(default_factory=list)
    found: list[Object] = field(default_factory=list)
    """The semantic objects, without the doubtful ones."""
    texts: list[Object] = field(default_factory=list)


def shown(document: Document) -> dict[int, Shown]:
    """By position, for each element that has a segment. A film is shown with all its shots."""
    elements = {at: each.segment for at, each in enumerate(document.tree) if each.segment}
    if not elements:
        return {}

    def medium(segment: str | None, own_id: str) -> str | None:
        return (document.kind == MARKUP and medium_of(segment or own_id)) or segment

    media: dict[str | None, Shown] = defaultdict(Shown)
    for name, file in files_of(document).items():
        media[name].file = file
    for asset in document.assets:
        if asset.kind == "thumbnail":
            media[medium(asset.segment, "")].thumbnails.append(asset.data)
    for unit in document.units:
        here = media[medium(unit.segment, unit.id)]
        here.texts += [each for each in unit.objects if each.text]
        if unit.layer == "semantic":
            here.found += [o for o in unit.objects if not o.doubtful]
    return {at: media[medium(segment, "")] for at, segment in elements.items()}
