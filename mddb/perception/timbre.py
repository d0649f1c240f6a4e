"""Moved."""

from mddb.perception.speech.timbre import *  # noqa: F403
