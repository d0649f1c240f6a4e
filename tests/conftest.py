import shutil

import pytest
import shelf


@pytest.fixture(scope="session")
def shelf_folder(tmp_path_factory):
    return shelf.build(tmp_path_factory.mktemp("shelf").resolve()).parent


@pytest.fixture
def shelf_path(shelf_folder, tmp_path):
    """A copy of the small library's database, which a test may change."""
    return shutil.copy(shelf_folder / "shelf.mddb", tmp_path / "shelf.mddb")
