"""Filters given as sections or as polynomials. An unstable filter is a ValueError.

The output has the signal's precision, whatever that of the coefficients. A state passes through the host, so a call
with a state waits for the device."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Array, Call, doubles, dtype_of, shape_of
from gpusig._library import Handle, choose, lib, pointer, struct, unsupported
from gpusig.signal import _design_arguments
from gpusig.signal._arguments import all_single, axis_of, taps_of

__all__ = ["filtfilt", "firfilter", "firfilter2", "lfilter", "sosfilt", "sosfiltfilt"]

_PADS = {"odd": lib.GSIG_PAD_ODD, "even": lib.GSIG_PAD_EVEN, "constant": lib.GSIG_PAD_EDGE, None: lib.GSIG_PAD_ODD}


def _sections(sos: Array) -> NDArray[Any]:
    rows = _design_arguments.sections(sos)
    if any(a0 != 1 for a0 in rows[:, 3].tolist()):
        raise ValueError("each section's a0, which is sos[:, 3], must be 1")
    return rows


def _state_shape(x: Handle, axis: int, order: int) -> tuple[int, ...]:
    shape = shape_of(x)
    return (*shape[:axis], order, *shape[axis + 1 :])


def _alike(call: Call, x: Handle, state: NDArray[Any]) -> tuple[Handle, NDArray[Any]]:
    """The signal, and a copy of the state for the library to advance. Both are complex if either was."""
    if state.dtype.kind == "c":
        x = call.astype(x, np.promote_types(dtype_of(x), np.complex64))
    return x, np.array(state, np.promote_types(dtype_of(x), np.float64), order="C")


def _last_state(call: Call, state: NDArray[Any], y: Handle, *given: Array) -> Array:
    """The final state. It is in double, which a narrow filter needs between blocks, unless all inputs are single."""
    return call.host_result(state.astype(dtype_of(y)) if all_single(*given) else state)


def sosfilt(sos: Array, x: Array, axis: int = -1, zi: Array | None = None) -> Array:
    """Runs second-order sections, which are real. Given a first state `zi`, it returns the last as well."""
    sections = _sections(sos)
    with Call(x) as call:
        samples, state = call.signal(x), None
        axis = axis_of(samples, axis)
        if zi is not None:
            samples, state = _alike(call, samples, doubles(zi, "zi", allow_complex=True))
            if state.shape != (needed := (len(sections), *_state_shape(samples, axis, 2))):
                raise ValueError(f"zi must have the shape {needed}, not {state.shape}")
        params = struct("sosfilt_params", sos=sections, n_sections=len(sections), axis=axis, zi=state, zf=state)
        y = call.run(lib.gsig_sosfilt, samples, params)
        return call.result(y) if state is None else (call.result(y), _last_state(call, state, y, sos, zi))


def _broadcast_state(zi: Array, needed: tuple[int, ...], axis: int) -> NDArray[Any]:
    state = doubles(zi, "zi", allow_complex=True)
    if state.ndim != len(needed) or any(
        length != needed[d] and (length != 1 or d == axis) for d, length in enumerate(state.shape)
    ):
        raise ValueError(f"zi must have the shape {needed}, or 1 along any axis but {axis}; it has {state.shape}")
    return np.broadcast_to(state, needed)


def _complex_fir(call: Call, taps: NDArray[Any], x: Handle, axis: int) -> Handle:
    h = call.array(taps.astype(np.promote_types(dtype_of(x), np.complex64)))
    return call.run(lib.gsig_convolve, x, h, struct("convolve_params", mode=lib.GSIG_MODE_CAUSAL, axis=axis))


def lfilter(b: Array, a: Array, x: Array, axis: int = -1, zi: Array | None = None) -> Array:
    """Runs a ratio of polynomials. `a` is real, and so is `b` unless `a` is 1 and there is no `zi`."""
    bottom = taps_of(a, "a", allow_number=True)
    top = taps_of(b, "b", allow_number=True, allow_complex=zi is None and bottom.tolist() == [1])
    with Call(x) as call:
        samples, state = call.signal(x), None
        axis = axis_of(samples, axis)
        if top.dtype.kind == "c":
            return call.result(_complex_fir(call, top, samples, axis))
        if zi is not None:
            needed = _state_shape(samples, axis, max(top.size, bottom.size) - 1)
            samples, state = _alike(call, samples, _broadcast_state(zi, needed, axis))
        params = struct("lfilter_params", b=top, a=bottom, n_b=top.size, n_a=bottom.size, axis=axis, zi=state, zf=state)
        y = call.run(lib.gsig_lfilter, samples, params)
        return call.result(y) if state is None else (call.result(y), _last_state(call, state, y, b, a, zi))


def firfilter(b: Array, x: Array, axis: int = -1, zi: Array | None = None) -> Array:
    """cuSignal's name for lfilter() with no denominator."""
    return lfilter(b, np.float32(1), x, axis, zi)


def _filtfilt_params(x: Handle, axis: int, padtype: str | None, padlen: int | None) -> Handle:
    pad = choose("padtype", padtype, _PADS)
    if padtype is None:
        padlen = 0
    elif padlen is not None:
        padlen = max(operator.index(padlen), 0)  # as in SciPy; the library reads -1 as its default
    return struct("filtfilt_params", axis=axis_of(x, axis), padtype=pad, padlen=padlen)


def sosfiltfilt(sos: Array, x: Array, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None) -> Array:
    """Runs real second-order sections forward and then backward, for no phase shift."""
    sections = _sections(sos)
    with Call(x) as call:
        samples = call.signal(x)
        params = _filtfilt_params(samples, axis, padtype, padlen)
        return call.result(call.run(lib.gsig_sosfiltfilt, samples, pointer(sections), len(sections), params))


def filtfilt(
    b: Array,
    a: Array,
    x: Array,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """Runs a ratio of real polynomials forward and then backward. Gustafsson's method is not supported."""
    if choose("method", method, {"pad": False, "gust": True}) or irlen is not None:
        unsupported("method='gust', or its irlen")
    top, bottom = taps_of(b, "b", allow_number=True), taps_of(a, "a", allow_number=True)
    with Call(x) as call:
        samples = call.signal(x)
        params = _filtfilt_params(samples, axis, padtype, padlen)
        y = call.run(lib.gsig_filtfilt, samples, pointer(top), top.size, pointer(bottom), bottom.size, params)
        return call.result(y)


def firfilter2(
    b: Array,
    x: Array,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """cuSignal's name for filtfilt() with no denominator."""
    return filtfilt(b, 1, x, axis, padtype, padlen, method, irlen)
