"""Mel spectrograms and MFCC through ctypes, their defining formulas in NumPy, and the same settings for torchaudio."""

from ctypes import byref

import numpy as np
from scipy import fft, signal

from array_binding import make
from binding import AUTO, call, struct
from headers import renaming
from reference import in_double

MelParams = renaming(struct("mel_params"), "pad", reflect="even")
SPEECH = {"nfft": 400, "hop": 160, "n_mels": 80}
PER_DB = {"db": 1, "log": np.log(10) / 10, "log10": 0.1}


def melspectrogram(x, rate, **fields):
    return make("melspectrogram", x, rate, byref(MelParams(**fields)))


def mfcc(x, rate, **fields):
    return make("mfcc", x, rate, byref(MelParams(**{"units": "db", **fields})))


def mel_filters(rate, **fields):
    params = MelParams(**fields)
    weights = np.full((params.n_mels, params.nfft // 2 + 1), np.nan)
    call("mel_filters", rate, byref(params), weights.ctypes)
    return weights


def to_mel(hz, scale):
    if scale == "htk":
        return 2595 * np.log10(1 + hz / 700)
    return np.minimum(hz, 1000) * 0.015 + 27 * np.log(np.maximum(hz, 1000) / 1000) / np.log(6.4)


def to_hz(mel, scale):
    if scale == "htk":
        return 700 * (10 ** (mel / 2595) - 1)
    return np.minimum(mel, 15) / 0.015 * 6.4 ** (np.maximum(mel - 15, 0) / 27)


def filters_formula(rate, nfft=2048, n_mels=128, fmin=0, fmax=None, scale="slaney", norm="slaney"):
    edges = to_hz(np.linspace(to_mel(fmin, scale), to_mel(fmax or rate / 2, scale), n_mels + 2), scale)
    hz = np.fft.rfftfreq(nfft, 1 / rate)
    triangles = np.array([np.interp(hz, edges[m : m + 3], (0, 1, 0)) for m in range(n_mels)])
    return triangles * 2 / (edges[2:] - edges[:-2])[:, None] if norm == "slaney" else triangles


def frames_formula(x, nfft, hop, center, pad):
    mode = "constant" if pad == "zero" else pad
    padded = np.pad(in_double(x), [(0, 0)] * (x.ndim - 1) + [(center * (nfft // 2),) * 2], mode)
    return padded[..., np.arange(0, padded.shape[-1] - nfft + 1, hop)[:, None] + np.arange(nfft)]


def bands_formula(
    x,
    rate,
    nfft=2048,
    hop=None,
    nperseg=None,
    window="hann",
    center=True,
    pad="zero",
    normalized="none",
    power=2,
    **bank,
):
    """(..., bands, frames), with no logarithm, for time along the last axis."""
    nperseg = nperseg or nfft
    weights = np.pad(signal.get_window(window, nperseg), ((nfft - nperseg) // 2, (nfft - nperseg + 1) // 2))
    weights /= np.sqrt({"none": 1, "window": sum(weights**2), "frame_length": nfft}[normalized])
    spectra = abs(np.fft.rfft(frames_formula(x, nfft, hop or max(nperseg // 4, 1), center, pad) * weights)) ** power
    return filters_formula(rate, nfft, **bank) @ spectra.swapaxes(-1, -2)


def mel_formula(x, rate, units="linear", amin=1e-10, offset=0, ref=1, top_db=np.inf, **fields):
    bands = bands_formula(x, rate, **fields)
    if units == "linear":
        return bands
    db = 10 * np.log10(np.maximum(bands + offset, amin))
    db -= db.max() if ref == AUTO else 10 * np.log10(max(ref, amin))
    return np.maximum(db, db.max(initial=-np.inf) - top_db) * PER_DB[units]


def mfcc_formula(x, rate, n_mfcc=20, lifter=0, ortho=True, units="db", **fields):
    all_of_them = fft.dct(mel_formula(x, rate, units, **fields), axis=-2, norm="ortho" if ortho else None)
    lift = 1 + lifter / 2 * np.sin(np.pi * np.arange(1, n_mfcc + 1)[:, None] / (lifter or 1))
    return all_of_them[..., :n_mfcc, :] * lift


def for_torchaudio(nfft, hop, n_mels, scale="slaney", norm="slaney", pad="zero", normalized="none", **rest):
    """The keywords of torchaudio.transforms.MelSpectrogram."""
    names = {"nperseg": "win_length", "fmin": "f_min", "fmax": "f_max"}
    return {names.get(name, name): value for name, value in rest.items()} | {
        "n_fft": nfft,
        "hop_length": hop,
        "n_mels": n_mels,
        "mel_scale": scale,
        "norm": None if norm == "none" else norm,
        "pad_mode": "constant" if pad == "zero" else pad,
        "normalized": normalized != "none" and normalized,
    }
