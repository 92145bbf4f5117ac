"""The verb `filter` with chains that turn complex samples real, or one channel into many."""

import json
from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from scipy.io import wavfile

import edf_files as edf
import miniseed_files as miniseed
import radio_binding as radio
from reference import in_double, noise, relative_rms


def test_iq_in_a_pipe_becomes_sound(gpusig, tmp_path, device):
    x = 0.1 * noise(50000, "complex64")
    options = ("--format", "cf32", "--rate", "48k", "--device", device)
    gpusig("filter", "fm_demod=24k", "-", "-o", "out.wav", *options, input=x.tobytes())
    rate, y = wavfile.read(tmp_path / "out.wav")
    assert rate == 48000
    assert relative_rms(y, np.pad(radio.fm_formula(in_double(x)), (1, 0)) / np.pi) < 1e-5


def test_real_sound_is_demodulated(gpusig, tmp_path, device):
    t = np.arange(24000) / 48000
    envelope = 0.4 + 0.2 * np.sin(2 * np.pi * 100 * t)
    wavfile.write(tmp_path / "in.wav", 48000, np.rint(32768 * envelope * np.cos(2 * np.pi * 9000 * t)).astype("int16"))
    gpusig("filter", "shift=-9k,resample=8k,am_demod", "in.wav", "-o", "out.wav", "--device", device)
    assert_allclose(wavfile.read(tmp_path / "out.wav")[1][200:-200] / 16384, envelope[::6][200:-200], atol=1e-3)


@pytest.mark.parametrize("chain", ["deemphasis", "deemphasis,lowpass=9k", "highpass=99,deemphasis,lowpass=9k"])
def test_zero_phase_applies_deemphasis_once(gpusig, tmp_path, device, chain):
    expected = noise(5000, "float64")
    np.save(tmp_path / "in.npy", expected)
    gpusig("filter", chain, "in.npy", "--rate", "48k", "--zero-phase", "-o", "out.npy", "--device", device)
    if "highpass" in chain:
        expected = signal.sosfiltfilt(signal.butter(4, 99, "highpass", fs=48000, output="sos"), expected)
    expected = signal.lfilter(*radio.deemphasis_filter(48000), expected)
    if "lowpass" in chain:
        expected = signal.sosfiltfilt(signal.butter(4, 9000, fs=48000, output="sos"), expected)
    assert relative_rms(np.load(tmp_path / "out.npy").ravel(), expected) < 1e-10


def test_channels_are_written_side_by_side(gpusig, tmp_path, device):
    x = noise(50000, "complex64")
    x.tofile(tmp_path / "in.cf32")
    gpusig("filter", "channelize=8:4", "in.cf32", "--rate", "2M", "-o", "out.sigmf-meta", "--device", device)
    meta = json.loads((tmp_path / "out.sigmf-meta").read_text())["global"]
    assert (meta["core:num_channels"], meta["core:sample_rate"]) == (8, 500e3)
    y = np.fromfile(tmp_path / "out.sigmf-data", "complex64").reshape(-1, 8)
    assert relative_rms(y.T, radio.channels_formula(in_double(x), radio.default_taps(8), 8, 4)) < 1e-5


def test_a_gap_is_kept_in_each_channel_made_from_its_own(gpusig, tmp_path):
    x = noise((4000, 2), "complex64")
    x[1001:1010, 1] = np.nan
    np.save(tmp_path / "in.npy", x)
    assert "kept as NaN" in gpusig("filter", "channelize=4,am_demod", "in.npy", "-o", "out.npy").stderr
    expected = np.zeros((1000, 8), bool)
    expected[250:253, 4:] = True
    assert_array_equal(np.isnan(np.load(tmp_path / "out.npy")), expected)


def test_a_plot_pairs_no_channel_with_a_part_of_another(gpusig, tmp_path):
    np.save(tmp_path / "in.npy", noise((4000, 2), "complex64"))
    said = gpusig("filter", "channelize=4", "in.npy", "-o", "out.npy", "--plot", "out.png").stderr
    assert "only its input" in said


def test_signals_at_several_rates_are_not_split(gpusig, tmp_path):
    (tmp_path / "in.edf").write_bytes(edf.make([edf.wave("a", 100), edf.wave("b", 50)]))
    assert "--columns" in gpusig("filter", "channelize=2,am_demod", "in.edf", "-o", "out.edf", code=2).stderr
    gpusig("filter", "channelize=2,am_demod", "in.edf", "-o", "out.edf", "--columns", "b")


def test_channels_keep_the_start(gpusig, tmp_path):
    (tmp_path / "in.edf").write_bytes(edf.make([edf.wave("a", 100)]))
    for name in ("out.edf", "out.mseed", "out.sigmf-meta"):
        gpusig("filter", "channelize=2,am_demod", "in.edf", "-o", name)
    header, _ = edf.parse(tmp_path / "out.edf")
    assert (header["date"], header["time"]) == ("02.03.02", "14.27.05")
    seconds = (datetime(2002, 3, 2, 14, 27, 5) - miniseed.START).total_seconds()
    assert [trace[1] for trace in miniseed.parse(tmp_path / "out.mseed")] == [seconds] * 2
    (capture,) = json.loads((tmp_path / "out.sigmf-meta").read_text())["captures"]
    assert capture["core:datetime"] == "2002-03-02T14:27:05.000000Z"


def test_channels_are_given_no_rate_that_the_input_lacks(gpusig, tmp_path):
    np.save(tmp_path / "in.npy", np.ones(100))
    for name in ("out.csv", "out.sigmf-meta"):
        gpusig("filter", "channelize=2,am_demod", "in.npy", "-o", name)
    assert np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1).shape == (50, 2)
    assert "core:sample_rate" not in json.loads((tmp_path / "out.sigmf-meta").read_text())["global"]


def test_bands_keep_a_tables_names_and_first_time(gpusig, tmp_path):
    rows = "".join(f"{100250 + 10 * i},{i % 3 / 7},{i % 5 / 7}\n" for i in range(20))
    (tmp_path / "in.csv").write_text("time (ms),x,y\n" + rows)
    gpusig("filter", "channelize=2,am_demod", "in.csv", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("time (s),x band 0,x band 1,y band 0,y band 1\n")
    assert_allclose(np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 0], 100.25 + np.arange(10) / 50)


@pytest.mark.parametrize(
    ("chain", "words"),
    [("deemphasis", "deemphasis needs"), ("am_demod", "takes complex"), ("channelize=4:8", "decimate")],
)
def test_what_cannot_work_is_refused(gpusig, tmp_path, chain, words):
    np.save(tmp_path / "in.npy", np.ones(100))
    assert words in gpusig("filter", chain, "in.npy", "-o", "out.npy", code=2).stderr
