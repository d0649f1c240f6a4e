"""Telling a request in plain words from a statement, where one box takes both."""

from __future__ import annotations

import re

import mddb

_OF_STATEMENTS = re.compile(r"[\[\]*;]|\?\w|^\s*--")
_QUOTED = re.compile(r'"[^"]*"')
_ALSO_PLAIN = ("show", "train", "name")


def is_request(db: mddb.Database, text: str) -> bool:
    """So `show types` is a statement, and `show dogs` and `train at night` are requests."""
    words = text.split()
    if not words or _OF_STATEMENTS.search(_QUOTED.sub("", text)):
        return False
    if words[0].upper() not in {each.text for each in db.complete("")}:
        return True
    if words[0].lower() == "mine" and " ".join(words[1:2]).lower() != "rules":
        return True
    if words[0].lower() not in _ALSO_PLAIN or words[0].isupper():
        return False
    listings = {each.text for each in db.complete("SHOW ")}
    return not (words[0].lower() == "show" and " ".join(words[1:]).upper() in listings)
