"""gpusig response, against SciPy."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from filter_support import butter, notch
from spectrogram_support import SVG, Drawing, open_png

RATE = 48000


@pytest.fixture
def csv(gpusig):
    def csv(chain, *flags):
        text = gpusig("response", chain, "--rate", RATE, "--type", "csv", *flags).stdout
        assert text.startswith(b"frequency_hz,magnitude_db,phase_deg,group_delay_s\n")
        return np.loadtxt(io.BytesIO(text), delimiter=",", skiprows=1, ndmin=2).T

    return csv


def gain(sos, hz):
    return signal.sosfreqz(sos, hz, fs=RATE)[1]


def test_values(csv):
    sos = np.vstack([butter("bandpass", (300, 3400), RATE), notch(1000, RATE)])
    hz, db, degrees, delay = csv("bandpass=300:3.4k,notch=1k")
    assert np.all(np.diff(hz) > 0) and hz[0] < 11 and hz[-1] == RATE / 2
    assert_allclose(10 ** (db / 20) * np.exp(1j * np.radians(degrees)), gain(sos, hz), atol=1e-8)
    slope = np.angle(gain(sos, hz - 1e-4) * gain(sos, hz + 1e-4).conj()) / (2 * np.pi * 2e-4)
    assert_allclose(delay[db > -60], slope[db > -60], rtol=1e-3)


def test_zero_phase_doubles_the_decibels(csv):
    hz, db, degrees, delay = csv("lowpass=1k,notch=50", "--zero-phase", "--freq", "10:5k")
    sos = np.vstack([butter("lowpass", 1000, RATE), notch(50, RATE)])
    assert_allclose(10 ** (db / 20), np.abs(gain(sos, hz)) ** 2, atol=1e-8)
    assert np.abs(degrees).max() < 1e-6 and np.abs(delay).max() < 1e-9 and db[hz < 100].min() < -150


@pytest.mark.parametrize("scale", ["log", "linear"])
@pytest.mark.parametrize("at", [50.3, 12345.6])
def test_a_narrow_notch_shows_its_depth(csv, at, scale):
    hz, db, *_ = csv(f"highpass=40,notch={at}:q=5000,lowpass=15k:design=fir:taps=501", "--freq-scale", scale)
    assert db[np.abs(hz / at - 1) < 1e-5].min() < -80 and len(hz) < 15_000


def test_the_axis_reaches_a_low_edge(csv):
    assert csv("highpass=0.1")[0][0] < 0.03


def test_chosen_frequencies(csv):
    hz, db, *_ = csv("gain=6,resample=16k", "--at", "9k,1k")
    assert hz.tolist() == [9000, 1000] and db[0] < -114 and abs(db[1] - 6) < 0.01


def test_taps_for_each_channel(csv, tmp_path):
    np.save(tmp_path / "taps.npy", [[0, 1], [0, 1], [10, 1]])
    _, db, _, delay = csv("fir=taps.npy", "--channels", 2, "--at", 100)
    assert_allclose([db[0], delay[0]], [20, 2 / RATE])


def test_the_table_is_short_and_has_the_notches(gpusig):
    lines = gpusig("response", "lowpass=1k,notch=60:harmonics=2", "--rate", RATE).stdout.decode().splitlines()
    rows = {round(float(line.split()[0]), 2): float(line.split()[1]) for line in lines[1:]}
    assert len(lines) < 50 and rows[1000] == pytest.approx(-3.01, abs=0.01) and max(rows[60], rows[120]) < -100


def test_pictures(gpusig, tmp_path):
    for name in ("out.png", "out.svg"):
        assert (
            gpusig("response", "notch=1k:q=2", "--rate", RATE, "-o", name, "-t", "a<b").stdout == f"{name}\n".encode()
        )
    svg, picture = (tmp_path / "out.svg").read_bytes(), open_png((tmp_path / "out.png").read_bytes())
    drawing = Drawing(svg)
    assert picture.size == (drawing.width, drawing.height)
    assert {"a<b", "Magnitude (dB)", "Phase (degrees)", "Group delay (µs)", "48 kHz"} <= set(drawing.words)

    panel = ElementTree.fromstring(svg).find(SVG + "svg")
    points = np.array(re.findall(r"[ML](\S+?) ([-\d.]+)", panel[0].attrib["d"]), float)
    x, y = int(panel.attrib["x"]) + points[points[:, 1].argmax(), 0], int(panel.attrib["y"]) + 200
    assert abs(x - next(t.x for t in drawing.texts if t.text == "1k")) < 1.5
    assert np.asarray(picture)[y, round(x) - 2 : round(x) + 2].min() < 74  # a shade of the first ink


@pytest.mark.parametrize("chain", ["copy", "gain=-3", "shift=1k", "fir=zero.txt", "resample=100"])
def test_plain_and_odd_chains_can_be_drawn(gpusig, tmp_path, chain):
    (tmp_path / "zero.txt").write_text("0\n0\n")
    for flags in ((), ("--freq", "-1k:1k")):
        open_png(gpusig("response", chain, "--rate", RATE, "--type", "png", *flags, *["-l"] * bool(flags)).stdout)
        gpusig("response", chain, "--rate", RATE, *flags)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("lowpass=1k", "--rate"),
        ("copy --rate 1k -t Title", "for pictures"),
        ("copy --rate 1k --at 5 --freq-scale log", "--at"),
        ("lowpass=1k --rate 1k", "500"),
        ("spectrogram --rate 1k", "spectrogram"),
        ("copy --rate 1k -o out.jpg", ".csv"),
        ("copy --rate 1k --freq 10:600", "600 Hz"),
        ("copy --rate 1k --freq 500:", "empty"),
        ("copy --rate 1k --freq 0:100 --freq-scale log", "above 0"),
        ("copy --rate 1k --at 1,x", "--at"),
        ("copy --rate 1k --at 1 -o out.png", "table"),
    ],
)
def test_refusals(gpusig, tmp_path, words, expected):
    assert expected in gpusig("response", *words.split(), code=2).stderr and not list(tmp_path.iterdir())


def test_coefficients_are_not_overwritten(gpusig, tmp_path):
    (tmp_path / "taps.csv").write_text("1\n")
    gpusig("response", "fir=taps.csv", "--rate", RATE, "-o", "taps.csv", code=1)
    assert (tmp_path / "taps.csv").read_text() == "1\n"


def test_a_complex_chain_shows_both_halves(csv):
    hz, db, *_ = csv("shift=5k,lowpass=1k")
    assert hz[0] == -RATE / 2 and np.abs(db[np.abs(hz + 5000) < 300]).max() < 0.01
