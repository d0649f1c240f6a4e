import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pyarrow import parquet
from shelf import LEFT_OF

import mddb
from mddb.shell.examples import EXAMPLES
from mddb.shell.table import table

NAMES = f"{LEFT_OF} RETURN doc.name AS name ORDER BY name"
FOUND = ["new.mp4", "old.avi", "street.png"]


def test_the_demo_answers_its_questions(run):
    status, out, err = run("demo", "here")
    answers = {part.splitlines()[1]: part.splitlines()[4:] for part in out.split("\n-- ")[1:]}
    firsts = [lines[0].split()[0] for lines in answers.values()]
    assert firsts == ["cat.jpg", "coffee.jpg", "astronaut.jpg", "rainfall.pdf", "launch.mp4"]
    assert status == 0 and "7 files ingested" in err and "mddb serve" in err


def test_a_bad_file_is_named_and_the_rest_go_on(run, shelf_folder, tmp_path):
    (media := tmp_path / "media").mkdir()
    shutil.copy(shelf_folder / "media/street.png", media)
    (media / "bad\x1b[2J.jpg").write_bytes(b"\0nonsense")
    for name in "a.xyz", "b.XYZ", "c":
        (media / name).write_bytes(b"\0nonsense")
    status, out, err = run("ingest", "a.mddb", "media", "--steps", "structure")
    assert "nothing reads them: 2 .xyz, 1 without a suffix" in err
    assert (status, out) == (1, "")
    assert "bad\\x1b[2J.jpg: damaged" in err and "1 file ingested, 3 skipped, 1 failed" in err
    assert re.search(r"100%  (\d)/\1 files  .*(files/s|s/file)  .* left", err)
    status, _, err = run("ingest", "a.mddb", "--steps", "structure", "media/street.png")
    assert status == 0 and "0 files ingested, 1 unchanged" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "usage"),
        (("ingets", "a", "b"), "did you mean ingest"),
        (("query", "shelf.mddb"), "TEXT"),
        (("query", "shelf.mddb", "SHOW TYPES", "--format", "xls"), "xls"),
        (("query", "shelf.mddb", "SHOW TYPES", "-p", "x"), "NAME=VALUE"),
        (("ingest", "shelf.mddb", ".", "--jobs", "0"), "from 1"),
        (("ingest", "shelf.mddb", ".", "--steps", "object"), "did you mean objects"),
        (("export", "shelf.mddb", "--to", "jsnl"), "did you mean jsonl"),
        (("serve", "shelf.mddb", "--port", "99999"), "65535"),
    ],
)
def test_wrong_usage(run, shelf_path, words, message):
    status, out, err = run(*words)
    assert (status, out) == (2, "") and message in err
    assert not Path("ingets").exists()


def test_a_mistyped_database_is_not_made_by_reading_it(run):
    for words in (
        ("query", "SELECT [Dog]"),
        ("search", "a dog"),
        ("export", "--to=jsonl"),
        ("serve",),
    ):
        status, _, err = run(words[0], "typo.mddb", *words[1:])
        assert status == 1 and "there is no database" in err
    assert not Path("typo.mddb").exists()
    assert run("query", "new.mddb", "DEFINE TYPE Pup < Dog", "--format", "json") == (0, "[]\n", "")


def test_each_format_gives_the_same_rows(run, shelf_path):
    def out(format):
        status, text, err = run("query", shelf_path, NAMES, "--format", format)
        assert (status, err) == (0, "")
        return text

    rows = [{"name": each} for each in FOUND]
    assert json.loads(out("json")) == rows == list(map(json.loads, out("jsonl").splitlines()))
    assert list(csv.DictReader(out("csv").splitlines())) == rows
    assert out("table").split() == ["name", "-" * 10, *FOUND]
    assert out("record").splitlines()[:2] == ["-- 1", "name  new.mp4"]
    assert run("query", shelf_path, NAMES, "-o", "rows.parquet")[:2] == (0, "")
    assert parquet.read_table("rows.parquet").to_pylist() == rows


def test_an_error_points_at_its_place(run, shelf_path):
    status, out, err = run("query", shelf_path, "SELECT [Persn]")
    assert (status, out) == (1, "")
    assert err.splitlines()[1:] == ["  SELECT [Persn]", "          ^^^^^", "did you mean Person?"]


def test_parameters_are_json_or_else_text(run, shelf_path):
    query = "SELECT [$what] RETURN doc.name LIMIT $n"
    out = run("query", shelf_path, query, "-p", "what=Car", "-p", "n=2", "--format=json").out
    assert len(json.loads(out)) == 2


def test_search_says_what_it_ran_on_stderr(run, shelf_path):
    status, out, err = run("search", shelf_path, "a", "person left of a car", "--format", "json")
    assert (status, len(json.loads(out))) == (0, 3) and LEFT_OF in err


def test_export_then_import_gives_the_same_answers(run, shelf_path):
    Path("all.jsonl").write_text(run("export", shelf_path, "--to", "jsonl").out + "{oops\n")
    status, out, err = run("import", "copy.mddb", "all.jsonl")
    assert (status, out) == (1, "") and "6 documents imported" in err and "all.jsonl, line" in err
    assert run("query", "copy.mddb", LEFT_OF).out == run("query", shelf_path, LEFT_OF).out


def test_stored_text_cannot_command_the_terminal(run, shelf_path):
    out = run(shelf_path, stdin="SELECT [Dog];\n.show\n.mode record\nSELECT [Dog];").out
    assert out.count("\\x1b[2J") == 3 and "\x1b" not in out and "\x07" not in out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_script_as_editors_save_it(run, encoding, end):
    lines = [
        ".mode jsonl",
        "-- é; a comment",
        'INSERT DOCUMENT "é;',
        '.quit";',
        "SELECT * RETURN uri",
    ]
    status, out, _ = run(":memory:", stdin=end.join(lines).encode(encoding))
    assert (status, json.loads(out.splitlines()[-1])) == (0, {"uri": "é;\n.quit"})


def test_a_script_in_another_encoding_is_refused(run):
    status, _, err = run(":memory:", stdin='SHOW NEAR;\nSELECT [* ~ "é"]'.encode("cp1252"))
    assert status == 1 and "line 2 of the input is not UTF-8" in err


def test_a_script_stops_at_its_first_error_and_names_the_line(run):
    Path("s.mddb-script").write_text(
        ".mode csv\nSHOW NEAR;\n.timer off\nSELECT [Dgo];\nSHOW COUNTS;"
    )
    status, out, err = run(":memory:", stdin=".read s.mddb-script\nSHOW COUNTS;")
    assert (status, out.split()[0], "documents" in out) == (1, "near", False)
    assert "on line 4" in err


def test_a_transaction_left_open_fails_and_keeps_nothing(run):
    status, _, err = run("a.mddb", stdin='BEGIN; INSERT DOCUMENT "a";')
    assert status == 1 and "no COMMIT" in err
    assert run("query", "a.mddb", "SELECT *", "--format=json").out == "[]\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (".mdoe csv", "did you mean .mode"),
        (".mode xls", "usage: .mode"),
        (".read", "usage: .read"),
        (".read nothing", "No such file"),
        (".read loop", "reads itself"),
        (".show", "no result yet"),
        ("SELECT [Car];\n.save", "usage: .save"),
        ("SELECT [Car];\n.show 4", "there is no row 4"),
        ("SHOW COUNTS;\n.show", "RETURN uri"),
        (".timeout soon", "number of seconds"),
        (".ingest 'a", "never closed"),
    ],
)
def test_a_wrong_command_says_what_is_wrong(run, shelf_path, script, message):
    Path("loop").write_text(".read loop")
    status, _, err = run(shelf_path, stdin=script)
    assert status == 1 and message in err


def test_commands_in_a_script(run, shelf_path):
    script = ".param what Car\nSELECT [$what];\n.save 'my rows.json'\n.param\n.quit\nnonsense;"
    status, out, _ = run(shelf_path, stdin=script)
    assert status == 0 and out.endswith('$what = "Car"\n')
    assert len(json.loads(Path("my rows.json").read_text())) == 3


def test_the_examples_run_on_any_database(run, shelf_path):
    for each in ":memory:", shelf_path:
        status, out, _ = run(each, stdin=f".help\n.example 1-{len(EXAMPLES)}")
        assert status == 0 and all(query in out for query in EXAMPLES.values())
    assert "good morning to you" in out


def test_a_table_fits_and_stays_aligned():
    rows = [
        ("/a/long/way/to/a/film.mp4", 62.5, "猫 cat"),
        ("b.jpg", None, "one two three four five"),
    ]
    assert list(table(mddb.Result(("uri", "start", "text"), rows), 36)) == [
        "uri           start  text",
        "----------  -------  ---------------",
        "…/film.mp4  1:02.50  猫 cat",
        "b.jpg                one two three",
        "                     four five",
    ]
    lines = table(mddb.Result(("a", "b"), [("猫猫", 1), ("e\u0301", 22)]))
    assert list(lines)[2:] == ["猫猫   1", "e\u0301     22"]


def test_the_program_starts_without_the_engine():
    code = "import sys, mddb.shell.cli; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_query_loads_nothing_heavy_and_a_closed_pipe_is_no_error(shelf_path):
    code = (
        "import os, sys; from mddb.shell.cli import main; ends = os.pipe(); os.close(ends[0]);"
        "os.dup2(ends[1], 1); status = main(); print(status, *sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-c", code, "query", shelf_path, LEFT_OF]
    status, *modules = subprocess.run(command, capture_output=True, text=True).stderr.split()
    heavy = {"numpy", "pandas", "pyarrow", "PIL", "av", "prompt_toolkit", "starlette", "networkx"}
    assert status == "141" and "duckdb" in modules and heavy.isdisjoint(modules)


@pytest.mark.parametrize("options", [("-o", "rows.docx"), ("--format", "clips")])
def test_wrong_usage_is_refused_before_any_change(run, options):
    assert run("query", "a.mddb", 'INSERT DOCUMENT "a"', *options).status == 2
    assert run("query", "a.mddb", 'INSERT DOCUMENT "a"').status == 0


@pytest.mark.parametrize(
    "rest",
    [
        "\n.save rows.docx",
        ".mode csv\nSELECT [Nothing];",
        "INSERT [Dog ?d] INTO DOCUMENT 'a';\nUPDATE (SELECT [Dog ?d])\nSET ?d.confidence = 2;",
        "SHOW COUNTS;\nSELECT ];",
    ],
)
def test_a_script_names_the_line_of_any_error(run, rest):
    status, _, err = run(":memory:", stdin=f"INSERT DOCUMENT 'a';\n.timer off\n{rest}")
    assert status == 1 and re.findall(r"line \d+", err) == ["line 4"]
