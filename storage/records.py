"""A document's record: its JSON without the assets, compressed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import msgspec
import zstandard
from msgspec.structs import replace

from mddb.errors import StorageError
from mddb.model.document import Document, Tree

T = TypeVar("T")


def packer() -> Callable[[Document], bytes]:
    """What makes records, for one thread to use."""
    compress, encode = zstandard.ZstdCompressor(level=1).compress, msgspec.json.encode
    return lambda each: compress(encode(replace(each, assets=()) if each.assets else each))


def unpack(record: bytes) -> Document:
    return unpack_as(record, Document)


def unpack_as(record: bytes, form: type[T]) -> T:
    """A record as a struct that has some of a document's fields."""
    try:
        return msgspec.json.decode(zstandard.decompress(record), type=form)
    except (zstandard.ZstdError, msgspec.MsgspecError, TypeError, MemoryError) as error:
        raise StorageError(f"a document's record is damaged: {error}") from error


def pack_tree(tree: Tree) -> bytes:
    return zstandard.compress(msgspec.json.encode(tree), level=1)


def unpack_tree(packed: bytes) -> Tree:
    return msgspec.json.decode(zstandard.decompress(packed), type=Tree)
