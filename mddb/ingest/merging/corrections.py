"""Making a user's corrections again in a new analysis of a file."""

from __future__ import annotations

from msgspec.structs import replace

from mddb.ingest.merging.counterparts import Counterparts, mapped_boxes
from mddb.model.document import Correction, Document, Object
from mddb.model.editing import Editor

Address = tuple[str, str]


def corrected(analysed: Document, stored: Document) -> Document:
    """The analysis with those corrections of the `stored` document whose objects it has.

    The others are kept for a later analysis that finds their objects again.
    """
    if not stored.corrections:
        return analysed
    replay = _Replay(replace(analysed, corrections=()), stored)
    for each in stored.corrections:
        made = len(replay.editor.corrections)
        replay.apply(each)
        if len(replay.editor.corrections) == made:
            replay.editor.corrections.append(each)
    return replay.editor.document()


class _Replay:
    def __init__(self, analysed: Document, stored: Document) -> None:
        self.editor = Editor(analysed)
        self._counterparts = Counterparts(analysed)
        self._unmoved = dict(_shapes(analysed).items() & _shapes(stored).items())
        self._followed: dict[Address, Address] = {}

    def apply(self, correction: Correction) -> None:
        unit = correction.unit
        found = [at for each in unit.objects if (at := self._find(each, correction))]
        if len(found) < len(unit.objects) or len({home for home, _ in found}) != 1:
            return
        if unit.relations:
            self.editor.unrelate(found[0][0], unit.relations[0].type, found[0][1], found[-1][1])
        elif correction.changes is None:
            self.editor.delete(*found[0])
        else:
            self.editor.change(*found[0], correction.changes)

    def _find(self, before: Object, correction: Correction) -> Address | None:
        old = correction.unit.id, before.id
        # An object that was corrected twice is no longer what the step found.
        if at := self._followed.get(old):
            now = self.editor.objects[at[0]].get(at[1])
            if now and (now.type, now.text) == (before.type, before.text):
                return at
        if not (found := self._counterparts.find(before, correction.segment, correction.unit)):
            return None
        at = found.unit, found.objects[0]
        # In a unit that is as it was stored, a deleted object's neighbour must not stand in for it.
        is_other = at != old and found.unit in self._unmoved
        if is_other or at[1] not in self.editor.objects[at[0]]:
            return None
        self._followed[old] = at
        return at


def _shapes(document: Document) -> dict[str, tuple[object, ...]]:
    """For each unit, what tells its objects apart."""
    boxes = mapped_boxes(document)
    return {
        unit.id: tuple((e.id, e.type, e.start, boxes.get((unit.id, e.id))) for e in unit.objects)
        for unit in document.units
    }
