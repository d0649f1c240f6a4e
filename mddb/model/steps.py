"""The protocols that analysis plugs into. Built-in steps use them as users' own do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from mddb.model.document import Box, Document

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
    """A picture as displayed: height x width x RGB."""
    Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000


class Source(Protocol):
    """A file under analysis."""

    @property
    def path(self) -> Path: ...

    def pictures(self, times: Iterable[float], longest: int = 1333) -> Iterator[Pixels]:
        """The picture shown at each of the ascending `times`, decoded as it is asked for.

        A photo gives the same one at any time. No side is longer than `longest` pixels.
        """

    def sound(self) -> Iterator[Samples]:
        """Consecutive chunks of mono sound at `SAMPLE_RATE`, from the document's time 0."""

    def note(self, message: str) -> None:
        """Tell the user of something that was left out, without failing the file."""


@runtime_checkable
class Step(Protocol):
    """One stage of analysis. It runs again when its version changes or a step it needs reruns."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def needs(self) -> tuple[str, ...]: ...

    def accepts(self, document: Document) -> bool:
        """Whether the step suits a document, judged by its kind and properties alone."""

    def run(self, source: Source, document: Document) -> Document:
        """The document with this step's findings added.

        New units and assets are marked as this step's for it, and are gone from `document`
        before it runs again.
        """


class Detection(NamedTuple):
    """An object found in one picture."""

    type: str
    confidence: float
    box: Box


@runtime_checkable
class Detector(Protocol):
    """Finds objects in single pictures. Sampling and tracking are the `objects` step's."""

    @property
    def version(self) -> str: ...

    def detect(self, picture: Pixels) -> Sequence[Detection]: ...
