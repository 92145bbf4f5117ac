"""gpusig generate, and through it what every verb's output has to survive."""

import io
import resource
import signal
import subprocess

import numpy as np
import pytest
import scipy.signal
from scipy.io import wavfile

from binding import COMMAND


@pytest.fixture
def generate(gpusig, tmp_path):
    def generate(*args):
        assert not gpusig("generate", *args, "--sample-type", "f64", "-o", "out.npy", "--overwrite").stderr
        return np.load(tmp_path / "out.npy")

    return generate


def test_defaults(gpusig, tmp_path):
    assert gpusig("generate", "tone", "-o", "out.wav").stdout == b"out.wav\n"
    rate, x = wavfile.read(tmp_path / "out.wav")
    expected = 32768 * 10 ** (-6 / 20) * np.sin(2 * np.pi * np.arange(480_000) / 48)
    assert rate == 48000 and x.dtype == np.int16 and np.abs(x - expected).max() <= 0.5 + 1e-6


def test_tones_keep_their_phase_for_hours(generate):
    x = generate("tone", "--freq", "7,33.25", "--rate", 100, "--duration", "3h", "--level", -20, "--channels", 2)
    n = np.arange(1_080_000)
    expected = 0.1 * (np.sin(2 * np.pi * (7 * n % 100) / 100) + np.sin(2 * np.pi * (133 * n % 400) / 400))
    np.testing.assert_allclose(x, np.c_[expected, expected], rtol=0, atol=1e-11)


@pytest.mark.parametrize(("kind", "method"), [("chirp", "linear"), ("log-chirp", "logarithmic")])
@pytest.mark.parametrize(("start", "end"), [(20, 20000), (5000, 100), (300, 300)])
def test_chirps(generate, kind, method, start, end):
    x = generate(kind, "--freq", f"{start}:{end}", "--duration", 2, "--level", 0)
    expected = scipy.signal.chirp(np.arange(96000) / 48000, start, 2, end, method, phi=-90)
    np.testing.assert_allclose(x[:, 0], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", ["square", "sawtooth"])
@pytest.mark.parametrize("shape", [[], [0], [0.25], [0.5], [1]])
def test_waves_keep_their_edges(generate, kind, shape):
    x = generate(kind, "--freq", 12.5, "--rate", 1000, "-d", 100, "--level", 0, *(f"--shape={v}" for v in shape))
    period = getattr(scipy.signal, kind)(np.arange(80) / 80 * 2 * np.pi, *shape)
    np.testing.assert_allclose(x[:, 0], np.tile(period, 1250), rtol=0, atol=1e-14)


def test_gausspulse(generate):
    x = generate("gausspulse", "--freq", 5, "--shape", 0.3, "-d", 2, "--level", -20)
    expected = 0.1 * scipy.signal.gausspulse(np.arange(-48000, 48000) / 48000, 5, 0.3)
    np.testing.assert_allclose(x[:, 0], expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("kind", "slope"), [("white", 0), ("pink", -1)])
def test_noise(generate, kind, slope):
    x = generate(kind, "--duration", 30, "--channels", 2, "--level", -30)
    assert 10 * np.log10(np.mean(x**2)) == pytest.approx(-30, abs=0.2)
    assert abs(np.corrcoef(np.diff(x, axis=0).T)[0, 1]) < 0.01

    f, power = scipy.signal.welch(x, 48000, nperseg=8192, axis=0)
    octaves = [(f >= low) & (f < 2 * low) for low in 24000 / 2.0 ** np.arange(1, 10)]
    assert np.ptp([10 * np.log10(np.mean(power[band].T / f[band] ** slope)) for band in octaves]) < 0.6


def test_seed(generate):
    first = generate("noise", "-d", 2, "--seed", 7)[:48000]
    assert np.array_equal(first, generate("noise", "-d", 1, "--seed", 7))
    assert abs(np.corrcoef(first.T, generate("noise", "-d", 1, "--seed", 8).T)[0, 1]) < 0.02


def test_silence_and_impulse(generate):
    assert np.array_equal(generate("silence", "-d", 1, "--channels", 3), np.zeros((48000, 3)))
    assert np.array_equal(generate("impulse", "-d", 1, "--level", 0)[:, 0], scipy.signal.unit_impulse(48000))
    assert generate("chirp", "-d", 0).shape == (0, 1)


def test_demo_is_loud_stereo_and_does_not_clip(generate):
    x = generate("demo")
    assert x.shape == (480_000, 2) and np.all(np.abs(x).max(0) > 0.3) and np.abs(x).max() < 1
    assert abs(np.corrcoef(x.T)[0, 1]) < 0.1


def test_clipping_is_counted(gpusig):
    result = gpusig("generate", "tone", "--freq", "12k", "--level", 1, "-d", 1, "--sample-type", "s16", "-o", "out.wav")
    assert "out.wav: 24000 samples clipped" in result.stderr


@pytest.mark.filterwarnings("ignore:Reached EOF")  # a WAV in a pipe declares no length
@pytest.mark.parametrize("output", ["out.wav", "-"])
@pytest.mark.parametrize(("level", "dtype"), [(1, np.float32), (0, np.int16)])
def test_a_level_past_full_scale_gives_floating_point(tmp_path, output, level, dtype):
    words = [COMMAND, "generate", "tone", "--freq", "12k", "--level", str(level), "-d", "1", "-o", output]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, check=True)
    x = wavfile.read(io.BytesIO(done.stdout) if output == "-" else tmp_path / output)[1]
    assert x.dtype == dtype and x.max() == pytest.approx(10 ** (1 / 20) if level else 32767)
    assert b"floating point" in done.stderr if level else not done.stderr
    assert len(list(tmp_path.iterdir())) == (output != "-")


def test_flac_is_refused_with_the_level_that_fits(gpusig, tmp_path):
    words = ("generate", "tone", "--freq", "12k,12k", "-d", 1, "-o", "out.flac", "--level")
    assert "give --level -6.1," in gpusig(*words, -3, code=1).stderr
    assert not list(tmp_path.iterdir())
    assert not gpusig(*words, -6.1).stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("hum",), "the kinds are tone"),
        (("tone", "--freq", "30k"), "30000 Hz; at this rate the range is 0 to 24000"),
        (("tone", "--freq", "50,"), "not a frequency"),
        (("chirp", "--freq", "50"), "FROM:TO"),
        (("log-chirp", "--freq", "0:50"), "above 0"),
        (("gausspulse", "--freq", "0"), "above 0"),
        (("gausspulse", "--shape", "0"), "above 0"),
        (("square", "--freq", "50,60"), "one frequency"),
        (("tone", "--shape", "0.5"), "takes no --shape"),
        (("pink", "--freq", "50"), "takes no --freq"),
        (("tone", "--channels", 1025), "1 to 1024"),
        (("tone", "--rate", "1000G", "-d", "9h"), "too many"),
    ],
)
def test_usage(gpusig, tmp_path, args, cause):
    assert cause in gpusig("generate", *args, "-o", "out.wav", code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output(gpusig, tmp_path, name):
    gpusig("generate", "noise", "-d", 1, "-o", "out.wav")
    whole = (tmp_path / "out.wav").read_bytes()
    piped = gpusig("generate", "noise", "-d", 1, "-o", name).stdout
    assert piped[36:44] == b"data\xff\xff\xff\xff" and piped[44:] == wavfile.read(io.BytesIO(whole))[1].tobytes()

    with (tmp_path / "redirected").open("wb", buffering=0) as file:
        file.write(b"before")
        gpusig("generate", "noise", "-d", 1, "-o", name, stdout=file)
    assert (tmp_path / "redirected").read_bytes() == b"before" + whole


def test_devices(gpusig):
    assert not gpusig("generate", "tone", "-o", "/dev/null").stderr
    assert "/dev/full: No space left" in gpusig("generate", "tone", "-o", "/dev/full", code=1).stderr


def assert_old_output_survives(folder, name):
    assert [(file.name, file.read_bytes()) for file in folder.iterdir()] == [(name, b"old")]


@pytest.mark.parametrize("name", ["out.wav", "out.npy", "out.flac", "out.ogg", "out.mp3"])
def test_full_disk(gpusig, tmp_path, name):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    (tmp_path / name).write_bytes(b"old")
    assert "exists" in gpusig("generate", "noise", "-o", name, code=1).stderr
    result = gpusig("generate", "noise", "-o", name, "--overwrite", code=1, preexec_fn=limit_file_size)
    assert f"{name}: File too large" in result.stderr
    assert_old_output_survives(tmp_path, name)


def test_interrupt_in_mid_write(tmp_path):
    (tmp_path / "out.wav").write_bytes(b"old")
    with subprocess.Popen(
        [COMMAND, "generate", "demo", "-d", "1h", "-o", tmp_path / "out.wav", "--overwrite"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert_old_output_survives(tmp_path, "out.wav")
