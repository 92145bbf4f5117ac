"""The sweep's families, how their cases are drawn, and the fixed series of sizes."""

import functools
import itertools

import numpy as np
import scipy.fft

from shapes import chains, filters, overhead, spectra
from shapes.job import Case

MOST_SIGNALS = 100_000
USUAL_RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 96000)
ESTIMATES = ("spectrogram", "welch", "csd", "coherence")


class Draw:
    """Random choices for an input of `samples`. A size is even on a logarithmic scale, and fits that input."""

    def __init__(self, seed, samples):
        self.rng, self.samples = np.random.default_rng(seed), samples

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, least, most):
        most = max(least, min(most, self.samples // 16))
        return min(int(np.exp(self.rng.uniform(np.log(least), np.log(most + 1)))), most)

    def smooth(self, least, most):
        aim = self.size(least, most)
        return next(n for step in itertools.count() for n in (aim - step, aim + step) if spectra.is_smooth(n))

    def rough(self, least, most):
        return next(n for n in itertools.count(self.size(least, most - 1)) if not spectra.is_smooth(n))

    def smooth_or_rough(self, least, most):
        return self.one_of(self.smooth, self.rough)(least, most)

    def usual_window(self):
        return self.smooth(16, 16384)

    def other_window(self):
        return self.one_of(self.smooth(16500, 1 << 20), self.rough(16, 1 << 20))

    def any_window(self):
        return self.one_of(self.usual_window, self.other_window)()

    def length(self, samples, most_signals=MOST_SIGNALS):
        """Of each of some signals that nearly fill `samples`: one that an FFT is fast at, or any."""
        most = samples // self.size(1, min(most_signals, samples // 64))
        return self.one_of(scipy.fft.prev_fast_len(most, real=True), most - int(self.rng.integers(most // 64 + 1)))


def estimate(name, window, draw):
    size = window(draw)
    return spectra.estimate(name, size, size // draw.one_of(2, 4), draw.one_of(False, True))


def istft(draw):
    size = draw.any_window()
    return spectra.istft(size, size // draw.one_of(2, 4), onesided=draw.one_of(True, True, True, False))


def mel(name, draw):
    return spectra.mel(name, draw.smooth_or_rough(256, 4096), draw.one_of(40, 64, 80, 128))


def recursive(name, draw):
    design = draw.rng.uniform(0.1, 0.5), draw.one_of("lowpass", "highpass")
    if name == "sosfilt":
        return filters.sosfilt(int(draw.rng.integers(2, 33)), *design)
    return filters.polynomial_filter(name, int(draw.rng.integers(2, 9)), *design)


def long_pair(draw):
    name = draw.one_of("correlate", "fftconvolve")
    return filters.long_pair(name, draw.length(draw.samples // 2, 1 if name == "correlate" else 32))


def usual_ratio(draw):
    return chains.resample(*draw.rng.choice(USUAL_RATES, 2, replace=False).tolist(), most=6)


def awkward_ratio(draw):
    old, new = draw.one_of(*USUAL_RATES), draw.one_of(*USUAL_RATES)
    return chains.resample(old, new + draw.one_of(-1, 1) * draw.size(1, 20), most=15)


def steep_fall(draw):
    old = draw.one_of(*USUAL_RATES)
    return chains.resample(old, old // draw.size(100, min(2000, draw.samples // 2000)), most=15)


def cleaning_chain(draw):
    """Filters, and then a fall in rate."""
    rate = draw.one_of(44100, 48000)
    stages = [
        chains.butterworth("highpass", draw.size(20, 300), rate),
        chains.notch(draw.one_of(50, 60), rate),
        chains.butterworth("lowpass", draw.size(3000, 7000), rate),
    ]
    chosen = sorted(draw.rng.choice(len(stages), draw.one_of(1, 2, 3), replace=False))
    return chains.series(rate, [*(stages[i] for i in chosen), chains.resampler(rate, draw.one_of(8000, 16000, 22050))])


def fft_resample(draw):
    length = draw.length(draw.samples)
    return spectra.fft_resample(length, int(length * 2 ** draw.rng.uniform(-2, 1)))


def rfft2(draw):
    side = min(8192, int(draw.samples**0.5))
    return spectra.rfft2(draw.smooth_or_rough(32, side), draw.smooth_or_rough(32, side))


def kinds(function, names, *arguments):
    return [functools.partial(function, name, *arguments) for name in names]


# Each family has its kinds of job, as functions of a Draw.
FAMILIES = {
    "spectra": kinds(estimate, ESTIMATES, Draw.usual_window),
    "other-spectra": kinds(estimate, ESTIMATES, Draw.other_window),
    "stft": [functools.partial(estimate, "stft", Draw.any_window), istft],
    "mel": kinds(mel, ("melspectrogram", "mfcc")),
    "iir": kinds(recursive, ("lfilter", "filtfilt", "sosfilt")),
    "fir": [lambda draw: filters.fir(draw.size(1, 10**6)), long_pair],
    "resample": [usual_ratio],
    "other-ratios": [awkward_ratio, steep_fall],
    "chains": [cleaning_chain, lambda draw: chains.fm_receiver(draw.one_of(32000, 44100, 48000))],
    "transforms": [lambda draw: spectra.hilbert(draw.length(draw.samples)), fft_resample, rfft2],
    "order": [
        lambda draw: filters.medfilt(draw.size(3, 1000) | 1),
        lambda draw: filters.find_peaks(draw.size(2, 10000), draw.samples),
    ],
    "overhead": [lambda _, name=name: overhead.overhead(name) for name in overhead.CALLS],
}


def draw_case(seed, family, turn, samples):
    """A family's kinds take turns, from one that the seed picks. A case does not depend on which others are drawn."""
    number = list(FAMILIES).index(family)
    draw, first = Draw([seed, number, turn], samples), np.random.default_rng([seed, number]).integers(1000)
    job = FAMILIES[family][(first + turn) % len(FAMILIES[family])](draw)
    dtype, planar = draw.one_of(*job.dtypes), draw.one_of(True, False)
    if job.length:
        return Case(family, job, dtype, job.signals or samples // job.length // job.inputs, job.length, planar)
    signals = draw.size(1, min(MOST_SIGNALS, samples // job.span))
    return Case(family, job, dtype, signals, samples // signals, planar)


def drawn_cases(seed, families, count, samples):
    return [draw_case(seed, families[i % len(families)], i // len(families), samples) for i in range(count)]


# What varies in each series, the job for a size, and the sizes. They mix powers of two, their neighbours and primes.
SERIES = {
    "Spectrogram: samples in a window": (
        lambda size: spectra.estimate("spectrogram", size, size // 4),
        (16, 30, 64, 101, 256, 400, 625, 1024, 1102, 2401, 4096, 4800, 8191, 16384, 20000, 65536, 100003, 1 << 20),
    ),
    "Convolution: taps": (
        filters.fir,
        (1, 3, 9, 31, 65, 127, 301, 1023, 2500, 4097, 8191, 16385, 48001, 150000, 400000, 10**6),
    ),
    "sosfilt: order": (filters.sosfilt, (2, 4, 6, 8, 10, 12, 16, 20, 24, 32)),
    "Resampling from 48 kHz: new rate": (
        lambda rate: chains.resample(48000, rate, most=6 if rate in USUAL_RATES else 15),
        (100, 400, 1000, 3001, 8000, 11025, 16000, 22050, 32000, 44100, 44102, 96000),
    ),
    "Hilbert transform: samples in a signal": (
        spectra.hilbert,
        (1000, 1009, 4096, 10007, 65536, 100000, 250007, 1000003, 1 << 22, 10**7),
    ),
    "Median: width": (filters.medfilt, (3, 5, 9, 15, 17, 31, 33, 65, 101, 201, 257, 513, 1001)),
}


def series_cases(samples):
    """In float32, on one signal unless the size is a signal's length. Sizes that do not fit `samples` are left out."""
    jobs = ((title, size, make(size)) for title, (make, sizes) in SERIES.items() for size in sizes)
    return [
        Case(title, job, "float32", samples // (job.length or samples), job.length or samples, size=size)
        for title, size, job in jobs
        if max(job.span, job.length or 0) <= samples
    ]
