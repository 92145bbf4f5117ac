"""Times a case and its peers by the wall clock, from the call until the device has finished."""

import contextlib
import functools
import importlib
import itertools
import multiprocessing
import os
import statistics
import time
from dataclasses import dataclass, field

import numpy as np

import gpusig
from shapes.checking import compare_with_peer

RUNS, BUDGET = 15, 0.02  # a time is the median of this many runs, or of those that start within so many seconds
WHOLE_UNDER = 0.06  # seconds; a peer that its part shows to be slower than this is not run on the whole input
MOST_CACHED = 24 << 30  # bytes of the device that may stay in use between cases
MOST_COMPILERS = 6  # processes; each takes GPU memory, and time to start CUDA
DELAY = 3  # samples by which a second input follows the first, so that the two are coherent


@dataclass
class Row:
    name: str
    family: str
    samples: int
    size: float | None
    must: str
    seconds: float | None = None
    floor: float | None = None
    beside: dict = field(default_factory=dict)  # seconds of gpusig's calls that the Must needs
    peers: dict = field(default_factory=dict)  # seconds of each library's fastest way
    took: float | None = None  # seconds that the sweep spent on the case
    scaled: list = field(default_factory=list)  # the peers whose time is scaled up from a part of the input
    notes: list = field(default_factory=list)  # why a peer's way has no time
    excess: float | None = None  # the time over what the Must allows
    error: float | None = None
    failure: str | None = None

    @property
    def speedup(self):
        """Over the better peer, if there is one."""
        return min(self.peers.values()) / self.seconds if self.peers else None


class Machine:
    """The inputs are CuPy's on a GPU, and NumPy's on the CPU."""

    def __init__(self, device, samples, peers):
        self.on_gpu, self.samples, self.peers = device != "cpu", samples, peers
        self.xp = importlib.import_module("cupy" if self.on_gpu else "numpy")
        if self.on_gpu:
            self.xp.cuda.Device(int(device.partition(":")[2] or 0)).use()
            device = f"gpu:{self.xp.cuda.Device().id}"
        gpusig.set_device(device)
        self.name, self.noise = gpusig.devices()[device], functools.cache(self._noise)

    def wait(self):
        if self.on_gpu:
            self.xp.cuda.runtime.deviceSynchronize()

    def seconds(self, work, least=1):
        """After one run to warm up."""
        times = []
        while len(times) <= least or (len(times) <= RUNS and sum(times[1:]) < BUDGET and self.on_gpu):
            self.wait()
            began = time.perf_counter()
            work()
            self.wait()
            times.append(time.perf_counter() - began)
        return statistics.median(times[1:])

    @functools.cached_property
    def copy_rate(self):
        """Bytes read and written a second, by copies that are queued back to back."""
        source, copies = self.noise("float64"), 16
        target = self.xp.empty_like(source)
        seconds = self.seconds(lambda: [self.xp.copyto(target, source) for _ in range(copies)], least=3)
        return 2 * source.nbytes * copies / seconds

    def _noise(self, dtype):
        """Normal. In int16 it fills most of the range."""
        if dtype == "int16":
            return (self.noise("float32") * 4096).astype(dtype)
        count = self.samples * (2 if dtype == "complex64" else 1)
        real = "float64" if dtype == "float64" else "float32"
        return self.xp.random.default_rng(0).standard_normal(count, dtype=real).view(dtype)

    def inputs(self, case, signals, length):
        """Each starts an allocation, as a user's array would."""
        shape = (length,) if case.signals == 1 else (signals, length) if case.planar else (length, signals)
        noise = self.noise(case.dtype)
        xs = [noise[: signals * length].reshape(shape)]
        xs += [self.xp.roll(xs[0], DELAY, case.axis) for _ in range(case.job.inputs - 1)]
        return [case.job.prepare(case.axis, x) for x in xs] if case.job.prepare else xs

    def peer_work(self, case, peer, inputs, precision):
        """A peer is given integers too, and converts them to the precision of gpusig's result."""
        if peer.library == "CuPy":
            return lambda: peer.run(case.axis, *(x.astype(precision) if x.dtype.kind == "i" else x for x in inputs))
        torch = importlib.import_module("torch")
        tensors, dtype = [torch.from_dlpack(x) for x in inputs], getattr(torch, precision)
        tensors = [x if case.axis else x.transpose(0, 1) for x in tensors]
        return lambda: peer.run(-1, *(x.to(dtype) if x.dtype == torch.int16 else x for x in tensors))

    def ways(self, case):
        return [peer for peer in case.job.peers if peer.library in self.peers]

    def import_peers(self):
        for library in self.peers:
            with contextlib.suppress(Exception):  # it is reported when the peer is timed
                importlib.import_module({"CuPy": "cupyx.scipy.signal", "torch": "torchaudio"}[library])

    def try_peers(self, case):
        """Runs a case's peers on a small input."""
        length = min(case.length, -(-max(case.job.span, 512) // case.job.period) * case.job.period)
        inputs = self.inputs(case, min(case.signals, 2), length)
        for peer, precision in itertools.product(self.ways(case), ("float32", "float64")):
            if precision == "float32" or case.dtype == "int16":
                self.peer_work(case, peer, inputs, precision)()

    def time_way(self, case, peer, inputs, precision):
        """Returns the seconds, and whether they are scaled up from a part."""
        length = int(min(case.length, peer.length, max(peer.samples // case.signals, case.job.span)))
        signals = int(min(case.signals, max(peer.samples // length, 2)))
        if (signals, length) != (case.signals, case.length):
            part = self.seconds(self.peer_work(case, peer, self.inputs(case, signals, length), precision))
            if (whole := part * case.signals * case.length / (signals * length)) > WHOLE_UNDER:
                return whole, True
        return self.seconds(self.peer_work(case, peer, inputs, precision)), False

    def time_peers(self, case, row, inputs, precision):
        for peer in self.ways(case):
            try:
                seconds, scaled = self.time_way(case, peer, inputs, precision)
            except Exception as error:
                row.notes.append(f"{peer.library} failed: {error!r:.160}")
                continue
            if seconds < row.peers.get(peer.library, np.inf):
                row.peers[peer.library] = seconds
                row.scaled = [name for name in row.scaled if name != peer.library] + [peer.library] * scaled

    def measure(self, case, row):
        """Fills in the row's times. Returns the inputs and gpusig's result."""
        inputs = self.inputs(case, case.signals, case.length)
        work = functools.partial(case.job.ours, case.axis, *inputs)
        row.seconds, result = self.seconds(work, least=3), work()
        row.floor = (sum(x.nbytes for x in inputs) + result.nbytes) / self.copy_rate
        if case.job.beside:
            calls = case.job.beside(case.axis, *inputs)
            row.beside = {name: self.seconds(call, least=3) for name, call in calls.items()}
        precision = "float64" if result.dtype in ("float64", "complex128") else "float32"
        self.time_peers(case, row, inputs, precision)
        if not case.job.local and "CuPy" in row.peers and "CuPy" not in row.scaled:
            cupy = next(peer for peer in case.job.peers if peer.library == "CuPy")
            compare_with_peer(result, self.peer_work(case, cupy, inputs, precision)())
        row.excess = case.job.must.excess(row)
        return inputs, result

    def tidy(self):
        """Frees what the libraries keep, if that is much. Their cached FFT plans hold working memory."""
        if not self.on_gpu:
            return
        self.xp.fft.config.get_plan_cache().clear()
        free, total = self.xp.cuda.runtime.memGetInfo()
        if total - free > min(MOST_CACHED, total // 3):
            gpusig.free_memory()
            self.xp.get_default_memory_pool().free_all_blocks()
            if "torch" in self.peers:
                with contextlib.suppress(ImportError):
                    importlib.import_module("torch").cuda.empty_cache()


def compile_share(device, samples, cases, taken):
    machine = Machine(device, samples, ["CuPy"])
    while True:
        with taken.get_lock():
            index, taken.value = taken.value, taken.value + 1
        if index >= len(cases):
            return
        with contextlib.suppress(Exception):  # it is reported when the peer is timed
            machine.try_peers(cases[index])


@contextlib.contextmanager
def compiling_cupy(device, samples, cases, seconds):
    """CuPy compiles each kernel at first use, and keeps it on disk. Meanwhile, other processes try the cases, so that
    the kernels compile in parallel. Enter it before anything starts CUDA, since it forks."""
    forking, deadline = multiprocessing.get_context("fork"), time.monotonic() + seconds
    share = device, samples, cases, forking.Value("i")
    count = min(len(os.sched_getaffinity(0)) // 2, MOST_COMPILERS, len(cases)) if seconds else 0
    processes = [forking.Process(target=compile_share, args=share, daemon=True) for _ in range(count)]
    for process in processes:
        process.start()
    yield
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()
