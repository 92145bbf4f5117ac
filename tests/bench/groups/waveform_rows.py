"""Waveforms, beside CuPy."""

import functools

import numpy as np
from scipy import signal

import waveform_binding as ours
from rows import checked_error
from versus import versus_cupy

SAMPLES = 1 << 25


def wave(bench, row, *, name, args=(), end=10, dtype="float32"):
    t = np.linspace(0, end, int(SAMPLES * bench.scale), dtype=dtype)
    alike = [t.dtype.type(value) for value in args] if len(args) == 1 else args  # CuPy wants a width of the times' type
    result = versus_cupy(
        bench, row, [t], lambda t: getattr(ours, name)(t, *args), lambda s, t: getattr(s, name)(t, *alike)
    )
    row.error = checked_error([(result[::101].numpy(), getattr(signal, name)(t[::101].astype(float), *args))])


def impulse(bench, row):
    length = int(SAMPLES * bench.scale)
    work = functools.partial(ours.unit_impulse, bench.context, (length,), (7,))
    result = versus_cupy(bench, row, [], work, lambda s: s.unit_impulse(length, 7))
    np.testing.assert_array_equal(result.numpy(), signal.unit_impulse(length, 7))


CASES = {
    **{
        f"signal chirp {method}": functools.partial(wave, name="chirp", args=(20.0, 10.0, 20_000.0, method))
        for method in ours.METHODS
    },
    "signal chirp float64": functools.partial(wave, name="chirp", args=(20.0, 10.0, 20_000.0), dtype="float64"),
    # CuPy cannot compile these two for float32.
    "signal sawtooth": functools.partial(wave, name="sawtooth", args=(0.3,), end=10_000, dtype="float64"),
    "signal square": functools.partial(wave, name="square", args=(0.3,), end=10_000, dtype="float64"),
    "signal gausspulse": functools.partial(wave, name="gausspulse", end=0.003),
    "signal unit_impulse": impulse,
}
