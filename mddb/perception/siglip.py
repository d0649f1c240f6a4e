"""Moved."""

from mddb.perception.embedding.siglip import *  # noqa: F403
