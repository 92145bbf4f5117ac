"""The design of digital recursive filters. There are no analog designs. A pole that rounds onto or past the unit circle
raises ValueError."""

from typing import Any

import numpy as np

from gpusig._call import Array
from gpusig._library import Handle, check, choose, ffi, lib, pointer, struct, unsupported
from gpusig.signal._design_arguments import in_namespace, rate_of, real_if_exact, vector, written_sections

__all__ = [
    "bessel",
    "butter",
    "buttord",
    "cheb1ord",
    "cheb2ord",
    "cheby1",
    "cheby2",
    "ellip",
    "ellipord",
    "iircomb",
    "iirdesign",
    "iirfilter",
    "iirnotch",
    "iirpeak",
]

_BANDS = {
    **dict.fromkeys(["lowpass", "low", "lp", "l"], lib.GSIG_LOWPASS),
    **dict.fromkeys(["highpass", "high", "hp", "h"], lib.GSIG_HIGHPASS),
    **dict.fromkeys(["bandpass", "band", "pass", "bp"], lib.GSIG_BANDPASS),
    **dict.fromkeys(["bandstop", "bands", "stop", "bs"], lib.GSIG_BANDSTOP),
}
_FAMILIES = {
    **dict.fromkeys(["butter", "butterworth"], lib.GSIG_BUTTER),
    **dict.fromkeys(["cheby1", "chebyshev1", "chebyshevi"], lib.GSIG_CHEBY1),
    **dict.fromkeys(["cheby2", "chebyshev2", "chebyshevii"], lib.GSIG_CHEBY2),
    **dict.fromkeys(["ellip", "elliptic", "cauer"], lib.GSIG_ELLIP),
    **dict.fromkeys(["bessel", "bessel_phase", "bessel_delay", "bessel_mag"], lib.GSIG_BESSEL),
}
_NORMS = {"bessel_delay": lib.GSIG_BESSEL_DELAY, "bessel_mag": lib.GSIG_BESSEL_MAG}


def _has_two_edges(band: int) -> bool:
    return band in (lib.GSIG_BANDPASS, lib.GSIG_BANDSTOP)


def _digital_rate(analog: bool, fs: float | None) -> float:
    if analog and fs is not None:
        raise ValueError("an analog filter has no fs")
    if analog:
        unsupported("analog filters")
    return rate_of(fs, 2)


def _as_polynomials(params: Handle, n_poles: int) -> Any:
    b, a = np.empty(n_poles + 1), np.empty(n_poles + 1)
    check(lib.gsig_iirfilter_tf(params, pointer(b), pointer(a), ffi.new("int64_t *")))
    return b, a


def _as_roots(params: Handle, n_poles: int) -> Any:
    zeros, poles, gain = np.empty(n_poles, complex), np.empty(n_poles, complex), ffi.new("double *")
    check(lib.gsig_iirfilter_zpk(params, pointer(zeros), pointer(poles), ffi.new("int64_t *"), gain))
    return zeros if _has_two_edges(params.band) else real_if_exact(zeros), poles, np.float64(gain[0])


def _as_sections(params: Handle, n_poles: int) -> Any:
    return written_sections((n_poles + 1) // 2, lib.gsig_iirfilter, params)


def _design(params: Handle, output: str) -> Any:
    form = choose("output", output.lower(), {"ba": _as_polynomials, "zpk": _as_roots, "sos": _as_sections})
    if not 1 <= params.order <= lib.GSIG_MAX_IIR_ORDER:
        unsupported(f"an order of {params.order}, only 1 to {lib.GSIG_MAX_IIR_ORDER}")
    return form(params, params.order * (1 + _has_two_edges(params.band)))


def iirfilter(
    N: int,
    Wn: Array,
    rp: float | None = None,
    rs: float | None = None,
    btype: str = "band",
    analog: bool = False,
    ftype: str = "butter",
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """A filter of order 1 to 64 from any classical family. Zeros and poles are not in SciPy's order."""
    rate, edges = _digital_rate(analog, fs), vector(Wn, "Wn")
    band, family = choose("btype", btype.lower(), _BANDS), choose("ftype", ftype.lower(), _FAMILIES)
    if len(edges) != 1 + _has_two_edges(band):
        raise ValueError(f"Wn must be {'two edges' if _has_two_edges(band) else 'one edge'} for btype {btype!r}")
    if N < 0 or int(N) != N:
        raise ValueError(f"N must be a whole number and not negative, not {N}")
    for name, level, needs_it in ("rp", rp, lib.GSIG_CHEBY1), ("rs", rs, lib.GSIG_CHEBY2):
        if family in (needs_it, lib.GSIG_ELLIP) if level is None else level < 0:
            raise ValueError(f"{name} must be a positive number of decibels, not {level}")
    params = struct(
        "iirfilter_params",
        family=family,
        band=band,
        order=int(N),
        freq=edges[0],
        freq2=edges[-1],
        rate=rate,
        ripple=rp,
        attenuation=rs,
        norm=_NORMS.get(ftype.lower()),
    )
    return _design(params, output)


def butter(
    N: int, Wn: Array, btype: str = "low", analog: bool = False, output: str = "ba", fs: float | None = None
) -> Any:
    """A Butterworth filter, whose passband is as flat as can be."""
    return iirfilter(N, Wn, None, None, btype, analog, "butter", output, fs)


def cheby1(
    N: int, rp: float, Wn: Array, btype: str = "low", analog: bool = False, output: str = "ba", fs: float | None = None
) -> Any:
    """A Chebyshev filter with `rp` decibels of ripple in the passband."""
    return iirfilter(N, Wn, rp, None, btype, analog, "cheby1", output, fs)


def cheby2(
    N: int, rs: float, Wn: Array, btype: str = "low", analog: bool = False, output: str = "ba", fs: float | None = None
) -> Any:
    """A Chebyshev filter whose stopband is `rs` decibels down."""
    return iirfilter(N, Wn, None, rs, btype, analog, "cheby2", output, fs)


def ellip(
    N: int,
    rp: float,
    rs: float,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """An elliptic filter, with ripple in both bands and the steepest edge for its order."""
    return iirfilter(N, Wn, rp, rs, btype, analog, "ellip", output, fs)


def bessel(
    N: int,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    norm: str = "phase",
    fs: float | None = None,
) -> Any:
    """A Bessel filter, whose delay is nearly constant well below Nyquist."""
    ftype = choose("norm", norm.lower(), {name: f"bessel_{name}" for name in ("phase", "delay", "mag")})
    return iirfilter(N, Wn, None, None, btype, analog, ftype, output, fs)


def _smallest(family: int, wp: Array, ws: Array, gpass: float, gstop: float, rate: float) -> Handle:
    """The params of the filter of lowest order. Its band follows from how the edges lie."""
    passes, stops = vector(wp, "wp"), vector(ws, "ws")
    if len(passes) != len(stops) or len(passes) not in (1, 2):
        raise ValueError(f"wp and ws must both be one edge or both be two, not {len(passes)} and {len(stops)}")
    if len(passes) == 1:
        band = lib.GSIG_LOWPASS if passes[0] < stops[0] else lib.GSIG_HIGHPASS
    else:
        band = lib.GSIG_BANDSTOP if passes[0] < stops[0] else lib.GSIG_BANDPASS
    params = struct(
        "iirfilter_params", family=family, band=band, rate=rate, ripple=float(gpass), attenuation=float(gstop)
    )
    check(lib.gsig_iirord(params, pointer(passes), pointer(stops)))
    return params


def _order_and_edges(params: Handle) -> tuple[int, Any]:
    edges = np.array([params.freq, params.freq2])
    return params.order, edges if _has_two_edges(params.band) else edges[0]


def iirdesign(
    wp: Array,
    ws: Array,
    gpass: float,
    gstop: float,
    analog: bool = False,
    ftype: str = "ellip",
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """The filter of lowest order that loses at most `gpass` decibels at `wp`, and at least `gstop` at `ws`."""
    return _design(
        _smallest(choose("ftype", ftype, _FAMILIES), wp, ws, gpass, gstop, _digital_rate(analog, fs)), output
    )


def buttord(
    wp: Array, ws: Array, gpass: float, gstop: float, analog: bool = False, fs: float | None = None
) -> tuple[int, Any]:
    """The lowest `N`, and its `Wn`, for butter(). A band-stop's edges are exact, where SciPy searches to 1e-5."""
    return _order_and_edges(_smallest(lib.GSIG_BUTTER, wp, ws, gpass, gstop, _digital_rate(analog, fs)))


def cheb1ord(
    wp: Array, ws: Array, gpass: float, gstop: float, analog: bool = False, fs: float | None = None
) -> tuple[int, Any]:
    """The lowest `N`, and its `Wn`, for cheby1(). See buttord()."""
    return _order_and_edges(_smallest(lib.GSIG_CHEBY1, wp, ws, gpass, gstop, _digital_rate(analog, fs)))


def cheb2ord(
    wp: Array, ws: Array, gpass: float, gstop: float, analog: bool = False, fs: float | None = None
) -> tuple[int, Any]:
    """The lowest `N`, and its `Wn`, for cheby2(). See buttord()."""
    return _order_and_edges(_smallest(lib.GSIG_CHEBY2, wp, ws, gpass, gstop, _digital_rate(analog, fs)))


def ellipord(
    wp: Array, ws: Array, gpass: float, gstop: float, analog: bool = False, fs: float | None = None
) -> tuple[int, Any]:
    """The lowest `N`, and its `Wn`, for ellip(). See buttord()."""
    return _order_and_edges(_smallest(lib.GSIG_ELLIP, wp, ws, gpass, gstop, _digital_rate(analog, fs)))


def iirnotch(w0: float, Q: float, fs: float = 2.0, *, xp: Any = None, device: Any = None) -> tuple[Array, Array]:
    """A second-order filter that removes `w0`. Its width, w0 / Q, must be below Nyquist."""
    section = np.empty(6)
    check(lib.gsig_iirnotch(float(w0), float(Q), rate_of(fs), pointer(section)))
    return in_namespace(section[:3], xp, device), in_namespace(section[3:], xp, device)


def iirpeak(w0: float, Q: float, fs: float = 2.0, *, xp: Any = None, device: Any = None) -> tuple[Array, Array]:
    """A second-order filter that keeps only `w0`. Its width, w0 / Q, must be below Nyquist."""
    section = np.empty(6)
    check(lib.gsig_iirpeak(float(w0), float(Q), rate_of(fs), pointer(section)))
    return in_namespace(section[:3], xp, device), in_namespace(section[3:], xp, device)


def iircomb(
    w0: float,
    Q: float,
    ftype: str = "notch",
    fs: float = 2.0,
    *,
    pass_zero: bool = False,
    xp: Any = None,
    device: Any = None,
) -> tuple[Array, Array]:
    """Notches or peaks that are `w0` apart. `Q` must be above 1."""
    peak = choose("ftype", ftype.lower(), {"notch": False, "peak": True})
    params = struct(
        "iircomb_params", freq=float(w0), q=float(Q), rate=rate_of(fs), peak=peak, pass_zero=bool(pass_zero)
    )
    if not 0 < params.freq < params.rate / 2 < np.inf:
        raise ValueError(f"w0 must be between 0 and fs / 2, which is {params.rate / 2}, not {w0}")
    b, a = np.empty((2, round(params.rate / params.freq) + 1))
    check(lib.gsig_iircomb(params, len(b), pointer(b), pointer(a)))
    return in_namespace(b, xp, device), in_namespace(a, xp, device)
