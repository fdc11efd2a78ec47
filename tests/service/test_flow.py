"""pbf: emitters, drains, materials and colours."""
import numpy as np
import pytest
from harness import SMALL, SMALL_COUNT, Server, decode

TAP = {"name": "tap", "position": [0.3, 0.45, 0.15], "velocity": [0, -1, 0], "radius": 0.06}


def poured(radius, speed, ticks, spacing=0.05):
    return np.pi * radius**2 * speed * ticks / 60 / spacing**3


@pytest.mark.parametrize("substeps, radius", [(1, 0.06), (5, 0.06), (2, 0.01)])
def test_the_flow_is_exact_and_changes_live(server, substeps, radius):
    session = server.create(blocks=[], substeps=substeps)
    session.send("emitter", **TAP | {"radius": radius})
    assert len(session.step(100).field()) == round(poured(radius, 1, 100))
    session.send("emitter", name="tap", velocity=[0.3, -0.4, 0])
    wanted = round(poured(radius, 1, 100) + poured(radius, 0.5, 80))
    assert len(session.step(80).field()) == wanted == session.info()["particles"]
    session.send("emitter", name="tap", velocity=[0, 0, 0])
    assert len(session.step(10).field()) == wanted


def test_emitters_wait_at_the_limit_and_go_on_when_a_drain_makes_room(server):
    session = server.create(max_particles=SMALL_COUNT + 10)
    session.send("emitter", **TAP, color="#ff0000")
    assert not session.step(2).info()["emitters_waiting"]
    assert session.step(30).info()["emitters_waiting"] and len(session.field()) == SMALL_COUNT + 10
    session.send("drain", name="hole", min=[0, 0, 0], max=[0.6, 0.01, 0.3])
    assert not session.step(5).info()["emitters_waiting"]
    session.send("remove", name="tap")
    assert session.step(200).field().shape == (0, 3)
    session.send("reset")
    assert len(session.step(20).field()) == SMALL_COUNT


def test_the_default_room_fits_the_server():
    with Server("--max-particles", 300) as server:
        assert [server.create().info()["params"]["max_particles"] for _ in range(2)] == [300, 300]
        asked = {"kind": "pbf", "params": SMALL | {"max_particles": 301}}
        assert server.http("PUT", "/v1/sessions/b", asked)[0] == 413


def test_the_stream_follows_births_deaths_and_colours(server):
    session = server.create()
    session.send("emitter", **TAP, color="#ff0000")
    session.send("drain", name="hole", min=[0.5, 0, 0], max=[0.6, 0.1, 0.3])
    viewer, exact = session.watch(steady=True), [(session.field(), session.field("color"))]
    frames = viewer.frames(1)
    for _ in range(40):
        exact.append((session.step().field(), session.field("color")))
        frames += viewer.frames(1)
    changes = np.diff([len(position) for position, _ in exact])
    assert changes.min() < 0 < changes.max()
    for position, color, wanted in zip(decode(frames), decode(frames, "color"), exact):
        assert np.abs(position - wanted[0]).max() <= 0.05 / 32 and np.abs(color - wanted[1]).max() <= 1 / 255


@pytest.mark.parametrize("mixing", [0, 5])
def test_colours_mix_and_keep_their_mean(server, mixing):
    blocks = [{"min": [0, 0, 0], "max": [0.2, 0.3, 0.3], "color": "#ff0000"},
              {"min": [0.2, 0, 0], "max": [0.3, 0.3, 0.3], "color": "#0000ff"}]
    color = server.create(blocks=blocks, mixing=mixing).step(240).field("color")
    assert np.allclose(color.mean(0), [2 / 3, 0, 1 / 3], atol=0.01)
    assert color[:, 0].std() < 0.25 if mixing else set(color[:, 0]) == {0, 1}


def test_materials_differ_and_substeps_do_not(server):
    def spread(material, substeps):
        tank = server.create(f"{material}{substeps}", size=[1.6, 0.6, 0.1], spacing=0.025, iterations=3,
                             blocks=[{"min": [0, 0, 0], "max": [0.2, 0.25, 0.1]}], material=material,
                             substeps=substeps)
        return tank.step(60).field()[:, 0].mean()

    water, oil, honey = ([spread(material, n) for n in (2, 4, 12)] for material in ("water", "oil", "honey"))
    assert min(water) > 1.5 * max(oil) and min(oil) > 1.5 * max(honey) > 0.15
    assert all(max(runs) < 1.1 * min(runs) for runs in (water, oil, honey))


@pytest.mark.parametrize("command, cause", [
    ({"op": "emitter", "name": "new", "position": [0.1] * 3}, "velocity is missing"),
    ({"op": "emitter", "name": "tap", "position": [0, 9, 0]}, "must be in the tank"),
    ({"op": "drain", "name": "hole", "min": [0.2] * 3, "max": [0.1] * 3}, "min"),
    ({"op": "drain", "name": "tap", "min": [0] * 3, "max": [0.1] * 3}, "emitter"),
    ({"op": "remove", "name": "tpa"}, "tpa"),
])
def test_a_refused_op_changes_nothing(session, command, cause):
    session.send("emitter", **TAP)
    before = session.snapshot()
    status, answer = session.attempt(**command)
    assert status // 100 == 4 and cause in answer["message"] and session.snapshot() == before
