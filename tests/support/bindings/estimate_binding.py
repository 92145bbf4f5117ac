"""Kalman filters and Lomb-Scargle through ctypes, and their defining formulas in NumPy."""

from ctypes import byref

import numpy as np

from binding import Array, call, struct

MATRICES = ("transition", "process_noise", "observation", "measurement_noise", "control")
Params = struct("kalman_params")


def kalman(name, x, p, *inputs, alpha=1, **model):
    params = byref(Params(alpha=alpha, **{key: array._as_parameter_ for key, array in model.items()}))
    if name == "filter":
        return Array(x.context, "kalman_filter", x, p, *inputs, params)
    return call(f"kalman_{name}", x, p, *inputs, params)


def random_model(rng, filters, n, m, dtype):
    """`filters` is the shape of the axes that come before a matrix."""

    def covariance(size):
        root = rng.normal(size=(*filters, size, size))
        return root @ root.swapaxes(-1, -2) / size + np.eye(size)

    turn = 0.95 * np.linalg.qr(rng.normal(size=(*filters, n, n)))[0]
    parts = (
        turn,
        covariance(n),
        rng.normal(size=(*filters, m, n)) / n**0.5,
        covariance(m),
        rng.normal(size=(*filters, n, 3)),
    )
    return {name: part.astype(dtype) for name, part in zip(MATRICES, parts)}


def kalman_formula(x, p, z, u, model, alpha=1):
    f, q, h, r, b = (model[name].astype(float) for name in MATRICES)
    x, states = x[..., None].astype(float), []
    for step, measured in enumerate(z[..., None]):
        x = f @ x + (0 if u is None else b @ u[step, ..., None])
        p = alpha**2 * f @ p @ f.swapaxes(-1, -2) + q
        gain = p @ h.swapaxes(-1, -2) @ np.linalg.inv(h @ p @ h.swapaxes(-1, -2) + r)
        gain = gain * ~np.isnan(measured).any(-2, keepdims=True)
        x, p = x + gain @ (np.nan_to_num(measured) - h @ x), p - gain @ h @ p
        states.append(x[..., 0])
    return np.array(states), p


def lombscargle_formula(t, y, frequencies, weights=None, result="power", precenter=False, floating_mean=False):
    """Weighted least squares."""
    w = np.ones(len(t)) / len(t) if weights is None else weights / weights.sum()
    y, values = np.sqrt(w) * (y - (w @ y if floating_mean else precenter * y.mean())), []
    for frequency in frequencies:
        basis = (
            np.sqrt(w)[:, None] * np.c_[np.cos(frequency * t), np.sin(frequency * t), np.ones(len(t)) * floating_mean]
        )
        fit = np.linalg.lstsq(basis, y, rcond=None)[0]
        power = np.sum((basis @ fit) ** 2)
        values.append({"power": power * len(t) / 2, "normalize": power / (y @ y), "amplitude": fit[0] + 1j * fit[1]})
    return np.array([value[result] for value in values])
