"""Who says what, asked as a user asks it."""

from pathlib import Path

import numpy as np
import pytest
from footage import shot, write_video
from msgspec.structs import replace

import mddb
from mddb.ingest.source import FileSource
from mddb.ingest.speech import SpeechStep
from mddb.model.document import Object, Unit
from mddb.perception.whisper import Whisper


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Two voices take turns. The subtitles give only the first line, and tag its speaker."""
    folder = tmp_path_factory.mktemp("talk")
    sound = np.concatenate(list(FileSource(Path(__file__).with_name("dialogue.opus")).sound()))
    write_video(folder / "talk.mp4", shot(1, 52) + shot(2, 30), fps=5, sound=sound)
    (folder / "talk.vtt").write_text(
        "WEBVTT\n\n00:00.500 --> 00:03.900\n<v Ada>"
        "The children built a small house near the river last summer.\n\n"
        "00:16.000 --> 00:16.400\nZoë 北京欢迎你\n",
        "utf-8",
    )
    with mddb.connect(":memory:") as db:
        db.register_step(SpeechStep(Whisper("tiny")))
        assert db.ingest(folder, steps=["speech"]).ok
        yield db


@pytest.fixture
def db(library):
    library.begin()
    yield library
    library.rollback()


def moments(db, query):
    return sorted((row.start, row.end) for row in db.execute(query).fetchall())


@pytest.mark.parametrize("word", ["zoe", "北京"])
def test_a_subtitle_word_gives_its_moment(db, word):
    assert moments(db, f'SELECT [Speech ~ "{word}"]') == [(16.0, 16.4)]


def test_a_voice_tag_names_the_speaker_beyond_the_subtitles(db):
    assert moments(db, 'SELECT [Person: "Ada"]->(says)->[Speech ~ "rain"]')
    assert not moments(db, 'SELECT [Person: "Ada"]->(says)->[Speech ~ "church"]')


def test_a_voice_named_once_is_that_person_throughout(db):
    assert not moments(db, 'SELECT [Person]->(says)->[Speech ~ "bread"]')
    db.execute('NAME ?v "Bo" IN (SELECT [Voice ?v]->(says)->[Speech ~ "church"])')
    rows = db.execute('SELECT [Person ?p]->(says)->[Speech ~ "bread"] RETURN ?p.name, start')
    ((name, start),) = rows.fetchall()
    assert name == "Bo" and 12.8 < start < 15.9


def test_a_person_seen_heard_or_mentioned(db):
    (film,) = db.documents()
    seen = Unit("mine", "semantic", "s2", (Object("z", "Person", "Cy", box=(0, 0, 0.5, 1)),))
    db.add(replace(film, units=(*film.units, seen)))

    def names(query):
        return {row[0] for row in db.execute(f"{query} RETURN ?p.name").fetchall()}

    assert names("SELECT [Person ?p] WHERE ?p.box IS NOT NULL") == {"Cy"}
    assert names("SELECT [Person ?p]->(says)->[Speech]") == {"Ada"}
    assert names("SELECT [Person ?p]") == {"Ada", "Cy"}  # Zoë is only spoken of.


def test_a_shots_activity_can_be_asked_for(db):
    assert moments(db, "SELECT [Shot ?s] WHERE ?s.activity < 0.01") == [(0, 10.4), (10.4, 16.4)]
