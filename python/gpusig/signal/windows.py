"""scipy.signal.windows. Each is worked out on the host in float64, and goes to the library `xp` if one is named."""

import numbers
from typing import Any

import numpy as np

from gpusig._call import Array
from gpusig._library import check, choose, lib, pointer, unsupported
from gpusig.signal._arguments import named_window
from gpusig.signal._design_arguments import in_kind_of, in_namespace, vector

__all__ = [
    "barthann",
    "bartlett",
    "blackman",
    "blackmanharris",
    "bohman",
    "boxcar",
    "chebwin",
    "cosine",
    "dpss",
    "exponential",
    "flattop",
    "gaussian",
    "general_cosine",
    "general_gaussian",
    "general_hamming",
    "get_window",
    "hamming",
    "hann",
    "kaiser",
    "kaiser_bessel_derived",
    "lanczos",
    "nuttall",
    "parzen",
    "taylor",
    "triang",
    "tukey",
]


def _window(window: Any, length: int, symmetric: bool, xp: Any, device: Any) -> Array:
    if length < 0 or int(length) != length:
        raise ValueError(f"M must be a whole number and not negative, not {length}")
    values = np.empty(int(length))
    symmetry = lib.GSIG_WINDOW_SYMMETRIC if symmetric else lib.GSIG_WINDOW_PERIODIC
    check(lib.gsig_get_window(named_window(window).encode(), len(values), symmetry, pointer(values)))
    return in_namespace(values, xp, device)


def get_window(window: Any, Nx: int, fftbins: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """The window for a name, a tuple of a name and parameters, or Kaiser's beta. It is periodic if `fftbins`, unless
    the name ends in _symmetric or _periodic."""
    if Nx < 1 or not isinstance(Nx, numbers.Integral):
        raise ValueError(f"Nx must be a positive integer, not {Nx!r}")
    return _window(window, Nx, choose("fftbins", fftbins, {True: False, False: True}), xp, device)


def barthann(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A blend of the Bartlett and Hann windows."""
    return _window("barthann", M, sym, xp, device)


def bartlett(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A triangle that is 0 at both ends."""
    return _window("bartlett", M, sym, xp, device)


def blackman(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Three cosine terms, with sidelobes 58 dB down."""
    return _window("blackman", M, sym, xp, device)


def blackmanharris(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Four cosine terms, with sidelobes 92 dB down."""
    return _window("blackmanharris", M, sym, xp, device)


def bohman(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Half a cycle of a cosine, convolved with itself."""
    return _window("bohman", M, sym, xp, device)


def boxcar(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """All ones."""
    return _window("boxcar", M, sym, xp, device)


def chebwin(M: int, at: float, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """The Dolph-Chebyshev window, with every sidelobe `at` decibels down. It does not warn below 45."""
    return _window(("chebwin", at), M, sym, xp, device)


def cosine(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Half a cycle of a sine."""
    return _window("cosine", M, sym, xp, device)


def dpss(
    M: int,
    NW: float,
    Kmax: int | None = None,
    sym: bool = True,
    norm: int | str | None = None,
    return_ratios: bool = False,
    *,
    xp: Any = None,
    device: Any = None,
) -> Array:
    """The first Slepian sequence only, with SciPy's default norm."""
    is_default = choose("norm", norm, {None: True, "approximate": True, "subsample": False, 2: False})
    if Kmax is not None or return_ratios or not is_default:
        unsupported("dpss with Kmax, return_ratios or a norm other than 'approximate'")
    return _window(("dpss", NW), M, sym, xp, device)


def exponential(
    M: int, center: float | None = None, tau: float = 1.0, sym: bool = True, *, xp: Any = None, device: Any = None
) -> Array:
    """Falls by a factor of e every `tau` samples from `center`."""
    return _window(("exponential", center, tau), M, sym, xp, device)


def flattop(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Five cosine terms, for reading the amplitude of a tone that lies between bins."""
    return _window("flattop", M, sym, xp, device)


def gaussian(M: int, std: float, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A Gaussian, with `std` in samples."""
    return _window(("gaussian", std), M, sym, xp, device)


def general_cosine(M: int, a: Array, sym: bool = True) -> Array:
    """A sum of up to 32 cosines about the middle, with the weights `a`."""
    return in_kind_of(_window(("general_cosine", vector(a, "a")), M, sym, None, None), a)


def general_gaussian(M: int, p: float, sig: float, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """exp(-|n / sig| ** (2 p) / 2), for n samples from the middle."""
    return _window(("general_gaussian", p, sig), M, sym, xp, device)


def general_hamming(M: int, alpha: float, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A cosine raised to a mean of `alpha`."""
    return _window(("general_hamming", alpha), M, sym, xp, device)


def hamming(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A cosine raised to a mean of 0.54."""
    return _window("hamming", M, sym, xp, device)


def hann(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A raised cosine that is 0 at both ends."""
    return _window("hann", M, sym, xp, device)


def kaiser(M: int, beta: float, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """The Kaiser window, for a `beta` of up to 700."""
    return _window(("kaiser", beta), M, sym, xp, device)


def kaiser_bessel_derived(M: int, beta: float, *, sym: bool = True, xp: Any = None, device: Any = None) -> Array:
    """The window of an MDCT, which is symmetric and of even length."""
    return _window(("kaiser_bessel_derived", beta), M, sym, xp, device)


def lanczos(M: int, *, sym: bool = True, xp: Any = None, device: Any = None) -> Array:
    """The main lobe of a sinc."""
    return _window("lanczos", M, sym, xp, device)


def nuttall(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Four cosine terms, with sidelobes 98 dB down."""
    return _window("nuttall", M, sym, xp, device)


def parzen(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A cubic B-spline."""
    return _window("parzen", M, sym, xp, device)


def taylor(
    M: int, nbar: int = 4, sll: float = 30, norm: bool = True, sym: bool = True, *, xp: Any = None, device: Any = None
) -> Array:
    """The Taylor window, with `nbar` sidelobes, 64 at most, that are about `sll` decibels down."""
    return _window(("taylor", nbar, sll, bool(norm)), M, sym, xp, device)


def triang(M: int, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """A triangle that stops short of 0."""
    return _window("triang", M, sym, xp, device)


def tukey(M: int, alpha: float = 0.5, sym: bool = True, *, xp: Any = None, device: Any = None) -> Array:
    """Flat, with cosine tapers over a fraction `alpha` of its length."""
    return _window(("tukey", alpha), M, sym, xp, device)
