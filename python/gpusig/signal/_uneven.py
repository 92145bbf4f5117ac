"""Periods in samples and events that are unevenly spaced."""

from typing import Any

from gpusig._call import Array, Call, shape_of
from gpusig._library import choose, lib, struct

__all__ = ["lombscargle", "vectorstrength"]

_ABSENT: Any = object()
_RESULTS = {
    False: lib.GSIG_LOMBSCARGLE_POWER,
    True: lib.GSIG_LOMBSCARGLE_NORMALIZED,
    "power": lib.GSIG_LOMBSCARGLE_POWER,
    "normalize": lib.GSIG_LOMBSCARGLE_NORMALIZED,
    "amplitude": lib.GSIG_LOMBSCARGLE_AMPLITUDE,
}


def lombscargle(
    x: Array,
    y: Array,
    freqs: Array,
    *,
    precenter: bool = _ABSENT,
    normalize: bool | str = False,
    weights: Array | None = None,
    floating_mean: bool = False,
) -> Array:
    """The Lomb-Scargle periodogram of values `y` at times `x`, at angular frequencies. It is in single precision if
    `y` is. With weights, it waits for the device."""
    with Call(x, y, freqs, weights) as call:
        params = struct(
            "lombscargle_params",
            weights=None if weights is None else call.array(weights),
            result=choose("normalize", normalize, _RESULTS),
            precenter=precenter is not _ABSENT and bool(precenter),
            floating_mean=bool(floating_mean),
        )
        power = call.run(lib.gsig_lombscargle, call.array(x), call.array(y), call.array(freqs), params)
        return call.result(call.run(lib.gsig_array_index, power, 0, 0) if shape_of(power) == (1,) else power)


def vectorstrength(events: Array, period: Array) -> tuple[Array, Array]:
    """How closely the times of events keep to each period, from 0 to 1, and at what phase. The results are in single
    precision if `events` is. It waits for the device."""
    with Call(events, period) as call:
        times = call.array(events)
        if not shape_of(times):
            times = call.run(lib.gsig_array_expand_dims, times, 0)
        strength, phase = call.run_many(2, lib.gsig_vectorstrength, times, call.array(period))
        return call.result(strength), call.result(phase)
