"""Our parsers on mangled text. `MDDB_SEEDS=5000` in the environment makes the search longer."""

import os
import random

import pytest
from footage import tone, write_sound
from hazards import mutated

import mddb
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.validation import normalised, validate

ROUNDS = int(os.environ.get("MDDB_SEEDS", 100))
TEXTS = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n<i>Hi</i> &amp; {\\an8}bye\n\n"
    "2\n0:03 --> 0:04\nbye\nnow\n",
    "a.vtt": "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:1\n<v Ann>Hi<00:01.500> &#65;\n",
    "a.en.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\nIt is &#{'9' * 5000}; or so\n",
    "a.ass": "[V4+ Styles]\nFormat: Name, Fontname\nStyle: a,b\n[Events]\nFormat: Layer, Start\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,Default,Ann,0,0,0,,{\\p0\\i1}Hi\\Nthere{\\rAlt}\n",
    "a.html": '<meta charset="utf-8"><base href="b/"><title>T</title><table><tr><td hidden>a<p>b'
    '<img srcset="a.png 2x" src="data:image/png;base64,AAAA"><svg:a x:y="1">&#65;</table>',
    "a.xml": '<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE a [<!ENTITY e "x">]>'
    '<a xmlns:n="urn:n"><n:b n:c="1">&e;<![CDATA[d]]></n:b><image href="a.png"/></a>',
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_mangled_file_gives_a_valid_document_or_our_error(tmp_path, name):
    rng, path, outcomes = random.Random(0), tmp_path / name, set()
    read = path if name.endswith("ml") else write_sound(tmp_path / "a.wav", tone(0.1))
    for _ in range(ROUNDS):
        path.write_text(mutated(TEXTS[name], rng), "utf-8")
        try:
            document = StructureStep().run(FileSource(read), mddb.Document("a"))
        except mddb.errors.MediaError:
            assert read == path  # Subtitles never cost their recording.
        else:
            validate(normalised(document))
            outcomes.add(repr(document))
    assert len(outcomes) > 5


@pytest.mark.parametrize("to", ["jsonl", "mpeg7", "cgif"])
def test_a_mangled_export_is_reported_and_leaves_a_sound_database(tmp_path, to):
    dog = {"id": "a", "type": "Puppy", "name": "Rex", "track": [[1, 0, 0, 1, 1]], "end": 2}
    cat = {"id": "b", "type": "Cat", "colors": {"red": 50}, "properties": {"age": 3}}
    chase = {"type": "chases", "from": ["a"], "to": ["b"], "degree": 0.5}
    unit = {"id": "u", "layer": "semantic", "objects": [dog, cat], "relations": [chase]}
    parts = {"segments": [{"id": "s", "start": 1, "end": 2}], "units": [{**unit, "segment": "s"}]}
    rng, folder = random.Random(0), tmp_path / "mangled"
    folder.mkdir()
    with mddb.connect(":memory:") as db:
        db.execute("DEFINE TYPE Puppy < Dog")
        db.add({"uri": "film", "kind": "video", "tree": [{"tag": "p", "text": "a"}], **parts})
        db.export(path := tmp_path / "whole", to)
        for at in range(ROUNDS // 2):
            text = mutated(path.read_text(), rng).replace("film", f"film{at}")
            (folder / f"{at}.{to}").write_text(text, "utf-8")
        report = db.import_files(folder)
        assert (report.documents > 0, len(report.failures) > 0, db.check()) == (True, True, [])
