"""The `decant` command."""
import json
import socket

import pytest
from harness import SMALL, run


@pytest.fixture
def decant(server):
    return lambda *words, status=0: run("decant", *words, status=status,
                                        DECANT_SERVER=server.address, http_proxy="127.0.0.1:1")


def test_a_session_from_new_to_rm(decant, server):
    assert decant("new", "a", "dam-break", "spacing=.1", "size=1,.5,+.5", "--paused").stdout == (
        "a: pbf, paused\n")
    url = f"http://{server.address}/v1/sessions/a"
    assert decant("send", url, "step", "ticks=3").stdout == "tick 3\n"
    decant("send", "a", "set", "gravity=2,-9.81,0", "viscosity=0.5", "at=3")
    decant("send", "a", "pointer", "name=007", "position=[0, 0, 0]", "radius=0.1")
    server.ok("POST", "/v1/sessions/a/commands", {"op": "remove", "name": "007"})
    info = json.loads(decant("info", "a", "--json").stdout)
    assert info == server.ok("GET", "/v1/sessions/a")
    assert (info["params"]["gravity"], info["params"]["size"]) == ([2, -9.81, 0], [1, 0.5, 0.5])
    assert "  viscosity: 0.5\n" in decant("info", "a").stdout
    assert decant("ls").stdout.splitlines()[1].split()[:4] == ["a", "pbf", "paused", "3"]
    assert json.loads(decant("ls", server.address, "--json").stdout) == {"sessions": [info]}
    assert json.loads(decant("send", "a", "ping", "id=5", "--json").stdout)["id"] == 5
    assert json.loads(decant("rm", "a", "--json").stdout) == {"deleted": "a"}
    assert server.names() == []


def test_a_file_as_windows_saves_it(decant, tmp_path):
    path = tmp_path / "Szene ä.JSON"
    text = json.dumps({"kind": "pbf", "params": SMALL, "paused": False}, indent=1) + "\n" * 9000
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    blocks = [{"min": [0, 0.01 * k, 0], "max": [0.1, 0.01 * k + 0.01, 0.1], "color": "#102030"}
              for k in range(45)]
    info = json.loads(decant("new", "a", path, "paused=true", "spacing=0.01",
                             f"blocks={json.dumps(blocks)}", "--json").stdout)
    assert info["paused"] and info["params"]["size"] == SMALL["size"]
    assert info["params"]["blocks"] == blocks


@pytest.mark.parametrize("content, word", [
    (b'{\n"kind": "pbf",\n}', "line 3"), (b"[]", '"kind" or "preset"'), (None, "No such file"),
    ('{"kind": "pbf"}'.encode("utf-16"), "UTF-8"),
])
def test_a_bad_file_is_named_with_its_fault(decant, tmp_path, content, word):
    path = tmp_path / "scene.json"
    if content is not None:
        path.write_bytes(content)
    message = decant("new", "a", path, status=1).stderr
    assert str(path) in message and word in message


def test_failures_exit_1_and_wrong_usage_exits_2(decant, session):
    for words, status, word in [
        (["info", "b"], 1, 'named "b"'), (["new", "b", "dambreak"], 1, '"dam-break"'),
        (["new", "b", "pbf", "spacing=wide"], 1, 'params.spacing is "wide"'),
        (["new", "a", "pbf"], 1, "exists"), (["send", "a", "stepp"], 1, '"step"'),
        (["send", "a", "set", "gravity=1,2"], 1, "3 numbers"),
        ([], 2, "verb is missing"), (["list"], 2, '"ls"'), (["rm"], 2, "rm TARGET"),
        (["rm", "a", "b"], 2, "rm TARGET"), (["send", "a", "step", "5"], 2, "key=value"),
        (["info", "ftp://x/a"], 2, "not a URL"), (["info", "127.0.0.1:1"], 2, "names a server"),
        (["ls", "--jsn"], 2, "--json"), (["help", "pfb"], 2, '"pbf"'),
    ]:
        done = decant(*words, status=status)
        assert word in done.stderr and not done.stdout, done.stderr


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert f"cannot reach a server at {address}" in run("decant", "ls", address, status=1).stderr


@pytest.mark.parametrize("kind", ["pbf", "spring"])
def test_help_lists_what_the_tables_hold(decant, server, kind):
    table, text = server.ok("GET", "/v1/info")["kinds"][kind], decant("help", kind).stdout
    assert all(f"  {name} " in text for part in ("params", "ops", "fields") for name in table[part])
    assert json.loads(decant("help", kind, "--json").stdout) == table
