"""Mel spectrograms and MFCC, with the keywords and defaults of librosa.feature."""

import operator
from collections.abc import Callable
from typing import Any

from gpusig._call import Array, Call
from gpusig._library import choose, lib, struct, unsupported
from gpusig.signal._segments import count, window_fields

__all__ = ["melspectrogram", "mfcc"]

_PADS = {"constant": lib.GSIG_PAD_ZERO, "edge": lib.GSIG_PAD_EDGE, "reflect": lib.GSIG_PAD_EVEN}
_NORMS = {"slaney": lib.GSIG_MEL_NORM_SLANEY, None: lib.GSIG_MEL_NORM_NONE}
_TOP_DB = 80  # of librosa.power_to_db, as its mfcc calls it


def _band_fields(
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Any,
    center: bool,
    pad_mode: str,
    power: float,
    n_mels: int,
    fmin: float,
    fmax: float | None,
    htk: bool,
    norm: str | None,
) -> dict[str, Any]:
    if pad_mode not in _PADS:
        unsupported(f"pad_mode={pad_mode!r}")
    if norm is not None and not isinstance(norm, str):
        unsupported("a numeric norm for the bands")
    if fmax is not None and not fmax > 0:
        raise ValueError(f"fmax must be above 0, not {fmax}")
    nfft = count("n_fft", operator.index(n_fft))
    size = count("win_length", win_length) or nfft
    return {
        **window_fields(window(size) if callable(window) else window, size),
        "nfft": nfft,
        "hop": count("hop_length", hop_length),
        "nperseg": size,
        "center": bool(center),
        "pad": _PADS[pad_mode],
        "power": float(power),
        "n_mels": operator.index(n_mels),
        "fmin": float(fmin),
        "fmax": fmax,
        "scale": lib.GSIG_MEL_SCALE_HTK if htk else lib.GSIG_MEL_SCALE_SLANEY,
        "norm": choose("the norm of the bands", norm, _NORMS),
    }


def _run(function: Callable[..., int], y: Array, sr: float, spectra: Array | None, **fields: object) -> Array:
    if spectra is not None:
        unsupported("a spectrogram S in place of the signal y")
    if y is None:
        raise ValueError("the signal y is needed")
    with Call(y) as call:
        return call.result(call.run(function, call.signal(y), float(sr), struct("mel_params", **fields)))


def melspectrogram(
    *,
    y: Array | None = None,
    sr: float = 22050,
    S: Array | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    power: float = 2.0,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: str | None = "slaney",
) -> Array:
    """librosa's mel spectrogram, as (..., bands, frames). It lacks `S`, a numeric `norm`, and padding other than
    "constant", "edge" and "reflect"."""
    bands = _band_fields(n_fft, hop_length, win_length, window, center, pad_mode, power, n_mels, fmin, fmax, htk, norm)
    return _run(lib.gsig_melspectrogram, y, sr, S, **bands)


def mfcc(
    *,
    y: Array | None = None,
    sr: float = 22050,
    S: Array | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: str | None = "ortho",
    lifter: float = 0,
    mel_norm: str | None = "slaney",
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    power: float = 2.0,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
) -> Array:
    """librosa's MFCC, as (..., coefficients, frames), from bands within 80 dB of the peak of all channels. It lacks
    what melspectrogram() does, and any `dct_type` but 2."""
    if dct_type != 2:
        unsupported(f"dct_type={dct_type!r}")
    bands = _band_fields(
        n_fft, hop_length, win_length, window, center, pad_mode, power, n_mels, fmin, fmax, htk, mel_norm
    )
    ortho = choose("norm", norm, {"ortho": True, None: False})
    cepstrum = {"n_mfcc": min(operator.index(n_mfcc), n_mels), "ortho": ortho, "lifter": float(lifter)}
    return _run(lib.gsig_mfcc, y, sr, S, **bands, **cepstrum, units=lib.GSIG_MEL_DB, top_db=_TOP_DB)
