import pytest
from hazards import Seer

import mddb
from mddb.ingest.structure import StructureStep


@pytest.fixture
def seer(tmp_path):
    return Seer(tmp_path)


@pytest.fixture
def media(tmp_path):
    (media := tmp_path / "media").mkdir()
    return media


@pytest.fixture
def db(seer):
    with mddb.connect(":memory:") as db:
        db._steps = {"structure": StructureStep(), "seer": seer}
        yield db
