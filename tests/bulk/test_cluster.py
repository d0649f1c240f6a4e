import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from hazards import is_running, picture, until

import mddb
from mddb.shell.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they read /proc")

# `dask scheduler --no-dashboard` still serves HTTP, so both ports are bound to loopback.
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a real scheduler, and its two worker processes by their ids."""
    folder = tmp_path_factory.mktemp("dask")
    variables = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", "file"]
            process = subprocess.Popen(command, cwd=folder, env=variables)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def address():
            text = (folder / "file").read_text() if (folder / "file").exists() else ""
            return text.rstrip().endswith("}") and json.loads(text)["address"]

        start("scheduler", "--port", "0")
        options = "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)
        workers = [start("worker", *options) for _ in range(2)]
        yield until(address), {each.pid: each for each in workers}


def documents(db):
    return {each.uri: each for each in db.documents()}


@pytest.fixture
def local(db, media):
    """The documents that an ingest on this machine gives."""

    def local():
        with mddb.connect(":memory:") as other:
            other._steps = db._steps
            other.ingest(media, jobs=0)
            return documents(other)

    return local


def test_the_command_on_a_cluster_stores_what_it_does_alone(cluster, media, tmp_path):
    picture(media / "a.bmp")
    (media / "page.html").write_text('<p>Zebras <img src="a.bmp">')
    found = []
    for name, options in ("a.mddb", ["--cluster", cluster[0]]), ("b.mddb", []):
        path = str(tmp_path / name)
        assert main(["ingest", path, str(media), "--steps", "structure", *options]) == 0
        with mddb.connect(path) as db:
            found.append(documents(db))
    assert found[0] == found[1] and len(found[0]) == 2


def test_a_worker_killed_midway_loses_nothing(cluster, db, media, seer, local):
    from distributed import Client

    address, workers = cluster
    for seed, name in enumerate(["a", "b", "wait", "x", "y", "z"]):
        picture(media / f"{name}.bmp", seed)
    picture(media / "copy.bmp")
    (media / "empty.jpg").touch()
    seer.armed.touch()
    killed = []

    def kill(progress):
        for name, pid, parent, _ in seer.runs():
            if name == "wait" and not killed:
                workers[parent].send_signal(signal.SIGKILL)
                killed.append(pid)
                until(lambda pid=pid: not is_running(pid))
                seer.armed.unlink()

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        report = db.ingest(media, executor=client, progress=kill)
    assert (report.ingested, report.duplicates, len(report.failures)) == (7, 1, 1)
    assert len({run[2] for run in seer.runs() if run[0] == "wait"} & workers.keys()) == 2
    assert (documents(db), db.check()) == (local(), [])


def test_any_executor_serves_and_outlives_a_crash(db, media, seer):
    picture(media / "crash.bmp")
    seer.armed.touch()
    with ThreadPoolExecutor(1) as executor:
        report = db.ingest(media, executor=executor)
    assert (report.ingested, "crashed" in report.failures[0].cause) == (1, True)
    with pytest.raises(mddb.MddbError, match="the cluster cannot go on"):
        db.ingest(media, executor=executor, retry=True)
