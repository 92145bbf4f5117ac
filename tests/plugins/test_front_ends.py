"""The operators of operators.c in the command's verbs and in the GStreamer elements."""

import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile

from binding import BUILD
from installing import run
from launching import PLUGIN, environment
from plugin_support import NVCC, build_operators, mean_rows, noise, smoothed


@pytest.fixture(scope="module")
def plugin(tmp_path_factory, device):
    return build_operators(BUILD, tmp_path_factory.mktemp("plugin"), device)


@pytest.fixture(autouse=True)
def _on_the_path(plugin, monkeypatch):
    monkeypatch.setenv("GPUSIG_PLUGIN_PATH", str(plugin))


@pytest.fixture
def filtered(gpusig, device, tmp_path):
    def through(chain, x, *flags):
        wavfile.write(tmp_path / "in.wav", 3000, x)
        gpusig("filter", chain, "in.wav", "-o", "out.wav", "--device", device, *flags)
        return wavfile.read(tmp_path / "out.wav")

    return through


@pytest.mark.parametrize("name", ["smooth", "smooth_on_cpu"])
def test_a_recursive_operator_keeps_a_nan_to_one_gap(filtered, name):
    x = noise(20_000, 2)
    holed = x.copy()
    holed[7000:7003, 1] = np.nan
    x[7000:7003, 1] = np.interp([1, 2, 3], [0, 4], x[[6999, 7003], 1])
    expected = np.where(np.isnan(holed), np.nan, smoothed(x))
    assert_allclose(filtered(name, holed, "--block", 1000)[1], expected, rtol=0, atol=1e-6)


def test_a_gap_in_any_channel_shows_in_a_mix_of_them(filtered):
    x = noise(9000, 3)
    x[3000:3900, 0] = x[3300:3306, 2] = x[6000:6003, 1] = np.nan
    rate, y = filtered("thin", x, "--block", 500)
    assert rate == 1000
    assert_allclose(y, x[::3].sum(1), rtol=0, atol=1e-6)


def test_a_gap_shows_in_every_channel_unless_the_operator_keeps_them_apart(filtered):
    x = noise(9000, 3)
    x[3000:3900, 0] = x[3300:3306, 2] = np.nan
    expected = np.where(np.isnan(x).any(1, keepdims=True), np.nan, x[:, ::-1])
    assert_allclose(filtered("gain=20,mirror,gain=-20", x, "--block", 500)[1], expected, rtol=0, atol=1e-6)


def test_latency_among_built_in_stages(filtered):
    x = noise(5000, 2, dtype=np.float64)
    expected = np.concatenate([x[123:], np.zeros((123, 2))])
    assert_allclose(filtered("gain=20,advance=123,gain=-20", x, "--block", 50)[1], expected, rtol=0, atol=1e-6)


def test_a_tail_passes_through_the_later_stages(filtered):
    x = noise(5000, 2, dtype=np.float64)
    expected = smoothed(np.pad(x, ((0, 100_000), (0, 0)), constant_values=0.25))
    assert_allclose(filtered("pad=100000,smooth", x, "--block", 500)[1], expected, rtol=0, atol=1e-6)


def test_a_tail_invents_no_events(gpusig, tmp_path):
    x = noise(100)
    table = np.c_[np.arange(100), x, np.arange(100) % 50 == 49]
    np.savetxt(tmp_path / "in.csv", table, "%.9g", ",", header="time,x,trigger", comments="")
    said = gpusig("filter", "pad=5", "in.csv", "-o", "out.edf", "--time-unit", "s", code=2).stderr
    assert "adds a tail" in said and "trigger" in said and "--columns" in said
    assert os.listdir(tmp_path) == ["in.csv"]
    gpusig("filter", "pad=5", "in.csv", "-o", "out.npy", "--columns", "x")
    assert_allclose(np.load(tmp_path / "out.npy").ravel(), np.r_[x, [0.25] * 5], rtol=0, atol=1e-6)


def test_signals_at_several_rates_cannot_be_mixed(gpusig, tmp_path):
    highlevel = pytest.importorskip("pyedflib.highlevel")
    headers = [highlevel.make_signal_header(name, sample_frequency=rate) for name, rate in (("Fz", 200), ("Cz", 100))]
    highlevel.write_edf(str(tmp_path / "in.edf"), [50 * noise(n, dtype=float) for n in (400, 200)], headers)
    said = gpusig("filter", "mirror", "in.edf", "-o", "out.edf", code=2).stderr
    assert "may mix channels" in said and "--columns 2 for Cz" in said
    assert os.listdir(tmp_path) == ["in.edf"]
    gpusig("filter", "smooth", "in.edf", "-o", "out.edf")


def test_every_type_of_option(filtered, gpusig, tmp_path):
    (tmp_path / "factor.txt").write_text("0.125")
    x = noise(1000)
    assert_allclose(filtered("affine=factor.txt:minus:true:offset=1.5k", x)[1], 0.5 - x / 4, rtol=0, atol=1e-6)
    text = gpusig("ops", "affine").stdout.decode()
    for part in ("affine[=FILE[:SIGN[:TWICE[:OFFSET[:FAIL_AT]]]]]", "Holds the factor", "plus|minus; default plus"):
        assert part in text
    assert "any number of Hz; default 0" in text and "0 or more, or auto; default auto" in text


def test_a_file_that_it_reads_is_never_replaced(gpusig, tmp_path):
    wavfile.write(tmp_path / "in.wav", 3000, noise(100))
    (tmp_path / "factor.csv").write_text("2")
    said = gpusig("filter", "affine=factor.csv", "in.wav", "-o", "factor.csv", "--overwrite", code=1).stderr
    assert "that the chain reads" in said
    assert (tmp_path / "factor.csv").read_text() == "2"


def test_a_failure_in_mid_stream_writes_nothing(gpusig, device, tmp_path):
    wavfile.write(tmp_path / "in.wav", 3000, noise(9000))
    words = "filter", "affine=fail_at=5000", "in.wav", "-o", "out.wav", "--block", 1000, "--device", device
    assert "affine: it was told to fail" in gpusig(*words, code=1).stderr
    assert os.listdir(tmp_path) == ["in.wav"]


def test_an_operator_for_the_gpu_alone(gpusig, device, tmp_path):
    x = noise(100)
    np.savetxt(tmp_path / "in.csv", np.c_[np.arange(100), x], "%.9g", ",", header="time,x", comments="")
    said = gpusig("filter", "smooth_on_gpu", "in.csv", "-o", "no.csv", "--device", "cpu", code=4).stderr
    assert "smooth_on_gpu runs only on a GPU" in said and not (tmp_path / "no.csv").exists()
    if device == "gpu" and NVCC:  # so small a table would otherwise stay on the CPU
        gpusig("filter", "smooth_on_gpu", "in.csv", "-o", "out.csv")
        gpusig("filter", "smooth_on_gpu", "in.csv", "--out-dir", "out")
        for path in ("out.csv", "out/in.csv"):
            assert_allclose(np.loadtxt(tmp_path / path, delimiter=",", skiprows=1)[:, 1], smoothed(x), atol=1e-6)


def test_resuming_redoes_what_a_changed_file_or_plugin_made(gpusig, plugin, device, tmp_path, monkeypatch):
    x, copy = noise(1000) / 4, shutil.copy(plugin, tmp_path / "copy.so")
    monkeypatch.setenv("GPUSIG_PLUGIN_PATH", str(copy))
    wavfile.write(tmp_path / "a.wav", 3000, x)

    def resumed(factor):
        (tmp_path / "factor.txt").write_text(str(factor))
        gpusig("filter", "affine=factor.txt", "a.wav", "--out-dir", "out", "--resume", "--device", device)
        assert_allclose(wavfile.read(tmp_path / "out" / "a.wav")[1], factor * x, rtol=0, atol=1e-6)
        written = (tmp_path / "out" / "a.wav").stat()
        return written.st_ino, written.st_mtime_ns

    first = resumed(2)
    assert resumed(2) == first
    second = resumed(3)
    with copy.open("ab") as file:
        file.write(b"another build")
    assert resumed(3) != second


def pictures(*shape):
    return np.random.default_rng(2).integers(0, 250, shape, np.uint8)


@pytest.mark.parametrize("name", ["mean_rows", "mean_rows_on_cpu"])
def test_in_the_verb_video(gpusig, device, tmp_path, name):
    x = pictures(3, 48, 64)
    frames = b"".join(b"FRAME\n" + frame.tobytes() for frame in x)
    (tmp_path / "in.y4m").write_bytes(b"YUV4MPEG2 W64 H48 F25:1 Ip A1:1 Cmono\n" + frames)
    gpusig("video", f"{name}=4,bottom", "in.y4m", "-o", "out.y4m", "--device", device)
    written = (tmp_path / "out.y4m").read_bytes().partition(b"\n")[2]
    y = np.frombuffer(written, np.uint8).reshape(3, -1)[:, len("FRAME\n") :].reshape(3, 24, 64)
    assert_array_equal(y, mean_rows(x, 4, axis=1)[:, 24:] + np.arange(3)[:, None, None])


def test_a_video_s_sound_keeps_its_channels(gpusig, tmp_path):
    if not shutil.which("ffmpeg"):
        pytest.skip("there is no ffmpeg to make the input")
    wavfile.write(tmp_path / "in.wav", 24_000, noise(2400, 2))
    line = "ffmpeg -f lavfi -i color=s=64x48:d=0.1 -i in.wav -c:v ffv1 -c:a copy in.mkv"
    run(*line.split(), cwd=tmp_path)
    said = gpusig("video", "copy", "in.mkv", "--audio", "thin", "-o", "out.mkv", code=2).stderr
    assert "keeps its 2 channel(s), but 'thin' gives 1" in said


@pytest.mark.parametrize("name", ["mean_rows", "mean_rows_on_cpu"])
def test_in_the_video_element_with_other_pixels_than_it_takes(device, tmp_path, name):
    if not PLUGIN.exists():
        pytest.skip("the GStreamer plugin was not built")
    x = pictures(2, 48, 64, 3)
    x.tofile(tmp_path / "in")
    caps = "video/x-raw,format=BGR,width=64,height=48,framerate=25/1"
    line = f"filesrc location=in blocksize={x[0].size} ! {caps} ! gpusigvideo chain={name} device={device} ! {caps}"
    run("gst-launch-1.0", *f"{line} ! filesink location=out".split(), cwd=tmp_path, env=environment(tmp_path))
    assert_array_equal(np.fromfile(tmp_path / "out", np.uint8).reshape(x.shape), mean_rows(x, 3, axis=1))
