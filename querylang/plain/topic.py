"""The words that a request wants said or written."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from mddb.model.words import tokens
from mddb.querylang.plain.terms import Term

_JOINING = ("and", "with", "not", "nobody", "relation")
_ENDING = (*_JOINING, "while", "mutual", "see", "speak", "except", "bound", "scope", "place")
_IDLE = ("a", "an", "the", "is", "something")


def topics(
    terms: deque[Term], written: Callable[[Term], str], *, is_name: bool = False
) -> list[str]:
    """Take the terms up to the next part of the request. Give the words of each alternative."""
    while terms and (terms[0].kind == "about" or written(terms[0]) in ("on", "of")):
        terms.popleft()
    found: list[list[str]] = [[]]
    while terms and (found[0] or written(terms[0]).casefold() != "to"):
        if terms[0].kind in _ENDING:
            first, *rest = terms
            following = next((each for each in rest if each.kind != "filler"), None)
            is_all = following is None and not found[-1] and first.kind in _JOINING
            # In "the war in Iraq", nothing that could be seen follows the "in".
            is_word = following and following.kind == "unknown"
            is_word = is_word and following and not following.value.endswith("ing")
            goes_on = is_word and first.kind in _JOINING and first.kind != "with"
            if is_name or not (is_all or goes_on):
                break
            if not is_all and terms[0].kind != "not":
                terms.popleft()
                continue
        term = terms.popleft()
        if term.kind == "or" and not is_name:
            found.append([])
        elif term.kind == "quoted":
            is_phrase = tokens(term.value)[1:] and not is_name
            found[-1].append(f'"{term.value}"' if is_phrase else term.value)
            if is_name or [each.kind for each in terms][:2] != ["or", "quoted"]:
                break
        elif written(term).casefold() not in _IDLE:
            found[-1].append(written(term))
    return [text for each in found if tokens(text := " ".join(each))]
