"""The radio and radar functions against their formulas."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from comparing import ANY, assert_close, signals
from gpusig import signal as ours
from reference import noise, tolerance
from transform_binding import ambiguity_formula, cfar_formula, compression_formula, mvdr_formula

ECHOES = signals(most=40, ndim=(2, 3)).map(lambda signal: signal[0])
LINES = signals(most=30, ndim=(1, 1)).map(lambda signal: signal[0])
WINDOWS = st.sampled_from([None, "hamming", ("kaiser", 5), 3.0, "values"])
NFFT = st.none() | st.integers(1, 50)


def wide(x):
    return x.astype(np.result_type(x, float))


def check(actual, expected, x, scale=0):
    """`actual` has the precision of `x`, and is right to it."""
    precision = np.finfo("float64" if x.dtype.kind == "i" else x.dtype).dtype
    assert np.finfo(actual.dtype).dtype == precision
    assert_close(actual, expected, tolerance(precision), scale)


def window_of(window, length):
    """The argument, and its values."""
    if window == "values":
        return (np.linspace(1, 2, length),) * 2
    return window, scipy.signal.get_window(window or "boxcar", length, fftbins=False)


@given(signals(), st.floats(-300, 300), st.floats(10, 200))
def test_freq_shift(backend, signal, freq, fs):
    x = signal[0]
    check(ours.freq_shift(x, freq, fs), x * np.exp(-2j * np.pi * freq / fs * np.arange(x.shape[-1])), x)


@given(signals(("complex64", "complex128")))
def test_fm_demod(backend, signal):
    x, axis = signal
    check(ours.fm_demod(x, axis), np.diff(np.unwrap(np.angle(wide(x)), axis=axis), axis=axis), x, 1)


@given(signals(), st.integers(1, 40), st.sampled_from(["float32", "complex128"]), st.integers(2, 8))
def test_channelize_poly(backend, signal, n_taps, kind, channels):
    x, h = signal[0], noise(n_taps, kind)
    tones = np.exp(-2j * np.pi * np.outer(np.arange(channels), 1 + np.arange(x.shape[-1])) / channels)
    expected = scipy.signal.lfilter(wide(h), 1, x[..., None, :] * tones)[..., channels - 1 :: channels]
    check(ours.channelize_poly(x, h, channels), expected, x)


@given(ECHOES, LINES, st.booleans(), WINDOWS, NFFT)
def test_pulse_compression(backend, x, pulse, normalize, window, nfft):
    window, values = window_of(window, len(pulse))
    shaped = pulse * values / (np.linalg.norm(pulse * values) if normalize else 1)
    check(ours.pulse_compression(x, pulse, normalize, window, nfft), compression_formula(wide(x), shaped, nfft), x)


@given(ECHOES, WINDOWS, NFFT)
def test_pulse_doppler(backend, x, window, nfft):
    window, values = window_of(window, x.shape[-2])
    check(ours.pulse_doppler(x, window, nfft), np.fft.fft(x * values[:, None], nfft, -2), x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize(("guard", "reference"), [(2, 8), ((1, 2), (3, 4))])
def test_cfar(backend, dtype, guard, reference):
    power = np.random.default_rng(0).exponential(1000, (20, 90)).astype(dtype)
    threshold, detections = ours.ca_cfar(power, guard, reference, 0.05)
    cells = [(0, count) if np.isscalar(count) else count for count in (guard, reference)]
    expected = np.pad(cfar_formula(wide(power), *cells, 0.05), np.add(*cells).repeat(2).reshape(2, 2))
    check(threshold, expected, power)
    assert detections.dtype == bool and np.array_equal(detections, (power > expected) & (expected > 0))
    assert ours.cfar_alpha(0.05, N=16) == pytest.approx(16 * (0.05 ** (-1 / 16) - 1), 1e-12)


@given(LINES, st.none() | LINES)
def test_ambgfun(backend, x, y):
    pulses = wide(x), wide(x if y is None else y)
    delays = np.arange(1 - len(pulses[1]), len(x))
    cycles = np.linspace(-0.5, 0.5, 1 << (len(delays) - 1).bit_length(), endpoint=False)
    for prf in (1, 30):  # which cuSignal does not read
        check(ours.ambgfun(x, 100, prf, y), ambiguity_formula(*pulses, delays, cycles), x)
    row, column = ambiguity_formula(*pulses, [len(x) // 2], cycles), ambiguity_formula(*pulses, delays, [0.07])
    check(ours.ambgfun(x, 100, 1, y, "Delay", len(x) // 2 / 100), row[0], x)
    check(ours.ambgfun(x, 100, 1, y, cut="doppler", cutValue=7), column[:, 0], x)


@pytest.mark.parametrize("dtype", ANY)
@pytest.mark.parametrize("shape", [(5,), (5, 1), (5, 3)])
def test_mvdr(backend, dtype, shape):
    x, sv = noise((5, 200), dtype), noise(shape, dtype, 1)
    covariance = np.cov(wide(x))
    check(ours.mvdr(x, sv), mvdr_formula(covariance, wide(sv)), x)
    check(ours.mvdr(covariance, sv, calc_cov=False), mvdr_formula(covariance, wide(sv)), covariance)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, ours.fm_demod),
        (ValueError, lambda x: ours.freq_shift(x, 1, 0)),
        (ValueError, lambda x: ours.channelize_poly(x, [], 2)),
        (ValueError, lambda x: ours.channelize_poly(x, [1], 0)),
        (ValueError, lambda x: ours.pulse_doppler(x, nfft=-1)),
        (ValueError, lambda x: ours.pulse_doppler(x, [1])),
        (ValueError, lambda x: ours.pulse_doppler(x[0])),
        (NotImplementedError, lambda x: ours.pulse_compression(x, x[0], window=np.cos)),
        (TypeError, lambda x: ours.ca_cfar(x, 1, (1, 1))),
        (ValueError, lambda x: ours.ca_cfar(x, 2, 8)),
        (ValueError, lambda x: ours.ambgfun(x[0], 1, 1, cut="3d")),
        (ValueError, lambda x: ours.mvdr(x, x[:, 0])),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call(np.ones((4, 9)))
