"""A part for each group of features, which prints the group's table."""

import itertools
import shutil
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table, duration, verdict
from benchmarks.harness.timing import Timed, in_turns
from benchmarks.matrix import features
from benchmarks.matrix.features import DB, Feature, Group
from benchmarks.matrix.interfaces import INTERFACES


def column(
    setting: Setting, group: Group, size: int, interface: str
) -> Iterator[tuple[Feature, Timed]]:
    """Time the features that an interface offers, in one session. Changes go to a copy.

    One that fails is reported on stderr, and left out.
    """
    if not (offered := [each for each in group.features if getattr(each, interface)]):
        return
    (folder := setting.fresh("session")).mkdir()
    if group.database and all(each.repeatable for each in group.features):
        (folder / DB).symlink_to(group.database(setting, size))
    elif group.database:
        shutil.copyfile(group.database(setting, size), folder / DB)
    if group.input:
        (folder / "input").symlink_to(group.input(setting, size))
    with INTERFACES[interface](folder) as ask:
        for feature in offered:
            turn = partial(ask, getattr(feature, interface))
            try:
                if feature.repeatable and interface != "command":
                    turn()  # A session loads code and models once, so that is left out.
                yield feature, in_turns(turn, turns=5 if feature.repeatable else 1, budget=0.5)[0]
            except RuntimeError as error:
                print(f"{feature.name}, by {interface} at {size:,}: {error}", file=sys.stderr)


def measure(group: Group, setting: Setting) -> None:
    small = setting.sized(group.sizes[0], group.least)
    large = setting.sized(group.sizes[1], 2 * small)
    results = {
        (feature, interface, size): result
        for interface, size in itertools.product(INTERFACES, (small, large))
        for feature, result in column(setting, group, size, interface)
    }
    title = f"Time and peak memory with {small:,} → {large:,} {group.unit}."
    columns = "Command line", "Python", "Shell", "HTTP", "Growth", f"At most {large / small:.0f}"
    table, failed = Table(title, "Feature", "Rows", *columns), False
    for feature in group.features:
        offering = [each for each in INTERFACES if getattr(feature, each)]
        row = {each: [results.get((feature, each, n)) for n in (small, large)] for each in offering}
        cells = [" → ".join(map(_cell, row.get(each, ()))) for each in INTERFACES]
        pairs = [(first, second) for first, second in row.values() if first and second]
        counts = [{each.answer.rows for each in at} - {None} for at in zip(*pairs, strict=True)]
        if len(pairs) < len(row) or any(len(each) > 1 for each in counts):
            table.add(feature.name, counts, *cells, "", "**failed**")
            failed = True
        else:
            growth = max(second.seconds / first.seconds for first, second in pairs)
            rows = " → ".join(f"{count:,}" for each in counts for count in each)
            table.add(feature.name, rows, *cells, f"{growth:.1f}", verdict(growth <= large / small))
    if failed:
        sys.exit("a request failed, or the interfaces gave different numbers of rows")


def _cell(result: Timed | None) -> str:
    return f"{duration(result.seconds)}, {result.answer.megabytes:,.0f} MB" if result else "failed"


matrix_queries = partial(measure, features.QUERIES)
matrix_edits = partial(measure, features.EDITS)
matrix_vectors = partial(measure, features.VECTORS)
matrix_trees = partial(measure, features.TREES)
matrix_bulk = partial(measure, features.BULK)
matrix_heavy = partial(measure, features.HEAVY)
matrix_media = partial(measure, features.MEDIA)
matrix_steps = partial(measure, features.STEPS)
matrix_learning = partial(measure, features.LEARNING)
