"""Moved."""

from mddb.ingest.merging.imported import MEASURED, with_import, without_imports

__all__ = ["MEASURED", "with_import", "without_imports"]
