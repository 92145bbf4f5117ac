"""Spectra at the sizes that a GPU makes in one kernel, whose prime factors are at most 7, against SciPy."""

import numpy as np
import pytest

import binding
from binding import DTYPES, Format, Op
from mel_binding import mel_formula, melspectrogram
from reference import noise, relative_rms, tolerance
from spectral_binding import SMOOTH_SIZES, estimate, scipy_estimate
from transform_binding import check

RADICES = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16, 18, 20]
CALLS = [("spectrogram", {}), ("spectrogram", {"mode": "magnitude"}), ("stft", {}), ("welch", {}), ("csd", {})]


def compare(context, name, x, **fields):
    inputs = [x, np.roll(x, 3)] if name == "csd" else [x]
    check(estimate(name, *map(context.array, inputs), **fields), scipy_estimate(name, *inputs, **fields)[-1], x)


@pytest.mark.parametrize("dtype", ["complex64", "float64"])
@pytest.mark.parametrize("radix", RADICES)
def test_each_radix_in_the_first_pass_and_a_later_one(context, radix, dtype):
    for points in (radix, 20 * radix):
        nperseg = points if dtype == "complex64" else 2 * points
        compare(context, "stft", noise(5 * nperseg, dtype), nperseg=nperseg, detrend="constant")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("nperseg", [2205, 4802, 10000, 15435, 15625, 16384])
def test_the_most_passes_and_the_largest_sizes(context, nperseg, dtype):
    for name in ("stft", "welch"):
        compare(context, name, noise(3 * nperseg, dtype), nperseg=nperseg)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("seed", range(20))
def test_drawn_shapes(context, seed, dtype):
    rng = np.random.default_rng([seed, *dtype.encode()])
    nfft = int(rng.choice(SMOOTH_SIZES[: None if seed % 2 else 80]))
    nperseg = int(rng.choice([nfft, rng.integers(8, nfft)]))
    hop, channels, axis = int(rng.integers(1, nperseg + 1)), rng.choice([1, 2, 3, 19]), int(rng.integers(2))
    length = nperseg + hop * rng.integers(2, max(4, 30_000 // (nfft * channels))) + rng.integers(hop)
    x = noise((channels, length) if axis else (length, channels), dtype, seed)
    name, fields = CALLS[seed % len(CALLS)]
    detrend = str(rng.choice(["none", "constant", "linear"]))
    compare(context, name, x, nperseg=nperseg, nfft=nfft, hop=hop, axis=axis, detrend=detrend, **fields)


@pytest.mark.parametrize(("nperseg", "channels"), [(20, 1), (1000, 1), (1000, 40), (6000, 1)])
def test_welch_sums_long_runs_of_windows(context, nperseg, channels):
    windows = 50 if context.device == "cpu" else 12_000_000 // nperseg // channels
    x = noise((nperseg + 7 * windows, channels), "float32")
    fields = {"nperseg": nperseg, "hop": 7, "axis": 0, "detrend": "constant"}
    expected = scipy_estimate("spectrogram", x, **fields)[2].mean(-1)  # SciPy's welch takes one window at a time
    check(estimate("welch", context.array(x), **fields), expected, x)


@pytest.mark.parametrize("nperseg", [63, 1000])
@pytest.mark.parametrize(
    ("dtype", "offset"), [("float32", 1e5), ("complex64", 1e5 - 3e4j), ("int16", 3e4), ("int32", -2e9)]
)
def test_a_small_signal_on_a_large_offset(context, dtype, offset, nperseg):
    x = (5 * noise(4000, "float64") + offset).astype(dtype)
    compare(context, "spectrogram", x, nperseg=nperseg, hop=50, detrend="constant")


@pytest.mark.parametrize("nperseg", [63, 1000])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_a_small_signal_on_a_steep_line(context, dtype, nperseg):
    x = (5 * noise(4000, "float64") + 1000.3 * np.arange(-2000, 2000)).astype(dtype)
    compare(context, "spectrogram", x, nperseg=nperseg, hop=50, detrend="linear")


@pytest.mark.parametrize("nperseg", [100, 101])
@pytest.mark.parametrize(("dtype", "level"), [("float32", 1e25), ("float32", 1e-25), ("float64", 1e200)])
def test_magnitudes_whose_squares_are_out_of_range(context, dtype, level, nperseg):
    x, fields = noise(1000, dtype), {"nperseg": nperseg, "hop": 50, "mode": "magnitude"}
    actual = estimate("spectrogram", context.array(x * level), **fields).numpy()
    assert relative_rms(actual / level, scipy_estimate("spectrogram", x, **fields)[2]) <= tolerance(dtype)


def test_a_negative_real_bin_has_an_angle_of_pi(context):
    x = (noise(500, "float32") - 9 - 9 * (-1) ** np.arange(500)).astype("float32")
    angles = estimate("spectrogram", context.array(x), nperseg=100, hop=50, window="boxcar", mode="angle").numpy()
    np.testing.assert_allclose(angles[[0, -1]], np.pi, rtol=1e-6)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_blocks_that_are_aligned_only_for_one_part(context, dtype):
    x = noise(600, dtype)
    expected = scipy_estimate("stft", x, nperseg=60, boundary="none")[2].T
    op = Op(context, "stft", Format(dtype=dtype), nperseg=60, boundary="none")
    parts = context.array(np.r_[0, x.view(x.real.dtype)].astype(x.real.dtype))
    out = context.array(np.zeros(1 + 2 * 60 * op.max_output(len(x)), x.real.dtype))
    source, target = binding.block(parts[1:], op.input), binding.block(out[1:], op.input)
    source.frames, target.capacity = len(x), op.max_output(len(x))
    op.process(source, target)
    actual = out.numpy()[1:].copy().view(dtype).reshape(-1, 60)[: target.frames]
    assert relative_rms(actual, expected) <= tolerance(dtype)


@pytest.mark.parametrize(("dtype", "axis"), [("float32", 1), ("int16", 0)])
@pytest.mark.parametrize(("nfft", "n_mels"), [(30, 3), (441, 33), (800, 80), (1102, 40), (4096, 229), (16384, 1)])
def test_mel_bands(context, nfft, n_mels, dtype, axis):
    x, fields = noise((3, 3 * nfft), dtype), {"nfft": nfft, "hop": nfft // 3, "n_mels": n_mels}
    actual = melspectrogram(context.array(x if axis else x.T.copy()), 16000, axis=axis, **fields)
    check(actual, np.moveaxis(mel_formula(x, 16000, **fields), 1, axis), x)
