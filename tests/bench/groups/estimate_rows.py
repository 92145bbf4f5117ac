"""Lomb-Scargle, vector strength and Kalman filters, beside CuPy."""

import functools

import numpy as np
from scipy import signal

from array_binding import code, make, make_two
from estimate_binding import kalman, kalman_formula, random_model
from rows import checked_error
from transform_binding import transform
from versus import versus_cupy


def lombscargle(bench, row):
    rng, count = np.random.default_rng(1), int(32768 * bench.scale**0.5)
    t, y, f = np.sort(rng.uniform(0, 1000, count)), rng.normal(size=count), np.linspace(0.01, 10, 2 * count)
    result = versus_cupy(
        bench, row, [t, y, f], functools.partial(transform, "lombscargle"), lambda s, *a: s.lombscargle(*a)
    )
    row.error = checked_error([(result[-50:].numpy(), signal.lombscargle(t, y, f[-50:]))])


def vectorstrength(bench, row):
    events, periods = np.random.default_rng(1).uniform(0, 1000, int(2**18 * bench.scale)), np.linspace(1, 9, 256)
    result = versus_cupy(
        bench, row, [events, periods], lambda *a: make_two("vectorstrength", *a)[0], lambda s, *a: s.vectorstrength(*a)
    )
    row.error = checked_error([(result[-5:].numpy(), signal.vectorstrength(events, periods[-5:])[0])])


def kalman_steps(bench, row):
    """CuPy has no Kalman filter, so its side is the same algebra in array code."""
    rng, filters = np.random.default_rng(1), int(2**18 * bench.scale)
    model = random_model(rng, (), 4, 2, "float32")
    x, p = np.zeros((filters, 4), "float32"), np.zeros((filters, 4, 4), "float32")
    z = rng.normal(size=(20, filters, 2)).astype("float32")

    def ours(x, p, z, *matrices):
        return kalman(
            "filter", *(make("array_astype", a, code("float32")) for a in (x, p)), z, None, **dict(zip(model, matrices))
        )

    def theirs(_, x, p, z, f, q, h, r, __):
        import cupy

        for measured in z:
            x, p = x @ f.T, f @ p @ f.T + q
            gain = p @ h.T @ cupy.linalg.inv(h @ p @ h.T + r)
            x, p = x + (gain @ (measured - x @ h.T)[..., None])[..., 0], p - gain @ h @ p

    result = versus_cupy(bench, row, [x, p, z, *model.values()], ours, theirs)
    row.error = checked_error([(result[:, -9:].numpy(), kalman_formula(x[-9:], p[-9:], z[:, -9:], None, model)[0])])


CASES = {
    "signal lombscargle": lombscargle,
    "signal vectorstrength": vectorstrength,
    "signal kalman_filter": kalman_steps,
}
