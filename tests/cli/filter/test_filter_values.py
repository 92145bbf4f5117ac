"""gpusig filter: the numbers that come out, against SciPy."""

import subprocess
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal
from scipy.io import wavfile

from binding import BUILD
from filter_support import butter, error, level, noise, notch
from media import gaps_filled, gaps_kept, needs_module, scaled, tool, wav_bytes
from memory_support import peak_megabytes

RATE = 48000
HUM = np.vstack([butter("highpass", 20, RATE), notch(50, RATE)])


@pytest.fixture
def run(gpusig, tmp_path, device):
    """Filters an array. What the command said is then in `run.said`."""

    def run(chain, x, *flags, rate=RATE):
        np.save(tmp_path / "in.npy", x)
        flags += ("--rate", rate) if rate else ()
        run.said = gpusig("filter", chain, "in.npy", "-o", "out.npy", "--overwrite", "--device", device, *flags).stderr
        return np.load(tmp_path / "out.npy")

    return run


def sosfilt(sos, x):
    return signal.sosfilt(sos, x, axis=0)


CHAINS = {
    "highpass=20,notch=50": lambda x: sosfilt(HUM, x),
    "lowpass=1k:order=1": lambda x: sosfilt(butter("lowpass", 1000, RATE, 1), x),
    "bandpass=0.5:40": lambda x: sosfilt(butter("bandpass", (0.5, 40), RATE), x),
    "gain=-6,resample=44.1k:quality=scipy": lambda x: signal.resample_poly(x * 10**-0.3, 147, 160),
    "resample=16k:quality=scipy,lowpass=5k": lambda x: sosfilt(
        butter("lowpass", 5000, 16000), signal.resample_poly(x, 1, 3)
    ),
    "lowpass=3k:design=fir:taps=101": lambda x: signal.convolve(x, signal.firwin(101, 3000, fs=RATE)[:, None], "same"),
    "shift=1k": lambda x: x * np.exp(2j * np.pi * np.arange(len(x))[:, None] / 48),
}


@pytest.mark.parametrize(("dtype", "bound"), [("float32", 1e-5), ("float64", 1e-7)])
@pytest.mark.parametrize("chain", CHAINS)
def test_chains(run, chain, dtype, bound):
    x = noise(150_001, dtype=dtype)
    y = run(chain, x)
    assert y.real.dtype == dtype and error(y, CHAINS[chain](x.astype(float))) < bound and not run.said


def test_complex_input(run):
    x = noise(9000, 4).view(np.complex64)
    assert error(run("highpass=20,notch=50", x), sosfilt(HUM, x.astype(complex))) < 1e-5


@pytest.mark.parametrize("channels", [1, 9, 12, 32])
def test_every_channel_is_filtered(gpusig, tmp_path, device, channels):
    x = noise(5003, channels, "int16")
    wavfile.write(tmp_path / "in.wav", RATE, x)
    gpusig("filter", "lowpass=2k", "in.wav", "-o", "out.wav", "--device", device)
    y = wavfile.read(tmp_path / "out.wav")[1].reshape(x.shape)
    assert y.dtype == np.int16 and np.abs(y - sosfilt(butter("lowpass", 2000, RATE), x)).max() < 0.52


def test_32_bit_pcm_is_filtered_in_double(gpusig, tmp_path, device):
    x = noise(5003, dtype="int32")
    wavfile.write(tmp_path / "in.wav", RATE, x)
    gpusig("filter", "lowpass=2k", "in.wav", "-o", "out.wav", "--device", device)
    assert np.abs(wavfile.read(tmp_path / "out.wav")[1] - sosfilt(butter("lowpass", 2000, RATE), x)).max() < 0.51


def test_float64_output_is_computed_in_double(run):
    x = noise(5003)
    assert (
        error(run("lowpass=2k", x, "--sample-type", "f64"), sosfilt(butter("lowpass", 2000, RATE), x.astype(float)))
        < 1e-10
    )


def test_fortran_order_is_the_same_as_its_copy(run):
    x = noise(20_000, 3)
    assert_array_equal(run("notch=50", np.asfortranarray(x)), run("notch=50", x))


def test_coefficient_files_need_no_rate(run, tmp_path):
    x, taps, sos = noise(9000, dtype="float64"), noise(300, 1, "float64")[:, 0], butter("lowpass", 0.1, 2, 5)
    np.save(tmp_path / "taps.npy", taps)
    np.savetxt(tmp_path / "sos.txt", sos)
    y = run("fir=taps.npy,sos=sos.txt,gain=20", x, rate=None)
    assert error(y, 10 * sosfilt(sos, signal.lfilter(taps, 1, x, axis=0))) < 1e-10


@pytest.mark.parametrize("frames", [0, 1, 2, 1025])
def test_short_inputs(run, frames):
    x = noise(frames)
    assert run("highpass=20,resample=16k", x).shape == (-(-frames // 3), 2)
    assert run("resample=96k", x).shape == (2 * frames, 2)


def test_zero_phase(run):
    x = noise(200_003, 3) + 1
    once = signal.resample_poly(signal.sosfiltfilt(HUM, x.astype(float), axis=0), 1, 3)
    expected = signal.sosfiltfilt(butter("lowpass", 2000, 16000), once, axis=0)
    assert error(run("highpass=20,notch=50,resample=16k:quality=scipy,lowpass=2k", x, "--zero-phase"), expected) < 1e-5


def test_memory_is_bounded_with_zero_phase_and_a_dead_channel(tmp_path, device):
    def measure(chunks):
        x = noise(1 << 19, dtype="float64")
        x[:, 1] = np.nan
        feed = [wav_bytes(b"", bits=64, tag=3, size=0), *[x.tobytes()] * chunks]
        flags = ("--zero-phase", "--device", device)
        peak, size = peak_megabytes("filter", "lowpass=1k", "-", "-o", "-", *flags, feed=feed, cwd=tmp_path)
        assert size // x.nbytes == chunks
        return peak

    assert measure(36) < measure(12) + 40  # 288 MiB against 96, both past what zero phase keeps in memory


def test_a_tone_above_the_new_nyquist_is_gone(run):
    t = np.arange(RATE)[:, None] / RATE
    y = run("resample=16k", np.sin(2 * np.pi * np.array([9000, 7000]) * t))[2000:-2000]
    assert level(y[:, 0]) < -120 and abs(level(y[:, 1])) < 0.01


def test_an_impulse_in_the_last_sample_at_an_awkward_ratio(run):
    x = np.zeros((96_001, 1), np.float32)
    x[-1] = 1
    y = run("resample=44102", x, rate=96000)
    assert len(y) == 44103 and y.argmax() == 44102 and y.max() > 0.3


def test_no_phase_jump_in_25_million_samples(run):
    period = np.sin(2 * np.pi * 50 * np.arange(1333) / 1333).astype(np.float32)
    y = run("resample=400", np.resize(period, 25_000_000), rate=1333)
    expected = np.resize(np.sin(2 * np.pi * np.arange(8) / 8).astype(np.float32), -(-25_000_000 * 400 // 1333))
    assert y.shape == expected.shape and np.abs(y - expected)[1000:-1000].max() < 2e-3


def holed():
    x = noise(200_000)
    x[:5, 1] = x[70_000:140_000, 1] = x[-1, 0] = np.nan
    x[1000, 0] = np.inf
    return x


@pytest.mark.parametrize("flags", [(), ("--zero-phase",)], ids=["causal", "zero-phase"])
@pytest.mark.parametrize("ratio", ["1", "1/48", "3/2"])
def test_gaps_stay_local(run, ratio, flags):
    x, ratio = holed(), Fraction(ratio)
    y = run(f"highpass=20,notch=50,resample={RATE * ratio}:quality=scipy", x, *flags)
    expected = (signal.sosfiltfilt if flags else signal.sosfilt)(HUM, gaps_filled(x), axis=0)
    expected, kept = signal.resample_poly(expected, ratio.numerator, ratio.denominator), gaps_kept(x, ratio)
    assert_array_equal(np.isnan(y), kept)
    assert error(y[~kept], expected[~kept]) < 1e-5
    assert "in.npy: 4 gaps of NaN or Inf, 70007 samples in all, the first in channel 2 at frame 0" in run.said


def test_other_ways_with_gaps(run, gpusig, tmp_path, device):
    x = holed()
    assert error(run("highpass=20,notch=50", x, "--nan", "interp"), sosfilt(HUM, gaps_filled(x))) < 1e-5
    assert error(run("highpass=20,notch=50", x, "--nan", "zero"), sosfilt(HUM, np.nan_to_num(x, posinf=0))) < 1e-5
    assert run("copy", x).tobytes() == x.tobytes() and "4 gaps" in run.said

    common = ("filter", "gain=0", "in.npy", "--rate", RATE, "--device", device)
    said = gpusig(*common, "-o", "out.wav", "--sample-type", "s16").stderr
    assert "interpolated, since the output cannot hold NaN" in said and "clipped" not in said
    assert np.abs(wavfile.read(tmp_path / "out.wav")[1] - 32768 * gaps_filled(x)).max() < 0.51

    np.save(tmp_path / "in.npy", x[10:])
    said = gpusig(*common, "-o", "never.npy", "--nan", "error", code=1).stderr
    assert "in.npy: channel 1 is NaN or infinite at frame 990" in said and not (tmp_path / "never.npy").exists()


@needs_module
@pytest.mark.parametrize("name", ["bbb-stereo.wav", "speech-jfk.flac", "trumpet.ogg"])
def test_real_audio(gpusig, tmp_path, data, device, name):
    tool("ffmpeg", "-i", data / "audio" / name, "-c:a", "pcm_f32le", tmp_path / "decoded.wav")
    rate, x = wavfile.read(tmp_path / "decoded.wav")
    gpusig(
        "filter",
        "highpass=20,notch=50,resample=8k:quality=scipy",
        data / "audio" / name,
        "-o",
        "out.npy",
        "--device",
        device,
    )
    sos = np.vstack([butter("highpass", 20, rate), notch(50, rate)])
    expected = signal.resample_poly(sosfilt(sos, scaled(x).reshape(len(x), -1)), 8000, rate)
    y = np.load(tmp_path / "out.npy")
    assert abs(len(y) - len(expected)) < 100 and error(y[: len(expected)], expected[: len(y)]) < 1e-5


def test_real_sensors(run, gpusig, tmp_path, data, device):
    ecg = np.load(data / "sensors" / "ecg-mitbih-208.npz")["ecg"]
    y = run("bandpass=0.5:40,notch=60,resample=250:quality=scipy", ecg, "--zero-phase", rate=360)
    sos = np.vstack([butter("bandpass", (0.5, 40), 360), notch(60, 360)])
    assert error(y, signal.resample_poly(signal.sosfiltfilt(sos, ecg.astype(float)), 25, 36)) < 1e-5

    lfp = data / "sensors" / "lfp-neurodsp.npy"
    gpusig("filter", "bandpass=13:30", lfp, "--rate", "1k", "-o", "beta.npy", "--device", device)
    assert error(np.load(tmp_path / "beta.npy"), sosfilt(butter("bandpass", (13, 30), 1000), np.load(lfp))) < 1e-10


def test_the_sample_in_c(device):
    x = noise(10_001, 1)
    command = [BUILD / "bin" / "sample_filter", "highpass=20,notch=50,resample=32k:quality=scipy", "48k", device]
    y = np.frombuffer(subprocess.run(command, input=x.tobytes(), stdout=subprocess.PIPE, check=True).stdout, np.float32)
    assert error(y, signal.resample_poly(sosfilt(HUM, x.astype(float)), 2, 3)[:, 0]) < 1e-5


@pytest.mark.parametrize(
    ("chain", "design"),
    [
        ("bandstop=20:10k:order=16", (16, [20, 10e3], None, None, "bandstop", False, "butter")),
        ("bandstop=100:10k:order=20", (20, [100, 10e3], None, None, "bandstop", False, "butter")),
        ("bandpass=100:10k:order=30", (30, [100, 10e3], None, None, "bandpass", False, "butter")),
        ("lowpass=4k:order=64:design=cheby1", (64, 4e3, 1, None, "lowpass", False, "cheby1")),
        ("sos=sos.npy", (16, [20, 10e3], None, None, "bandstop", False, "butter")),
    ],
)
def test_high_orders_that_scipy_runs_badly(run, tmp_path, chain, design):
    """The reference multiplies spectra, so no order of sections enters it."""
    sos, x, size = signal.iirfilter(*design, "sos", RATE), noise(60_000), 1 << 19
    np.save(tmp_path / "sos.npy", sos)
    response = signal.sosfreqz(sos, np.fft.rfftfreq(size), fs=1)[1]
    expected = np.fft.irfft(np.fft.rfft(x.astype(float), size, 0) * response[:, None], size, 0)[: len(x)]
    assert error(run(chain, x), expected) <= 1e-5


def test_a_gap_stays_local_in_spectra_after_a_filter(run):
    x = noise(48_000)
    x[1000, 0] = np.nan
    spectra = run("highpass=20,spectrogram", x)
    assert np.isfinite(spectra).all()
    assert "interpolated, since the chain would spread it" in run.said
    assert 0 < np.isnan(run("spectrogram", x)).any(axis=(1, 2)).sum() <= 4


def test_zero_phase_says_when_it_changes_nothing(run):
    run("gain=3", noise(100), "--zero-phase")
    assert "the chain has none" in run.said
