"""What a real filter does to tones and steps."""

import operator
from collections.abc import Callable
from math import pi
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Array, doubles
from gpusig._library import check, lib, pointer, unsupported
from gpusig.signal._design_arguments import Doubles, counted, denominator, in_kind_of, like, rate_of, sections, vector

__all__ = ["freqz", "freqz_sos", "group_delay", "lfilter_zi", "sosfilt_zi", "sosfreqz"]


def _frequencies(given: Array, whole: bool, rate: float, include_nyquist: bool = False) -> Doubles:
    """An integer is a count of even steps from 0, and anything else the frequencies themselves."""
    try:
        count = None if np.ndim(given) else operator.index(512 if given is None else given)
    except TypeError:
        count = None
    if count is not None:
        return np.linspace(0, rate if whole else rate / 2, count, endpoint=include_nyquist and not whole)
    freqs = np.atleast_1d(doubles(given, "frequency", allow_complex=True))
    if freqs.imag.any():
        unsupported("a complex frequency")
    return freqs.real.copy()


def _at(freqs: Doubles, rate: float, dtype: type, function: Callable[..., int], *factors: Doubles) -> NDArray[Any]:
    """A function's value at each frequency, for the polynomials or the sections in `factors`."""
    values: NDArray[Any] = np.empty(freqs.shape, dtype)
    arguments = (part for array in (*factors, freqs.ravel()) for part in counted(np.ascontiguousarray(array)))
    check(function(*arguments, rate, pointer(values)))
    return values


def _broadcast_response(b: Doubles, a: Doubles, freqs: Doubles, rate: float) -> NDArray[Any]:
    """The axes of `b` and `a` after the first broadcast with each other and with those of `freqs`."""
    filters = np.broadcast_shapes(b.shape[1:], a.shape[1:])
    b, a = (np.broadcast_to(np.moveaxis(c, 0, -1), (*filters, len(c))) for c in (b, a))
    freqs = np.broadcast_to(freqs, np.broadcast_shapes(filters, freqs.shape))
    response = np.empty(freqs.shape, complex)
    for index in np.ndindex(filters):
        part: Any = (..., *(slice(None) if size == 1 else i for i, size in zip(index, filters)))
        response[part] = _at(freqs[part], rate, complex, lib.gsig_freqz, b[index], a[index])
    return response


def freqz(
    b: Array,
    a: Array = 1,
    worN: Array = 512,
    whole: bool = False,
    plot: Callable[[Array, Array], object] | None = None,
    fs: float = 2 * pi,
    include_nyquist: bool = False,
) -> tuple[Array, Array]:
    """Frequencies, and the complex response at each. A frequency exactly on a pole raises ValueError."""
    rate = rate_of(fs)
    freqs = _frequencies(worN, whole, rate, include_nyquist)
    response = _broadcast_response(np.atleast_1d(doubles(b, "b")), np.atleast_1d(doubles(a, "a")), freqs, rate)
    w, h = like(freqs, b, a), like(response, b, a)
    if plot is not None:
        plot(w, h)
    return w, h


def freqz_sos(sos: Array, worN: Array = 512, whole: bool = False, fs: float = 2 * pi) -> tuple[Array, Array]:
    """freqz() for second-order sections."""
    rate = rate_of(fs)
    freqs = _frequencies(worN, whole, rate)
    return like(freqs, sos), like(_at(freqs, rate, complex, lib.gsig_sosfreqz, sections(sos)), sos)


def sosfreqz(*args: Any, **kwargs: Any) -> tuple[Array, Array]:
    """The older name of freqz_sos()."""
    return freqz_sos(*args, **kwargs)


def group_delay(
    system: tuple[Array, Array], w: Array = 512, whole: bool = False, fs: float = 2 * pi
) -> tuple[Array, Array]:
    """Frequencies, and the delay in samples at each. It is 0 on a zero or a pole, with no warning."""
    (b, a), rate = system, rate_of(fs)
    freqs = _frequencies(w, whole, rate)
    delays = _at(freqs, rate, float, lib.gsig_group_delay, vector(b, "b"), vector(a, "a"))
    return in_kind_of(freqs, b, a), in_kind_of(delays, b, a)


def lfilter_zi(b: Array, a: Array) -> Array:
    """The state in which lfilter() starts a step of 1 with no transient."""
    above, below = vector(b, "b"), denominator(a)
    zi = np.empty(max(len(above), len(below), 1) - 1)
    check(lib.gsig_lfilter_zi(*counted(above), *counted(below), pointer(zi)))
    return like(zi, b, a)


def sosfilt_zi(sos: Array) -> Array:
    """The state in which sosfilt() starts a step of 1 with no transient."""
    rows = sections(sos)
    zi = np.empty((len(rows), 2))
    check(lib.gsig_sosfilt_zi(*counted(rows), pointer(zi)))
    return like(zi, sos)
