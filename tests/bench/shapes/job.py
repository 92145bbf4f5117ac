"""A job is a function with its options. A case is a job on an input of some type and shape."""

import functools
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy.signal

import gpusig.signal

SAMPLES = 1 << 26
DTYPES = ("float32", "float64", "complex64", "int16")
REAL_DTYPES = ("float32", "float64", "int16")


@dataclass(frozen=True)
class Must:
    """A target. `excess` takes a timed Row, and gives its time over the time allowed, or None if it cannot tell."""

    text: str
    excess: Callable


def beats_peer(factor):
    return Must(f"{factor:g}x peer", lambda row: row.speedup and factor / row.speedup)


def near_floor(factor):
    return Must(f"{factor:g}x floor", lambda row: row.seconds / row.floor / factor)


@dataclass
class Peer:
    """One way in which another library does a job. `run` takes the time axis and the inputs, which for PyTorch have
    time last. A way that may take seconds is first timed on a part of the input, which the last two fields bound."""

    library: str
    run: Callable
    length: float = math.inf
    samples: float = math.inf


@dataclass
class Job:
    """An input is 1-D, planar (signals, time) or interleaved (time, signals). A result has its signals on the same
    axis as the input."""

    name: str
    span: int  # the fewest samples that a signal may have
    must: Must
    ours: Callable  # takes the time axis and the inputs
    expected: Callable  # takes one signal of each input, on the host
    peers: list = field(default_factory=list)
    dtypes: tuple = DTYPES
    inputs: int = 1
    length: int | None = None  # of a signal, if the job fixes it
    signals: int | None = None  # likewise, their number
    prepare: Callable | None = None  # takes the time axis and noise, and makes the input
    beside: Callable | None = None  # takes what `ours` does, and gives the calls that `must` needs timed, by name

    # How a long signal is checked in parts.
    local: bool = True  # whether an output depends only on nearby samples, or else on the whole signal
    separate: bool = True  # whether a signal's result is the same without the other signals
    period: int = 1  # a part starts, and a shortened signal ends, at a multiple of this
    checked: int = 1 << 16  # the length of a part, or `span` if that is more
    compared: Callable | None = None  # takes a result, and gives as much of it as `expected` models
    tolerance: float = 0  # the error of `expected` itself


@dataclass
class Case:
    family: str
    job: Job
    dtype: str
    signals: int
    length: int
    planar: bool = True
    size: float | None = None  # its place in a series

    @property
    def axis(self):
        """The time axis of the input."""
        return -1 if self.planar or self.signals == 1 else 0

    @property
    def name(self):
        layout = "signal" if self.signals == 1 else "planar" if self.planar else "interleaved"
        return f"{self.job.name}, {self.dtype}, {self.signals} {layout}"


def in_double(x):
    """Integers are plain numbers, as in SciPy."""
    return x.astype(np.result_type(x.dtype, np.float64))


def library_of(x):
    """NumPy, CuPy or PyTorch."""
    return importlib.import_module(type(x).__module__.partition(".")[0])


def constant(make):
    """Returns a function that gives make()'s values in the library of an array, on its device and in its precision.
    Each copy is made once, so that no library is timed for it."""
    make, copies = functools.cache(make), {}

    def like(x):
        if (key := (type(x), x.dtype)) not in copies:
            values = make().astype("float64" if str(x.dtype).endswith(("float64", "complex128")) else "float32")
            place = {"device": x.device} if hasattr(x, "is_cuda") else {}
            copies[key] = library_of(x).asarray(values, **place)
        return copies[key]

    return like


def with_cupy(call, **bounds):
    """The Peer for a `call` that takes a module like scipy.signal, the time axis and the inputs."""
    return Peer("CuPy", lambda *given: call(importlib.import_module("cupyx.scipy.signal"), *given), **bounds)


def scipy_job(name, span, must, call, peers=(), cupy=None, **fields):
    """A job that gpusig, SciPy and CuPy do by the same `call`. `cupy` has the bounds of CuPy's Peer."""
    ours, peers = functools.partial(call, gpusig.signal), [with_cupy(call, **cupy or {}), *peers]
    return Job(name, span, must, ours, lambda *xs: call(scipy.signal, -1, *map(in_double, xs)), peers, **fields)


def on_real_parts(function, x):
    """Applies a linear PyTorch function of real signals to `x`, which may be complex."""
    torch = library_of(x)
    return torch.complex(*function(torch.stack([x.real, x.imag]))) if x.is_complex() else function(x)
