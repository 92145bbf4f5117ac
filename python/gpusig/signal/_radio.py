"""Radio, with cuSignal's names and signatures. Single precision stays single."""

import operator

from gpusig._call import Array, Call
from gpusig._library import lib, struct
from gpusig.signal._arguments import axis_of, taps_of

__all__ = ["channelize_poly", "fm_demod", "freq_shift"]


def freq_shift(x: Array, freq: float, fs: float) -> Array:
    """Moves `freq` to 0 Hz, and so every frequency down, as cuSignal does; in a chain that is `shift=-freq`.
    It works along the last axis, where cuSignal runs on from each row to the next."""
    with Call(x) as call:
        return call.result(
            call.run(lib.gsig_freq_shift, call.signal(x), fs, struct("freq_shift_params", freq=float(freq)))
        )


def fm_demod(x: Array, axis: int = -1) -> Array:
    """The step in phase from each complex sample to the next, in radians: one fewer than there are samples."""
    with Call(x) as call:
        samples = call.signal(x)
        params = struct("fm_demod_params", axis=axis_of(samples, axis))
        return call.result(call.run(lib.gsig_fm_demod, samples, 1, params))


def channelize_poly(x: Array, h: Array, n_chans: int) -> Array:
    """Splits the last axis into (n_chans, samples // n_chans) with the low-pass `h`. It uses all of `h`, where cuSignal
    drops the taps past the last multiple of `n_chans`."""
    taps = taps_of(h, "h", allow_complex=True)
    params = struct(
        "channelize_poly_params",
        channels=operator.index(n_chans),
        taps=taps,
        n_taps=taps.size,
        complex_taps=taps.dtype.kind == "c",
    )
    with Call(x) as call:
        return call.result(call.run(lib.gsig_channelize_poly, call.signal(x), params))
