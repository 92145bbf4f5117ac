"""Spectral estimates and short-time transforms against SciPy, over their arguments."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import gpusig.signal
from comparing import assert_close, compare, signals, widened
from reference import noise, tolerance

TYPES = ("float32", "float64", "int32", "complex64", "complex128")  # int16 gives single precision; see test_types
SIGNALS = signals(TYPES, least=8)
WINDOWS = st.sampled_from(["hann", "boxcar", "hamming_symmetric", ("tukey", 0.3), ("kaiser", 5)])
DETRENDS = st.sampled_from([False, "constant", "linear"])
RATES = st.sampled_from([1, 0.25, 48000])
ESTIMATE = {"return_onesided": st.booleans(), "scaling": st.sampled_from(["density", "spectrum"])}
AVERAGE = {"average": st.sampled_from(["mean", "median"])}


@st.composite
def segments(draw, **more):
    """Keywords that cut a signal into windows; some do not fit together."""
    size = draw(st.integers(5, 70))
    keywords = {"nperseg": size, "window": draw(WINDOWS)}
    if draw(st.booleans()):
        keywords = {"nperseg": draw(st.sampled_from([None, size])), "window": np.hanning(size) + 0.1}
    optional = {"noverlap": st.integers(-3, size), "nfft": st.integers(size - 1, 2 * size)}
    return keywords | draw(st.fixed_dictionaries({}, optional={"fs": RATES, "detrend": DETRENDS, **optional, **more}))


def other(x, seed=1):
    return (x + noise(x.shape, np.result_type(x, "float32"), seed) * abs(x).max()).astype(x.dtype)


@given(
    SIGNALS,
    st.fixed_dictionaries(
        {}, optional={"fs": RATES, "window": WINDOWS, "nfft": st.integers(5, 400), "detrend": DETRENDS, **ESTIMATE}
    ),
)
def test_periodogram(backend, signal, keywords):
    compare("periodogram", signal[0], axis=signal[1], **keywords)


@pytest.mark.parametrize(("size", "nfft"), [(50, None), (50, 64), (30, 30), (50, 30), (64, 64)])
def test_periodogram_with_a_window_of_values(backend, size, nfft):
    compare("periodogram", noise(50, "float64"), window=np.hamming(size), nfft=nfft)


@given(SIGNALS, segments(**ESTIMATE, **AVERAGE))
def test_welch(backend, signal, keywords):
    compare("welch", signal[0], axis=signal[1], **keywords)


@given(SIGNALS, st.integers(0, 5), segments(**ESTIMATE, **AVERAGE))
def test_csd(backend, signal, shorter, keywords):
    x, axis = signal
    compare("csd", x, other(x).take(range(x.shape[axis] - shorter), axis), axis=axis, **keywords)


def test_csd_broadcasts_and_is_real_for_one_signal(backend):
    x = noise((3, 400), "float64")
    compare("csd", x[:, None], x[:2])
    compare("csd", x, x[:2])
    compare("csd", x, x)


@given(signals(TYPES, least=200), segments())
def test_coherence(backend, signal, keywords):
    x, axis = signal
    if isinstance(keywords["window"], str) and keywords["window"] == "boxcar":
        keywords["detrend"] = False  # or 0 Hz is 0 / 0
    compare("coherence", x, other(x), axis=axis, **keywords)


@given(SIGNALS, segments(**ESTIMATE, mode=st.sampled_from(["psd", "complex", "magnitude"])))
def test_spectrogram(backend, signal, keywords):
    compare("spectrogram", signal[0], axis=signal[1], **keywords)


@pytest.mark.parametrize("mode", ["angle", "phase"])
def test_spectrogram_phases(backend, mode):
    compare("spectrogram", noise((300, 2), "complex128"), nperseg=32, return_onesided=False, axis=0, mode=mode)


@given(
    SIGNALS,
    segments(
        return_onesided=st.booleans(),
        boundary=st.sampled_from(["even", "odd", "constant", "zeros", None]),
        padded=st.booleans(),
        scaling=st.sampled_from(["spectrum", "psd"]),
    ),
)
def test_stft(backend, signal, keywords):
    compare("stft", signal[0], axis=signal[1], **keywords)


@given(
    signals(("complex64", "complex128"), least=4, most=40, ndim=(2, 3)),
    st.sampled_from(["hamming", "boxcar", ("kaiser", 2)]),
    st.fixed_dictionaries(
        {},
        optional={
            "fs": RATES,
            "nperseg": st.integers(2, 4),
            "noverlap": st.integers(0, 4),
            "nfft": st.integers(3, 90),
            "input_onesided": st.booleans(),
            "boundary": st.booleans(),
            "scaling": st.sampled_from(["spectrum", "psd"]),
        },
    ),
)
def test_istft(backend, signal, window, keywords):
    """SciPy's times count the first axis of its result, whichever that is."""
    spectra, axis = signal
    keywords |= {"window": window, "freq_axis": axis, "time_axis": (axis + 1) % spectra.ndim}
    try:
        expected = scipy.signal.istft(widened(spectra), **keywords)[1]
    except ValueError:
        with pytest.raises(ValueError, match="nperseg"):
            gpusig.signal.istft(spectra, **keywords)
        return
    times, x = gpusig.signal.istft(spectra, **keywords)
    assert_close(x, expected, tolerance(spectra.dtype), 0)
    length = x.shape[keywords["time_axis"] - (axis % spectra.ndim < keywords["time_axis"])]
    np.testing.assert_allclose(times, np.arange(length) / keywords.get("fs", 1))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "int64", "float16", "float32", "complex64"])
@pytest.mark.parametrize("name", ["periodogram", "welch", "spectrogram", "stft"])
def test_types(backend, name, dtype):
    x = np.random.default_rng(0).integers(0, 9, 600).astype(dtype)
    ours, theirs = getattr(gpusig.signal, name), getattr(scipy.signal, name)
    actual = ours(x, return_onesided=False)
    assert [value.dtype for value in actual] == [value.dtype for value in theirs(x, return_onesided=False)]
    assert_close(actual, theirs(x.astype(complex), return_onesided=False), tolerance(actual[-1].dtype), 0)


@pytest.mark.parametrize("other", ["int16", "float32"])
@pytest.mark.parametrize("name", ["csd", "coherence"])
def test_int16_is_plain_numbers_in_a_pair(backend, name, other):
    x = noise((2, 900), "int16")
    y = (np.roll(x, 3) // 2).astype(other)
    expected = getattr(scipy.signal, name)(x.astype(float), y.astype(float))
    assert_close(getattr(gpusig.signal, name)(x, y), expected, 1e-5, 0)


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 5)])
def test_no_samples(backend, shape):
    x = np.empty(shape)
    for name in ("periodogram", "welch", "stft"):
        compare(name, x)
    compare("csd", x, np.ones(4))


@pytest.mark.parametrize("keywords", [{"nfft": -1}, {"nperseg": -1}, {"axis": 1}, {"scaling": "x"}, {"detrend": "x"}])
@pytest.mark.parametrize("name", ["welch", "spectrogram", "stft"])
def test_bad_arguments(name, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        getattr(gpusig.signal, name)(np.ones(300), **keywords)


def test_what_is_unsupported():
    x = np.ones(300)
    for keywords in ({"detrend": abs}, {"window": np.ones(8, complex)}, {"y": x[1:]}):
        with pytest.raises(NotImplementedError):
            gpusig.signal.coherence(**{"x": x, "y": x, **keywords})


@pytest.mark.parametrize(
    ("name", "x", "words"),
    [("welch", np.ones(9), "using 9"), ("stft", np.ones(9), "using 9"), ("stft", np.ones(256, complex), "two-sided")],
)
def test_warnings_name_the_caller(name, x, words):
    with pytest.warns(UserWarning, match=words) as caught:
        getattr(gpusig.signal, name)(x)
    assert caught[0].filename == __file__


@given(
    signals(("float32", "float64", "int16"), least=8, ndim=(1, 1)),
    st.integers(1, 30),
    st.sampled_from([False, True, "power", "normalize", "amplitude", "other"]),
    st.booleans(),
    st.booleans(),
)
def test_lombscargle(backend, signal, n_freqs, normalize, weighted, floating_mean):
    y, rng = signal[0], np.random.default_rng(n_freqs)
    x, weights = rng.uniform(0, 20, y.size), rng.uniform(0.1, 2, y.size) if weighted else None
    freqs = np.linspace(0.5, 9, n_freqs)
    compare("lombscargle", x, y, freqs, normalize=normalize, weights=weights, floating_mean=floating_mean)


def test_lombscargle_precenters(backend):
    x, y = noise((2, 50), "float64") + 3
    actual = gpusig.signal.lombscargle(x, y, [1, 2], precenter=True)
    assert_close(actual, scipy.signal.lombscargle(x, y - y.mean(), [1, 2]), tolerance("float64"), 0)


@given(
    signals(("float32", "float64", "int16"), ndim=(1, 2)),
    st.sampled_from([np.e, 1001, [np.pi], [0.9**0.5, 7.1**0.5], 0, [[1.5]]]),
)
def test_vectorstrength(backend, signal, period):
    compare("vectorstrength", signal[0], period, relative_to=1)
