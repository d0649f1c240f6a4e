"""`db.models`: the statements about models, as Python calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from mddb.database.learning.statements import Learner
from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.database.statements.phrasing import EVERYTHING, Parameters, bracketed, option_list
from mddb.database.work import Turn
from mddb.errors import MddbError, suggest
from mddb.model.learned import Model
from mddb.model.method import Method
from mddb.querylang.parser import name_text


class Models:
    """`label`, `group`, `examples` and `to` are text of the query language."""

    def __init__(
        self,
        reader: Reader,
        execute: Callable[[str, Parameters], Result],
        turn: Turn,
    ) -> None:
        self._library, self._execute, self._turn = reader.library, execute, turn
        self.learner = Learner(reader, turn)

    def train(
        self,
        name: str,
        method: str,
        *,
        label: str,
        examples: str = EVERYTHING,
        group: str | None = None,
        parameters: Parameters = None,
        **options: Any,
    ) -> Result:
        """Learn a model, in place of any that has its name, and give cross-validated figures."""
        listed, values = option_list(options)
        return self._execute(
            f"TRAIN {name_text(name)} USING {name_text(method)}"
            + (listed and f" {listed}")
            + f" LABEL {label}{f' GROUP BY {group}' if group else ''} FROM {bracketed(examples)}",
            {**(parameters or {}), **values},
        )

    def apply(self, name: str, to: str = EVERYTHING, parameters: Parameters = None) -> Result:
        """Store a model's conclusions, and give them."""
        return self._execute(f"APPLY {name_text(name)} TO {bracketed(to)}", parameters)

    def retract(self, name: str, among: str = EVERYTHING, parameters: Parameters = None) -> Result:
        """Take a model's conclusions back."""
        return self._execute(f"RETRACT {name_text(name)} FROM {bracketed(among)}", parameters)

    def attach(self, name: str, to: str = EVERYTHING) -> None:
        """Apply a model to files as they are ingested."""
        self._execute(f"ATTACH {name_text(name)} TO {bracketed(to)}", None)

    def detach(self, name: str) -> None:
        self._execute(f"DETACH {name_text(name)}", None)

    def inspect(self, name: str, table: str | None = None) -> Result:
        """The facts of a model, or one of its tables, such as `confusion`."""
        return self._execute(f"INSPECT {name_text(name)} {name_text(table) if table else ''}", None)

    def drop(self, name: str) -> None:
        """Delete a model. Its conclusions stay."""
        self._execute("DROP MODEL $name", {"name": name})

    def register(self, method: Method[Any]) -> None:
        """Add a method for `TRAIN ... USING`, in place of any that has its name."""
        self.learner.methods.register(method)

    def __iter__(self) -> Iterator[str]:
        with self._turn():
            return iter(self._library.models.names())

    def __getitem__(self, name: str) -> Model:
        with self._turn():
            if (model := self._library.models.get(name)) is None:
                raise MddbError(f'unknown model "{name}"; {suggest(name, self)}'.rstrip("; "))
            return model
