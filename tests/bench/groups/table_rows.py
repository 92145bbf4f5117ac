"""Sensor recordings through a zero-phase band-pass, a notch and a resampler, from start to exit."""

import functools
import os
import sys

import numpy as np

import binding
import table_script
from command_rows import run, time_command
from rows import Target, checked_error

PEER = "pandas and SciPy"


def write_table(path, frames, seed):
    """Time and four signals, in about 47 bytes a row."""
    x = np.random.default_rng(seed).standard_normal((frames, 4))
    rows = np.column_stack([np.arange(frames) / table_script.RATE, x])
    np.savetxt(path, rows, ["%.3f"] + ["%.6f"] * 4, ",", header="time (s),a,b,c,d", comments="")


def write_array(path, frames, seed):
    np.save(path, np.random.default_rng(seed).standard_normal((frames, 16), np.float32))


def load(path):
    return np.load(path) if path.suffix == ".npy" else np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]


@functools.cache
def recordings(bench, suffix, count, frames):
    folder = bench.folder / f"{count}x{frames}{suffix}"
    folder.mkdir()
    paths = tuple(folder / f"{i}{suffix}" for i in range(count))
    for seed, path in enumerate(paths):
        (write_array if suffix == ".npy" else write_table)(path, frames, seed)
    os.sync()  # so that writing them back does not disturb the timing
    return paths


def clean(bench, row, *, suffix, count, frames, device, cores=0, target=None):
    if device == "gpu" and not bench.on_gpu:
        return
    if count == 1:
        frames = max(int(frames * bench.scale), 1000)
    else:
        count = max(int(count * bench.scale), 2)
    paths, out = recordings(bench, suffix, count, frames), bench.folder / "clean"
    out.mkdir(exist_ok=True)
    ours = (binding.COMMAND, "filter", table_script.CHAIN, "--zero-phase", "--overwrite", "--quiet")
    ours += ("--device", bench.gpu_name if device == "gpu" else device, *(("--rate", 1000) if suffix == ".npy" else ()))
    where = (paths[0], "-o", out / paths[0].name) if count == 1 else (paths[0].parent, "--out-dir", out)

    row.seconds, row.memory["at peak"] = time_command(bench, ours + where, cores)
    row.target, row.applies = target, bench.scale == 1
    checked = sorted({paths[0], paths[count // 2], paths[-1]})
    row.error = checked_error((load(out / p.name), table_script.with_scipy(load(p).astype(float))) for p in checked)

    def script(library, processes):
        command = (sys.executable, table_script.__file__, library, processes, bench.folder / library, *paths)
        if library == "cupy":
            __import__(library)
            run(bench, command[:6], cores)  # it compiles its kernels once
        return time_command(bench, command, cores)[0]

    if suffix == ".csv":
        bench.time_peer(row, PEER, lambda: __import__("pandas") and script("scipy", 1))
    if count > 1:
        bench.time_peer(row, "SciPy on all cores", lambda: script("scipy", cores or len(os.sched_getaffinity(0))))
    if device == "gpu":
        bench.time_peer(row, "CuPy", lambda: script("cupy", 1))


TABLES = functools.partial(clean, suffix=".csv", device="cpu", cores=2)
ARRAYS = functools.partial(clean, suffix=".npy", count=1000, frames=60_000)
CASES = {
    "command one CSV 2 cores": functools.partial(TABLES, count=1, frames=2_100_000, target=Target(PEER, 5, 12)),
    "command 200 CSVs 2 cores": functools.partial(TABLES, count=200, frames=10_000, target=Target(PEER, 6, 15)),
    "command 1000 recordings gpu": functools.partial(ARRAYS, device="gpu"),
    "command 1000 recordings cpu": functools.partial(ARRAYS, device="cpu"),
}
