"""Random formulas of the tree logic, each beside the XPath that means the same."""

import re

AXES = {
    "PARENT": "{} and parent::*[{}]",
    "SOME CHILD": "{} and *[{}]",
    "ALL CHILDREN": "{} and * and not(*[not({})])",
    "ANCESTOR": "{} and ancestor::*[{}]",
    "DESCENDANT": "{} and descendant::*[{}]",
    "AND": "{} and {}",
    "OR": "{} or {}",
}
NAMESPACES = {"re": "http://exslt.org/regular-expressions"}
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9-]*\Z")


def _named(name):
    return f'[local-name()="{name}"]'


def atom(rng, elements):
    """A test that some one of lxml's elements passes."""
    element, kind = rng.choice(elements), rng.random()
    if kind < 0.3 and element.attrib:
        name, value = rng.choice(element.items())
        if _PLAIN.match(name):
            if kind < 0.15 and re.fullmatch(r"[\w ./-]*", value):
                return f'@`{name}` = "{value}"', f'@*{_named(name)}="{value}"'
            return f"@`{name}`", f"@*{_named(name)}"
    if kind > 0.9 and (words := re.findall(r"(?<!\S)[a-z]{4,}(?!\S)", element.text or "")):
        word = rng.choice(words)
        whole = rf"(?<![a-z0-9À-ÖØ-öø-ɏ]){word}(?![a-z0-9À-ÖØ-öø-ɏ])"
        return f'text ~ "{word}"', f'text()[re:test(., "{whole}", "i")]'
    if 0.85 < kind < 0.9:
        return rng.choice([("TRUE", "true()"), ("TRUE", "true()"), ("FALSE", "false()")])
    tag = element.tag.rpartition("}")[2]
    return f"`{tag}`", f"self::*{_named(tag)}"


def of_element(rng, elements, depth):
    if depth == 0 or rng.random() < 0.15:
        return atom(rng, elements)
    ours, theirs = of_element(rng, elements, depth - 1)
    if rng.random() < 0.2:
        return f"(NOT {ours})", f"not({theirs})"
    axis, other = rng.choice(list(AXES)), of_element(rng, elements, depth - 1)
    return f"({ours} {axis} {other[0]})", f"({AXES[axis].format(theirs, other[1])})"


def of_document(rng, elements, depth=1):
    kind = rng.random()
    if depth == 0 or kind < 0.6:
        ours, theirs = of_element(rng, elements, rng.randint(1, 3))
        return f"{{{ours}}}", f"boolean(//*[{theirs}])"
    ours, theirs = of_document(rng, elements, depth - 1)
    if kind < 0.7:
        return f"(NOT {ours})", f"not({theirs})"
    word, other = rng.choice(["and", "or"]), of_document(rng, elements, depth - 1)
    return f"({ours} {word} {other[0]})", f"({theirs} {word} {other[1]})"


def selected(db, formula):
    query = f"SELECT * WITHIN DOCUMENT WHERE TREE({formula}) RETURN uri"
    return {row.uri for row in db.execute(query).fetchall()}
