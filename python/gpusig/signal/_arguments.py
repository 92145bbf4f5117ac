"""Arguments that several of SciPy's functions share."""

import operator
from typing import Any, SupportsIndex

from numpy.typing import NDArray

from gpusig._blocks import axis_index
from gpusig._call import Array, Call, doubles
from gpusig._library import Handle, lib

TRENDS = {
    **dict.fromkeys(("constant", "c"), lib.GSIG_DETREND_CONSTANT),
    **dict.fromkeys(("linear", "l"), lib.GSIG_DETREND_LINEAR),
}


def axis_of(array: Handle, axis: SupportsIndex) -> int:
    return axis_index(operator.index(axis), lib.gsig_array_ndim(array))


def operand_of(call: Call, value: float | Array) -> Handle:
    return lib.gsig_float(value) if isinstance(value, int | float) else lib.gsig_of(call.signal(value))


def taps_of(values: Array, argument: str, *, allow_complex: bool = False, allow_number: bool = False) -> NDArray[Any]:
    taps = doubles(values, argument, allow_complex=allow_complex)
    if allow_number and not taps.ndim:
        return taps.reshape(1)
    if taps.ndim != 1 or not taps.size:
        raise ValueError(f"{argument} must have one axis and not be empty; its shape is {taps.shape}")
    return taps


def all_single(*given: Array) -> bool:
    """Whether each is an array, of any library, in single precision."""
    return all(str(getattr(values, "dtype", "")).endswith(("float32", "complex64")) for values in given)


def window_spec(window: Any) -> str | None:
    """A name, a name with parameters or Kaiser's beta, as gsig_get_window() reads it; None for a window of values."""
    if isinstance(window, str):
        if "\0" in window:
            raise ValueError("window has a NUL in it")
        return window
    if isinstance(window, tuple) and window and isinstance(window[0], str):
        name, *values = window
        if len(values) == 1 and name.startswith(("general_cosine", "general cosine")):  # its weights are one item
            values = doubles(values[0], "window").ravel().tolist()
        listed = ",".join("none" if value is None else repr(float(value)) for value in values)
        return window_spec(f"{name}({listed})" if values else name)
    is_number = isinstance(window, int | float) or getattr(window, "ndim", None) == 0
    return f"kaiser({float(window)!r})" if is_number else None


def named_window(window: Any) -> str:
    """As window_spec(), but a window of values is a ValueError."""
    spec = window_spec(window)
    if spec is None:
        raise ValueError(f"window must be a name, a tuple of a name and parameters, or a number, not {window!r}")
    return spec
