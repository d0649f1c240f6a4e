"""Subtitles in SRT, WebVTT and ASS, as files or as tracks, reduced to who says what when."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mddb.errors import MediaError
from mddb.plaintext import decoded

if TYPE_CHECKING:
    import av

MOST_BYTES = 100_000_000
"""Of a subtitle file. The largest are ASS files that hold their fonts."""
_TIME = r"((?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d+)?)"
_TIMING = re.compile(rf"^[ \t\ufeff]*{_TIME}\s*-+>\s*{_TIME}.*$", re.MULTILINE)
# Lengths are bounded, or a text full of unclosed tags would take quadratic time.
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]{0,200})>|</v>", re.IGNORECASE)
_MARKUP = re.compile(
    r"<rt>.{0,200}?</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{(?:\\|[a-zA-Z]:)[^{}]*\}|&#\d{9,};?"
)
_INVISIBLE = re.compile("[\0\x1a\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_FLICKER = 0.1
"""Seconds: cues closer than this follow on, and a shorter cue cannot be read."""


class Cue(NamedTuple):
    """Lines of text that one speaker, perhaps unnamed, says."""

    start: float
    end: float
    lines: tuple[str, ...]
    speaker: str | None = None

    @property
    def text(self) -> str:
        return " ".join(self.lines)


class Track(NamedTuple):
    language: str | None
    cues: tuple[Cue, ...]


def read_subtitles(path: Path) -> tuple[Cue, ...]:
    """The cues of a subtitle file, whose format is told from its content."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise MediaError(f"it is larger than {MOST_BYTES // 10**6} MB")
        text, _ = decoded(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise MediaError(getattr(error, "strerror", None) or str(error)) from error
    # Long runs of blank lines would make the patterns below quadratic.
    text = re.sub(r"\n\s*\n", "\n\n", re.sub(r"\r\r?\n|\r", "\n", text))
    if not text.strip():
        raise MediaError("it is empty")
    if re.search(r"^\s*Dialogue:", text, re.MULTILINE):
        return _tidied(_substation_cues(text))
    if not _TIMING.search(text) and not text.lstrip().startswith(("WEBVTT", "[")):
        raise MediaError("it is not in SRT, WebVTT or ASS format")
    return _tidied(_timed_cues(text))


def embedded_subtitles(path: Path, origin: float) -> list[Track | None]:
    """A file's subtitle tracks, timed from `origin`; `None` for each that is not text."""
    from av.codec.codec import Properties

    from mddb.perception.media.container import open_container, packets

    with open_container(path) as container:
        streams = [
            each
            for each in container.streams.subtitles
            if each.codec_context
            and each.codec_context.codec.properties & Properties.TEXT_SUB.value
        ]
        cues: dict[int, list[Cue]] = {each.index: [] for each in streams}
        for packet in packets(container, *streams) if streams else ():
            if packet.pts is not None:
                start = packet.pts * float(packet.time_base) - origin
                end = start + (packet.duration or 0) * float(packet.time_base)
                cues[packet.stream_index] += _packet_cues(packet, start, end)
        return [
            Track(None if each.language == "und" else each.language, _tidied(cues[each.index]))
            if each.index in cues
            else None
            for each in container.streams.subtitles
        ]


def _packet_cues(packet: av.Packet[Any], start: float, end: float) -> Iterator[Cue]:
    import av

    # FFmpeg's decoders for these two would drop the voice tags.
    if packet.stream and packet.stream.name in ("srt", "subrip", "webvtt"):
        yield from _spoken(start, end, bytes(packet).decode(errors="replace"))
        return
    try:
        events = [getattr(each, "ass", b"") for each in packet.decode()]
    except av.FFmpegError:
        return
    for event in events:
        if len(fields := event.decode(errors="replace").split(",", 8)) == 9:
            yield from _substation_cue(start, end, fields[8], fields[3])


def _timed_cues(text: str) -> Iterator[Cue]:
    """SRT and WebVTT. pysubs2 would take WebVTT's comments and cue names for speech."""
    head, *parts = _TIMING.split(text)
    webvtt = head.lstrip().startswith("WEBVTT")
    numbered = re.search(r"^\s*\d+\s*\Z", head, re.MULTILINE) is not None
    for at in range(0, len(parts), 3):
        start, end, body = parts[at : at + 3]
        if webvtt:
            body = re.sub(r"\n\s*\n(NOTE|STYLE|REGION)\s.*", "", body, flags=re.DOTALL)
        if at + 3 < len(parts):
            label = r"\n\s*\d+\s*\Z" if numbered else r"\n\s*\d+[ \t]*\n\Z"
            body = re.sub(rf"\n\s*\n[^\n]+\n\Z|{label}" if webvtt else label, "", body)
        yield from _spoken(_seconds(start), _seconds(end), body)


def _seconds(stamp: str) -> float:
    parts = reversed(stamp.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))


def _spoken(start: float, end: float, body: str) -> Iterator[Cue]:
    """One cue for each voice in a marked-up text."""
    parts = [None, *_VOICE.split(body)]
    for speaker, words in zip(parts[::2], parts[1::2], strict=True):
        plain = html.unescape(_MARKUP.sub("", re.sub(r"<br\s*/?>|\\N", "\n", words or "")))
        yield _cue(start, end, plain, html.unescape(speaker or ""))


def _substation_cues(text: str) -> Iterator[Cue]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text, "ssa" if "[V4 Styles]" in text else "ass")
    except Exception as error:  # Its parser lets out whatever a bad field happens to raise.
        raise MediaError(f"it is not valid ASS: {error}") from error
    for each in events:
        if not each.is_comment:
            yield from _substation_cue(each.start / 1000, each.end / 1000, each.text, each.name)


def _substation_cue(start: float, end: float, text: str, speaker: str) -> Iterator[Cue]:
    import pysubs2

    event = pysubs2.SSAEvent(text=text)
    if not event.is_drawing:
        yield _cue(start, end, event.plaintext, speaker)


def _cue(start: float, end: float, text: str, speaker: str) -> Cue:
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    start, end = round(max(0.0, start), 3), round(max(0.0, start, end), 3)
    return Cue(start, end, tuple(filter(None, lines)), " ".join(speaker.split()) or None)


def _tidied(cues: Iterable[Cue]) -> tuple[Cue, ...]:
    """Cues in order of time, without the lines that rolling captions show again."""
    shown = sorted(dict.fromkeys(each for each in cues if each.lines), key=lambda cue: cue.start)
    said = shown[:1]
    for before, cue in pairwise(shown):
        repeated = 0
        if cue.start - before.end < _FLICKER and cue.speaker == before.speaker:
            counts = range(1, len(cue.lines) + 1)
            repeated = max((n for n in counts if before.lines[-n:] == cue.lines[:n]), default=0)
        readable = cue.start >= before.end and cue.end - cue.start >= _FLICKER
        if repeated < len(cue.lines):
            said.append(cue._replace(lines=cue.lines[repeated:]))
        elif readable and cue.lines == before.lines:  # "No!" "No!"
            said.append(cue)
        else:
            said[-1] = said[-1]._replace(end=max(said[-1].end, cue.end))
    return tuple(said)
