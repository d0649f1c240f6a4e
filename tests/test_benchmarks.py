"""The benchmarks still run. Nothing here depends on how long anything takes."""

import pkgutil
import sys
from dataclasses import replace
from importlib import import_module

import pytest

import benchmarks
from benchmarks.harness.command import Setting
from benchmarks.matrix import features
from benchmarks.matrix.parts import column, measure


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    work, scratch = (tmp_path_factory.mktemp(name) for name in ("work", "scratch"))
    return Setting(work / "no data", "no peers", work, scratch, scale=0)


def test_every_part_can_be_imported():
    for each in pkgutil.walk_packages(benchmarks.__path__, "benchmarks."):
        if not each.name.startswith("benchmarks.peers."):
            import_module(each.name)
    for suite in "benchmarks", "benchmarks.accuracy", "benchmarks.training":
        for module, names in sys.modules[f"{suite}.__main__"].PARTS.items():
            assert set(names.split()) <= vars(sys.modules[f"{suite}.{module}"]).keys()


# The groups that need models are left out. The six methods of learning differ only in a name.
@pytest.mark.parametrize(
    ("group", "interface"),
    [
        (features.QUERIES, "python"),
        (features.QUERIES, "http"),
        (features.EDITS, "shell"),
        (features.TREES, "python"),
        (features.BULK, "python"),
        (features.HEAVY, "python"),
        (features.MEDIA, "python"),
        (replace(features.LEARNING, features=features.learn("fuzzy", "video")), "python"),
    ],
)
def test_an_interface_answers_every_request_of_a_group(setting, group, interface):
    once = [replace(each, repeatable=False) for each in group.features if getattr(each, interface)]
    results = column(setting, replace(group, features=once), group.least, interface)
    assert [feature for feature, _ in results] == once


def test_a_table_shows_all_four_interfaces_and_goes_on_after_a_failure(setting, capsys):
    counts = replace(features.query("Counts", "SHOW COUNTS"), repeatable=False)
    wrong = features.Feature("Wrong", python="db.execute('SELECT [Unicorn]')")
    with pytest.raises(SystemExit):
        measure(replace(features.QUERIES, features=(wrong, counts)), setting)
    printed = capsys.readouterr()
    *_, failed, answered = printed.out.splitlines()
    assert failed.endswith("**failed** |") and "Unicorn" in printed.err
    assert answered.count(" MB") == 8 and "failed" not in answered
