"""Mel spectrograms and MFCC, beside torchaudio and the same steps in CuPy."""

import functools

import numpy as np
from scipy import fft

import binding
import mel_binding as ours
from kernel_rows import median_seconds, samples, time_operator, time_torch
from mel_binding import SPEECH
from rows import Target, checked_error, spread
from versus import versus_cupy

RATE, CHANNELS = 16000, 64
MUSIC = {"nfft": 2048, "hop": 512, "n_mels": 128}


def recordings(bench):
    x = samples(bench)
    return x[: len(x) // CHANNELS * CHANNELS].reshape(CHANNELS, -1)


def error_of(result, x, formula, fields):
    """`result` is (channels, values, frames)."""
    return checked_error((result[part].numpy(), formula(x[part], RATE, **fields)) for part in spread(CHANNELS, 1)[::4])


def time_torchaudio(bench, x, fields, n_mfcc=None):
    import torch
    from torchaudio import transforms

    keywords = ours.for_torchaudio(**fields)
    steps = (
        transforms.MFCC(RATE, n_mfcc, log_mels=True, melkwargs=keywords)
        if n_mfcc
        else torch.nn.Sequential(transforms.MelSpectrogram(RATE, **keywords), transforms.AmplitudeToDB())
    )
    return time_torch(bench, functools.partial(steps.cuda(), torch.from_numpy(x).cuda()), runs=7)


def log_mel(bench, row):
    x, fields = recordings(bench), SPEECH | {"units": "db"}
    given = binding.Format(layout="planar", channels=CHANNELS, rate=RATE)
    out = time_operator(bench, row, binding.Op(bench.context, "melspectrogram", given, **fields), x)
    row.target = Target("floor", 6, 2.5)
    one_shot = functools.partial(ours.melspectrogram, bench.context.array(x), RATE, **fields)
    row.also["gsig_melspectrogram()"] = median_seconds(bench, one_shot)
    row.error = max(error_of(result, x, ours.mel_formula, fields) for result in (out.transpose(1, 2, 0), one_shot()))
    if bench.on_gpu:
        bench.time_peer(row, "torchaudio", lambda: time_torchaudio(bench, x, SPEECH))


def by_steps(bench, row, *, fields, n_mfcc=None):
    """CuPy has neither function, so its time is that of a spectrogram, a product and a logarithm."""
    x, nfft = recordings(bench), fields["nfft"]
    function, formula = (ours.mfcc, ours.mfcc_formula) if n_mfcc else (ours.melspectrogram, ours.mel_formula)
    settings = fields | {"units": "db"} | ({"n_mfcc": n_mfcc} if n_mfcc else {})

    @functools.cache
    def matrices(cupy):
        dct = fft.dct(np.eye(fields["n_mels"]), axis=0, norm="ortho")[:n_mfcc]
        return [cupy.asarray(matrix, "float32") for matrix in (ours.mel_filters(RATE, **fields), dct)]

    def theirs(signal, x):
        import cupy

        filters, dct = matrices(cupy)
        power = signal.spectrogram(x, RATE, "hann", nfft, nfft - fields["hop"], detrend=False)[2]
        levels = 10 * cupy.log10(cupy.maximum(filters @ power, 1e-10))
        return dct @ levels if n_mfcc else levels

    result = versus_cupy(bench, row, [x], lambda x: function(x, RATE, **settings), theirs)
    row.error = error_of(result, x, formula, settings)
    if bench.on_gpu:
        bench.time_peer(row, "torchaudio", lambda: time_torchaudio(bench, x, fields, n_mfcc))


CASES = {
    "kernel log-mel 400/160, 80 bands": log_mel,
    "signal melspectrogram 2048/512": functools.partial(by_steps, fields=MUSIC),
    "signal mfcc 400/160": functools.partial(by_steps, fields=SPEECH, n_mfcc=13),
    "signal mfcc 2048/512": functools.partial(by_steps, fields=MUSIC, n_mfcc=20),
}
