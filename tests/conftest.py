import subprocess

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


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x300x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        yield ":" + xvfb.stdout.readline().strip()
        xvfb.terminate()
