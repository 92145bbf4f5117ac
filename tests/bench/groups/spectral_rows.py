"""Welch's estimate against its floor, and the other Fourier estimates beside CuPy."""

import functools

import numpy as np

import binding
from kernel_rows import median_seconds, samples, time_cupy, time_operator
from rows import Target, checked_error
from spectral_binding import estimate, scipy_estimate
from versus import versus_cupy

CHANNELS = 64


def welch(bench, row):
    x = samples(bench)
    op = binding.Op(bench.context, "welch", binding.Format(layout="planar"), nperseg=1024)
    out = time_operator(bench, row, op, x[None])
    row.target = Target("floor", 3.5, 1.5)
    one_shot = functools.partial(estimate, "welch", bench.context.array(x), nperseg=1024)
    row.also["gsig_welch()"] = median_seconds(bench, one_shot)
    expected = mean_power(x, 1024, 512)
    row.error = checked_error([(out.numpy()[0, 0], expected), (one_shot().numpy(), expected)])

    def with_cupy():
        import cupy
        import cupyx.scipy.signal

        return time_cupy(bench, functools.partial(cupyx.scipy.signal.welch, cupy.asarray(x), nperseg=1024))

    if bench.on_gpu:
        bench.time_peer(row, "CuPy", with_cupy)


def mean_power(x, nperseg, hop, windows=4096):
    """SciPy's spectra, a run at a time, since all at once take gigabytes."""
    runs = (x[at : at + (windows - 1) * hop + nperseg] for at in range(0, len(x) - nperseg + 1, windows * hop))
    powers = (scipy_estimate("spectrogram", run, nperseg=nperseg, hop=hop, detrend="constant")[2] for run in runs)
    return sum(power.sum(-1) for power in powers) / ((len(x) - nperseg) // hop + 1)


def beside_cupy(bench, row, *, name, signals=1, dtype="float32", **fields):
    x = samples(bench)
    x = x[: len(x) // 4 // CHANNELS * CHANNELS].reshape(CHANNELS, -1).astype(dtype, copy=False)
    inputs = [x, np.roll(x, 3, -1) + x[::-1]][:signals]
    if name == "istft":
        inputs = [estimate("stft", bench.context.array(x), **fields).numpy()]
    their_fields = dict(fields)
    if "hop" in fields:
        their_fields["noverlap"] = fields["nperseg"] - their_fields.pop("hop")

    def theirs(signal, *arrays):
        return getattr(signal, name)(*arrays, **their_fields)

    result = versus_cupy(bench, row, inputs, functools.partial(estimate, name, **fields), theirs)
    row.error = checked_error([(result[-1:].numpy(), scipy_estimate(name, *(a[-1:] for a in inputs), **fields)[-1])])


def case(name, **fields):
    return functools.partial(beside_cupy, name=name, **fields)


CASES = {
    "kernel welch 1024/512": welch,
    "signal welch 1000": case("welch", nperseg=1000),
    "signal welch float64": case("welch", nperseg=1024, dtype="float64"),
    "signal welch median": case("welch", nperseg=1024, average="median"),
    "signal csd": case("csd", signals=2, nperseg=1024),
    "signal coherence": case("coherence", signals=2, nperseg=1024),
    "signal periodogram": case("periodogram"),
    "signal periodogram hann": case("periodogram", window="hann"),
    "signal stft": case("stft", nperseg=1024),
    "signal istft": case("istft", nperseg=1024),
    "signal spectrogram magnitude": case(
        "spectrogram", window="hann", nperseg=1024, hop=256, detrend="constant", mode="magnitude"
    ),
}
