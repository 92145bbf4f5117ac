"""`gpusig filter --plot`, read back from its SVG through the labels of its axes."""

import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import signal

import miniseed_files as miniseed
from filter_support import butter, noise, notch
from memory_support import resident, start_measured
from spectrogram_support import SVG, Drawing, assert_text_is_apart, open_png, tone, wav_bytes, write_table

PREFIXES = {"n": 1e-9, "µ": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
TIME_WIDTH = 720
AWKWARD_NAME = "<b onload='x'>&amp; ]]> 100%s"


def number(label):
    label = label.replace("−", "-")
    return float(label[:-1]) * PREFIXES[label[-1]] if label[-1] in PREFIXES else float(label)


class Curve:
    """A path, in the units of the labels around its panel. Labels lie within half a pixel of their values."""

    def __init__(self, element, texts):
        self.left, self.top, self.width, self.height = (int(element.get(k)) for k in ("x", "y", "width", "height"))
        path = element.find(SVG + "path").get("d")
        self.strokes = path.count("M")
        self.across, self.down = np.array(re.findall(r"[ML](\S+) ([^ML]+)", path), dtype=float).T
        labels = [t for t in texts if re.fullmatch(r"−?[\d.]+(e−?\d+|[nµmkMG])?", t.text)]
        self.beside = [
            (t.y - 4.5 - self.top, number(t.text))
            for t in labels
            if t.x == self.left - 10 and -1 <= t.y - 5 - self.top <= self.height
        ]
        self.under = [
            (t.x + 0.5 - self.left, number(t.text))
            for t in labels
            if t.anchor == "middle" and -1 <= t.x - self.left <= self.width and 0 < t.y - self.top - self.height < 30
        ]

    @property
    def pixel(self):
        (a, one), (b, other) = self.beside[0], self.beside[-1]
        return abs((other - one) / (b - a))

    @property
    def values(self):
        rows, values = np.array(self.beside).T
        return values[0] + np.polyval(np.polyfit(rows, values - values[0], 1), self.down)

    def hertz(self, log=True):
        columns, values = np.array(self.under).T
        line = np.polyval(np.polyfit(columns, np.log(values) if log else values, 1), self.across)
        return np.exp(line) if log else line


class Plot(Drawing):
    """`strips` and `spectra` are in the order: first channel before, first after, second before..."""

    def __init__(self, data):
        super().__init__(data)
        self.root = ElementTree.fromstring(data)
        curves = [Curve(element, self.texts) for element in self.root.findall(SVG + "svg")]
        self.strips = [c for c in curves if c.width == TIME_WIDTH]
        self.spectra = [c for c in curves if c.width != TIME_WIDTH]
        self.text = "\n".join(self.words)

    @property
    def segments(self):
        before, after = re.search(r"segments of (\d+)(?:.*; after, .* and (\d+))?", self.text).groups()
        return int(before), int(after or before)


@pytest.fixture
def plot(gpusig, tmp_path):
    def run(chain, x, *flags, rate=500, output="out.npy"):
        if not isinstance(x, str):
            np.save(tmp_path / "in.npy", x)
            x, flags = "in.npy", [*flags, "--rate", rate] if rate else flags
        result = gpusig("filter", chain, x, "-o", output, "--overwrite", "--plot", "plot.svg", *flags)
        picture = Plot((tmp_path / "plot.svg").read_bytes())
        picture.stderr = result.stderr
        return picture

    return run


def welch(x, rate, segment, **options):
    hz, density = signal.welch(x, rate, nperseg=segment, **options)
    return hz, 10 * np.log10(density)


def test_spectra_are_welchs(plot, device):
    x = noise(60000, 1, "float64")[:, 0]
    picture = plot("highpass=0.5,notch=50,resample=250:quality=scipy", x, "--device", device)
    y = signal.resample_poly(signal.sosfilt(np.vstack([butter("highpass", 0.5, 500), notch(50, 500)]), x), 1, 2)
    assert picture.segments[0] == 2 * picture.segments[1]
    for curve, samples, rate, segment in zip(picture.spectra, (x, y), (500, 250), picture.segments):
        hz, db = welch(samples, rate, segment)
        assert hz[1] < 0.1
        assert curve.hertz()[:60] == pytest.approx(hz[1:61], rel=0.02)  # where a point is one bin
        assert curve.values[1:60] == pytest.approx(db[2:61], abs=curve.pixel)
        band = (curve.hertz() > 60) & (curve.hertz() < 90)
        mean = 10 * np.log10(np.mean(10 ** (db[(hz > 60) & (hz < 90)] / 10)))
        assert np.mean(curve.values[band]) == pytest.approx(mean, abs=0.1 + curve.pixel)

    before, after = picture.spectra
    assert after.values[0] < before.values[0] - 30
    near = abs(after.hertz() - 50) < 1
    assert after.values[near].min() < np.median(before.values) - 12
    assert after.hertz()[-1] == pytest.approx(125, rel=0.02)


def test_a_real_ecg(plot, data, device):
    x = np.load(data / "sensors/ecg-mitbih-208.npz")["ecg"].astype(float)
    picture = plot("bandpass=0.5:40", x, "--zero-phase", "--device", device, rate=360)
    y = signal.sosfiltfilt(butter("bandpass", (0.5, 40), 360), x)
    for strip, curve, samples in zip(picture.strips, picture.spectra, (x, y)):
        assert [strip.values.min(), strip.values.max()] == pytest.approx(
            [samples.min(), samples.max()], abs=strip.pixel
        )
        assert curve.values[2:50] == pytest.approx(welch(samples, 360, picture.segments[0])[1][3:51], abs=curve.pixel)


@pytest.mark.parametrize("frame", [0, 123457, 999999])
def test_one_sample_in_a_million_shows(plot, frame):
    x = 0.01 * noise(1000000, 1)
    x[frame] = -1
    for strip, height in zip(plot("gain=6", x, "--device", "cpu").strips, (-1, -(10 ** (6 / 20)))):
        assert strip.values.min() == pytest.approx(height, abs=strip.pixel)
        assert strip.across[strip.values.argmin()] == pytest.approx(frame / len(x) * TIME_WIDTH, abs=0.25)


@pytest.mark.parametrize("rate", [20, 1234, 4000])
def test_resampling_keeps_the_time(plot, rate):
    x = np.exp(-((np.arange(10000) / 500 - 15) ** 2))
    for strip in plot(f"resample={rate}", x, "--device", "cpu").strips:
        assert strip.across[strip.values.argmax()] == pytest.approx(0.75 * TIME_WIDTH, abs=0.5)


def test_a_small_signal_on_a_huge_offset(plot, device):
    picture = plot("highpass=0.5", 1e9 + tone(7, 40, 500, 1e-3), "--zero-phase", "--device", device)
    for strip, offset in zip(picture.strips, (1e9, 0)):
        middle = strip.values[len(strip.values) // 4 : -len(strip.values) // 4]
        assert [middle.min() - offset, middle.max() - offset] == pytest.approx([-1e-3, 1e-3], abs=strip.pixel)
        assert strip.pixel < 2e-5
    peak = welch(tone(7, 40, 500, 1e-3), 500, picture.segments[0])[1].max()
    for curve in picture.spectra:
        assert curve.values.max() == pytest.approx(peak, abs=curve.pixel)


@pytest.mark.parametrize("chain", ["highpass=1", "lowpass=40"])
def test_a_start_up_does_not_hide_the_rest(plot, chain):
    picture = plot(chain, 6e4 + tone(7, 40, 500, 1))
    strip = picture.strips[1]
    assert "the filter's start-up runs off the scale" in picture.words
    assert np.ptp(strip.values[strip.across > TIME_WIDTH / 2]) == pytest.approx(2, abs=0.03)
    assert strip.pixel < 0.03
    assert "start-up" not in plot(chain, tone(7, 40, 500, 1) * np.exp(-np.arange(20000) / 500)).text


def test_integer_audio_is_in_full_scale(plot, tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes((tone(1000, 1, 8000) * 32768).round().astype(np.int16)))
    picture = plot("copy", "in.wav", output="out.wav")
    assert "Power spectral density (dB re 1 FS²/Hz)" in picture.words
    assert [s.values.max() for s in picture.strips] == pytest.approx([0.5, 0.5], abs=picture.strips[0].pixel)


def test_a_gap_breaks_the_line_and_spares_the_spectrum(plot, device):
    x = noise(100000, 2, "float64")
    x[40000:50000, 0] = np.nan
    picture = plot("lowpass=200", x, "--device", device)
    assert [s.strokes for s in picture.strips] == [2, 2, 1, 1]
    assert not np.any((picture.strips[1].across > 0.401 * TIME_WIDTH) & (picture.strips[1].across < 0.499 * TIME_WIDTH))
    assert "leave out the segments" in picture.text
    for curve in picture.spectra:
        band = (curve.hertz() > 20) & (curve.hertz() < 100)
        assert np.mean(curve.values[band]) == pytest.approx(10 * np.log10(0.01 / 250), abs=0.2 + curve.pixel)
    assert [s.strokes for s in plot("lowpass=200", x, "--nan", "interp").strips] == [2, 1, 1, 1]


def test_gaps_in_every_segment_are_bridged(plot):
    x = tone(2, 100, 500)
    expected = x.copy()
    x[::97] = np.inf
    picture = plot("gain=0", x)
    assert "bridge them" in picture.text
    curve = picture.spectra[0]
    assert curve.values.max() == pytest.approx(welch(expected, 500, picture.segments[0])[1].max(), abs=curve.pixel)


@pytest.mark.parametrize("iq", [True, False])
def test_complex_samples_are_two_sided(plot, device, iq):
    x = 2 * np.exp(-2j * np.pi * 100 * np.arange(1500) / 500) + 0.01 * noise(1500, 1, "float64")[:, 0]
    x = x if iq else x.real
    picture = plot("shift=-40", x, "--device", device)
    assert "Channel 1, magnitude" in picture.words
    assert picture.strips[1].values.max() == pytest.approx(abs(x).max(), abs=picture.strips[1].pixel)
    y = x * np.exp(-2j * np.pi * 40 * np.arange(1500) / 500)
    for curve, samples, peak in zip(picture.spectra, (x, y), (-100, -140)):
        _, db = welch(samples, 500, picture.segments[0], return_onesided=False, detrend=False)
        negative = curve.hertz(log=False) < 0
        assert curve.hertz(log=False)[curve.values[negative].argmax()] == pytest.approx(peak, abs=1.5)
        assert curve.values.max() == pytest.approx(db.max(), abs=curve.pixel)


@pytest.mark.parametrize("frames", [1, 2, 3, 10, 100])
def test_few_samples_are_drawn_as_they_are(plot, frames):
    x = noise(frames, 1, "float64")[:, 0]
    picture = plot("gain=20", x, rate=None)
    assert {"Frame", "Frequency (cycles a frame)"} <= set(picture.words)
    assert "Hz" not in picture.text
    for strip, samples in zip(picture.strips, (x, 10 * x)):
        _, first = np.unique(strip.across, return_index=True)
        assert strip.values[first] == pytest.approx(samples, abs=strip.pixel)
    assert ("too few samples" in picture.words) == (frames == 1)


@pytest.mark.parametrize(
    ("x", "says"),
    [
        (np.zeros(0), "no samples"),
        (np.full(50, np.nan), "no samples"),
        (np.zeros(50), "no power"),
        (np.full(50, 1e-320), "no power"),
        (np.resize([1.7e308, -1.7e308], 50), "Before"),
    ],
)
def test_inputs_with_nothing_to_scale(plot, x, says):
    picture = plot("copy", x)
    assert says in picture.words
    assert not re.search("nan|inf", ElementTree.tostring(picture.root, "unicode"))


def test_a_chain_that_gives_spectra_has_only_its_input_drawn(plot):
    picture = plot("spectrogram", noise(5000, 1))
    assert (len(picture.strips), len(picture.spectra)) == (1, 1)
    assert "only its input" in picture.stderr


def test_it_says_which_channels_were_left_out(plot):
    picture = plot("copy", noise(300, 20) + np.arange(20))
    assert [round(np.mean(s.values)) for s in picture.strips[::2]] == list(range(16))
    assert "the first 16 of 20 channels" in picture.words
    assert "the first 16 of 20 channels" in picture.stderr


@pytest.mark.parametrize(
    ("rate", "scale", "offset", "title"),
    [(1e-3, 1e-12, 0, "Time (days)"), (5e9, 1e20, 0, "Time (ns)"), (1, 1e-3, -1e9, "Time (h:mm:ss)")],
)
def test_no_text_overlaps(plot, rate, scale, offset, title):
    picture = plot("gain=-40", offset + scale * noise(4000, 5, "float64"), rate=rate)
    assert title in picture.words
    assert_text_is_apart(picture)


def test_png_has_both_curves_and_the_output_is_unchanged(gpusig, plot, tmp_path):
    drawing = plot("lowpass=40", noise(5000, 1), "--device", "cpu")
    flags = ["filter", "lowpass=40", "in.npy", "--rate", 500, "--device", "cpu", "-o"]
    assert gpusig(*flags, "one.npy", "--plot", "plot.PNG").stdout == b"one.npy\nplot.PNG\n"
    assert gpusig(*flags, "-", "--plot", "plot.PNG").stdout == gpusig(*flags, "-").stdout
    page = open_png((tmp_path / "plot.PNG").read_bytes()).convert("RGB")
    assert page.size == (drawing.width, drawing.height)
    for strip, strongest in zip(drawing.strips, (2, 0)):
        middle = np.asarray(page)[strip.top + strip.height // 2, strip.left : strip.left + strip.width]
        assert middle.mean(axis=0).argmax() == strongest
        assert middle.mean(axis=0).min() < 160


@pytest.mark.parametrize(
    ("source", "output", "picture", "code", "message"),
    [
        ("in.wav", "out.wav", "plot.pdf", 2, "plot.pdf: the picture of --plot must end in .png or .svg"),
        ("in.wav", "out.wav", "-", 2, "must end in .png or .svg"),
        ("in.wav", "out.wav", "hard.png", 2, "hard.png: the picture is the same file as the input"),
        ("in.wav", "out.png", "./out.png", 2, "the same file as the output"),
        ("in.wav", "out.wav", "soft.png", 2, "soft.png: the picture is the same file as the output"),
        ("in.wav", "out.wav", "nowhere/plot.png", 1, "nowhere/plot.png: No such file"),
        ("absent.wav", "out.wav", "plot.png", 1, "absent.wav: No such file"),
    ],
)
def test_refusals_write_nothing(gpusig, tmp_path, source, output, picture, code, message):
    (tmp_path / "in.wav").write_bytes(wav_bytes(noise(100)))
    os.link(tmp_path / "in.wav", tmp_path / "hard.png")
    os.symlink("out.wav", tmp_path / "soft.png")
    assert (
        message in gpusig("filter", "copy", source, "-o", output, "--type", "wav", "--plot", picture, code=code).stderr
    )
    assert sorted(os.listdir(tmp_path)) == ["hard.png", "in.wav", "soft.png"]
    assert (tmp_path / "in.wav").read_bytes() == wav_bytes(noise(100))


@pytest.mark.parametrize("output", ["out.wav", "-"])
def test_pipes_give_the_picture_of_a_file(gpusig, tmp_path, device, output):
    sound = wav_bytes((noise(20000, 18) * 32768).round().astype(np.int16))
    (tmp_path / "standard input").write_bytes(sound)
    command = ("filter", "lowpass=500,resample=2k", "--device", device, "--block", 3000)
    gpusig(*command, "standard input", "-o", "file.wav", "--plot", "file.svg")
    piped = gpusig(*command, "-", "-o", output, "--plot", "pipe.svg", input=sound)
    assert (tmp_path / "pipe.svg").read_text() == (tmp_path / "file.svg").read_text()
    assert len(Plot((tmp_path / "pipe.svg").read_bytes()).strips) == 32
    assert output != "-" or piped.stdout == gpusig(*command, "-", "-o", "-", input=sound).stdout


def test_the_result_is_drawn_before_it_is_clipped(plot, tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes((tone(1000, 1, 8000) * 32768).round().astype(np.int16)))
    for flags in ((), ("--sample-type", "s16")):
        strips = plot("gain=20", "in.wav", *flags, output="out.wav").strips
        assert len(strips) == 2
        assert strips[1].values.max() == pytest.approx(5, abs=strips[1].pixel)


def test_a_picture_over_coefficients_writes_nothing(gpusig, tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(noise(100)))
    (tmp_path / "taps.png").write_bytes(wav_bytes(noise(8)))
    said = gpusig("filter", "fir=taps.png", "in.wav", "-o", "out.wav", "--plot", "taps.png", code=1).stderr
    assert "one that the chain reads" in said and sorted(os.listdir(tmp_path)) == ["in.wav", "taps.png"]


def test_memory_does_not_grow_with_the_input(tmp_path):
    def peak(frames):
        with open(tmp_path / "in.npy", "wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (frames,)})
            file.truncate(file.tell() + 4 * frames)
        arguments = ("filter", "gain=1", "in.npy", "--rate", "48k", "--device", "cpu", "-o", "/dev/null")
        with start_measured(*arguments, "--plot", "plot.png", cwd=tmp_path) as process:
            most = 0
            while process.poll() is None:
                most = max(most, resident(process))
        assert process.returncode == 0
        return most

    assert peak(30000000) < peak(3000000) + 16


def test_rows_are_named_as_the_columns_are(plot, tmp_path):
    names = ["Gyroscope X (deg/s)", AWKWARD_NAME + " [µV]", "long " + "é" * 2000]
    write_table(tmp_path / "in.csv", names, noise(500, 3, "float64"), 100)
    picture = plot("lowpass=10", "in.csv", output="out.csv")
    captions = [t.text for t in picture.texts if t.size == 13]
    assert captions[0] == names[0]
    assert captions[1].startswith(AWKWARD_NAME)
    assert re.fullmatch("long é+…é*…?", captions[2])
    assert {f"Power spectral density (dB re 1 {unit}²/Hz)" for unit in ("(deg/s)", "µV", "unit")} <= set(picture.words)
    assert_text_is_apart(picture)


def test_signals_at_each_rate_are_drawn(plot, data):
    picture = plot("highpass=0.1", str(data / "sensors/sleep-psg.edf"), output="out.edf")
    assert len(picture.strips) == 2 * 6  # the seventh channel is of events
    assert "EEG Fpz-Cz (uV)" in picture.words
    assert [c.hertz()[-1] for c in picture.spectra[::2]] == pytest.approx([50] * 3 + [0.5] * 3, rel=0.02)


@pytest.mark.parametrize("output", ["out.mseed", "out.npy"])
def test_a_long_break_and_a_late_channel_keep_their_places_in_time(plot, tmp_path, output):
    x = np.arange(2000) % 100  # 100 s
    pieces = [miniseed.records(name, x, start) for name, start in (("BHZ", 0), ("BHZ", 9900), ("BHN", 5000))]
    (tmp_path / "in.mseed").write_bytes(b"".join(record for piece in pieces for record in piece))
    strips = plot("gain=6", "in.mseed", output=output).strips
    spans = sorted((strip.across.min() / TIME_WIDTH, strip.across.max() / TIME_WIDTH) for strip in strips)
    assert np.array(spans) == pytest.approx(np.array([(0, 1)] * 2 + [(0.5, 0.51)] * 2), abs=0.002)


def test_only_signals_are_drawn(gpusig, tmp_path):
    rows = "".join(f"{i / 100},{int(i == 70)},{x}\n" for i, x in enumerate(noise(900, 1)[:, 0]))
    (tmp_path / "in.csv").write_text("time,Marker,Cz\n" + rows)
    gpusig("filter", "lowpass=10", "in.csv", "-o", "out.csv", "--plot", "out.svg")
    assert "Cz" in (tmp_path / "out.svg").read_text() and "Marker" not in (tmp_path / "out.svg").read_text()
