"""Types that detectors confuse, while sure of what they have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mddb.model.builtin import BUILTIN
from mddb.model.steps import Detection
from mddb.perception.boxes import overlap

FAMILIES = ("Animal", "Vehicle")
SAME_BOX = 0.7
"""Boxes that overlap by more than this are about the same object."""

_FAMILY = {
    name: parent
    for name, parents in BUILTIN.types.items()
    for parent in parents
    if parent in FAMILIES
}


def family(kind: str) -> str:
    """`Animal` or `Vehicle` for those and their subtypes. Any other type is its own family."""
    return _FAMILY.get(kind, kind)


def is_sure(kind: str, confidence: float, floor: float) -> bool:
    """Whether an object in video clears the floor, which is higher for an animal: 0.98 for 0.9.

    Blurred hair, cloth and faces pass for animals at confidences that real ones exceed.
    """
    if family(kind) == "Animal":
        floor **= 1 / 5
    return confidence >= floor


def distinct(detections: Iterable[Detection], sure: Callable[[Detection], bool]) -> list[Detection]:
    """One detection for each object: a car is not also a bus, nor a second vehicle."""

    def rank(each: Detection) -> tuple[bool, bool, float]:
        return not sure(each), each.type in FAMILIES, -each.confidence

    return without_repeats(sorted(detections, key=rank), family)


def without_repeats(ranked: Iterable[Detection], kind: Callable[[str], str]) -> list[Detection]:
    """Those whose box is not that of a better one of the same `kind`."""
    kept: list[Detection] = []
    for found in ranked:
        kin = (each for each in kept if kind(each.type) == kind(found.type))
        if not any(overlap(each.box, found.box) > SAME_BOX for each in kin):
            kept.append(found)
    return kept


def sure_in_photo(detections: Iterable[Detection], floor: float) -> list[Detection]:
    """Those that exact queries see: one for each object that clears the floor."""
    return distinct((each for each in detections if each.confidence >= floor), lambda _: True)
