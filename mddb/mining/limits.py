"""How a caller stops a search."""

from collections.abc import Callable

Check = Callable[[], None]
"""Called often during a search. It raises to stop it."""


def never() -> None:
    """The check that lets a search run to its end."""
