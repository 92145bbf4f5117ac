"""Analytic signals and envelopes."""

import operator
from collections.abc import Sequence

import numpy as np

from gpusig._call import Array, Call, dtype_of, shape_of
from gpusig._library import choose, ffi, lib, struct
from gpusig.signal._arguments import axis_of

__all__ = ["envelope", "hilbert", "hilbert2"]

_RESIDUALS = {"lowpass": lib.GSIG_RESIDUAL_LOWPASS, "all": lib.GSIG_RESIDUAL_ALL, None: None}


def _points(argument: str, count: int) -> int:
    if count < 1:
        raise ValueError(f"{argument} must be positive, not {count}")
    return operator.index(count)


def hilbert(x: Array, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal: the real `x`, plus i times its Hilbert transform."""
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        params = struct("hilbert_params", n=_points("N", shape_of(samples)[axis] if N is None else N), axis=axis)
        return call.result(call.run(lib.gsig_hilbert, samples, params))


def hilbert2(x: Array, N: int | Sequence[int] | None = None, axes: Sequence[int] = (-2, -1)) -> Array:
    """The analytic signal over two axes."""
    if len(axes) != 2:
        raise ValueError(f"axes must be two, not {axes}")
    with Call(x) as call:
        samples = call.signal(x)
        while len(shape_of(samples)) < 2:
            samples = call.run(lib.gsig_array_expand_dims, samples, 0)
        axes = [axis_of(samples, axis) for axis in axes]
        if N is None:
            N = [shape_of(samples)[axis] for axis in axes]
        lengths = [N, N] if isinstance(N, int | np.integer) else N
        if len(lengths) != 2:
            raise ValueError(f"N must be one length or two, not {N}")
        params = struct("hilbert2_params", n=[_points("N", n) for n in lengths], axes=axes)
        return call.result(call.run(lib.gsig_hilbert2, samples, params))


def envelope(
    z: Array,
    bp_in: tuple[int | None, int | None] = (1, None),
    *,
    n_out: int | None = None,
    squared: bool = False,
    residual: str | None = "lowpass",
    axis: int = -1,
) -> Array:
    """The envelope of a band of bins, stacked on the residual unless that is None. A band with an end at bin 0 is like
    any other, where SciPy 1.17 takes it to be empty or leaves it no residual."""
    if len(bp_in) != 2 or not all(end is None or isinstance(end, int | np.integer) for end in bp_in):
        raise ValueError(f"bp_in must be two bins, of which either may be None, not {bp_in}")
    if not (n_out is None or isinstance(n_out, int | np.integer)):
        raise ValueError(f"n_out must be an integer or None, not {n_out!r}")
    with Call(z) as call:
        samples = call.signal(z)
        params = struct(
            "envelope_params",
            bp_in=[lib.GSIG_OPEN_END if end is None else end for end in bp_in],
            n_out=None if n_out is None else _points("n_out", n_out),
            squared=bool(squared),
            residual=choose("residual", residual, _RESIDUALS),
            axis=axis_of(samples, axis),
        )
        if residual is None:
            return call.result(call.run(lambda place: lib.gsig_envelope(samples, params, place, ffi.NULL)))
        outline, rest = call.run_many(2, lib.gsig_envelope, samples, params)
        return call.result(call.run(lib.gsig_stack, [call.astype(outline, dtype_of(rest)), rest], 2, 0))
