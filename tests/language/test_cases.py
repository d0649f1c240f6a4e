"""Queries with their right answers, from the files of `cases/`."""

import tomllib
from pathlib import Path

import pytest

import mddb

CASES = [
    case
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["query"][:70])
def test_case(library, case):
    if "error" in case:
        with pytest.raises(mddb.QueryError) as raised:
            library.execute(case["query"])
        assert case["error"] in str(raised.value)
        return
    rows = [["NULL" if v is None else v for v in row] for row in library.execute(case["query"])]
    if "ORDER BY" in case["query"] or case.get("ranked"):
        assert rows == case["rows"]
    else:
        assert sorted(rows, key=repr) == sorted(case["rows"], key=repr)
