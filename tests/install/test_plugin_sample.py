"""samples/plugin, built outside the tree against the installed headers, in the command and in a launch line."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import wavfile

from binding import BUILD, ROOT
from installing import cached, run
from launching import PLUGIN, environment
from plugin_support import build_sample, noise, soft_clipped


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if cached("GPUSIG_SANITIZE"):
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("sample")
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    return build_sample(folder / "prefix", folder)


def test_it_is_short():
    assert sum(len(path.read_text().splitlines()) for path in (ROOT / "samples" / "plugin").iterdir()) < 100


def test_it_has_its_kernel_wherever_the_library_has(built):
    if "CMAKE_CUDA_ARCHITECTURES" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("the library was built without nvcc")
    assert ".nv_fatbin" in run("readelf", "--sections", "--wide", built / "libsoftclip.so")


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 1), ("float64", 1), ("int16", 2**15)])
def test_in_the_command(built, gpusig, device, tmp_path, dtype, scale):
    x = (noise(100_001, 2) * 0.99 * scale).astype(dtype)
    wavfile.write(tmp_path / "in.wav", 8000, x)
    env = os.environ | {"GPUSIG_PLUGIN_PATH": str(built)}
    gpusig("filter", "softclip=0.5", "in.wav", "-o", "out.wav", "--device", device, env=env)
    y = wavfile.read(tmp_path / "out.wav")[1]
    assert y.dtype == dtype
    assert_allclose(y / scale, soft_clipped(x / scale, 0.5), rtol=0, atol=1e-6 if scale == 1 else 0.51 / scale)


def test_in_a_launch_line(built, device, tmp_path):
    if not PLUGIN.exists():
        pytest.skip("the GStreamer plugin was not built")
    x = noise(50_000, 2)
    x.tofile(tmp_path / "in.raw")
    caps = "audio/x-raw,format=F32LE,rate=8000,channels=2,layout=interleaved"
    line = f"filesrc location=in.raw ! {caps} ! gpusigaudio chain=softclip=0.25 device={device} ! filesink location=out"
    run("gst-launch-1.0", *line.split(), cwd=tmp_path, env=environment(tmp_path) | {"GPUSIG_PLUGIN_PATH": str(built)})
    assert_allclose(np.fromfile(tmp_path / "out", np.float32).reshape(-1, 2), soft_clipped(x, 0.25), rtol=0, atol=1e-6)
