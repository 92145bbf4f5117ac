"""Lomb-Scargle, vector strength and Kalman filters against SciPy and their formulas."""

import numpy as np
import pytest
from scipy import signal

from array_binding import make_two
from binding import Error
from estimate_binding import kalman, kalman_formula, lombscargle_formula, random_model
from reference import in_double
from transform_binding import check, transform

REAL = pytest.mark.parametrize("dtype", ["float32", "float64"])


def uneven(count, dtype="float64"):
    rng = np.random.default_rng(count)
    t = np.sort(rng.uniform(0, 100, count))
    return t, (2 * np.cos(1.3 * t + 1) + 0.5 + rng.normal(size=count)).astype(dtype)


@REAL
@pytest.mark.parametrize(("count", "bins"), [(7, 33), (1025, 1), (5000, 50), (40, 20000)])
def test_lombscargle_is_scipys(context, dtype, count, bins):
    (t, y), f = uneven(count, dtype), np.linspace(0.1, 5, bins)
    actual = transform("lombscargle", context.array(t), context.array(y[::-1].copy())[::-1], context.array(f))
    check(actual, np.atleast_1d(signal.lombscargle(t, in_double(y), f)), y)


@pytest.mark.parametrize("result", ["power", "normalize", "amplitude"])
@pytest.mark.parametrize("mean", [{}, {"precenter": True}, {"floating_mean": True}])
@pytest.mark.parametrize("weighted", [False, True])
def test_lombscargle_is_least_squares(context, result, mean, weighted):
    (t, y), f = uneven(300), np.linspace(0.1, 5, 20)
    weights = np.arange(300) % 4
    on_device = context.array(weights)
    fields = {"weights": on_device._as_parameter_} if weighted else {}
    actual = transform("lombscargle", *map(context.array, (t, y, f)), result=result, **mean, **fields)
    check(actual, lombscargle_formula(t, y, f, weights if weighted else None, result, **mean), y)


def test_lombscargle_of_one_sample_and_at_zero(context):
    actual = transform("lombscargle", *(context.array(np.array([value])) for value in (2.0, 3.0, 0.0)))
    assert actual.numpy().tolist() == [4.5]


@REAL
@pytest.mark.parametrize("count", [1, 31, 70000])
@pytest.mark.parametrize("periods", [0.7, np.linspace(0.3, 9, 25)])
def test_vectorstrength(context, dtype, count, periods):
    events = uneven(count)[0].astype(dtype)
    strength, phase = make_two("vectorstrength", context.array(events), context.array(np.array(periods)))
    expected = signal.vectorstrength(in_double(events), periods)
    assert strength.shape == phase.shape == np.shape(periods)
    check(strength, expected[0], events)
    check(phase, expected[1], events)


def test_vectorstrength_of_nothing(context):
    some, none = context.array(np.ones(2)), context.array(np.ones(0))
    assert np.isnan(make_two("vectorstrength", none, some)[0].numpy()).tolist() == [True, True]
    assert make_two("vectorstrength", some, none)[1].shape == (0,)


@REAL
@pytest.mark.parametrize(("n", "m"), [(1, 1), (2, 1), (4, 2), (6, 3), (4, 3), (3, 5), (17, 4)])
@pytest.mark.parametrize("shared", [False, True])
def test_kalman(context, dtype, n, m, shared):
    rng, filters, steps = np.random.default_rng(n), 70, 12
    model = random_model(rng, () if shared else (filters,), n, m, dtype)
    shapes = (filters, n), (steps, filters, m), (steps, 1 if shared else filters, 3)
    x, z, u = (rng.normal(size=shape).astype(dtype) for shape in shapes)
    p = np.tile(np.eye(n, dtype=dtype), (filters, 1, 1))
    z[3, ::5, -1] = np.nan
    states, covariance = kalman_formula(x, p, z, u, model, 1.01)

    model = {name: context.array(matrix) for name, matrix in model.items()}
    ours, stepped = ([context.array(x), context.array(p)] for _ in range(2))
    z, u = context.array(z), context.array(u)
    check(kalman("filter", *ours, z, u, alpha=1.01, **model), states, x)
    for step in range(steps):
        kalman("predict", *stepped, u[step : step + 1], alpha=1.01, **model)
        kalman("update", *stepped, z[step : step + 1], **model)
    for actual in (ours, stepped):
        check(actual[0], states[-1], x)
        check(actual[1], covariance, x)


def test_kalman_with_more_filters_than_workers_and_with_none(context):
    rng = np.random.default_rng(1)
    model = random_model(rng, (), 3, 1, "float64")
    on_device = {name: context.array(matrix) for name, matrix in model.items()}
    x, p, z = np.zeros((70000, 3)), np.zeros((70000, 3, 3)), rng.normal(size=(1, 70000, 1))
    check(
        kalman("filter", *map(context.array, (x, p, z)), None, **on_device), kalman_formula(x, p, z, None, model)[0], x
    )
    assert kalman("filter", *map(context.array, (x, p, z[:0])), None, **on_device).shape == (0, 70000, 3)
    assert kalman("filter", *map(context.array, (x[:0], p[:0], z[:, :0])), None, **on_device).shape == (1, 0, 3)


def test_bad_arguments_are_named(context):
    def ones(*shape, dtype="float64"):
        return context.array(np.ones(shape, dtype))

    t, x, p, negative = ones(3), ones(5, 2), ones(5, 2, 2), context.array(np.array([1.0, -1, 1]))
    model = {"transition": ones(2, 2), "process_noise": ones(2, 2)}
    faults = {
        r"times is \(3\), values \(4\)": lambda: transform("lombscargle", t, ones(4), t),
        r"frequencies \(0\)": lambda: transform("lombscargle", t, t, ones(0)),
        "values is complex64": lambda: transform("lombscargle", t, ones(3, dtype="complex64"), t),
        "weights go from -1": lambda: transform("lombscargle", t, t, t, weights=negative._as_parameter_),
        "periods holds -1": lambda: make_two("vectorstrength", t, negative),
        r"events is float64 \(5, 2\)": lambda: make_two("vectorstrength", x, t),
        r"x is float64 \(3\)": lambda: kalman("predict", t, p, None, **model),
        r"p is float64 \(2, 2\), and not float64 \(5, 2, 2\)": lambda: kalman("predict", x, ones(2, 2), None, **model),
        "must be contiguous": lambda: kalman("predict", x[::-1], p, None, **model),
        "control is NULL": lambda: kalman("predict", x, p, t, **model),
        "transition is float32": lambda: kalman("predict", x, p, None, transition=ones(2, 2, dtype="float32")),
        r"observation is float64 \(1, 2\)": lambda: kalman("update", x, p, t, observation=ones(1, 2)),
        "z shares memory": lambda: kalman("update", x, p, x),
        r"z is \(3\), and not": lambda: kalman("filter", x, p, t, None, **model),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
