"""Recursive and FIR filters, medians and peaks."""

import functools
import importlib

import numpy as np
import scipy.fft
import scipy.signal

import gpusig.signal
from shapes.job import (
    REAL_DTYPES,
    SAMPLES,
    Job,
    Must,
    Peer,
    beats_peer,
    constant,
    in_double,
    library_of,
    on_real_parts,
    scipy_job,
    with_cupy,
)

MOST_DIRECT = 128  # taps up to which the peers' direct convolutions are timed too
TORCH_IIR_LENGTH = 1 << 13  # torchaudio runs each signal on one thread

# Version 0.1.0 on 2^26 samples and an H200, in seconds. Its median took a time in proportion to the width.
OLD_MEDIAN, OLD_FIND_PEAKS = 4 * 5.7e-3 / 201, 113e-3


def torch_cascade(sections, x, function="lfilter"):
    """Runs the rows of `sections`, each a numerator and then a denominator, by a function of torchaudio's."""
    run = getattr(importlib.import_module("torchaudio.functional"), function)
    for b, a in (row.chunk(2) for row in sections):
        x = on_real_parts(functools.partial(run, a_coeffs=a, b_coeffs=b, clamp=False), x)
    return x


def sosfilt(order, cutoff=0.2, band="lowpass"):
    def design(order):
        return scipy.signal.butter(order, cutoff, band, output="sos")

    sos = design(order)
    on_device = constant(lambda: sos)

    def call(signal, axis, x):
        return signal.sosfilt(sos if signal is gpusig.signal else on_device(x), x, axis=axis)

    def beside(axis, x):
        return {f"order {n}": functools.partial(gpusig.signal.sosfilt, design(n), x, axis) for n in (8, 32)}

    must = Must("order 32 in 4x order 8", lambda row: row.beside["order 32"] / row.beside["order 8"] / 4)
    peer = Peer("torch", lambda _, x: torch_cascade(on_device(x), x), length=TORCH_IIR_LENGTH)
    return scipy_job(f"sosfilt, order {order}", 600, must, call, [peer], beside=beside)


def polynomial_filter(name, order, cutoff, band):
    """lfilter or filtfilt, beside the same filter in sections."""
    ba, sos = (scipy.signal.butter(order, cutoff, band, output=form) for form in ("ba", "sos"))
    on_device, twin = constant(lambda: np.array(ba)), "sosfilt" if name == "lfilter" else "sosfiltfilt"

    def call(signal, axis, x):
        return getattr(signal, name)(*(ba if signal is gpusig.signal else on_device(x)), x, axis=axis)

    return scipy_job(
        f"{name}, order {order}",
        600,
        Must(f"1.3x {twin}", lambda row: row.seconds / row.beside[twin] / 1.3),
        call,
        [Peer("torch", lambda _, x: torch_cascade([on_device(x).ravel()], x, name), length=TORCH_IIR_LENGTH)],
        beside=lambda axis, x: {twin: functools.partial(getattr(gpusig.signal, twin), sos, x, axis)},
        tolerance=1e-9,
    )


def torch_fftconvolve(x, y):
    fft, length = library_of(x).fft, x.shape[-1] + y.shape[-1] - 1
    forward, back = (fft.fft, fft.ifft) if x.is_complex() else (fft.rfft, fft.irfft)
    size = scipy.fft.next_fast_len(length, real=True)
    return back(forward(x, size) * forward(y, size), size)[..., :length]


def fir(count):
    taps = constant(lambda: np.random.default_rng(count).standard_normal(count, "float32"))

    def along(axis, x):
        return taps(x) if x.ndim == 1 else taps(x)[None] if axis else taps(x)[:, None]

    def conv1d(x):
        rows = x.reshape(-1, 1, x.shape[-1])
        return library_of(x).conv1d(rows, taps(x)[None, None], padding=count - 1).view(*x.shape[:-1], -1)

    def convolve1d(axis, x):
        return importlib.import_module("cupyx.scipy.ndimage").convolve1d(x, taps(x), axis, mode="constant")

    peers = [
        Peer("torch", lambda _, x: torch_fftconvolve(x, taps(x))),
        with_cupy(lambda signal, axis, x: signal.oaconvolve(x, along(axis, x), axes=axis)),
    ]
    if count <= MOST_DIRECT:
        peers += [Peer("torch", lambda _, x: on_real_parts(conv1d, x), samples=1 << 23), Peer("CuPy", convolve1d)]
    return Job(
        f"convolve, {count} taps",
        max(4 * count, 600),
        beats_peer(3),
        lambda axis, x: gpusig.signal.convolve(x, along(axis, x)),
        lambda x: scipy.signal.oaconvolve(in_double(x), taps(in_double(x))),
        peers,
    )


def long_pair(name, length):
    """correlate, of one pair of signals, or fftconvolve, of several."""

    def call(signal, axis, x, y):
        return signal.correlate(x, y, method="fft") if name == "correlate" else signal.fftconvolve(x, y, axes=axis)

    def with_torch(_, x, y):
        return torch_fftconvolve(x, y.flip(-1).conj() if name == "correlate" else y)

    fields = {"inputs": 2, "length": length, "local": False, "checked": 1 << 21}
    if name == "correlate":
        fields |= {"signals": 1, "dtypes": ("float32", "float64", "complex64")}  # sums of int16 would wrap around
    return scipy_job(f"{name} of two of {length}", 16, beats_peer(1), call, [Peer("torch", with_torch)], **fields)


def medfilt(width):
    def call(signal, axis, x):
        return signal.medfilt(x, width if x.ndim == 1 else (1, width) if axis else (width, 1))

    def with_torch(_, x):
        padded = library_of(x).nn.functional.pad(x, (width // 2, width // 2))
        return padded.unfold(-1, width, 1).median(-1).values

    def excess(row):
        """Narrow medians were near the floor in 0.1.0, and cannot be three times as fast."""
        return row.seconds / max(OLD_MEDIAN * width * row.samples / SAMPLES / 3, 1.5 * row.floor)

    part = min((1 << 27) // width, 1 << 22)
    fields = {"cupy": {"samples": part}, "dtypes": REAL_DTYPES, "checked": 1 << 14}
    peers = [Peer("torch", with_torch, samples=part)]
    return scipy_job(f"medfilt {width}", max(8 * width, 600), Must("3x 0.1.0", excess), call, peers, **fields)


def find_peaks(distance, length):
    def call(signal, _, x):
        return signal.find_peaks(x, distance=distance)[0]

    def expected(x):
        """Of two equal peaks gpusig keeps the later, and SciPy either, so each is replaced by its rank."""
        peaks, ranks = scipy.signal.find_peaks(x)[0], np.zeros(len(x))
        ranks[peaks[np.argsort(x[peaks], kind="stable")]] = np.arange(len(peaks)) + 1
        return call(scipy.signal, -1, ranks)

    return Job(
        f"find_peaks, distance {distance}",
        16,
        Must("10x 0.1.0", lambda row: row.seconds / (OLD_FIND_PEAKS * row.samples / SAMPLES / 10)),
        functools.partial(call, gpusig.signal),
        expected,
        [with_cupy(call, length=512)],  # it visits the peaks in Python
        dtypes=REAL_DTYPES,
        length=length,
        signals=1,
        local=False,
        checked=1 << 22,
    )
