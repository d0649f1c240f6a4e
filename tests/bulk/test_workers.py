import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hazards import Seer, is_running, picture, until

import mddb
from mddb.shell.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they read /proc")


def causes(report):
    return {Path(path).stem: cause for path, cause in report.failures}


def script(tmp_path, text):
    (tmp_path / "script.py").write_text(text)
    variables = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, "script.py"], cwd=tmp_path, env=variables, stdout=subprocess.PIPE
    )


def test_workers_and_their_steps_last_from_one_ingest_to_the_next(db, media, seer):
    for seed in range(3):
        assert db.ingest(picture(media / f"{seed}.bmp", seed), jobs=1).ingested == 1
    assert [run[3] for run in seer.runs()] == [1, 2, 3]
    assert {run[2] for run in seer.runs()} == {os.getpid()}


def test_a_crash_costs_one_step_of_one_file_and_waits_for_a_retry(db, media, seer, tmp_path):
    db.register_step(later := Seer(tmp_path, "later"))
    paths = [picture(media / f"{name}.bmp", seed) for seed, name in enumerate(["crash", "z"])]
    seer.armed.touch()
    report = db.ingest(media, jobs=1)
    cause = "the step seer crashed (Segmentation fault)"
    assert (report.ingested, causes(report)) == (2, {"crash": cause})
    assert [db.get(each).origin.pending for each in paths] == [("seer",), ()]
    assert later.seen() == ["crash", "z"]
    assert [row[:3] for row in db.execute("SHOW FAILURES")] == [(str(paths[0]), "seer", cause)]

    seer.armed.unlink()
    seer.log.unlink()
    report = db.ingest(media, jobs=1)
    assert "not tried again" in causes(report)["crash"]
    assert (report.unchanged, seer.seen()) == (1, [])
    report = db.ingest(media, retry=True, jobs=1)
    assert (report.ingested, report.ok, seer.seen()) == (1, True, ["crash"])
    assert db.execute("SHOW FAILURES").fetchall() == []


def test_a_reader_that_hangs_or_dies_costs_its_file_alone(db, media, seer):
    structure = db._steps["structure"]

    class Fragile(Seer):
        needs = ()

        def accepts(self, document):
            return True

        def run(self, source, document):
            self._misbehave(source)
            return structure.run(source, document)

    db._steps = {"structure": Fragile(media, "structure")}
    for seed, name in enumerate(["exit", "good", "hang"]):
        picture(media / f"{name}.bmp", seed)
    report = db.ingest(media / "exit.bmp", jobs=1)
    assert causes(report) == {"exit": "reading it crashed (exit status 3)"}
    assert db.ingest(media / "good.bmp", jobs=1).ok
    report = db.ingest(media, jobs=1, timeout=1)
    assert causes(report)["hang"] == "reading it made no progress for 1 seconds, and was stopped"
    assert (report.unchanged, report.skipped, len(report.failures)) == (1, 0, 2)
    (media / "hang.bmp").rename(media / "calm.bmp")
    assert db.ingest(media, jobs=1).ingested == 1
    assert [Path(row[0]).stem for row in db.execute("SHOW FAILURES")] == ["exit"]


def test_an_interrupt_ends_the_workers_and_the_next_ingest_goes_on(db, media, seer):
    paths = [picture(media / f"{name}.bmp", seed) for seed, name in enumerate(["a", "wait", "z"])]
    seer.armed.touch()
    ticks = iter(range(3))

    def interrupt(progress):
        if "wait" in seer.seen() and next(ticks, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        db.ingest(media, jobs=1, progress=interrupt)
    assert not is_running(seer.runs()[-1][1])
    assert [db.get(each).origin.pending for each in paths[:2]] == [(), ("seer",)]
    seer.armed.unlink()
    report = db.ingest(media, jobs=1)
    assert (report.ingested, report.unchanged, seer.seen()) == (2, 1, ["a", "wait", "wait", "z"])


def test_finished_steps_of_a_long_file_are_stored_meanwhile(db, media, seer, monkeypatch):
    monkeypatch.setattr("mddb.database.ingestion.run._CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("mddb.database.ingestion.intake._WAIT_SECONDS", 0)
    path = picture(media / "wait.bmp")
    seer.armed.touch()
    report = db.ingest(path, progress=lambda _: db.get(path) and seer.armed.unlink(True))
    assert (report.ingested, db.get(path).origin.pending) == (1, ())


def test_a_step_that_cannot_be_sent_runs_here_and_says_so(db, media, seer):
    seer.session = threading.Lock()
    report = db.ingest(picture(media / "a.bmp"))
    assert (report.ingested, seer.runs()[0][1]) == (1, os.getpid())
    assert "the step seer cannot be pickled" in report.notes[0].message


def test_an_unguarded_script_may_define_a_detector_and_leaves_no_worker(tmp_path, media, seer):
    picture(media / "a.bmp")
    picture(tmp_path / "hang.bmp", 1)
    seer.armed.touch()
    text = """
import os, pathlib, hazards, mddb
print("started", flush=True)
class Cats:
    version = "1"
    def detect(self, picture):
        print("chatter")
        return [mddb.Detection("Cat" if os.getpid() != PARENT else "Dog", 0.9, (0, 0, 1, 1))]
PARENT = os.getpid()
db = mddb.connect(":memory:")
db.register_detector("objects", Cats())
db.ingest("media", steps=["objects"])
print(len(db.execute("SELECT [Cat]").fetchall()), flush=True)
db.register_step(hazards.Seer(pathlib.Path.cwd()))
db.ingest("hang.bmp", steps=["seer"])
"""
    with script(tmp_path, text) as process:
        try:
            ((_, worker, parent, _),) = until(seer.runs)
            assert parent == process.pid and is_running(worker)
        finally:
            process.kill()
        until(lambda: not is_running(worker))
        assert process.stdout.read().split() == [b"started", b"1"]


def test_the_command_keeps_failures_through_compaction_and_fails_again(tmp_path, media, capsys):
    path, bad = str(tmp_path / "a.mddb"), media / "bad.jpg"
    bad.touch()
    ingest = ["ingest", path, "--steps", "structure"]
    assert [main([*ingest, str(media)]), main(["compact", path])] == [1, 0]
    assert main(["query", path, "SHOW FAILURES"]) == 0
    assert "empty file" in capsys.readouterr().out
    assert main([*ingest, str(media), "--retry"]) == 1
    picture(bad)
    with mddb.connect(path) as db, pytest.raises(mddb.UsageError, match="needs the paths"):
        db.ingest([], retry=True)  # The listed paths may be anyone's choice.
    assert main([*ingest, str(media), "--retry"]) == 0
    with mddb.connect(path) as db:
        assert (db.execute("SHOW FAILURES").fetchall(), db.get(bad).kind) == ([], "image")


def test_a_file_past_the_limit_is_refused_unread(db, media):
    for each in picture(media / "vast.bmp"), media / "disk.img":
        each.touch()
        os.truncate(each, 10**12 + 1)
    report = db.ingest(media, jobs=0)
    assert "the limit is 1,000,000,000,000" in causes(report)["vast"]
    assert (report.skipped, len(report.failures)) == (1, 1)


def test_a_worker_started_early_does_the_job(tmp_path, media, seer):
    picture(media / "a.bmp")
    text = """
import os, pathlib, sys, mddb
mddb.start_worker(["media/a.bmp"])
children = pathlib.Path(f"/proc/self/task/{os.getpid()}/children")
print("duckdb" in sys.modules, children.read_text())
import hazards
db = mddb.connect(":memory:")
db.register_step(hazards.Seer(pathlib.Path.cwd()))
db.ingest("media/a.bmp", steps=["seer"])
"""
    with script(tmp_path, text) as process:
        has_engine, early = process.stdout.read().split()
    assert (has_engine, seer.runs()[0][1]) == (b"False", int(early))


def test_a_full_disk_ends_an_ingest_and_the_next_one_goes_on(tmp_path, media):
    for seed in range(3):
        picture(media / f"{seed}.bmp", seed)
    text = """
import resource, signal, mddb
db = mddb.connect("a.mddb")
db.ingest("media/0.bmp", steps=["structure"], jobs=0)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, -1))
try:
    db.ingest("media", steps=["structure"], jobs=0)
except mddb.StorageError as error:
    print(error)
"""
    with script(tmp_path, text) as process:
        assert b"File too large" in process.stdout.read()
    with mddb.connect(tmp_path / "a.mddb") as db:
        report = db.ingest(media, steps=["structure"], jobs=0)
        assert (report.ingested, report.unchanged, db.check()) == (2, 1, [])
