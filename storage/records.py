"""A document's record: its JSON without the assets, compressed."""

from __future__ import annotations

from collections.abc import Callable

import msgspec
import zstandard
from msgspec.structs import replace

from mddb.model.document import Document, Tree

_DECODER = msgspec.json.Decoder(Document)


def packer() -> Callable[[Document], bytes]:
    """What makes records, for one thread to use."""
    compress, encode = zstandard.ZstdCompressor(level=1).compress, msgspec.json.encode
    return lambda each: compress(encode(replace(each, assets=()) if each.assets else each))


def unpack(record: bytes) -> Document:
    return _DECODER.decode(zstandard.decompress(record))


def pack_tree(tree: Tree) -> bytes:
    return zstandard.compress(msgspec.json.encode(tree), level=1)


def unpack_tree(packed: bytes) -> Tree:
    return msgspec.json.decode(zstandard.decompress(packed), type=Tree)
