"""Moved."""

from mddb.perception.embedding.likeness import *  # noqa: F403
