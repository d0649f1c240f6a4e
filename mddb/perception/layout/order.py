"""Reading order and columns, by cutting the page recursively along its white space."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, pairwise

from mddb.perception.layout.geometry import runs
from mddb.perception.layout.lines import is_leftward
from mddb.perception.layout.sheet import Block

_LEAST_COLUMN = 0.15
_LEAST_GUTTER = 0.004

Placed = tuple[int, int]
"""A block's position in the list given, and the number of its column, or 0 if it is in none."""


def reading_order(blocks: Sequence[Block], labels: Sequence[str | None]) -> list[Placed]:
    """Running heads, then the body column by column, then footers, then lines."""
    parts: list[list[int]] = [[], [], [], []]
    for at, (block, label) in enumerate(zip(blocks, labels, strict=True)):
        if label == "Footnote":
            parts[2].append(at)
        elif label in ("RunningHead", "Footer", "PageNumber"):
            parts[0 if block.box[1] < 0.5 else 2].append(at)
        else:
            parts[1 if label else 3].append(at)
    order = _Order(blocks)
    placed = [order.cut(part, 0 if part is parts[1] else -1) for part in parts[:3]]
    return [(at, max(column, 0)) for each in placed for at, column in each] + [
        (at, 0) for at in parts[3]
    ]


class _Order:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.numbers = count(1)
        self.leftward = is_leftward("".join([block.text[:20] for block in blocks]))

    def cut(self, group: list[int], column: int) -> list[Placed]:
        if len(group) < 2:
            return [(at, column) for at in group]
        if len(columns := self._columns(group)) > 1:
            real = not column and sum(map(self._is_column, columns)) > 1
            return [
                placed
                for each in (reversed(columns) if self.leftward else columns)
                for placed in self.cut(each, next(self.numbers) if real else column)
            ]
        bands = self._split(group, 1, -0.003)
        if len(bands) == 1:
            return self._tangled(group, column)
        # White space that happens to cross all columns does not end them.
        sections = [bands[0]]
        for band in bands[1:]:
            joint = sections[-1] + band
            if len(joint) < len(group) and self._runs_on(sections[-1], band):
                sections[-1] = joint
            else:
                sections.append(band)
        return [placed for each in sections for placed in self.cut(each, column)]

    def _runs_on(self, upper: list[int], lower: list[int]) -> bool:
        return len(self._columns(upper + lower)) > 1

    def _tangled(self, group: list[int], column: int) -> list[Placed]:
        """Where no cut is clean, the widest block is set aside, and put back by its height."""
        widest = max(group, key=lambda at: self.blocks[at].box[2] - self.blocks[at].box[0])
        if len(group) > 40:
            return [(at, column) for at in sorted(group, key=lambda at: self.blocks[at].box[1::-1])]
        placed = self.cut([at for at in group if at != widest], column)
        top = self.blocks[widest].box[1]
        before = next((n for n, (at, _) in enumerate(placed) if self.blocks[at].box[1] > top), None)
        place = len(placed) if before is None else before
        return [*placed[:place], (widest, placed[max(place - 1, 0)][1]), *placed[place:]]

    def _split(self, group: list[int], axis: int, gap: float) -> list[list[int]]:
        spans = {at: self.blocks[at].box[axis::2] for at in group}
        starts = [start for start, _ in runs(spans.values(), gap)]
        if len(starts) == 1:
            return [group]
        parts = [[at for at in group if a <= spans[at][0] < b] for a, b in pairwise([*starts, 2])]
        return [part for part in parts if part]

    def _columns(self, group: list[int]) -> list[list[int]]:
        """Columns stand side by side: a date at the right of a letter, over its text, is none."""
        if len(columns := self._split(group, 0, _LEAST_GUTTER)) == 1:
            return columns
        spans = [
            (min(self.blocks[at].box[1] for at in c), max(self.blocks[at].box[3] for at in c))
            for c in columns
        ]
        return columns if len(runs(spans)) == 1 else [group]

    def _is_column(self, group: list[int]) -> bool:
        blocks = [self.blocks[at] for at in group]
        wide = max(b.box[2] for b in blocks) - min(b.box[0] for b in blocks) > _LEAST_COLUMN
        return wide and sum(b.lines for b in blocks if b.content == "text") > 3
