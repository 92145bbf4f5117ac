"""The sweep runs, at a small size on the CPU, and its checks pass."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

SWEEP = Path(__file__).parents[1] / "bench" / "sweep.py"


def test_sweep_reports_checked_rows_of_every_family(tmp_path):
    options = ["--device", "cpu", "--scale", "0.002", "--seed", "1", "--cases", "36", "--json", tmp_path / "runs.json"]
    done = subprocess.run([sys.executable, SWEEP, *options], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = json.loads((tmp_path / "runs.json").read_text())["runs"]["seed: 1"]
    assert len(rows) == 36 and len({row["family"] for row in rows}) == 12
    assert all(row["name"] in done.stdout and row["error"] <= 1e-5 for row in rows)
    assert f"Geometric mean: {geometric_mean(row['seconds'] / row['floor'] for row in rows):.2f}" in done.stdout
