"""The benchmark runs, at a small size, and its checks pass."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from binding import BUILD


def run_small(script, tmp_path, *options):
    """The script's output, and its rows."""
    if any("libasan" in line for line in Path("/proc/self/maps").read_text().splitlines()):
        pytest.skip("a sanitized build is not for timing")
    options = ["--device", "cpu", "--scale", "0.004", "--json", tmp_path / "rows.json", *options]
    command = [sys.executable, Path(__file__).with_name(script), *options]
    env = {**os.environ, "GPUSIG_BUILD": str(BUILD)}
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, json.loads((tmp_path / "rows.json").read_text())["rows"]


def test_sweep_reports_checked_rows(tmp_path):
    output, rows = run_small("sweep.py", tmp_path, "--seed", "1", "--cases", "20")
    assert "seed: 1" in output and "Geometric mean" in output
    assert len(rows) == 20 and all(row["name"] in output and row["error"] <= 1e-5 for row in rows)


def test_benchmark_reports_checked_rows(tmp_path):
    output, rows = run_small("run.py", tmp_path, "--no-peers")
    assert {row["name"].split()[0] for row in rows} >= {"kernel", "stream", "video", "command", "array"}
    for row in rows:
        assert row["name"] in output
        assert row["error"] <= 2 if "video" in row["name"] else row["error"] <= 1e-5
        assert row["error"] > 0 or any(
            kind in row["name"] for kind in ("video", "array", "signal")
        )  # these can be exact
        assert row["meets"] == "-"
