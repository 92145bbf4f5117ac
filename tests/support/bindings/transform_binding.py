"""The z-transform, cepstra, wavelets and radar through ctypes, and their defining formulas in NumPy."""

from ctypes import byref

import numpy as np
from scipy import signal

from array_binding import make, make_two
from binding import struct
from headers import renaming
from reference import relative_rms, tolerance

PARAMS = {
    **{name: struct(f"{name}_params") for name in ("czt", "zoom_fft", "minimum_phase", "cwt", "ambgfun", "mvdr")},
    **dict.fromkeys(
        ("real_cepstrum", "complex_cepstrum", "inverse_complex_cepstrum", "minimum_phase_sequence"),
        struct("cepstrum_params"),
    ),
    **dict.fromkeys(("pulse_compression", "pulse_doppler"), struct("pulse_params")),
    "ca_cfar": struct("cfar_params"),
    "lombscargle": renaming(struct("lombscargle_params"), "result", normalize="normalized"),
}


def transform(name, *arrays, **fields):
    return (make_two if name in ("complex_cepstrum", "ca_cfar") else make)(name, *arrays, byref(PARAMS[name](**fields)))


def cwt(x, widths, **fields):
    widths = np.array(widths, float)
    return transform("cwt", x, widths=widths.ctypes.data, n_widths=len(widths), **fields)


def wavelet_formula(name, length, width, omega=5):
    t = (np.arange(length) - (length - 1) / 2) / width
    shape = 2 / np.sqrt(3) * (1 - t**2) if name == "ricker" else np.exp(1j * omega * t)
    return shape * np.exp(-(t**2) / 2) / np.sqrt(width) / np.pi**0.25


def cwt_formula(x, widths, name, omega=5):
    wavelets = (wavelet_formula(name, min(10 * width, len(x)), width, omega) for width in widths)
    return np.array([signal.convolve(x, wavelet[::-1].conj(), "same") for wavelet in wavelets])


def real_cepstrum_formula(x, n=None):
    return np.fft.ifft(np.log(abs(np.fft.fft(x, n)))).real


def complex_cepstrum_formula(x, n=None):
    spectrum = np.fft.fft(x, n)
    n, phase = spectrum.shape[-1], np.unwrap(np.angle(spectrum))
    delay = np.rint(phase[..., n // 2] / np.pi)
    phase -= 2 * np.pi * delay[..., None] * np.arange(n) / n
    return np.fft.ifft(np.log(abs(spectrum)) + 1j * phase).real, delay.astype("int64")


def minimum_sequence_formula(x, n=None):
    cepstrum = real_cepstrum_formula(x, n)
    twice = 2 * np.arange(cepstrum.shape[-1])
    weights = np.where(twice == 0, 1, 1 + np.sign(len(twice) - twice))
    return np.fft.ifft(np.exp(np.fft.fft(cepstrum * weights))).real


def compression_formula(x, pulse, nfft=None):
    nfft = nfft or x.shape[-1]
    return np.fft.ifft(np.fft.fft(x, nfft) * np.fft.fft(pulse, nfft).conj())


def cfar_formula(power, guard, reference, pfa=1e-3):
    """The thresholds where the cells fit."""
    cells = np.pad(np.zeros(2 * np.array(guard) + 1), np.repeat(reference, 2).reshape(2, 2), constant_values=1)
    return (pfa ** (-1 / cells.sum()) - 1) * signal.convolve2d(power, cells, "valid")


def ambiguity_formula(x, y, delays, cycles):
    padded, n = np.pad(x, len(y)), np.arange(len(y))
    products = y * padded[len(y) + np.array(delays)[:, None] + n].conj()
    return abs(products @ np.exp(2j * np.pi * np.outer(n, cycles))) / np.linalg.norm(x) / np.linalg.norm(y)


def mvdr_formula(covariance, steering):
    solved = np.linalg.solve(covariance, steering)
    return solved / (steering.conj() * solved).sum(0)


def check(actual, expected, x):
    """`actual` has the precision that `x` calls for, and is right to it."""
    precision = np.finfo("float32" if x.dtype.kind == "i" else x.dtype).dtype
    assert actual.dtype == np.result_type(precision, "complex64" if np.iscomplexobj(expected) else "float32")
    assert relative_rms(actual.numpy(), expected) <= tolerance(precision)


def lowest_at_nyquist(taps):
    """Symmetric taps with a dip at Nyquist, which is one bin. Any other lowest bin has a mirror image that differs by
    rounding alone, and Hilbert's method for minimum phase takes the logarithm of that difference."""
    count = taps.shape[-1]
    return taps - 0.1 / count * np.hanning(count) * (-1.0) ** (np.arange(count) - count // 2)
