"""Running the command on an input that stays open, as a camera's or a logger's does."""

import contextlib
import subprocess
import time

from binding import COMMAND


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def size_of(path):
    return path.stat().st_size if path.exists() else 0


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@contextlib.contextmanager
def recording(folder, *words, sent=b"", **options):
    """The running command, which has been sent some bytes and is waiting for more."""
    command = ["env", "--default-signal", COMMAND, *map(str, words), "--device", "cpu"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder, **pipes, **options) as process:
        try:
            process.stdin.write(sent)
            process.stdin.flush()
            yield process
        finally:
            process.kill()


def stop(process, number):
    """Sends a signal, and returns standard output and standard error."""
    process.send_signal(number)
    assert process.wait(60) in (128 + number, -number)
    return process.stdout.read().decode(), process.stderr.read().decode()
