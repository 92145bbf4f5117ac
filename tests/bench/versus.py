"""A function on large arrays beside CuPy's, which it must not be slower than."""

import functools

from kernel_rows import copy_rate, median_seconds, time_cupy
from rows import Target

NO_SLOWER = Target("CuPy", 1, 2)


def versus_cupy(bench, row, inputs, ours, theirs, target=NO_SLOWER):
    """Times ours(*arrays) and theirs(cupyx.scipy.signal, *arrays), which may be None if CuPy lacks it. Returns our
    result, for the caller to check."""
    work = functools.partial(ours, *map(bench.context.array, inputs))
    row.seconds, result = median_seconds(bench, work, runs=7), work()
    row.floor = (sum(x.nbytes for x in inputs) + result.nbytes) / copy_rate(bench)
    row.target, row.applies = target, bench.on_gpu and bench.scale == 1

    def on_cupy():
        import cupy
        import cupyx.scipy.signal

        return time_cupy(bench, functools.partial(theirs, cupyx.scipy.signal, *map(cupy.asarray, inputs)), runs=7)

    if bench.on_gpu and theirs:
        bench.time_peer(row, "CuPy", on_cupy)
    return result
