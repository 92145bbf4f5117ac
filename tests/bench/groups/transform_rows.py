"""The z-transform, cepstra, wavelets and radar, beside CuPy."""

import functools
import importlib

import numpy as np
from scipy import signal

import transform_binding as ours
from reference import in_double, noise
from rows import checked_error
from transform_binding import transform
from versus import versus_cupy

SAMPLES = 1 << 24


def cusignal():
    return importlib.import_module("cupyx.signal")


def rows_of(bench, length, dtype):
    return noise((max(int(SAMPLES * bench.scale) // length, 64), length), dtype)


def echoes(bench):
    """One row, since CuPy's cepstra take no more, with no bin near zero."""
    x = noise(1 << int(np.log2(SAMPLES / 4 * bench.scale)), "float32")
    x[0] = 10 * len(x) ** 0.5
    return x


def by_rows(bench, row, *, name, fields, theirs, formula, dtype="complex64"):
    x = rows_of(bench, 4096 if bench.scale == 1 else 256, dtype)
    result = versus_cupy(bench, row, [x], functools.partial(transform, name, **fields), theirs)
    row.error = checked_error([(result[-2:].numpy(), formula(in_double(x[-2:])))])


def cepstrum(bench, row, *, name, their_name, formula):
    def first(result):
        return result[0] if isinstance(result, tuple) else result

    x = echoes(bench)
    result = versus_cupy(
        bench, row, [x], lambda x: first(transform(name, x)), lambda _, x: getattr(cusignal(), their_name)(x)
    )
    row.error = checked_error([(result.numpy(), first(formula(in_double(x))))])


def inverse_cepstrum(bench, row):
    x = echoes(bench)
    given, delay = (part.numpy() for part in transform("complex_cepstrum", bench.context.array(x)))
    work = functools.partial(transform, "inverse_complex_cepstrum")
    result = versus_cupy(
        bench, row, [given, delay], work, lambda _, x, __: cusignal().inverse_complex_cepstrum(x, int(delay))
    )
    row.error = checked_error([(result.numpy(), x)])


def minimum_phase(bench, row):
    taps = signal.firwin(int(10_000 * bench.scale) * 2 + 1, 0.2)
    taps[len(taps) // 2] += 0.1
    result = versus_cupy(
        bench, row, [taps], functools.partial(transform, "minimum_phase"), lambda s, h: s.minimum_phase(h)
    )
    row.error = checked_error([(result.numpy(), signal.minimum_phase(taps))])


def cwt(bench, row, *, name):
    x, widths = noise(int(SAMPLES / 8 * bench.scale), "float32"), np.arange(1, 33)
    work = functools.partial(ours.cwt, widths=widths, wavelet=name)
    result = versus_cupy(bench, row, [x], work, lambda s, x: s.cwt(x, getattr(s, name), widths))
    row.error = checked_error(
        [(result[:, :2000].numpy(), ours.cwt_formula(in_double(x[:3000]), widths, name)[:, :2000])]
    )


def compression(bench, row):
    x, pulse = rows_of(bench, 1024, "complex64"), noise(128, "complex64", 1)
    work = functools.partial(transform, "pulse_compression", window="hamming", normalize=True)
    result = versus_cupy(
        bench, row, [x, pulse], work, lambda _, x, p: cusignal().pulse_compression(x, p, True, "hamming")
    )
    shaped = pulse * signal.windows.hamming(len(pulse))
    row.error = checked_error(
        [(result[-2:].numpy(), ours.compression_formula(in_double(x[-2:]), shaped / np.linalg.norm(shaped)))]
    )


def doppler(bench, row):
    x = rows_of(bench, 256, "complex64").reshape(256, -1)
    work = functools.partial(transform, "pulse_doppler", window="hann")
    result = versus_cupy(bench, row, [x], work, lambda _, x: cusignal().pulse_doppler(x, "hann"))
    row.error = checked_error(
        [(result[:, -2:].numpy(), np.fft.fft(x[:, -2:] * signal.windows.hann(256)[:, None], axis=0))]
    )


def cfar(bench, row, *, guard, reference):
    x = rows_of(bench, 4096 if bench.scale == 1 else 256, "float32") ** 2
    x = x if guard[0] else x.ravel()
    cells = (guard, reference) if guard[0] else (guard[1], reference[1])
    result = versus_cupy(
        bench,
        row,
        [x],
        lambda x: transform("ca_cfar", x, guard=guard, reference=reference)[0],
        lambda _, x: cusignal().ca_cfar(x, *cells),
    )
    expected = ours.cfar_formula(in_double(np.atleast_2d(x)[:64, :200]), guard, reference)
    inside = tuple(slice(margin, margin + length) for margin, length in zip(np.add(guard, reference), expected.shape))
    row.error = checked_error([(np.atleast_2d(result.numpy())[inside], expected)])


def ambiguity(bench, row):
    x = noise(int(2048 * bench.scale**0.5), "complex64")
    result = versus_cupy(bench, row, [x], functools.partial(transform, "ambgfun"), None)
    cycles = np.linspace(-0.5, 0.5, result.shape[1], False)[:100]
    expected = ours.ambiguity_formula(in_double(x), in_double(x), [0, 1], cycles)
    row.error = checked_error([(result[len(x) - 1 : len(x) + 1, :100].numpy(), expected)])


def mvdr(bench, row):
    x, steering = rows_of(bench, 64, "complex64").reshape(64, -1), noise(64, "complex64", 1)
    result = versus_cupy(
        bench, row, [x, steering], functools.partial(transform, "mvdr"), lambda _, x, v: cusignal().mvdr(x, v)
    )
    row.error = checked_error([(result.numpy(), ours.mvdr_formula(np.cov(x), steering))])


W = np.exp(-0.001j)
CASES = {
    "signal czt": functools.partial(
        by_rows,
        name="czt",
        fields={"w": (W.real, W.imag)},
        theirs=lambda s, x: s.czt(x, w=W),
        formula=lambda x: signal.czt(x, w=W),
    ),
    "signal zoom_fft": functools.partial(
        by_rows,
        name="zoom_fft",
        fields={"low": 0.1, "high": 0.2},
        theirs=lambda s, x: s.zoom_fft(x, [0.1, 0.2]),
        formula=lambda x: signal.zoom_fft(x, (0.1, 0.2)),
    ),
    "signal real_cepstrum": functools.partial(
        cepstrum, name="real_cepstrum", their_name="real_cepstrum", formula=ours.real_cepstrum_formula
    ),
    "signal complex_cepstrum": functools.partial(
        cepstrum, name="complex_cepstrum", their_name="complex_cepstrum", formula=ours.complex_cepstrum_formula
    ),
    "signal inverse_complex_cepstrum": inverse_cepstrum,
    "signal minimum_phase_sequence": functools.partial(
        cepstrum, name="minimum_phase_sequence", their_name="minimum_phase", formula=ours.minimum_sequence_formula
    ),
    "signal minimum_phase": minimum_phase,
    "signal cwt ricker": functools.partial(cwt, name="ricker"),
    "signal cwt morlet2": functools.partial(cwt, name="morlet2"),
    "signal pulse_compression": compression,
    "signal pulse_doppler": doppler,
    "signal ca_cfar 1-D": functools.partial(cfar, guard=(0, 2), reference=(0, 16)),
    "signal ca_cfar 2-D": functools.partial(cfar, guard=(2, 2), reference=(8, 8)),
    "signal ambgfun": ambiguity,
    "signal mvdr": mvdr,
}
