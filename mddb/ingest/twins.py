"""Moved."""

from mddb.ingest.merging.twins import SYNONYMS

__all__ = ["SYNONYMS"]
