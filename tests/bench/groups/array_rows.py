"""Array functions on data that is already on the device."""

import functools
import math
import time
from ctypes import byref

import numpy as np

import kmeans_reference
from array_binding import Fft2Params, FftParams, MatmulParams, code, draw, generator, make, ufunc
from kernel_rows import copy_rate, median_seconds, samples, time_cupy, time_torch
from rows import Target, checked_error, spread


def function(bench, row, *, shape, ours, theirs, with_torch=None, target=None):
    """`theirs` takes NumPy or CuPy, and an array of it."""
    x = samples(bench)
    x = x[: len(x) // abs(math.prod(shape)) * abs(math.prod(shape))].reshape(shape)
    work = functools.partial(ours, bench.context.array(x))
    row.seconds, result = median_seconds(bench, work), work().numpy()
    row.floor = (x.nbytes + result.nbytes) / copy_rate(bench)
    row.target, row.applies = target, bench.on_gpu and bench.scale == 1
    row.error = checked_error([(result, theirs(np, x.astype(float)))])

    def on_cupy():
        import cupy

        return time_cupy(bench, functools.partial(theirs, cupy, cupy.asarray(x)))

    def on_torch():
        import torch

        return time_torch(bench, functools.partial(with_torch, torch.from_numpy(x).cuda()))

    if bench.on_gpu:
        bench.time_peer(row, "CuPy", on_cupy)
        if with_torch:
            bench.time_peer(row, "torch", on_torch)


def product(bench, row):
    side = int(16384 * bench.scale) if bench.on_gpu else int(2048 * bench.scale**0.5)
    state, params = generator(1), byref(MatmulParams())
    a, b = (draw(bench.context, "normal", state, "float32", (side, side)) for _ in range(2))
    work = functools.partial(make, "matmul", a, b, params)
    row.seconds, result = median_seconds(bench, work, runs=7), work()
    row.target, row.applies = Target("torch", 0.97, 1), bench.on_gpu and bench.scale == 1
    row.error = checked_error(
        (result[part, part].numpy(), a[part].numpy().astype(float) @ b[:, part].numpy()) for part in spread(side, 16)
    )

    def on_torch():
        import torch

        torch.backends.cuda.matmul.allow_tf32 = False
        x, y = (torch.randn(side, side, device="cuda") for _ in range(2))
        return time_torch(bench, lambda: x @ y, runs=7)

    if bench.on_gpu:
        bench.time_peer(row, "torch", on_torch)


def kmeans(bench, row):
    x = kmeans_reference.points(int(1e7 * bench.scale))
    np.save(bench.folder / "points.npy", x)
    ways = kmeans_reference.with_sample(bench.folder / "points.npy", 2, bench.gpu_name if bench.on_gpu else "cpu")
    row.seconds = ways.get("kernel", ways["arrays"])[0]
    row.also["array code"] = ways["arrays"][0]
    row.target, row.applies = Target("CuPy", 50, 300), bench.on_gpu and bench.scale == 1
    expected = kmeans_reference.with_arrays(np, x, 2)
    row.error = checked_error((centres, expected) for _, centres in ways.values())

    def on_cupy():
        import cupy

        points = cupy.asarray(x)
        checked_error([(kmeans_reference.with_arrays(cupy, points, 2).get(), expected)])
        began = time.perf_counter()
        kmeans_reference.with_arrays(cupy, points, 2).get()
        return time.perf_counter() - began

    if bench.on_gpu:
        bench.time_peer(row, "CuPy", on_cupy)


def case(shape, ours, theirs, **options):
    return functools.partial(function, shape=shape, ours=ours, theirs=theirs, **options)


FLAT, ROWS, COLUMNS = (-1,), (64, -1), (-1, 64)
CASES = {
    "array multiply by a scalar": case(
        FLAT,
        lambda x: ufunc("multiply", x, 1.7),
        lambda _, x: x * 1.7,
        with_torch=lambda x: x * 1.7,
        target=Target("floor", 1.1, 1),
    ),
    "array row sums": case(
        ROWS,
        lambda x: make("sum", x, 1),
        lambda _, x: x.sum(1),
        with_torch=lambda x: x.sum(1),
        target=Target("floor", 1.3, 1.05),
    ),
    "array matrix product": product,
    "array k-means": kmeans,
    "array exp": case(FLAT, lambda x: ufunc("exp", x), lambda xp, x: xp.exp(x)),
    "array subtract a row": case(COLUMNS, lambda x: ufunc("subtract", x, x[:1]), lambda _, x: x - x[:1]),
    "array astype float64": case(
        FLAT, lambda x: make("array_astype", x, code("float64")), lambda _, x: x.astype(float)
    ),
    "array transpose": case(
        COLUMNS, lambda x: make("array_contiguous", x.transpose()), lambda xp, x: xp.ascontiguousarray(x.T)
    ),
    "array column sums": case(COLUMNS, lambda x: make("sum", x, 0), lambda _, x: x.sum(0)),
    "array var": case(ROWS, lambda x: make("var", x, 1, 0.0), lambda _, x: x.var(1)),
    "array argmax": case(ROWS, lambda x: make("argmax", x, 1), lambda _, x: x.argmax(1)),
    "array cumsum": case(FLAT, lambda x: make("cumsum", x, 0), lambda _, x: x.cumsum()),
    "array sort": case(FLAT, lambda x: make("sort", x, 0), lambda xp, x: xp.sort(x)),
    "array histogram": case(
        FLAT,
        lambda x: make("histogram_between", x, x.context.array(np.linspace(-4, 4, 257))),
        lambda xp, x: xp.histogram(x, xp.linspace(-4, 4, 257))[0],
    ),
    "array rfft 1024": case((-1, 1024), lambda x: make("rfft", x, byref(FftParams())), lambda xp, x: xp.fft.rfft(x)),
    "array rfft2 512": case(
        (-1, 512, 512), lambda x: make("rfft2", x, byref(Fft2Params())), lambda xp, x: xp.fft.rfft2(x)
    ),
}
