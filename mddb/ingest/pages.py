"""Moved to `mddb.ingest.paged.assembly`."""

from mddb.ingest.paged.assembly import scans

__all__ = ["scans"]
