"""Jobs that are made of Fourier transforms."""

import functools
import importlib
import warnings

import numpy as np
import scipy.fft

import gpusig.signal
from gpusig._call import Call
from gpusig._library import lib, struct
from shapes.job import REAL_DTYPES, Job, Peer, beats_peer, in_double, library_of, scipy_job

RATE = 16000
TOP_DB = 80  # the range that gpusig.signal.mfcc keeps


def is_smooth(size):
    """Whether `size` has no prime factor above 7."""
    return (2 * 3 * 5 * 7) ** 26 % size == 0


@functools.cache
def hann(torch, size, dtype, device):
    return torch.hann_window(size, dtype=dtype, device=device)


def torch_spectra(x, size, hop, detrend):
    torch, frames = library_of(x), x.unfold(-1, size, hop)
    if detrend:
        frames = frames - frames.mean(-1, keepdim=True)
    return (torch.fft.fft if x.is_complex() else torch.fft.rfft)(frames * hann(torch, size, x.real.dtype, x.device))


def torch_estimate(name, x, y=None):
    """From the spectra of the windows. It leaves out the scale, which a user would fold into the window."""
    if name == "stft":
        return x
    if name in ("spectrogram", "welch"):
        return x.abs().square() if name == "spectrogram" else x.abs().square().mean(-2)
    cross = (x.conj() * y).mean(-2)
    return cross if name == "csd" else cross.abs().square() / x.abs().square().mean(-2) / y.abs().square().mean(-2)


def estimate(name, size, hop, detrend=False):
    """spectrogram, stft, welch, csd or coherence."""
    options = {"window": "hann", "nperseg": size, "noverlap": size - hop, "detrend": detrend and "constant"}

    def call(signal, axis, *xs):
        sides = {} if name == "coherence" else {"return_onesided": xs[0].dtype.kind != "c"}
        return getattr(signal, name)(*xs, axis=axis, **options, **sides)[-1]

    def with_torch(_, *xs):
        return torch_estimate(name, *(torch_spectra(x, size, hop, detrend) for x in xs))

    return scipy_job(
        f"{name} {size}/{hop}{', detrended' * detrend}",
        8 * size,
        beats_peer(2 if name == "stft" else 3 if size <= 16384 and is_smooth(size) else 1.3),
        call,
        [Peer("torch", with_torch)],
        inputs=2 if name in ("csd", "coherence") else 1,
        local=name in ("spectrogram", "stft"),
        period=hop,
        checked=min(1024 * size, 1 << 18),
    )


def istft(size, hop, onesided=True):
    options = {"window": "hann", "nperseg": size, "noverlap": size - hop}

    def prepare(axis, x):
        return gpusig.signal.stft(x, axis=axis, return_onesided=onesided, **options)[-1]

    def call(signal, axis, spectra):
        y = signal.istft(spectra, freq_axis=0 if axis == 0 else -2, input_onesided=onesided, **options)[-1]
        return y.T if axis == 0 else y

    def with_torch(_, spectra):
        torch = library_of(spectra)
        window = hann(torch, size, spectra.real.dtype, spectra.device)
        return torch.istft(spectra, size, hop, window=window, onesided=onesided, return_complex=not onesided)

    return scipy_job(
        f"istft {size}/{hop}",
        8 * size,
        beats_peer(2),
        call,
        [Peer("torch", with_torch)],
        cupy={"length": 256 * hop},  # it adds the windows one at a time
        dtypes=REAL_DTYPES if onesided else ("complex64",),
        prepare=prepare,
    )


def mel(name, size, bands):
    """melspectrogram, or mfcc, which depends on the peak of all the signals."""
    hop, is_mfcc = size // 4, name == "mfcc"

    def ours(axis, x):
        y = getattr(gpusig.signal, name)(y=x if axis else x.T, sr=RATE, n_fft=size, hop_length=hop, n_mels=bands)
        return y if axis else y.swapaxes(0, 1)

    def expected(x):
        formula = getattr(importlib.import_module("mel_binding"), "mfcc_formula" if is_mfcc else "mel_formula")
        return formula(in_double(x), RATE, nfft=size, hop=hop, n_mels=bands, top_db=TOP_DB)

    @functools.cache
    def transform(dtype, device):
        from torchaudio.transforms import MFCC, MelSpectrogram

        options = {"n_fft": size, "hop_length": hop, "n_mels": bands, "pad_mode": "constant"}
        warnings.filterwarnings("ignore", "At least one mel filterbank has all zero values")
        made = MFCC(RATE, 20, melkwargs=options) if is_mfcc else MelSpectrogram(RATE, **options)
        return made.to(device, dtype)

    peer = Peer("torch", lambda _, x: transform(x.dtype, x.device)(x))
    fields = {"dtypes": REAL_DTYPES, "period": hop, "local": not is_mfcc, "separate": not is_mfcc}
    return Job(f"{name} {size}/{hop}, {bands} bands", 8 * size, beats_peer(6), ours, expected, [peer], **fields)


def hilbert(length):
    def with_torch(_, x):
        fft = library_of(x).fft
        spectrum = fft.rfft(x)
        spectrum[..., 1 : (x.shape[-1] + 1) // 2] *= 2
        return fft.ifft(spectrum, x.shape[-1])

    def call(signal, axis, x):
        return signal.hilbert(x, axis=axis)

    fields = {"length": length, "dtypes": REAL_DTYPES, "local": False, "checked": 1 << 21}
    return scipy_job(f"hilbert of {length}", 16, beats_peer(1), call, [Peer("torch", with_torch)], **fields)


def fft_resample(length, num):
    def call(signal, axis, x):
        return signal.resample(x, x.shape[axis] * num // length, axis=axis)

    def with_torch(_, x):
        """It leaves out the care that the highest bin needs."""
        torch, count = library_of(x), x.shape[-1] * num // length
        if not x.is_complex():
            return torch.fft.irfft(torch.fft.rfft(x, norm="forward"), count, norm="forward")
        spectrum, half = torch.fft.fft(x, norm="forward"), min(count, x.shape[-1]) // 2
        gap = x.new_zeros((*x.shape[:-1], count - 2 * half))
        return torch.fft.ifft(torch.cat([spectrum[..., :half], gap, spectrum[..., -half:]], -1), norm="forward")

    fields = {"length": length, "local": False, "checked": 1 << 21}
    return scipy_job(f"resample of {length} to {num}", 16, beats_peer(1), call, [Peer("torch", with_torch)], **fields)


def rfft2(height, width):
    """A signal is a plane, row after row. The package has no rfft2, so this wraps the C call as the package would."""

    def planes(axis, x):
        return (x.reshape(*x.shape[:-1], -1, width), (-2, -1)) if axis else (x.reshape(-1, width, x.shape[1]), (0, 1))

    def ours(axis, x):
        x, axes = planes(axis, x)
        with Call(x) as call:
            y = call.result(call.run(lib.gsig_rfft2, call.signal(x), struct("fft2_params", axes=axes)))
        return y if axis else y.swapaxes(1, 2)

    def with_peer(axis, x):
        x, axes = planes(axis, x)
        y = library_of(x).fft.rfft2(x, None, axes)
        return y if axis else y.swapaxes(1, 2)

    return Job(
        f"rfft2 of {height} x {width}",
        width,
        beats_peer(1),
        ours,
        lambda x: scipy.fft.rfft2(np.reshape(in_double(x), (-1, width))),
        [Peer("torch", with_peer), Peer("CuPy", with_peer)],
        dtypes=REAL_DTYPES,
        length=height * width,
        local=False,
        period=width,
        checked=1 << 22,
    )
