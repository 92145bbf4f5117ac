"""Peaks, beside CuPy."""

import functools

import numpy as np
from scipy import signal

import peak_binding as ours
from reference import noise
from rows import checked_error
from versus import versus_cupy

SAMPLES = 1 << 24
WLEN = 1001


def recording(bench, share=1, dtype="float32"):
    """A third of its samples are peaks."""
    return noise(max(int(SAMPLES * share * bench.scale), 1000), dtype)


def extrema(bench, row, *, name, order):
    x = recording(bench)
    work = functools.partial(ours.argrel, name, order=order)
    result = versus_cupy(bench, row, [x], work, lambda s, x: getattr(s, f"argrel{name}")(x, order=order))
    np.testing.assert_array_equal(result.numpy(), getattr(signal, f"argrel{name}")(x, order=order))


def find(bench, row, share=1, with_cupy=True, **conditions):
    x = recording(bench, share, "float64" if "distance" in conditions else "float32")  # SciPy breaks ties any way
    theirs = with_cupy and (lambda s, x: s.find_peaks(x, **conditions))
    result = versus_cupy(bench, row, [x], lambda x: ours.find_peaks(x, **conditions)[0], theirs)
    np.testing.assert_array_equal(result.numpy(), signal.find_peaks(x, **conditions)[0])


def measure(bench, row, *, name):
    x, function = recording(bench), f"peak_{name}"
    peaks = signal.find_peaks(x)[0]
    result = versus_cupy(
        bench,
        row,
        [x, peaks],
        lambda *arrays: getattr(ours, function)(*arrays, wlen=WLEN)[name],
        lambda s, *arrays: getattr(s, function)(*arrays, wlen=WLEN),
    )
    row.error = checked_error([(result.numpy(), getattr(signal, function)(x, peaks, wlen=WLEN)[0])])


CASES = {
    "signal argrelmax": functools.partial(extrema, name="max", order=1),
    "signal argrelmin, order 8": functools.partial(extrema, name="min", order=8),
    "signal find_peaks": find,
    "signal find_peaks height, threshold": functools.partial(find, height=1, threshold=0.5),
    "signal find_peaks distance": functools.partial(find, with_cupy=False, distance=50),  # which loops over the peaks
    "signal find_peaks distance, short": functools.partial(find, share=2**-13, distance=50),
    "signal find_peaks prominence, width": functools.partial(find, prominence=1, width=2, wlen=WLEN),
    "signal peak_prominences": functools.partial(measure, name="prominences"),
    "signal peak_widths": functools.partial(measure, name="widths"),
}
