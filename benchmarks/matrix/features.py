"""Each feature, as a user of each interface asks for it.

Requests run in a folder that has the database as `lib.mddb` and any other input as `input`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlencode

import mddb
from benchmarks.harness.command import Setting
from benchmarks.inputs import files
from benchmarks.inputs.library import embedded, library

DB = "lib.mddb"


@dataclass(frozen=True, slots=True)
class Feature:
    """An interface that does not offer the feature has an empty request."""

    name: str
    python: str = ""
    command: tuple[str, ...] = ()
    shell: str = ""
    http: str = ""
    """A path, and after a space the JSON to post to it."""
    repeatable: bool = False
    """Whether it only reads, so that asking again is the same work."""


@dataclass(frozen=True, slots=True)
class Group:
    """Features that run in order, on one database and input."""

    unit: str
    sizes: tuple[int, int]
    least: int
    features: tuple[Feature, ...]
    database: Callable[[Setting, int], Path] | None = None
    input: Callable[[Setting, int], Path] | None = None


def statement(name: str, text: str) -> Feature:
    command = "query", DB, text, "--format", "jsonl", "--timeout", "0"
    return Feature(name, f"db.execute({text!r})", command, f"{text};")


def query(name: str, text: str) -> Feature:
    return replace(statement(name, text), http=_api("search", q=text), repeatable=True)


def plain(words: str) -> Feature:
    """The commands print every row, and the page asks for a screenful."""
    command, http = ("search", DB, words, "--format", "jsonl"), _api("search", q=words, limit=500)
    return Feature("Plain search", f"db.search({words!r})", command, words, http, repeatable=True)


def ingest(name: str, path: str, step: str = "structure") -> Feature:
    python = f"db.ingest({path!r}, steps=[{step!r}])"
    return Feature(name, python, ("ingest", DB, path, "--steps", step))


def export(to: str) -> Feature:
    command = "export", DB, "--to", to, "--output", f"all.{to}"
    return Feature(f"Export as `{to}`", f"db.export('all.{to}', {to!r})", command)


def saved(name: str, text: str, path: str, method: str = "save") -> Feature:
    """The shell saves its last result, so its request is two lines."""
    python, command = f"db.execute({text!r}).{method}({path!r})", ("query", DB, text, "-o", path)
    return Feature(name, python, command, f"{text};\n.save {path}")


def learn(
    method: str, kind: str, pattern: str = "*", label: str = "doc.folder", options: str = ""
) -> list[Feature]:
    chosen = f'(SELECT {pattern} WHERE doc.kind = "{kind}")'
    training = f"TRAIN by_{method} USING {method} (folds = 2{options}) LABEL {label} FROM {chosen}"
    return [
        statement(f"`TRAIN` `{method}`, with two folds", training),
        statement(f"`APPLY` `{method}`", f"APPLY by_{method} TO {chosen}"),
    ]


def _api(name: str, **parameters: object) -> str:
    return f"api/{name}?{urlencode(parameters)}"


def _folder(maker: files.Maker) -> Callable[[Setting, int], Path]:
    return lambda setting, size: files.kept(setting, maker, size)


def _ingested(maker: files.Maker, *steps: str) -> Callable[[Setting, int], Path]:
    def database(setting: Setting, size: int) -> Path:
        def make(path: Path) -> None:
            with mddb.connect(path) as db:
                assert db.ingest(folder, steps=steps).ok

        folder = files.kept(setting, maker, size)
        return setting.kept(f"{folder.name}.mddb", make)

    return database


def _exported(setting: Setting, size: int) -> Path:
    def make(path: Path) -> None:
        with mddb.connect(source) as db:
            db.export(path)

    source = library(setting, size)
    return setting.kept(f"{source.stem}.jsonl", make)


_PHOTOS, _FILMS, _TOP = 'WHERE doc.kind = "image"', 'WHERE doc.kind = "video"', "LIMIT 20"
_PAGES = "SELECT * WITHIN DOCUMENT WHERE"
_ALIKE = f'WHERE LOOKS LIKE "a harbour" >= 0 ORDER BY likeness DESC {_TOP}'
_RENAME = '{"uri": "photo2.jpg", "unit": "photo/objects", "id": "o0", "name": "Rex"}'
_SQL = "SELECT kind, count(*) FROM mddb_documents GROUP BY kind"

QUERIES = Group(
    "segments of films and photos",
    (10_000, 1_000_000),
    100,
    (
        Feature(
            "Get a document",
            "db.get('photo1.jpg')",
            ("export", DB, "--to", "jsonl", "--only", "photo1.jpg"),
            http=_api("document", uri="photo1.jpg"),
            repeatable=True,
        ),
        query("A type", f"SELECT [Animal] {_TOP}"),
        query("Colour and property", f"SELECT [Car {{red}}] WHERE doc.year < 2020 {_TOP}"),
        query("Spatial, in photos", f"SELECT [Dog]->(left_of)->[Vehicle] {_PHOTOS} {_TOP}"),
        query("Spatial, on moving boxes", f"SELECT [Dog]->(near)->[Bus] {_FILMS} {_TOP}"),
        query("Temporal", f"SELECT [Dog]->(before WITHIN 5s)->[Bus] WITHIN DOCUMENT {_TOP}"),
        query("`NOT EXISTS`", f"SELECT [Cat] WHERE NOT EXISTS ([Person]) {_TOP}"),
        query("`PARTIAL`", f"SELECT PARTIAL [Cat]->(above)->[Chair] {_TOP}"),
        query("Words", f'SELECT [Speech ~ "word2 word3"] {_TOP}'),
        query("Words and a pattern", f'SELECT [Person], [Speech ~ "word7"] {_TOP}'),
        query("Aggregate", "SELECT [Vehicle ?v] RETURN ?v.type, count(*)"),
        query("`SHOW COUNTS`", "SHOW COUNTS"),
        plain("photos of three buses and a red cat"),
        Feature("SQL views", f"db.sql({_SQL!r})", shell=f".sql {_SQL}", repeatable=True),
    ),
    library,
)

EDITS = Group(
    "segments of films and photos",
    (10_000, 1_000_000),
    100,
    (
        statement("Add a document", 'INSERT DOCUMENT "memo" SET doc.year = 2001'),
        statement("Add an object", 'INSERT [Flag] INTO DOCUMENT "photo1.jpg"'),
        replace(
            statement(
                "Correct a photo",
                'UPDATE (SELECT [* ?x] WHERE uri = "photo2.jpg" LIMIT 1) SET ?x.name = "Rex"',
            ),
            http=f"api/object {_RENAME}",
        ),
        statement("Correct a film", 'UPDATE DOCUMENT "film0.mp4" SET doc.checked = TRUE'),
        statement("Delete 20 objects", f"DELETE ?c FROM (SELECT [Cup ?c] {_PHOTOS} {_TOP})"),
        statement("Delete a document", 'DELETE DOCUMENT "photo3.jpg"'),
        statement("Change the lattice", "DEFINE TYPE Cup < Vehicle"),
    ),
    library,
)

VECTORS = Group(
    "photos with vectors",
    (20_000, 2_000_000),
    200,
    (
        statement("The first search, which writes `.vectors`", f"SELECT * {_ALIKE}"),
        query("`LOOKS LIKE`", f"SELECT * {_ALIKE}"),
        query("With a pattern", f"SELECT [Dog] {_ALIKE}"),
    ),
    embedded,
)

TREES = Group(
    "web pages",
    (50, 5_000),
    3,
    (
        query("`TREE`", f"{_PAGES} TREE({{code ANCESTOR div}} AND NOT {{form}}) {_TOP}"),
        query("`TREE` with words", f'{_PAGES} TREE({{em AND text ~ "river"}}) {_TOP}'),
        statement("A transformation, first run", f"{_PAGES} TREE(<<clean>> {{th}}) {_TOP}"),
        query("A transformation, again", f"{_PAGES} TREE(<<clean>> {{th}}) {_TOP}"),
        statement("`INFER GRAMMAR`", 'INFER GRAMMAR site FROM (SELECT *) (under = "body")'),
        statement("`CONFORMS TO`", f"{_PAGES} CONFORMS TO site {_TOP}"),
    ),
    _ingested(files.site, "structure"),
)

BULK = Group(
    "segments of films and photos",
    (10_000, 1_000_000),
    40,
    (
        Feature("Import", "db.import_files('input')", ("import", DB, "input"), ".import input"),
        saved("Save rows as Parquet", "SELECT [Bus]", "rows.parquet"),
        *map(export, ("jsonl", "coco")),
        Feature("Check", "db.check()", ("check", DB)),
        Feature("Backup", "db.backup('copy.mddb')", ("backup", DB, "copy.mddb")),
        Feature("Compact", "db.compact()", ("compact", DB)),
    ),
    input=_exported,
)

# A million segments are past the limit of MINE, and would be 14 GB of MPEG-7.
HEAVY = Group(
    "segments of films and photos",
    (1_000, 100_000),
    40,
    (
        statement("`MINE RULES`", f"MINE RULES ABOUT [Dog] SUPPORT 0.2 CONFIDENCE 0.2 {_TOP}"),
        export("mpeg7"),
    ),
    library,
)

MEDIA = Group(
    "seconds, photos or pages",
    (6, 600),
    2,
    (
        ingest("Video, 360p", "input/film.mp4"),
        ingest("Sound", "input/sound.flac"),
        ingest("Photos of 2 megapixels", "input/photos"),
        ingest("One PDF", "input/report.pdf"),
        ingest("Web pages", "input/site"),
        ingest("Rescan them all", "input"),
        # The shell cannot choose steps, so its database stays empty here.
        replace(saved("A contact sheet", "SELECT [Shot] LIMIT 12", "all.jpg", "export"), shell=""),
    ),
    input=_folder(files.media),
)

STEPS = Group(
    "shots with speech, and as many photos",
    (2, 200),
    1,
    (
        *(
            ingest(f"`{step}`", "input", step)
            for step in ("structure", "ocr", "objects", "signal", "speech", "embed", "music")
        ),
        Feature("All at once", shell=".ingest input"),
    ),
    input=_folder(files.mixed),
)

LEARNING = Group(
    "clips, and as many photos and PDFs",
    (8, 440),
    8,
    (
        *learn("music", "video"),
        *learn("words", "video"),
        *learn("fuzzy", "video"),
        *learn("concepts", "image", "[Photo ?p]"),
        *learn("layout", "paged"),
        *learn("page_labels", "paged", "[Block ?b]", "?b.type", ", pages = all"),
    ),
    _ingested(files.labelled, "music", "structure"),
)
