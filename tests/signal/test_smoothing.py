"""medfilt, wiener, savgol_filter, detrend and 2-D convolution, against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage, signal

from binding import AUTO, Error
from filter_binding import Chain, format_of
from reference import assert_filtered, in_double, noise, relative_rms
from smoothing_binding import SAVGOL_MODES, Smoother, detrend, savgol_coeffs, smooth

REAL = ("float32", "float64", "int16")
DTYPES = (*REAL, "complex64", "complex128")
SIGNALS = [((1,), 0), ((4500,), -1), ((300, 2), 0), ((270, 11), 0), ((2, 40, 3), 1)]
BOXES = [
    ((1, 1), [3, 3]),
    ((37, 150), [3, 3]),
    ((2, 19, 140), [1, 5, 5]),
    ((20, 17, 3), [7, 3, 1]),
    ((12, 520), [11, 9]),
    ((13, 70), [7, 7]),
    ((13, 70), [9, 9]),
    ((13, 70), [5, 11]),
    ((30, 4), [5, 1]),
    ((6, 7, 8), [3, 5, 3]),
    ((3, 2, 4, 5, 4), [3, 1, 3, 3, 3]),
    ((9,), [1]),
]


def along(axis, size, ndim):
    return [size if d == axis % ndim else 1 for d in range(ndim)]


def median(x, sizes):
    padded = np.pad(in_double(x), [(size // 2,) * 2 for size in sizes])
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, sizes).reshape(*x.shape, -1), -1)


def wiener(x, sizes, power=AUTO):
    with np.errstate(all="ignore"):
        return signal.wiener(in_double(x), sizes, None if power == AUTO else power)


def savgol(x, **fields):
    parts = [signal.savgol_filter(in_double(x).real, **fields)]
    if np.iscomplexobj(x):
        parts.append(1j * signal.savgol_filter(in_double(x).imag, **fields | {"cval": 0}))
    return sum(parts)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(("shape", "axis"), SIGNALS)
def test_medfilt(context, dtype, shape, axis):
    x = noise(shape, dtype)
    for size in (*range(1, 19, 2), 39, 101):
        actual = smooth("medfilt", context.array(x), kernel_size=size, axis=axis).numpy()
        assert actual.dtype == np.result_type(dtype, "float32")
        np.testing.assert_array_equal(actual, median(x, along(axis, size, x.ndim)))


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(("shape", "sizes"), BOXES)
def test_medfilt_over_several_axes(context, dtype, shape, sizes):
    x = noise(shape, dtype)
    actual = smooth("medfilt_nd", context.array(x), kernel_size=sizes).numpy()
    np.testing.assert_array_equal(actual, ndimage.median_filter(in_double(x), sizes, mode="constant"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sizes", [[1, 3], [1, 9], [1, 15], [1, 21], [1, 51], [3, 3], [5, 5], [3, 7], [11, 11]])
def test_medians_of_ties_infinities_and_nan(context, dtype, sizes):
    x = noise((14, 200), dtype).round()
    x[:, 20:60:3], x[:, 40:90:2], x[3, 150], x[12, 110] = np.inf, -np.inf, np.nan, -np.nan
    np.testing.assert_array_equal(smooth("medfilt_nd", context.array(x), kernel_size=sizes).numpy(), median(x, sizes))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("size", [31, 33, 63, 65, 201, 257, 1023, 1025, 3839, 3841])
def test_wide_medians(context, dtype, size):
    x = noise((3, 5000), dtype)
    x[1], x[2] = x[1].round(), 1000 + np.arange(5000) / 7
    x[0, 4800] = np.nan
    np.testing.assert_array_equal(smooth("medfilt", context.array(x), kernel_size=size).numpy(), median(x, [1, size]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("shape", "axis"), [((2, 17000), 1), ((9, 600), 1), ((1100, 9), 0), ((2500, 3), 0)])
def test_medians_in_every_tiling(context, dtype, shape, axis):
    x = noise(shape, dtype)
    for size in (19, 121, 777):
        actual = smooth("medfilt", context.array(x), kernel_size=size, axis=axis).numpy()
        np.testing.assert_array_equal(actual, ndimage.median_filter(x, along(axis, size, 2), mode="constant"))


def test_windows_span_every_axis_by_default(context):
    x = noise((5, 6, 7), "float64")
    view, expected = context.array(x).transpose()[::-1], x.T[::-1]
    np.testing.assert_array_equal(smooth("medfilt_nd", view).numpy(), signal.medfilt(expected))
    assert_filtered(smooth("wiener_nd", view).numpy(), signal.wiener(expected), x)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(("shape", "axis"), SIGNALS)
def test_wiener(context, dtype, shape, axis):
    x = noise(shape, dtype)
    for size, power in itertools.product((2, 3, 8, 301), (AUTO, 0.3)):
        actual = smooth("wiener", context.array(x), size=size, noise=power, axis=axis).numpy()
        assert_filtered(actual, wiener(x, along(axis, size, x.ndim), power), x)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(("shape", "sizes"), [*BOXES[:-1], ((9, 10), [4, 2]), ((5, 6, 7), [2, 4, 3])])
def test_wiener_over_several_axes(context, dtype, shape, sizes):
    x = noise(shape, dtype)
    for power in (AUTO, 0.3):
        actual = smooth("wiener_nd", context.array(x), size=sizes, noise=power).numpy()
        assert_filtered(actual, wiener(x, sizes, power), x)


def test_wiener_keeps_a_small_signal_on_an_offset_and_silence(context):
    x = noise(500, "float32") + np.float32(1e4)
    actual = smooth("wiener", context.array(x), size=7, noise=0.5).numpy()
    assert abs(actual - wiener(x, [7], 0.5)).max() <= np.spacing(x[0])
    assert not smooth("wiener", context.array(np.zeros(9))).numpy().any()


@pytest.mark.parametrize(("length", "order"), [(1, 0), (2, 1), (5, 2), (8, 3), (31, 4)])
def test_savgol_coeffs(length, order):
    for deriv, pos in itertools.product(range(order + 2), (None, 0, length - 0.75)):
        actual = savgol_coeffs(length, AUTO if pos is None else pos, polyorder=order, deriv=deriv, delta=0.5)
        expected = signal.savgol_coeffs(length, order, deriv, 0.5, pos)
        assert np.linalg.norm(actual - expected) <= 1e-10 * np.linalg.norm(expected)


def test_savgol_keeps_a_polynomial_of_a_high_order(context):
    x = np.polynomial.chebyshev.chebval(np.linspace(-1, 1, 3000), noise(21, "float64"))
    assert_filtered(smooth("savgol_filter", context.array(x), window_length=1001, polyorder=20).numpy(), x, x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mode", SAVGOL_MODES)
def test_savgol_filter(context, dtype, mode):
    windows = [(1, 0, 0), (5, 2, 0), (8, 3, 1), (11, 4, 2), (7, 1, 2), (40, 2, 0), (201, 2, 0)]
    for (shape, axis), (length, order, deriv) in itertools.product(SIGNALS, windows):
        if mode != "interp" or length <= shape[axis]:
            x = noise(shape, dtype)
            fields = {"window_length": length, "polyorder": order, "deriv": deriv, "delta": 0.5, "axis": axis}
            fields |= {"mode": mode, "cval": 0.7}
            assert_filtered(smooth("savgol_filter", context.array(x), **fields).numpy(), savgol(x, **fields), x)


STREAMS = [
    *(("medfilt", "medfilt", {"kernel_size": size}) for size in (1, 9, 45)),
    *(("wiener", "wiener", {"size": size, "noise": 0.3}) for size in (4, 31)),
    *(
        ("savgol", "savgol_filter", {"window_length": length, "mode": mode, "cval": 1})
        for length, mode in itertools.product((6, 33), SAVGOL_MODES[:-1])
    ),
]


@pytest.mark.parametrize(("name", "whole", "fields"), STREAMS)
@pytest.mark.parametrize(("layout", "dtype"), [("planar", "float64"), ("interleaved", "int16")])
def test_streams_are_exact(context, name, whole, fields, layout, dtype):
    axis = int(layout == "planar")
    x = noise((3, 150) if axis else (150, 3), dtype)
    expected = smooth(whole, context.array(x), axis=axis, **fields).numpy()
    op = Smoother(context, name, format_of(x, layout), **fields)
    for sizes in ([1], [0, 1, *np.random.default_rng(1).integers(0, 40, 9).tolist()], [500]):
        assert_filtered(op.stream(x, sizes), expected, x)
        op.reset()


def test_in_a_chain(context):
    x = noise((400, 2), "float64")
    chain = Chain(context, "medfilt=5,wiener=7:noise=0.1,savgol=11:3:deriv=1", format_of(x, "interleaved", 4))
    expected = signal.savgol_filter(wiener(median(x, [5, 1]), [7, 1], 0.1), 11, 3, 1, delta=1 / 4, axis=0)
    assert_filtered(chain.stream(x, [3, 50]), expected, x)


def test_savgol_has_a_response(context):
    chain = Chain(context, "savgol=9:2", format_of(np.zeros((1, 1)), "planar"))
    hz = np.linspace(0, 0.1, 5)
    expected = abs(signal.freqz(signal.savgol_coeffs(9, 2), worN=hz, fs=1)[1])
    np.testing.assert_allclose(chain.response(hz)[0], expected, atol=1e-12)


def test_a_stream_too_short_for_its_polynomial_fails(context):
    x = noise((1, 4), "float32")
    with pytest.raises(Error, match=r"window_length is 5.*not 4"):
        Smoother(context, "savgol", format_of(x, "planar")).stream(x, [3])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "axis"), SIGNALS)
def test_detrend(context, dtype, shape, axis):
    x, n = noise(shape, dtype), shape[axis]
    cases = [("constant", ()), ("linear", ()), ("linear", (n // 2, 1, n, n // 2)), ("linear", range(0, n, 16))]
    for kind, bp in cases:
        expected = signal.detrend(in_double(x), axis, kind, np.array(bp or [0]))
        assert_filtered(detrend(context.array(x), kind, bp, axis).numpy(), expected, x)
    assert_filtered(detrend(context.array(x), "none", (), axis).numpy(), in_double(x), x)


def test_detrend_of_a_long_steep_line(context):
    x = (noise(1 << 20, "float64") + np.linspace(-5, 25, 1 << 20)).astype("float32")
    assert relative_rms(detrend(context.array(x)).numpy(), signal.detrend(in_double(x))) < 1e-5


@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
@pytest.mark.parametrize(
    "dtypes",
    [("float32",) * 2, ("int32", "float64"), ("complex64", "float32"), ("float32", "complex128")],
    ids="-".join,
)
@pytest.mark.parametrize(
    "shapes", [((1, 1), (1, 1)), ((19, 140), (3, 4)), ((9, 8), (4, 1)), ((3, 4), (6, 7)), ((4, 310), (2, 300))], ids=str
)
def test_convolve2d(context, name, dtypes, shapes):
    x, h = map(noise, shapes, dtypes, (0, 1))
    dtype = np.result_type(*(dtype.replace("int", "float") for dtype in dtypes))
    fill = 0.5 - 2j if dtype.kind == "c" else 0.5
    for mode, boundary in itertools.product(("full", "same", "valid"), ("fill", "wrap", "symm")):
        fields = {"mode": mode, "boundary": boundary}
        actual = smooth(name, context.array(x), context.array(h), fillvalue=(fill.real, fill.imag), **fields).numpy()
        expected = getattr(signal, name)(in_double(x), in_double(h), fillvalue=fill, **fields)
        assert_filtered(actual, expected, x.astype(dtype) / abs(x).max().astype(actual.real.dtype))


def test_convolve2d_of_a_batch_of_views(context):
    x, h = noise((11, 9, 3), "float32"), noise((2, 3), "float32")
    actual = smooth("convolve2d", context.array(x).transpose(), context.array(h)[::-1], mode="same").numpy()
    assert_filtered(actual, np.array([signal.convolve2d(plane, h[::-1], "same") for plane in in_double(x).T]), x)


@pytest.mark.parametrize("shape", [(0, 8), (3, 0)])
def test_empty(context, shape):
    x = context.empty(shape, "float32")
    for name in ("medfilt", "medfilt_nd", "wiener", "wiener_nd", "savgol_filter", "array_detrend"):
        assert smooth(name, x).shape == shape
    assert smooth("savgol_filter", x, mode="wrap").shape == shape
    assert smooth("convolve2d", x, context.array(np.ones((2, 2)))).shape == shape


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("medfilt", {"kernel_size": 4}, "kernel_size is 4"),
        ("medfilt", {"kernel_size": -1}, "kernel_size is -1"),
        ("medfilt", {"axis": 2}, "axis"),
        ("medfilt_nd", {"kernel_size": [3, 2]}, r"kernel_size\[1\] is 2"),
        ("medfilt_nd", {"kernel_size": [1025, 1025]}, r"kernel_size\[1\] is 1025"),
        ("wiener", {"size": 0}, "size"),
        ("wiener", {"noise": -2}, "noise is -2"),
        ("wiener_nd", {"noise": np.nan}, "noise is nan"),
        ("savgol_filter", {"polyorder": 5}, "polyorder is 5"),
        ("savgol_filter", {"window_length": 9}, "window_length is 9"),
        ("savgol_filter", {"window_length": -3, "mode": "wrap"}, "window_length is -3"),
        *(("savgol_filter", {"deriv": 1, "delta": delta}, "delta") for delta in (0, np.nan)),
        *(("savgol_filter", {"mode": mode}, "mode") for mode in ("odd", "symmetric", 7)),
        ("array_detrend", {"type": 3}, "type"),
        ("array_detrend", {"bp": [9], "n_bp": 1}, r"bp\[0\] is 9"),
        ("array_detrend", {"n_bp": 1}, "bp is NULL"),
    ],
)
def test_bad_params(context, name, fields, message):
    with pytest.raises(Error, match=message) as raised:
        smooth(name, context.array(np.ones((4, 8))), **fields)
    assert raised.value.status == "invalid"


@pytest.mark.parametrize("name", ["medfilt", "medfilt_nd", "wiener", "wiener_nd"])
def test_complex_samples_have_no_median_or_variance(context, name):
    with pytest.raises(Error, match="complex"):
        smooth(name, context.array(np.ones((4, 8), complex)))


@pytest.mark.parametrize(
    ("shapes", "fields", "message"),
    [
        ((4, (2, 2)), {}, "x is"),
        (((4, 4), (2, 0)), {}, "h is"),
        (((4, 4), (2, 5)), {"mode": "valid"}, "does not fit"),
        (((4, 4), (2, 2)), {"mode": 3}, "mode"),
        (((4, 4), (2, 2)), {"boundary": 6}, "boundary"),
        (((4, 4), (2, 2)), {"fillvalue": (0, 1)}, "fillvalue"),
    ],
)
def test_bad_convolutions(context, shapes, fields, message):
    with pytest.raises(Error, match=f"correlate2d: .*{message}"):
        smooth("correlate2d", *(context.array(np.ones(shape)) for shape in shapes), **fields)


def test_savgol_coeffs_outside_the_window():
    with pytest.raises(Error, match="pos is 5"):
        savgol_coeffs(5, pos=5)


@pytest.mark.parametrize(("shape", "axis"), [((3, 1025, 1024), 0), ((2, 1, 2**20 + 1, 3), -1)])
def test_more_signals_than_a_stream_has_channels(context, shape, axis):
    x = noise(shape, "float32")
    expected = ndimage.median_filter(x, np.where(np.arange(x.ndim) == axis % x.ndim, 3, 1), mode="constant")
    np.testing.assert_array_equal(smooth("medfilt", context.array(x), axis=axis).numpy(), expected)
    assert smooth("savgol_filter", context.empty((*shape, 0), "float32")).shape == (*shape, 0)
