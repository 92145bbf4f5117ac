"""The benchmark runs, at a small size, and its checks pass."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from binding import BUILD


def test_benchmark_reports_checked_rows(tmp_path):
    if any("libasan" in line for line in Path("/proc/self/maps").read_text().splitlines()):
        pytest.skip("a sanitized build is not for timing")
    options = ["--device", "cpu", "--scale", "0.004", "--json", tmp_path / "rows.json", "--no-peers"]
    command = [sys.executable, Path(__file__).with_name("run.py"), *options]
    env = {**os.environ, "GPUSIG_BUILD": str(BUILD)}
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    output, rows = done.stdout, json.loads((tmp_path / "rows.json").read_text())["rows"]
    assert {row["name"].split()[0] for row in rows} >= {"kernel", "stream", "video", "command", "array"}
    for row in rows:
        assert row["name"] in output
        assert row["error"] <= 2 if "video" in row["name"] else row["error"] <= 1e-5
        assert row["error"] > 0 or any(
            kind in row["name"] for kind in ("video", "array", "signal")
        )  # these can be exact
        assert row["meets"] == "-"
