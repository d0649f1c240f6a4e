"""Openings and shapes of text that give away its role, in the commoner languages."""

import re


def _words(words: str) -> str:
    return "|".join(words.split())


_FLOATS = _words(
    "figure figura figur figuur fig table tableau tabelle tabella tabela tabla tabel tab chart "
    "diagram graph graphique gráfico grafico grafik exhibit illustration image photo plate map "
    "scheme listing algorithm abbildung abb cuadro rysunek рис рисунок таблица 图 圖 図 表 그림 표"
)
CAPTION = re.compile(
    rf"(?:(?:appendix|annex|supplementary) )?(?:{_FLOATS})"
    r"\.? ?(?:[A-Z]{1,2}[-.]?)?(?:\d+(?:[-.–]\d+)*[a-z]?|(?-i:[IVX]+)\b)"
    r"(?P<stop> ?[.:|–—-])?",
    re.IGNORECASE,
)
TABLE = re.compile(r"tab|cuadro|таблица|表|표", re.IGNORECASE)
SOURCE = re.compile(r"\(?(?:data )?(?:sources?|notes?|quelle|fuente|fonte|credit) ?[:.]", re.I)
BULLET = re.compile(r"[•●○◦▪■□▫‣⁃∙·➢➤►▶✓✔❖◆♦\ue000-\uf8e4]|[-–—*o] ")
ENUMERATOR = re.compile(r"\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{1,4})[.)](?: |$)")
SECTION = re.compile(r"(?:\d{1,2}|[A-Z]|[IVX]{1,4})(?P<deeper>(?:\.\d{1,2})*)\.?(?: |$)")
CITATION = re.compile(r"\[\w{1,8}\](?: |$)")
YEAR = re.compile(r"[ (](?:19|20)\d\d[a-z]?\b")
INITIAL = re.compile(r" [A-Z]\.")
FOLIO = re.compile(
    r"\W*(?:(?:page|seite|página|p\.) ?)?(?:\d{1,4}|[ivxl]{1,6})(?: ?(?:/|of|von|de) ?\d+)?\W*$",
    re.IGNORECASE,
)
NUMBERS = re.compile(r"[-–−+$€£(]*\d[-–−+$€£()\d.,% ]*")
CODE = re.compile(r"[{}=;\[\](_](?<!\W[(_])")
LEADER = re.compile(r"\.(?: ?\.){4}|……")
ENTRY = re.compile(r"(?:^|\. ?\. ?|… ?)\d{1,4}$")
INDEXED = re.compile(r"[^\W\d], \d{1,4}(?:[,–-] ?\d{1,4})*$")
CONTENTS = re.compile(
    r"(?:table (?:of|des) )?(?:contents?|matières)|inhalt\w*|[íi]ndice"
    r"|sommaire|содержание|目[录次]",
    re.I,
)
EQUATION_NUMBER = re.compile(r"\(\w{0,2}\.?\d+(?:\.\d+)*[a-z]?\)$")
OPERATOR = re.compile(r"[=+<>±×÷^\u0370-\u03ff\u2190-\u22ff\U0001d400-\U0001d7ff]")
ABSTRACT = re.compile(
    rf"(?:{_words('abstract summary résumé resumen resumo zusammenfassung аннотация 摘要')})"
    r"(?:$| ?[.:—–-]| (?-i:[A-Z]))",
    re.IGNORECASE,
)
BIBLIOGRAPHY = re.compile(
    r"[\dIVX. ]*(?:references|bibliograph\w+|literatur\w*|works cited|références|referencias"
    r"|参考文献)\W*$",
    re.IGNORECASE,
)
INSTITUTION = re.compile(
    r"universi|institut|department|laborator|college|school of|faculty|cent(?:er|re) for|@\w"
    r"| (?:inc|ltd|gmbh|corporation)\b"
)
"""This and the next are for text in lower case, as ignoring case makes a search slow."""
IMPRINT = re.compile(r"©|copyright|https?:|www\.|doi\b|vol\b|journal|proceedings|\|")


def is_marker(text: str) -> bool:
    """Whether the text is only a bullet or a number, such as stands before an item or heading."""
    spaced = text + " "
    return len(text) < 10 and bool(
        (len(text) == 1 and BULLET.match(spaced))
        or ENUMERATOR.fullmatch(spaced)
        or CITATION.fullmatch(spaced)
    )


def opens_item(text: str) -> bool:
    return bool(BULLET.match(text) or ENUMERATOR.match(text) or CITATION.match(text))


def opens_caption(text: str) -> bool:
    """Whether the text starts as "Figure 3. A map" does, and not as "Figure 3 shows" does."""
    found = CAPTION.match(text)
    if not found or text[:2].islower():
        return False
    rest = text[found.end() :].lstrip()
    return bool(found["stop"]) or not (rest[:1].islower() or rest[:1] in (",", ")"))
