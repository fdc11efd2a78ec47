"""`decant` in the background, for the verbs that go on while a test acts."""
import subprocess
from contextlib import contextmanager

from harness import BUILD, PATIENCE, environment


@contextmanager
def started(*words, **variables):
    with subprocess.Popen([BUILD / "decant", *map(str, words)], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, env=environment(**variables)) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, status=0):
    """Its standard output, and what is left of its standard error."""
    process.wait(PATIENCE)
    output, log = process.stdout.read(), process.stderr.read()
    assert process.returncode == status, log
    return output, log
