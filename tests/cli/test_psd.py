"""gpusig psd, against scipy.signal.welch."""

import csv
import io
import json
import os
import re
import subprocess

import numpy as np
import pytest
from scipy import signal

from filter_support import error, noise
from memory_support import resident, start_measured
from reference import in_double
from spectrogram_support import Drawing, assert_text_is_apart, open_png, tone, wav_bytes, write_table

RATE = 8000


def welch(x, rate=RATE, **options):
    """(channels, bins), of (frames, channels)."""
    return signal.welch(in_double(x).T, rate, **options)[1]


def values(gpusig, *args, **options):
    result = gpusig("psd", *args, "--type", "npy", "-o", "-", **options)
    return np.load(io.BytesIO(result.stdout)), result.stderr


@pytest.fixture
def wav(tmp_path):
    x = noise(50_001, dtype="int16")
    (tmp_path / "in.wav").write_bytes(wav_bytes(x))
    return x


def test_the_defaults_are_scipys(gpusig, tmp_path, wav, device):
    assert gpusig("psd", "in.wav", "--linear", "-o", "out.npy", "--device", device).stdout == b"out.npy\n"
    power = np.load(tmp_path / "out.npy")
    assert power.dtype == np.float32 and error(power, welch(wav)) < 1e-5
    assert sorted(os.listdir(tmp_path)) == ["in.wav", "out.npy"]


@pytest.mark.parametrize("amplitude", [1e-21, 1e22])
def test_decibels_of_powers_that_float32_cannot_hold(gpusig, tmp_path, amplitude, device):
    x = (noise(20_000, dtype="float64") * amplitude).astype("float32")
    np.save(tmp_path / "strain.npy", x)
    levels, _ = values(gpusig, "strain.npy", "--rate", RATE, "--device", device)
    np.testing.assert_allclose(levels, 10 * np.log10(welch(x)), atol=1e-3)


def test_flags_and_decibels(gpusig, wav, device):
    flags = "--nfft", 1000, "--hop", 300, "--window", "kaiser:7", "--detrend", "linear", "--channel", 2
    levels, _ = values(gpusig, "in.wav", *flags, "--device", device)
    expected = welch(wav[:, 1:], window=("kaiser", 7), nperseg=1000, noverlap=700, detrend="linear")
    assert error(10 ** (levels.astype(float) / 10), expected) < 1e-5


@pytest.mark.filterwarnings("ignore:nperseg")
@pytest.mark.parametrize("frames", [1, 100, 256, 257, 400_000])
def test_standard_input(gpusig, frames):
    x = noise(frames, 1)
    flags = "--format", "f32le", "--rate", RATE, "--linear", "--detrend", "none"
    power, said = values(gpusig, "-", *flags, input=x.tobytes())
    assert error(power, welch(x, detrend=False)) < 1e-5 and ("shrinks" in said) == (frames < 256)


def test_a_table_keeps_its_names_and_its_precision(gpusig, tmp_path):
    x = np.round(noise(6000, dtype="float64") + 1000, 5)
    write_table(tmp_path / "in.csv", ["=A1", '"a ""b"", c"'], x, 100)
    gpusig("psd", "in.csv", "--nfft", 4000, "--linear", "-o", "out.csv")
    names, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    table = np.array(rows, float).T
    assert names == ["frequency_hz", "'=A1", 'a "b", c']
    assert error(table[0], np.fft.rfftfreq(4000, 0.01)) < 1e-12
    assert error(table[1:], welch(x, 100, nperseg=4000)) < 1e-10


@pytest.mark.parametrize("nfft", [64, 65])
def test_iq_is_two_sided_about_its_centre(gpusig, tmp_path, nfft):
    x = noise(5000).view("complex64")
    x.tofile(tmp_path / "in.sigmf-data")
    captures = [{"core:sample_start": 0, "core:frequency": 1e8}]
    header = {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "1.0.0"}
    (tmp_path / "in.sigmf-meta").write_text(json.dumps({"global": header, "captures": captures, "annotations": []}))
    expected, args = welch(x, nperseg=nfft, return_onesided=False), ("in.sigmf-meta", "--nfft", nfft, "--linear")
    assert error(values(gpusig, *args)[0], expected) < 1e-5

    table = np.loadtxt(io.BytesIO(gpusig("psd", *args, "--type", "csv", "-o", "-").stdout), delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 0] - 1e8, np.fft.fftshift(np.fft.fftfreq(nfft, 1 / RATE)), atol=1e-5)
    assert error(table[:, 1], np.fft.fftshift(expected[0])) < 1e-5
    assert "Frequency (MHz)" in Drawing(gpusig("psd", *args, "--type", "svg", "-o", "-").stdout).words
    assert "log axis" in gpusig("psd", *args, "--freq-scale", "log", code=2).stderr


def test_gaps_are_interpolated_and_reported(gpusig, tmp_path):
    x = noise(3000, dtype="float64")
    x[500, 1] = np.nan
    np.save(tmp_path / "in.npy", x)
    power, said = values(gpusig, "in.npy", "--rate", RATE, "--linear")
    x[500, 1] = (x[499, 1] + x[501, 1]) / 2
    assert error(power, welch(x)) < 1e-10 and "channel 2 at frame 500" in said


def test_the_default_is_a_picture(gpusig, tmp_path, wav):
    assert gpusig("psd", "in.wav").stdout == b"in.psd.png\n"
    assert open_png((tmp_path / "in.psd.png").read_bytes()).width > 1000


@pytest.mark.parametrize(
    ("flags", "place"),
    [((), 0.25), (("--freq", "500:1500"), 0.5), (("--freq", "250:", "--freq-scale", "log", "--linear"), 0.5)],
)
def test_a_narrow_peak_is_drawn_at_its_place_and_height(gpusig, flags, place):
    data = wav_bytes(tone(1000, 20, RATE) + noise(20 * RATE, 1)[:, 0])
    svg = gpusig("psd", "-", "--nfft", 65536, "--type", "svg", "-o", "-", *flags, input=data).stdout
    path = max(re.findall(r'<path[^>]* d="([^"]*)"', svg.decode()), key=len)
    x, y = np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2).T
    assert (x[y.argmin()] - x.min()) / np.ptp(x) == pytest.approx(place, abs=0.003)
    assert np.median(y) - y.min() > 250
    assert any(f"({'' if '--linear' in flags else 'dB re 1 '}FS²/Hz)" in word for word in Drawing(svg).words)
    assert_text_is_apart(Drawing(svg))


@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (900, 17)])
@pytest.mark.parametrize("flags", [(), ("--linear", "--freq-scale", "log")])
def test_pictures_of_silence(gpusig, shape, flags):
    result = gpusig("psd", "-", "--type", "svg", "-o", "-", *flags, input=wav_bytes(np.zeros(shape)))
    assert_text_is_apart(Drawing(result.stdout))
    assert ("first 16 of 17" in result.stderr) == (shape[1] > 16)


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (("-o", "out.wav"), 2, "the choices are .png .svg .csv .npy"),
        (("-o", "out.csv", "--freq", "1:2"), 2, "for pictures"),
        (("--freq", "1k:5k"), 2, "0 to 4000 Hz"),
        (("--freq", "0:1k", "--freq-scale", "log"), 2, "log axis"),
        (("--window", "hannn"), 2, "hannn"),
        (("--channel", 3), 2, "channel"),
        (("-o", "in.wav", "--type", "npy"), 1, "input"),
        (("-o", "/dev/full", "--type", "npy"), 1, "space"),
        (("-o", "/dev/full", "--type", "csv"), 1, "space"),
    ],
)
def test_failures_leave_nothing(gpusig, tmp_path, wav, args, code, words):
    assert words in gpusig("psd", "in.wav", *args, code=code).stderr
    assert os.listdir(tmp_path) == ["in.wav"] and (tmp_path / "in.wav").read_bytes() == wav_bytes(wav)


def test_no_samples(gpusig):
    assert "no samples" in gpusig("psd", "-", input=wav_bytes(np.zeros(0)), code=1).stderr


def test_memory_does_not_grow(tmp_path):
    arguments = ("psd", "-", "--format", "s16le", "--rate", "48k", "--device", "cpu", "-o", "out.npy", "--quiet")
    sizes = []
    with start_measured(*arguments, stdin=subprocess.PIPE, cwd=tmp_path) as process:
        for _ in range(4):
            process.stdin.write(bytes(16 << 20))
            sizes.append(resident(process))
    assert process.returncode == 0 and sizes[-1] < sizes[0] + 8
