import pytest

from mddb.errors import ModelError
from mddb.perception.networks import hub
from mddb.perception.networks.runtime import Network

WEIGHTS = hub.Weights("publisher/tiny", "0" * 40, ("weights.txt",))


@pytest.fixture
def supplied(tmp_path, monkeypatch):
    monkeypatch.setenv("MDDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MDDB_MODELS", str(tmp_path))
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "weights.txt").write_text("one")
    return tmp_path / "tiny" / "weights.txt"


def shout(source, target):
    (target / "model").write_text((source / "weights.txt").read_text().upper())


def fail(source, target):
    (target / "model").write_text("half")
    raise ValueError("bad tensor")


def test_supplied_weights_are_converted_once_and_again_when_they_change(supplied):
    assert hub.converted(WEIGHTS, "a", shout) == hub.converted(WEIGHTS, "a", fail)
    supplied.write_text("three")
    assert (hub.converted(WEIGHTS, "a", shout) / "model").read_text() == "THREE"


def test_a_failed_conversion_leaves_nothing_to_be_mistaken_for_a_model(supplied):
    with pytest.raises(ModelError, match=r"publisher/tiny.*bad tensor"):
        hub.converted(WEIGHTS, "a", fail)
    assert (hub.converted(WEIGHTS, "a", shout) / "model").read_text() == "ONE"


def test_a_missing_file_is_named(supplied):
    supplied.unlink()
    with pytest.raises(ModelError, match=r"lacks weights\.txt"):
        hub.converted(WEIGHTS, "a", shout)


def test_a_model_that_cannot_be_fetched_says_how_to_supply_it(supplied, monkeypatch):
    monkeypatch.delenv("MDDB_MODELS")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"weights\.txt .* DIR/tiny, set MDDB_MODELS=DIR"):
        hub.converted(WEIGHTS, "a", shout)


def test_a_damaged_network_says_how_to_repair_it(supplied):
    with pytest.raises(ModelError, match="Delete its folder"):
        Network(supplied)
