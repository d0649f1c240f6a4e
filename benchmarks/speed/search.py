"""Words beside SQLite's FTS5, and vectors beside LanceDB's exact search."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Race, agree
from benchmarks.harness.timing import in_turns, pooled, timed
from benchmarks.inputs import library
from mddb.perception.embedding.siglip import Siglip

WORDS, PER_DOCUMENT = 50_000, 100
# Each has its target, and three searches. Words are numbered from the commonest.
SEARCHES = {
    "A common word": (2, ["w3", "w10", "w30"]),
    "Two common words": (2, ["w3 w10", "w5 w30", "w1 w20"]),
    "A phrase of common words": (2, ['"w1 w2"', '"w3 w0"', '"w0 w9"']),
    "A prefix": (None, ["w12*", "w34*", "w56*"]),
    "A rare word": (None, ["w9000", "w20000", "w45000"]),
}
SIGHTS = ("a beach", "a red bus", "snow", "a birthday cake", "a rainy street")


def words(setting: Setting) -> None:
    count = setting.sized(300_000)

    def documents() -> Iterator[mddb.Document]:
        for first in range(0, count, PER_DOCUMENT):
            some = _texts(count)[first : first + PER_DOCUMENT]
            texts = {str(at): text for at, text in enumerate(some, first)}
            units = (
                mddb.Unit(name, "semantic", name, (mddb.Object(name, "Text", text=text),))
                for name, text in texts.items()
            )
            segments = tuple(map(mddb.Segment, texts))
            yield mddb.Document(str(first // PER_DOCUMENT), segments=segments, units=tuple(units))

    def index(path: Path) -> None:
        with closing(sqlite3.connect(path)) as new, new:
            new.execute("CREATE VIRTUAL TABLE texts USING fts5(uri UNINDEXED, text)")
            rows = ((str(at // PER_DOCUMENT), each) for at, each in enumerate(_texts(count)))
            new.executemany("INSERT INTO texts VALUES (?, ?)", rows)
            new.execute("INSERT INTO texts(texts) VALUES ('optimize')")

    db = mddb.connect(library.stored(setting, f"words-{count}", documents()))
    peer = sqlite3.connect(setting.kept(f"words-{count}.sqlite", index))

    def ours(search: str, items: str = "uri, score LIMIT 10") -> object:
        return db.execute(f"SELECT [Text ~ $search] RETURN {items}", {"search": search}).fetchall()

    def theirs(search: str, rest: str = "uri, rank FROM texts(?) ORDER BY rank LIMIT 10") -> object:
        return peer.execute(f"SELECT {rest}", [search]).fetchall()

    race = Race(f"The ten best of {count:,} texts by BM25.", "FTS5")
    for name, (target, searches) in SEARCHES.items():
        for each in searches:
            agree(ours(each, "count(*)"), theirs(each, "count(*) FROM texts(?)"), each)
        pairs = [in_turns(partial(timed, ours, s), partial(timed, theirs, s)) for s in searches]
        race.faster(name, *pooled(pairs, geometric_mean), target)


@cache
def _texts(count: int) -> list[str]:
    """Each has 5 to 40 words, drawn by Zipf's law."""
    chance, weights = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)
    ends = np.cumsum(chance.integers(5, 41, count))
    drawn = np.split(chance.choice(WORDS, ends[-1], p=weights / weights.sum()), ends[:-1])
    return [" ".join(f"w{word}" for word in each.tolist()) for each in drawn]


def vectors(setting: Setting) -> None:
    """Both sides have each text's vector before they are timed."""
    count, model = setting.sized(200_000, 2000), Siglip()

    def ours(text: str, kind: str | None) -> list[str]:
        pattern = f"[{kind}]" if kind else "*"
        ending = "RETURN uri ORDER BY likeness DESC LIMIT 10"
        rows = db.execute(f"SELECT {pattern} WHERE LOOKS LIKE $text >= 0 {ending}", {"text": text})
        return [row.uri for row in rows]

    with (
        Remote(setting.peers, "peers.lancedb") as peer,
        mddb.connect(library.embedded(setting, count)) as db,
    ):
        folder = setting.kept(
            f"vectors-{count}-{setting.seed}.lance",
            lambda path: peer.call("create", path, *library.vectors(setting.seed, count)),
        )
        searches = {text: model.concept(text) for text in SIGHTS}
        for text in SIGHTS:
            ours(text, None)
        race = Race(f"The exact top ten of {count:,} vectors of 768 numbers.", "LanceDB")
        for kind in None, "Person", "Dog", "Zebra":
            pairs = [
                in_turns(
                    partial(timed, ours, text, kind),
                    partial(peer.timed, "nearest", folder, vector, kind),
                    turns=3,
                    budget=1,
                )
                for text, vector in searches.items()
            ]
            mine, other = pooled(pairs, median)
            name = f"A pattern true of {library.SHARES[kind]:.0%}" if kind else "No filter"
            agree(mine.answer, other.answer, name)
            race.faster(name, mine, other, 5)
