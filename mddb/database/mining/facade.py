"""`db.mining`: the statements about rules and grammars, as Python calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mddb.database.result import Result
from mddb.database.statements.phrasing import EVERYTHING, Parameters, bracketed, option_list
from mddb.querylang.parser import name_text


class Drawing(str):
    """The text of an SVG picture, which a notebook shows as one."""

    def _repr_svg_(self) -> str:
        return str(self)


class Mining:
    """`about` is the text of a node. `among`, `examples` and `rejecting` are of `SELECT`s."""

    def __init__(self, execute: Callable[[str, Parameters], Result]) -> None:
        self._execute = execute

    def rules(
        self,
        about: str,
        *,
        name: str | None = None,
        relevant: Sequence[str] = (),
        among: str | None = None,
        support: float | Sequence[float] = (),
        confidence: float | Sequence[float] = (),
        limit: int | None = None,
        parameters: Parameters = None,
        **options: Any,
    ) -> Result:
        """Mine spatial rules, and store them if they are given a name."""
        listed, values = option_list(options)
        parts = ["MINE RULES", "$_name" if name else "", f"ABOUT {about}"]
        types = [relevant] if isinstance(relevant, str) else relevant
        parts += [f"WITH {', '.join(f'[{name_text(each)}]' for each in types)}"] * bool(types)
        parts += [f"FROM {bracketed(among)}"] if among else []
        for word, given in ("SUPPORT", support), ("CONFIDENCE", confidence):
            numbers = given if isinstance(given, Sequence) else [given]
            named = {f"_{word}{at}": each for at, each in enumerate(numbers)}
            parts += [f"{word} {', '.join(f'${each}' for each in named)}"] * bool(named)
            values |= named
        parts += [listed, *["LIMIT $_limit"] * (limit is not None)]
        return self._run(parts, parameters, **values, _name=name, _limit=limit)

    def infer(
        self,
        name: str,
        examples: str = EVERYTHING,
        rejecting: str | None = None,
        *,
        parameters: Parameters = None,
        **options: Any,
    ) -> Result:
        """Infer and store a grammar of the documents' structure."""
        listed, values = option_list(options)
        parts = [f"INFER GRAMMAR {name_text(name)} FROM {bracketed(examples)}"]
        parts += [f"REJECTING {bracketed(rejecting)}"] if rejecting else []
        return self._run([*parts, listed], parameters, **values)

    def validate(self, name: str, among: str = EVERYTHING, parameters: Parameters = None) -> Result:
        """Where documents depart from a grammar, or break a set of rules."""
        return self._run([f"VALIDATE {bracketed(among)} AGAINST $_name"], parameters, _name=name)

    def draw(self, name: str, uri: str | None = None) -> Drawing:
        """A grammar's automaton, with the way that a document takes through it."""
        parts = ["DRAW $_name", *["WITH DOCUMENT $_uri"] * (uri is not None)]
        return Drawing(self._run(parts, None, _name=name, _uri=uri).fetchall()[0].svg)

    def _run(self, parts: Sequence[str], given: Mapping[str, Any] | None, **values: Any) -> Result:
        return self._execute(" ".join(filter(None, parts)), {**(given or {}), **values})
