"""FIR filters, convolution and correlation, against SciPy."""

import numpy as np
import pytest
from scipy import signal

from binding import DTYPES, Error
from filter_binding import MODES, Filter, convolve, format_of
from reference import assert_filtered, in_double, noise, relative_rms, tolerance

# From the direct method to transforms that take several passes.
LENGTHS = [1, 2, 16, 17, 31, 64, 65, 97, 385, 1281, 3330, 8191, 16385]


def taps(count, dtype="float64", *shape):
    return noise((count, *shape), dtype, count) / count**0.5


def causal(x, h):
    """Of (frames, channels)."""
    return signal.fftconvolve(in_double(x), h.reshape(len(h), -1), axes=0)[: len(x)]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("layout", "channels"), [("planar", 3), ("interleaved", 2), ("interleaved", 9)])
@pytest.mark.parametrize("count", LENGTHS)
def test_every_length_streams(context, count, layout, channels, dtype):
    x, h = noise((20011, channels), dtype), taps(count)
    given = x.T if layout == "planar" else x
    y = Filter(context, "fir", format_of(given, layout), taps=h).stream(given, [9000, 1, 0, 37, 4097])
    assert_filtered(y.T if layout == "planar" else y, causal(x, h), x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [1, 3, 64])
@pytest.mark.parametrize(
    ("count", "fields"), [(33, {}), (300, {}), (700, {"method": "direct"}), (300, {"partition": 50})]
)
def test_taps_for_each_channel(context, count, fields, channels, dtype):
    x, h = noise((3000, channels), dtype), taps(count, "float64", channels)
    op = Filter(context, "fir", format_of(x, "interleaved"), taps=h, tap_channels=channels, **fields)
    assert_filtered(op.stream(x, [1100, 49, 3]), causal(x, h), x)
    op.reset()
    assert_filtered(op.stream(x[:500], [500]), causal(x[:500], h), x)


@pytest.mark.parametrize("mode", MODES[:3])
@pytest.mark.parametrize("count", [1, 8, 9, 300])
@pytest.mark.parametrize("partition", [-1, 16])
def test_modes_stream(context, mode, count, partition):
    x, h = noise((1000, 1), "complex64"), taps(count, "complex128")
    fields = {"taps": h, "complex_taps": True, "mode": MODES.index(mode), "partition": partition}
    y = Filter(context, "fir", format_of(x, "interleaved"), **fields).stream(x, [7, 100])
    assert_filtered(y[:, 0], signal.convolve(in_double(x[:, 0]), h, mode), x)


def test_a_million_taps_stream(context):
    x = noise((1_500_000, 1), "float32")
    h = taps(1_000_000)
    y = Filter(context, "fir", format_of(x, "interleaved"), taps=h).stream(x, [400_000, 1000, 131_072])
    assert_filtered(y, causal(x, h), x)


@pytest.mark.parametrize("name", ["convolve", "correlate", "fftconvolve", "oaconvolve"])
@pytest.mark.parametrize("mode", MODES[:3])
@pytest.mark.parametrize(("frames", "count"), [(1000, 20), (20, 1001), (7, 7), (1, 1), (3000, 500), (1, 4)])
@pytest.mark.parametrize(
    "dtypes", [("float32", "float32"), ("float32", "complex64"), ("complex64", "float64"), ("complex128", "complex64")]
)
def test_arrays(context, name, mode, frames, count, dtypes):
    x, h = noise(frames, dtypes[0]), taps(count, dtypes[1])
    y = convolve(name, context.array(x), context.array(h), mode=mode).numpy()
    assert y.dtype == np.result_type(*dtypes)
    expected = (signal.correlate if name == "correlate" else signal.convolve)(in_double(x), in_double(h), mode)
    assert relative_rms(y, expected) <= tolerance(y.dtype)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("method", ["direct", "fft"])
def test_arrays_along_any_axis(context, axis, method):
    x = noise((30, 40, 50), "float32")
    own = noise((*x.shape[:axis], 11, *x.shape[axis + 1 :]), "float32", 1) / 3
    shared = own[tuple(slice(None) if d == axis else slice(1) for d in range(3))]
    for h, given in ((own, own), (shared, shared.ravel())):
        y = convolve("convolve", context.array(x), context.array(given), axis=axis, method=method).numpy()
        assert_filtered(y, signal.fftconvolve(in_double(x), in_double(h), axes=axis), x)


@pytest.mark.parametrize(
    ("dtype", "shape", "count"),
    [
        ("float32", (5_001, 1), 2_000),
        ("float32", (90_001, 1), 7_000),
        ("float32", (250_001, 1), 40_000),
        ("float32", (30_000, 8), 1_500),
        ("int16", (40_000, 11), 17_000),
        ("complex64", (420_000, 1), 60_000),
        ("float64", (5_000, 16), 200),
        ("float64", (16_000, 4), 6_000),
        ("complex128", (70_000, 3), 17_000),
    ],
)
def test_a_long_filter_on_a_longer_array(context, dtype, shape, count):
    x, h = noise(shape, dtype), taps(count).astype("float32")
    y = convolve("convolve", context.array(x), context.array(h), axis=0).numpy()
    assert_filtered(y, signal.fftconvolve(in_double(x), in_double(h)[:, None], axes=0), x)


@pytest.mark.parametrize(("dtype", "frames"), [("complex64", 650_000), ("complex128", 2_100_000)])
@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_two_long_signals(context, dtype, frames):
    """These take the longest rows, and two levels of columns, of the GPU's transforms."""
    x, h = noise(frames, dtype), noise(frames, dtype, 1) / frames**0.5
    y = convolve("correlate", context.array(x), context.array(h)).numpy()
    assert_filtered(y, signal.correlate(in_double(x), in_double(h), method="fft"), x)


@pytest.mark.parametrize("mode", MODES[:3])
@pytest.mark.parametrize(("frames", "count"), [(1025, 1024), (1025, 1025), (32_769, 32_768), (32_769, 32_769)])
def test_signals_that_just_fill_a_transform(context, frames, count, mode):
    x, h = noise((2, frames), "float32"), taps(2, "float32", count) / count**0.5
    y = convolve("correlate", context.array(x), context.array(h), mode=mode).numpy()
    assert_filtered(y, signal.fftconvolve(in_double(x), in_double(h)[:, ::-1], mode, axes=1), x)


def test_a_quiet_channel_beside_a_loud_one(context):
    x, h = noise((50_000, 2), "float32") * np.float32([1e9, 1]), taps(20_000, "float32")
    y = convolve("convolve", context.array(x), context.array(h), axis=0).numpy()
    assert relative_rms(y[:, 1], signal.fftconvolve(in_double(x[:, 1]), in_double(h))) < 1e-6


def test_empty_arrays(context):
    h = context.array(taps(5, "float32"))
    assert convolve("convolve", context.empty((3, 0), "float32"), h).shape == (3, 0)
    assert convolve("correlate", context.empty((0, 9), "float32"), h).shape == (0, 13)
    assert convolve("correlate", context.empty((0, 9), "float32"), context.empty((0, 2), "float32")).shape == (0, 10)


@pytest.mark.parametrize(
    ("shape", "dtype", "fields", "words"),
    [
        ((0,), "float32", {}, "0 taps"),
        ((3, 5), "float32", {}, "axis 0, x has 2 elements and h has 3"),
        ((2, 2, 5), "float32", {}, "3 dimensions"),
        ((5,), "complex64", {"method": "direct"}, "real taps"),
        ((5,), "float32", {"mode": 9}, "no such mode"),
    ],
)
def test_bad_arguments(context, shape, dtype, fields, words):
    with pytest.raises(Error, match=words):
        convolve("convolve", context.array(noise((2, 9), "float32")), context.array(noise(shape, dtype)), **fields)
