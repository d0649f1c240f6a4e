"""Reading CGIF: other tools' graphs, and what mddb wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from mddb.errors import DocumentError
from mddb.formats.cgif.syntax import OURS, Form, Token, forms, parse
from mddb.formats.labels import given, label
from mddb.formats.source import ImportFile
from mddb.model.builtin import TOP
from mddb.model.document import Document, Object, Relation, Segment, Unit
from mddb.model.vocabulary import Vocabulary

name = "cgif"

_START = re.compile(r"/\*mddb |(?>/\*.*?\*/\s*)*[\[(~][\[(~\s]*(?:/\*|[^\W\d]|[*?:@])", re.DOTALL)
_LOGIC = ("if", "then", "either", "or", "equiv", "equivalence", "iff")


def accepts(file: ImportFile) -> bool:
    return bool(_START.match(file.head))


def read(file: ImportFile) -> Iterator[Document | Vocabulary]:
    top = parse(file.text)
    if declared := _fields(top):
        yield msgspec.convert(declared, Vocabulary)
    loose: list[Token | Form] = []
    for each in top.items:
        if isinstance(each, Form) and "kind" in _fields(each):
            with file.record(f"line {each.line}"):
                yield _document(file, each)
        else:
            loose.append(each)
    if stray := [each.text for each in loose if isinstance(each, Token)]:
        raise DocumentError(f'it is not CGIF: "{stray[0]}" stands outside all brackets')
    if (unit := _Graph(file, top._replace(items=loose)).unit("graph", None)).objects:
        yield Document(file.subject(), "graph", units=(unit,))


def _fields(form: Form) -> dict[str, Any]:
    ours = (each.removeprefix(OURS) for each in form.comments if each.startswith(OURS))
    return msgspec.json.decode(next(ours, "{}"), type=dict[str, Any])


def _document(file: ImportFile, context: Form) -> Document:
    """A context that mddb wrote, with one in it for each segment."""

    def called(form: Form) -> str:
        return [each.text for each in form.items if isinstance(each, Token)][-1]

    inner = {id(each): each for each in forms(context) if "kind" in _fields(each)}
    rest = [each for each in forms(context) if id(each) not in inner]
    segments = [msgspec.convert({"id": called(s), **_fields(s)}, Segment) for s in inner.values()]
    units = [_Graph(file, context._replace(items=[*rest])).unit("graph", None)]
    for segment, form in zip(segments, inner.values(), strict=True):
        units.append(_Graph(file, form).unit(f"{segment.id}/graph", segment.id))
    document = msgspec.convert({"uri": called(context), **_fields(context)}, Document)
    return replace(document, segments=tuple(segments), units=tuple(u for u in units if u.objects))


class _Graph:
    """What one context asserts. A label or a name may be used before the concept that gives it."""

    def __init__(self, file: ImportFile, context: Form) -> None:
        self._file = file
        self._nodes: list[dict[str, Any]] = []
        self._known: dict[str, int] = {}
        self._relations: list[tuple[str, list[int], float]] = []
        self._read(context)

    def _read(self, context: Form) -> None:
        for each in sorted(forms(context), key=lambda each: each.opener != "["):
            with self._file.record(f"line {each.line}"):
                self._file.omit("comments", sum(not c.startswith(OURS) for c in each.comments))
                if each.opener == "[":
                    self._concept(each)
                elif each.opener == "~":
                    self._file.omit("negated graphs")
                elif each.opener == "<" or Token("mark", "|") in each.items:
                    self._file.omit("actors")
                else:
                    self._relation(each)

    def _node(self, references: list[Token], fields: dict[str, Any]) -> int:
        labels, names = [], []
        for kind, text in references:
            is_label = kind == "word" and text[0] in "*?"
            if kind == "set" or (is_label and text[1:]):
                labels.append(text[is_label:])
            elif not is_label:
                names.append(text)
        # A concept with a label of its own stays apart from its namesakes, as it was written.
        keys = [f"?{each}" for each in labels] or [f"'{each}" for each in names]
        node = next((self._known[each] for each in keys if each in self._known), len(self._nodes))
        if node == len(self._nodes):
            self._nodes.append({"id": f"c{node + 1}", "properties": {}})
        for each in (*keys, *(f"'{each}" for each in names)):
            self._known.setdefault(each, node)
        sets = given({"referent": " ".join(text for kind, text in references if kind == "set")})
        found = self._nodes[node]
        found["properties"] |= sets | fields.pop("properties", {})
        found |= fields | ({"name": " ".join(names)} if names else {})
        return node

    def _typed(self, node: int, kind: str) -> None:
        found = self._nodes[node]
        if found.setdefault("type", label(kind)) != kind:
            found["properties"][kind] = True

    def _concept(self, form: Form) -> int | None:
        tokens = [each for each in form.items if isinstance(each, Token)]
        colon = Token("mark", ":")
        is_typed = bool(tokens) and tokens[0].kind == "word" and tokens[0].text[0] not in "*?@"
        cut = tokens.index(colon) if colon in tokens else int(is_typed)
        kind = " ".join(each.text for each in tokens[:cut])
        references = [each for each in tokens[cut:] if each.kind != "mark"]
        if any(forms(form)):
            if not tokens:
                self._read(form)
                return None
            # What is believed, wanted or supposed is not asserted.
            logic = kind.casefold() in _LOGIC
            self._file.omit("conditions and alternatives" if logic else "graphs inside concepts")
            if logic:
                return None
        quantifiers = [each for each in references if each.kind == "word" and each.text[0] == "@"]
        node = self._node([each for each in references if each not in quantifiers], _fields(form))
        if kind and not kind.startswith("@"):
            self._typed(node, kind)
        for _, text in quantifiers:
            self._nodes[node]["properties"]["quantifier"] = text[1:]
        return node

    def _relation(self, form: Form) -> None:
        if not form.items or isinstance(kind := form.items[0], Form):
            raise DocumentError("a relation starts with its type")
        ends = []
        for arc in form.items[1:]:
            if isinstance(arc, Form):
                ends.append(self._concept(arc) if arc.opener == "[" else None)
            elif arc.kind == "word" and arc.text[0] == "?" and arc.text not in self._known:
                raise DocumentError(f"no concept has the label *{arc.text[1:]}")
            else:
                ends.append(self._node([arc], {}))
        nodes = [each for each in ends if each is not None]
        if not nodes or nodes != ends:
            self._file.omit("relations of something other than concepts")
        elif len(nodes) == 1:
            self._typed(nodes[0], kind.text)
        else:
            self._relations.append((label(kind.text), nodes, _fields(form).get("degree", 1.0)))

    def unit(self, id: str, segment: str | None) -> Unit:
        """The last arc of a relation leads away from it, and all the others lead to it."""
        objects = [
            msgspec.convert({"type": TOP, **each, "properties": each["properties"] or None}, Object)
            for each in self._nodes
        ]
        relations = (
            Relation(
                kind, tuple(objects[at].id for at in ends[:-1]), (objects[ends[-1]].id,), degree
            )
            for kind, ends, degree in self._relations
        )
        return Unit(id, "semantic", segment, tuple(objects), tuple(relations))
