#!/usr/bin/python3
"""A server's CPU time for each message to 1,000 viewers: decantd beside Node's `ws`.

Both send frames of the same size to the same generator on loopback, and they take turns."""
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import msgpack

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import Server, environment, finish, started  # noqa: E402

CLIENTS, WARM_UP, SECONDS, ROUNDS = 1000, 3, 4, 5


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def microseconds_a_message(pid, url):
    with started("load", url, "--clients", CLIENTS, "--warm-up", WARM_UP, "--seconds", SECONDS,
                 "--no-decode", "--send-rate", 0, "--json") as load:
        time.sleep(WARM_UP + 0.5)
        before, start = cpu_seconds(pid), time.monotonic()
        time.sleep(SECONDS - 1)
        share = (cpu_seconds(pid) - before) / (time.monotonic() - start)
        report = json.loads(finish(load)[0])
    return 1e6 * share * report["seconds"] / report["frames"]


def main():
    with Server() as server:
        session = server.create_glass(paused=False)
        viewer = session.watch()
        frame = msgpack.packb(viewer.frames(30)[-1])
        viewer.socket.close()
        with subprocess.Popen(["node", Path(__file__).with_name("broadcast.js"), frame.hex()],
                              stdout=subprocess.PIPE,
                              env=environment(NODE_PATH="/usr/share/nodejs")) as node:
            try:
                peer = f"ws://127.0.0.1:{int(node.stdout.readline())}/v1/sessions/a"
                rounds = [(microseconds_a_message(server.process.pid, session.url),
                           microseconds_a_message(node.pid, peer)) for _ in range(ROUNDS)]
            finally:
                node.kill()
    for name, values in zip(("decantd", "Node ws"), zip(*rounds)):
        print(f"{name}  {statistics.median(values):5.1f} us a message")
    print(f"ratio    {statistics.median(own / other for own, other in rounds):5.2f}")


if __name__ == "__main__":
    main()
