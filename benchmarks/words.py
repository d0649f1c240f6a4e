"""Word search on 300,000 texts, through `db.execute`, beside SQLite's FTS5.

    python benchmarks/words.py [WORK]

The texts have 5 to 40 words, drawn by Zipf's law from 50,000. Both give the ten best by BM25.
"""

from __future__ import annotations

import sqlite3
import statistics
import sys
import timeit
from pathlib import Path

import numpy as np

import mddb
from mddb import Document, Object, Unit

TEXTS, WORDS, PER_DOCUMENT = 300_000, 50_000, 100
SEARCHES = {
    "common word": ["w3", "w10", "w30"],
    "two common words": ["w3 w10", "w5 w30", "w1 w20"],
    "phrase of common words": ['"w1 w2"', '"w3 w0"', '"w0 w9"'],
    "rare word": ["w9000", "w20000", "w45000"],
    "prefix": ["w12*", "w34*", "w56*"],
}


def build(ours: Path, theirs: Path) -> None:
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, WORDS + 1)
    ends = np.cumsum(rng.integers(5, 41, TEXTS))
    drawn = np.split(rng.choice(WORDS, ends[-1], p=weights / weights.sum()), ends[:-1])
    texts = [" ".join(f"w{word}" for word in each.tolist()) for each in drawn]
    objects = [Object(str(at), "Text", text=each) for at, each in enumerate(texts)]
    with mddb.connect(ours) as db:
        units = [Unit(each.id, "semantic", each.id, (each,)) for each in objects]
        groups = (units[at : at + PER_DOCUMENT] for at in range(0, TEXTS, PER_DOCUMENT))
        db.add(
            *(
                Document(
                    str(n), segments=tuple(mddb.Segment(u.id) for u in some), units=tuple(some)
                )
                for n, some in enumerate(groups)
            )
        )
    with sqlite3.connect(theirs) as peer:
        peer.execute("CREATE VIRTUAL TABLE texts USING fts5(uri UNINDEXED, text)")
        rows = ((str(at // PER_DOCUMENT), each) for at, each in enumerate(texts))
        peer.executemany("INSERT INTO texts VALUES (?, ?)", rows)
        peer.execute("INSERT INTO texts(texts) VALUES ('optimize')")


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    ours, theirs = work / "words.mddb", work / "words.sqlite"
    if not theirs.exists():
        build(ours, theirs)
    db, peer = mddb.connect(ours), sqlite3.connect(theirs)

    def in_mddb(words: str, ending: str = "RETURN uri, score LIMIT 10") -> list:
        return db.execute(f"SELECT [Text ~ $words] {ending}", {"words": words}).fetchall()

    def in_fts5(
        words: str, items: str = "uri, rank", ending: str = "ORDER BY rank LIMIT 10"
    ) -> list:
        return peer.execute(f"SELECT {items} FROM texts(?) {ending}", [words]).fetchall()

    print("ms in mddb, in FTS5, and the ratio")
    for name, searches in SEARCHES.items():
        for words in searches:
            assert in_mddb(words, "RETURN count(*)") == in_fts5(words, "count(*)", "")
        one, other = (
            statistics.geometric_mean(
                min(timeit.repeat(lambda s=search, w=words: s(w), number=1)) for words in searches
            )
            for search in (in_mddb, in_fts5)
        )
        print(f"{name:24}{one * 1e3:8.2f}{other * 1e3:8.2f}{other / one:7.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "build/words"))
