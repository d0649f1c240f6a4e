"""Importing other tools' files into a database, and exporting its documents for them."""

from mddb.database.exchange.exporting import export
from mddb.database.exchange.importing import import_files
from mddb.database.exchange.report import ImportReport

__all__ = ["ImportReport", "export", "import_files"]
