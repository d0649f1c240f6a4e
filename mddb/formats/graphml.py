"""GraphML, for Gephi, yEd and networkx: the conceptual graphs of all documents as one graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import BinaryIO
from xml.sax.saxutils import escape

import msgspec

from mddb.formats.conceptual import conceptual
from mddb.formats.xml import legal
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary

name = "graphml"
suffix = ".graphml"

_SIDES = ("x0", "y0", "x1", "y1")
_OF_NODES = {
    **dict.fromkeys(("label", "uri", "segment", "layer", "type", "name", "text"), "string"),
    **dict.fromkeys(("confidence", "start", "end", *_SIDES), "double"),
    **dict.fromkeys(("track", "colors", "textures", "properties"), "string"),
    "page": "int",
}
_OF_EDGES = {"label": "string", "type": "string", "degree": "double"}


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    output.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    output.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, keys in ("node", _OF_NODES), ("edge", _OF_EDGES):
        for key, kind in keys.items():
            attributes = f'id="{owner}_{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"'
            output.write(f"<key {attributes}/>\n".encode())
    output.write(b'<graph edgedefault="directed">\n')
    count = 0
    for count, document in enumerate(documents, 1):
        things, links = conceptual(document)
        for node, (each, segment, unit) in things.items():
            values = {key: getattr(each, key, None) for key in _OF_NODES} | {
                "label": each.name or each.type,
                "uri": document.uri,
                "segment": segment.id or None,
                "layer": unit.layer,
                "page": segment.page,
                **dict(zip(_SIDES, each.box or (), strict=False)),
            }
            output.write(_element("node", f'id="d{count}n{node}"', values))
        for kind, source, target, degree in links:
            ends = f'source="d{count}n{source}" target="d{count}n{target}"'
            output.write(_element("edge", ends, {"label": kind, "type": kind, "degree": degree}))
    output.write(b"</graph>\n</graphml>\n")
    return count


def _element(tag: str, attributes: str, values: Mapping[str, object]) -> bytes:
    texts = {
        key: value if isinstance(value, str) else msgspec.json.encode(value).decode()
        for key, value in values.items()
        if value is not None
    }
    data = (f'<data key="{tag}_{key}">{escape(legal(each))}</data>' for key, each in texts.items())
    return f"<{tag} {attributes}>{''.join(data)}</{tag}>\n".encode()
