"""A result that the input's sample type cannot hold."""

import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from scipy.io import wavfile

from filter_support import butter, level
from media import tool

RATE = 8000
LOUD = np.where(np.arange(16000) % 200 < 100, 32000, -32000).astype(np.int16)
FILTERED = signal.sosfilt(butter("highpass", 20, RATE), LOUD / 32768)


@pytest.fixture(autouse=True)
def loud(tmp_path):
    wavfile.write(tmp_path / "loud.wav", RATE, LOUD)
    return tmp_path / "loud.wav"


def decoded(path):
    return np.frombuffer(tool("ffmpeg", "-i", path, "-f", "f64le", "-"))


@pytest.mark.parametrize("output", ["out.wav", "out.aiff", "out.caf"])
def test_a_result_that_would_clip_is_floating_point(gpusig, tmp_path, device, output):
    said = gpusig("filter", "highpass=20", "loud.wav", "-o", output, "--device", device).stderr
    assert np.abs(FILTERED).max() > 1.5 and "floating point" in said
    assert_allclose(decoded(tmp_path / output), FILTERED, atol=2e-5)
    assert {path.name for path in tmp_path.iterdir()} == {"loud.wav", output}


def test_a_result_that_fits_keeps_its_type(gpusig, tmp_path):
    assert not gpusig("filter", "gain=-9,highpass=20", "loud.wav", "-o", "out.wav").stderr
    assert wavfile.read(tmp_path / "out.wav")[1].dtype == np.int16


def test_pipes_are_floating_point(gpusig, tmp_path, loud):
    (tmp_path / "piped.wav").write_bytes(gpusig("filter", "highpass=20", loud, "-o", "-").stdout)
    gpusig("filter", "highpass=20", "-", "-o", "fed.wav", input=loud.read_bytes())
    for name in ("piped.wav", "fed.wav"):
        assert_allclose(decoded(tmp_path / name), FILTERED, atol=2e-5)
    assert gpusig("filter", "copy", loud, "-o", "-").stdout.endswith(LOUD.tobytes())


@pytest.mark.parametrize("name", ["loud.wav", "counts.txt"])
def test_flac_is_refused_with_the_gain_that_fits(gpusig, tmp_path, name):
    np.savetxt(tmp_path / "counts.txt", 2048 + 500 * np.sin(np.arange(4000) / 9), header="fs=8000")
    said = gpusig("filter", "highpass=20", name, "-o", "out.flac", code=1).stderr
    assert not (tmp_path / "out.flac").exists()
    gain = re.search(r"gain=-[\d.]+", said)[0]
    assert not gpusig("filter", f"highpass=20,{gain}", name, "-o", "out.flac").stderr
    assert 0.98 < np.abs(decoded(tmp_path / "out.flac")).max() < 1


def test_samples_with_no_header_keep_their_type_or_fail(gpusig, tmp_path):
    LOUD.tofile(tmp_path / "loud.s16")
    said = gpusig("filter", "highpass=20", "loud.s16", "--rate", RATE, "-o", "out.raw", code=1).stderr
    assert "--sample-type f32" in said and not (tmp_path / "out.raw").exists()


@pytest.fixture
def weak(tmp_path):
    """A carrier of a fifth of a step at 250 kHz, in noise."""
    n = np.arange(480_000)
    x = 0.2 * np.exp(2j * np.pi * 250e3 / 2.4e6 * n) + np.random.default_rng(0).normal(0, 1, 2 * len(n)).view(complex)
    np.round(x.view(float) + 128).astype(np.uint8).tofile(tmp_path / "weak.cu8")
    return "filter", "shift=-250k,resample=12k", "weak.cu8", "--rate", "2.4M"


def test_a_result_of_8_bits_keeps_its_weak_carrier(gpusig, tmp_path, weak):
    sigmf = pytest.importorskip("sigmf")

    gpusig(*weak, "-o", "channel.sigmf-meta")
    gpusig(*weak, "--out-dir", "batch")
    expected = level(np.array([0.2 / 128]))
    for y in sigmf.fromfile(tmp_path / "channel").read_samples(), np.fromfile(tmp_path / "batch/weak.cf32", "c8"):
        assert level(np.abs([y.mean()])) == pytest.approx(expected, abs=0.3)


def test_a_pipe_with_no_header_asks_for_the_type_of_such_a_result(gpusig, weak):
    result = gpusig(*weak, "-o", "-", code=2)
    assert "--sample-type" in result.stderr and not result.stdout
    assert len(np.load(io.BytesIO(gpusig(*weak, "-o", "-", "--type", "npy").stdout))) == 2400
