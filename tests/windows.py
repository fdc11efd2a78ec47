"""decant-view's real window under Xvfb."""
import contextlib
import subprocess
import time

import numpy as np
from harness import BUILD, PATIENCE, environment, wait_until
from PIL import ImageGrab

WIDTH, HEIGHT = 400, 300

# Within this, a picture that has stopped is drawn again at full detail.
POLISH_SECONDS = 1.3

# Weightless, so that it is perfectly still until something touches it.
STILL = {"gravity": [0, 0, 0], "cohesion": 0, "vorticity": 0, "size": [0.6, 0.5, 0.4],
         "blocks": [{"min": [0.1, 0.1, 0.1], "max": [0.5, 0.3, 0.3]}], "viscosity": 0.5}


class Window:
    def __init__(self, display, process, left):
        self.display, self.left = display, left
        self.id = wait_until(lambda: self.do("search", "--onlyvisible", "--pid", process.pid))
        self.do("windowmove", self.id, left, 0)
        self.move(5, HEIGHT - 5)

    def do(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], env=environment(DISPLAY=self.display),
                              capture_output=True, text=True, timeout=PATIENCE).stdout.strip()

    def await_title(self, title):
        wait_until(lambda: self.do("getwindowname", self.id) == title)

    def move(self, x, y):
        self.do("mousemove", self.left + x, y)

    def press(self, key):
        self.do("windowfocus", self.id, "key", key)

    def picture(self):
        box = (self.left, 0, self.left + WIDTH, HEIGHT)
        return np.asarray(ImageGrab.grab(box, xdisplay=self.display)).astype(int)

    def settled(self, seconds=POLISH_SECONDS):
        """The picture, once something is drawn and it has stopped changing."""
        last, times = None, []

        def same_for_long():
            nonlocal last, times
            before, last = last, self.picture()
            times = (times if np.array_equal(before, last) else []) + [time.monotonic()]
            return last.any() and len(times) > 12 and times[-1] - times[0] > seconds
        wait_until(same_for_long)
        return last

    def await_change(self, before, share):
        wait_until(lambda: (abs(self.picture() - before).max(axis=2) > 20).mean() > share)


@contextlib.contextmanager
def window(display, session, *flags, left=0, title="a"):
    command = [BUILD / "decant-view", session.url, "--size", f"{WIDTH}x{HEIGHT}", *flags]
    with subprocess.Popen(command, env=environment(DISPLAY=display)) as process:
        try:
            opened = Window(display, process, left)
            opened.await_title(f"{title} - Decant")
            yield opened
            opened.press("q")
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
