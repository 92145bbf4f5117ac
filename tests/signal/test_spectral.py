"""stft, istft, periodogram, welch, csd, coherence and the spectrogram's modes, against SciPy."""

from ctypes import byref

import numpy as np
import pytest

from array_binding import pool, scatter
from binding import DTYPES, Context, Error, Format, Op
from reference import in_double, noise, relative_rms, tolerance
from spectral_binding import estimate, params, scipy_estimate
from transform_binding import check

RATE = 250
SIGNALS = {"welch": 1, "csd": 2, "coherence": 2, "stft": 1, "periodogram": 1, "spectrogram": 1}
RAMP = np.linspace(1, 2, 50)
WINDOWS = [
    {},
    {"nperseg": 1024, "hop": 512},
    {"nperseg": 512, "hop": 101, "detrend": "linear"},
    {"nperseg": 101, "hop": 7, "window": "hamming", "detrend": "none"},
    {"nperseg": 200, "hop": 333, "nfft": 256, "detrend": "constant"},
    {"nperseg": 50, "hop": 50, "nfft": 77, "window": RAMP},
]


def compare(context, name, *inputs, **fields):
    """Checks the result and its axes, with the inputs in a random layout."""
    rng = np.random.default_rng([len(fields), *inputs[0].shape])
    *axes, actual = estimate(name, *(scatter(rng, context, x) for x in inputs), rate=RATE, axes=True, **fields)
    *expected_axes, expected = scipy_estimate(name, *inputs, rate=RATE, **fields)
    check(actual, expected, max(inputs, key=lambda x: x.real.itemsize * (x.dtype.kind != "i")))
    if name == "istft":  # SciPy's times count the first axis, whichever it is
        expected_axes = [np.arange(axes[0].shape[0]) / RATE]
        assert axes[0].shape[0] in actual.shape
    for ours, theirs in zip(axes, expected_axes, strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs, rtol=1e-13, atol=1e-13)


def assert_rounded_to_float(actual, expected):
    """Each channel to its own level, and to the spacing of denormal numbers."""
    assert actual.real.dtype == np.float32
    limit = 1e-4 * np.abs(expected).reshape(len(expected), -1).max(1) + 2.0**-148
    assert (np.abs(actual - expected).reshape(len(expected), -1).max(1) <= limit).all()


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(("amplitudes", "rate"), [([1e20, 1], 4000), ([1e-21], 1), ([1e-21, 1, 0], 0.01)])
@pytest.mark.parametrize("nperseg", [256, 300])
def test_powers_near_the_limits_of_float32(context, amplitudes, rate, nperseg, dtype):
    x, y = (noise((len(amplitudes), 100_000), dtype, seed) * np.float32(amplitudes)[:, None] for seed in (0, 1))
    windows = {"nperseg": nperseg, "hop": 128}
    for name, inputs, fields in (
        ("welch", [x], windows),
        ("welch", [x], windows | {"average": "median"}),
        ("csd", [x, x + y], windows),
        ("csd", [x, x + y], windows | {"average": "median"}),
        ("coherence", [x[:1], x[:1] + y[:1]], windows),
        ("periodogram", [x], {}),
        ("spectrogram", [x], windows),
    ):
        actual = estimate(name, *map(context.array, inputs), rate=rate, **fields).numpy()
        assert_rounded_to_float(actual, scipy_estimate(name, *inputs, rate=rate, **fields)[-1])


def test_a_mean_that_fits_though_its_windows_do_not(context):
    x = noise((1, 100_000), "float32") * np.float32(1e19)
    assert_rounded_to_float(estimate("welch", context.array(x)).numpy(), scipy_estimate("welch", x)[-1])


def test_a_stream_may_change_its_level(context):
    levels = np.repeat(np.float32([1e-21, 1e19, 1, 1e-21]), 256 * 50)
    x = (noise(levels.size, "float32") * levels)[:, None]
    means = Op(context, "welch", Format(), nperseg=256, hop=256, windows=50).stream(x, [256 * 50])
    assert_rounded_to_float(means[:, 0], scipy_estimate("welch", x.reshape(4, -1), nperseg=256, hop=256)[-1])


def signals(name, shape, dtype):
    return [noise(shape, dtype, seed) for seed in range(SIGNALS[name])]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["welch", "csd", "coherence", "stft"])
def test_windows(context, name, dtype):
    for fields in WINDOWS:
        compare(context, name, *signals(name, (2, 5000), dtype), **fields)


@pytest.mark.parametrize("nperseg", [256, 512, 1024, 2048, 4096])
@pytest.mark.parametrize("detrend", ["none", "constant"])
@pytest.mark.parametrize("length", ["short", "long"])
def test_welch_of_adjacent_floats(context, length, nperseg, detrend):
    for shape in [(nperseg,), (3, 40_000)] if length == "short" else [(1 << (22 if context.device == "gpu" else 18),)]:
        x, fields = noise(shape, "float32"), {"nperseg": nperseg, "detrend": detrend}
        check(estimate("welch", context.array(x), **fields), scipy_estimate("welch", x, **fields)[1], x)


@pytest.mark.parametrize("nperseg", [256, 512, 1024, 2048, 4096])
def test_welch_of_interleaved_integers(context, nperseg):
    x, fields = noise((20_000, 2), "int16"), {"nperseg": nperseg, "axis": 0}
    check(estimate("welch", context.array(x), **fields), scipy_estimate("welch", x, **fields)[1], x)


@pytest.mark.parametrize("name", ["welch", "csd"])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("average", ["mean", "median"])
def test_averages_sides_and_scalings(context, name, dtype, average):
    for onesided, scaling, nperseg in ((False, "density", 64), (False, "spectrum", 63), (True, "spectrum", 100)):
        fields = {"average": average, "onesided": onesided, "scaling": scaling, "nperseg": nperseg}
        compare(context, name, *signals(name, (3, 1000), dtype), **fields)


@pytest.mark.parametrize("average", ["mean", "median"])
def test_full_scale_is_the_amplitude_squared(context, average):
    x = context.array(0.5 * np.sin(2 * np.pi * np.arange(256) / 8))
    for name, inputs in (("welch", [x]), ("csd", [x, x])):
        assert estimate(name, *inputs, scaling="fullscale", average=average).numpy()[32] == pytest.approx(0.25)
    assert estimate("periodogram", x, scaling="fullscale").numpy()[32] == pytest.approx(0.25)


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize("axis", [0, 1, -1, -3])
def test_any_axis(context, name, axis):
    fields = {} if name == "periodogram" else {"nperseg": 8, "hop": 3}
    compare(context, name, *signals(name, (21, 30, 25), "float32"), axis=axis, **fields)


@pytest.mark.parametrize("name", ["csd", "coherence"])
def test_two_signals_that_differ(context, name):
    compare(context, name, noise((3, 1, 900), "float32"), noise((2, 900), "float32", 1))
    for x, y in ((noise(700, "float32"), noise(900, "float32", 1)), (noise(900, "int32"), noise(800, "float64", 1))):
        expected = scipy_estimate(name, *(np.pad(z, (0, 900 - len(z))) for z in (x, y)))[1]
        check(estimate(name, *map(context.array, (x, y))), expected, y)


@pytest.mark.parametrize("name", ["csd", "coherence"])
def test_cross_spectra_over_many_slices(context, name):
    x, y = signals(name, 700_000, "float32")
    fields = {"nperseg": 64, "hop": 48, "nfft": 4096} if context.device == "gpu" else {}
    compare(context, name, x[:300_000], (x + y)[:300_000], **fields)


@pytest.mark.parametrize("name", ["welch", "csd"])
def test_memory_does_not_grow(device, name):
    def working_bytes(length):
        context = Context(device)
        x = context.array(np.zeros(length, "int16"))
        estimate(name, *[x] * SIGNALS[name])
        return pool(context).peak - x.nbytes

    length = 1 << (24 if device == "gpu" else 19)
    assert working_bytes(4 * length) <= 1.1 * working_bytes(length)


@pytest.mark.parametrize("name", ["welch", "periodogram"])
def test_a_small_signal_on_a_large_offset(context, name):
    x = noise(8192, "float32") + np.float32(1e5)
    check(estimate(name, context.array(x)), scipy_estimate(name, x)[1], x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_periodogram(context, dtype):
    for fields in (
        {},
        {"nfft": 37, "detrend": "linear"},
        {"nfft": 128, "window": "hann", "scaling": "spectrum"},
        {"window": RAMP, "detrend": "none", "onesided": False},
        {"window": "flattop"},
        {"window": "flattop", "nfft": 7},
        {"window": "bartlett"},
        {"nfft": 51, "onesided": False},
    ):
        compare(context, "periodogram", noise((3, 50), dtype), **fields)


@pytest.mark.parametrize("boundary", ["none", "zeros", "constant", "even", "odd"])
@pytest.mark.parametrize("padded", [False, True])
def test_stft_edges(context, boundary, padded):
    for dtype, nperseg, hop, onesided in (
        ("int16", 16, 5, True),
        ("float64", 15, 8, False),
        ("complex64", 4, 11, True),
    ):
        for length in (40, 41, 47):
            fields = {"boundary": boundary, "padded": padded, "nperseg": nperseg, "hop": hop, "onesided": onesided}
            compare(context, "stft", noise((length, 2), dtype), axis=0, scaling="density", **fields)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_istft(context, dtype):
    for fields in (
        {},
        {"nperseg": 65, "hop": 20, "scaling": "density"},
        {"nperseg": 50, "hop": 7, "window": RAMP, "boundary": False},
        {"nperseg": 30, "hop": 30, "nfft": 33, "window": "boxcar", "onesided": False},
        {"time_axis": 0, "freq_axis": 1},
        {"time_axis": 1, "freq_axis": 2},
        {"time_axis": 2, "freq_axis": 0},
    ):
        compare(context, "istft", noise((5, 33, 12), dtype), **fields)


def test_istft_undoes_stft(context):
    x, fields = noise((2, 3000), "float32"), {"nperseg": 400, "hop": 160}
    back = estimate("istft", estimate("stft", context.array(x), **fields), **fields)
    check(back[:, :3000], in_double(x), x)


def test_istft_where_no_window_covers(context):
    compare(context, "istft", noise((9, 4), "complex128"), nperseg=16, hop=16, boundary=False)


@pytest.mark.parametrize("mode", ["psd", "complex", "magnitude"])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_spectrogram_modes(context, mode, dtype):
    for fields in WINDOWS[1:]:
        for onesided in (True, False):
            compare(context, "spectrogram", noise((3000, 2), dtype), axis=0, mode=mode, onesided=onesided, **fields)


@pytest.mark.parametrize("mode", ["angle", "phase"])
def test_spectrogram_angles(context, mode):
    compare(context, "spectrogram", noise((500, 2), "complex128"), axis=0, mode=mode, nperseg=64, hop=56)
    positive = noise(500, "float64") + 9 + 9 * (-1) ** np.arange(500)  # no real bin lies on the cut at ±π
    compare(context, "spectrogram", positive, mode=mode, nperseg=64, hop=56, window="boxcar", onesided=False)


def test_two_sided_decibels(context):
    x, fields = noise(2000, "float64"), {"nperseg": 256, "hop": 64, "onesided": False}
    expected = 10 * np.log10(scipy_estimate("spectrogram", x, **fields)[2])
    check(estimate("spectrogram", context.array(x), units="db", **fields), expected, x)


@pytest.mark.parametrize("name", ["welch", "csd", "stft", "periodogram"])
@pytest.mark.parametrize("length", [1, 2, 3, 100])
def test_a_window_shrinks_to_a_short_signal(context, name, length):
    compare(context, name, *signals(name, (2, length), "float64"), detrend="none")


@pytest.mark.parametrize("name", ["welch", "csd", "coherence", "stft", "periodogram"])
def test_empty(context, name):
    def shapes(shape):
        return [a.shape for a in estimate(name, *[context.empty(shape, "float32")] * SIGNALS[name], axes=True)]

    assert shapes((3, 0)) == ([(0,), (0,), (3, 0, 0)] if name == "stft" else [(0,), (3, 0)])
    assert shapes((0, 256)) == ([(129,), (3,), (0, 129, 3)] if name == "stft" else [(129,), (0, 129)])


def test_empty_spectra(context):
    for shape, expected in (((0, 0), (0,)), ((9, 0), (0,)), ((9, 1), (0,)), ((0, 9, 3), (0, 16))):
        assert estimate("istft", context.empty(shape, "complex64"), axes=True)[1].shape == expected
    assert estimate("spectrogram", context.empty((5,), "float32"), mode="phase", onesided=False).shape == (1024, 0)


@pytest.mark.parametrize("fields", [{}, {"average": "median"}, {"nperseg": 100}])
def test_nan_stays_in_its_channel(context, fields):
    x = noise((2, 4000), "float32")
    x[0, 700] = np.nan
    power = estimate("welch", context.array(x), **fields).numpy()
    assert np.isnan(power[0]).all() and np.isfinite(power[1]).all()


@pytest.mark.parametrize(
    ("name", "fields", "word"),
    [
        ("welch", {"nperseg": 0}, "nperseg"),
        ("welch", {"hop": 0}, "hop"),
        ("welch", {"nfft": 8}, "nfft"),
        ("welch", {"window": "hannn"}, "hannn"),
        ("welch", {"window": None}, "window"),
        ("welch", {"window": RAMP, "nperseg": 50}, "window_values"),
        ("welch", {"window": np.zeros(8), "nperseg": 8}, "window_values"),
        ("welch", {"window": np.full(8, np.nan), "nperseg": 8}, "window_values"),
        ("welch", {"axis": 2}, "axis"),
        ("welch", {"rate": 0}, "rate"),
        ("welch", {"windows": 2}, "windows"),
        ("csd", {"average": 2}, "average"),
        ("csd", {"scaling": 3}, "scaling"),
        ("coherence", {"average": "median"}, "average"),
        *(("stft", {"boundary": boundary}, "boundary") for boundary in ("symmetric", "wrap", 7)),
        ("stft", {"scaling": "fullscale"}, "scaling"),
        ("stft", {"nperseg": -3, "boundary": "odd"}, "nperseg"),
        ("stft", {"rate": np.nan}, "rate"),
        ("istft", {"hop": 99}, "hop"),
        ("istft", {"nperseg": 99}, "nperseg"),
        ("istft", {"time_axis": 0}, "time_axis"),
        ("istft", {"window": RAMP}, "nperseg"),
        ("periodogram", {"nfft": 0}, "nfft"),
        ("periodogram", {"detrend": 3}, "detrend"),
        ("spectrogram", {"mode": 5}, "mode"),
        ("spectrogram", {"mode": "angle", "units": "db"}, "mode"),
        ("spectrogram", {"window": RAMP}, "nperseg"),
    ],
)
def test_bad_arguments(context, name, fields, word):
    x = context.array(noise((9, 40), "float32"))
    used = pool(context).used
    with pytest.raises(Error, match=f"^{name}: .*{word}") as caught:
        estimate(name, *[x] * SIGNALS.get(name, 1), **fields)
    assert caught.value.status == "invalid" and pool(context).used <= used


def test_signals_that_do_not_broadcast(context):
    with pytest.raises(Error, match="broadcast"):
        estimate("csd", context.empty((2, 9), "float32"), context.empty((3, 9), "float32"))


@pytest.mark.parametrize(
    ("name", "fields"),
    [("welch", {"average": "median"}), ("spectrogram", {"mode": "angle"})]
    + [(name, {"onesided": False}) for name in ("welch", "stft", "spectrogram")],
)
def test_what_a_stream_cannot_do(context, name, fields):
    with pytest.raises(Error, match="in a stream"):
        Op.__new__(Op).create(context, f"{name}_create", Format(), byref(params(name, **fields)))


def stream(context, name, x, layout, **options):
    """The output for random blocks, as (channels, bins, spectra). The operator has been used and reset."""
    op = Op(context, name, Format(dtype=x.dtype.name, layout=layout, channels=len(x), rate=RATE), **options)
    samples, sizes = x if layout == "planar" else x.T, np.random.default_rng(x.itemsize).integers(2, 900, 5)
    op.stream(samples, [1234])
    op.reset()
    return op.stream(samples, [0, 1, *sizes.tolist()]).transpose(1, 2, 0)


@pytest.mark.parametrize("layout", ["interleaved", "planar"])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
@pytest.mark.parametrize(("nperseg", "hop"), [(256, 128), (101, 7), (16, 50)])
def test_streams(context, layout, dtype, nperseg, hop):
    x, fields = noise((2, 4001), dtype), {"nperseg": nperseg, "hop": hop}
    power = scipy_estimate("spectrogram", x, rate=RATE, detrend="constant", **fields)[2]
    means = np.stack([power[..., i : i + 4].mean(-1) for i in range(0, power.shape[-1], 4)], -1)
    for actual, expected in (
        (stream(context, "welch", x, layout, **fields), power.mean(-1, keepdims=True)),
        (stream(context, "welch", x, layout, windows=4, **fields), means),
        (stream(context, "stft", x, layout, **fields), scipy_estimate("stft", x, **fields)[2]),
    ):
        assert relative_rms(actual, expected) <= tolerance(actual.dtype)


def test_a_stream_shorter_than_a_window(context):
    x = noise((1, 10), "float32")
    with pytest.raises(Error, match="after 10 frames, before a whole window of 256"):
        stream(context, "welch", x, "planar")
    assert stream(context, "welch", x, "planar", windows=4).shape == (1, 129, 0)
    assert stream(context, "welch", x[:, :0], "planar").shape == (1, 129, 0)
    assert stream(context, "stft", x, "planar", boundary="none").shape == (1, 129, 1)
    assert stream(context, "stft", x[:, :0], "planar").shape == (1, 129, 0)
