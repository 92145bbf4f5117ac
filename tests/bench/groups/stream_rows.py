"""From host memory to host memory: the smallest blocks, and a stream as long as the bus can be kept busy."""

import ctypes as c
import statistics
import time
from ctypes import byref

import numpy as np
import scipy.signal

import binding
import reference
from filter_binding import Filter, format_of
from filter_rows import LOWPASS
from kernel_rows import samples, time_cupy
from rows import Target, checked_error, spread

STREAM_BYTES = 4 << 30
PIECE_BYTES = 64 << 20  # of the bare copies

PipelineParams = binding.struct("pipeline_params")


def seconds_of(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def small_block(bench, row):
    """By the wall clock, with Python's call included."""
    x = reference.noise((1024, 2), "float32")
    y = np.empty_like(x)
    op = Filter(bench.context, "sosfilt", format_of(x, "interleaved"), sos=LOWPASS)
    process = binding.function("gsig_op_process_host")
    source, target = (byref(binding.Block(data=a.ctypes.data, frames=len(a), capacity=len(a))) for a in (x, y))
    times = [seconds_of(lambda: process(op, source, target)) for _ in range(2000)]

    row.seconds, row.also["99th percentile"] = statistics.median(times), float(np.percentile(times, 99))
    row.target, row.applies = Target("us", 40, 20), bench.on_gpu
    expected = scipy.signal.sosfilt(LOWPASS, reference.in_double(np.r_[x, x]), 0)[len(x) :]
    row.error = checked_error([(y, expected)])

    def with_cupy():
        import cupy
        import cupyx.scipy.signal

        sos, signal = cupy.asarray(LOWPASS, "float32"), cupy.asarray(x.T)
        return time_cupy(bench, lambda: cupyx.scipy.signal.sosfilt(sos, signal))

    if bench.on_gpu:
        bench.time_peer(row, "CuPy, on the device alone", with_cupy)


def pinned(context, count):
    address = c.c_void_p()
    binding.call("host_alloc", context, c.c_size_t(4 * count), byref(address))
    return np.ctypeslib.as_array(c.cast(address, c.POINTER(c.c_float)), (count,))


def both_ways_at_once(context, x, y):
    """Seconds for the driver to upload `x` while it downloads to `y`."""
    driver, streams = c.CDLL("libcuda.so.1"), [c.c_void_p(), c.c_void_p()]
    rooms = [context.array(x[: PIECE_BYTES // 4]) for _ in streams]

    def call(name, *args):
        assert not driver[name](*args), f"{name} failed"

    def work():
        for start in range(0, x.nbytes, PIECE_BYTES):
            size = c.c_size_t(min(PIECE_BYTES, x.nbytes - start))
            ends = [(rooms[0].data, x.ctypes.data + start), (y.ctypes.data + start, rooms[1].data)]
            for pair, stream in zip(ends, streams):
                call("cuMemcpyAsync", *map(c.c_void_p, pair), size, stream)
        for stream in streams:
            call("cuStreamSynchronize", stream)

    for stream in streams:
        call("cuStreamCreate", byref(stream), 1)
    return statistics.median(seconds_of(work) for _ in range(5))


def time_pipeline(context, x, y, **fields):
    stream_format = binding.Format(length=len(x))
    op, source, sink, pipeline = Filter(context, "sosfilt", stream_format, sos=LOWPASS), *(c.c_void_p() for _ in "abc")
    binding.call("source_from_memory", x.ctypes, byref(stream_format), byref(source))
    binding.call("sink_to_memory", y.ctypes, c.c_int64(len(y)), byref(stream_format), byref(sink))
    params = PipelineParams(source=source, op=op._as_parameter_, sink=sink, **fields)
    binding.call("pipeline_create", context, byref(params), byref(pipeline))
    seconds = seconds_of(lambda: binding.call("pipeline_run", pipeline))
    binding.call("pipeline_destroy", pipeline)
    binding.call("sink_close", sink)
    binding.call("source_close", source)
    return seconds


def long_stream(bench, row):
    if not bench.on_gpu:
        return
    context, piece = bench.context, samples(bench)
    x, y = (pinned(context, STREAM_BYTES // 4 // (1 << 26) * len(piece)) for _ in range(2))
    x.reshape(-1, len(piece))[:] = piece
    row.floor = both_ways_at_once(context, x, y)
    row.seconds = statistics.median(time_pipeline(context, x, y) for _ in range(5))
    row.error = checked_error(
        (y[part][1000:], scipy.signal.sosfilt(LOWPASS, reference.in_double(x[part]))[1000:])
        for part in spread(len(x), 100000)
    )
    row.also["with overlap off"] = statistics.median(time_pipeline(context, x, y, depth=1) for _ in range(3))
    row.target, row.applies = Target("floor", 1 / 0.85, 1 / 0.97), bench.scale == 1
    for memory in (x, y):
        binding.call("host_free", context, memory.ctypes)


CASES = {"stream sosfilt 2 x 1024": small_block, "stream sosfilt 4 GiB pinned": long_stream}
