"""Moved."""

from mddb.perception.networks.hub import *  # noqa: F403
