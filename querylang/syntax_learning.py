"""The statements about trained models, and how the parser builds them."""

from __future__ import annotations

from typing import Any

from lark import Token, Transformer, v_args

from mddb.querylang.syntax import (
    Expression,
    Learning,
    Literal,
    Name,
    Select,
    Statement,
    Target,
    name_of,
)


class Train(Learning, frozen=True):
    name: Name
    method: Name
    options: tuple[tuple[Name, Literal], ...]
    label: Expression
    group: Expression | None
    examples: Select


class Apply(Learning, frozen=True):
    name: Name
    target: Target


class Retract(Learning, frozen=True):
    name: Name
    target: Target | None


class Attach(Learning, frozen=True):
    name: Name
    select: Select | None


class Detach(Learning, frozen=True):
    name: Name


class Inspect(Learning, frozen=True):
    name: Name
    table: Name | None


@v_args(inline=True)
class LearningBuilder(Transformer[Token, Statement]):
    def option(self, name: Name, value: Name | Literal) -> tuple[Name, Literal]:
        return name, Literal(value.text, value.span) if isinstance(value, Name) else value

    def train(self, name: Any, method: Any, options: Any, *rest: Any) -> Train:
        return Train(name_of(name), name_of(method), options or (), *rest)

    def apply(self, name: Any, target: Target) -> Apply:
        return Apply(name_of(name), target)

    def retract(self, name: Any, target: Target | None) -> Retract:
        return Retract(name_of(name), target)

    def attach(self, name: Any, select: Select | None) -> Attach:
        return Attach(name_of(name), select)

    def detach(self, name: Any) -> Detach:
        return Detach(name_of(name))

    def inspect(self, name: Any, table: Any) -> Inspect:
        return Inspect(name_of(name), table and name_of(table))
