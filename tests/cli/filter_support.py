"""Signals for the verb `filter`, and SciPy's answers. Arrays are (frames, channels)."""

import os
import subprocess

import numpy as np
from scipy import signal

from binding import COMMAND


def noise(frames, channels=2, dtype="float32"):
    x = 0.1 * np.random.default_rng(frames).standard_normal((frames, channels))
    return (x * np.iinfo(dtype).max if np.dtype(dtype).kind == "i" else x).astype(dtype)


def butter(kind, hz, rate, order=4):
    return signal.butter(order, hz, kind, fs=rate, output="sos")


def notch(hz, rate, q=30):
    return signal.tf2sos(*signal.iirnotch(hz, q, rate))


def error(got, expected):
    """Relative, RMS."""
    assert got.shape == expected.shape
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def level(x):
    """In dB, against a full-scale sine."""
    return 10 * np.log10(2 * np.mean(np.square(x, dtype=float)) + 1e-300)


def peak_megabytes(*args, feed, **options):
    """For a command that writes only once it has read all of `feed`: its memory as it writes, and its output's size.
    It gets two cores, since blocks grow with their number, and a short input must fill them all."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = ["taskset", "--cpu-list", cores, COMMAND, *map(str, args)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        for chunk in feed:
            process.stdin.write(chunk)
        process.stdin.close()
        peak = size = 0
        while chunk := os.read(process.stdout.fileno(), 1 << 20):
            size += len(chunk)
            peak = max(peak, resident(process.pid))
    assert process.returncode == 0
    return peak, size


def resident(pid):
    with open(f"/proc/{pid}/status") as file:
        return next((int(line.split()[1]) / 1024 for line in file if line.startswith("VmRSS")), 0)
