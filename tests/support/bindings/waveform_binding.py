"""Waveforms through ctypes, with SciPy's arguments."""

from ctypes import byref, c_double, c_int64, c_void_p

from array_binding import code, dims, make, operand
from binding import Array, call, enum, struct, vector

METHODS = enum("chirp_method")
Chirp = struct("chirp_params")
Gausspulse = struct("gausspulse_params")


def chirp(t, f0, t1, f1, method="linear", **fields):
    return make("chirp", t, byref(Chirp(f0=f0, t1=t1, f1=f1, method=method, **fields)))


def sawtooth(t, width=1):
    return make("sawtooth", t, operand(width))


def square(t, duty=0.5):
    return make("square_wave", t, operand(duty))


def gausspulse(t, retquad=False, retenv=False, **fields):
    places = [c_void_p() if wanted else None for wanted in (True, retquad, retenv)]
    call("gausspulse", t, byref(Gausspulse(**fields)), *(None if place is None else byref(place) for place in places))
    parts = [Array(t.context, "array_contiguous", place) for place in places if place]
    for place in places:
        call("array_destroy", place)
    return parts if retquad or retenv else parts[0]


def gausspulse_cutoff(**fields):
    time = c_double()
    call("gausspulse_cutoff", byref(Gausspulse(**fields)), byref(time))
    return time.value


def unit_impulse(context, shape, idx=None, dtype="float64"):
    return Array(context, "unit_impulse", context, code(dtype), *dims(shape), idx and vector(c_int64, idx))
