"""What pip installs."""

import pydoc
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path

import pytest

import gpusig.signal


def test_the_command_and_the_package_are_one_version(tmp_path):
    if "site-packages" not in gpusig.__file__:
        pytest.skip("the package is not installed")
    command = Path(sys.executable).with_name("gpusig")
    said = subprocess.run([command, "--version"], capture_output=True, text=True, check=True).stdout
    assert said.split()[1] == gpusig.__version__ == metadata.version("gpusig")
    assert subprocess.run([command, "info", tmp_path / "absent.wav"], check=False).returncode == 1
    assert (resources.files("gpusig") / "py.typed").is_file()


def test_importing_needs_neither_scipy_nor_dask():
    script = "import sys, gpusig.signal; assert not {'scipy', 'dask', 'torch', 'cupy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_nothing_is_public_by_accident():
    assert {name for name in dir(gpusig) if name[0] != "_"} - {"signal", "dask"} == set(gpusig.__all__)


def test_help_lists_the_functions():
    assert "sosfiltfilt(sos" in pydoc.plain(pydoc.render_doc(gpusig.signal))
