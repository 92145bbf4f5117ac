"""Compares parts of each result with SciPy's, in other processes, so that the timing goes on undisturbed."""

import multiprocessing
import os
import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np

import reference

_cases = []  # a worker inherits them, since a job cannot be pickled


def on_host(x):
    return x.get() if hasattr(x, "get") else x


def signal_of(case, x, index):
    """One signal of an input or a result, whose time axis is then the last."""
    return x if case.signals == 1 else x[index] if case.planar else x[:, index]


def part_length(case, x):
    """How much of the last axis of the input signal `x` is checked. That axis may count windows."""
    samples = max(case.job.checked, case.job.span)
    return min(x.shape[-1], -(-samples * x.shape[-1] // case.length))


def local_parts(case, inputs, result):
    """The start of the first signal and the end of the last, each as (the end kept, inputs, outputs)."""
    for index in (0, -1):
        xs, y = [signal_of(case, x, index) for x in inputs], signal_of(case, result, index)
        total, length = xs[0].shape[-1], part_length(case, xs[0])
        start = (total - length) // case.job.period * case.job.period if index else 0
        stop, kept = total if index else length, y.shape[-1] * length // total // 2
        if stop - start == total:
            yield None, xs, y
        else:
            yield index, [x[..., start:stop] for x in xs], y[..., -kept:] if index else y[..., :kept]


def whole_part(case, inputs, result):
    """The last signal. SciPy would be slow on a long one, so the job is then done again on its start."""
    xs = [signal_of(case, x, -1) for x in inputs]
    length = part_length(case, xs[0])
    if length == case.length and (case.signals == 1 or case.job.separate):
        return None, xs, signal_of(case, result, -1)
    xs = [x[: max(length // case.job.period, 1) * case.job.period].copy() for x in xs]
    return None, xs, case.job.ours(-1, *xs)


def compare_with_peer(result, peers_result):
    """For a result that SciPy saw only a repeat of. A peer's own rounding can be far larger than gpusig's."""
    assert result.shape == peers_result.shape, f"the shape is {result.shape}, and CuPy's {peers_result.shape}"
    spread = tuple(slice(None, None, max(length // 256, 1)) for length in result.shape)
    error = reference.relative_rms(*(on_host(y[spread]) for y in (result, peers_result)))
    assert error <= 1e-3, f"the result differs from CuPy's by {error:.2g}"


def error_of(job, end, inputs, actual):
    expected = job.expected(*inputs)
    if end is not None:
        expected = expected[..., -actual.shape[-1] :] if end else expected[..., : actual.shape[-1]]
    error = reference.relative_rms(*(job.compared(y) if job.compared else y for y in (actual, expected)))
    allowed = 0 if actual.dtype.kind == "i" else max(reference.tolerance(actual.dtype), job.tolerance)
    if not error <= allowed:
        raise AssertionError(f"the result differs from SciPy's by {error:.2g}")
    return error


def _check(index, path):
    warnings.filterwarnings("ignore", "Input data is complex")
    parts = pickle.loads(path.read_bytes())
    path.unlink()
    return max(error_of(_cases[index].job, *part) for part in parts)


class Checker:
    """Make it before anything starts CUDA, since it forks."""

    def __init__(self, cases):
        _cases[:] = cases
        self.folder = tempfile.TemporaryDirectory(prefix="gpusig-sweep-")
        workers = max(len(os.sched_getaffinity(0)) // 2, 1)
        self.pool = multiprocessing.get_context("fork").Pool(workers, os.nice, (10,))

    def close(self):
        self.pool.terminate()
        self.folder.cleanup()

    def submit(self, index, inputs, result):
        """Returns an AsyncResult for the relative RMS error of a case, which raises if that is too large. The parts go
        through a file, since the pool would pickle them on a thread that holds the GIL during the next timing."""
        case, path = _cases[index], Path(self.folder.name) / str(index)
        parts = local_parts(case, inputs, result) if case.job.local else [whole_part(case, inputs, result)]
        parts = [(end, [np.asarray(on_host(x)) for x in xs], on_host(y)) for end, xs, y in parts]
        with path.open("wb") as file:
            pickle.dump(parts, file, pickle.HIGHEST_PROTOCOL)
        return self.pool.apply_async(_check, (index, path))
