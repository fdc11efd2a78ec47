"""decant-view --screenshot, with no display."""
import json

import numpy as np
import pytest
from harness import run
from PIL import Image

POOL = {"size": [0.8, 0.5, 0.6], "spacing": 0.04, "viscosity": 0.3}


def pool(server, name="a", color="#2c9fd2"):
    return server.create(name, **POOL, blocks=[{"min": [0, 0, 0], "max": [0.8, 0.24, 0.6],
                                                "color": color}])


@pytest.fixture
def shoot(tmp_path):
    def take(session, *flags):
        run("decant-view", session.url, "--screenshot", tmp_path / "a.png", "--size", "320x200", *flags)
        return np.asarray(Image.open(tmp_path / "a.png")).astype(int)
    return take


def changed(a, b):
    return (abs(a - b).max(axis=2) > 12).mean()


def middle(picture):
    return picture[85:115, 135:185]


def test_the_same_state_gives_the_same_picture_and_another_does_not(session, shoot):
    before = shoot(session)
    assert before.shape == (200, 320, 3) and np.array_equal(before, shoot(session))
    assert changed(before, shoot(session, "--camera", "-60,40,1.5")) > 0.1
    session.send("pointer", name="p", position=[0.5, 0.35, 0.15], radius=0.08)
    pointed = shoot(session)
    assert changed(before, pointed) > 0.005 and changed(pointed, shoot(session.step(30))) > 0.02


def test_liquid_has_its_colour_and_the_floor_shows_through(server, shoot):
    above = ["--camera", "0,80,1.2"]
    blue, red = (middle(shoot(pool(server, color[1:], color), *above)) for color in ("#2060ff", "#ff3020"))
    assert blue[..., 2].mean() > blue[..., 0].mean() + 30 and red[..., 0].mean() > red[..., 2].mean() + 30
    assert np.ptp(blue[..., 2]) > 25


def test_each_pass_shows_and_smoothing_makes_one_surface(server, shoot):
    session = pool(server).step(120)
    names = ["depth", "thickness", "smoothed", "normals", "shaded"]
    passes = {name: shoot(session, "--show", name, "--camera", "0,60,1.1") for name in names}
    assert len({picture.tobytes() for picture in passes.values()}) == len(names)
    assert not any(passes[name][0, 0].any() for name in names[:4])

    def roughness(name):
        return middle(passes[name])[..., 0].std(axis=1).mean()
    assert roughness("smoothed") < 0.4 * roughness("depth")
    assert (middle(passes["normals"])[..., 1] / 127.5 - 1).min() > 0.97


def test_a_background_is_shown_as_it_is_and_seen_through_the_liquid(server, shoot, tmp_path):
    image = Image.new("RGB", (64, 64), (200, 30, 60))
    image.paste((20, 220, 40), (0, 32, 64, 64))
    image.save(tmp_path / "back.png")
    picture = shoot(pool(server, color="#f0f0f0"), "--background", tmp_path / "back.png")
    assert picture[0, 0].tolist() == [200, 30, 60] and picture[-1, 0].tolist() == [20, 220, 40]
    assert picture[145, 160, 1] > picture[145, 160, 0] + 50


def test_with_only_a_server_it_takes_the_first_session(server, session, tmp_path):
    server.create("b")
    session.step(3)
    done = run("decant-view", "--screenshot", tmp_path / "a.png", "--size=64x48", "--json",
               DECANT_SERVER=server.address)
    assert json.loads(done.stdout) == {"session": "a", "tick": 3, "width": 64, "height": 48}


def test_failures_say_why_and_keep_the_old_picture(session, tmp_path):
    out = tmp_path / "old.png"
    out.write_text("old")
    shot = [session.url, "--screenshot", out, "--size", "64x48"]
    for words, status, word in [
        ([session.url + "b", *shot[1:]], 1, 'no session named "ab"'),
        ([*shot, "--background", out], 1, "old.png is no PNG"),
        ([*shot, "--background", tmp_path / "none.jpg"], 1, "No such file"),
        ([*shot, "--screenshot", tmp_path / "none" / "a.png"], 1, "cannot write"),
        ([session.url], 1, "--screenshot"),
        ([*shot, "--size", "640"], 2, "WxH"), ([*shot, "--size", "0x480"], 2, "WxH"),
        ([*shot, "--camera", "1,2"], 2, "YAW,PITCH,DISTANCE"),
        ([*shot, "--show", "normal"], 2, '"normals"'),
    ]:
        assert word in run("decant-view", *words, status=status).stderr
    assert out.read_text() == "old" and list(tmp_path.iterdir()) == [out]
    assert "--fullscreen" in run("decant-view", "--help").stdout


def test_a_glass_shows_its_layers_in_order_and_what_is_done_to_it(server, shoot):
    layers = [{"color": "#1030ff", "volume": 2e-4}, {"color": "#ff2010", "volume": 2e-4}]
    glass = server.create_glass(layers=layers)
    level = ["--camera", "0,0,0"]
    still = shoot(glass, *level)
    assert np.array_equal(still, shoot(glass, *level))
    low, high = (still[y:y + 10, 150:170].mean(axis=(0, 1)) for y in (125, 80))
    assert low[2] > low[0] + 60 and high[0] > high[2] + 60
    glass.send("pour", color="#20ff20", volume=2e-5)
    pouring = shoot(glass, *level)[5:40]
    assert (pouring[..., 1] > pouring[..., 0] + 80).sum() > 60
    glass.send("ice", name="a", size=0.035)
    glass.send("set", params={"gravity": [3, -9, 0]})
    glass.step(90)
    passes = [shoot(glass, "--show", name) for name in ("shaded", "cosine", "stipple", "normals")]
    assert all(changed(passes[0], other) > 0.002 for other in passes[1:])
