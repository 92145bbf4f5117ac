"""Cepstra and minimum phase, of real signals."""

from gpusig._call import Array, Call, shape_of
from gpusig._library import Handle, choose, lib, struct
from gpusig.signal._arguments import axis_of
from gpusig.signal._segments import count

__all__ = ["complex_cepstrum", "inverse_complex_cepstrum", "minimum_phase", "minimum_phase_sequence", "real_cepstrum"]


def _along(call: Call, x: Array, n: int | None, axis: int) -> tuple[Handle, Handle]:
    samples = call.signal(x)
    return samples, struct("cepstrum_params", n=count("n", n), axis=axis_of(samples, axis))


def real_cepstrum(x: Array, n: int | None = None, axis: int = -1) -> Array:
    """ifft(log|fft(x, n)|), as in cuSignal."""
    with Call(x) as call:
        return call.result(call.run(lib.gsig_real_cepstrum, *_along(call, x, n, axis)))


def complex_cepstrum(x: Array, n: int | None = None, axis: int = -1) -> tuple[Array, Array]:
    """ifft(log(fft(x, n))) with the phase unwrapped, and the circular delay in whole samples that took out its slope.
    At odd lengths the values differ from cuSignal's, so that the inverse is exact. The sign of x's sum is lost."""
    with Call(x) as call:
        cepstrum, delay = call.run_many(2, lib.gsig_complex_cepstrum, *_along(call, x, n, axis))
        return call.result(cepstrum), call.result(delay)


def inverse_complex_cepstrum(ceps: Array, ndelay: Array, axis: int = -1) -> Array:
    """The signal from the two results of complex_cepstrum()."""
    with Call(ceps, ndelay) as call:
        cepstrum, params = _along(call, ceps, None, axis)
        return call.result(call.run(lib.gsig_inverse_complex_cepstrum, cepstrum, call.array(ndelay), params))


def minimum_phase_sequence(x: Array, n: int | None = None, axis: int = -1) -> Array:
    """cuSignal's minimum_phase: the sequence with x's magnitude spectrum whose cepstrum is causal."""
    with Call(x) as call:
        return call.result(call.run(lib.gsig_minimum_phase_sequence, *_along(call, x, n, axis)))


def minimum_phase(h: Array, method: str = "homomorphic", n_fft: int | None = None, *, half: bool = True) -> Array:
    """A minimum-phase FIR filter from a linear-phase one. Nothing warns if `h` is not symmetric."""
    params = struct(
        "minimum_phase_params",
        hilbert=choose("method", method, {"homomorphic": False, "hilbert": True}),
        half=bool(half),
        n_fft=count("n_fft", n_fft),
    )
    with Call(h) as call:
        taps = call.signal(h)
        if len(shape_of(taps)) != 1:
            raise ValueError(f"h must be 1-D, but its shape is {shape_of(taps)}")
        return call.result(call.run(lib.gsig_minimum_phase, taps, params))
