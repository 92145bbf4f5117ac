"""A run of NaN stays one gap in a Chain, whatever the layout, the blocks and the kind of array."""

import numpy as np
import pytest
import scipy.signal

from gpusig import Chain
from reference import in_double, noise, relative_rms, tolerance

RATE = 1000
SOS = scipy.signal.butter(4, 100, fs=RATE, output="sos")
CUTS = [0, 1, 100, 300, 301, 450, 700, 1500, 2999]


def with_gaps(dtype):
    """Gaps at both ends, at a block's first and last frames, and across several blocks."""
    x = noise((3, 3000), dtype)
    x[0, :5] = x[1, 100] = x[1, 299] = x[0, 2990:] = np.nan
    x[2, 290:720] = np.inf
    return x


def bridged(x):
    at = np.arange(x.shape[-1])
    return np.array([np.interp(at, at[np.isfinite(row)], row[np.isfinite(row)]) for row in in_double(x)])


@pytest.fixture(params=["numpy", "cupy", "torch"])
def kind(request, backend):
    """Functions to an array of that kind, and back to NumPy."""
    if request.param == "numpy":
        return np.asarray, np.asarray
    if backend == "cpu":
        pytest.skip("for arrays on a GPU")
    library = pytest.importorskip(request.param)
    if request.param == "cupy":
        return library.asarray, lambda y: y.get()
    return lambda x: library.from_numpy(x).cuda(), lambda y: y.cpu().numpy()


def streamed(kind, chain, x, axis):
    there, back = kind
    blocks = [there(block.copy()) for block in np.split(x, CUTS, axis)]
    return np.concatenate([back(y) for y in (*map(chain.process, blocks), chain.flush())], axis)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("whole", [False, True])
def test_a_gap_stays_where_it_was(kind, dtype, axis, whole):
    x = with_gaps(dtype)
    given, chain = np.ascontiguousarray(np.moveaxis(x, 1, axis)), Chain("lowpass=100", RATE, axis=axis)
    with pytest.warns(RuntimeWarning, match="5 gap.*kept as NaN"):
        y = kind[1](chain.apply(kind[0](given))) if whole else streamed(kind, chain, given, axis)
    y, present = np.moveaxis(y, axis, 1), np.isfinite(x)
    assert np.array_equal(np.isnan(y), ~present)
    assert relative_rms(y[present], scipy.signal.sosfilt(SOS, bridged(x))[present]) < tolerance(y.dtype)


def test_a_gap_follows_a_change_of_rate(kind):
    x = with_gaps("float64")
    y = streamed(kind, Chain("resample=250:scipy", RATE, nan="keep"), x, 1)
    present = np.isfinite(x).reshape(3, -1, 4).all(-1)
    assert np.array_equal(np.isnan(y), ~present)
    assert relative_rms(y[present], scipy.signal.resample_poly(bridged(x), 1, 4, 1)[present]) < 1e-10


@pytest.mark.parametrize(
    ("nan", "filled"),
    [("interp", bridged), ("zero", lambda x: np.where(np.isfinite(x), x, 0))],
)
def test_gaps_can_be_filled(kind, nan, filled):
    x = with_gaps("float64")
    y = streamed(kind, Chain("lowpass=100", RATE, nan=nan), x, 1)
    assert relative_rms(y, scipy.signal.sosfilt(SOS, filled(x))) < 1e-10


def test_gaps_can_be_passed_or_refused(kind):
    x = noise((2, 3000), "float64")
    x[1, 500] = np.nan
    y = streamed(kind, Chain("lowpass=100", RATE, nan="pass"), x, 1)
    assert np.array_equal(np.isnan(y), np.isnan(scipy.signal.sosfilt(SOS, x)))
    with pytest.raises(ValueError, match="channel 2 is NaN or infinite at frame 500"):
        streamed(kind, Chain("lowpass=100", RATE, nan="error"), x, 1)


def test_a_long_gap_is_released_at_once(kind):
    x = noise(2_000_000, "float64")
    x[10:-10] = np.nan
    chain = Chain("lowpass=100", RATE, nan="keep")
    lengths = [len(chain.process(kind[0](block))) for block in np.split(x, [500_000, len(x) - 20])]
    assert lengths == [10, 0, len(x) - 10]


def test_reset_forgets_an_open_gap(kind):
    chain, x = Chain("lowpass=100", RATE), noise((3, 3000), "float64")
    chain.process(kind[0](with_gaps("float64")))
    chain.reset()
    assert relative_rms(streamed(kind, chain, x, 1), scipy.signal.sosfilt(SOS, x)) < 1e-10
