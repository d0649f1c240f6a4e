import io
import json
import re
from pathlib import Path

import annotated as files
import networkx as nx
import pytest
from lxml import etree
from msgspec.structs import replace

import mddb
from mddb.perception.subtitles import read_subtitles

ODD = 'é "x" */ <&> \\ ]\x01'
QUERIES = [
    'SELECT [Man: "Bill Clinton"]->(covers)->[Flag {red, striped}]',
    'SELECT [Person]->(says)->[Speech ~ "iraq"]',
    "SELECT [Cat]->(left_of)->[Bench]",
    "SELECT [Swatch]->(similar >= 0.7)->[Swatch]",
    "SELECT [Person]->(handles)->[Dog] WHERE doc.year = 1998",
    "SELECT [Award]",
]


@pytest.fixture
def full(db):
    assert db.import_files(Path(__file__).parents[1] / "language/cases/documents.jsonl").ok
    objects = [
        {"id": ODD, "type": ODD, "name": ODD, "text": ODD, "properties": {ODD: [1, ODD]}},
        {"id": "b", "type": "Dog", "box": [0.1, 0.2, 1 / 3, 0.5], "confidence": 0.5},
    ]
    relations = [{"type": "a:b/" + ODD, "from": [ODD], "to": ["b"]}]
    unit = {"id": "u", "layer": "semantic", "objects": objects, "relations": relations}
    size = {"width": 300, "height": 200}
    db.add({"uri": "/a b/50%.jpg", "kind": "image", "properties": size, "units": [unit]})
    return db


def again(db, to, tmp_path):
    db.export(tmp_path / "out", to)
    other = mddb.connect(":memory:")
    assert other.import_files(tmp_path / "out").failures == []
    return other


def answers(db, query):
    return sorted(map(tuple, db.execute(f"{query} RETURN uri, segment, start, end")))


def test_mpeg7_comes_back_whole(full, tmp_path):
    with again(full, "mpeg7", tmp_path) as other:
        for old, new in zip(full.documents(), other.documents(), strict=True):
            assert replace(new, units=tuple(replace(u, imported=None) for u in new.units)) == old
        assert answers(other, QUERIES[-1])


def test_mpeg7_says_the_same_in_the_standard_s_own_terms(db, load, tmp_path):
    load(files.COCO)
    load(files.MPEG7, "film")
    db.export(output := io.BytesIO(), "mpeg7")
    (tmp_path / "plain").write_bytes(re.sub(rb"urn:mddb:", b"urn:other:", output.getvalue()))
    with mddb.connect(":memory:") as other:
        assert other.import_files(tmp_path / "plain").failures == []
        query = "SELECT [Person ?p]->(left_of)->[* ?x] RETURN start, end, ?p.box, ?x.box"
        assert sorted(map(repr, other.execute(query))) == sorted(map(repr, db.execute(query)))
        assert other.execute("SELECT [Event]->(agent)->[Person]").rowcount == 1


def test_cgif_gives_the_same_answers(full, tmp_path):
    with again(full, "cgif", tmp_path) as other:
        for query in QUERIES:
            assert answers(other, query) == answers(full, query) != []
        old, new = (each.get("/a b/50%.jpg").units[0] for each in (full, other))
        assert (old.objects, old.relations) == (new.objects, new.relations)


def test_coco_has_pixels_and_comes_back(full, tmp_path):
    with again(full, "coco", tmp_path) as other:
        ((dog,),) = [unit.objects for unit in other.get("/a b/50%.jpg").units]
    assert (dog.type, dog.confidence, dog.box) == (
        "Dog",
        0.5,
        pytest.approx((0.1, 0.2, 1 / 3, 0.5)),
    )
    assert json.loads((tmp_path / "out").read_text())["annotations"][0]["bbox"] == [30, 40, 70, 60]


def test_graphml_opens_in_networkx(full, tmp_path):
    assert full.export(tmp_path / "out", "graphml") == 5
    graph = nx.read_graphml(tmp_path / "out")
    edges = [(graph.nodes[a], data, graph.nodes[b]) for a, b, data in graph.edges(data=True)]
    ((man, _, flag),) = [each for each in edges if each[1]["type"] == "covers"]
    assert (man["name"], man["x0"], man["end"], flag["type"]) == ("Bill Clinton", 0.3, 5, "Flag")


def test_webvtt_reads_back_as_subtitles(full, load, tmp_path):
    load('file,start,end,speaker,text\nb.wav,3661.5,3662,A>B,"1 < 2 -->\n\nx & y"\n')
    with pytest.raises(mddb.MddbError, match="write to a folder"):
        full.export(tmp_path / "all.vtt", "webvtt")
    assert not (tmp_path / "all.vtt").exists()
    assert full.export(f"{tmp_path}/new/", "webvtt") == 2
    first = read_subtitles(tmp_path / "new/broadcast.vtt")[0]
    assert (first.start, first.end, first.speaker) == (1, 4, "Bill Clinton")
    full.export(output := io.BytesIO(), "webvtt", uris=["b.wav"])
    cue = b"01:01:01.500 --> 01:01:02.000\n<v A&gt;B>1 &lt; 2 --&gt;\nx &amp; y\n"
    assert output.getvalue() == b"WEBVTT\n\n" + cue


def test_doubtful_objects_are_not_exported_as_facts(db):
    ghost = {"id": "g", "type": "Ghost", "box": [0, 0, 1, 1], "doubtful": True}
    unit = {"id": "u", "layer": "semantic", "objects": [ghost]}
    db.add({"uri": "a", "kind": "image", "properties": {"width": 9, "height": 9}, "units": [unit]})
    for to in "mpeg7", "cgif", "coco", "graphml":
        assert db.export(output := io.BytesIO(), to) == 1
        assert b"Ghost" not in output.getvalue()


def test_an_empty_database_and_wrong_requests(db, tmp_path):
    for to in "mpeg7", "graphml":
        db.export(tmp_path / to, to)
        assert len(etree.parse(tmp_path / to).getroot())
    with pytest.raises(mddb.MddbError, match="did you mean mpeg7"):
        db.export(tmp_path / "x", "mpeg-7")
    with pytest.raises(mddb.MddbError, match="no document"):
        db.export(tmp_path / "x", uris=["a"])


def test_documents_are_chosen_by_any_path_and_namesakes_get_a_file_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to("b")
    with mddb.connect(":memory:") as db:
        db.add(*(mddb.Document(f"{tmp_path}/{each}/index.html") for each in ("a", "link", "c")))
        assert db.export("out/", uris=["a/index.html", "./a/index.html", "link/index.html"]) == 2
        with pytest.raises(mddb.MddbError, match="no document"):
            db.export("out/", uris=["\udcff"])
    assert {each.name for each in (tmp_path / "out").iterdir()} == {"index.jsonl", "index-2.jsonl"}
