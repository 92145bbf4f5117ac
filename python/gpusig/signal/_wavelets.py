"""The continuous wavelet transform, as cuSignal has it and SciPy had it up to 1.14."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpusig._call import Array, Call, doubles
from gpusig._library import check, lib, pointer, struct, unsupported
from gpusig.signal._arguments import axis_of

__all__ = ["cwt", "morlet2", "ricker"]


def ricker(points: int, a: float) -> NDArray[np.float64]:
    """The Mexican hat wavelet of width `a`, in host memory."""
    values = np.empty(points)
    check(lib.gsig_ricker(points, float(a), pointer(values)))
    return values


def morlet2(M: int, s: float, w: float = 5) -> NDArray[np.complex128]:
    """Morlet's wavelet of width `s`, with w / (2 pi s) cycles a sample, in host memory."""
    values = np.empty(M, np.complex128)
    check(lib.gsig_morlet2(M, float(s), float(w), pointer(values)))
    return values


def cwt(
    data: Array,
    wavelet: Callable[..., Array],
    widths: Array,
    dtype: DTypeLike | None = None,
    *,
    w: float | None = None,
    axis: int = -1,
) -> Array:
    """The correlation with a wavelet of each width, along a new first axis. `wavelet` is this package's ricker, or its
    morlet2, which takes `w`. Without a `dtype`, single precision stays single."""
    if wavelet is not ricker and wavelet is not morlet2:
        unsupported("a wavelet other than gpusig.signal.ricker or gpusig.signal.morlet2")
    if wavelet is ricker and w is not None:
        raise TypeError("ricker takes no w")
    sizes = doubles(widths, "widths")
    if sizes.ndim != 1:
        raise ValueError(f"widths must be 1-D, but its shape is {sizes.shape}")
    with Call(data) as call:
        samples = call.signal(data)
        params = struct(
            "cwt_params",
            widths=sizes,
            n_widths=sizes.size,
            wavelet=lib.GSIG_WAVELET_RICKER if wavelet is ricker else lib.GSIG_WAVELET_MORLET2,
            axis=axis_of(samples, axis),
            omega=w,
        )
        rows = call.run(lib.gsig_cwt, samples, params)
        return call.result(rows if dtype is None else call.astype(rows, dtype))
