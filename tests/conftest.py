import pytest
from harness import Server


@pytest.fixture
def server():
    with Server("--threads", 2) as running:
        yield running


@pytest.fixture
def session(server):
    """A small paused dam break named `a`."""
    return server.create()
