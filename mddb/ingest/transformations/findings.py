"""Analyses that put what the steps found in a medium on the element that shows it."""

from __future__ import annotations

from mddb.ingest.markup.parts import MUSIC
from mddb.ingest.transformations.shown import Shown, shown
from mddb.model.builtin import SPEECH
from mddb.model.document import Document, Tree
from mddb.model.trees import marked

MUSICAL = 0.3


def analyze_objects(document: Document) -> Tree:
    labels = {at: sorted({o.type for o in each.found}) for at, each in shown(document).items()}
    return marked(document.tree, labels)


def analyze_sound(document: Document) -> Tree:
    return marked(document.tree, {at: _heard(each) for at, each in shown(document).items()})


def _heard(medium: Shown) -> list[str]:
    """A song is both."""
    speech = any(each.type == SPEECH for each in medium.found)
    music = ((medium.file and medium.file.properties) or {}).get(MUSIC, 0) >= MUSICAL
    return ["speech"] * speech + ["music"] * music
