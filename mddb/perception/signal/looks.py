"""When to look at tracked objects: as they show well, and in few pictures for them all."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence

from mddb.model.presence import Piece

_LONG = (3.0, 10.0)
"""An object gets one more look for each of these durations that it lasts."""
_STILL = 0.75
"""A box that holds for longer than this is of something at rest, and right all the while."""


def times_to_look(objects: Sequence[Sequence[Piece]]) -> list[list[tuple[float, Piece]]]:
    """For the ordered, boxed pieces of each object, the times to look and the piece at each."""
    taken: list[float] = []
    found: list[list[tuple[float, Piece]]] = [[] for _ in objects]

    def ready(first: float, last: float) -> float | None:
        at = bisect_left(taken, first)
        return taken[at] if at < len(taken) and taken[at] <= last else None

    # Brief objects have least choice, so they go first and the others share their pictures.
    for at in sorted(range(len(objects)), key=lambda at: _duration(objects[at])):
        for options in _parts(objects[at]):
            piece, first, last = max(
                options, key=lambda each: _view(each[0]) * (1 if ready(*each[1:]) is None else 1.5)
            )
            if (time := ready(first, last)) is None:
                insort(taken, time := (first + last) / 2)
            found[at].append((time, piece))
    return found


def _duration(pieces: Sequence[Piece]) -> float:
    return pieces[-1].end - pieces[0].start


def _parts(pieces: Sequence[Piece]) -> Iterator[list[tuple[Piece, float, float]]]:
    """For each look, the pieces to choose from, with the first and last good time of each."""
    start, duration = pieces[0].start, _duration(pieces)
    if duration == float("inf"):  # A photo's object is always there.
        time = max(start, 0.0)
        yield [(pieces[0], time, time)]
        return
    count = 1 + sum(duration >= each for each in _LONG)
    for part in range(count):
        begin, end = (start + duration * (part + each) / count for each in (0, 1))
        options = []
        for piece in pieces:
            first, last = max(begin, piece.start), min(end, piece.end)
            # A track's first box was seen some time after it starts, and cuts may be fades.
            if first < last and (piece.end - piece.start > _STILL or piece is pieces[0]):
                options.append((piece, first + (last - first) / 4, last - (last - first) / 4))
            elif begin <= piece.start < end:
                options.append((piece, piece.start, piece.start))
        if options:
            yield options


def _view(piece: Piece) -> float:
    """How well a box shows its object: large, and not cut off by a side of the picture."""
    x0, y0, x1, y1 = piece.box or (0, 0, 0, 0)
    return (x1 - x0) * (y1 - y0) * (0.5 if x0 < 0.01 or x1 > 0.99 else 1)
