"""Reading the words that a request wants said or written."""

from __future__ import annotations

from mddb.model.words import tokens
from mddb.querylang.plain import english
from mddb.querylang.plain.terms import Terms

_TOWARDS = "to", "into", "at"
"""After "speaking", these lead to a listener and not to a topic."""
_JOINING = "and", "with", "not", "nobody", "relation"
_ENDING = *_JOINING, "while", "mutual", "see", "speak", "except", "scope", "place", "condition"


def read_topics(terms: Terms, *, is_name: bool = False) -> list[str]:
    """What is said or written, up to the next part of the request: a text for each alternative."""
    while terms.take("about") or (terms.adjacent().word == "on" and terms.take("relation")):
        pass
    terms.at += terms.adjacent().word == "of"
    found: list[list[str]] = [[]]
    while (term := terms.adjacent()).kind != "end" and (found[0] or term.word not in _TOWARDS):
        if term.kind in _ENDING:
            following = terms.peek(1)
            is_all = following.kind == "end" and not found[-1] and term.kind in _JOINING
            # In "the war in Iraq", nothing that could be seen follows the "in".
            goes_on = following.kind == "unknown" and not following.word.endswith("ing")
            goes_on = goes_on and term.kind in _JOINING and term.kind != "with"
            if is_name or not (is_all or goes_on):
                break
            if not is_all and term.kind != "not":
                terms.at += 1
                continue
        terms.at += 1
        if term.kind == "or" and not is_name:
            found.append([])
        elif term.kind == "quoted":
            is_phrase = tokens(term.value)[1:] and not is_name
            found[-1].append(f'"{term.value}"' if is_phrase else term.value)
            if is_name or (terms.adjacent().kind, terms.adjacent(1).kind) != ("or", "quoted"):
                break
        elif term.word not in english.IDLE:
            found[-1].append(term.text)
    return [text for each in found if tokens(text := " ".join(each))]
