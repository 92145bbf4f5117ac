"""Sinks, read back by NumPy, SciPy and ffmpeg."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.io import wavfile

from binding import Error
from media import noise, scaled, tool, write

X = noise(40_001, 3)


def write_to_fifo(path, x, **params):
    os.mkfifo(path)
    with ThreadPoolExecutor(1) as pool:
        content = pool.submit(path.read_bytes)
        write(path, x, **params)
        return content.result()


def decode(content, channels, tmp_path):
    (tmp_path / "written").write_bytes(content)
    return np.frombuffer(tool("ffmpeg", "-i", tmp_path / "written", "-f", "f64le", "-")).reshape(-1, channels)


@pytest.mark.parametrize("frames", [0, 1, len(X)])
@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_wav_keeps_the_type(tmp_path, dtype, frames):
    x = X[:frames].astype(dtype)
    assert write(tmp_path / "out.wav", x, rate=44100) == 0
    rate, y = wavfile.read(tmp_path / "out.wav")
    assert rate == 44100 and y.dtype == dtype and np.array_equal(y, x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("bits", [16, 24, 32])
def test_rounds_saturates_and_counts(tmp_path, dtype, bits):
    scale = 2.0 ** (bits - 1)
    rng = np.random.default_rng(bits)
    if dtype == "int32":
        x = np.r_[rng.integers(-(2**31), 2**31, 9001), 2**31 - 1, -(2**31)].astype(dtype)
    else:
        steps = np.array([0.5, 1.5, -0.5, 0.9, -0.1, scale - 0.6, scale - 0.5, -scale - 0.5, -scale - 0.6]) / scale
        x = np.r_[steps, 1, -1, 1.01, 1e30, -1e30, np.inf, -np.inf, np.nan, rng.normal(0, 0.5, 9000)].astype(dtype)
    rounded = np.rint(scaled(x) * scale)
    expected = np.clip(np.nan_to_num(rounded), -scale, scale - 1)

    assert write(tmp_path / "out.wav", x[:, None], sample_type=f"s{bits}") == np.sum(expected != rounded)
    assert np.array_equal(scaled(wavfile.read(tmp_path / "out.wav")[1]) * scale, expected)
    assert (tmp_path / "out.wav").stat().st_size % 2 == 0


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    ("name", "sample_type"),
    [
        ("wav", "s24"),
        ("wav", "f32"),
        ("flac", "auto"),
        ("FLAC", "s24"),
        ("aiff", "s32"),
        ("au", "f64"),
        ("caf", "f32"),
        ("w64", "s16"),
    ],
)
def test_lossless_containers(tmp_path, name, sample_type, piped):
    path, x = tmp_path / f"out.{name}", X[:40_000]
    if not piped:
        write(path, x, sample_type=sample_type)
    content = write_to_fifo(path, x, sample_type=sample_type) if piped else path.read_bytes()
    assert np.array_equal(decode(content, 3, tmp_path), scaled(x))


@pytest.mark.parametrize("name", ["ogg", "opus", "mp3"])
def test_lossy_containers(tmp_path, name):
    x = 0.5 * np.sin(2 * np.pi * np.arange(48000)[:, None] * [440, 1000] / 48000)
    y = decode(write_to_fifo(tmp_path / "out", x, rate=48000, container=name), 2, tmp_path)
    assert abs(len(y) - len(x)) <= 1152
    assert np.std(y[:45000] - x[:45000]) < 0.1 * np.std(x)


def test_float_files_hold_no_time_of_day(tmp_path):
    for name in ("wav", "aiff", "caf"):
        write(tmp_path / f"out.{name}", np.zeros((10, 1), np.float32))
        assert b"PEAK" not in (tmp_path / f"out.{name}").read_bytes().upper()


@pytest.mark.parametrize(
    ("dtype", "sample_type", "stored"),
    [
        ("int16", "auto", "float32"),
        ("int32", "auto", "float64"),
        ("float32", "auto", "float32"),
        ("float64", "f32", "float32"),
        ("complex64", "auto", "complex64"),
        ("complex64", "f64", "complex128"),
    ],
)
@pytest.mark.parametrize("shape", [(0, 2), (40_001, 3), (3, 2, 40_001)])
def test_npy(tmp_path, dtype, sample_type, stored, shape):
    x = np.resize(X * (1 + 2j) if "complex" in dtype else X, shape).astype(dtype)
    write(tmp_path / "out.npy", x, sample_type=sample_type)
    y = np.load(tmp_path / "out.npy")
    assert y.dtype == stored and np.array_equal(y, scaled(x) if x.dtype.kind == "i" else x)


def test_npy_on_a_pipe(tmp_path):
    assert np.array_equal(np.load(io.BytesIO(write_to_fifo(tmp_path / "out.npy", X))), scaled(X))


@pytest.mark.parametrize(
    ("name", "x", "params", "cause"),
    [
        ("out.xyz", X, {}, "the choices are .wav .w64 .flac .* .npy"),
        ("out.wav", X, {"rate": 0.8}, "whole number of hertz"),
        ("out.wav", X, {"rate": 3e9}, "whole number of hertz"),
        ("out.wav", X.astype(np.complex64), {}, "only real samples"),
        ("out.wav", np.zeros((2, 2, 2)), {}, "only real samples, not spectra"),
        ("out.wav", noise(2, 1025), {}, "at most 1024"),
        ("out.npy", X, {"sample_type": "s16"}, "f32 or f64"),
        ("out.flac", X, {"sample_type": "f32"}, "s16 or s24"),
        ("out.flac", noise(2, 9), {}, "up to 8 channels"),
        ("out.flac", X, {"rate": 2_000_001}, "2000001 Hz"),
        ("out.opus", X, {"rate": 44100}, "8, 12, 16, 24 or 48 kHz"),
        ("out.ogg", X, {"rate": 400_000}, "200 kHz"),
        ("out.mp3", X, {}, "1 or 2 channels"),
        ("out.mp3", X[:0, :1], {}, "cannot be empty"),
    ],
)
def test_refusals_leave_nothing(tmp_path, name, x, params, cause):
    with pytest.raises(Error, match=f"{name}: .*{cause}"):
        write(tmp_path / name, x, **params)
    assert not list(tmp_path.iterdir())
