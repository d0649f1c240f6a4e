"""The query that a request is turning into, and its text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from mddb.model.builtin import TOP
from mddb.querylang.parser import name_text, string_text


@dataclass(eq=False, slots=True)
class Thing:
    """A node. With no types, it is something that only a picture's likeness can find."""

    types: list[str]
    name: str | None = None
    words: list[str] = field(default_factory=list)
    facets: list[str] = field(default_factory=list)
    """Each may have alternatives, with `|` between them."""
    is_absent: bool = False
    tests: list[str] = field(default_factory=list)
    """The conditions on it, in which a null character stands for its variable."""
    others: list[Thing] = field(default_factory=list)
    """What it may be instead."""
    unlike: list[Thing] = field(default_factory=list)
    """What it may not be."""
    copies: int = 1
    """Of an absent thing, how many it takes to spoil a match."""
    excess: int = 0
    """How many more of its kind spoil a match, if any do."""
    is_seen: bool = False
    """Whether what has this name is ever in a picture."""
    is_anyone: bool = False
    """Whether it is a "someone", who need not be seen to be heard."""

    def is_anything(self) -> bool:
        details = self.name, self.words, self.facets, self.tests, self.others, self.unlike
        return self.types == [TOP] and not (any(details) or self.is_absent or self.excess)

    def forms(self) -> list[Thing]:
        """The descriptions, without alternatives, of which it must fit one."""
        ways = list(itertools.product(*(each.split("|") for each in self.facets)))
        own = [Thing([each], self.name, facets=list(way)) for each in self.types for way in ways]
        return own + [form for each in self.others for form in each.forms()]


@dataclass(slots=True)
class Link:
    source: Thing
    relations: tuple[str, ...]
    target: Thing
    gap: float | None = None
    is_absent: bool = False


@dataclass(slots=True)
class Draft:
    things: list[Thing] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)
    """The conditions on a picture's likeness that stand in for unknown words."""
    kinds: list[str] = field(default_factory=list)
    """Of the documents to look in, or none for all."""
    scope: str | None = None
    order: str | None = None
    limit: int | None = None

    def text(self) -> str:
        return _Writer(self).text()


class _Writer:
    """A thing is described where it first stands, and gets a variable if it stands again."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._written: dict[Thing, int] = {}
        self._recurring: set[int] = set()

    def text(self) -> str:
        draft = self._draft
        links = [each for each in draft.links if each.source.types and each.target.types]
        things = [each for each in draft.things if each.types]
        negative = [e for e in links if e.is_absent or e.source.is_absent or e.target.is_absent]
        present = [each for each in things if not each.is_absent]
        pattern = self._pattern(present, [each for each in links if each not in negative])
        kinds = [f"doc.kind = {string_text(each)}" for each in draft.kinds]
        kinds = [f"({' OR '.join(kinds)})"] if kinds[1:] else kinds
        conditions = [*self._conditions(present), *kinds, *draft.conditions, *draft.looks]
        absent = [each for each in things if each.is_absent]
        absent += [replace(e, copies=e.excess, tests=[]) for e in present if e.excess]
        for some, edges in _groups(absent, negative):
            some += [replace(each) for each in some for _ in range(each.copies - 1)]
            inner, where = self._pattern(some, edges), " AND ".join(self._conditions(some))
            conditions.append(f"NOT EXISTS ({inner}{where and ' WHERE '}{where})")
        text = f"SELECT {pattern or '*'}"
        is_wide = any({"before", "after"} & set(each.relations) for each in links)
        if draft.scope or is_wide:
            text += f" WITHIN {draft.scope or 'DOCUMENT'}"
        if conditions:
            text += f" WHERE {' AND '.join(conditions)}"
        if draft.order:
            text += f" ORDER BY {draft.order}"
        if draft.limit:
            text += f" LIMIT {draft.limit}"
        return re.sub("\0(\\d+)\0", self._first_variable, text)

    def _pattern(self, things: list[Thing], links: list[Link]) -> str:
        chains: list[str] = []
        last = None
        for link in links:
            if link.source is not last:
                chains.append(self._node(link.source))
            gap = "" if link.gap is None else f" WITHIN {link.gap:g}s"
            relations = " | ".join(map(name_text, link.relations))
            chains[-1] += f"->({relations}{gap})->{self._node(last := link.target)}"
        return ", ".join(chains + [self._node(e) for e in things if e not in self._written])

    def _node(self, thing: Thing) -> str:
        if thing in self._written:
            return f"[{self._variable(thing)}]"
        number = self._written[thing] = len(self._written)
        form, *others = thing.forms()
        return _described(Thing([TOP]) if others else form, f"\0{number}\0", thing.words)

    def _conditions(self, things: Iterable[Thing]) -> Iterator[str]:
        for thing in things:
            for test in thing.tests:
                yield test.replace("\0", self._variable(thing))
            if (forms := thing.forms())[1:]:
                yield f"({' OR '.join(self._fits(thing, each) for each in forms)})"
            for other in thing.unlike:
                yield from (f"NOT {self._fits(thing, each)}" for each in other.forms())

    def _fits(self, thing: Thing, form: Thing) -> str:
        return f"EXISTS ({_described(form, f' {self._variable(thing)}', [])})"

    def _variable(self, thing: Thing) -> str:
        self._recurring.add(self._written[thing])
        return _variable(self._written[thing])

    def _first_variable(self, found: re.Match[str]) -> str:
        return f" {_variable(int(found[1]))}" if int(found[1]) in self._recurring else ""


def _described(form: Thing, variable: str, words: list[str]) -> str:
    text = "*" if form.types == [TOP] else name_text(form.types[0])
    text += f": {string_text(form.name)}" if form.name else ""
    text += variable
    text += f" ~ {string_text(' '.join(words))}" if words else ""
    return f"[{text} {{{', '.join(form.facets)}}}]" if form.facets else f"[{text}]"


def _variable(number: int) -> str:
    return f"?{chr(ord('a') + number % 26)}{number // 26 or ''}"


def _groups(absent: list[Thing], links: list[Link]) -> list[tuple[list[Thing], list[Link]]]:
    """What each `NOT EXISTS` holds: absent things that links connect, or one absent link."""
    groups: list[tuple[list[Thing], list[Link]]] = [([each], []) for each in absent]
    for link in links:
        joined = [g for g in groups if link.source in g[0] or link.target in g[0]]
        groups = [each for each in groups if each not in joined]
        things = [thing for each in joined for thing in each[0]]
        groups.append((things, [*(one for each in joined for one in each[1]), link]))
    return groups
