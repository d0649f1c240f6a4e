"""`USING words`, on stories in which each modality tells of one label."""

import itertools

import numpy as np
import pytest
from footage import flat, tone, write_video

import mddb
from mddb.model.topics import TOPICS, topic_of
from mddb.perception.signal.signs import color_signs, sound_signs

LABELS = {"speech": "politics", "video": "sports", "audio": "jingle"}
TRAIN = "TRAIN news USING words ({}) LABEL doc.tags FROM (SELECT * WHERE doc.name LIKE '%old%')"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("stories"), np.random.default_rng(0)
    tags = {}
    for take, flags in itertools.product(("old1", "old2", "new"), np.ndindex(2, 2, 2)):
        path = root / f"{take} {flags}.mp4"
        colour = np.add((30, 160, 30) if flags[1] else (40, 40, 170), random.integers(20, size=3))
        hiss = random.uniform(-0.1, 0.1, 16_000).astype(np.float32)
        write_video(path, [flat(colour, (32, 32))] * 3, 3, sound=hiss + flags[2] * tone(1, 700))
        said = "the minister lost the vote" if flags[0] else "and now the other stories"
        path.with_suffix(".srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{said}\n")
        tags[path] = list(itertools.compress(LABELS.values(), flags))
    with mddb.connect(":memory:") as db:
        assert db.ingest(root, steps=["structure"]).ok
        with db.transaction():
            for path, some in tags.items():
                db.execute(
                    "UPDATE DOCUMENT $path SET doc.tags = $some", {"path": path, "some": some}
                )
        yield db


@pytest.mark.parametrize("modality", LABELS)
def test_a_modality_learns_its_own_label_alone(db, modality):
    options = f"modalities = {modality}, audio_buoys = 4, video_buoys = 2, folds = 4"
    scores = {row.label: row.f1 for row in db.execute(TRAIN.format(options))}
    assert scores.pop(LABELS[modality]) == 1
    assert max(scores.values()) < 0.9


def test_together_they_give_several_labels_and_topics(db):
    options = "kernel = ['linear', 'rbf', 'poly3'], speech_units = characters, n = 3, folds = 0"
    db.execute(TRAIN.format(f"{options}, audio_buoys = 4, video_buoys = 2"))
    db.execute("APPLY news TO (SELECT * WHERE doc.name LIKE 'new%')")
    rows = db.execute("SELECT * WHERE doc.name LIKE 'new%' RETURN doc.tags, doc.news").fetchall()
    assert len(rows) == 8
    assert all(sorted(tags) == sorted(found) for tags, found in rows)
    for pattern, count in ("[Sport]", 4), ("[Topic], [Topic]", 2), ("[News: 'jingle']", 4):
        assert db.execute(f"SELECT {pattern}").rowcount == count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("modalities = smell", "speech, video, audio"),
        ("kernel = ['rbf', 'rbf']", "one for each"),
        ("n = 9", "n must be from 1 to 5"),
    ],
)
def test_bad_options(db, options, message):
    with pytest.raises(mddb.MddbError, match=message):
        db.execute(TRAIN.format(options))


def test_speech_that_is_yet_to_be_heard_is_not_taken_for_silence(tmp_path):
    write_video(tmp_path / "a.mp4", [flat((9, 9, 9), (32, 32))] * 3, 3, sound=tone(1))
    with mddb.connect(":memory:") as db:
        db.ingest(tmp_path, steps=["structure"])
        with pytest.raises(mddb.MddbError, match="--steps speech"):
            db.models.train("m", "words", label="doc.name")
        (tmp_path / "a.mp4").unlink()
        with pytest.raises(mddb.MddbError, match=r"unreadable file, such as .*a\.mp4"):
            db.models.train("m", "words", label="doc.name", modalities="video")


def test_topics_go_by_name_or_code():
    names = "medtop:15000000", "Conflict, war and peace", "human interest", "cats"
    assert [topic_of(each) for each in names] == ["Sport", "Conflict", "HumanInterest", None]
    assert len(TOPICS) == 17


def test_the_colour_descriptors_tell_amount_grain_and_place():
    halves, stripes = flat((255, 0, 0), (64, 64)).copy(), flat((255, 0, 0), (64, 64)).copy()
    halves[:32] = stripes[::2] = 0, 0, 255
    plain, mirrored, striped = (
        color_signs(each) for each in (halves, halves[::-1].copy(), stripes)
    )
    assert [np.allclose(*each) for each in zip(plain, mirrored, strict=True)] == [True, True, False]
    assert [np.allclose(*each) for each in zip(plain, striped, strict=True)] == [True, False, False]


def test_a_tone_peaks_in_its_band_and_is_not_flat_there():
    hiss = np.random.default_rng(0).normal(0, 0.01, 4800).astype(np.float32)
    flatness, envelope = sound_signs(tone(0.3, 2200) + hiss, 5)
    assert (flatness.shape, envelope.shape) == ((2, 16), (2, 18))
    assert (flatness[0].argmin(), envelope[0].argmax()) == (12, 13)
