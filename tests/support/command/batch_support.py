"""Folders of recordings for batches, and what a batch leaves behind."""

import json
import os
import random
import subprocess
import time

import numpy as np

from binding import COMMAND

CHAIN = "bandpass=0.5:40,notch=50,resample=250:quality=scipy"
FLAGS = ("--rate", "1000", "--zero-phase")


def record(path, frames=2000, seed=0, channels=3):
    path.parent.mkdir(parents=True, exist_ok=True)
    x = np.random.default_rng(seed).standard_normal((frames, channels))
    np.save(path, x)
    return x


def fill(folder, count, frames=2000):
    """Arrays of several lengths, by name."""
    return {f"r{i:03}.npy": record(folder / f"r{i:03}.npy", frames + 37 * i, i) for i in range(count)}


def tree(folder):
    """The bytes of every file but a batch's state, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".gpusig-batch"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def lines(text):
    """A report's lines, by input."""
    rows = [json.loads(line) for line in text.splitlines()]
    assert len({row["input"] for row in rows}) == len(rows)
    return {row["input"]: row for row in rows}


def having(status, result):
    """Of a run with `--report -`: the names of the inputs that ended so."""
    return sorted(name.split("/")[-1] for name, row in lines(result.stdout).items() if row["status"] == status)


def kill_and_resume(tmp_path, words, expected, older=None):
    """Kills runs at random moments until one ends by itself. A name only ever holds a whole output, old or new."""
    chance, kills = random.Random(len(expected)), 0
    while True:
        resume = ["--resume"] if kills or older else []
        command = [COMMAND, "filter", *words, "--out-dir", "out", "-j3", *resume]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
            if process.stdout.readline():
                time.sleep(chance.uniform(0, 0.005))
                process.kill()
        found = tree(tmp_path / "out")
        if process.returncode != -9:
            assert process.returncode == 0 and found == expected
            return kills
        kills += 1
        for name, data in found.items():
            assert os.path.basename(name).startswith(".") or data in (expected[name], (older or {}).get(name)), name
