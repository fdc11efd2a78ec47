"""Sessions share the server without sharing their fate."""
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import SMALL, Server, wait_until

TINY = {"spacing": 0.1, "substeps": 1, "iterations": 1}

# Minutes for one tick, so that a test never sees one end.
ENDLESS = {"spacing": 0.004, "substeps": 64, "iterations": 64}


def test_a_session_that_grows_heavy_leaves_real_time_and_comes_back(server):
    light = server.create("light", paused=False, **TINY)
    other = server.create("other", paused=False, **TINY | {"spacing": 0.04})
    wait_until(lambda: other.info()["lane"] == "real-time")
    other.send("set", params={"substeps": 64, "iterations": 64})
    wait_until(lambda: 0 < other.info()["real_time_factor"] < 0.9)
    assert other.info()["lane"] == "background" and other.info()["step_ms"] > light.info()["step_ms"]
    wait_until(lambda: light.info()["lane"] == "real-time")
    other.send("set", params={"substeps": 1, "iterations": 1})
    wait_until(lambda: other.info()["lane"] == "real-time")


def test_nothing_waits_for_the_ticks_of_heavy_sessions(server):
    heavy = [server.create(f"heavy{k}", paused=False, **ENDLESS) for k in range(3)]
    running, stepped = server.create("running", paused=False, **TINY), server.create("stepped")
    assert len(running.watch().frames(10)) == 10
    assert stepped.step(20).field().any()
    for session in heavy:
        assert session.info()["tick"] == 0
        server.ok("DELETE", session.path)


def test_the_bits_do_not_depend_on_threads_lanes_or_company():
    def final(threads, others, running):
        with Server("--threads", threads) as server:
            for k in range(others):
                server.create(f"other{k}", paused=False)
            session = server.create(spacing=0.025)
            for tick in range(12):
                session.send("pointer", name="p", position=[0.03 * tick, 0.1, 0.15], radius=0.06,
                             at=tick)
            session.send("pause", at=15)
            session.send(**{"op": "resume"} if running else {"op": "step", "ticks": 15})
            wait_until(lambda: session.info()["paused"])
            return session.field()
    assert np.array_equal(final(1, 0, False), final(3, 2, True))


def test_clients_may_race_to_create_drive_and_delete(server):
    def churn(seed):
        chance, statuses = random.Random(seed), set()
        for _ in range(60):
            path = f"/v1/sessions/s{chance.randrange(3)}"
            op = chance.choice(["pause", "resume", "reset", "step", "cancel"])
            statuses.add(server.http(*chance.choice([
                ("PUT", path, {"kind": "pbf", "params": SMALL}), ("DELETE", path),
                ("POST", path + "/commands", {"op": op}), ("POST", path + "/commands", {"op": op}),
                ("GET", path + "/fields/density.npy"), ("GET", "/v1/sessions")]))[0])
        return statuses
    with ThreadPoolExecutor(4) as pool:
        statuses = set().union(*pool.map(churn, range(4)))
    assert {200, 201, 204, 404} <= statuses <= {200, 201, 204, 404, 409}


def test_nothing_waits_for_a_long_step_or_a_large_creation(server):
    running, long = server.create("running", paused=False, **TINY).watch(), server.create("long")
    long.connect().send("step", ticks=10_000_000)
    wait_until(lambda: long.info()["tick"])
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(server.define, "large", preset="three-colours", params={"grid": [2048, 2048]})
        ticks = [frame["tick"] for frame in running.frames(30)]
        assert ticks == sorted(set(ticks)) and server.create("small").step(3).info()["tick"] == 3
        assert large.result().info()["tick"] == 0 < long.info()["tick"] < 10_000_000
