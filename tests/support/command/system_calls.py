"""Watching the command's system calls, for what leaves no other trace."""

import os
import re
import subprocess

from binding import COMMAND


def trace(folder, names, *words, options=()):
    """The calls with those names, in the order in which they began, with each descriptor's path."""
    log = folder / "strace.log"
    command = ["strace", "-f", "-y", "-qq", "-o", log, f"--trace={names}", *options, COMMAND, *map(str, words)]
    env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer cannot run under a tracer
    subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL, timeout=120)
    return re.findall(r"^\d+ +(\w+\(.*)", log.read_text(), re.MULTILINE)
