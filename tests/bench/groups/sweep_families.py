"""The families of calls that the sweep draws from. Each is a function of a random generator that returns a Job."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from scipy import fft, ndimage, signal

import filter_binding
import mel_binding
from reference import in_double
from smoothing_binding import smooth
from spectral_binding import SMOOTH_SIZES, estimate, scipy_estimate

DTYPES = ("float32", "float64", "complex64", "int16")
REAL_DTYPES = ("float32", "float64", "int16")
RATE = 16000
USUAL_RATES = (8000, 16000, 22050, 32000, 44100, 48000, 96000)


@dataclass
class Job:
    """A function and its options. Each callable takes the input arrays with time last, but `ours` takes time's axis."""

    name: str
    span: int  # the fewest samples that a signal may have
    ours: Callable
    expected: Callable
    peers: dict = field(default_factory=dict)
    inputs: int = 1
    dtypes: tuple = DTYPES
    averages: bool = False  # whether each value of the result depends on the whole signal
    in_time: bool = False  # whether the result is a signal, with time on the input's axis


def draw_count(rng, least, most):
    """Evenly on a logarithmic scale."""
    return int(np.exp(rng.uniform(np.log(least), np.log(most))))


def draw_size(rng, least, most):
    """The same, among the sizes with no prime factor above 7."""
    aim = np.exp(rng.uniform(np.log(least), np.log(most)))
    return min(SMOOTH_SIZES, key=lambda size: abs(size - aim))


def torch_spectra(x, nperseg, hop, detrend="none"):
    import torch

    frames = (x if x.is_complex() or x.is_floating_point() else x.float()).unfold(-1, nperseg, hop)
    if detrend != "none":
        frames = frames - frames.mean(-1, keepdim=True)
    frames = frames * torch.hann_window(nperseg, dtype=frames.real.dtype, device=x.device)
    return (torch.fft.fft if x.is_complex() else torch.fft.rfft)(frames)


def torch_estimate(name, *signals, **fields):
    """Without the scale, which a user would fold into the window, or the padding at the ends."""
    x, *others = (torch_spectra(signal, **fields) for signal in signals)
    if name == "stft":
        return x
    if name in ("spectrogram", "welch"):
        return x.abs().square() if name == "spectrogram" else x.abs().square().mean(-2)
    cross = (x.conj() * others[0]).mean(-2)
    if name == "csd":
        return cross
    return cross.abs().square() / x.abs().square().mean(-2) / others[0].abs().square().mean(-2)


def cupy_estimate(name, *signals, nperseg, hop, detrend):
    import cupyx.scipy.signal

    options = {"window": "hann", "nperseg": nperseg, "noverlap": nperseg - hop}
    if name != "coherence":
        options["return_onesided"] = signals[0].dtype.kind != "c"
    return getattr(cupyx.scipy.signal, name)(*signals, detrend=detrend != "none" and detrend, **options)


def fourier(name, rng):
    nperseg = draw_size(rng, 16, 16384)
    hop, detrend = nperseg // int(rng.choice([2, 4])), str(rng.choice(["none", "constant"]))
    fields = {"nperseg": nperseg, "hop": hop, "detrend": detrend}
    return Job(
        f"{name} {nperseg}/{hop}{', detrended' * (detrend != 'none')}",
        8 * nperseg,
        functools.partial(estimate, name, **fields),
        lambda *signals: scipy_estimate(name, *signals, **fields)[-1],
        {
            "torch": functools.partial(torch_estimate, name, **fields),
            "CuPy": functools.partial(cupy_estimate, name, **fields),
        },
        inputs=2 if name in ("csd", "coherence") else 1,
        averages=name not in ("spectrogram", "stft"),
    )


def mel(rng):
    nfft = draw_size(rng, 256, 4096)
    fields = {"nfft": nfft, "hop": nfft // 4, "n_mels": int(rng.choice([40, 64, 80, 128])), "units": "db"}

    @functools.cache
    def filters(dtype):
        import torch

        return torch.from_numpy(mel_binding.mel_filters(RATE, **fields).T).to("cuda", dtype)

    def with_torch(x):
        power = torch_spectra(x, nfft, fields["hop"]).abs().square()
        return 10 * (power @ filters(power.dtype)).clamp(min=1e-10).log10()

    return Job(
        f"mel {nfft}/{fields['hop']}, {fields['n_mels']} bands",
        8 * nfft,
        functools.partial(mel_binding.melspectrogram, rate=RATE, **fields),
        functools.partial(mel_binding.mel_formula, rate=RATE, **fields),
        {"torch": with_torch},
        dtypes=REAL_DTYPES,
    )


def iir(rng):
    name = str(rng.choice(["sosfilt", "lfilter", "filtfilt"]))
    order, cutoff = draw_count(rng, 2, 33 if name == "sosfilt" else 9), rng.uniform(0.1, 0.5)
    design = functools.partial(signal.butter, order, cutoff, str(rng.choice(["lowpass", "highpass"])))
    fields = {"sos": design(output="sos")} if name == "sosfilt" else dict(zip("ba", design(), strict=True))

    def ours(x, axis):
        if name == "filtfilt":
            return filter_binding.filtfilt(name, x, *fields.values(), axis=axis)
        return filter_binding.apply(name, x, axis=axis, **fields)

    def expected(x):
        return getattr(signal, name)(*fields.values(), in_double(x))

    return Job(f"{name}, order {order}", 1000, ours, expected, in_time=True)


def fir(rng):
    count = draw_count(rng, 1, 10**6)
    taps = rng.standard_normal(count).astype("float32")
    uploaded = functools.cache(lambda context: context.array(taps))

    def with_torch(x):
        import torch

        x = x if x.is_complex() or x.is_floating_point() else x.float()
        forward, back = (torch.fft.fft, torch.fft.ifft) if x.is_complex() else (torch.fft.rfft, torch.fft.irfft)
        size = fft.next_fast_len(x.shape[-1] + count - 1, real=True)
        return back(forward(x, size) * forward(x.new_ones(count), size), size)

    return Job(
        f"convolve, {count} taps",
        max(4 * count, 1000),
        lambda x, axis: filter_binding.convolve("convolve", x, uploaded(x.context), axis=axis),
        lambda x: signal.oaconvolve(in_double(x), in_double(taps)[None], axes=-1),
        {"torch": with_torch},
        in_time=True,
    )


def resample(rng):
    """One case in four has an awkward ratio. The rate is at most doubled, to bound the memory."""
    old = int(rng.choice(USUAL_RATES))
    new = int(rng.choice([rate for rate in USUAL_RATES if rate != old and rate <= 2 * old])) + 10 * (
        rng.random() < 0.25
    )
    up, down = Fraction(new, old).as_integer_ratio()

    def expected(x):
        """With a filter of the default quality's design, in one stage."""
        half = -(-77 * max(up, down) // up) * up
        taps = signal.firwin(2 * half + 1, 0.9465 / max(up, down), window=("kaiser", 12.75))
        return signal.resample_poly(in_double(x), up, down, axis=-1, window=taps, padtype="reflect")

    return Job(
        f"resample {old} to {new}",
        8000,
        lambda x, axis: filter_binding.resample_rate(x, old, rate=new, axis=axis),
        expected,
        in_time=True,
    )


def median(rng):
    size = draw_count(rng, 3, 1002) | 1
    return Job(
        f"medfilt {size}",
        max(8 * size, 1000),
        lambda x, axis: smooth("medfilt", x, kernel_size=size, axis=axis),
        lambda x: ndimage.median_filter(in_double(x[0]), size, mode="constant")[None],
        dtypes=REAL_DTYPES,
        in_time=True,
    )


FAMILIES = {name: functools.partial(fourier, name) for name in ("spectrogram", "stft", "welch", "csd", "coherence")}
FAMILIES |= {family.__name__: family for family in (mel, iir, fir, resample, median)}
