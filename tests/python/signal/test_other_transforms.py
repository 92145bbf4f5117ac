"""The z-transform and minimum phase against SciPy; cepstra, wavelets and mel bands against formulas and librosa."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import gpusig.signal
import mel_binding
import transform_binding as formulas
from comparing import REAL, assert_close, compare, signals
from reference import noise, tolerance

POINTS = st.none() | st.integers(-1, 200)


def on_circle(turns):
    return np.exp(2j * np.pi * turns)


def in_double(x):
    return x.astype(np.result_type(x, float))


def check(actual, expected, x):
    precision = np.finfo(x.dtype if x.dtype.kind in "fc" else float).dtype
    assert actual.real.dtype == precision
    assert_close(actual, expected, tolerance(precision), 0)


@given(signals(), POINTS, st.none() | st.floats(-0.4, 0.4).map(on_circle), st.sampled_from([1, 1.001j, -1 + 0.1j]))
def test_czt(backend, signal, m, w, a):
    compare("czt", signal[0], m, w, a, axis=signal[1], relative_to=signal[0])


@given(signals(least=2), st.sampled_from([0.5, (0.1, 0.3), [-1, 1], [1, 2, 3]]), POINTS, st.booleans())
def test_zoom_fft(backend, signal, fn, m, endpoint):
    x, axis = signal
    compare("zoom_fft", x, fn, m, fs=3, endpoint=endpoint and m != 1, axis=axis, relative_to=x)


@given(
    st.integers(0, 12),
    st.sampled_from(["homomorphic", "other"]),
    st.none() | st.integers(-1, 500),
    st.booleans(),
    st.sampled_from(["float32", "float64"]),
)
def test_minimum_phase(backend, side, method, n_fft, half, dtype):
    """Of filters with no zero near the unit circle, where the logarithm would magnify rounding."""
    h = (0.3 ** abs(np.arange(-side, side + 1))).astype(dtype)
    compare("minimum_phase", h, method, n_fft, half=half)


def test_minimum_phase_by_hilberts_method(backend):
    h = formulas.lowest_at_nyquist(scipy.signal.remez(51, [0, 0.2, 0.25, 0.5], [1, 0]))
    assert_close(gpusig.signal.minimum_phase(h, "hilbert"), scipy.signal.minimum_phase(h, "hilbert"), 1e-10, 0)
    compare("minimum_phase", h, "hilbert", half=False)
    compare("minimum_phase", h[None])
    compare("minimum_phase", h * 1j)


@given(st.sampled_from(REAL), st.integers(16, 90), st.integers(0, 9), st.integers(0, 2), st.sampled_from([0, -1]))
def test_cepstra(backend, dtype, length, more, delay, axis):
    """Of rows with a strong first arrival, so that no bin is near zero."""
    rows = 100 * noise((2, length), "float64") * 0.5 ** np.arange(length)
    rows[:, 0] = 900
    rows = np.pad(rows, [(0, 0), (delay, 0)]).astype(dtype)
    x, wide, n = np.moveaxis(rows, -1, axis), in_double(rows), rows.shape[1] + more if more else None

    def check_rows(actual, expected):
        check(np.moveaxis(actual, axis, -1), expected, x)

    check_rows(gpusig.signal.real_cepstrum(x, n, axis), formulas.real_cepstrum_formula(wide, n))
    check_rows(gpusig.signal.minimum_phase_sequence(x, n, axis), formulas.minimum_sequence_formula(wide, n))
    cepstrum, delays = gpusig.signal.complex_cepstrum(x, n, axis)
    check_rows(cepstrum, formulas.complex_cepstrum_formula(wide, n)[0])
    assert delays.tolist() == [-delay] * 2
    check_rows(gpusig.signal.inverse_complex_cepstrum(cepstrum, delays, axis), np.pad(wide, [(0, 0), (0, more)]))


@given(signals(), st.lists(st.floats(0.5, 40), min_size=1, max_size=3), st.sampled_from([None, 5, 6.5]))
def test_cwt(backend, signal, widths, w):
    (x, axis), name = signal, "morlet2" if w else "ricker"
    actual = gpusig.signal.cwt(x, getattr(gpusig.signal, name), widths, w=w, axis=axis)
    rows = [np.apply_along_axis(formulas.cwt_formula, axis, in_double(x), [width], name, w) for width in widths]
    check(actual, np.reshape(rows, (len(widths), *x.shape)), x)


def test_wavelets():
    signal, x = gpusig.signal, np.ones(9)
    check(signal.ricker(40, 4), formulas.wavelet_formula("ricker", 40, 4), x)
    check(signal.morlet2(41, 3.5, 6), formulas.wavelet_formula("morlet2", 41, 3.5, 6), x)
    assert signal.cwt(x, signal.ricker, [1], "complex64").dtype == "complex64"
    with pytest.raises(NotImplementedError):
        signal.cwt(x, lambda n, _: np.ones(n), [1])
    with pytest.raises(TypeError):
        signal.cwt(x, signal.ricker, [1], w=5)


BANDS = st.fixed_dictionaries(
    {"n_fft": st.sampled_from([255, 400]), "n_mels": st.integers(8, 24)},
    optional={
        "hop_length": st.none() | st.integers(40, 300),
        "win_length": st.integers(100, 255),
        "window": st.sampled_from(["hamming", ("kaiser", 4)]),
        "center": st.booleans(),
        "pad_mode": st.sampled_from(["edge", "reflect"]),
        "power": st.sampled_from([1, 1.5]),
        "fmin": st.floats(0, 300),
        "fmax": st.floats(4000, 8000),
        "htk": st.booleans(),
    },
)


def for_formula(hop_length=512, htk=False, **keywords):
    names = {"n_fft": "nfft", "win_length": "nperseg", "pad_mode": "pad"}
    return {"hop": hop_length, "scale": "htk" if htk else "slaney"} | {names.get(k, k): v for k, v in keywords.items()}


@given(st.sampled_from(REAL), BANDS, st.sampled_from(["slaney", None]))
def test_melspectrogram(backend, dtype, keywords, norm):
    y = noise((2, 1500), dtype)
    expected = mel_binding.mel_formula(in_double(y), 16000, norm=norm, **for_formula(**keywords))
    check(gpusig.signal.melspectrogram(y=y, sr=16000, norm=norm, **keywords), expected, y)


@given(st.sampled_from(REAL), BANDS, st.integers(2, 8), st.sampled_from(["ortho", None]), st.sampled_from([0, 22]))
def test_mfcc(backend, dtype, keywords, n_mfcc, norm, lifter):
    y = noise((2, 1500), dtype)
    y[1, 700:] = 0
    expected = mel_binding.mfcc_formula(in_double(y), 22050, n_mfcc, lifter, norm, top_db=80, **for_formula(**keywords))
    check(gpusig.signal.mfcc(y=y, n_mfcc=n_mfcc, norm=norm, lifter=lifter, **keywords), expected, y)


@pytest.mark.parametrize(
    "keywords",
    [{}, {"n_fft": 400, "n_mels": 12, "hop_length": None, "window": np.hamming}, {"window": np.hanning(2048)}],
)
@pytest.mark.parametrize("name", ["melspectrogram", "mfcc"])
def test_equals_librosa(backend, name, keywords):
    librosa, y = pytest.importorskip("librosa"), noise((2, 9000), "float64")
    expected = getattr(librosa.feature, name)(y=y, dtype=float, **keywords)
    check(getattr(gpusig.signal, name)(y=y, **keywords), expected, y)


@pytest.mark.parametrize("keywords", [{"S": np.ones((4, 4))}, {"dct_type": 3}, {"mel_norm": 1}, {"pad_mode": "wrap"}])
def test_what_mfcc_lacks(keywords):
    with pytest.raises(NotImplementedError):
        gpusig.signal.mfcc(y=np.ones(3000), **keywords)
