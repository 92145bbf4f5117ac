"""Arguments that several of SciPy's functions share."""

import operator
from typing import Any, SupportsIndex

import numpy as np

from gpusig._call import shape_of
from gpusig._library import Handle


def axis_of(array: Handle, axis: SupportsIndex) -> int:
    """From 0. The error is NumPy's, which is both a ValueError and an IndexError."""
    ndim, index = len(shape_of(array)), operator.index(axis)
    if not -ndim <= index < ndim:
        raise getattr(np, "exceptions", np).AxisError(index, ndim)
    return index % ndim


def window_spec(window: Any) -> str | None:
    """A name, a name with parameters or Kaiser's beta, as gsig_get_window() reads it; None for a window of values."""
    if isinstance(window, str):
        return window
    if isinstance(window, tuple) and window and isinstance(window[0], str):
        name, *values = window
        return (
            f"{name}({','.join('none' if value is None else repr(float(value)) for value in values)})"
            if values
            else name
        )
    return f"kaiser({float(window)!r})" if isinstance(window, int | float | np.number) else None
