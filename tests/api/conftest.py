import pytest

import mddb


@pytest.fixture
def db(shelf_path):
    with mddb.connect(shelf_path) as database:
        yield database
