"""The verb `filter` with chains that give spectra, on inputs that are too short for them."""

import numpy as np
import pytest
from scipy import signal

from reference import noise, relative_rms


@pytest.fixture
def x(tmp_path):
    samples = noise(100, "float64")
    np.save(tmp_path / "in.npy", samples)
    return samples


def test_welch_needs_a_whole_window(gpusig, tmp_path, device, x):
    words = ("in.npy", "--rate", 50, "-o", "out.npy", "--device", device)
    assert "nperseg" in gpusig("filter", "welch=101", *words, code=1).stderr
    assert not (tmp_path / "out.npy").exists()
    gpusig("filter", "welch=100", *words)
    assert relative_rms(np.load(tmp_path / "out.npy").ravel(), signal.welch(x, 50, nperseg=100)[1]) < 1e-12


@pytest.mark.parametrize("chain", ["welch=101:windows=2", "spectrogram=nperseg=101"])
def test_an_empty_output_is_not_silent(gpusig, tmp_path, chain, x):
    assert "the output is empty" in gpusig("filter", chain, "in.npy", "--rate", 50, "-o", "out.npy").stderr
    assert np.load(tmp_path / "out.npy").shape == (0, 1, len(np.fft.rfft(x, 101)))
