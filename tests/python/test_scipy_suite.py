"""SciPy's own tests, run on gpusig.signal, give the counts that the docs state."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import scipy

from binding import ROOT

MODULES = "czt filter_design fir_filter_design peak_finding result_type savitzky_golay signaltools spectral upfirdn"
MODULES += " waveforms windows"


def test_scipys_tests(tmp_path):
    page = (ROOT / "docs" / "python.md").read_text()
    if f"SciPy {scipy.__version__}'s" not in page:
        pytest.skip("the differences are listed for another version of SciPy")
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path[1:]])
    variables = {"PYTHONPATH": path, "GPUSIG_DEVICE": "cpu", "GPUSIG_SUITE_COUNTS": "counts", "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", "scipy_suite", "-m", "not slow", "--pyargs"]
    command += [f"scipy.signal.tests.test_{name}" for name in MODULES.split()]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-5000:] + run.stderr[-2000:]

    # Which tests miss SciPy's last digit depends on the processor.
    counts = json.loads((tmp_path / "counts").read_text())
    stated = {kind: int(count.replace(",", "")) for kind, count in re.findall(r"\| `(\w+)` \| ([\d,]+) \|", page)}
    for table in (counts, stated):
        table["passed"] += table.pop("rounding")
    assert counts == stated
