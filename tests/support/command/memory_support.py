"""The command's resident memory, in megabytes."""

import os
import subprocess

from binding import COMMAND


def start_measured(*args, **options):
    """Starts the command so that its memory is its own on any machine. It gets two cores, since blocks grow with
    their number and a short input must fill them all. ASan gets neither of its quarantines, which hold freed memory."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    asan = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
    command = ["taskset", "--cpu-list", cores, COMMAND, *map(str, args)]
    return subprocess.Popen(command, env=os.environ | {"ASAN_OPTIONS": asan}, **options)


def resident(process):
    """0 once it has ended."""
    with open(f"/proc/{process.pid}/status") as file:
        return next((int(line.split()[1]) / 1024 for line in file if line.startswith("VmRSS")), 0)


def peak_megabytes(*args, feed, **options):
    """For a command that writes only once it has read all of `feed`: its memory as it writes, and its output's size."""
    with start_measured(*args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        for chunk in feed:
            process.stdin.write(chunk)
        process.stdin.close()
        peak = size = 0
        while chunk := os.read(process.stdout.fileno(), 1 << 20):
            size += len(chunk)
            peak = max(peak, resident(process))
    assert process.returncode == 0 and peak > 0
    return peak, size
