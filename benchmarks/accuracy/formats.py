"""The formats on real files, against the MPEG-7 schema and other projects' parsers."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree
from msgspec.structs import replace

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Table, verdict
from mddb.model.vocabulary import key

SETS = "mpeg7 conceptual-graphs annotations scene-graphs photos-coco video/transitions.csv"
VIDEOS = "news.mp4", "ngc.mp4", "his_girl_friday.mp4"
# The schema imports this one by its address, and nothing is fetched here.
XML_SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema"
targetNamespace="http://www.w3.org/XML/1998/namespace"><attribute name="lang" type="language"/>
</schema>"""

Check = tuple[str, int, int]
"""What is checked, how many pass, and of how many."""


class LocalSchema(etree.Resolver):
    def resolve(self, url: str | None, _: object, context: Any) -> Any:
        return self.resolve_string(XML_SCHEMA, context) if str(url).endswith("/xml.xsd") else None


def formats(setting: Setting) -> None:
    db = mddb.connect(":memory:")
    db.ingest([setting.data / "video" / each for each in VIDEOS], steps=["structure"])
    refused = db.import_files(*(setting.data / each for each in SETS.split())).failures
    table = Table(
        f"Refused at import: {'; '.join(refused) or 'nothing'}", "Check", "Pass", "Of", "All"
    )
    for checks in same_labels(setting.data), round_trips(setting, db), opened(setting, db):
        for name, passed, count in checks:
            table.add(name, passed, count, verdict(passed == count > 0))


def imported(path: Path) -> mddb.Database:
    db = mddb.connect(":memory:")
    assert not (failures := db.import_files(path).failures), failures
    return db


def answers(db: mddb.Database, query: str) -> list[str]:
    """A type has the spelling in which a database first met it, so spellings are left aside."""
    return sorted(key(repr(row)) for row in db.execute(query))


def same_labels(data: Path) -> Iterator[Check]:
    folder = data / "annotations/voc-cvat-coco"
    dbs = [imported(folder / each) for each in ("coco.json", "voc", "cvat.xml")]
    dbs.append(imported(folder))
    types = ["*", "Person", "Vehicle", "Animal", "Furniture"]
    queries = [
        f"SELECT [{a} ?a]->({relation})->[{b} ?b] RETURN uri, ?a.type, ?a.box, ?b.box"
        for a, relation, b in itertools.product(types, ("left_of", "near", "covers"), types)
    ]
    found = [[answers(db, query) for db in dbs] for query in queries]
    same = sum(all(each == first for each in others) for first, *others in found)
    yield "Queries on which COCO, VOC, CVAT and all three at once agree", same, len(queries)


def round_trips(setting: Setting, db: mddb.Database) -> Iterator[Check]:
    def described(document: Any) -> object:
        units = [replace(unit, step=None, imported=None) for unit in document.units]
        return document.kind, document.properties, document.segments, units, document.mappings

    parser = etree.XMLParser()
    parser.resolvers.add(LocalSchema())
    schema = etree.XMLSchema(etree.parse(setting.data / "mpeg7/schema/mpeg7-v2.xsd", parser))
    count = db.export(path := setting.fresh("mpeg7"), "mpeg7")
    yield "The MPEG-7 export is valid", int(schema.validate(etree.parse(path))), 1
    back = imported(path)
    same = sum(described(back.get(each.uri)) == described(each) for each in db.documents())
    yield "Documents that come back from MPEG-7", same, count
    db.export(path := setting.fresh("cgif"), "cgif")
    back = imported(path)
    for name, query in {
        "Objects": "[?a] RETURN uri, segment, ?a.type, ?a.name, ?a.text, ?a.box, ?a.start, ?a.end",
        "Relations": "[* ?a]->(*)->[* ?b] RETURN uri, segment, ?a.type, ?b.type, ?b.text",
    }.items():
        old, new = (Counter(answers(each, f"SELECT {query}")) for each in (db, back))
        yield f"{name} that come back from CGIF", (old & new).total(), (old | new).total()


def opened(setting: Setting, db: mddb.Database) -> Iterator[Check]:
    with Remote(setting.peers, "peers.readers") as peer:
        db.export(path := setting.fresh("coco"), "coco")
        count = len(json.loads(path.read_text())["annotations"])
        yield "Boxes that pycocotools reads", peer.call("boxes", path), count
        db.export(path := setting.fresh("vtt"), "webvtt", uris=setting.data / "video" / VIDEOS[-1])
        yield "Cues that webvtt-py reads", peer.call("cues", path), path.read_text().count("-->")
        for suffix, query in {
            "edl": "SELECT [Shot] WHERE doc.name IN ('news.mp4', 'ngc.mp4') ORDER BY end",
            "xml": "SELECT [Shot] ORDER BY start",
        }.items():
            (result := db.execute(query)).export(path := setting.fresh(f"cut.{suffix}"))
            right = sum(
                clip == Path(row.uri).name
                and max(abs(row.start - start), abs(row.end - end)) < 0.02
                for row, (clip, start, end) in zip(result, peer.call("cuts", path), strict=True)
            )
            yield (
                f"Cuts of `{suffix}` that OpenTimelineIO reads within 20 ms",
                right,
                result.rowcount,
            )
