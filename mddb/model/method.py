"""What `TRAIN ... USING` plugs into. Folds, figures, storage and bookkeeping are done for it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from mddb.model.document import Box, Document, Members, Object, Segment
from mddb.model.learned import Model

F = TypeVar("F")
Level = Literal["document", "segment", "object"]
Options = Mapping[str, Any]


class Item(NamedTuple):
    """What is learned from or labelled: a whole document, a segment of it, or an object."""

    segment: Segment | None = None
    object: Object | None = None
    """As queries see it, with the box of its region."""
    members: tuple[Members, ...] = ()
    """Where the stored objects that make up `object` are."""


class Conclusion(NamedTuple):
    """A label for an item, or for the part of it that `box`, `start` and `end` give."""

    label: str
    confidence: float
    type: str | None = None
    """By default an object or box is `[label]`, all else `[model: "label"]`."""
    box: Box | None = None
    start: float | None = None
    end: float | None = None


Predictor = Callable[[Sequence[F]], Sequence[Sequence[Conclusion]]]
"""From the features of some items to the conclusions about each, the surest first."""


class Method(ABC, Generic[F]):
    """A way to learn labels. `F` is whatever describes one item."""

    name: ClassVar[str]
    level: ClassVar[Level] = "document"
    """What an example is."""
    scans: ClassVar[bool] = False
    """Whether `APPLY` gives it whole segments, although its examples are objects."""
    several: ClassVar[bool] = False
    """Whether an example may have several labels."""
    options: ClassVar[Options] = {}
    """Each option's default. A tuple lists the words allowed, the default first."""
    lacking: ClassVar[str] = "had nothing that the method can describe"
    """Completes "3 documents ...", of items that have no features, and says what to do."""

    untaught: ClassVar[str] = ""
    """Completes it for the items that `teaches` turns down."""
    fewest: ClassVar[int] = 2
    """How many examples each label needs: 2, or 1 for a method that builds on a shipped model."""

    def teaches(self, features: F, options: Options) -> bool:
        """Whether an item that can be labelled is also one to learn from."""
        return True

    @abstractmethod
    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> Sequence[F | None]:
        """The features of each item, or `None`. Nothing here may depend on other documents."""

    @abstractmethod
    def fit(
        self, features: Sequence[F], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        """Learn from examples: those of each fold, then all. Raise `MddbError` to refuse."""

    @abstractmethod
    def predictor(self, model: Model) -> Predictor[F]:
        """Make a model ready for use."""

    def revise(
        self, document: Document, name: str, found: Sequence[tuple[Item, Sequence[Conclusion]]]
    ) -> Document:
        """Change a document further, once the conclusions of the model `name` have been added."""
        return document
