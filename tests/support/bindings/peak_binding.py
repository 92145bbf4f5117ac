"""Peaks through ctypes, with SciPy's arguments."""

import ctypes as c
import math
from ctypes import byref, c_void_p

from array_binding import Operand, make, operand
from binding import Array, call, enum, struct

COMPARATORS = enum("comparator")
CONDITIONS = ("plateau_size", "height", "threshold", "prominence", "width")
PROMINENCES = ("prominences", "left_bases", "right_bases")
WIDTHS = ("widths", "width_heights", "left_ips", "right_ips")

Range = struct("peak_range")
Properties = struct("peak_properties")
Argrel = struct("argrel_params")
FindPeaks = struct("find_peaks_params")
PeakWidths = struct("peak_widths_params")

PROPERTIES = tuple(name for name in Properties.declared if name != "struct_size")


def take(properties, context):
    """Those that were measured, by name."""
    found = {name: getattr(properties, name) for name in PROPERTIES}
    views = {name: Array(context, "array_contiguous", array) for name, array in found.items() if array}
    call("peak_properties_destroy", byref(properties))
    return views


def argrel(name, x, *comparator, mode="clip", **fields):
    params = Argrel(mode=mode, **fields)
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
    return peaks, take(properties, x.context)


def peak_prominences(x, peaks, wlen=math.inf):
    properties = Properties()
    call("peak_prominences", x, peaks, wlen, byref(properties))
    return take(properties, x.context)


def peak_widths(x, peaks, prominence_data=None, **fields):
    properties = Properties()
    if prominence_data:
        given = Properties(**{name: array._as_parameter_.value for name, array in prominence_data.items()})
        fields["prominence_data"] = c.pointer(given)
    call("peak_widths", x, peaks, byref(PeakWidths(**fields)), byref(properties))
    return take(properties, x.context)
