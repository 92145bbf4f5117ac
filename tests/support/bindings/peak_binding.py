"""Peaks through ctypes, with SciPy's arguments."""

import ctypes as c
import math
from ctypes import byref, c_double, c_int, c_int64, c_void_p

from array_binding import Operand, make, operand
from binding import Array, call, struct

COMPARATORS = ("greater", "greater_equal", "less", "less_equal", "equal", "not_equal")
CONDITIONS = ("plateau_size", "height", "threshold", "prominence", "width")
PROMINENCES = ("prominences", "left_bases", "right_bases")
WIDTHS = ("widths", "width_heights", "left_ips", "right_ips")
PROPERTIES = ("plateau_sizes", "left_edges", "right_edges", "peak_heights", "left_thresholds", "right_thresholds")
PROPERTIES += PROMINENCES + WIDTHS


class Range(c.Structure):
    _fields_ = (("min", Operand), ("max", Operand), ("measure", c.c_bool))


class Properties(struct("Properties", **dict.fromkeys(PROPERTIES, (c_void_p, None)))):
    def take(self, context):
        """Those that were measured, by name."""
        found = {name: c_void_p(getattr(self, name)) for name in PROPERTIES if getattr(self, name)}
        views = {name: Array(context, "array_contiguous", array) for name, array in found.items()}
        call("peak_properties_destroy", byref(self))
        return views


ANY, WHOLE, HALF = (Range, Range()), (c_double, math.inf), (c_double, 0.5)
Argrel = struct("Argrel", order=(c_int64, 1), axis=(c_int, 0), mode=(c_int, 2))
FindPeaks = struct(
    "FindPeaks",
    **dict.fromkeys(CONDITIONS[:3], ANY),
    distance=(c_double, 1),
    **dict.fromkeys(CONDITIONS[3:], ANY),
    wlen=WHOLE,
    rel_height=HALF,
)
PeakWidths = struct("PeakWidths", rel_height=HALF, wlen=WHOLE, prominence_data=(c_void_p, None))


def argrel(name, x, *comparator, mode="clip", **fields):
    params = Argrel(mode=("raise", "wrap", "clip").index(mode), **fields)
    return make(f"argrel{name}", x, *map(COMPARATORS.index, comparator), byref(params))


def condition(given):
    limits = given if isinstance(given, tuple) else (given, None)
    return Range(*(Operand() if limit is None else operand(limit) for limit in limits), limits == (None, None))


def find_peaks(x, properties=None, **fields):
    params = FindPeaks(**{name: condition(value) if name in CONDITIONS else value for name, value in fields.items()})
    found, properties = c_void_p(), properties or Properties()
    call("find_peaks", x, byref(params), byref(found), byref(properties))
    peaks = Array(x.context, "array_contiguous", found)
    call("array_destroy", found)
    return peaks, properties.take(x.context)


def peak_prominences(x, peaks, wlen=math.inf):
    properties = Properties()
    call("peak_prominences", x, peaks, c_double(wlen), byref(properties))
    return properties.take(x.context)


def peak_widths(x, peaks, prominence_data=None, **fields):
    properties = Properties()
    if prominence_data:
        given = Properties(**{name: array._as_parameter_.value for name, array in prominence_data.items()})
        fields["prominence_data"] = c.addressof(given)
    call("peak_widths", x, peaks, byref(PeakWidths(**fields)), byref(properties))
    return properties.take(x.context)
