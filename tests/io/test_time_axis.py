"""Arrays of (channels, frames)."""

import numpy as np
import pytest
from scipy import signal

from filter_support import butter, error

X = np.random.default_rng(0).standard_normal((8, 2000))


@pytest.mark.parametrize("verb", [("filter", "lowpass=20", "in.npy", "-o", "out.npy"), ("spectrogram", "in.npy")])
def test_more_channels_than_frames_is_ambiguous(gpusig, tmp_path, verb):
    np.save(tmp_path / "in.npy", X)
    message = gpusig(*verb, "--rate", 250, code=2).stderr
    assert "(8, 2000)" in message and "--time-axis 1" in message
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["in.npy", "in.npz"])
def test_the_output_keeps_the_orientation(gpusig, tmp_path, name, order):
    (np.save if name == "in.npy" else np.savez)(tmp_path / name, np.asarray(X, order=order))
    flags = ("--rate", 250, "--time-axis", 1, "-o", "out.npy")
    gpusig("filter", "lowpass=20", "-", *flags, input=(tmp_path / name).read_bytes())
    assert error(np.load(tmp_path / "out.npy"), signal.sosfilt(butter("lowpass", 20, 250), X, axis=1)) < 1e-12


def test_a_wide_array_of_few_frames(gpusig, tmp_path):
    np.save(tmp_path / "in.npy", X)
    gpusig("filter", "lowpass=20", "in.npy", "--rate", 250, "--time-axis", 0, "-o", "out.npy")
    assert error(np.load(tmp_path / "out.npy"), signal.sosfilt(butter("lowpass", 20, 250), X, axis=0)) < 1e-12
