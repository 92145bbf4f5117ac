"""Marker columns of arrays, and --columns for formats whose channels have no names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from scipy.io import wavfile

from filter_support import butter, noise


@pytest.fixture
def marked(tmp_path):
    x = noise(50_000, 3, "float64")
    x[:, 1] = 0
    x[[700, 701, 30_000, 49_999], 1] = 3, 5, 3, 9
    np.save(tmp_path / "in.npy", x)
    return x


@pytest.mark.parametrize("piped", [False, True])
def test_a_column_of_markers_is_carried(gpusig, tmp_path, marked, device, piped):
    feed = {"input": (tmp_path / "in.npy").read_bytes()} if piped else {}
    flags = ("--rate", 500, "--zero-phase", "--device", device)
    gpusig("filter", "lowpass=40", "-" if piped else "in.npy", *flags, "-o", "out.npy", **feed)
    out = np.load(tmp_path / "out.npy")
    assert_array_equal(out[:, 1], marked[:, 1])
    assert_allclose(out[:, ::2], signal.sosfiltfilt(butter("lowpass", 40, 500), marked[:, ::2], axis=0), atol=1e-9)


def test_its_markers_follow_a_new_rate(gpusig, tmp_path, marked, device):
    gpusig("filter", "resample=50", "in.npy", "--rate", 500, "--block", 333, "--device", device, "-o", "out.npy")
    markers = np.load(tmp_path / "out.npy")[:, 1]
    assert {row: markers[row] for row in np.flatnonzero(markers)} == {70: 3, 71: 5, 3000: 3, 4999: 9}


def test_a_column_that_is_named_is_filtered(gpusig, tmp_path, marked):
    gpusig("filter", "gain=20", "in.npy", "--columns", "2-3", "-o", "out.npy")
    assert_allclose(np.load(tmp_path / "out.npy"), marked * [1, 10, 10])


def test_columns_choose_what_is_filtered_in_sound(gpusig, tmp_path, device):
    x = noise(20_000, 3, "int16")
    wavfile.write(tmp_path / "in.wav", 8000, x)
    gpusig("filter", "gain=-20", "in.wav", "--columns", "!2", "--device", device, "-o", "out.wav")
    assert_allclose(wavfile.read(tmp_path / "out.wav")[1], x * [0.1, 1, 0.1], atol=0.51)
    gpusig("filter", "copy", "in.wav", "--columns", "2", "-o", "out.npy")
    assert_array_equal(np.load(tmp_path / "out.npy"), x[:, 1:2] / 32768)


def test_sound_that_is_not_chosen_is_resampled_without_aliasing(gpusig, tmp_path, device):
    def tones(rate, *hz):
        return 0.3 * sum(np.sin(2 * np.pi * f / rate * np.arange(rate)) for f in hz)

    wavfile.write(tmp_path / "in.wav", 8000, np.stack([tones(8000, 200), tones(8000, 300, 3300)], 1).astype("f4"))
    gpusig("filter", "gain=-20,resample=2k", "in.wav", "--columns", "1", "--device", device, "-o", "out.wav")
    expected = np.stack([0.1 * tones(2000, 200), tones(2000, 300)], 1)
    assert_allclose(wavfile.read(tmp_path / "out.wav")[1][200:-200], expected[200:-200], atol=1e-4)


@pytest.mark.parametrize("verb", [("info",), ("psd",), ("spectrogram",), ("filter", "copy", "-o", "out.wav")])
@pytest.mark.parametrize("flag", ["--by=1", "--skip-rows=2", "--regrid", "--raw-channels=2"])
def test_a_flag_for_another_format_is_refused(gpusig, tmp_path, verb, flag):
    wavfile.write(tmp_path / "in.wav", 8000, noise(9000))
    assert f"{flag.partition('=')[0]} is for" in gpusig(*verb, "in.wav", flag, code=2).stderr


def test_a_gap_is_reported_in_the_arrays_own_channel(gpusig, tmp_path, marked):
    marked[90, 2] = np.nan
    np.save(tmp_path / "in.npy", marked)
    assert "the first in channel 3 at frame 90" in gpusig("filter", "medfilt", "in.npy", "-o", "out.npy").stderr
