"""What a call of gpusig.signal on a small CuPy array costs, beside the same call of CuPy's."""

import functools
import importlib.util
import statistics
import time

from scipy import signal

from reference import in_double, noise
from rows import checked_error
from versus import NO_SLOWER

SOS, TAPS = signal.butter(8, 0.1, output="sos"), signal.firwin(31, 0.2).astype("float32")
CALLS = {
    "sosfilt": lambda s, x, sos, h: s.sosfilt(sos, x),
    "sosfiltfilt": lambda s, x, sos, h: s.sosfiltfilt(sos, x),
    "convolve": lambda s, x, sos, h: s.convolve(x, h),
    "fftconvolve": lambda s, x, sos, h: s.fftconvolve(x, h),
    "resample_poly": lambda s, x, sos, h: s.resample_poly(x, 3, 2),
    "spectrogram": lambda s, x, sos, h: s.spectrogram(x)[2],
    "welch": lambda s, x, sos, h: s.welch(x)[1],
    "hilbert": lambda s, x, sos, h: s.hilbert(x),
    "medfilt": lambda s, x, sos, h: s.medfilt(x, 9),
    "savgol_filter": lambda s, x, sos, h: s.savgol_filter(x, 11, 3),
    "detrend": lambda s, x, sos, h: s.detrend(x),
}


def wall_seconds(work, wait):
    """From the call until its result is there."""
    times = []
    for _ in range(200):
        began = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def small_call(bench, row, *, call):
    if not bench.on_gpu or not all(map(importlib.util.find_spec, ("cupy", "_gpusig"))):
        return
    import cupy
    import cupyx.scipy.signal

    import gpusig.signal

    x = noise(2048, "float32")
    on_device, sos, taps = map(cupy.asarray, (x, SOS, TAPS))
    with cupy.cuda.Stream() as stream:  # each has the sections where it wants them
        ours = functools.partial(call, gpusig.signal, on_device, SOS, taps)
        theirs = functools.partial(call, cupyx.scipy.signal, on_device, sos, taps)
        row.seconds, row.target = wall_seconds(ours, stream.synchronize), NO_SLOWER
        row.error = checked_error([(ours().get(), call(signal, in_double(x), SOS, TAPS))])
        bench.time_peer(row, "CuPy", functools.partial(wall_seconds, theirs, stream.synchronize))


CASES = {f"python {name}": functools.partial(small_call, call=call) for name, call in CALLS.items()}
