"""The names that programs may use, as attributes of the package."""

from mddb.database.connection import Database, connect
from mddb.database.cursor import Cursor
from mddb.database.display import counted, shown, timecode
from mddb.database.exchange import ImportReport
from mddb.database.moments import Mark, Moment
from mddb.database.moments.cutting import MomentsReport
from mddb.database.result import Result, Row
from mddb.errors import (
    DocumentError,
    LimitError,
    MddbError,
    MediaError,
    ModelError,
    QueryError,
    StorageError,
    UsageError,
)
from mddb.formats.registry import Exporter, Importer
from mddb.formats.source import ImportFile
from mddb.model.document import (
    Asset,
    Document,
    Element,
    Mapping,
    Members,
    Object,
    Relation,
    Segment,
    Unit,
)
from mddb.model.learned import Array, Model
from mddb.model.method import Conclusion, Item, Method
from mddb.model.steps import Detection, Detector, Source, Step
from mddb.model.transformation import Transformation
from mddb.querylang.following import keywords
from mddb.querylang.parser import name_text, string_text
from mddb.querylang.parser import split as split_statements

__all__ = [
    "Array",
    "Asset",
    "Conclusion",
    "Cursor",
    "Database",
    "Detection",
    "Detector",
    "Document",
    "DocumentError",
    "Element",
    "Exporter",
    "ImportFile",
    "ImportReport",
    "Importer",
    "Item",
    "LimitError",
    "Mapping",
    "Mark",
    "MddbError",
    "MediaError",
    "Members",
    "Method",
    "Model",
    "ModelError",
    "Moment",
    "MomentsReport",
    "Object",
    "QueryError",
    "Relation",
    "Result",
    "Row",
    "Segment",
    "Source",
    "Step",
    "StorageError",
    "Transformation",
    "Unit",
    "UsageError",
    "connect",
    "counted",
    "keywords",
    "name_text",
    "shown",
    "split_statements",
    "string_text",
    "timecode",
]
