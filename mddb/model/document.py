"""The layered document of Yan et al.: segments, units (MDUs), objects, relations and mappings.

These values are also the `jsonl` exchange format, field for field. Change one with
`msgspec.structs.replace`.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Layer = Literal["physical", "structural", "semantic"]
LAYERS: tuple[Layer, ...] = ("physical", "structural", "semantic")

Name = Annotated[str, Meta(min_length=1)]
Names = Annotated[tuple[Name, ...], Meta(min_length=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Seconds = Annotated[float, Meta(ge=0)]
Percent = Annotated[float, Meta(ge=0, le=100)]

Box = tuple[float, float, float, float]
"""`x0, y0, x1, y1` as fractions of the picture as displayed, origin top left."""

TrackRow = tuple[float, float, float, float, float]
"""A time and the box that holds from then until the next row."""


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A frozen value with a strict JSON form."""


class Object(Value, frozen=True):
    """Something described in a unit. Its `id` is unique within that unit."""

    id: Name
    type: Name
    name: str | None = None
    text: str | None = None
    confidence: Fraction | None = None
    box: Box | None = None
    track: tuple[TrackRow, ...] | None = None
    start: Seconds | None = None
    end: Seconds | None = None
    colors: dict[str, Percent] | None = None
    """The share of its pixels that each colour word has; `None` where not measured."""
    textures: tuple[str, ...] | None = None
    words: tuple[tuple[Seconds, Seconds, str], ...] | None = None
    """The start, end and spelling of each spoken word of `text`."""
    properties: dict[str, Any] | None = None
    doubtful: bool = False
    """Too uncertain for an exact answer: only `SELECT PARTIAL` sees it."""


class Relation(Value, frozen=True):
    """A relation from a set of objects to a set, all in one unit."""

    type: Name
    sources: Names = field(name="from")
    targets: Names = field(name="to")
    degree: Annotated[float, Meta(gt=0, le=1)] = 1.0


class Unit(Value, frozen=True):
    """A multimedia document unit (MDU): objects of one layer and the relations among them."""

    id: Name
    layer: Layer
    segment: Name | None = None
    objects: tuple[Object, ...] = ()
    relations: tuple[Relation, ...] = ()
    step: str | None = None
    """The step that made it, and replaces it on running again; `None` for a user's own."""
    imported: str | None = None
    """The file of annotations that it came from, and that replaces it on being imported again."""


class Members(Value, frozen=True):
    """Some objects of one unit."""

    unit: Name
    objects: Names


class Mapping(Value, frozen=True):
    """A mapping from objects of one unit to objects of another."""

    source: Members = field(name="from")
    target: Members = field(name="to")
    same: bool = False
    """Whether its two objects are one thing, so that a unit can speak of another's object."""


class Segment(Value, frozen=True):
    """A place that a user can jump to: a shot, a page, a photo, a stretch of audio."""

    id: Name
    kind: Name = "segment"
    start: Seconds | None = None
    end: Seconds | None = None
    page: Annotated[int, Meta(ge=1)] | None = None
    scene: Name | None = None
    """Shared by the segments of one scene. A segment that names none is a scene by itself."""
    properties: dict[str, Any] | None = None


class Asset(Value, frozen=True):
    """Bytes that belong to a segment, such as a `thumbnail` (JPEG) or an `embedding`."""

    kind: Name
    segment: Name
    data: bytes
    start: Seconds | None = None
    end: Seconds | None = None
    """With `start`, the part of the segment that it stands for, where that is not all of it."""
    step: str | None = None


class Element(Value, frozen=True):
    """A node of a document's tree, which lists its elements in document order."""

    tag: Name
    parent: int = -1
    """The position of its parent. Only the first element, the root, has none."""
    text: str = ""
    """Its own text, without its children's."""
    attributes: dict[str, str] | None = None
    labels: tuple[Name, ...] = ()
    """Set by transformations, and matched by `#label`."""
    segment: Name | None = None
    """The segment that describes what it shows: an embedded picture, sound or film."""


Tree = tuple[Element, ...]


class Origin(Value, frozen=True):
    """The file that a document was ingested from, and how far its analysis has come."""

    stamp: str
    """Changes whenever the file, or a file beside it that is read with it, changes."""
    steps: dict[str, str] = {}
    """The version of each step that has run."""
    pending: tuple[str, ...] = ()
    """Steps that suit the file and have not run."""
    properties: tuple[str, ...] = ()
    """The document's properties that steps wrote. The others are the user's."""
    digest: str = ""
    """The SHA-256 of the file and, after a space, one of any files that are read with it."""
    volume: str = ""
    """Where the file's disk was mounted, unless that was the root."""


class Correction(Value, frozen=True):
    """A user's change to what a step found, kept so that it can be made again after a rerun."""

    unit: Unit
    """The step's unit, with only the object as it was, or only the relation and its two ends."""
    segment: Segment | None = None
    changes: dict[str, Any] | None = None
    """The new value of each changed field of the object; `None` for a deletion."""


class Document(Value, frozen=True):
    """A multimedia document: all that is known of one file or work."""

    uri: Name
    kind: Name = "document"
    properties: dict[str, Any] = {}
    segments: tuple[Segment, ...] = ()
    units: tuple[Unit, ...] = ()
    mappings: tuple[Mapping, ...] = ()
    tree: Tree = ()
    assets: tuple[Asset, ...] = ()
    origin: Origin | None = None
    corrections: tuple[Correction, ...] = ()
    concluded: dict[str, Any] = {}
    """The value that a model gave each of some properties. It is the model's while it stays so."""
