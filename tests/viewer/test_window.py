"""The real window under Xvfb, driven with the mouse and the keyboard."""
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from harness import Server, decode, finish, started, wait_until
from service.bad_link import BadLink
from windows import HEIGHT, STILL, WIDTH, window


@pytest.mark.parametrize("stirrer", [0, 1])
def test_a_drag_in_either_window_moves_the_liquid_in_the_other(display, server, stirrer):
    session = server.create(paused=False, **STILL)
    with window(display, session, "--no-overlay") as first, \
            window(display, session, "--no-overlay", left=WIDTH) as second:
        hand, eye = (second, first) if stirrer else (first, second)
        hand.settled(0)
        before, start = eye.settled(0), session.field()
        assert session.info()["viewers"] == 2 and abs(session.field() - start).max() < 0.005

        def pointers():
            return decode(session.watch().frames(1), "pointers")[0]
        hand.move(150, 150)
        hand.do("mousedown", 1)
        wait_until(lambda: len(pointers()) == 1)
        for x in range(160, 260, 10):
            last = pointers()[0, 0]
            hand.move(x, 150)
            wait_until(lambda: pointers()[0, 0] > last)
        hand.do("mouseup", 1)
        wait_until(lambda: len(pointers()) == 0)
        assert (session.field() - start)[:, 0].mean() > 0.01
        eye.await_change(before, 0.02)


def test_keys_drive_the_session(display, server, session):
    other = server.create("b")
    with window(display, session) as view:
        view.settled()
        view.press("period")
        wait_until(lambda: session.info()["tick"] == 1)
        view.press("Right")
        wait_until(lambda: session.info()["params"]["gravity"][0] > 0.5)
        assert np.linalg.norm(session.info()["params"]["gravity"]) == pytest.approx(9.81, abs=1e-3)
        view.press("l")
        wait_until(lambda: session.info()["params"]["gravity"][0] == 0)
        view.press("r")
        wait_until(lambda: not session.field("velocity").any())
        view.press("space")
        wait_until(lambda: not session.info()["paused"])
        view.press("n")
        view.await_title("b - Decant")
        wait_until(lambda: (session.info()["viewers"], other.info()["viewers"]) == (0, 1))


def test_a_tilt_from_sideways_gravity_stays_in_its_plane(display, server):
    session = server.create(gravity=[9.81, 0, 0])
    with window(display, session) as view:
        view.settled()
        view.press("Right")
        wait_until(lambda: session.info()["params"]["gravity"][1] < 0)
        assert session.info()["params"]["gravity"][2] == 0


@pytest.mark.parametrize("layout", ["de", "fr"])
def test_signs_are_found_on_other_keyboards(display, session, layout):
    subprocess.run(["setxkbmap", "-display", display, layout], check=True)
    try:
        with window(display, session, "--no-overlay") as view:
            before = view.settled()
            for closer, farther in ("plus", "minus"), ("KP_Add", "KP_Subtract"):
                view.press(closer)
                view.await_change(before, 0.03)
                view.press(farther)
                wait_until(lambda: abs(view.picture() - before).mean() < 0.5)
            view.press("period")
            wait_until(lambda: session.info()["tick"] == 1)
    finally:
        subprocess.run(["setxkbmap", "-display", display, "us"], check=True)


def test_a_keyframe_that_takes_longer_than_a_silence_is_shown(display, server):
    session = server.define("a", kind="pool", params={"grid": [128, 128], "rain": 3000, "precision": 4e-6})
    link = BadLink(server, connections=4)
    link.bytes_a_second = len(session.step(30).watch().next("frame")["data"]) / 8.5
    with window(display, SimpleNamespace(url=f"ws://127.0.0.1:{link.port}{session.path}")) as view:
        assert view.settled().std() > 15


def test_a_glass_has_keys_of_its_own_and_takes_a_spoon(display, server):
    glass = server.create_glass()
    with window(display, glass) as view:
        view.settled()
        view.press("i")
        wait_until(lambda: len(glass.field("bodies")) == 1)
        view.press("p")
        wait_until(lambda: len(glass.step().field("layers")) == 4)
        view.move(WIDTH // 2, 70)
        view.do("mousedown", 1)
        spoon = wait_until(lambda: decode(glass.watch().frames(1), "pointers")[0].tolist())[0]
        assert 0 < spoon[1] < glass.field("height").max() and np.hypot(spoon[0], spoon[2]) < 0.04
        view.do("mouseup", 1)
        view.press("k")
        wait_until(lambda: np.ptp(glass.step(5).field("height")) > 0.03)


def test_the_camera_the_passes_and_the_text_change_only_the_picture(display, session):
    with window(display, session, "--no-overlay") as view:
        for act in [lambda: view.press("o"), lambda: view.press("h"), lambda: view.press("h"),
                    lambda: view.do("click", "--repeat", 3, 4),
                    lambda: view.do("mousedown", 3, "mousemove", 80, 280, "mouseup", 3),
                    lambda: view.press("2"), lambda: view.press("5")]:
            before = view.settled()
            act()
            view.await_change(before, 0.03)
        assert session.info()["tick"] == 0


def test_it_says_that_it_is_reconnecting_and_then_does(display, address):
    with Server(listen=address) as server, window(display, server.create(), "--no-overlay") as view:
        before = view.settled()
        assert server.stop() == 0
        view.await_title("a - Decant (reconnecting)")
        view.await_change(before, 0.08)
        with Server(listen=address) as again:
            session = again.create()
            view.await_title("a - Decant")
            assert session.info()["viewers"] == 1


def test_cream_takes_a_finger_and_dabs_in_a_chosen_colour(display, server):
    smear = server.define("a", kind="smear", params={"grid": [64, 64]})
    with window(display, smear) as view:
        view.settled()
        view.move(WIDTH // 2 + 50, HEIGHT // 2)
        view.press("k")
        view.press("d")
        wait_until(lambda: len(smear.field("height")) == 2)
        assert smear.field("height")[1].sum(axis=0).argmax() > 38
        view.do("mousedown", 1)
        assert wait_until(lambda: decode(smear.watch().frames(1), "pointers")[0].tolist()
                          )[0][1] == pytest.approx(0, abs=1e-6)
        view.do("mouseup", 1)


def test_fur_is_combed_carried_and_restyled(display, server):
    fur = server.define("a", preset="fur", params={"guides": 64, "points": 4})
    before = fur.info()["params"]
    with window(display, fur) as view:
        view.settled()
        for key, name in ("w", "wind"), ("k", "color"), ("u", "roughness"):
            view.press(key)
            wait_until(lambda: fur.info()["params"][name] != before[name])
        view.move(WIDTH // 2 + HEIGHT // 5, HEIGHT // 2)
        view.do("mousedown", 1)
        wait_until(lambda: len(decode(fur.watch().frames(1), "pointers")[0]))
        view.do("mouseup", 1)
        view.move(WIDTH // 2, HEIGHT // 2 - 10)
        view.do("mousedown", 1)
        view.move(WIDTH // 2, HEIGHT // 4)
        wait_until(lambda: fur.step().field()[:, 0, 1].mean() > 0.03)
        view.do("mouseup", 1)


def test_a_recording_plays_pauses_and_seeks(display, session, tmp_path):
    with started("record", session.url, "--frames", 91, "-o", tmp_path / "a.decant") as recorder:
        assert recorder.stderr.readline().startswith("recording")
        session.step(90)
        finish(recorder)
    with window(display, SimpleNamespace(url=tmp_path / "a.decant"), "--tick", "0", title="a.decant") as view:
        for act in [lambda: view.press("Right"), lambda: view.press("Home"), lambda: view.press("End"),
                    lambda: view.do("mousemove", 40, HEIGHT - 15, "click", 1)]:
            before = view.settled()
            act()
            view.await_change(before, 0.01)

        def is_at_end():
            return (view.picture()[HEIGHT - 22:, WIDTH - 20] == 255).all(axis=1).any()
        assert not is_at_end()
        view.press("space")
        wait_until(is_at_end)
