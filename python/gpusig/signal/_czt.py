"""The z-transform along a spiral, and the spectrum of a band."""

from gpusig._call import Array, Call, doubles
from gpusig._library import lib, struct
from gpusig.signal._arguments import axis_of
from gpusig.signal._segments import count

__all__ = ["czt", "zoom_fft"]


def _points(m: int | None) -> int | None:
    if m is not None and not hasattr(m, "__index__"):
        raise ValueError(f"m must be a positive integer, not {m!r}")
    return count("m", m)


def _parts(z: complex) -> tuple[float, float]:
    return complex(z).real, complex(z).imag


def czt(x: Array, m: int | None = None, w: complex | None = None, a: complex = 1 + 0j, *, axis: int = -1) -> Array:
    """The z-transform at the `m` points a / w^k. Unlike in SciPy, single precision stays single, and a spiral so far
    off the unit circle that no digit would be right is a ValueError."""
    if w == 0:
        raise ValueError("w cannot be 0")
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        params = struct("czt_params", m=_points(m), w=None if w is None else _parts(w), a=_parts(a), axis=axis)
        return call.result(call.run(lib.gsig_czt, samples, params))


def zoom_fft(
    x: Array, fn: Array, m: int | None = None, *, fs: float = 2, endpoint: bool = False, axis: int = -1
) -> Array:
    """The spectrum at `m` points from fn[0] to fn[1], or from 0 to `fn`. Single precision stays single."""
    edges = doubles(fn, "fn").ravel().tolist()
    if len(edges) not in (1, 2):
        raise ValueError(f"fn must be one frequency or two, not {len(edges)}")
    with Call(x) as call:
        samples = call.signal(x)
        params = struct(
            "zoom_fft_params",
            axis=axis_of(samples, axis),
            low=edges[0] if len(edges) == 2 else 0,
            high=edges[-1],
            m=_points(m),
            rate=float(fs),
            endpoint=bool(endpoint),
        )
        return call.result(call.run(lib.gsig_zoom_fft, samples, params))
