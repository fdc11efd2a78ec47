"""`decant load`, with few clients. What it measures is checked for sense, not for speed."""
import json
import resource
import signal
import subprocess
from pathlib import Path

from harness import BUILD, PATIENCE, Server, environment, finish, run, started, wait_until

GUEST = Path(__file__).parents[2] / "docs/examples/guest.lua"


def load(*words, status=0, **variables):
    return json.loads(run("decant", "load", *words, "--json", status=status, **variables).stdout)


def test_plain_viewers_are_counted_and_timed(server):
    session = server.create_glass(paused=False)
    report = load(session.url, "--clients", 20, "--seconds", 3, "--threads", 2, "--ramp", 0.2, "--window", 8)
    assert (report["clients"], report["connected"], report["errors"]) == (20, 20, 0)
    assert 20 < report["frames"] <= 20 * (session.info()["tick"] + 1) and report["bytes"] > report["frames"]
    for timing in report["connect_ms"], report["latency_ms"], report["command_ms"]:
        assert 0 < timing["p50"] <= timing["p99"] <= timing["max"] < 3000
    assert "tick to decoded" in run("decant", "load", session.url, "--seconds", 3).stdout


def test_a_server_that_stalls_cannot_hide_it(server):
    session = server.create_glass(paused=False)
    with started("load", session.url, "--seconds", 5, "--send-rate", 20, "--json") as loading:
        wait_until(lambda: session.info()["viewers"])
        session.watch().frames(20)
        server.process.send_signal(signal.SIGSTOP)
        try:
            loading.wait(1.5)
        except subprocess.TimeoutExpired:
            server.process.send_signal(signal.SIGCONT)
        report = json.loads(finish(loading)[0])
    assert report["command_ms"]["p90"] > 500 and report["speed"] < 0.9


def test_a_server_that_never_comes_back_fails(server):
    session = server.create_glass(paused=False)
    with started("load", session.url, "--seconds", 4, "--min-speed", 0.9, "--json") as loading:
        wait_until(lambda: session.info()["viewers"])
        session.watch().frames(10)
        server.process.send_signal(signal.SIGSTOP)
        try:
            report = json.loads(finish(loading, 1)[0])
        finally:
            server.process.send_signal(signal.SIGCONT)
    assert report["command_ms"]["max"] > 500 and report["speed"] < 0.9


def test_a_run_that_loses_its_clients_or_measures_nothing_fails(server):
    session = server.create_glass()
    assert not load(session.url, "--seconds", 0.5, "--min-speed", 0.9, status=1)["passed"]
    with started("load", session.url, "--clients", 2, "--seconds", PATIENCE) as loading:
        wait_until(lambda: session.info()["viewers"] == 2)
        server.ok("DELETE", session.path)
        assert "every client" in finish(loading, 1)[1]


def test_a_script_can_neither_outlast_the_run_nor_spoil_its_report(server, tmp_path):
    (tmp_path / "stubborn.lua").write_text("""
        print("hello")
        assert(not pcall(os.exit))
        while true do pcall(table.sort, {2, 1}, function() while true do end end) end""")
    assert load(tmp_path / "stubborn.lua", "--seconds", 0.3, DECANT_SERVER=server.address)["errors"] == 0


def test_thresholds_set_the_status_and_errors_are_told_apart(server):
    url = server.create_glass(paused=False).url
    assert not load(url, "--seconds", 1, "--max-p99", 0.0001, status=1)["passed"]
    report = load(url, "--seconds", 4, "--send", '{"op": "levitate"}', "--max-errors", 0, status=1)
    assert report["errors"] == report["errors_by_kind"]["invalid"]["count"] > 0
    assert load(url + "x", "--clients", 3, status=1)["errors_by_kind"]["not_found"]["count"] == 3
    assert "--clients" in run("decant", "load", url, "--clients", 0, status=2).stderr


def test_scripts_spread_over_servers_and_clean_up_on_ctrl_c(server):
    kept = server.create_glass("kept")
    with Server() as other, started("load", GUEST, "cocktail", "--clients", 6, "--seconds", PATIENCE,
                                    "--servers", f"{server.address},{other.address}") as loading:
        wait_until(lambda: (len(server.names()), len(other.names())) == (4, 3))
        loading.send_signal(signal.SIGINT)
        finish(loading, status=1)
        assert (server.names(), other.names()) == ([kept.info()["name"]], [])


def test_the_capacity_is_the_last_load_that_held():
    with Server("--max-sessions", 5) as server:
        report = load(GUEST, "cocktail", "--find-capacity", "--clients", 4, "--seconds", 3, "--warm-up", 0,
                      "--max-p99", 1e6, "--max-missed", 100, "--min-speed", 0, DECANT_SERVER=server.address)
        assert report["capacity"] == report["clients"] == 5 and "--max-errors" in report["limited_by"]
        assert server.names() == []


def test_a_low_file_limit_is_explained(session):
    done = subprocess.run([BUILD / "decant", "load", session.url, "--clients", "500"], text=True,
                          capture_output=True, env=environment(), timeout=PATIENCE,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
    assert done.returncode == 1 and "the hard limit is 200" in done.stderr
