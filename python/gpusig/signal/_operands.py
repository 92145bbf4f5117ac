"""Arguments that are a number or an array."""

from gpusig._call import Array, Call
from gpusig._library import Handle, lib


def operand_of(call: Call, value: float | Array) -> Handle:
    return lib.gsig_float(value) if isinstance(value, int | float) else lib.gsig_of(call.signal(value))
