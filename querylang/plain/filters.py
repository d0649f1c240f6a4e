"""Phrases that name nothing in a picture, but choose or order the rows: dates, lengths, files."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mddb.querylang.parser import string_text
from mddb.querylang.plain import english
from mddb.storage import schema
from mddb.storage.catalog import Catalog

Found = re.Match[str]


class Filter(NamedTuple):
    kind: str
    """`condition`, `order` or `limit`; or `refused`, with the reason as its value."""
    value: Any


_Reading = Callable[[Found, Catalog], Filter]
_READINGS: list[tuple[re.Pattern[str], _Reading]] = []

_NUMBER = rf"[0-9]{{1,9}}(?:\.[0-9]+)?|{'|'.join(english.NUMBERS)}"
_UNIT = rf"(?P<unit>{'|'.join(english.SECONDS)})s?"
_TIME = rf"(?:(?P<amount>{_NUMBER}|an?) ?)?{_UNIT}\b(?! (?:before|after|of|later|earlier)\b)"
_COMPARED = rf"(?P<sign>{'|'.join(english.COMPARISONS)})"
_FILES = rf"(?:{'|'.join(english.KINDS)}|file|document)s?"
_PICTURES = rf"(?:{_FILES}|(?:{'|'.join(english.PICTURES)})s?)"
_BEFORE_PICTURES = rf"(?= (?:\S+ ){{0,3}}{_PICTURES}\b)"
_MADE = "(?:taken|made|shot|filmed|recorded|photographed|dated|written|published)"
_NAME = r"(?P<name>(?-i:[A-Z]|iP)[\w'.-]*(?: (?-i:[A-Z0-9])[\w'.-]*)*)"
_YEAR = "(?:1[89]|20)[0-9]{2}"
_MONTHS = [each.casefold() for each in english.MONTHS]
_SUFFIX = "(?:mp[34]|mov|mkv|avi|wav|flac|jpe?g|png|tiff?|heic|gif|html?)"
_WORKS = [f"{each}s" for each in (*english.KINDS, *english.PICTURES, "document")]
_DATES = "year", "taken", "date", "created"
_GREY = 'LOOKS LIKE "a black and white photo" >= 0.04'
"""A style is a small part of what a picture looks like, so the usual cut-off would miss most."""


def read_filter(request: str, at: int, catalog: Catalog) -> tuple[Filter, int] | None:
    """What the text from a position means, and where that phrase ends."""
    for pattern, reading in _READINGS:
        if found := pattern.match(request, at):
            return reading(found, catalog), found.end()
    return None


def _reads(*patterns: str) -> Callable[[_Reading], _Reading]:
    def listed(reading: _Reading) -> _Reading:
        _READINGS.extend((re.compile(rf"(?:{x})(?!\w)", re.IGNORECASE), reading) for x in patterns)
        return reading

    return listed


def _any(tests: list[str], what: str) -> Filter:
    if not tests:
        return Filter("refused", f"no document in this database has {what}")
    return Filter("condition", f"({' OR '.join(tests)})" if tests[1:] else tests[0])


def _held(catalog: Catalog, kind: str, *names: str) -> list[str]:
    """Those of some properties that documents have had with a kind of value."""
    return [f"doc.{each}" for each in names if kind in catalog.document_properties.get(each, ())]


def _number(text: str) -> float:
    return float(text) if text[0].isdigit() else english.NUMBERS.get(text.casefold(), 1)


def _seconds(found: Found, group: str = "amount") -> str:
    return f"{_number(found[group] or '1') * english.SECONDS[found['unit'].casefold()]:g}"


@_reads(
    rf"(?:{_MADE} )?(?P<how>in|on|from|between|before|after|since|until) (?:the )?"
    rf"(?:(?:(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)? )?(?P<month>{'|'.join(_MONTHS)}),? )?"
    rf"(?P<first>{_YEAR}|'?[3-9]0(?='?s))(?P<decade>(?<=0)'?s)?"
    rf"(?:(?: to | and | ?[-–] ?)(?P<last>{_YEAR}))?",
    rf"(?P<first>{_YEAR})(?P<decade>(?<=0)'?s)?(?= (?:{_PICTURES}|interviews?)\b)",
    rf"(?P<first>{_YEAR})(?P<decade>(?<=0)'?s)",
)
def _dated(found: Found, catalog: Catalog) -> Filter:
    parts = found.groupdict()
    year = int(parts["first"].lstrip("'"))
    year += 1900 * (year < 100)
    last = int(parts.get("last") or year + 9 * bool(parts["decade"]))
    # Dates as text sort as dates do, and every date in July lies between "07" and "08".
    first, beyond = f"{year}", f"{last + 1}"
    if month := parts.get("month"):
        numbers = [_MONTHS.index(month.casefold()) + 1, *map(int, filter(None, [parts["day"]]))]
        first = first + "".join(f"-{each:02}" for each in numbers)
        beyond = beyond if parts["last"] else f"{first[:-2]}{numbers[-1] + 1:02}"
    limits = {
        "before": [("<", first)],
        "until": [("<", beyond)],
        "after": [(">=", beyond)],
        "since": [(">=", first)],
    }.get((parts.get("how") or "").casefold(), [(">=", first), ("<", beyond)])
    names = [(each, "") for each in _held(catalog, "integer", *_DATES) if not month]
    names += [(each, '"') for each in _held(catalog, "text", *_DATES)]
    tests = [" AND ".join(f"{n} {sign} {q}{date}{q}" for sign, date in limits) for n, q in names]
    return _any(tests, "such a date")


@_reads(rf"(?:in |from )?(?:the )?(?:spring|summer|autumn|fall|winter) (?:of )?{_YEAR}")
def _in_a_season(*_: object) -> Filter:
    return Filter("refused", 'give the year or the month, as in "from July 2021"')


@_reads(rf"(?:at|near|towards) the (?:start|beginning|end)(?: of (?:the |an? )?{_FILES}|$)")
def _at_an_end(*_: object) -> Filter:
    return Filter("refused", 'give a time, as in "in the first 10 seconds" or "after 1:30"')


def _length(found: Found) -> str:
    """The file's length after a word such as "videos", and otherwise the match's."""
    whole = (
        rf"\b(?:{_FILES}|interviews?),? (?:that (?:is|are) )?(?:\w+ than \S+ \w+ (?:and|but) )?$"
    )
    is_whole = re.search(whole, found.string[: found.start()], re.IGNORECASE)
    return "doc.duration" if is_whole else "end - start"


@_reads(rf"(?:(?:for|of|lasting) )?(?:{_COMPARED}|for|lasting) {_TIME}(?: long)?")
def _lasting(found: Found, _: Catalog) -> Filter:
    sign = english.COMPARISONS.get((found["sign"] or "").casefold(), ">=")
    return Filter("condition", f"{_length(found)} {sign} {_seconds(found)}")


@_reads(rf"(?:between |of )?(?P<least>{_NUMBER})(?: and | to | ?[-–] ?){_TIME}(?: long)?")
def _lasting_between(found: Found, _: Catalog) -> Filter:
    least, most = _seconds(found, "least"), _seconds(found)
    return Filter("condition", f"{_length(found)} BETWEEN {least} AND {most}")


@_reads(rf"(?:(?P<early>(?:in|during|within) the first|before)|after(?: the first)?) {_TIME}")
def _early_or_late(found: Found, _: Catalog) -> Filter:
    return Filter("condition", f"{'start <' if found['early'] else 'end >'} {_seconds(found)}")


@_reads(r"(?P<how>at|before|after) (?P<clock>[0-9]{1,4}(?::[0-5][0-9]){1,2})(?! ?[ap]m)")
def _at_a_time(found: Found, _: Catalog) -> Filter:
    time = sum(int(each) * 60**at for at, each in enumerate(found["clock"].split(":")[::-1]))
    tests = {"before": f"start < {time}", "after": f"end > {time}"}
    return Filter("condition", tests.get(found["how"].lower(), f"start <= {time} AND end > {time}"))


@_reads(r"(?:on )?page (?P<page>[0-9]{1,9})")
def _on_a_page(found: Found, _: Catalog) -> Filter:
    return Filter("condition", f"page = {int(found['page'])}")


@_reads(rf"{_COMPARED} (?P<amount>{_NUMBER}) pages?(?: long)?")
def _of_pages(found: Found, catalog: Catalog) -> Filter:
    test = f"{english.COMPARISONS[found['sign'].casefold()]} {_number(found['amount']):g}"
    return _any([f"{each} {test}" for each in _held(catalog, "integer", "pages")], "pages")


def _containing(found: Found, names: list[str], what: str) -> Filter:
    words = found["name"].rstrip(".").split()
    return _any([f"{each} ILIKE {string_text('%'.join(['', *words, '']))}" for each in names], what)


@_reads(rf"(?:{_MADE} by|{'|'.join(f'(?<={x} )by' for x in _WORKS)}) {_NAME}")
def _by_an_author(found: Found, catalog: Catalog) -> Filter:
    return _containing(found, _held(catalog, "text", "artist", "author", "creator"), "an author")


@_reads(rf"{_MADE} (?:with|on) (?:an?|my) {_NAME}")
def _by_a_camera(found: Found, catalog: Catalog) -> Filter:
    return _containing(found, _held(catalog, "text", "camera_make", "camera_model"), "a camera")


@_reads(
    r"""(?:in|from) (?:the )?folder (?:named |called )?["']?(?P<folder>[\w.-]+)["']?""",
    r"""(?:in|from) (?:the|my) ["']?(?P<folder>[\w.-]+)["']? folder""",
)
def _in_a_folder(found: Found, _: Catalog) -> Filter:
    return Filter("condition", f'doc.uri ILIKE "%/{found["folder"]}/%"')


@_reads(
    r"""files? (?:named|called) ["']?(?P<name>[\w.-]+)["']?""",
    rf"(?P<name>[\w.-]+\.(?:{_SUFFIX}|pdf))",
)
def _named(found: Found, _: Catalog) -> Filter:
    return _containing(found, ["doc.name"], "a name")


@_reads(rf"(?P<suffix>{_SUFFIX})s?")
def _of_a_suffix(found: Found, _: Catalog) -> Filter:
    suffix = found["suffix"].lower()
    spellings = next((x for x in english.SUFFIXES if suffix in x), (suffix,))
    return _any([f'doc.name ILIKE "%.{each}"' for each in spellings], "a name")


@_reads(
    rf"(?:in |(?<=speaking )|(?<=speaks ))(?P<language>{'|'.join(english.LANGUAGES)})"
    r"(?=$|\W+(?:about|with|and|from|of)\b)"
)
def _in_a_language(found: Found, catalog: Catalog) -> Filter:
    code = english.LANGUAGES[found["language"].casefold()]
    return _any([f'{x} = "{code}"' for x in _held(catalog, "text", "language")], "a language")


@_reads(
    rf"(?P<word>{'|'.join(english.QUALITIES)}){_BEFORE_PICTURES}",
    r"(?:(?<=with )|(?<=without )|(?<=no )|(?<=in ))(?P<word>sound|audio|subtitles|4k|hd)(?! of)",
)
def _of_a_quality(found: Found, catalog: Catalog) -> Filter:
    test = english.QUALITIES[found["word"].casefold()]
    names = re.findall(r"doc\.(\w+)", test)
    is_held = all(each in catalog.document_properties for each in names)
    return _any([test] * is_held, f"the property {names[0]}")


@_reads(
    rf"(?:black(?: and | ?& ?|-and-)white|(?P<colour>colou?r))(?= {_PICTURES}\b)",
    r"in (?:black(?: and | ?& ?|-and-)white|(?P<colour>colou?r))",
    r"(?:in )?(?:b ?[&/] ?w|monochrome|gr[ae]yscale)(?P<colour>)",
)
def _of_a_style(found: Found, catalog: Catalog) -> Filter:
    if not catalog.rows.get(schema.vectors.name):
        return Filter("refused", "a picture's style is known once the step embed has run")
    return Filter("condition", f"NOT {_GREY}" if found["colour"] else _GREY)


@_reads(rf"(?P<word>longest|shortest){_BEFORE_PICTURES}")
def _by_length(found: Found, _: Catalog) -> Filter:
    is_whole = re.match(rf" {_FILES}\b", found.string[found.end() :], re.IGNORECASE)
    length = "doc.duration" if is_whole else "end - start"
    return Filter("order", length + " DESC" * (found["word"].lower() == "longest"))


@_reads(rf"(?:(?P<late>latest|newest|most recent)|oldest|earliest){_BEFORE_PICTURES}")
def _by_date(found: Found, catalog: Catalog) -> Filter:
    names = _held(catalog, "text", *_DATES) + _held(catalog, "integer", *_DATES)
    order = ", ".join(each + " DESC" * bool(found["late"]) for each in names)
    return Filter("order", order) if names else _any([], "a date")


@_reads(
    r"(?:first|top|best) (?P<amount>[0-9]{1,9}|three|five|ten)(?! (?:sec|min|hour|page))",
    r"(?:^|(?<=the )|(?<=me )|(?<=est ))(?P<amount>[0-9]{1,3}|three|five|ten)"
    rf"(?= (?:\w+est )?{_PICTURES}\b)",
)
def _at_most(found: Found, _: Catalog) -> Filter:
    return Filter("limit", int(_number(found["amount"])))
