"""The k-means sample, and the same steps in NumPy or CuPy."""

import re
import subprocess

import numpy as np

from binding import BUILD


def points(count):
    x = np.random.default_rng(0).standard_normal((count, 2))
    return x + np.where(np.arange(count) % 2, 1, -1)[:, None]


def with_arrays(xp, x, k):
    centres, labels = x[:k], xp.arange(k)[:, None]
    for _ in range(10):
        members = xp.argmin(xp.linalg.norm(x[:, None] - centres, axis=2), axis=1) == labels
        centres = xp.where(members[:, :, None], x, 0).sum(axis=1) / xp.count_nonzero(members, axis=1)[:, None]
    return centres


def with_sample(path, k, device):
    """The seconds and the centres of each way."""
    command = [BUILD / "bin" / "sample_kmeans", path, str(k), device]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {
        way: (float(ms) / 1e3, np.array(re.sub(r"[][]", "", centres).split(), float).reshape(k, -1))
        for way, ms, centres in re.findall(r"(\w+): (\S+) ms\n(.*?\]\])", text, re.DOTALL)
    }
