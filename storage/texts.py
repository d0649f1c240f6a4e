"""Many texts as their words at once: what `tokens` gives for each, without a call for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mddb.model.words import BREAK, tokens
from mddb.storage.schema import LATE

_FOLDED = bytes(each if bytes([each]).isalnum() else 32 for each in range(256)).lower()
_TEXT = pa.large_string()
AT_ONCE = 4_000
"""How many texts are split at once. Their tokens take many times the memory that they do."""


def token_lists(texts: Sequence[str | None]) -> pa.Array:
    """The tokens of each text, or null where it has none."""
    given = pa.array(texts, _TEXT).fill_null("")
    _, offsets, data = given.buffers()
    folded = pa.py_buffer(data.to_pybytes().translate(_FOLDED))
    spaced = pa.Array.from_buffers(_TEXT, len(given), [None, offsets, folded])
    is_foreign = pc.invert(pc.string_is_ascii(given))
    foreign = given.filter(is_foreign).dictionary_encode()
    each_once = pa.array([" ".join(tokens(each)) for each in foreign.dictionary.to_pylist()], _TEXT)
    spaced = pc.replace_with_mask(spaced, is_foreign, each_once.take(foreign.indices))
    spaced = pc.ascii_trim_whitespace(spaced)
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(spaced, ""), None, spaced))


def padded(lists: pa.Array) -> pa.Array:
    """Each list as one text with a space around every token, in which a phrase is a substring."""
    nothing, space = pa.scalar("", _TEXT), pa.scalar(" ", _TEXT)
    return pc.binary_join_element_wise(nothing, pc.binary_join(lists, space), nothing, space)


def counted(lists: pa.Array) -> tuple[pa.Array, NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each term of each list, that list's position, how often the term occurs in it, and where."""
    terms, parents = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    positions = np.arange(len(terms)) - lists.offsets.to_numpy()[parents]
    is_word = np.asarray(pc.not_equal(terms, BREAK))
    coded = terms.filter(is_word).dictionary_encode()
    base = max(len(coded.dictionary), 1)
    pairs = parents[is_word] * base + coded.indices.to_numpy()
    order = np.argsort(pairs)
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    bits = np.bitwise_or.reduceat(1 << np.minimum(positions[is_word][order], LATE), starts)
    pairs, counts = pairs[order[starts]], np.diff(starts, append=len(order))
    return coded.dictionary.take(pairs % base), pairs // base, counts, bits
