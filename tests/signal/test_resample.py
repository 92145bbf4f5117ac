"""Resampling, against SciPy and against tones whose true values are known."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy
from scipy import signal

from array_binding import pool
from binding import DTYPES, Context, Error, Format
from filter_binding import Filter, apply, format_of, resample_rate
from reference import assert_filtered, in_double, noise

OLD_SCIPY = np.lib.NumpyVersion(scipy.__version__) < "1.16.0"
RATIOS = [(160, 147), (147, 160), (1, 3), (2, 1), (400, 1333), (1, 200), (37, 1), (6, 4), (5, 5)]
RATES = [(48000, 16000), (44100, 48000), (96000, 44102), (8000, 44100), (1000, 1000 * math.pi), (44100, 250)]
RATES += [(48000, 44102), (44100, 48001)]
STAGED = [(33, 1), (1000, 7.7), (30000, 1), (1000, math.pi)]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("layout", "channels"), [("planar", 2), ("interleaved", 2), ("interleaved", 11)])
@pytest.mark.parametrize(("up", "down"), RATIOS)
def test_resample_poly_streams(context, up, down, layout, channels, dtype):
    axis = int(layout == "planar")
    x = np.moveaxis(noise((min(60000, 100000 * down // up) // channels * 2, channels), dtype), 0, axis)
    op = Filter(context, "resample_poly", format_of(x, layout), up=up, down=down)
    y = op.stream(x, [x.shape[axis] // 3, 1, 0, 17, x.shape[axis] // 2])
    assert_filtered(y, signal.resample_poly(in_double(x), up, down, axis), x)


@pytest.mark.parametrize(("up", "down"), [(160, 147), (147, 160), (2, 1), (37, 1), (441, 160), (8, 9), (2047, 2000)])
@pytest.mark.parametrize("channels", [1, 3])
def test_long_blocks_of_floats(context, up, down, channels):
    """These have a kernel of their own, which aligns its accesses; odd sizes give each channel another alignment."""
    size = 1_500_000 * down // up // channels | 1
    x = noise((channels, 2 * size + 12), "float32")
    y = Filter(context, "resample_poly", format_of(x, "planar"), up=up, down=down).stream(x, [size, 5, size + 2])
    expected = signal.resample_poly(in_double(x), up, down, 1)
    assert_filtered(y, expected, x)
    assert np.abs(y - expected).max() < 1e-5 * np.abs(x).max()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "axis"), [((20000,), 0), ((9000, 3), 0), ((2, 500, 3), 1), ((1,), 0), ((40, 2), 1)])
def test_resample_poly_of_arrays(context, shape, axis, dtype):
    x = noise(shape, dtype)
    y = apply("resample_poly", context.array(x), up=3, down=2, axis=axis).numpy()
    assert_filtered(y, signal.resample_poly(in_double(x), 3, 2, axis), x)


@pytest.mark.parametrize(("ours", "theirs"), [("edge", "edge"), ("even", "reflect")])
@pytest.mark.parametrize("frames", [2, 9, 25, 26, 1000])
@pytest.mark.parametrize("sizes", [[1], [1000]])
def test_padding(context, ours, theirs, frames, sizes):
    x = noise((frames, 2), "float32") + 3
    y = Filter(context, "resample_poly", format_of(x, "interleaved"), up=2, down=5, padtype=ours).stream(x, sizes)
    assert_filtered(y, signal.resample_poly(in_double(x), 2, 5, padtype=theirs), x)


@pytest.mark.parametrize(("ours", "theirs"), [("zero", "constant"), ("edge", "edge"), ("even", "reflect")])
@pytest.mark.parametrize(("frames", "dtype"), [(21, "float32"), (211, "int16")])
def test_padding_of_many_short_signals(context, ours, theirs, frames, dtype):
    x = noise(((500_000 if context.device == "gpu" else 5000) // frames, frames), dtype)
    y = apply("resample_poly", context.array(x), up=4, down=15, padtype=ours).numpy()
    assert_filtered(y, signal.resample_poly(in_double(x), 4, 15, 1, padtype=theirs), x)


@pytest.mark.parametrize("count", [1, 10, 51])
def test_resample_poly_with_given_taps_or_window(context, count):
    x, h = noise(500, "float64"), signal.firwin(count, 0.2)
    y = apply("resample_poly", context.array(x), up=4, down=3, taps=h).numpy()
    assert_filtered(y, signal.resample_poly(x, 4, 3, window=h), x)
    y = apply("resample_poly", context.array(x), up=count, down=3, window="hann").numpy()
    assert_filtered(y, signal.resample_poly(x, count, 3, window="hann"), x)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("up", "down"), [(1, 1), (3, 1), (1, 4), (7, 5), (4, 6), (50, 49)])
@pytest.mark.parametrize("count", [1, 3, 64])
def test_upfirdn(context, count, up, down, dtype):
    x, h = noise((2, 5001), dtype), noise(count, "float64") / count**0.5
    expected = signal.upfirdn(h, in_double(x), up, down)
    assert_filtered(apply("upfirdn", context.array(x), taps=h, up=up, down=down).numpy(), expected, x)
    op = Filter(context, "upfirdn", format_of(x, "planar"), taps=h, up=up, down=down)
    assert_filtered(op.stream(x, [1, 2, 3000, 5]), expected, x)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("fir", [False, True])
@pytest.mark.parametrize("zero_phase", [False, True])
@pytest.mark.parametrize(("factor", "order"), [(2, None), (13, None), (4, 5)])
def test_decimate(context, factor, order, fir, zero_phase, dtype):
    x = noise((5003, 2), dtype)
    fields = {"factor": factor, "order": order or -1, "fir": fir, "zero_phase": zero_phase}
    expected = signal.decimate(in_double(x), factor, order, "fir" if fir else "iir", 0, zero_phase)
    assert_filtered(apply("decimate", context.array(x), axis=0, **fields).numpy(), expected, x)
    if fir or not zero_phase:
        assert_filtered(Filter(context, "decimate", format_of(x, "interleaved"), **fields).stream(x, [99]), expected, x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128", "int16"])
@pytest.mark.parametrize(
    ("frames", "num"), [(100, 64), (64, 100), (101, 50), (50, 101), (99, 33), (8, 8), (1, 5), (6, 1), (6, 2)]
)
@pytest.mark.parametrize("window", [None, "hann"])
def test_resample_by_fft(context, frames, num, window, dtype):
    if OLD_SCIPY and "complex" in dtype and (num == 2 or (window and frames % 2)):
        pytest.skip("this SciPy drops the Nyquist bin of two frames, and centres an odd window one bin away")
    x = noise((2, frames, 3), dtype)
    y = apply("resample", context.array(x), num=num, window=window, axis=1).numpy()
    assert_filtered(y, signal.resample(in_double(x), num, axis=1, window=window), x)


def tones(hz, rate, frames):
    return np.exp(2j * np.pi * np.outer(hz, np.arange(frames) / rate))


def middle(y):
    return y[:, 2 * y.shape[1] // 5 : 3 * y.shape[1] // 5]


@pytest.mark.parametrize(("old", "new"), RATES + STAGED[:2])
def test_high_quality_keeps_the_passband_and_nothing_else(context, old, new):
    lower, frames = min(old, new) / 2, int(300 * max(1, old / new))
    passed = np.linspace(0, 0.9 * lower, 7)
    stopped = lower + (old / 2 - lower) * np.array([0, 0.001, 0.003, 0.01, 0.125, 0.9]) if new < old else np.empty(0)
    x = tones(np.r_[passed, stopped], old, frames).astype("complex64")
    y = resample_rate(context.array(x), old, rate=new).numpy()
    assert y.shape[1] == math.ceil(frames * Fraction(new) / Fraction(old))

    gains = middle(y[:7] / tones(passed, new, y.shape[1]))
    mean = gains.mean(1, keepdims=True)
    assert np.abs(mean - 1).max() <= 10 ** (0.01 / 20) - 1
    assert np.abs(gains - mean).std(1).max() <= 1e-6
    assert np.sqrt(np.mean(np.abs(middle(y[7:])) ** 2, 1)).max(initial=0) <= 1e-6


@pytest.mark.parametrize(("old", "new"), RATES + STAGED)
def test_high_quality_response(old, new):
    x = noise((1, 1), "float32")
    op = Filter(None, "resample_rate", format_of(x, "planar", old), rate=new)
    lower = min(old, new) / 2
    gain, delay = op.response(np.linspace(0, 0.9 * lower, 500))
    assert np.abs(20 * np.log10(np.abs(gain))).max() <= 0.01
    assert np.abs(delay).max() <= 1e-6 / old
    if new < old:
        assert np.abs(op.response(np.geomspace(lower, old / 2, 2000))[0]).max() <= 1e-6


@pytest.mark.parametrize("new", [1, 7.7, 300])
def test_stages_let_no_alias_through(new):
    """Aliases come from beside the multiples of each stage's rate, which is a whole fraction of the input's."""
    op = Filter(None, "resample_rate", Format(rate=30000), rate=new)
    rates = 30000 / np.outer([1, 8, 64, 512], np.arange(2, 9)).ravel()
    hz = (np.outer(rates, [1, 2, 3, 4]).reshape(-1, 1) + np.linspace(-new / 2, new / 2, 9)).ravel()
    assert np.abs(op.response(hz[(hz >= new / 2) & (hz <= 15000)])[0]).max() <= 1e-6


@pytest.mark.parametrize(("old", "new"), RATES + STAGED)
@pytest.mark.parametrize("frames", [1, 2, 50, 3000])
def test_high_quality_keeps_a_constant_to_its_ends(context, old, new, frames):
    y = resample_rate(context.array(np.full(frames, 0.7, "float32")), old, rate=new).numpy()
    np.testing.assert_allclose(y, np.full(math.ceil(frames * Fraction(new) / Fraction(old)), 0.7), rtol=2e-6)


@pytest.mark.parametrize("quality", ["high", "scipy"])
def test_an_awkward_ratio_a_sample_at_a_time(context, quality):
    x = np.zeros((700, 1), "float32")
    x[-1] = 1
    op = Filter(context, "resample_rate", format_of(x, "interleaved", 96000), rate=44102, quality=quality)
    y = op.stream(x, [1])
    assert len(y) == 322
    assert y.argmax() == 321
    assert y.max() > 0.4
    op.reset()
    np.testing.assert_allclose(y, op.stream(x, [700]), atol=1e-7)


def one_filter_of_the_mirrored(x, old, new, axis):
    half = -(-77 * max(old, new) // new) * new
    taps = signal.firwin(2 * half + 1, 0.9465 / max(old, new), window=("kaiser", 12.75))
    periods = -(-half // new // old) + 1
    padded = np.pad(in_double(x), [(periods * old,) * 2 if d == axis else (0, 0) for d in range(2)], "reflect")
    kept = periods * new + np.arange(-(-x.shape[axis] * new // old))
    return signal.resample_poly(padded, new, old, axis, taps).take(kept, axis)


@pytest.mark.parametrize(("old", "new"), [(4801, 4410), (4410, 4801), (4801, 1000), (4801, 2300), (441, 160)])
@pytest.mark.parametrize(("shape", "axis"), [((1, 9), 1), ((2, 20_000), 1), ((3001, 11), 0)])
def test_high_quality_is_one_filter_of_the_mirrored_signal(context, shape, axis, old, new):
    x = noise(shape, "float32")
    y = resample_rate(context.array(x), old, rate=new, axis=axis).numpy()
    assert_filtered(y, one_filter_of_the_mirrored(x, old, new, axis), x)


@pytest.mark.parametrize(
    ("old", "new", "dtype", "channels", "layout"),
    [
        (441, 160, "float32", 1, "planar"),
        (441, 160, "int16", 701, "planar"),
        (147, 160, "int16", 3, "interleaved"),
        (3, 2, "int32", 2, "interleaved"),
        (1, 2, "complex64", 5, "planar"),
        (24, 1, "float32", 37, "interleaved"),
        (2, 3, "float64", 1, "planar"),
        (320, 147, "complex128", 150, "interleaved"),
    ],
)
def test_high_quality_of_large_blocks(context, old, new, dtype, channels, layout):
    """A GPU does these on its tensor cores."""
    frames = (600_000 if context.device == "gpu" else 30_000) * old // max(old, new) // channels | 1
    axis = int(layout == "planar")
    x = np.ascontiguousarray(np.moveaxis(noise((frames, channels), dtype), 0, axis))
    expected = one_filter_of_the_mirrored(x, old, new, axis)
    op = Filter(context, "resample_rate", format_of(x, layout, old), rate=new)
    whole = resample_rate(context.array(x), old, rate=new, axis=axis).numpy()
    for y in whole, op.stream(x, [frames // 2, 3, frames]):
        assert np.abs(y - expected).max() <= (1e-7 if y.real.itemsize == 8 else 1e-6) * np.abs(expected).max()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("old", "new", "reach"), [(147, 160, 78), (4801, 4410, 92)])
def test_a_nan_reaches_only_as_far_as_the_filter(context, old, new, reach, dtype):
    """`reach` is in frames of the lower rate."""
    x = noise((64, 6000) if context.device == "gpu" else (2, 3000), dtype)
    expected, gaps = one_filter_of_the_mirrored(x, old, new, 1), np.array([3, 2000, x.shape[1] - 100])
    x[0, gaps] = np.nan, np.inf, np.nan
    y = resample_rate(context.array(x), old, rate=new).numpy()
    away = np.abs(np.arange(y.shape[1]) * old / new - gaps[:, None]).min(0) * min(new / old, 1)
    assert not np.isfinite(y[0, away < 70]).any()
    assert np.abs(y[0] - expected[0])[away > reach].max() <= 5e-6
    assert np.abs(y[1:] - expected[1:]).max() <= 5e-6


@pytest.mark.parametrize("level", [1e-30, 1e30])
def test_quiet_samples_keep_their_precision_beside_loud_ones(context, level):
    x = noise((1, 200_000), "float32") * np.float32(level)
    x[0, 1000::2000] *= 1e6
    y, expected = resample_rate(context.array(x), 2, rate=3).numpy(), one_filter_of_the_mirrored(x, 2, 3, 1)
    quiet = np.abs(np.arange(y.shape[1]) % 3000 - 1500) > 1.5 * 78
    assert np.abs(y - expected)[0, quiet].max() <= 5e-6 * level


@pytest.mark.parametrize(("dtype", "channels"), [("float32", 1), ("float64", 2), ("float32", 3), ("int16", 9)])
def test_a_long_signal_through_a_long_filter(context, dtype, channels):
    x, h = noise(((6_000_000 if context.device == "gpu" else 6000) // channels, channels), dtype), noise(500, "float64")
    x[len(x) // 2] = 0 if dtype == "int16" else np.nan
    y, expected = (
        apply("upfirdn", context.array(x), taps=h, up=5, down=7, axis=0).numpy(),
        signal.upfirdn(h, in_double(x), 5, 7, 0),
    )
    np.testing.assert_array_equal(np.isnan(y), np.isnan(expected))
    assert_filtered(np.nan_to_num(y), np.nan_to_num(expected), x)


def test_an_awkward_ratio_in_double(context):
    y = resample_rate(context.array(tones([1000, 19000], 96000, 4000)), 96000, rate=44102).numpy()
    gains = middle(y / tones([1000, 19000], 44102, y.shape[1]))
    assert np.abs(gains - 1).max() <= 10 ** (0.01 / 20) - 1
    assert gains.std(1).max() <= 1e-6


@pytest.mark.parametrize(
    ("old", "new"), [(33, 1), (1000, 3), (30000, 1.3), (48000, 48000 / math.pi**6), (48000, 44102), (1, math.pi)]
)
def test_stages_give_one_length_and_result_for_any_blocks(context, old, new):
    op = Filter(context, "resample_rate", Format(channels=2, rate=old), rate=new)
    for periods in (0.01, 1, 3, 9.99):
        for frames in (int(periods * old / new) + extra for extra in (0, 1) if periods * old / new + extra >= 1):
            x = noise((frames, 2), "float32")
            whole = resample_rate(context.array(x), old, rate=new, axis=0).numpy()
            assert len(whole) == math.ceil(frames * Fraction(new) / Fraction(old) - Fraction(1, 10**12))
            op.reset()
            np.testing.assert_allclose(op.stream(x, [frames // 7 + 1, 1, 0, 29]), whole, atol=1e-6)


def test_a_large_fall_of_many_channels_takes_little_memory(device):
    context, levels = Context(device), np.linspace(-1, 1, 384, dtype="float32")
    x = levels + np.sin(2 * np.pi * 50 * np.arange(30000) / 30000).astype("float32")[:, None] ** 2
    y = Filter(context, "resample_rate", format_of(x, "interleaved", 30000), rate=1).stream(x, [1000])
    np.testing.assert_allclose(y, [levels + 0.5], atol=0.02)
    assert pool(context).peak < 100 << 20


def test_a_fall_of_a_million_times(context):
    y = resample_rate(context.array(np.full(2_500_000, 0.7, "float32")), 1e6, rate=1).numpy()
    np.testing.assert_allclose(y, [0.7] * 3, rtol=2e-6)


def test_the_phase_holds_over_25_million_samples(context):
    x = np.sin(2 * np.pi / 100 * np.arange(25_000_000)).astype("float32")
    y = apply("resample_poly", context.array(x), up=400, down=1333)[-4000:].numpy()
    first = 1333 * 18740
    assert_filtered(y, signal.resample_poly(in_double(x[first:]), 400, 1333)[-4000:], y)


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("upfirdn", {"taps": [1], "up": 0}, "up and down are 0 and 1"),
        ("upfirdn", {}, "taps is NULL"),
        ("resample_poly", {"down": -2}, "up and down are 1 and -2"),
        ("resample_poly", {"up": 2**31 - 1, "down": 2}, "too long"),
        ("resample_poly", {"up": 2, "window": "nope"}, "nope"),
        ("resample_poly", {"up": 2, "padtype": "odd"}, "padtype"),
        ("decimate", {"factor": 0}, "factor is 0"),
        ("decimate", {"factor": 2, "order": 100}, "order"),
        ("resample", {"num": 0}, "0 frames from 100"),
    ],
)
def test_bad_arguments(context, name, fields, words):
    with pytest.raises(Error, match=words):
        apply(name, context.array(noise(100, "float32")), **fields)


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int16"])
@pytest.mark.parametrize(("shape", "axis"), [((2, 90001), 1), ((50001, 2), 0), ((50001, 3), 0), ((9001, 19), 0)])
@pytest.mark.parametrize(("down", "count"), [(1, 300), (2, 1), (3, 2), (3, 769), (3, 770), (5, 1400), (8, 161)])
def test_long_signals_by_small_factors(context, down, count, shape, axis, dtype):
    x, h = noise(shape, dtype), noise(count, "float64") / count**0.5
    y = apply("upfirdn", context.array(x), taps=h, down=down, axis=axis).numpy()
    assert_filtered(y, signal.upfirdn(h, in_double(x), 1, down, axis), x)
