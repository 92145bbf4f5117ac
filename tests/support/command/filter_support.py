"""Signals for the verb `filter`, and SciPy's answers. Arrays are (frames, channels)."""

import numpy as np
from scipy import signal


def noise(frames, channels=2, dtype="float32"):
    x = 0.1 * np.random.default_rng(frames).standard_normal((frames, channels))
    return (x * np.iinfo(dtype).max if np.dtype(dtype).kind == "i" else x).astype(dtype)


def butter(kind, hz, rate, order=4):
    return signal.butter(order, hz, kind, fs=rate, output="sos")


def notch(hz, rate, q=30):
    return signal.tf2sos(*signal.iirnotch(hz, q, rate))


def error(got, expected):
    """Relative, RMS."""
    assert got.shape == expected.shape
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def level(x):
    """In dB, against a full-scale sine."""
    return 10 * np.log10(2 * np.mean(np.square(x, dtype=float)) + 1e-300)
