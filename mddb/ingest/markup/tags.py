"""What the tags of HTML, and of the common XML vocabularies, mean to a reader."""

from __future__ import annotations

import re
from collections.abc import Mapping


def tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = tags(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q rb "
    "ruby s samp small span strike strong sub sup time tt u var wbr "
    "bold emphasis hi italic literal monospace sc underline xref"
)
"""Elements whose text runs on from their neighbours', even within a word."""
SPACED = tags("br img picture source input button rt")
"""Elements that part words, but not blocks."""
UNSEEN = tags("script style template iframe noembed noframes datalist rp audio video")
"""Elements whose text is not shown."""
VOID = tags("source track wbr embed keygen bgsound")
"""Elements that cannot have content, though libxml2 gives them all that follows."""
ENDS = dict.fromkeys(tags("rb rp rt"), tags("rb rp rt")) | dict.fromkeys(
    tags(
        "article aside details dialog figcaption figure footer header hgroup main nav search "
        "section summary"
    ),
    tags("p"),
)
"""The unclosed elements that a tag of HTML5 ends, though libxml2 leaves them open."""
IN_HEAD = tags("head title base link meta style script noscript template frameset noframes")
BLOCKS = {
    tag: kind
    for kind, names in {
        "Title": "h1 title",
        "SectionTitle": "h2",
        "SubsectionTitle": "h3 h4 h5 h6",
        "Paragraph": "p para",
        "List": "li dt dd",
        "Caption": "caption figcaption",
        "Footer": "footer",
    }.items()
    for tag in names.split()
}
"""The type of the text in an element. In any other, it is that of the element around it."""

_HIDING = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)


def is_hidden(attributes: Mapping[str, str]) -> bool:
    """Whether an element hides itself. Style sheets are not read."""
    style = attributes.get("style")
    return "hidden" in attributes or bool(style and _HIDING.search(style))
