"""Filters and resamplers on data that is already on the device."""

import functools
import math
import time

import numpy as np
import scipy.signal

import filter_binding
import reference
from kernel_rows import copy_rate, median_seconds, samples, time_cupy, time_operator, time_torch
from rows import Target, checked_error

LOWPASS = scipy.signal.butter(8, 0.1, output="sos")
RUMBLE = scipy.signal.butter(8, 20, "highpass", fs=48000, output="sos")
INTERLEAVED_ALLOWANCE = 1.5  # times a planar row's targets
CHECKED_FRAMES = 1 << 19


def shaped(bench, channels, layout):
    """(channels, frames), as a view of the samples in that layout."""
    x = samples(bench)
    x = x[: len(x) // channels * channels]
    return x.reshape(channels, -1) if layout == "planar" else x.reshape(-1, channels).T


def check(x, fetch, expected, up=1, down=1):
    """The second half of the last frames, of the first and last channel; fetch(channel, first) gives output."""
    first = max(x.shape[1] - CHECKED_FRAMES, 0) // down * down
    skip = (x.shape[1] - first) // 2 * up // down if first else 0
    return checked_error(
        (fetch(channel, first * up // down + skip), expected(reference.in_double(x[channel, first:]))[skip:])
        for channel in (0, len(x) - 1)
    )


def fetcher(y):
    """For the (channels, frames) Array `y`."""
    return lambda channel, first: y[channel : channel + 1, first:].numpy()[0]


def time_peers(bench, row, x, work, ratio=(1, 1)):
    """work(module, array maker) is the job in SciPy or CuPy, as a function of (channels, frames)."""
    expected = work(scipy.signal, np.asarray)

    def with_cupy():
        import cupy
        import cupyx.scipy.signal

        job = functools.partial(work(cupyx.scipy.signal, lambda v: cupy.asarray(v, "float32")), cupy.asarray(x))
        y = job()
        check(x, lambda channel, first: y[channel, first:].get(), expected, *ratio)
        return time_cupy(bench, job)

    def with_scipy():
        began = time.perf_counter()
        expected(x)
        return time.perf_counter() - began

    bench.time_peer(row, *(("CuPy", with_cupy) if bench.on_gpu else ("SciPy", with_scipy)))


def stream(bench, row, name, fields, work, *, channels, must, goal, layout="planar", ratio=(1, 1)):
    x = shaped(bench, channels, layout)
    stored = x if layout == "planar" else x.T
    op = filter_binding.Filter(bench.context, name, filter_binding.format_of(stored, layout), **fields)
    y = time_operator(bench, row, op, stored)
    row.error = check(x, fetcher(y if layout == "planar" else y.transpose()), work(scipy.signal, np.asarray), *ratio)
    allowance = 1 if layout == "planar" else INTERLEAVED_ALLOWANCE
    row.target = Target("floor", must * allowance, goal * allowance)
    if layout == "planar":
        time_peers(bench, row, x, work, ratio)
    return x


def sosfilt(bench, row, *, sos, **case):
    stream(bench, row, "sosfilt", {"sos": sos}, lambda on, array: functools.partial(on.sosfilt, array(sos)), **case)


def fir(bench, row, *, taps, **case):
    h = reference.noise(taps, "float64") / math.sqrt(taps)

    def work(on, array):
        kernel = array(h)
        return lambda x: on.fftconvolve(x, kernel[(None,) * (x.ndim - 1)], axes=-1)[..., : x.shape[-1]]

    x = stream(bench, row, "fir", {"taps": h}, work, **case)

    def with_torch():
        import torch

        signal, kernel = torch.from_numpy(x).cuda()[:, None], torch.tensor(h[::-1].astype("float32")).cuda()[None, None]
        return time_torch(bench, lambda: torch.nn.functional.conv1d(signal, kernel))

    if bench.on_gpu and taps < 100 and "layout" not in case:
        bench.time_peer(row, "torch", with_torch)


def resample(bench, row, *, up, down, **case):
    def work(on, _):
        return lambda x: on.resample_poly(x, up, down, axis=x.ndim - 1)

    stream(bench, row, "resample_poly", {"up": up, "down": down}, work, ratio=(up, down), **case)


def sosfiltfilt(bench, row):
    x = shaped(bench, 64, "planar")
    job = functools.partial(filter_binding.filtfilt, "sosfiltfilt", bench.context.array(x), LOWPASS)
    row.seconds, row.floor = median_seconds(bench, job), 4 * x.nbytes / copy_rate(bench)
    row.target, row.applies = Target("floor", 2.5, 1.2), bench.on_gpu and bench.scale == 1
    row.error = check(x, fetcher(job()), functools.partial(scipy.signal.sosfiltfilt, LOWPASS))
    time_peers(bench, row, x, lambda on, array: functools.partial(on.sosfiltfilt, array(LOWPASS)))


def with_layouts(name, case, planar_channels, **fields):
    layouts = {f"{channels} ch": {"channels": channels} for channels in planar_channels}
    layouts |= {f"{channels} interleaved": {"channels": channels, "layout": "interleaved"} for channels in (2, 64)}
    return {f"kernel {name} {key}": functools.partial(case, **fields, **value) for key, value in layouts.items()}


CASES = (
    with_layouts("sosfilt 0.1", sosfilt, (1, 64, 16384), sos=LOWPASS, must=2.0, goal=1.15)
    | with_layouts("sosfilt 20 Hz", sosfilt, (1, 64), sos=RUMBLE, must=3.0, goal=1.3)
    | {"kernel sosfiltfilt 64 ch": sosfiltfilt}
    | with_layouts("fir 31", fir, (64,), taps=31, must=1.3, goal=1.05)
    | with_layouts("fir 255", fir, (64,), taps=255, must=3.0, goal=1.5)
    | with_layouts("fir 4095", fir, (64,), taps=4095, must=5.0, goal=2.5)
    | with_layouts("resample 160/147", resample, (64,), up=160, down=147, must=2.0, goal=1.2)
    | with_layouts("resample 1/3", resample, (64,), up=1, down=3, must=2.0, goal=1.2)
)
