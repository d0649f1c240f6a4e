import gzip
import json
import random
import subprocess
import sys

import annotated as files
import pytest
from footage import tone, write_sound
from hazards import mutated, picture

import mddb

BOXES = "SELECT [Person ?p]->(left_of)->[Vehicle ?v] RETURN ?p.box, ?v.box"


@pytest.mark.parametrize("name", ["COCO", "VOC", "CVAT", "BOX_TABLE", "LABEL_STUDIO"])
def test_the_same_labels_give_the_same_answers(load, ask, name):
    load(getattr(files, name))
    ((person, vehicle),) = ask(BOXES)
    assert [*person, *vehicle] == pytest.approx([0.1, 0.1, 0.3, 0.9, 0.5, 0.4, 0.9, 0.8], abs=1e-5)


def test_files_of_the_same_labels_describe_each_thing_once(load, ask):
    for name in "COCO", "VOC", "CVAT", "COCO":
        load(getattr(files, name), name)
    assert ask("SELECT [Person ?p] RETURN uri, count(?p)") == [("street.png", 1)]


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(files.COCO.encode(), mtime=0),
        files.COCO.encode("utf-16"),
        files.COCO.encode("utf-8-sig"),
        files.VOC.encode("utf-16"),
        b'\r\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- caf\xe9 -->' + files.VOC.encode(),
    ],
    ids=range(5),
)
def test_packing_and_encodings(load, ask, content):
    load(content)
    assert len(ask(BOXES)) == 1


def test_what_is_left_out_is_reported(load):
    assert '"info" (1)' in load(files.COCO).notes[-1]
    assert "<segmented> in <annotation> (1)" in load(files.VOC).notes[-1]
    assert "<VisualDescriptor> in <VideoSegment> (1)" in load(files.MPEG7).notes[-1]
    assert "negated graphs (1)" in load(files.CGIF).notes[-1]
    assert "SPKR-INFO (1)" in load(files.RTTM).notes[-1]


def test_a_bad_record_fails_alone(load, ask):
    coco = json.loads(files.COCO)
    coco["annotations"][1]["bbox"] = [900, 900, 5, 5]
    (failure,) = load(json.dumps(coco), ok=False).failures
    assert "annotations[1]: its box lies outside the picture of 200 x 100" in failure
    assert ask("SELECT [* ?x] RETURN ?x.type") == [("Person",)]


def test_coco_captions_and_supercategories(load, ask):
    coco = json.loads(files.COCO)
    coco["categories"] = [
        {"id": 0, "name": "cup", "supercategory": "kitchen"},
        {"id": 1, "name": "pug", "supercategory": "dog"},
    ]
    coco["annotations"].append({"id": 9, "image_id": 7, "caption": "A quiet street"})
    load(json.dumps(coco))
    assert ask('SELECT [Animal ?a], [Description ~ "quiet"] RETURN ?a.type') == [("pug",)]
    assert ask("SELECT [Scene]") == []


def test_label_studio_answers_and_relations(load, ask):
    load(files.LABEL_STUDIO)
    query = "SELECT [Person ?p]->(owns)->[motorbike] RETURN ?p.choices, doc.rating, doc.city"
    assert ask(query) == [("walking", 4, "Graz")]


def test_label_studio_turns_a_rectangle_about_its_corner_in_pixels(load, ask):
    turned = files.result("a", "r", x=50, y=0, width=20, height=20, rotation=90, labels=["Car"])
    load(files.task({"image": "a.png"}, turned | {"original_width": 200, "original_height": 100}))
    assert ask("SELECT [Car ?c] RETURN ?c.box")[0][0] == pytest.approx([0.4, 0, 0.5, 0.4], abs=1e-5)


def test_label_studio_video_and_sound(load, ask):
    frames = [
        {"frame": frame, "time": frame / 10, "x": 0, "y": 0, "width": 9, "height": 9, "enabled": on}
        for frame, on in [(11, True), (20, False), (41, True)]
    ]
    track = files.result("a", "videorectangle", sequence=frames, labels=["Cat"], framesCount=50)
    load(files.task({"video": "v.mp4"}, track))
    assert sorted(ask("SELECT [Cat] RETURN start, end")) == [(1, 2), (4, 5)]
    turn = files.result("a", "labels", start=1, end=2, labels=["Ann"])
    words = files.result("a", "textarea", start=1, end=2, text=["hello"])
    load(files.task({"audio": "a.wav"}, turn, words), "other")
    assert ask('SELECT [Person: "Ann"]->(says)->[Speech ~ "hello"] RETURN start') == [(1,)]


def test_cvat_tracks_need_a_frame_rate_and_move_between_keyframes(load, ask):
    assert "frame rate of clip.mp4 is not known" in load(files.CVAT_VIDEO, ok=False).failures[0]
    load("file,fps\nclip.mp4,10\n", "rates")
    load(files.CVAT_VIDEO)
    assert ask("SELECT [Dog ?d]->(right_of)->[Bench] RETURN start, end, ?d.age") == [(1.2, 3, 3)]


def test_visual_genome(load, ask):
    assert "size is unknown" in load(files.GENOME).notes[0]
    query = (
        'SELECT [Person]->(wears)->[hat ?h], [Description ~ "tall"] RETURN ?h.attributes, ?h.box'
    )
    assert ask(query)[0][0] == "red"
    load(json.dumps([{"image_id": 5, "url": "u", "width": 200, "height": 400}]), "sizes")
    load(files.GENOME)
    assert ask(query)[0][1] == pytest.approx([0.15, 0.025, 0.35, 0.1], abs=1e-5)


def test_rttm(load, ask):
    load(files.RTTM)
    found = ask("SELECT [Person ?p]->(says)->[Speech] RETURN ?p.name, start, end ORDER BY start")
    assert found == [("ann", 0.5, 1.75), ("bob", 2, 3)]


def test_elan_gives_times_to_dependent_tiers(load, ask):
    load(files.ELAN)
    assert ask('SELECT [Person: "zoe"]->(says)->[Speech] RETURN start, end') == [(1, 3)]
    found = ask("SELECT [Annotation ?a] RETURN ?a.text, start, end ORDER BY end, start")
    assert found == [("good", 1, 2), ("morn", 2, 2.5), ("morning", 2, 3), ("ing", 2.5, 3)]


@pytest.mark.parametrize(
    "text",
    [
        files.CGIF,
        '(Agnt ?x John) [Go *x] [Person John] [*y] (Bus ?y) (Inst ?x ?y) (Dest ?x "New York")'
        '(City "New York") [If: [Dog] [Then: [Cat]]]',
    ],
    ids=["extended", "core"],
)
def test_cgif(load, ask, text):
    load(text)
    query = """SELECT [Go ?g]->(Agnt)->[Person: "John"], [?g]->(Inst)->[Bus],
        [?g]->(Dest)->[City ?c] RETURN ?c.name"""
    assert ask(query) == [("New York",)]
    assert ask("SELECT [Animal]") == []


@pytest.mark.parametrize("year", ["2001", "2004"])
def test_mpeg7(load, ask, year):
    load(files.MPEG7.replace("schema:2001", f"schema:{year}"))
    assert ask('SELECT [Keyword: "start"] RETURN segment, start, end') == [("one", 0.2, 1.4)]
    found = ask('SELECT [Person: "Ann" ?p]->(left_of)->[Text ~ "finish"] RETURN start, end, ?p.box')
    assert found == [(2, 4, pytest.approx([0.1, 0.1, 0.3, 0.9], abs=1e-5))]
    assert ask("SELECT [Person]->(agentOf >= 0.5)->[Event ?e] RETURN ?e.name") == [("Race",)]
    assert ask("SELECT [Person]->(agentOf >= 0.6)->[Event]") == []


@pytest.mark.parametrize(
    "content",
    [
        files.TABLE,
        files.TABLE.replace("\n", "\r\n").encode("cp1252"),
        files.TABLE.replace(",", "\t").encode("utf-16"),
        "sep=;\nMy songs;;\n\n" + files.TABLE.replace(",", ";").replace("4.5", "4,5") + ";;;;\n",
        files.TABLE.replace("1999", '"1,999"').replace("songs/", "songs\\").replace("file", "Song"),
        files.TABLE.replace("é", "e\u0301").replace(",3,", ",#N/A,") + "Total,,3199,7.5,\n",
        files.TABLE.replace(",", ";").replace("4.5", "4,5").replace("1999", "1.999"),
    ],
    ids=range(7),
)
def test_tables_as_spreadsheets_save_them(db, load, content):
    load(content)
    wanted = {"genre": "Café", "year_made": 1999, "rating": 4.5, "code": "007"}
    assert [each.properties for each in db.documents()][:-1] == [wanted]


def test_tables_of_moments(load, ask):
    load("file,start,end,label,speaker,text\na.mp4,0:01.5,0:03,Goal,,\na.mp4,4,5,,Ann,hello\n")
    assert ask("SELECT [Goal] RETURN start, end") == [(1.5, 3)]
    assert ask('SELECT [Person ?p]->(says)->[Speech ~ "hello"] RETURN ?p.name') == [("Ann",)]


def test_a_catalogue_keeps_its_numbers_dates_and_subjects(db, load):
    report = load(
        "Accession No.,file,made,seen,subject,subject,price,height\n"
        "1987.10,a.jpg,1/31/1987,1/2/2020,boats,sea,$5,１.５\n"
        "1987.1,b.jpg,2/3/1990,3/4/2020,,people,$7.50,2\n"
    )
    assert [list(each.properties.values()) for each in db.documents()] == [
        ["1987.10", "1987-01-31", "1/2/2020", ["boats", "sea"], "$5", 1.5],
        ["1987.1", "1990-02-03", "3/4/2020", ["people"], "$7.50", 2],
    ]
    assert "day or month" in report.notes[0] and '"$5" is not a number' in report.notes[1]
    assert "counts of days" in load("file,Date Made\nc.jpg,43861\n").notes[0]


@pytest.mark.parametrize(
    ("columns", "cells", "fps"),
    [
        ("start,duration", "60.06,2.002", 25),
        ("Start (ms),End (ms)", "60060,62062", 25),
        ("In,Out", "00:01:00:00,00:01:02:00", 30000 / 1001),
        ("In,Out", "00:01:00;02,00:01:02;02", 30000 / 1001),
    ],
)
def test_times_as_logs_give_them(load, ask, columns, cells, fps):
    load(f"file,fps\na.mp4,{fps}\n", "rates")
    load(f"file,label,{columns}\na.mp4,Goal,{cells}\n")
    assert ask("SELECT [Goal] RETURN start, end") == [(60.06, 62.062)]


def test_times_must_suit_the_ingested_file(db, load, ask, tmp_path):
    paths = write_sound(tmp_path / "a.wav", tone(2)), picture(tmp_path / "a.bmp")
    db.ingest(paths, steps=["structure"], jobs=0)
    (failure,) = load("file,start,end\na.wav,500,900\n", ok=False).failures
    assert "its times reach 500 s" in failure
    assert "past the end" in load("file,start,end\na.wav,0,1\na.wav,8,9\n").notes[0]
    load("file,start,end\na.bmp,1914,1918\n", "years")
    assert db.get(paths[1]).properties["start"] == 1914
    load("file,start,duration\na.wav,2020-01-31 10:00,2\n", "days")
    assert db.get(paths[0]).properties["start"] == "2020-01-31 10:00"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file;size\na.jpg;1,234\n", "may be a decimal or thousands"),
        (
            "file,genre\na.jpg,pop\na.jpg,rock\n",
            'line 3: an earlier row gives a.jpg another "genre"',
        ),
        ("file,title\na.jpg,one, two\n", "line 2: it has more cells"),
        ('file,title\na.jpg,"one\nb.jpg,two\n', "check its quotes"),
        ("file,label,x,y,w,h\na.jpg,dog,5,5,20,20\n", "size of a.jpg is not given"),
        ('[{"image_id": 1, "category_id": 2, "score": 1}]', "COCO results"),
        (files.COCO[:-9], "not one whole JSON value"),
        (files.COCO.replace("2020", "NaN"), "at 'NaN}"),
        ("file,название\na.jpg,Привет как дела\n".encode("cp1251"), "save it as UTF-8"),
        ("file,start,start,end\na.mp4,1,2,3\n", 'two columns "start"'),
        (files.VOC[:-9], "not well-formed XML"),
        ("[Cat: *x]\n(On ?x ?y)", "line 2: no concept has the label *y"),
        ("[" * 500 + "Cat", "nested"),
        (b"\x89PNG\r\n\x1a\n\0\0", "media is added with ingest"),
        (gzip.compress(files.VOC.encode())[:-20], "cannot read it"),
    ],
    ids=range(15),
)
def test_refusals_name_their_cause(load, content, cause):
    assert cause in load(content, ok=False).failures[0]


@pytest.mark.parametrize(
    ("start", "cause"), [('{"images": [', "it is larger"), ('{"uri": ', "a line is longer")]
)
def test_packing_does_not_hide_a_size_past_the_limit(load, monkeypatch, start, cause):
    for module in "source", "jsonl":
        monkeypatch.setattr(f"mddb.formats.{module}.MOST_BYTES", 2**21)
    packed = gzip.compress(start.encode() + b" " * 2**22)
    assert cause in load(packed, ok=False).failures[0]


def test_external_entities_are_never_loaded(db, load, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    (dtd := tmp_path / "outer.dtd").write_text('<!ENTITY e "hidden">')
    for doctype in f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"':
        text = f"<!DOCTYPE annotation {doctype}>" + files.VOC.replace("person", "&e;")
        assert "never loaded" in load(text, ok=False).failures[0]
    assert list(db.documents()) == []
    load('<!DOCTYPE annotation [<!ENTITY e "dog">]>' + files.VOC.replace("person", "&e;"))
    assert db.execute("SELECT [Dog]").rowcount == 1


def test_a_folder_imports_what_is_in_a_known_format(db, tmp_path):
    others = {".hidden": "<", "__MACOSX/a": "<", "raw": "(a\0\1\2"}
    for name, text in {"a/1": files.VOC, "2": files.RTTM, "notes": "hello", **others}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    report = db.import_files(tmp_path)
    assert (report.documents, report.failures) == (2, [])
    assert report.notes[0].endswith("files in no known format (2)")
    assert "No such file" in db.import_files(tmp_path / "missing").failures[0]


def test_jsonl_is_recognised_without_the_other_readers(tmp_path):
    (path := tmp_path / "dump").write_bytes(gzip.compress(b'oops\n{"kind": "x", "uri": "a"}\n'))
    program = (
        "import mddb, sys; report = mddb.connect(':memory:').import_files(sys.argv[1]);"
        "print(report.documents, len(report.failures),"
        " {'lxml', 'mddb.formats.coco'} & {*sys.modules})"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, path], text=True) == "1 1 set()\n"
    )


def test_a_format_of_one_s_own(db, load, ask, tmp_path):
    class Tags:
        name = "tags"

        def accepts(self, file):
            return file.head.startswith("#tags")

        def read(self, file):
            for line in file.text.splitlines()[1:]:
                uri, tag = line.split()
                unit = mddb.Unit("tags", "semantic", objects=(mddb.Object("t", tag),))
                yield mddb.Document(uri, units=(unit,))

        def write(self, output, vocabulary, documents):
            return output.write(" ".join(each.uri for each in documents).encode())

    db.register_format(Tags())
    load("#tags\na.jpg Dog")
    assert ask("SELECT [Animal] RETURN uri, doc.kind") == [("a.jpg", "image")]
    db.export(tmp_path / "out", "tags")
    assert (tmp_path / "out").read_text() == "a.jpg"
    with pytest.raises(mddb.MddbError, match="needs a name"):
        db.register_format(object())


def test_damaged_files_are_reported_and_leave_a_sound_database(db, load, tmp_path):
    load("file,fps\nclip.mp4,10\n", "rates")
    rng, folder = random.Random(7), tmp_path / "damaged"
    folder.mkdir()
    for name, text in vars(files).items():
        for at in range(40 if name.isupper() and isinstance(text, str) else 0):
            (folder / f"{name}{at}").write_text(mutated(text, rng), encoding="utf-8")
    report = db.import_files(folder)
    assert report.documents > 20
    assert len(report.failures) > 100
    for to in "jsonl", "mpeg7", "cgif", "coco", "graphml":
        assert db.export(tmp_path / to, to) > 0
    db.execute("DEFINE TYPE Puppy < Dog")
