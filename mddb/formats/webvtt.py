"""WebVTT: a recording's speech as subtitles, with its speakers."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import BinaryIO

from mddb.errors import MddbError
from mddb.formats.conceptual import conceptual
from mddb.model.builtin import SPEECH
from mddb.model.document import Document
from mddb.model.lattice import Lattices
from mddb.model.vocabulary import Vocabulary, key

name = "webvtt"
suffix = ".vtt"


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    speech = {*Lattices(vocabulary).types.subtypes(SPEECH)}
    spoken = (cues for each in documents if (cues := _cues(each, speech)))
    cues = next(spoken, [])
    if next(spoken, None):
        raise MddbError(
            "a WebVTT file holds one recording, and several have speech; write to a folder such "
            "as subtitles/, which gets a file for each, or choose one document"
        )
    output.write("\n".join(["WEBVTT\n", *cues]).encode())
    return int(bool(cues))


def _cues(document: Document, speech: set[str]) -> list[str]:
    things, links = conceptual(document)
    speakers = {x.target: things[x.source].object for x in links if key(x.type) == "says"}
    cues = []
    for node, (each, _, _) in things.items():
        if key(each.type) in speech and each.text and each.start is not None and each.end:
            # A blank line would end the cue, and escaping ">" keeps "-->" out of it.
            lines = [escape(line, quote=False) for line in each.text.splitlines() if line.strip()]
            voice = speakers[node].name or speakers[node].id if node in speakers else ""
            tag = f"<v {escape(' '.join(voice.split()), quote=False)}>" if voice else ""
            cues.append((each.start, max(each.end, each.start + 0.001), tag + "\n".join(lines)))
    return [f"{_time(start)} --> {_time(end)}\n{text}\n" for start, end, text in sorted({*cues})]


def _time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
