"""A glass through the server: its ops, its refusals and its stream."""
import math
import re

import numpy as np
import pytest
from harness import decode, wait_until

AREA = math.pi * 0.04 ** 2


@pytest.fixture
def glass(server):
    return server.create_glass()


def volume(glass):
    return glass.field("layers")[:, 3].astype(float).sum()


def test_a_pour_that_would_overflow_is_refused_with_the_room_left(glass):
    glass.send("ice", name="a", size=0.03)
    glass.send("pour", color="#0000ff", volume=5e-5, seconds=1)
    room = AREA * 0.12 - volume(glass) - 5e-5 - 0.917 * 0.03 ** 3
    status, error = glass.step(10).attempt("pour", color="#00ff00", volume=2e-4)
    told = float(re.search(r"room left is (\S+) m", error["message"])[1])
    assert status == 409 and told == pytest.approx(room, rel=1e-4)
    glass.send("pour", color="#00ff00", volume=told, seconds=0)
    assert 409 in [glass.attempt("pour", color="#00ff00", volume=6e-9, seconds=0)[0] for _ in range(3)]
    assert "overflow" in glass.attempt("ice", name="b")[1]["message"]
    assert len(glass.step(600).field("layers")) == 5
    assert np.allclose(glass.field("height"), 0.12, atol=2e-4) and glass.field("height").max() <= 0.12


def test_a_ninth_layer_merges_two_others_and_the_same_colour_adds_none(glass):
    start = volume(glass)
    for color in ["#0000ff", "#0000ff", "#00ff00", "#10f010", "#ffffff", "#000000", "#ff00ff"]:
        glass.send("pour", color=color, volume=1e-5, seconds=0.1)
    layers = glass.step(6).field("layers")
    assert len(layers) == 8 and volume(glass) == pytest.approx(start + 7e-5)
    assert np.allclose(layers[3:, 3], [2e-5, 2e-5, 1e-5, 1e-5, 1e-5]) and layers[7, 1] == 0


def test_cubes_come_and_go_by_name(glass):
    statuses = [glass.attempt("ice", name=f"c{k}", size=0.01, position=[0.002 * k, 0.1, 0])[0]
                for k in range(17)]
    assert statuses == [200] * 16 + [429]
    glass.send("ice", name="c3", position=[0, 0.2, 0])
    glass.send("remove", name="c1")
    bodies = glass.field("bodies")
    assert bodies.shape == (15, 7) and np.allclose(bodies[1:3, :3], [[0.004, 0.1, 0], [0, 0.2, 0]])
    for op, arguments, status, word in [
        ("remove", {"name": "c1"}, 404, "no cube"), ("ice", {"name": "x", "size": 0.05}, 400, "0.048"),
        ("ice", {"name": "x", "position": [0.1, 0.1, 0]}, 400, "within 0.04"),
        ("pour", {"volume": 1e-6}, 400, "color is missing"), ("set", {"params": {"grid": 8}}, 400, "grid"),
    ]:
        got, error = glass.attempt(op, **arguments)
        assert got == status and word in error["message"]
    assert np.array_equal(glass.field("bodies"), bodies)


def test_layers_that_do_not_fit_are_refused(server):
    layers = [{"color": "#ff0000", "volume": 0.25}]
    status, error = server.http("PUT", "/v1/sessions/a", {"kind": "spring", "params": {"layers": layers}})
    assert status == 400 and "603.2 ml" in error["message"]


def test_reset_gives_the_same_run_again(glass):
    def run():
        glass.send("ice", name="a")
        glass.send("pour", color="#0000ff", volume=2e-5)
        glass.send("shake", seconds=2)
        glass.step(40)
        return [glass.field(name).tobytes() for name in ("height", "normal", "layers", "bodies")]
    first = run()
    glass.send("set", params={"damping": 9, "iterations": 2})
    glass.step().send("reset")
    assert run() == first


def test_a_stirred_glass_with_three_cubes_streams_in_128_bytes_and_within_precision(glass):
    for name in "abc":
        glass.send("ice", name=name)
    viewer, exact = glass.step(60).watch(), []
    for tick in range(240):
        angle = 2 * math.pi * tick / 45
        glass.send("pointer", name="spoon", radius=0.005, at=61 + tick,
                   position=[0.022 * math.cos(angle), 0.06, 0.022 * math.sin(angle)])
    for _ in range(240):
        exact.append([glass.step().field("height"), glass.field("normal"), glass.field("bodies")])
    heights, normals, bodies = map(np.array, zip(*exact))
    frames = viewer.frames(241)
    assert np.mean([len(f["data"]) for f in frames]) <= 128
    assert np.ptp(heights[-60:], axis=(1, 2)).mean() > 0.002
    assert abs(decode(frames, "height")[1:] - heights).max() <= 1e-4
    assert abs(decode(frames, "ice_position")[1:] - bodies[..., :3]).max() <= 1e-4
    assert abs(decode(frames, "ice_rotation")[1:] - bodies[..., 3:]).max() <= 0.001
    assert abs(decode(frames, "normal")[1:] - normals.reshape(240, 16, 3)).max() <= 0.005
    assert np.allclose(decode(frames, "layers")[-1][:, :3], glass.field("layers")[:, :3], atol=0.001)


def test_hundreds_of_glasses_tick_beside_a_tank_and_match_one_alone(server):
    tank = server.create("tank", paused=False)
    tilted = {"gravity": [1, -9.81, 0]}
    glasses = [server.create_glass(f"g{k}", paused=k == 0, **tilted) for k in range(300)]
    wait_until(lambda: glasses[-1].info()["tick"] > 20 and tank.info()["tick"] > 20)
    tick = glasses[-1].send("pause")["tick"]
    assert np.array_equal(glasses[0].step(tick).field("height"), glasses[-1].field("height"))
