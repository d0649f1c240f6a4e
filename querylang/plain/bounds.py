"""The phrases that bound a row and name nothing in it: years, lengths, times and pages."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mddb.querylang.plain import english
from mddb.storage.catalog import Catalog

_NUMBER = rf"[0-9]{{1,9}}(?:\.[0-9]+)?|{'|'.join(english.NUMBERS)}|an?"
_TIME = rf"(?:(?P<amount>{_NUMBER}) ?)?(?P<unit>{'|'.join(english.SECONDS)})s?\b"
_RELATIVE = r"(?! (?:before|after|of|later|earlier)\b)"
_YEAR = r"(?:1[89]|20)[0-9]{2}"

_YEARS = re.compile(
    rf"(?:(?:taken|made|shot|filmed|recorded|dated) )?(?P<how>in|from|between|before|after|since) "
    rf"(?:the )?(?P<first>{_YEAR})(?:(?P<decade>(?<=0)s)|"
    rf"(?: to | and | ?[-–] ?)(?P<last>{_YEAR}))?\b",
    re.IGNORECASE,
)
_LENGTH = re.compile(
    r"(?:(?:for|of|lasting) )?(?:(?P<longer>longer than|more than|over)|"
    rf"(?P<shorter>shorter than|less than|under)|(?P<most>at most)|at least|for|lasting) {_TIME}"
    rf"{_RELATIVE}(?: long\b)?",
    re.IGNORECASE,
)
_WHEN = re.compile(
    rf"(?:(?P<early>(?:in|during|within) the first|before)|after(?: the first)?) "
    rf"{_TIME}{_RELATIVE}",
    re.IGNORECASE,
)
_PAGE = re.compile(r"(?:on )?page ([0-9]{1,9})\b", re.IGNORECASE)
_WHOLE = re.compile(
    rf"\b(?:{'|'.join(english.KINDS)})s?,? (?:that (?:is|are) )?"
    r"(?:\w+ than \S+ \w+ (?:and|but) )?$",
    re.IGNORECASE,
)


def bounds(request: str, at: int, catalog: Catalog) -> Iterator[tuple[str, int]]:
    """Each condition that the text from a position may mean, and where its phrase ends."""
    if (found := _YEARS.match(request, at)) and (tests := list(_dated(found, catalog))):
        yield f"({' OR '.join(tests)})" if tests[1:] else tests[0], found.end()
    if found := _LENGTH.match(request, at):
        what = "doc.duration" if _WHOLE.search(request, 0, at) else "end - start"
        sign = ">" if found["longer"] else "<" if found["shorter"] else ">="
        yield f"{what} {'<=' if found['most'] else sign} {_seconds(found):g}", found.end()
    if found := _WHEN.match(request, at):
        yield f"{'start <' if found['early'] else 'end >'} {_seconds(found):g}", found.end()
    if found := _PAGE.match(request, at):
        yield f"page = {int(found[1])}", found.end()


def _seconds(found: re.Match[str]) -> float:
    amount = (found["amount"] or "1").casefold()
    number = float(amount) if amount[0].isdigit() else english.NUMBERS.get(amount, 1)
    return number * english.SECONDS[found["unit"].casefold()]


def _dated(found: re.Match[str], catalog: Catalog) -> Iterator[str]:
    """A test for each property that dates documents. Dates as text sort by their year."""
    first = int(found["first"])
    beyond = int(found["last"] or first) + (10 if found["decade"] else 1)
    limits = {"before": [("<", first)], "after": [(">=", beyond)], "since": [(">=", first)]}
    wanted = limits.get(found["how"].casefold(), [(">=", first), ("<", beyond)])
    for name in "year", "taken", "date", "created":
        kinds = catalog.document_properties.get(name, ())
        for kind, quote in ("integer", ""), ("text", '"'):
            if kind in kinds:
                yield " AND ".join(f"doc.{name} {s} {quote}{year}{quote}" for s, year in wanted)
