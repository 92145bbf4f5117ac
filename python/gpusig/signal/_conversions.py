"""A real digital filter as zeros and poles, as polynomials, and as sections. Roots are not in SciPy's order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Array, doubles
from gpusig._library import check, choose, ffi, lib, pointer, unsupported
from gpusig.signal._design_arguments import (
    Doubles,
    counted,
    denominator,
    in_kind_of,
    like,
    real_if_exact,
    sections,
    vector,
    written_sections,
)

__all__ = ["sos2tf", "sos2zpk", "tf2sos", "tf2zpk", "zpk2sos", "zpk2tf"]


def _roots_and_gain(z: Array, p: Array, k: Array) -> tuple[NDArray[Any], NDArray[Any], float]:
    zeros, poles = (vector(roots, name, allow_complex=True).astype(complex) for roots, name in ((z, "z"), (p, "p")))
    gain = doubles(k, "k", allow_complex=True).item()
    if gain.imag:
        raise ValueError(f"k must be real, not {gain}")
    return zeros, poles, gain.real


def _check_pairing(pairing: str | None, analog: bool) -> None:
    if not choose("pairing", pairing, {None: True, "nearest": True, "keep_odd": False, "minimal": False}):
        unsupported(f"the pairing {pairing!r}")
    if analog and pairing:
        raise ValueError("an analog filter has no pairing 'nearest'")
    if analog:
        unsupported("analog filters")


def zpk2tf(z: Array, p: Array, k: Array) -> tuple[Array, Array]:
    """The polynomials `b` and `a`. A complex root without its conjugate raises ValueError."""
    if np.ndim(z) > 1:
        unsupported("a z with a row for each of several outputs")
    zeros, poles, gain = _roots_and_gain(z, p, k)
    b, a = np.empty(len(zeros) + 1), np.empty(len(poles) + 1)
    check(lib.gsig_zpk2tf(*counted(zeros), *counted(poles), gain, pointer(b), pointer(a)))
    return like(b, z, p), like(a, z, p)


def zpk2sos(z: Array, p: Array, k: Array, pairing: str | None = None, *, analog: bool = False) -> Array:
    """Second-order sections, with the pairing 'nearest' only."""
    _check_pairing(pairing, analog)
    zeros, poles, gain = _roots_and_gain(z, p, k)
    count = (max(len(zeros), len(poles)) + 1) // 2
    return in_kind_of(written_sections(count, lib.gsig_zpk2sos, *counted(zeros), *counted(poles), gain), z, p)


def _polynomials(b: Array, a: Array) -> tuple[Doubles, Doubles]:
    rows = np.atleast_2d(doubles(b, "b"))
    if rows.ndim == 2 and len(rows) != 1:
        unsupported("a b with a row for each of several outputs")
    return vector(rows[0] if rows.ndim == 2 else rows, "b"), denominator(a)


def tf2zpk(b: Array, a: Array) -> tuple[Array, Array, Any]:
    """Zeros, poles and gain. Leading coefficients of `b` are dropped only if they are exactly 0."""
    above, below = _polynomials(b, a)
    zeros, poles = np.empty(len(above), complex), np.empty(len(below), complex)
    n_zeros, gain = ffi.new("int64_t *"), ffi.new("double *")
    check(lib.gsig_tf2zpk(*counted(above), *counted(below), pointer(zeros), n_zeros, pointer(poles), gain))
    z, p, k = (
        like(x, b, a) for x in (real_if_exact(zeros[: n_zeros[0]]), real_if_exact(poles[:-1]), np.array(gain[0]))
    )
    return z, p, k[()]


def tf2sos(b: Array, a: Array, pairing: str | None = None, *, analog: bool = False) -> Array:
    """Second-order sections, with the pairing 'nearest' only. Unlike SciPy, it keeps the delay of a `b` that starts
    with 0."""
    _check_pairing(pairing, analog)
    above, below = _polynomials(b, a)
    count = max(len(above), len(below)) // 2
    return in_kind_of(written_sections(count, lib.gsig_tf2sos, *counted(above), *counted(below)), b, a)


def sos2tf(sos: Array) -> tuple[Array, Array]:
    """The polynomials `b` and `a`. Unlike SciPy, it keeps the delay of a section that starts with 0."""
    rows = sections(sos)
    b, a = np.empty((2, 2 * len(rows) + 1))
    check(lib.gsig_sos2tf(*counted(rows), pointer(b), pointer(a)))
    return like(b, sos), like(a, sos)


def sos2zpk(sos: Array) -> tuple[Array, Array, Any]:
    """Zeros, poles and gain. A section that starts with 0 has a zero fewer, where SciPy puts one at the origin."""
    rows = sections(sos)
    zeros, poles = np.empty((2, 2 * len(rows)), complex)
    n_zeros, gain = ffi.new("int64_t *"), ffi.new("double *")
    check(lib.gsig_sos2zpk(*counted(rows), pointer(zeros), n_zeros, pointer(poles), gain))
    return in_kind_of(zeros[: n_zeros[0]], sos), in_kind_of(poles, sos), np.float64(gain[0])
