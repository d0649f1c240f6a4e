import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On small arrays, more threads only spin."""
    with threadpool_limits(1):
        yield
