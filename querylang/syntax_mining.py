"""The statements that mine rules and infer grammars, and how the parser builds them."""

from __future__ import annotations

from typing import Any

from lark import Token, Transformer, v_args

from mddb.querylang.syntax import Literal, Mining, Name, Node, Select, Statement, Target, name_of

Options = tuple[tuple[Name, Literal], ...]


class Mine(Mining, frozen=True):
    name: Name | None
    subject: Node
    relevant: tuple[Name, ...]
    documents: Select | None
    supports: tuple[Literal, ...]
    confidences: tuple[Literal, ...]
    """One for each level. The last goes for all that follow."""
    options: Options
    limit: Literal | None


class Infer(Mining, frozen=True):
    name: Name
    positives: Select
    negatives: Select | None
    options: Options


class Validate(Mining, frozen=True):
    target: Target
    name: Name


class Draw(Mining, frozen=True):
    name: Name
    target: Target | None


@v_args(inline=True)
class MiningBuilder(Transformer[Token, Statement]):
    def relevant(self, *types: Any) -> tuple[Name, ...]:
        return tuple(map(name_of, types))

    def mine(self, name: Any, node: Node, relevant: Any, documents: Any, *rest: Any) -> Mine:
        supports, confidences, options = (each or () for each in rest[:-1])
        return Mine(
            name and name_of(name),
            node,
            relevant or (),
            documents,
            supports,
            confidences,
            options,
            rest[-1],
        )

    def infer(self, name: Any, positives: Select, negatives: Any, options: Any) -> Infer:
        return Infer(name_of(name), positives, negatives, options or ())

    def validate(self, target: Target, name: Any) -> Validate:
        return Validate(target, name_of(name))

    def draw(self, name: Any, target: Target | None) -> Draw:
        return Draw(name_of(name), target)
