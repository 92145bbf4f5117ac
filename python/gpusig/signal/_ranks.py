"""Integers past 2**53, which float64 rounds. A function that needs only their order runs on their ranks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Call, dtype_of, to_numpy
from gpusig._library import Handle, lib


def needs_ranks(call: Call, x: Handle) -> bool:
    """Whether an array holds integers that float64 would round. For int64, this waits for the device."""
    if dtype_of(x) != np.int64 or not lib.gsig_array_size(x):
        return False
    ends = (to_numpy(call.run(end, x, lib.GSIG_ALL_AXES)) for end in (lib.gsig_min, lib.gsig_max))
    return any(abs(int(end)) > 2**53 for end in ends)


def ranked(call: Call, x: Handle) -> tuple[Handle, NDArray[Any]]:
    """Small integers that compare as `x` does, with each other and with 0, and a table of the value for each. A
    negative rank counts from the table's end. They are worked out on the host."""
    values = to_numpy(x)
    levels = np.union1d(values, [0])
    zero = np.searchsorted(levels, 0)
    return call.array(np.searchsorted(levels, values) - zero), np.roll(levels, -zero)
