"""Running the steps on what a page embeds, as on files of their own."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.companions import companions_of
from mddb.ingest.markup.links import (
    DATA,
    Reference,
    Unreadable,
    base_of,
    data_name,
    path_of,
    references,
)
from mddb.ingest.markup.memory import Memory, Outcome
from mddb.ingest.markup.parts import MUSIC, bare, files_of, is_icon, joined, split
from mddb.ingest.outline import FILE
from mddb.ingest.paged.pictures import on_pictures, suits_pictures
from mddb.ingest.readers import RECORDING_SUFFIXES
from mddb.ingest.readers.markup import embedding
from mddb.ingest.source import FileSource
from mddb.ingest.stamps import stamp
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document, Object
from mddb.model.embedded import MARKUP, part_id
from mddb.model.pages import PAGED
from mddb.model.validation import normalised

if TYPE_CHECKING:
    from mddb.model.steps import Source, Step

_KINDS = ("image", "video", "audio")
_NAMED = 3
"""How many addresses a note spells out."""


class Media:
    """Runs steps on files, and on the media of those that are pages.

    A picture that many pages show, and that may be a file of the library too, is analysed once.
    """

    def __init__(self) -> None:
        self._memory = Memory()

    def accepts(self, step: Step, document: Document) -> bool:
        within = suits_pictures(step, document) or _suited(step, document)
        return step.accepts(document) or bool(within)

    def run(self, step: Step, source: FileSource, document: Document) -> Document:
        if step.name == StructureStep.name:
            document = self._on_file(step, source, document)
            return _Embedder(self, step, source).run(document) if document.tree else document
        if document.kind == PAGED and not step.accepts(document):
            return on_pictures(step, source, document)
        if document.kind != MARKUP:
            return self._on_file(step, source, document)
        media, addresses = split(document), _data_addresses(document)
        for name in _suited(step, document):
            try:
                media[name] = self.on_medium(step, source, name, addresses.get(name), media[name])
            except MediaError as error:
                source.note(f"{name}: the step {step.name} was left out: {error}")
        if step.accepts(document):
            document = normalised(step.run(source, joined(document, {})))
        return joined(document, media)

    def on_medium(
        self,
        step: Step,
        page: FileSource,
        name: str,
        address: str | None,
        document: Document,
        subtitles: Sequence[Path] = (),
    ) -> Document:
        """Run a step on a page's medium. One that the page holds in itself has its `address`."""
        if address is None:
            source = FileSource(
                path_of(page.path, name), map(str, subtitles), page.reached, embedded=True
            )
            document = self._on_file(step, source, replace(document, uri=str(source.path)))
            notes: Sequence[str] = source.notes
        else:

            def work() -> Outcome:
                with _unpacked(address) as path:
                    return _outcome(
                        step, FileSource(path, (), page.reached, embedded=True), document
                    )

            document, notes = self._memory.recall((step.name, document), work)
        for each in notes:
            page.note(f"{name}: {each}")
        return normalised(document)

    def _on_file(self, step: Step, source: FileSource, document: Document) -> Document:
        companions = source.companions if step.name == StructureStep.name else ()
        try:
            state = stamp(str(source.path), map(str, companions))
        except OSError as error:
            raise MediaError(error.strerror) from error
        embedded = source.embedded and step.name == StructureStep.name
        inputs = step.name, state, embedded, replace(document, origin=None)
        after, notes = self._memory.recall(inputs, lambda: _outcome(step, source, document))
        for each in notes:
            source.note(each)
        return after


class _Embedder:
    """Gives a page the structure of each medium that it shows and may read."""

    def __init__(self, media: Media, structure: Step, source: FileSource) -> None:
        self._media, self._structure = media, structure
        self._source, self._site = source, source.site
        self._parts: dict[str, Document] = {}
        self._files: dict[str, Object] = {}
        self._left_out: dict[str, list[str]] = defaultdict(list)

    def run(self, page: Document) -> Document:
        if page.kind != MARKUP or not (wanted := references(page.tree)):
            return page
        tree, base = list(page.tree), base_of(page.tree)
        for each in wanted:
            if name := self._first_readable(each, base):
                element, file = tree[each.position], self._files[name]
                if not file.text and (alt := (element.attributes or {}).get("alt", "").strip()):
                    self._files[name] = replace(file, text=alt)
                if part := self._parts.get(name):
                    segment = part_id(name, part.segments[0].id)
                    tree[each.position] = replace(element, segment=segment)
        for cause, addresses in self._left_out.items():
            self._source.note(_left_out(cause, list(dict.fromkeys(addresses))))
        if not self._files:
            return page
        page = embedding(replace(page, tree=tuple(tree)), tuple(self._files.values()))
        return joined(page, self._parts)

    def _first_readable(self, reference: Reference, base: str) -> str | None:
        causes = []
        for address in reference.addresses:
            try:
                name = data_name(address) or self._site.locate(address, base)
                if name not in self._files:
                    self._read(name, address, reference, base)
                return name
            except (Unreadable, MediaError) as error:
                causes.append(str(error))
        self._left_out[causes[0]].append(reference.addresses[0])
        return None

    def _read(self, name: str, address: str, reference: Reference, base: str) -> None:
        file = Object(part_id(name, FILE.objects[0]), "Image", name)
        if name.lower().endswith(".svg") or address.lower().startswith("data:image/svg"):
            self._files[name] = file  # A drawing has no pixels to analyse.
            return
        held = address if name.startswith(DATA) else None
        subtitles = [] if held else self._subtitles(name, reference.subtitles, base)
        step, page = self._structure, self._source
        part = self._media.on_medium(step, page, name, held, Document(name), subtitles)
        if part.kind not in _KINDS:
            raise MediaError("not a video, sound or picture file")
        if part.properties.get("has_sound"):
            heard = self._media.on_medium(_MUSIC_SHARE, page, name, held, Document(name))
            file = replace(file, properties=heard.properties)
        self._files[name], self._parts[name] = replace(file, type=part.kind.title()), part

    def _subtitles(self, name: str, tracks: list[str], base: str) -> list[Path]:
        page, names = self._source.path, []
        path = path_of(page, name)
        for beside in companions_of(path) if path.suffix.lower() in RECORDING_SUFFIXES else ():
            with suppress(Unreadable):
                names.append(self._site.admit(beside))
        for address in tracks:
            try:
                names.append(self._site.locate(address, base))
            except Unreadable as error:
                self._left_out[str(error)].append(address)
        return [path_of(page, each) for each in dict.fromkeys(names)]


class _MusicShare:
    """Measured now, as transformations cannot go back to the file."""

    name, version = MUSIC, "1"
    needs: tuple[str, ...] = ()

    def accepts(self, document: Document) -> bool:
        return True

    def run(self, source: Source, document: Document) -> Document:
        from mddb.perception.music.tonality import music_share

        return replace(document, properties={MUSIC: music_share(source.sound())})


_MUSIC_SHARE = _MusicShare()


def _suited(step: Step, page: Document) -> list[str]:
    files = files_of(page).items()
    return [name for name, each in files if not is_icon(each) and step.accepts(bare(name, each))]


def _outcome(step: Step, source: FileSource, document: Document) -> Outcome:
    known = len(source.notes)
    return Outcome(step.run(source, document), tuple(source.notes[known:]))


def _data_addresses(page: Document) -> dict[str, str]:
    addresses = (address for each in references(page.tree) for address in each.addresses)
    return {name: address for address in addresses if (name := data_name(address))}


@contextmanager
def _unpacked(address: str) -> Iterator[Path]:
    from w3lib.url import parse_data_uri

    try:
        data = parse_data_uri(address).data
    except ValueError as error:
        raise MediaError(f"a bad data address: {error}") from error
    with tempfile.TemporaryDirectory(prefix="mddb-") as folder:
        path = Path(folder, "embedded")
        path.write_bytes(data)
        yield path


def _left_out(cause: str, addresses: list[str]) -> str:
    named = ", ".join(each if len(each) <= 80 else f"{each[:79]}…" for each in addresses[:_NAMED])
    more = f" and {len(addresses) - _NAMED} more" if len(addresses) > _NAMED else ""
    return f"embedded media left out ({cause}): {named}{more}"
