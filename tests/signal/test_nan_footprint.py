"""A NaN or an infinity reaches the outputs that it does in SciPy's direct sums, whatever method is chosen."""

import numpy as np
import pytest
from scipy import signal

from filter_binding import Filter, apply, convolve, filtfilt, format_of
from reference import in_double, noise, tolerance
from smoothing_binding import smooth

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")


def with_gaps(frames, channels, dtype):
    """Noise. The first channel has NaN at both ends and in a run, and infinities alone and near each other."""
    x = noise((frames, channels), dtype)
    x[[0, frames // 5, -1], 0] = np.nan
    x[frames // 3 : frames // 3 + 300, 0] = np.nan
    x[[frames // 2, 3 * frames // 4, 3 * frames // 4 + 7], 0] = np.inf, -np.inf, np.inf
    return x


def assert_same_gaps(actual, expected):
    """Complex arithmetic makes NaN of an infinity in more than one way, so there the two are alike."""
    finite = np.isfinite(expected)
    assert finite.any() and not finite.all()
    np.testing.assert_array_equal(np.isfinite(actual), finite)
    if not np.iscomplexobj(expected):
        np.testing.assert_array_equal(actual[~finite], expected[~finite])
    assert np.abs(actual[finite] - expected[finite]).max() <= 10 * tolerance(actual.dtype)


def taps(count, dtype="float64"):
    return noise(count, dtype, count) / count**0.5


def direct(x, h):
    return np.stack([np.convolve(channel, h)[: len(x)] for channel in in_double(x).T], 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sizes", [[30000], [7000, 1, 130, 4097]])
@pytest.mark.parametrize(
    ("count", "fields"),
    [(21, {}), (21, {"method": "fft"}), (200, {}), (1001, {}), (1500, {}), (700, {"partition": 64})],
)
def test_fir_streams(context, count, fields, sizes, dtype):
    x, h = with_gaps(30000, 2, dtype), taps(count)
    op = Filter(context, "fir", format_of(x, "interleaved"), taps=h, **fields)
    assert_same_gaps(op.stream(x, sizes), direct(x, h))
    op.reset()
    assert np.isfinite(op.stream(x[:, [1, 1]], sizes)).all()


@pytest.mark.parametrize(("dtype", "tap_type"), [("complex64", "f8"), ("float32", "c16"), ("complex128", "c16")])
@pytest.mark.parametrize("channels", [1, 9])
def test_complex_values_and_taps_for_each_channel(context, channels, dtype, tap_type):
    x = with_gaps(9000, channels, dtype)[:, ::-1]
    x[1000, -1] = complex(1, np.nan) if x.dtype.kind == "c" else np.nan
    h = noise((300, channels), tap_type) / 17
    fields = {"taps": h, "tap_channels": channels, "complex_taps": h.dtype.kind == "c"}
    y = Filter(context, "fir", format_of(x, "interleaved"), **fields).stream(x, [5000])
    assert_same_gaps(y, np.hstack([direct(x[:, [c]], h[:, c]) for c in range(channels)]))


@pytest.mark.parametrize(("dtype", "channels"), [("float32", 1), ("float64", 1), ("float32", 9)])
def test_gaps_in_a_long_filter(context, dtype, channels):
    """With positive taps, an infinity keeps its sign for as long as the taps cover it."""
    count, x = 33_000, noise((150_000, channels), dtype)
    h = abs(taps(count, dtype))
    x[[10, 50_000, 100_000, 120_000], 0] = 0
    expected = signal.fftconvolve(in_double(x), in_double(h)[:, None], axes=0)
    for at, value in ((10, np.nan), (50_000, np.inf), (100_000, -np.inf), (120_000, np.inf)):
        x[at, 0] = value
        expected[at : at + count, 0] += value
    assert_same_gaps(convolve("convolve", context.array(x), context.array(h), axis=0).numpy(), expected)


def test_a_long_gap_in_a_long_filter(context):
    x, h = noise(900_000, "float32"), taps(200_000, "float32")
    expected = signal.fftconvolve(np.r_[x[:300_000], np.zeros(250_000), x[550_000:]], in_double(h))
    x[300_000:550_000] = expected[300_000 : 550_000 + 199_999] = np.nan
    assert_same_gaps(convolve("convolve", context.array(x), context.array(h)).numpy(), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("count", [200, 601])
def test_calls_on_arrays(context, count, dtype):
    x, h = with_gaps(20000, 1, dtype)[1:-1, 0], taps(count)
    given, wide = context.array(x), in_double(x)
    assert_same_gaps(apply("lfilter", given, b=h, a=[1]).numpy(), signal.lfilter(h, 1, wide))
    assert_same_gaps(filtfilt("filtfilt", given, h, [1]).numpy(), signal.filtfilt(h, 1, wide))
    smoothed = smooth("savgol_filter", given, window_length=count | 1, polyorder=2).numpy()
    assert_same_gaps(smoothed, signal.savgol_filter(wide, count | 1, 2))
    for name in ("convolve", "correlate"):
        for mode in ("full", "same", "valid"):
            y = convolve(name, given, context.array(h.astype(dtype)), mode=mode).numpy()
            assert_same_gaps(y, getattr(signal, name)(wide, h, mode, "direct"))


def assert_same_reach(actual, expected):
    """A designed tap that is zero but for rounding may make either NaN or an infinity of an infinity."""
    assert_same_gaps(*(np.where(np.isfinite(y), y, np.nan) for y in (actual, expected)))


@pytest.mark.parametrize(
    ("frames", "channels", "dtype"), [(3001, 1, "float32"), (40001, 3, "float64"), (1_500_001, 1, "float32")]
)
@pytest.mark.parametrize(("up", "down"), [(160, 147), (2, 3), (1, 4), (1, 13)])
def test_resample_poly(context, up, down, frames, channels, dtype):
    x = with_gaps(frames, channels, dtype)
    y = apply("resample_poly", context.array(x), up=up, down=down, axis=0).numpy()
    assert_same_reach(y, signal.resample_poly(in_double(x), up, down))


@pytest.mark.parametrize("sizes", [[40000], [1, 2, 3000, 5]])
@pytest.mark.parametrize(("count", "up", "down"), [(3, 1, 1), (50, 7, 5), (201, 3, 1), (61, 1, 4), (99, 1, 20)])
def test_upfirdn(context, count, up, down, sizes):
    x, h = with_gaps(40000, 2, "float32"), taps(count)
    y = Filter(context, "upfirdn", format_of(x, "interleaved"), taps=h, up=up, down=down).stream(x, sizes)
    assert_same_gaps(y, signal.upfirdn(h, in_double(x), up, down, 0))


@pytest.mark.parametrize("zero_phase", [False, True])
@pytest.mark.parametrize("factor", [3, 13])
def test_decimate(context, factor, zero_phase):
    x = with_gaps(20000, 2, "float32")
    y = apply("decimate", context.array(x), factor=factor, fir=True, zero_phase=zero_phase, axis=0).numpy()
    assert_same_reach(y, signal.decimate(in_double(x), factor, ftype="fir", axis=0, zero_phase=zero_phase))
