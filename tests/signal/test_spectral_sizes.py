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
    inputs = [x, np.roll(x, 3)] if name in ("csd", "coherence") else [x]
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


@pytest.mark.parametrize("name", ["csd", "coherence"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int16"])
@pytest.mark.parametrize(("shape", "axis"), [((40_001,), 0), ((3, 20_001), 1), ((20_000, 2), 0), ((20_000, 19), 0)])
def test_cross_spectra_of_signals_with_one_layout(context, shape, axis, dtype, name):
    for nperseg, detrend in ((16, "none"), (63, "linear"), (250, "constant"), (6000, "none")):
        compare(context, name, noise(shape, dtype), nperseg=nperseg, hop=nperseg // 2, axis=axis, detrend=detrend)


@pytest.mark.parametrize("name", ["spectrogram", "stft", "welch", "coherence"])
@pytest.mark.parametrize(("dtype", "nperseg"), [("int16", 3125), ("complex64", 6000), ("float32", 5002)])
def test_long_windows_of_many_interleaved_channels(context, dtype, nperseg, name):
    """On a GPU, more than one slice of them."""
    size = (70 << 20 if context.device == "gpu" else 1 << 20) // np.dtype(dtype).itemsize
    x = noise((size // 4 // nperseg, 4 * nperseg + 1), dtype).T.copy()
    inputs, fields = (
        [x, np.roll(x, 3, 0)][: 1 + (name == "coherence")],
        {"nperseg": nperseg, "hop": nperseg // 2, "axis": 0},
    )
    actual = estimate(name, *map(context.array, inputs), **fields)[:, -3:]
    check(actual, scipy_estimate(name, *(z[:, -3:] for z in inputs), **fields)[-1], x)


def test_cross_spectra_sum_several_runs_of_windows(context):
    x = noise((4000 if context.device == "gpu" else 4, 512 + 70), "float32")
    actual = estimate("coherence", context.array(x), context.array(x[::-1].copy()), nperseg=512, hop=1)
    check(actual[:4], scipy_estimate("coherence", x[:4], x[:-5:-1], nperseg=512, hop=1)[1], x)


@pytest.mark.parametrize("nperseg", [100, 75])
def test_coherence_of_levels_whose_powers_are_out_of_range(context, nperseg):
    levels = np.float32([[1e25, 1e-28, 1, 1e25, 1e-18], [1e25, 1e-28, 1, 1e-28, 1e-18]])[..., None]
    x = noise((5, 3000), "float32")
    pair = np.array([x, x + noise(x.shape, "float32", 1)]) * levels
    pair[..., :1000] = 0
    actual = estimate("coherence", *map(context.array, pair), nperseg=nperseg).numpy()
    np.testing.assert_allclose(actual, scipy_estimate("coherence", *pair, nperseg=nperseg)[1], atol=1e-5)


@pytest.mark.parametrize("detrend", ["none", "constant", "linear"])
@pytest.mark.parametrize(
    ("dtype", "nfft"), [("float32", 7203), ("int16", 14406), ("int32", 7203), ("complex64", 13720), ("float64", 13122)]
)
def test_sizes_with_more_columns_than_a_block_has_threads(context, dtype, nfft, detrend):
    x = noise((4 * nfft, 2), dtype)
    for name, nperseg in (("stft", nfft), ("welch", nfft - 101), ("csd", nfft), ("coherence", nfft - 100)):
        compare(context, name, x, nperseg=nperseg, nfft=nfft, axis=0, detrend=detrend)


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int16"])
@pytest.mark.parametrize("detrend", ["none", "constant", "linear"])
@pytest.mark.parametrize(("nperseg", "nfft"), [(34, 34), (4097, 4097), (30_000, 65536)])
def test_sizes_that_no_one_kernel_takes(context, nperseg, nfft, detrend, dtype):
    x = noise((nperseg + 3000, 3), dtype)
    for name in ("stft", "spectrogram"):
        compare(context, name, x, nperseg=nperseg, nfft=nfft, hop=nperseg // 30, axis=0, detrend=detrend)


@pytest.mark.parametrize("nperseg", [63, 1000, 7203])
@pytest.mark.parametrize(
    ("dtype", "offset"), [("float32", 1e5), ("complex64", 1e5 - 3e4j), ("int16", 3e4), ("int32", -2e9)]
)
def test_a_small_signal_on_a_large_offset(context, dtype, offset, nperseg):
    x = (5 * noise(8000, "float64") + offset).astype(dtype)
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


@pytest.mark.parametrize(("dtype", "axis"), [("float32", 1), ("int16", 0), ("float64", 1)])
@pytest.mark.parametrize(
    ("nfft", "n_mels"), [(30, 3), (441, 33), (800, 80), (1102, 40), (4096, 229), (7203, 64), (16384, 1)]
)
def test_mel_bands(context, nfft, n_mels, dtype, axis):
    x, fields = noise((3, 3 * nfft), dtype), {"nfft": nfft, "hop": nfft // 3, "n_mels": n_mels}
    actual = melspectrogram(context.array(x if axis else x.T.copy()), 16000, axis=axis, **fields)
    check(actual, np.moveaxis(mel_formula(x, 16000, **fields), 1, axis), x)
