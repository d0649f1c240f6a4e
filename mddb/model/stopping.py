"""How a caller stops a long computation."""

from collections.abc import Callable

Check = Callable[[], None]
"""Called often during a computation. It raises to stop it."""


def never() -> None:
    """The check that lets a computation run to its end."""
