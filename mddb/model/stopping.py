"""How a caller stops a long computation."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Check = Callable[[], None]
"""Called often during a computation. It raises to stop it."""


def never() -> None:
    """The check that lets a computation run to its end."""


def checked(items: Iterable[T], check: Check) -> Iterator[T]:
    """The items, with a check before each."""
    for each in items:
        check()
        yield each
