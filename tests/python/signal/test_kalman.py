"""Kalman filters against their defining formulas."""

import numpy as np
import pytest

from estimate_binding import kalman_formula, random_model
from gpusig.signal import KalmanFilter
from reference import relative_rms, tolerance


def track(dtype, shared, n, m, put=np.asarray, get=np.asarray):
    rng, points = np.random.default_rng(0), 5
    model = random_model(rng, () if shared else (points,), n, m, dtype)
    z, u = rng.normal(size=(6, points, m)).astype(dtype), rng.normal(size=(6, points, 3)).astype(dtype)
    z[2, 1, 0] = np.nan
    filters = KalmanFilter(n, m, 3, points, dtype)
    states, p = kalman_formula(filters.x[..., 0], filters.P, z, u, model, 1.25)
    filters.F, filters.Q, filters.H, filters.R, filters.B = map(put, model.values())
    filters.alpha = 1.25
    for measured, control in zip(z, u):
        filters.predict(put(control))
        filters.update(put(measured[..., None]))
    assert get(filters.x).dtype == get(filters.P).dtype == dtype
    assert relative_rms(get(filters.x), states[-1, ..., None]) < tolerance(dtype)
    assert relative_rms(get(filters.P), p) < tolerance(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("shared", "n", "m"), [(True, 4, 2), (False, 3, 1), (False, 1, 1)])
def test_steps(backend, dtype, shared, n, m):
    track(dtype, shared, n, m)


def test_steps_in_cupy_on_a_gpu():
    cupy = pytest.importorskip("cupy")
    track("float32", False, 4, 2, cupy.asarray, lambda y: y.get())


def test_numbers_and_matrices_for_one_step(backend):
    filters = KalmanFilter(1, 1, points=2)
    before = filters.P
    filters.predict(F=2, Q=0)
    filters.update(None)
    filters.update([10], R=4, H=[[1]])
    assert (filters.x.tolist(), filters.P.tolist()) == ([[[5]]] * 2, [[[2]]] * 2)
    assert (before == 1).all() and (filters.F == 1).all()


def test_mistakes():
    with pytest.raises(ValueError, match="dim_x"):
        KalmanFilter(0, 1)
    with pytest.raises(ValueError, match="dtype"):
        KalmanFilter(1, 1, dtype=int)
    with pytest.raises(ValueError, match="z is"):
        KalmanFilter(4, 2, points=3).update(np.ones((2, 3)))
    with pytest.raises(ValueError, match="transition"):
        KalmanFilter(4, 2).predict(F=np.eye(3))
