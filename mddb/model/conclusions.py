"""What models have concluded about a document, kept apart from what users and files say."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from mddb.model.document import Document, Mapping, Members, Object, Unit
from mddb.model.editing import free_name
from mddb.model.method import Conclusion, Item
from mddb.model.pages import without_relabelling
from mddb.model.vocabulary import key, without

_PREFIX = "model "


def maker(model: str) -> str:
    """The `step` of the units that hold a model's conclusions."""
    return _PREFIX + key(model)


def is_concluded(document: Document, name: str) -> bool:
    """Whether a property still has the value that a model gave it."""
    return name in document.concluded and document.concluded[name] == document.properties.get(name)


def corrected_places(document: Document, model: str) -> set[str | None]:
    """The segments in which a user has changed or deleted any of a model's conclusions."""
    return {each.unit.segment for each in document.corrections if each.unit.step == maker(model)}


def place_of(document: Document, item: Item) -> str | None:
    """The segment that holds the conclusions about an item."""
    if item.segment or item.object:
        return item.segment.id if item.segment else None
    return document.segments[0].id if len(document.segments) == 1 else None


def is_guess(document: Document, model: str, item: Item) -> bool:
    """Whether an item is an object that the model itself found, and that no user has checked."""
    home = item.members[0].unit if item.members else None
    is_own = any(unit.id == home and unit.step == maker(model) for unit in document.units)
    return is_own and place_of(document, item) not in corrected_places(document, model)


def retracted(
    document: Document, model: str | None = None, segments: Container[str | None] | None = None
) -> Document:
    """Without the conclusions of one model or of all, in some segments or in all."""
    if segments is None:
        document = without_relabelling(document, model)

    def goes(unit: Unit) -> bool:
        is_own = unit.step == maker(model) if model else (unit.step or "").startswith(_PREFIX)
        return is_own and (segments is None or unit.segment in segments)

    gone = {unit.id for unit in document.units if goes(unit)}
    concluded = without(document.concluded, model) if model else {}
    return replace(
        document,
        properties={
            name: value
            for name, value in document.properties.items()
            if name in concluded or not is_concluded(document, name)
        },
        concluded=concluded,
        corrections=tuple(each for each in document.corrections if not goes(each.unit)),
        units=tuple(unit for unit in document.units if unit.id not in gone),
        mappings=tuple(
            each
            for each in document.mappings
            if gone.isdisjoint((each.source.unit, each.target.unit))
        ),
    )


def with_conclusions(
    document: Document, model: str, found: Iterable[tuple[Item, Sequence[Conclusion]]]
) -> Document:
    """With new conclusions in place of the model's earlier ones about the same items."""
    placed: dict[str | None, list[tuple[Members | None, Object]]] = {}
    judged: set[Members | None] = set()
    for item, conclusions in found:
        about = item.members[0] if item.members else None
        home = place_of(document, item)
        judged.add(about)
        placed.setdefault(home, []).extend(
            (about, _object(model, each, about)) for each in conclusions
        )
    own = {unit.id: unit for unit in document.units if unit.step == maker(model)}
    for each in document.mappings:
        unit = own.get(each.target.unit)
        if unit and each.same and unit.segment in placed and each.source not in judged:
            others = [one for one in unit.objects if one.id in each.target.objects]
            placed[unit.segment] += [(each.source, one) for one in others]
    document = retracted(document, model, placed)
    units, mappings = {unit.id: unit for unit in document.units}, list(document.mappings)
    for home, entries in placed.items():
        name = "/".join(filter(None, (home, maker(model))))
        name = free_name(f"{name}~", units) if name in units else name
        objects = tuple(replace(each, id=f"c{n}") for n, (_, each) in enumerate(entries, 1))
        mappings += [
            Mapping(about, Members(name, (each.id,)), same=True)
            for (about, _), each in zip(entries, objects, strict=True)
            if about
        ]
        if objects:
            units[name] = Unit(name, "semantic", home, objects, step=maker(model))
    return replace(document, units=tuple(units.values()), mappings=tuple(mappings))


def concluded_labels(document: Document, model: str) -> list[str]:
    """The labels that a model has given a document or its parts, the surest first."""
    objects = [each for u in document.units if u.step == maker(model) for each in u.objects]
    objects.sort(key=lambda each: -(each.confidence or 0))
    return list(dict.fromkeys(each.name or each.type for each in objects))


def with_property(document: Document, name: str, value: Any) -> Document:
    """With a model's value of a property, unless the user or the file has given one."""
    if any(each.casefold() == name.casefold() for each in document.properties):
        return document
    given = {name: value}
    return replace(
        document, properties=document.properties | given, concluded=document.concluded | given
    )


def _object(model: str, conclusion: Conclusion, about: Members | None) -> Object:
    # Objects that share a name are one individual, so the label of a thing is its type instead.
    kind = conclusion.type or (conclusion.label if about or conclusion.box else None)
    return Object(
        "new",
        kind or model,
        None if key(kind or "") == key(conclusion.label) else conclusion.label,
        confidence=round(min(max(float(conclusion.confidence), 0.0), 1.0), 4),
        box=conclusion.box,
        start=conclusion.start,
        end=conclusion.end,
        properties={"source": model},
    )
