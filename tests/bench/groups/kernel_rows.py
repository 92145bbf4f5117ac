"""Kernels on data that is already on the device, against the time that moving their input and output takes."""

import ctypes
import functools
import itertools
import math
import statistics
import time

import numpy as np
import scipy.signal

import binding
import reference
from rows import Target, checked_error, spread

SAMPLES = 1 << 26
COPY_ELEMENTS = 1 << 27


def median_seconds(bench, work, new_event=None, between=binding.Event.seconds_since, runs=21):
    """By the device's events. The runs are queued back to back, so that the device never waits for Python."""
    warm_up, runs = (3, runs) if bench.on_gpu else (1, 3)
    events = [new_event() if new_event else binding.Event(bench.context) for _ in range(warm_up + runs)]
    for event in events:
        work()
        event.record()
    if bench.profiled:
        driver = ctypes.CDLL("libcuda.so.1")
        driver.cuProfilerStart()
        work()
        driver.cuProfilerStop()
    return statistics.median(between(end, start) for start, end in itertools.pairwise(events[warm_up - 1 :]))


def time_torch(bench, work, runs=21):
    import torch

    def between(end, start):
        end.synchronize()
        return start.elapsed_time(end) / 1e3

    return median_seconds(bench, work, lambda: torch.cuda.Event(enable_timing=True), between, runs)


def time_cupy(bench, work, runs=21):
    import cupy

    def between(end, start):
        end.synchronize()
        return cupy.cuda.get_elapsed_time(start, end) / 1e3

    return median_seconds(bench, work, cupy.cuda.Event, between, runs)


@functools.cache
def samples(bench):
    return reference.noise(int(SAMPLES * bench.scale), "float32")


@functools.cache
def copy_rate(bench):
    """Bytes read and written a second."""
    x = np.resize(samples(bench), int(COPY_ELEMENTS * bench.scale))
    source, target = bench.context.array(x), bench.context.empty(x.shape, x.dtype)
    seconds = median_seconds(bench, lambda: target.copy_from(source))
    checked_error((target[part].numpy(), x[part]) for part in spread(len(x), 1000))
    return 2 * x.nbytes / seconds


def time_operator(bench, row, op, x):
    """Streams the array `x` through an operator as one block, and drains it. Fills in the time and the floor, and
    returns the output."""
    array = bench.context.array(x)
    out = op.empty_output(op.max_output(x.shape[op.input.layout]) // 32 * 32 + 64)
    source, target = binding.block(array, op.input), binding.block(out, op.output)

    tail = binding.Block()
    step = out.dtype.itemsize * (1 if op.output.layout else op.output.channels * op.output.bins)

    def work():
        op.reset()
        op.process(source, target)
        tail.data, tail.pitch = target.data + target.frames * step, target.pitch
        tail.capacity = target.capacity - target.frames
        op.drain(tail)

    row.seconds = median_seconds(bench, work)
    frames = target.frames + tail.frames
    out = out[:, :frames] if op.output.layout else out[:frames]
    row.floor = (x.nbytes + math.prod(out.shape) * out.dtype.itemsize) / copy_rate(bench)
    row.applies = bench.on_gpu and bench.scale == 1
    return out


def spectrogram(bench, row, *, nperseg, hop, must, goal):
    x, params = samples(bench), {"nperseg": nperseg, "hop": hop}
    scipy_params = {"window": "hann", "nperseg": nperseg, "noverlap": nperseg - hop, "detrend": False}
    windows = (len(x) - nperseg) // hop + 1

    def check(result, to_numpy):
        """`result` is (bins, windows)."""
        assert result.shape[1] == windows, f"{result.shape[1]} windows, not {windows}"
        return checked_error(
            (
                to_numpy(result[:, part]),
                reference.spectrogram(x[part.start * hop : (part.stop - 1) * hop + nperseg], **params),
            )
            for part in spread(windows, 64)
        )

    op = binding.Op(bench.context, "spectrogram", binding.Format(layout="planar"), **params)
    out = time_operator(bench, row, op, x[None])
    row.target = Target("floor", must, goal)
    one_shot = functools.partial(binding.spectrogram, bench.context.array(x), **params)
    row.also["gsig_spectrogram()"] = median_seconds(bench, one_shot)
    row.error = max(check(out.transpose(2, 0, 1), lambda a: a.numpy()[..., 0]), check(one_shot(), binding.Array.numpy))

    def with_torch():
        import torch

        signal, window = torch.from_numpy(x).cuda(), torch.hann_window(nperseg, device="cuda")
        to_density = np.r_[1, np.full(nperseg // 2 - 1, 2), 1][:, None] / (nperseg * 3 / 8)

        def work():
            return torch.stft(signal, nperseg, hop, window=window, center=False, return_complex=True).abs().square()

        check(work(), lambda a: a.cpu().numpy() * to_density)
        return time_torch(bench, work)

    def with_cupy():
        import cupy
        import cupyx.scipy.signal

        work = functools.partial(cupyx.scipy.signal.spectrogram, cupy.asarray(x), **scipy_params)
        check(work()[2], cupy.asnumpy)
        return time_cupy(bench, work)

    def with_scipy():
        began = time.perf_counter()
        result = scipy.signal.spectrogram(x, **scipy_params)[2]
        seconds = time.perf_counter() - began
        check(result, np.asarray)
        return seconds

    for name, peer in ({"torch": with_torch, "CuPy": with_cupy} if bench.on_gpu else {"SciPy": with_scipy}).items():
        bench.time_peer(row, name, peer)


CASES = {
    "kernel spectrogram 256/64": functools.partial(spectrogram, nperseg=256, hop=64, must=2.0, goal=1.2),
    "kernel spectrogram 1024/256": functools.partial(spectrogram, nperseg=1024, hop=256, must=2.0, goal=1.2),
    "kernel spectrogram 4096/1024": functools.partial(spectrogram, nperseg=4096, hop=1024, must=2.5, goal=1.4),
}
