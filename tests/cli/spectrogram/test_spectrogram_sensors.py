"""`gpusig spectrogram` on measured values: names, units, each channel's own colours, and IQ."""

import json
import re

import numpy as np
import pytest

from spectrogram_support import LEVELS, Drawing, assert_text_is_apart, noise, to_decibels, tone, write_table

RATE = 512


@pytest.fixture
def draw(gpusig, tmp_path):
    def run(x, *flags, rate=RATE, **options):
        if not isinstance(x, str):
            np.save(tmp_path / "in.npy", x)
            x, flags = "in.npy", ["--rate", rate, *flags]
        result = gpusig("spectrogram", x, "-o", "-", "--type", "svg", *flags, **options)
        if result.returncode:
            return result.stderr
        drawing = Drawing(result.stdout)
        drawing.stderr = result.stderr
        return drawing

    return run


def bar_ends(drawing, panel):
    """The levels at the bottom and the top of the bar beside a panel, which are multiples of 5 dB."""
    height = panel.picture.height
    labels = [
        (panel.y + height - t.y + 4.5, float(t.text.replace("−", "-")))
        for t in drawing.texts
        if t.anchor == "start" and t.x > panel.x + panel.picture.width and -1 <= t.y - 5 - panel.y <= height
    ]
    return 5 * np.round(np.polyval(np.polyfit(*np.array(labels).T, 1), [0, height]) / 5)


def decibels(drawing, panel):
    lo, hi = bar_ends(drawing, panel)
    return to_decibels(panel.picture, hi, hi - lo)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("amplitudes", [[1e-21, 1, 0], [1e22, 1, 0]])
def test_amplitudes_whose_squares_float32_cannot_hold(draw, amplitudes, dtype, device):
    x = (tone(64, 60, RATE, 1) + noise(60 * RATE, amplitude=0.01))[:, None] * amplitudes
    drawing = draw(x.astype(dtype), "--device", device, "--nfft", 256)
    assert drawing.words.count("No power to draw") == 1
    for panel, amplitude in zip(drawing.panels, amplitudes[:2]):
        assert decibels(drawing, panel).max(axis=0) == pytest.approx(20 * np.log10(amplitude), abs=0.4)


def test_each_channel_has_its_own_colours(draw, device):
    amplitudes, offsets = np.array([300, 2e-6, 0.02]), [0, 0, 1e7]
    x = (tone(64, 60, RATE, 1) + noise(60 * RATE, amplitude=0.01))[:, None] * amplitudes + offsets
    drawing = draw(x, "--device", device, "--nfft", 256)
    assert drawing.words.count("Amplitude (dB re 1 unit)") == 3
    assert "mean removed" in drawing.words
    assert not any("FS" in word for word in drawing.words)
    for panel, amplitude in zip(drawing.panels, amplitudes):
        levels, colours = decibels(drawing, panel), np.asarray(panel.picture)
        assert levels.max(axis=0) == pytest.approx(20 * np.log10(amplitude), abs=0.4)
        assert set(levels.argmax(axis=0)) <= {63, 64}
        assert colours.max() > 0.9 * LEVELS
        assert 0.03 * LEVELS < np.median(colours) < 0.4 * LEVELS  # the noise is neither black nor bright


def test_density_is_in_the_datas_unit(draw):
    drawing = draw(noise(3000 * RATE, amplitude=40), "--scale", "psd", "--pool", "mean", "-x", 400, "-y", 50)
    assert "Density (dB re 1 unit²/Hz)" in drawing.words
    assert np.median(decibels(drawing, drawing.panels[0])) == pytest.approx(10 * np.log10(40**2 / (RATE / 2)), abs=0.3)


def test_flags_set_the_colours_of_every_panel(draw):
    drawing = draw(noise(5000, 2) * [1, 1000] + 1000, "-z", 100, "-Z", 70, "--detrend", "none")
    assert [list(bar_ends(drawing, panel)) for panel in drawing.panels] == [[-30, 70]] * 2
    assert np.median(decibels(drawing, drawing.panels[0])[0]) == pytest.approx(20 * np.log10(2 * 1000), abs=0.5)


def test_a_constant_channel_says_so(draw):
    assert draw(noise(500, 2) * [1, 0] + 4).words.count("No power to draw") == 1


@pytest.mark.parametrize("frames", [4, 5, 10, 33, 40])
def test_a_short_recording_does_not_show_its_offset(draw, frames):
    drawing = draw(1000 + np.resize([1.0, -1.0], frames))
    assert decibels(drawing, drawing.panels[0]).max() < 6.5  # at the Nyquist frequency, an amplitude reads double


@pytest.mark.parametrize("frames", [1, 3])
def test_too_short_a_recording(draw, frames):
    assert f"in.npy: a spectrogram needs 4 samples, but there are only {frames}" in draw(np.ones(frames), code=1)


def test_iq_is_two_sided(draw, device):
    drawing = draw(3 * np.exp(-2j * np.pi * 128 * np.arange(20000) / RATE), "--device", device)
    levels = decibels(drawing, drawing.panels[0])[:, 600]
    assert levels.argmax() == pytest.approx(128, abs=1)
    assert levels.max() == pytest.approx(20 * np.log10(3), abs=0.4)
    assert drawing.frequency_ticks()["−100"] == pytest.approx(156, abs=1)


@pytest.mark.parametrize(
    ("rate", "titles", "last"),
    [(1 / 600, {"Time (days)", "Frequency (µHz)"}, "12"), (5e9, {"Time (ns)", "Frequency (GHz)"}, "400")],
)
def test_axes_from_days_to_nanoseconds(draw, rate, titles, last):
    drawing = draw(noise(2000), "-x", 600, rate=rate)
    assert titles <= set(drawing.words)
    assert list(drawing.time_ticks())[-1] == last


@pytest.mark.parametrize("flags", [[], ["-x", 1, "-y", 1], ["-x", 200, "-y", 30, "--linear", "--scale", "psd"]])
def test_no_text_overlaps(draw, flags):
    assert_text_is_apart(draw(noise(2000, 9) * np.logspace(-9, 9, 9), *flags))


def test_panels_are_named_as_the_columns_are(draw, tmp_path):
    names = ["Gyroscope X (deg/s)", "<b x='y'>&amp;\x01\x1b ]]> 100%s (µT)", "long " + "é" * 2000]
    write_table(tmp_path / "in.csv", names, noise(500, 3), 100)
    drawing = draw("in.csv")
    captions = [t.text for t in drawing.texts if t.size == 13]
    assert captions[0] == names[0]
    assert re.fullmatch(r"<b x='y'>&amp;[� ]+]]> 100%s \(µT\)", captions[1])
    assert re.fullmatch("long é+…", captions[2])
    assert {"Amplitude (dB re 1 deg/s)", "Amplitude (dB re 1 µT)"} <= set(drawing.words)
    assert_text_is_apart(drawing)
    assert_text_is_apart(draw("in.csv", "-x", 200))
    assert "Density (dB re 1 (deg/s)²/Hz)" in draw("in.csv", "--channel", 1, "--scale", "psd").words


def test_the_axis_lies_about_the_centre_frequency(draw, tmp_path):
    np.exp(-2j * np.pi * 0.25 * np.arange(50000)).astype("<c8").tofile(tmp_path / "in.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 2e6, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 1090e6}],
        "annotations": [],
    }
    (tmp_path / "in.sigmf-meta").write_text(json.dumps(meta))
    for flags, label in [(["-y", 160], "1089.5"), (["--freq", "1089.4M:1089.8M"], "1089.50")]:
        drawing = draw("in.sigmf-meta", *flags)
        assert {"Frequency (MHz)", "centre 1.09 GHz"} <= set(drawing.words)
        row = np.median(np.flatnonzero((column := np.asarray(drawing.panels[0].picture)[::-1, 600]) == column.max()))
        assert drawing.frequency_ticks()[label] == pytest.approx(row, abs=2)
    assert "from 1089000000 to 1091000000 Hz" in draw("in.sigmf-meta", "--freq", "0:1k", code=2)
    assert "frequencies above 1.09 GHz" in draw("in.sigmf-meta", "--freq-scale", "log").words


def test_a_receivers_colours_suit_its_data(draw, data):
    drawing = draw(str(data / "sensors/adsb-rtlsdr.cu8"), "--rate", "2M")
    assert {"Level (dBFS)", "Frequency (MHz)", "−1.0", "1.0"} <= set(drawing.words)
    darkest, brightest = np.percentile(drawing.panels[0].picture, [1, 100])
    assert darkest < 0.1 * LEVELS
    assert brightest > 0.9 * LEVELS


def test_it_says_that_other_rates_are_left_out(draw, data):
    drawing = draw(str(data / "sensors/sleep-psg.edf"))
    assert len(drawing.panels) == 3
    assert "only the first, at 100 Hz, is drawn; --columns chooses others" in drawing.stderr
    drawing = draw(str(data / "sensors/sleep-psg.edf"), "--columns", "4-7")
    assert (len(drawing.panels), drawing.stderr) == (4, "")
