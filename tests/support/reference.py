"""What SciPy says, in float64 and in gpusig's terms; for the tests and the benchmark."""

import numpy as np
import scipy.signal


def noise(shape, dtype, seed=0):
    """Uniform over the whole range of an integer type, and otherwise normal."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "i":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype.kind == "c":
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(dtype)
    return rng.standard_normal(shape, dtype)


def in_double(x):
    """Integers are PCM."""
    return x / -float(np.iinfo(x.dtype).min) if x.dtype.kind == "i" else x.astype(np.result_type(x, np.float64))


def relative_rms(actual, expected):
    if actual.shape != expected.shape:
        raise AssertionError(f"the shape is {actual.shape}, not {expected.shape}")
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def tolerance(dtype):
    """The most relative RMS error that a result of this type may have."""
    return {"float32": 1e-5, "float64": 1e-10}[np.finfo(dtype).dtype.name]


def assert_filtered(actual, expected, x):
    """`actual` has the type that a filter gives for `x`, and is right relative to the larger of input and output."""
    assert actual.dtype == (x.dtype if x.dtype.kind != "i" else np.float32)
    assert actual.shape == expected.shape
    if actual.size:
        level = max(np.mean(np.abs(values) ** 2) for values in (expected, in_double(x)))
        assert np.sqrt(np.mean(np.abs(actual - expected) ** 2) / level) <= tolerance(actual.dtype)


def spectrogram(x, rate=1, *, nperseg, hop, nfft=None, window="hann", detrend="none", scaling="density", axis=-1):
    """As linear power."""
    is_real = not np.iscomplexobj(x)
    power = scipy.signal.spectrogram(
        in_double(x),
        rate,
        window,
        nperseg,
        nperseg - hop,
        nfft,
        detrend=detrend != "none" and detrend,
        return_onesided=is_real,
        scaling="density" if scaling == "density" else "spectrum",
        axis=axis,
    )[2]
    if scaling == "fullscale" and is_real:
        # A sine's amplitude squared is twice its mean square, except at 0 Hz and at half the rate.
        np.moveaxis(power, axis % x.ndim, 0)[1 : ((nfft or nperseg) + 1) // 2] *= 2
    return power
