"""What `gpusig spectrogram` computes: its .npy against SciPy, and the levels in its pictures."""

import ctypes
import ctypes.util
import io
import shutil
import subprocess

import numpy as np
import pytest
from scipy import signal

from spectrogram_support import LEVELS, Drawing, noise, open_png, to_decibels, tone, wav_bytes

COLOUR = 120 / LEVELS  # dB

RECORDINGS = [
    "bbb-8k.m4a",
    "bbb-stereo.wav",
    "bear.opus",
    "brahms-strings.ogg",
    "humpback.ogg",
    "nasa-narration.mp3",
    "speech-jfk.flac",
    "speech-librispeech-198.ogg",
    "trumpet.ogg",
]


@pytest.fixture
def compute(gpusig, tmp_path, device):
    """Runs the verb on samples in a file, and gives its standard output."""

    def run(samples, *flags, rate=8000):
        (tmp_path / "in.wav").write_bytes(wav_bytes(samples, rate))
        return gpusig("spectrogram", "in.wav", "-o", "-", "--device", device, *flags).stdout

    return run


@pytest.fixture
def levels(compute):
    return lambda *args, **options: to_decibels(open_png(compute(*args, "-r", **options)))


def assert_matches_scipy(ours, samples, rate, **options):
    options = {"window": "hann", "nperseg": 1024, "noverlap": 768, "detrend": False, **options}
    theirs = signal.spectrogram(samples.astype(np.float64), rate, axis=0, **options)[2].transpose(2, 1, 0)
    assert ours.shape == theirs.shape
    assert np.linalg.norm(ours - theirs) <= 1e-5 * np.linalg.norm(theirs)


# Lossy decoders differ slightly, so each reference comes from the library that gpusig reads that format with.
def decode_with_sndfile(path):
    class Info(ctypes.Structure):
        _fields_ = [("frames", ctypes.c_int64), ("rate", ctypes.c_int), ("channels", ctypes.c_int)] + [
            (name, ctypes.c_int) for name in ("format", "sections", "seekable")
        ]

    library, info = ctypes.CDLL(ctypes.util.find_library("sndfile") or "libsndfile.so.1"), Info()
    library.sf_open.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.sf_open(bytes(path), 0x10, ctypes.byref(info)))
    samples = np.empty((info.frames, info.channels), np.float32)
    frames = library.sf_readf_float(handle, ctypes.c_void_p(samples.ctypes.data), ctypes.c_int64(info.frames))
    library.sf_close(handle)
    return samples[:frames], info.rate


def decode_with_ffmpeg(path, rate, channels):
    if not shutil.which("ffmpeg"):
        pytest.skip("no ffmpeg")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", path, "-f", "f32le", "-"]
    data = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(data, "<f4").reshape(-1, channels), rate


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings_are_drawn_and_match_scipy(gpusig, tmp_path, data, device, name):
    path = data / "audio" / name
    by_ffmpeg = {".m4a": (8000, 1), ".opus": (48000, 2)}.get(path.suffix)
    samples, rate = decode_with_ffmpeg(path, *by_ffmpeg) if by_ffmpeg else decode_with_sndfile(path)
    gpusig("spectrogram", path, "--device", device, "--scale", "psd", "--linear", "-o", "out.npy")
    assert_matches_scipy(np.load(tmp_path / "out.npy"), samples, rate)

    gpusig("spectrogram", path, "--device", device)
    colours = np.asarray(open_png((tmp_path / f"{path.stem}.spectrogram.png").read_bytes()))
    assert len(np.unique(colours[100:400, 100:1200])) > 50


@pytest.mark.parametrize(
    ("flags", "part", "options"),
    [
        ([], np.s_[:], {}),
        (["--nfft", 300, "--hop", 77], np.s_[:], {"nperseg": 300, "noverlap": 223}),
        (["--nfft", 256, "-w", "Hamming"], np.s_[:], {"nperseg": 256, "noverlap": 192, "window": "hamming"}),
        (["-w", "Bartlett"], np.s_[:], {"window": "bartlett"}),
        (["-w", "Rectangular"], np.s_[:], {"window": "boxcar"}),
        (["-w", "tukey:0.25", "--detrend", "linear"], np.s_[:], {"window": ("tukey", 0.25), "detrend": "linear"}),
        (["--channel", 2], np.s_[:, 1:2], {}),
        (["-S", 0.5, "-d", 1], np.s_[4000:12000], {}),
        (["-S", "4001samples", "-d", "1024samples"], np.s_[4001:5025], {}),
        (["-S", "0.25s", "-d", "1s"], np.s_[2000:10000], {}),
        (["-S", "=0:01", "-d", "1:00"], np.s_[8000:], {}),
        (["-S", "-250ms"], np.s_[-2000:], {}),
    ],
)
def test_npy_matches_scipy(compute, flags, part, options):
    samples = (noise(20000, 3) + 0.25).astype(np.float32)
    ours = np.load(io.BytesIO(compute(samples, "--type", "npy", "--scale", "psd", "--linear", *flags)))
    assert_matches_scipy(ours, samples[part], 8000, **options)


@pytest.mark.parametrize("nfft", [64, 1000, 4096])
@pytest.mark.parametrize("window", ["Hann", "Hamming", "Rectangular", "Kaiser", "Dolph", "flattop"])
def test_a_tone_reads_its_level(compute, levels, window, nfft):
    samples, flags = tone(1000, 4, 8000, amplitude=0.1), ["-w", window, "--nfft", nfft]
    spectra = np.load(io.BytesIO(compute(samples, "--type", "npy", *flags)))
    np.testing.assert_allclose(spectra[:, 0, nfft // 8], -20, atol=0.01)
    np.testing.assert_allclose(levels(samples, "-x", 100, *flags)[:, 20:80].max(axis=0), -20, atol=COLOUR)


@pytest.mark.parametrize("span", [60, 120])
@pytest.mark.parametrize("window", ["Kaiser", "Dolph"])
def test_side_lobes_follow_the_range(compute, window, span):
    picture = open_png(compute(tone(2003, 2, 8000, amplitude=1), "-w", window, "-z", span, "--nfft", 1024, "-r"))
    middle = np.asarray(picture)[:, 600]
    assert middle.max() > LEVELS - 6
    assert np.count_nonzero(middle) <= span // 8


def test_a_click_shows_in_an_hour(levels):
    rate = 8000
    samples = np.random.default_rng(2).integers(-300, 301, 3600 * rate, dtype=np.int16)
    samples[2000 * rate : 2000 * rate + 40] *= 10
    columns = levels(samples, rate=rate).mean(axis=0)
    assert np.argmax(columns) == 2000 // 3
    assert columns.max() > np.median(columns) + 2


def test_mean_pooling_averages_power(levels):
    samples = tone(1000, 40, 8000) * (np.arange(320000) % 40000 < 10000)
    flags = ["-x", 8, "-y", 129, "--nfft", 256]
    assert levels(samples, *flags)[:, 3].max() == pytest.approx(-6.02, abs=COLOUR)
    assert levels(samples, *flags, "--pool", "mean")[:, 3].max() == pytest.approx(-12.04, abs=2)


def test_50_and_60_hz_come_apart_when_zoomed(levels):
    samples = tone(50, 10, 48000, amplitude=0.1) + tone(60, 10, 48000, amplitude=0.1)
    column = levels(samples, "--freq", "40:70", "-y", 300, rate=48000)[:, 600]
    assert column[[100, 200]] == pytest.approx(-20, abs=1.5)
    assert column[150] < -50


@pytest.mark.parametrize("scale", ["linear", "log", "mel"])
def test_a_burst_lies_at_its_labels(compute, scale):
    samples = np.zeros(80000)
    samples[46000:50000] = tone(1000, 0.5, 8000) * np.hanning(4000)
    drawing = Drawing(compute(samples, "--type", "svg", "--freq-scale", scale, "-S", 3))
    decibels = to_decibels(drawing.panels[0].picture)
    rows, columns = np.nonzero(decibels > decibels.max() - 3)
    assert columns.mean() == pytest.approx(drawing.time_ticks()["6.0"], abs=2)
    assert rows.mean() == pytest.approx(drawing.frequency_ticks()["1.0" if scale == "linear" else "1k"], abs=2)


def test_channels_go_from_top_to_bottom(levels):
    samples = np.stack([tone(1000, 1, 8000, amplitude=a) for a in (1, 0.1, 0.01)], axis=1)
    panels = levels(samples, "-y", 100, "--nfft", 256)[::-1, 600].reshape(3, 100)
    assert panels.max(axis=1) == pytest.approx([0, -20, -40], abs=COLOUR)


def test_the_colours_follow_z_and_linear(compute):
    def brightest(*flags):
        return np.asarray(open_png(compute(tone(1000, 2, 8000, amplitude=0.1), "-r", *flags)))[:, 600].max() / LEVELS

    assert brightest("-z", 40, "-Z", -10) == pytest.approx(0.75, abs=0.01)
    assert brightest("--linear") == pytest.approx(1, abs=0.01)
    assert brightest("--linear", "-Z", -10) == pytest.approx(0.1, abs=0.01)


def test_nan_is_marked_and_reported(gpusig, device):
    samples = noise(80000)
    samples[40000] = np.nan
    result = gpusig("spectrogram", "-", "-r", "-o", "-", "--device", device, input=wav_bytes(samples))
    assert "NaN" in result.stderr
    picture = open_png(result.stdout)
    missing = np.flatnonzero((np.asarray(picture) == LEVELS).all(axis=0))
    assert 570 < missing.min() < 600 <= missing.max() < 630
    assert picture.convert("RGB").getpixel((600, 9)) == (128, 128, 128)


@pytest.mark.parametrize(("frames", "flags"), [(1, []), (1023, ["--nfft", 1024]), (100, ["-x", 800])])
def test_a_tiny_input_fills_its_picture(levels, frames, flags):
    decibels = levels(np.full(frames, 0.5), *flags)
    assert decibels.shape == (512, 800 if "-x" in flags else 1200)
    assert decibels.max(axis=0).min() > -70


def test_a_long_pipe_of_unknown_length_is_drawn_to_its_end(gpusig, device):
    samples = np.zeros(1200 * 8000, np.int16)  # more than is read ahead
    samples[-8000:] = tone(1000, 1, 8000, amplitude=16384)
    stream = bytearray(wav_bytes(samples))
    stream[4:8] = stream[40:44] = b"\xff" * 4
    drawing = Drawing(gpusig("spectrogram", "-", "--type", "svg", "-o", "-", "--device", device, input=stream).stdout)
    assert "20:00" in drawing.words
    columns = to_decibels(drawing.panels[0].picture).max(axis=0)
    assert len(columns) == 1200
    assert columns[-1] == pytest.approx(-6.02, abs=COLOUR)
    assert columns[:-3].max() < -119


def test_merged_columns_keep_a_tone_in_its_place(gpusig, device):
    samples = np.zeros(1200 * 8000, np.int16)
    samples[604 * 8000 : 608 * 8000] = tone(1000, 4, 8000, amplitude=16384)
    stream = bytearray(wav_bytes(samples))
    stream[4:8] = stream[40:44] = b"\xff" * 4
    flags = ["-x", 100, "-y", 129, "--nfft", 256, "--hop", 4000, "-r", "--device", device]
    columns = to_decibels(open_png(gpusig("spectrogram", "-", "-o", "-", *flags, input=stream).stdout)).max(axis=0)
    assert columns[50] == pytest.approx(-6.02, abs=COLOUR)
    assert np.delete(columns, 50).max() < -119


@pytest.mark.parametrize("pool", ["max", "mean"])
def test_a_zoom_has_no_false_events_at_its_ends(gpusig, device, pool):
    hum = wav_bytes(tone(50.3, 20, 8000, 0.1) + tone(60.3, 20, 8000, 0.1))
    flags = ["--freq", "40:70", "-r", "-y", 300, "--pool", pool, "--device", device]
    levels = to_decibels(open_png(gpusig("spectrogram", "-", "-o", "-", *flags, input=hum).stdout))
    assert levels[150].max() < -75  # 55 Hz
    assert np.abs(levels.max(0) + 20).max() < 2


def test_detrending_removes_an_offset_at_the_ends_too(gpusig, device):
    sound = wav_bytes(0.5 + tone(1000, 5, 8000, 0.001))
    flags = ["--detrend", "constant", "-r", "--device", device]
    levels = to_decibels(open_png(gpusig("spectrogram", "-", "-o", "-", *flags, input=sound).stdout))
    assert np.abs(levels.max(0) + 60).max() < 1


def test_a_hop_longer_than_the_window_draws_a_warning(gpusig):
    message = gpusig("spectrogram", "-", "--nfft", 256, "--hop", 300, input=wav_bytes(noise(8000))).stderr
    assert "leave samples out" in message


def test_the_path_is_not_printed_into_the_output(gpusig):
    sound = wav_bytes(noise(8000))
    by_name, by_dash = (gpusig("spectrogram", "-", "-o", name, input=sound).stdout for name in ("/dev/stdout", "-"))
    assert by_name == by_dash
