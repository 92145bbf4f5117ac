"""Recursive filters."""

from gpusig._call import Array, Call
from gpusig._library import choose, doubles, lib, pointer, struct
from gpusig.signal._arguments import axis_of

__all__ = ["sosfiltfilt"]

_PADS = {"odd": lib.GSIG_PAD_ODD, "even": lib.GSIG_PAD_EVEN, "constant": lib.GSIG_PAD_EDGE, None: lib.GSIG_PAD_ODD}


def sosfiltfilt(sos: Array, x: Array, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None) -> Array:
    """Runs second-order sections forward and then backward, for no phase shift."""
    sections = doubles(sos, "sos")
    with Call(x) as call:
        samples = call.signal(x)
        params = struct(
            "filtfilt_params",
            axis=axis_of(samples, axis),
            padtype=choose("padtype", padtype, _PADS),
            padlen=padlen if padtype else 0,
        )
        return call.result(call.run(lib.gsig_sosfiltfilt, samples, pointer(sections), sections.size // 6, params))
