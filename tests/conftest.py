"""Fixtures for the tests that drive the built command and library from outside.

GPUSIG_BUILD names the build folder, and GPUSIG_DATA a folder of real recordings (tests that need it skip without it).
With GPUSIG_REQUIRE_GPU=1, a missing GPU is a failure. With GPUSIG_SMALL_GPU=1, the library in this process is held to
the multiprocessors and shared memory of a small Turing.
"""

import os
import subprocess
from pathlib import Path

import pytest

from binding import BUILD, COMMAND, ROOT, Context, describe

__all__ = ["BUILD", "COMMAND", "DATA", "ROOT"]

DATA = Path(os.environ.get("GPUSIG_DATA", ROOT.parent / "shared" / "data")).resolve()


def pytest_configure(config):
    """To load a sanitized library, tools/test starts Python with ASan preloaded and no leak check. Workers inherit
    that. The programs that the tests start get neither, and a sanitizer's report gets an exit code that no test
    expects."""
    if config.getoption("numprocesses", None) and not hasattr(config, "workerinput"):
        return
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        del os.environ["LD_PRELOAD"]
        os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=1"
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        os.environ[variable] = os.environ.get(variable, "") + ":exitcode=99"
    os.environ["LSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/support/leaks.supp':print_suppressions=0"


@pytest.fixture
def gpusig(tmp_path):
    """Runs the command in an empty folder and checks its exit code. Standard error comes back as text."""

    def run(*args, code=0, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "timeout": 120, **options}
        result = subprocess.run([COMMAND, *map(str, args)], stderr=subprocess.PIPE, check=False, **options)
        result.stderr = result.stderr.decode(errors="replace")
        assert result.returncode == code, result.stderr
        return result

    return run


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    """Each backend in turn."""
    if request.param == "gpu":
        listing = subprocess.run([COMMAND, "devices"], capture_output=True, text=True, check=True).stdout
        if "gpu:0" not in listing:
            (pytest.fail if os.environ.get("GPUSIG_REQUIRE_GPU") == "1" else pytest.skip)("no GPU")
    return request.param


@pytest.fixture(scope="session")
def context(device):
    if device == "gpu" and os.environ.get("GPUSIG_SMALL_GPU") == "1":
        gpu = describe(device)
        gpu.processors, gpu.shared_memory = 14, 64 << 10
    return Context(device)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("no recordings")
    return DATA
