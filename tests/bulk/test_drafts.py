import pytest

from mddb.drafts import drafted


def test_a_draft_replaces_its_target_only_when_it_is_finished(tmp_path):
    (target := tmp_path / ("é" * 120 + ".txt")).write_text("old")
    with pytest.raises(KeyboardInterrupt), drafted(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    with drafted(target):
        pass
    with drafted(target) as draft:
        draft.write_text("new")
        assert (target.read_text(), draft.suffix) == ("old", ".txt")
    assert (target.read_text(), list(tmp_path.iterdir())) == ("new", [target])


def test_a_draft_may_be_a_folder(tmp_path):
    with drafted(tmp_path / "model") as draft:
        (draft / "weights").mkdir(parents=True)
    assert (tmp_path / "model" / "weights").is_dir()
