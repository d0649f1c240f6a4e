"""The music step and `USING music`, on generated sound."""

import numpy as np
import pytest
from footage import tone, write_sound

import mddb
from mddb.perception.music.description import MOST_EXCERPTS, Music, describe_music
from mddb.perception.music.packets import BLOCK, HIGH, LOW, eight_levels, eight_more, in_order
from mddb.perception.music.wavelet import NAMES

RATE = 16_000
OLD = "SELECT * WHERE doc.folder <> 'new'"


def drums(seconds, tempo, seed=0):
    times = np.arange(int(seconds * RATE)) / RATE
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, len(times))
    return (noise * np.exp(-30 * (times % (60 / tempo)))).astype(np.float32)


def organ(seconds, seed):
    root = np.random.default_rng(seed).uniform(200, 400)
    return sum(tone(seconds, root * each, level=0.2) for each in (1, 1.25, 1.5))


@pytest.mark.parametrize("length", [BLOCK, BLOCK - 50, BLOCK - 1500, 48_000, 7])
def test_packets_are_those_of_repeated_filtering(length):
    block = np.random.default_rng(0).normal(size=length).astype(np.float32)
    bands = np.pad(block, (0, BLOCK - length))[None].astype(float)
    for level in range(1, 17):
        low, high = (
            sum(tap * np.roll(bands, -at, 1) for at, tap in enumerate(taps))[:, ::2]
            for taps in (LOW, HIGH)
        )
        pairs = np.stack([low, high], 1)
        pairs[1::2] = pairs[1::2, ::-1]
        bands = pairs.reshape(2**level, -1)
        if level == 8:
            np.testing.assert_allclose(in_order(eight_levels(block)).T, bands, atol=1e-4)
    np.testing.assert_allclose(in_order(eight_more(eight_levels(block))), bands.ravel(), atol=1e-4)
    assert (bands**2).sum() == pytest.approx((block**2).sum(), rel=1e-4)


@pytest.mark.parametrize("tempo", [72, 100, 137])
def test_the_143_features_find_a_beat_and_a_note(tempo):
    music = describe_music([drums(20, tempo) + tone(20, 440, level=0.02)], 20)
    features = dict(zip(NAMES, music.wavelet, strict=True))
    assert (len(features), NAMES.index("octave 1 peak 1 intensity")) == (143, 64)
    assert features["beat 1 tempo"] == pytest.approx(tempo, abs=1.5)
    assert features["octave 7 peak 1 hertz"] == pytest.approx(440, abs=1)
    assert features["seconds"] == 20


def test_a_short_block_has_no_beats_at_periods_that_it_cannot_hold():
    features = dict(zip(NAMES, describe_music([drums(1, 200)], 1).wavelet, strict=True))
    found = [n for n in range(1, 21) if features[f"beat {n} tempo"]]
    assert found and all(features[f"beat {n} intensity"] > 1e-6 for n in found)


def test_timbre_ignores_loudness_and_chunks():
    sound = (drums(5, 90) + organ(5, 0)) / 2
    loud, quiet = describe_music([sound], 5), describe_music(np.array_split(sound / 30, 7), 5)
    np.testing.assert_allclose(loud.excerpts[:, :-22], quiet.excerpts[:, :-22], atol=0.01)


@pytest.mark.parametrize(
    "sound",
    [tone(1), np.r_[np.zeros(BLOCK + 30_000), 1.0], np.r_[tone(2), np.nan], np.tile(tone(1), 150)],
    ids=["second", "click", "nan", "long"],
)
def test_odd_sound_has_finite_features(sound):
    music = Music.frombytes(describe_music([sound.astype(np.float32)], len(sound) / RATE).tobytes())
    assert 1 <= len(music.excerpts) <= MOST_EXCERPTS
    assert np.isfinite(music.wavelet).all() and np.isfinite(music.excerpts).all()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("music")
    for name in "rock", "church", "new":
        (root / name).mkdir()
    for n in range(6):
        write_sound(root / f"rock/{n}.wav", drums(2, 100 + 9 * n, n))
        write_sound(root / f"church/{n}.wav", organ(2, n))
    write_sound(root / "new/a.wav", drums(9, 118, 9))
    write_sound(root / "new/b.wav", organ(3, 9))
    write_sound(root / "new/silent.wav", np.zeros(2 * RATE, np.float32))
    return root


@pytest.fixture(scope="module")
def db(folder):
    with mddb.connect(":memory:") as db:
        assert db.ingest(folder, steps=["music"]).ok
        yield db


def train(options=""):
    return f"TRAIN genre USING music {options} LABEL doc.folder FROM ({OLD})"


@pytest.mark.parametrize(
    "options",
    [
        "",
        "(classifier = round-robin, ranking = gain, top = 10, k = 3, folds = 2)",
        "(classifier = subspace, features = all, members = 9, ranking = ratio, search = TRUE)",
    ],
)
def test_genres_are_learned_and_applied(db, options):
    assert db.execute(train(options)).fetchone().accuracy == 1
    applied = db.execute("APPLY genre TO (SELECT * WHERE doc.folder = 'new')")
    assert "left out 1 document" in applied.notices[0]
    found = db.execute("SELECT [Genre ?g] WHERE ?g.confidence > 0.6 RETURN doc.name, doc.genre")
    assert dict(map(tuple, found)) == {"a.wav": "rock", "b.wav": "church"}
    assert db.execute("INSPECT genre features").rowcount == 143


def test_a_missing_step_is_named(folder):
    with mddb.connect(":memory:") as db:
        db.ingest(folder, steps=["structure"])
        with pytest.raises(mddb.MddbError, match="--steps music"):
            db.execute(train())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("(top = 3)", "add classifier"),
        ("(classifier = knn, top = 3)", "a ranking"),
        ("(k = 0)", "k must"),
    ],
)
def test_options_that_would_do_nothing_are_refused(db, options, message):
    with pytest.raises(mddb.MddbError, match=message):
        db.execute(train(options))
