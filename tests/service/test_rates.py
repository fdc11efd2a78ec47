"""Viewers that differ: rates, slow links and stalls."""
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from bad_link import BadLink, Viewer, rocked_tank
from harness import Server, decode, wait_until

SMALL_BUFFER = {"sockopt": [(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)]}


def test_each_rate_has_its_ticks_is_encoded_once_and_ends_on_the_present(session):
    viewers = {rate: [session.watch(rate=rate) for _ in range(2)] for rate in (60, 30, 15)}
    session.step(13)
    exact, seqs = session.field(), {}
    for rate, ticks in [(60, range(14)), (30, [*range(0, 13, 2), 13]), (15, [0, 4, 8, 12, 13])]:
        first, second = (viewer.frames(len(ticks)) for viewer in viewers[rate])
        assert [frame["tick"] for frame in first] == list(ticks) and first[1:] == second[1:]
        assert abs(decode(first)[-1] - exact).max() <= session.info()["params"]["precision"]
        assert all(seqs.setdefault(frame["tick"], frame["seq"]) == frame["seq"] for frame in first)
    viewers[60][0].send("subscribe", rate=20)
    assert "60, 30 or 15" in viewers[60][0].answer()["message"]


def test_a_storm_of_joins_changes_nothing_for_a_viewer(server):
    session = server.create(paused=False)
    steady = session.watch(steady=True)
    joiners = [session.connect() for _ in range(60)]
    for n, joiner in enumerate(joiners):
        joiner.send("subscribe", rate=(60, 30, 15)[n % 3])
    assert all(len(decode(joiner.frames(3))) == 3 for joiner in joiners[:6])
    frames = steady.frames(session.info()["tick"])
    assert not any(frame["key"] for frame in frames[1:]) and set(np.diff([f["seq"] for f in frames])) == {1}


def test_a_step_waits_for_a_steady_viewer(session):
    viewer = session.watch(steady=True, window=2)
    viewer.send("step", ticks=200)
    for tick in range(201):
        frame = viewer.next("frame")
        assert frame["tick"] == tick
        viewer.send("ack", seq=frame["seq"])


def test_a_viewer_on_a_capped_link_falls_to_stills_keeps_up_and_climbs_back(server):
    link, session = BadLink(server), rocked_tank(server, 0.1)
    viewer = Viewer(link, session)
    link.bytes_a_second = sum(len(frame["data"]) for frame in viewer.watch(1.5)) / 1.5 / 3
    wait_until(lambda: viewer.take() or viewer.rate == 0)
    stills = [frame for frame in viewer.watch(3)[1:] if frame["rate"] == 0]
    assert min(np.diff([frame["tick"] for frame in stills])) > 4

    def next_frame(acks):
        count = len(viewer.frames)
        wait_until(lambda: viewer.take(acks) or viewer.frames[count:])
        return viewer.frames[-1]

    def waits_for_its_ack():
        """Up to a second, so the link's queue and the lag cannot grow. A stalled tick can hide it once."""
        wait_until(lambda: viewer.take() or viewer.rate == 0)
        first, second = next_frame(False), next_frame(True)
        return first["rate"] == second["rate"] == 0 and second["time"] - first["time"] > 0.9e6
    assert sum(waits_for_its_ack() for _ in range(5)) >= 2
    assert all(frame["key"] for frame in viewer.frames if frame["rate"] == 0)
    link.bytes_a_second = float("inf")
    wait_until(lambda: viewer.watch(0.2) and viewer.rate == 60)
    assert len(decode(viewer.frames)) == len(viewer.frames)


def test_a_stalled_viewer_is_closed_but_not_one_with_nothing_to_take():
    with Server("--stall-seconds", 1) as server:
        running, still = server.create(paused=False), server.create("b")
        stalled, idle = running.watch(window=2), still.watch(window=1)
        closed = stalled.next("close")
        assert closed["code"] == 1008 and "--stall-seconds" in closed["reason"]
        assert idle.call("ping") and still.info()["viewers"] == 1


def test_a_reply_overtakes_the_frames_that_wait_and_a_cut_frame_is_finished(server):
    session = server.define("a", kind="pool", params={"grid": [300, 300], "rain": 3000, "precision": 4e-6})
    viewer = session.step(3).connect(**SMALL_BUFFER)
    viewer.call("subscribe")
    session.send("resume")
    wait_until(lambda: session.info()["tick"] > 15)
    viewer.call("ping")
    assert len(viewer.waiting) < 8
    # The reply to a DELETE waits for the tick, and the time for closing does not.
    with ThreadPoolExecutor() as beside:
        deletion = beside.submit(server.ok, "DELETE", session.path)
        wait_until(lambda: not server.names())
        assert viewer.next("close")["code"] == 1000
        deletion.result()
    frames = [message for message in viewer.waiting if message["type"] == "frame"]
    assert max(len(frame["data"])
               for frame in frames) > 65536 and len(decode(frames, "height")) == len(frames)
