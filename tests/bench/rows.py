"""What every row of the benchmark shares. A case is a function that takes the Bench and fills a Row."""

import os
from dataclasses import dataclass, field

import numpy as np

import binding
import reference

PLACES = 9  # at which a huge result is checked


@dataclass(frozen=True)
class Target:
    """Against "floor", the most that our time may be over it; against "us", the most microseconds; against a peer,
    the least that our speed may be over its."""

    against: str
    must: float
    goal: float


@dataclass
class Row:
    name: str
    seconds: float | None = None  # stays None if the row is not for this machine
    floor: float | None = None
    also: dict = field(default_factory=dict)  # seconds of gpusig's other ways to do the job
    peers: dict = field(default_factory=dict)  # seconds, or why there are none
    memory: dict = field(default_factory=dict)  # peak resident bytes
    target: Target | None = None
    applies: bool = True  # whether the target was set for this machine and size
    error: float = 0  # the worst relative RMS error against SciPy; for video, the most levels
    failure: str | None = None

    @property
    def ratio(self):
        if not self.target or self.failure:
            return None
        if self.target.against == "floor":
            return self.seconds / self.floor
        if self.target.against == "us":
            return self.seconds * 1e6
        peer = self.peers.get(self.target.against)
        return peer / self.seconds if isinstance(peer, float) else None

    @property
    def verdict(self):
        if not self.ratio or not self.applies:
            return "-"
        sign = -1 if self.target.against in ("floor", "us") else 1
        met = (name for name in ("goal", "must") if sign * self.ratio >= sign * getattr(self.target, name))
        return next(met, "NEITHER")


class Bench:
    def __init__(self, device, scale, with_peers, folder, profiled=False):
        self.context = binding.Context(device)
        binding.call("context_enter", self.context)  # for the rows that call the driver
        self.on_gpu = self.context.device == "gpu"
        self.gpu_name = "gpu" if device == "auto" else device
        self.scale, self.with_peers, self.folder, self.profiled = scale, with_peers, folder, profiled

    def describe(self):
        return {"device": self.context.name, "cores": len(os.sched_getaffinity(0)), "scale": self.scale}

    def time_peer(self, row, name, measure):
        """Records what measure() returns, or why it could not."""
        if not self.with_peers:
            return
        try:
            row.peers[name] = float(measure())
        except (ModuleNotFoundError, FileNotFoundError):
            row.peers[name] = "not installed"
        except Exception as error:
            row.peers[name] = f"failed: {error!r:.200}"


def spread(length, span):
    """Slices of `span` items from the first to the last of `length`."""
    span = min(span, length)
    return [
        slice(start, start + span) for start in np.unique(np.linspace(0, length - span, PLACES, dtype=int)).tolist()
    ]


def checked_error(pairs):
    """The worst error of (actual, expected) pairs, which must be within the tolerance."""
    error = float(np.max([reference.relative_rms(actual, expected) for actual, expected in pairs]))
    if not error <= reference.tolerance("float32"):
        raise AssertionError(f"the result differs from SciPy's by {error:.2g}")
    return error
