"""Roots and conversions against SciPy, and against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import binding
import design_binding as design
from design_binding import assert_same_roots


def comb(delay, feedback):
    return np.r_[1, np.zeros(delay - 1), -feedback]


def random_roots(rng, n):
    pairs = rng.uniform(0.1, 1.2, rng.integers(n // 2 + 1)) * 1j
    pairs *= np.exp(1j * rng.uniform(-1.5, 1.5, len(pairs)))
    return rng.permutation(np.r_[pairs, pairs.conj(), rng.uniform(-1, 1, n - 2 * len(pairs))])


def real_factors(roots):
    """Exactly, checking that each root is real or is followed by its conjugate."""
    remaining = iter(roots)
    for root in remaining:
        re, im = Fraction(root.real), Fraction(root.imag)
        assert not im or next(remaining) == root.conjugate()
        yield [1, -2 * re, re * re + im * im] if im else [1, -re]


SHORT = {
    "constant": [3],
    "linear": [2, 1],
    "only zeros": [2, 0, 0, 0],
    "narrow low-pass": signal.butter(8, 0.01)[1],
    "its numerator": signal.butter(8, 0.01)[0],
    "band-pass of order 40": signal.butter(20, [0.1, 0.2], "bandpass")[1],
    "elliptic": signal.ellip(12, 1, 80, 0.02)[1],
    "double": [1, -2, 1],
    "triple": [1, -3, 3, -1],
    "forty-fold": np.poly([-1] * 40),
    "repeated pairs": np.poly([0.5 + 0.5j, 0.5 - 0.5j] * 4),
    "mixed": np.poly([0.5] * 4 + [0, 0, 0.75j, -0.75j, -0.25, -0.25]),
    "repeated comb": np.convolve(np.convolve(comb(8, 1), comb(8, 1)), comb(8, 1)),
    "comb of pairs": [1, 0, 0, 1, 0, 0, 0.5],
    "tiny end taps": signal.firwin(41, 0.2),
    "integers to 20": np.poly(np.arange(1.0, 21)),
    "wide range": np.poly([1e-100, 1, 1e100]),
}
LONG = {
    "comb": comb(2000, 0.9),
    "odd comb": comb(1999, -0.5),
    "plucked string": np.r_[1, np.zeros(998), -0.49, -0.49],
    "double roots": np.convolve(np.ones(200), np.ones(200)),
    "comb and a triple root": np.convolve(comb(300, 0.5), np.poly([0.5] * 3)),
    "noise": np.random.default_rng(0).normal(size=500),
}


@pytest.mark.parametrize("name", SHORT)
def test_roots_multiply_back(name):
    c = np.array(SHORT[name], float)
    product = np.array([Fraction(c[0])])
    for factor in real_factors(design.roots(c)):
        product = np.convolve(product, factor)
    assert_allclose(product.astype(float), c, rtol=0, atol=2e-14 * np.abs(c).max())


@pytest.mark.parametrize("name", LONG)
def test_many_roots_multiply_back(name):
    c, roots = LONG[name], design.roots(LONG[name])
    assert sum(len(factor) - 1 for factor in real_factors(roots)) == len(c) - 1
    x = np.exp(1j * np.linspace(0.1, 3, 50))
    product = c[0] * np.prod(x[:, None] - np.random.default_rng(0).permutation(roots), axis=1)
    assert_allclose(product, np.polyval(c, x), rtol=0, atol=1e-14 * len(c) * np.abs(c).sum())


def test_ill_conditioned_roots_are_exact():
    """These coefficients are exact, and numpy.roots loses about ten digits."""
    expected = np.arange(1.0, 17)
    assert_same_roots(design.roots(np.poly(expected)), expected, 1e-14)


def test_from_random_roots():
    rng = np.random.default_rng(1)
    for _ in range(300):
        zpk = random_roots(rng, rng.integers(12)), random_roots(rng, rng.integers(12)), rng.normal()
        assert_allclose(design.zpk2sos(*zpk), signal.zpk2sos(*zpk), rtol=0, atol=1e-14)
        for ours, theirs in zip(design.zpk2tf(*zpk), signal.zpk2tf(*zpk)):
            assert_allclose(ours, theirs, rtol=0, atol=1e-13)


def test_pairing_settles_ties_as_scipy_does():
    rng = np.random.default_rng(2)
    for _ in range(200):
        pairs = rng.choice([0.5j, 1j, 0.375 + 0.5j, -0.375 + 0.5j], (2, 2))
        zeros, poles = np.c_[pairs, pairs.conj(), rng.choice([-1, -0.5, 0, 0.5, 1], (2, 3))]
        assert_array_equal(design.zpk2sos(zeros, poles, 1), signal.zpk2sos(zeros, poles, 1))


def test_from_random_coefficients():
    rng = np.random.default_rng(3)
    for _ in range(100):
        b, a = rng.normal(size=rng.integers(1, 12)), rng.normal(size=rng.integers(1, 12))
        assert_allclose(design.tf2sos(b, a), signal.tf2sos(b, a), rtol=1e-11, atol=1e-11)
        sos = rng.normal(size=(rng.integers(1, 8), 6))
        assert_allclose(design.sos2tf(sos), signal.sos2tf(sos), rtol=0, atol=1e-12)
        for ours, theirs in (design.tf2zpk(b, a), signal.tf2zpk(b, a)), (design.sos2zpk(sos), signal.sos2zpk(sos)):
            assert_same_roots(ours[0], theirs[0], 1e-11)
            assert_same_roots(ours[1], theirs[1], 1e-11)
            assert_allclose(ours[2], theirs[2], rtol=1e-14)


def test_long_filter_survives_a_round_trip():
    taps = signal.firwin(401, 0.23)
    assert_allclose(design.zpk2tf(*design.tf2zpk(taps, [1]))[0], taps, rtol=0, atol=1e-13)


def test_tiny_numerator_keeps_its_zeros():
    """SciPy drops leading coefficients below 1e-14."""
    b, a = signal.butter(8, 0.01)
    zeros, _, gain = design.tf2zpk(b, a)
    assert (len(zeros), gain) == (8, b[0])


@pytest.mark.parametrize("b", [[0, 1], [0, 0, 0, 2], [0, 0, 0, 1, 2, 3], [0, 1, 0.5, 0], [0, 0]])
def test_sections_keep_a_delay(b):
    a, impulse = [2, -1, 0.5], signal.unit_impulse(30)
    assert_allclose(signal.sosfilt(design.tf2sos(b, a), impulse), signal.lfilter(b, a, impulse), atol=1e-14)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: design.roots([0, 1]), "c[0] must not be 0"),
        (lambda: design.roots([1, np.inf]), "c[1] must be finite"),
        (lambda: design.roots([1e-300, 1e300]), "roots would overflow"),
        (lambda: design.roots(np.ones(10000)), "up to a degree of 8192"),
        (lambda: design.zpk2sos([1j], [], 1), "zeros: 0+1i has no conjugate"),
        (lambda: design.zpk2tf([], [1j, -1.1j], 1), "poles: 0+1i has no conjugate"),
        (lambda: design.zpk2tf([1e200] * 2, [], 1), "b would overflow"),
        (lambda: design.zpk2sos([], [], np.nan), "gain must be finite"),
        (lambda: design.tf2sos([1], [0, 1]), "a[0] must not be 0"),
        (lambda: design.tf2zpk([], [1]), "n_b must be at least 1"),
        (lambda: design.sos2tf([1, 0, 0, 0, 1, 0]), "a0 of section 0"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(binding.Error) as failure:
        attempt()
    assert message in str(failure.value)
