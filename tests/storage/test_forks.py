"""A forked process has a copy of its parent's open database."""

import subprocess
import sys

SCRIPT = """
import os, sys, mddb

def forked(uri):
    if not (child := os.fork()):
        try:
            mddb.connect(sys.argv[1]).add({"uri": uri})
        except mddb.StorageError as error:
            print(uri, "forked" in str(error))
        sys.exit()
    os.waitpid(child, 0)

db = mddb.connect(sys.argv[1])
db.add({"uri": "before"})
forked("between")
db.begin()
db.add({"uri": "own"})
forked("during")
db.commit()
print(*sorted(each.uri for each in db.documents()), db.check())
"""


def test_a_fork_takes_its_own_turn_or_is_refused(tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path / "a.mddb"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert done.stdout.splitlines() == ["during True", "before between own []"]
