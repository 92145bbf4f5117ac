"""Jobs for gpusig.Chain: resampling to a rate, and operators in series."""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy.signal

import gpusig
import reference
from shapes.filters import TORCH_IIR_LENGTH, torch_cascade
from shapes.job import Job, Must, Peer, constant, library_of, near_floor, on_real_parts, with_cupy

CROSSINGS = 77  # on each side, of the default quality's filter
BEST_KAISER = {
    "resampling_method": "sinc_interp_kaiser",
    "lowpass_filter_width": 64,
    "rolloff": 0.9475937167399596,
    "beta": 14.769656459379492,
}
MOST_TORCH_WEIGHTS = 1 << 22  # torchaudio's filter is a matrix of up x down weights, and more
RADIO_RATE, STATION = 2_400_000, 300_000


@dataclass
class Stage:
    text: str
    call: Callable  # takes SciPy's or CuPy's signal module, the time axis and the input
    with_torch: Callable | None
    ratio: Fraction = Fraction(1)  # of the output's rate to the input's
    recursive: bool = False


def resampler(old, new):
    """The peers and SciPy use the design of the default quality in one stage."""
    up, down = Fraction(new, old).as_integer_ratio()
    half = -(-CROSSINGS * max(up, down) // up) * up
    cutoff = 0.9465 / max(up, down)

    @functools.cache
    def taps(signal, dtype):
        return signal.firwin(2 * half + 1, cutoff, window=("kaiser", 12.75)).astype(dtype)

    @functools.cache
    def transform(dtype, device):
        return importlib.import_module("torchaudio.transforms").Resample(old, new, **BEST_KAISER).to(device, dtype)

    return Stage(
        f"resample={new}",
        lambda signal, axis, x: signal.resample_poly(x, up, down, axis=axis, window=taps(signal, x.real.dtype)),
        (lambda x: on_real_parts(transform(x.real.dtype, x.device), x)) if up * down <= MOST_TORCH_WEIGHTS else None,
        Fraction(up, down),
    )


def sections(text, sos):
    on_device = constant(lambda: np.array(sos, ndmin=2))
    return Stage(
        text,
        lambda signal, axis, x: signal.sosfilt(on_device(x), x, axis=axis),
        lambda x: torch_cascade(on_device(x), x),
        recursive=True,
    )


def butterworth(band, hertz, rate):
    return sections(f"{band}={hertz}", scipy.signal.butter(4, hertz, band, fs=rate, output="sos"))


def notch(hertz, rate):
    return sections(f"notch={hertz}", np.concatenate(scipy.signal.iirnotch(hertz, 30, rate)))


def deemphasis(rate):
    """75 microseconds. The analog filter's pole, with a zero that gives its gain at 0 Hz and a quarter of the rate."""
    pole = np.exp(-1 / (75e-6 * rate))
    total, squares = 1 - pole, abs((1 + 1j * pole) / (1 + 0.5j * np.pi * rate * 75e-6)) ** 2
    b = sorted(np.roots([1, -total, (total**2 - squares) / 2]), reverse=True)
    return sections("deemphasis=75", [*b, 0, 1, -pole, 0])


def carrier(axis, x, hertz):
    """A complex tone at the radio's rate, which broadcasts against `x`."""
    xp, place = library_of(x), {"device": x.device} if hasattr(x, "is_cuda") else {}
    period = Fraction(hertz, RADIO_RATE).denominator
    cycle = xp.asarray(np.exp(2j * np.pi * hertz / RADIO_RATE * np.arange(period)), dtype=x.dtype, **place)
    tone = xp.tile(cycle, (x.shape[axis] // period + 1,))[: x.shape[axis]]
    return tone if axis else tone[:, None]


def formula(text, function):
    """A stage that every library does by the same array code, which takes the time axis and the input."""
    return Stage(text, lambda _, axis, x: function(axis, x), functools.partial(function, -1))


def fm_demod(axis, x, gain):
    xp = library_of(x)
    previous = xp.concatenate([x[..., :1], x[..., :-1]] if axis else [x[:1], x[:-1]], axis=axis)
    return xp.angle(x * previous.conj()) * gain


def modelled(ratio, y):
    """Leaves out the ends, where gpusig mirrors the input. For a fall that gpusig makes in stages, it also leaves out
    the transition band, whose shape is a little different."""
    margin = int(1.5 * CROSSINGS * max(ratio, 1))
    y = y[margin:-margin]
    return np.convolve(y, scipy.signal.firwin(201, 0.85, window=("kaiser", 12)), "valid") if ratio < 1 / 32 else y


def chain_job(name, rate, stages, must, **fields):
    @functools.cache
    def chain(text, rate, axis):
        return gpusig.Chain(text, float(rate), axis=axis)

    def call(signal, axis, x):
        return functools.reduce(lambda x, stage: stage.call(signal, axis, x), stages, x)

    def each_alone(axis, x):
        calls, now = {}, rate
        for stage in stages:
            calls[stage.text] = functools.partial(chain(stage.text, now, axis).apply, x)
            x, now = calls[stage.text](), now * stage.ratio
        return calls

    text, ratio = ",".join(stage.text for stage in stages), np.prod([stage.ratio for stage in stages])
    part = {"samples": int((1 << 23) / max(ratio, 1))}
    peers = [with_cupy(call, **part)]
    if all(stage.with_torch for stage in stages):
        bound = {"length": 4 * TORCH_IIR_LENGTH} if any(stage.recursive for stage in stages) else part
        with_torch = functools.partial(functools.reduce, lambda x, stage: stage.with_torch(x), stages)
        peers.append(Peer("torch", lambda _, x: with_torch(x), **bound))
    return Job(
        name or f"{text} from {rate}",
        int(8 * CROSSINGS / min(ratio, 1)),
        must,
        lambda axis, x: chain(text, rate, axis).apply(x),
        lambda x: call(scipy.signal, -1, reference.in_double(x)),
        peers,
        beside=each_alone if len(stages) > 1 else None,
        period=int(np.prod([stage.ratio.denominator for stage in stages])),
        compared=functools.partial(modelled, ratio),
        tolerance=reference.tolerance("float32"),
        **fields,
    )


def resample(old, new, most):
    """`most` is the Must, as a multiple of the floor."""
    checked = max(4 * old, 2000 * old // new)
    return chain_job(f"resample {old} to {new}", old, [resampler(old, new)], near_floor(most), checked=checked)


NO_MORE_THAN_STAGES = Must("sum of stages", lambda row: row.seconds / sum(row.beside.values()))


def series(rate, stages):
    return chain_job(None, rate, stages, NO_MORE_THAN_STAGES, checked=1 << 19)


def fm_receiver(audio_rate):
    """Its input is a station in noise, since the phase of noise alone is ill-conditioned."""
    stages = [
        formula(f"shift={-STATION}", lambda axis, x: x * carrier(axis, x, -STATION)),
        resampler(RADIO_RATE, 240_000),
        formula("fm_demod=75k", functools.partial(fm_demod, gain=240_000 / (2 * np.pi * 75_000))),
        deemphasis(240_000),
        resampler(240_000, audio_rate),
    ]
    fields = {"dtypes": ("complex64",), "prepare": lambda axis, x: x / 2 + carrier(axis, x, STATION + 10_000)}
    return chain_job(f"FM receiver to {audio_rate}", RADIO_RATE, stages, NO_MORE_THAN_STAGES, checked=1 << 18, **fields)
