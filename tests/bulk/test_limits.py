"""Past each stated limit comes a clear refusal, in a process with little memory and CPU time."""

import json
import os
import re
import struct
import subprocess
import sys
import zlib

import pytest
from footage import corners, write_video
from hazards import picture
from printing import pdf, report

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")

PROGRAM = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pathlib import Path
import mddb

def said(db, how, path):
    try:
        if how == "ingest":
            report = db.ingest(path, steps=["structure"])  # Its worker inherits the caps.
            return [each[1] for each in (*report.failures, *report.notes)]
        if how == "import":
            return db.import_files(path).failures
        db.execute(Path(path).read_text())
    except mddb.MddbError as error:
        return [str(error)]

with mddb.connect(":memory:") as db:
    answers = {Path(path).name: said(db, how, path) for how, path in json.loads(sys.argv[1])}
    db.execute('INSERT DOCUMENT "it goes on"')
print(json.dumps(answers))
"""


def holding(content, size=None):
    """A maker of a file, padded with a hole where it has a `size`."""

    def make(path):
        data = content() if callable(content) else content
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        os.truncate(path, size or path.stat().st_size)

    return make


def vast_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    parts = header, b"IDAT" + zlib.compress(bytes(90_001)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def many_pages():
    return pdf(report()).replace(b"/Count 2/Kids[", b"/Count 20001/Kids[" + b"4 0 R " * 19_999)


def vast_photo(path):
    os.truncate(picture(path), 10**12 + 1)


def vast_subtitles(path):
    write_video(path, [corners()] * 2)
    holding("1\n", 100_000_001)(path.with_suffix(".srt"))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
BOMB = f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{LAUGHS}]><annotation>&e10;</annotation>'
VAST_FRAME = "YUV4MPEG2 W16000 H16000 F25:1\nFRAME\n"
DEEP = "[" * 100_000 + "]" * 100_000
CASES = {
    "pixels.png": ("ingest", holding(vast_png), "limit is 500,000,000"),
    "frames.y4m": ("ingest", holding(VAST_FRAME, 10**9), "limit is 134,217,728"),
    "pages.pdf": ("ingest", holding(many_pages), "20,001 pages, and the limit is 20,000"),
    "size.bmp": ("ingest", vast_photo, "the limit is 1,000,000,000,000"),
    "subtitled.mp4": ("ingest", vast_subtitles, "larger than 100 MB"),
    "size.html": ("ingest", holding("<p>", 200_000_001), "larger than 200 MB"),
    "elements.xml": ("ingest", holding(f"<a>{'<b/>' * 2_002_000}</a>"), "2,000,000 elements"),
    "nesting.html": ("ingest", holding("<b>" * 10**6), "nested more than 10,000 deep"),
    "nesting.xml": ("ingest", holding("<b>" * 10**6), "deep|depth"),
    "entities.xml": ("ingest", holding(BOMB), "entit"),
    "size.json": ("import", holding('{"images": [', 2**30 + 1), "larger than 1 GiB"),
    "nesting.json": ("import", holding(f'{{"images": {DEEP}}}'), "nested too deeply"),
    "nesting.jsonl": ("import", holding(f'{{"uri": "a", "properties": {{"b": {DEEP}}}}}'), "deep"),
    "nesting.cgif": ("import", holding("[Cat " * 10**6), "nested more than 100 deep"),
    "nesting.voc": ("import", holding("<annotation>" * 10**6), "nested more than 256 deep"),
    "entities.voc": ("import", holding(BOMB), "entit"),
    "length.query": ("run", holding(f"SELECT * WHERE uri = '{'x' * 10**7}'"), "1,000,000 char"),
    "nodes.query": ("run", holding("SELECT " + "[Dog], " * 1000 + "[Cat]"), "at most 64 nodes"),
    "nesting.query": ("run", holding("SELECT * WHERE " + "NOT " * 10**4 + "TRUE"), "too deeply"),
    "tree.query": ("run", holding(f"SELECT * WHERE TREE({{{'a PARENT ' * 99}a}})"), "32"),
    "words.query": (
        "run",
        holding(f'SELECT [* ~ "{" ".join(f"w{n}" for n in range(10**4))}"]'),
        "64",
    ),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (_, make, _) in CASES.items():
        make(folder / name)
    jobs = json.dumps([(how, str(folder / name)) for name, (how, _, _) in CASES.items()])
    # Each thread of a library reserves memory, which would make the cap depend on the machine.
    variables = {**os.environ, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", PROGRAM, jobs]
    try:
        return json.loads(subprocess.check_output(command, env=variables))
    finally:
        for each in folder.iterdir():
            each.unlink()


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_names_its_limit(answers, name):
    (message,) = answers[name]
    assert re.search(CASES[name][2], message)
