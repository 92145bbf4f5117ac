"""Arguments that several of SciPy's functions share."""

import operator
from typing import Any, SupportsIndex

import numpy as np

from gpusig._call import shape_of
from gpusig._library import Handle, doubles


def axis_of(array: Handle, axis: SupportsIndex) -> int:
    """From 0. The error is NumPy's, which is both a ValueError and an IndexError."""
    ndim, index = len(shape_of(array)), operator.index(axis)
    if not -ndim <= index < ndim:
        raise getattr(np, "exceptions", np).AxisError(index, ndim)
    return index % ndim


def window_spec(window: Any) -> str | None:
    """A name, a name with parameters or Kaiser's beta, as gsig_get_window() reads it; None for a window of values."""
    if isinstance(window, str):
        if "\0" in window:
            raise ValueError("window has a NUL in it")
        return window
    if isinstance(window, tuple) and window and isinstance(window[0], str):
        name, *values = window
        if len(values) == 1 and name.startswith(("general_cosine", "general cosine")):  # its weights come as one
            values = doubles(values[0], "window").ravel().tolist()
        listed = ",".join("none" if value is None else repr(float(value)) for value in values)
        return window_spec(f"{name}({listed})" if values else name)
    is_number = isinstance(window, int | float) or getattr(window, "ndim", None) == 0
    return f"kaiser({float(window)!r})" if is_number else None


def named_window(window: Any) -> str:
    """The same where a window of values will not do."""
    spec = window_spec(window)
    if spec is None:
        raise ValueError(f"window must be a name, a tuple of a name and parameters, or a number, not {window!r}")
    return spec
