import socket
import subprocess

import pytest
from harness import Server
from tabs import Tab, start_browser


@pytest.fixture
def server():
    with Server("--threads", 2) as running:
        yield running


@pytest.fixture
def session(server):
    """A small paused dam break named `a`."""
    return server.create()


@pytest.fixture
def address():
    """One that a server may listen on, stop and listen on again: no other test is given it meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x300x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        yield ":" + xvfb.stdout.readline().strip()
        xvfb.terminate()


@pytest.fixture(scope="module")
def browser():
    driver = start_browser()
    yield driver
    driver.quit()


@pytest.fixture
def visit(browser):
    """Opens a tab on a server. No script may fail there, nor any call of WebGL or rule of the policy."""
    first = browser.current_window_handle

    def open_tab(server, rest="", **options):
        return Tab(browser, f"http{'s' if server.tls else ''}://{server.address}/{rest}", **options)
    yield open_tab
    faults = [line["message"] for line in browser.get_log("browser")
              if any(word in line["message"] for word in ("Uncaught", "INVALID_", "Content Security"))]
    for handle in set(browser.window_handles) - {first}:
        browser.switch_to.window(handle)
        browser.close()
    browser.switch_to.window(first)
    assert not faults
