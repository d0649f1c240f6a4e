import os
import random
import shutil
from pathlib import Path

import pytest
from footage import tone, write_sound
from hazards import Seer, picture
from msgspec.structs import replace

import mddb
from mddb.ingest import source


@pytest.fixture
def ingest(db, media):
    return lambda paths=media, **options: db.ingest(paths, jobs=0, **options)


def label(db, path, text):
    document = db.get(path)
    db.add(replace(document, properties={**document.properties, "label": text}))


def labels(db):
    return {Path(each.uri).stem: each.properties.get("label") for each in db.documents()}


def test_a_library_copied_elsewhere_is_relinked_with_no_analysis(db, ingest, media, seer):
    for folder in "x", "y":
        picture(media / folder / "same.bmp")
    picture(media / "other.bmp", 1)
    ingest()
    for folder in "x", "y":
        label(db, media / folder / "same.bmp", folder)
    before, runs = list(db.documents()), seer.runs()
    new = shutil.copytree(media, media.with_name("new"), copy_function=shutil.copy)
    shutil.rmtree(media)
    report = ingest(new)
    assert (len(report.moved), report.ingested, report.unchanged, seer.runs()) == (3, 0, 0, runs)
    for each in before:
        now = db.get(new / Path(each.uri).relative_to(media))
        assert replace(now, uri=each.uri, origin=each.origin) == each
    assert (ingest(new).unchanged, len(list(db.documents())), db.check()) == (3, 3, [])


def test_a_touched_file_is_not_analysed_again(ingest, media, seer):
    ingest(path := picture(media / "a.bmp"))
    os.utime(path, (1, 1))
    report = ingest()
    assert (report.unchanged, report.moved, seer.seen()) == (1, (), ["a"])


def test_duplicates_are_analysed_once_and_share_no_annotation(db, ingest, media, seer, tmp_path):
    for name in "abc":
        picture(media / f"{name}.bmp")
    report = ingest()
    assert (report.ingested, report.duplicates, seer.seen()) == (3, 2, ["a"])
    label(db, media / "a.bmp", "mine")
    picture(media / "d.bmp")
    db.register_step(later := Seer(tmp_path, "later"))
    assert (ingest().ingested, seer.seen(), later.seen()) == (4, ["a"], ["a"])
    assert labels(db) == {"a": "mine", "b": None, "c": None, "d": None}
    assert len({each.units for each in db.documents()}) == 1


def test_what_is_read_with_a_file_is_part_of_its_content(db, ingest, media):
    write_sound(media / "a.wav", tone(2))
    (media / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nzebra\n")
    shutil.copy(media / "a.wav", media / "mute.wav")
    for seed, folder in enumerate("xy"):
        os.utime(picture(media / folder / "p.bmp", seed), (seed, seed))
        (media / folder / "page.html").write_text('<img src="p.bmp">')
    assert ingest().duplicates == 0
    label(db, media / "a.wav", "mine")
    (media / "a.wav").rename(media / "b.wav")
    (media / "a.srt").unlink()
    (media / "x").rename(media / "z")
    report = ingest()
    assert (len(report.moved), report.ingested, labels(db)["b"]) == (3, 1, "mine")
    assert "zebra" not in str(db.get(media / "b.wav"))
    assert ingest().ingested == 0


@pytest.mark.parametrize("seed", range(3))
def test_annotations_follow_content_through_any_renaming(db, ingest, media, seer, seed):
    """Swaps, chains, new files under old names, and edits, beside a dict that does the same."""
    rng, fresh = random.Random(seed), iter(range(256))
    files = {str(name): next(fresh) for name in range(5)}
    owners = {}
    for turn in range(3):
        shutil.rmtree(media)
        for name, content in files.items():
            os.utime(picture(media / f"{name}.bmp", content), (content, content))
        assert ingest().ok
        assert labels(db) == {name: owners.get(content) for name, content in files.items()}
        for name, content in files.items():
            assert db.get(media / f"{name}.bmp").units[-1].objects[0].name == f"red {content}"
            if content not in owners:
                label(db, media / f"{name}.bmp", owners.setdefault(content, f"{turn} {name}"))
        assert len(seer.runs()) == len(owners)
        names = map(str, rng.sample(range(9), len(files) + 1))
        files = dict(zip(names, [*files.values(), next(fresh)], strict=True))


def test_a_file_moved_over_another_loses_neither_ones_annotations(db, ingest, media, seer):
    for seed, name in enumerate("abc"):
        ingest(picture(media / f"{name}.bmp", seed))
        label(db, media / f"{name}.bmp", name)
    (media / "b.bmp").replace(media / "c.bmp")
    (media / "a.bmp").replace(media / "b.bmp")
    assert ingest().missing == (str(media / "a.bmp"),)
    assert labels(db) == {"a": "a", "b": "b", "c": "c"}
    dogs = [db.get(media / f"{name}.bmp").units[-1].objects[0].name for name in "bc"]
    assert dogs == ["red 0", "red 1"]


def test_a_correction_survives_a_move_and_a_new_analysis(db, ingest, media, tmp_path):
    ingest(picture(media / "a.bmp"))
    db.execute('UPDATE (SELECT [Dog ?d]) SET ?d.type = "Cat"')
    (media / "a.bmp").rename(media / "b.bmp")
    picture(media / "copy.bmp")
    ingest()
    db.register_step(Seer(tmp_path, version="2"))
    ingest()
    picture(media / "b.bmp", 256)
    assert ingest().ingested == 1
    for kind, name in ("Cat", "b.bmp"), ("Dog", "copy.bmp"):
        assert db.execute(f"SELECT [{kind}] RETURN doc.name").fetchall() == [(name,)]


def test_missing_files_are_reported_and_removed_only_on_request(db, ingest, media):
    elsewhere = picture(media.with_name("media2") / "c.bmp", 2)
    gone, _ = picture(media / "sub" / "a.bmp"), picture(media / "b.bmp", 1)
    ingest([media, elsewhere])
    shutil.rmtree(gone.parent)
    elsewhere.unlink()
    report = ingest()
    assert (report.missing, report.ok, len(labels(db))) == ((str(gone),), True, 3)
    report = ingest(prune=True)
    assert (report.removed, report.missing, sorted(labels(db))) == ((str(gone),), (), ["b", "c"])


@pytest.mark.parametrize("left", ["empty folder", "dead link", "no root", "no mount point"])
def test_an_unmounted_disk_is_no_deletion(db, ingest, media, monkeypatch, left):
    disk = media / "disk"
    path, _ = picture(disk / "2020" / "a.bmp"), picture(media / "b.bmp", 1)
    with monkeypatch.context() as patch:
        if left == "no mount point":
            patch.setattr(os.path, "ismount", lambda each: each in (disk, Path("/")))
        ingest()
    shutil.rmtree(disk)
    if left == "empty folder":
        disk.mkdir()
    elif left == "dead link":
        disk.symlink_to(media / "nowhere")
    report = ingest(disk if left == "no root" else media, prune=True)
    assert (report.offline, report.removed, len(labels(db))) == ((str(path),), (), 2)


def test_a_file_that_nothing_reads_is_opened_once_until_it_changes(tmp_path, media, monkeypatch):
    opened, real = [], source.open_reader
    monkeypatch.setattr(source, "open_reader", lambda *a: opened.append(a[0].name) or real(*a))

    def ingest(path=media, **options):
        opened.clear()
        with mddb.connect(tmp_path / "a.mddb") as db:
            report = db.ingest(path, steps=["structure"], jobs=0, **options)
        return [Path(each).name for each in report.skipped_files], sorted(set(opened))

    (media / "sub").mkdir()
    (media / "sub" / "a.doc").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(90))
    (media / "b.txt").write_text("P1 is the first plan")
    (media / "c.NEF").write_bytes(b"MM\0*" + bytes(9))
    every = ["b.txt", "c.NEF", "a.doc"]
    assert ingest() == (every, sorted(every))
    picture(media / "b.txt")
    assert ingest(media / "b.txt") == ([], ["b.txt"])
    assert ingest() == (every[1:], [])
    assert ingest(retry=True) == (every[1:], ["a.doc", "c.NEF"])
    monkeypatch.setattr("mddb.database.ingestion.skipped.EDITION", "next")
    assert ingest()[1] == ["a.doc", "c.NEF"]
    (tmp_path / "a.mddb.skipped").write_text("damaged")
    assert ingest()[1] == ["a.doc", "c.NEF"]
