"""Moved."""

from mddb.database.statements.completion import *  # noqa: F403
