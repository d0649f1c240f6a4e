"""Subtitles, beside a recording or inside it, as the document's speech."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.companions import language_of
from mddb.ingest.outline import FILE
from mddb.model.document import Document, Mapping, Members, Object, Relation, Unit
from mddb.perception.subtitles import Cue, Track, embedded_subtitles, read_subtitles

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource


def with_subtitles(source: FileSource, document: Document, origin: float) -> Document:
    """The document with a semantic unit for each different track: "subtitles", "subtitles2"..."""
    tracks: dict[tuple[Cue, ...], str | None] = {}
    for language, cues in _tracks(source, origin):
        if cues:
            tracks[cues] = tracks.get(cues) or language
    duration = document.properties.get("duration")
    if duration and (late := sum(cue.start >= duration for cues in tracks for cue in cues)):
        source.note(f"subtitles start after its end ({late}); they may be for another version")
    units = [
        _unit(f"subtitles{number if number > 1 else ''}", cues, language)
        for number, (cues, language) in enumerate(tracks.items(), 1)
    ]
    mappings = [
        Mapping(FILE, Members(unit.id, tuple(each.id for each in unit.objects if each.text)))
        for unit in units
    ]
    return replace(
        document,
        properties={**document.properties, "has_subtitles": bool(units)},
        units=(*document.units, *units),
        mappings=(*document.mappings, *mappings),
    )


def _tracks(source: FileSource, origin: float) -> Iterator[Track]:
    for path in source.companions:
        try:
            yield Track(language_of(path, source.path), read_subtitles(path))
        except MediaError as error:
            source.note(f"the subtitles in {path.name} were left out: {error}")
    inside = embedded_subtitles(source.path, origin)
    yield from filter(None, inside)
    if inside and not any(inside) and not source.companions:
        source.note("its subtitles are pictures, not text, and were left out")


def _unit(name: str, cues: Sequence[Cue], language: str | None) -> Unit:
    properties = {"language": language} if language else None
    speech = []
    said: dict[str, list[str]] = {}
    for number, cue in enumerate(cues, 1):
        start, end = cue.start, cue.end
        speech.append(
            Object(
                f"c{number}", "Speech", text=cue.text, start=start, end=end, properties=properties
            )
        )
        if cue.speaker:
            said.setdefault(cue.speaker, []).append(f"c{number}")
    people = [Object(f"v{number}", "Person", name) for number, name in enumerate(said, 1)]
    says = [
        Relation("says", (person.id,), tuple(lines))
        for person, lines in zip(people, said.values(), strict=True)
    ]
    return Unit(name, "semantic", objects=(*speech, *people), relations=tuple(says))
