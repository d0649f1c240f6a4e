"""Moved."""

from mddb.database.statements.definitions import *  # noqa: F403
