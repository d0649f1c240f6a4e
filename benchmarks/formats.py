"""Checks the formats on real files, against the MPEG-7 schema and other projects' parsers."""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

from lxml import etree
from msgspec.structs import replace

import mddb
from mddb.model.vocabulary import key

SETS = "mpeg7 conceptual-graphs annotations scene-graphs photos-coco video/transitions.csv"
VIDEOS = "news.mp4", "ngc.mp4", "his_girl_friday.mp4"
# The schema imports this one by its address, and nothing is fetched here.
XML_SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema"
targetNamespace="http://www.w3.org/XML/1998/namespace"><attribute name="lang" type="language"/>
</schema>"""
PEER = """
import contextlib, io, json, sys
import opentimelineio as otio, webvtt
from pycocotools.coco import COCO
folder, rate = sys.argv[1], float(sys.argv[2])
def cuts(name, *adapter, **options):
    line = otio.adapters.read_from_file(f"{folder}/{name}", *adapter, **options)
    return [(clip.name, clip.source_range.start_time.to_seconds(),
             clip.source_range.end_time_exclusive().to_seconds())
            for clip in line.video_tracks()[0].find_clips()]
with contextlib.redirect_stdout(io.StringIO()):
    boxes = len(COCO(f"{folder}/coco").anns)
print(json.dumps({"edl": cuts("cut.edl", rate=rate), "xml": cuts("cut.xml", "fcp_xml"),
                  "boxes": boxes, "cues": len(webvtt.read(f"{folder}/webvtt"))}))
"""


class LocalSchema(etree.Resolver):
    def resolve(self, url, _, context):
        return self.resolve_string(XML_SCHEMA, context) if url.endswith("/xml.xsd") else None


def imported(*paths):
    db = mddb.connect(":memory:")
    failures = db.import_files(*paths).failures
    if failures:
        raise SystemExit("\n".join(failures))
    return db


def answers(db, query):
    """A type has the spelling in which a database first met it, so spellings are left aside."""
    return sorted(key(repr(row)) for row in db.execute(query))


def same_labels(data):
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
    rows = sum(len(each[0]) for each in found)
    print(f"COCO, VOC, CVAT and all three at once agree on {same} of {len(queries)} queries")
    print(f"  which have {rows} rows")


def round_trips(db, data, folder):
    parser = etree.XMLParser()
    parser.resolvers.add(LocalSchema())
    schema = etree.XMLSchema(etree.parse(data / "mpeg7/schema/mpeg7-v2.xsd", parser))
    count = db.export(folder / "mpeg7", "mpeg7")
    schema.validate(etree.parse(folder / "mpeg7"))
    print(f"MPEG-7 of {count} documents: {len(schema.error_log)} schema errors")
    for each in list(schema.error_log)[:5]:
        print("  ", each)

    def described(document):
        units = [replace(unit, step=None, imported=None) for unit in document.units]
        return document.kind, document.properties, document.segments, units, document.mappings

    back = imported(folder / "mpeg7")
    same = sum(described(back.get(each.uri)) == described(each) for each in db.documents())
    print(f"MPEG-7 gives back {same} of {count} documents")
    db.export(folder / "cgif", "cgif")
    back = imported(folder / "cgif")
    queries = [
        "SELECT [* ?a] RETURN uri, segment, ?a.type, ?a.name, ?a.text, ?a.box, ?a.start, ?a.end",
        "SELECT [* ?a]->(*)->[* ?b] RETURN uri, segment, ?a.type, ?b.type, ?b.text",
    ]
    for query in queries:
        old, new = answers(db, query), answers(back, query)
        print(f"CGIF gives back the same {len(old)} rows: {old == new}")


def peers(db, data, folder, python):
    db.export(folder / "coco", "coco")
    boxes = len(json.loads((folder / "coco").read_text())["annotations"])
    db.export(folder / "webvtt", "webvtt", uris=[data / "video" / VIDEOS[-1]])
    cues = (folder / "webvtt").read_text().count("-->")
    shots = "SELECT [Shot] WHERE doc.name IN ('news.mp4', 'ngc.mp4') ORDER BY end"
    results = {"edl": db.execute(shots), "xml": db.execute("SELECT [Shot] ORDER BY start")}
    for name, result in results.items():
        result.export(folder / f"cut.{name}")
    found = json.loads(subprocess.check_output([python, "-c", PEER, folder, str(30000 / 1001)]))
    print(f"pycocotools reads {found['boxes']} of {boxes} boxes")
    print(f"webvtt-py reads {found['cues']} of {cues} cues")
    for name, result in results.items():
        errors = [
            max(abs(row.start - start), abs(row.end - end))
            for row, (clip, start, end) in zip(result.rows, found[name], strict=True)
            if clip == Path(row.uri).name
        ]
        print(
            f"OpenTimelineIO reads {len(errors)} of {result.rowcount} cuts of the {name}, "
            f"at most {max(errors) * 1000:.1f} ms from their rows"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python")
    args = parser.parse_args()
    same_labels(args.data)
    db = mddb.connect(":memory:")
    db.ingest([args.data / "video" / each for each in VIDEOS], steps=["structure"])
    report = db.import_files(*(args.data / each for each in SETS.split()))
    print(f"{report.documents} documents imported, {len(report.failures)} failures")
    print(*report.failures[:5], sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        round_trips(db, args.data, Path(folder))
        if args.peer_python:
            peers(db, args.data, Path(folder), args.peer_python)


if __name__ == "__main__":
    main()
