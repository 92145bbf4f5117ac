"""The channelizer against the floor, and the radio functions beside CuPy."""

import functools

import numpy as np
from scipy import signal

import radio_binding as radio
from filter_binding import format_of
from kernel_rows import samples, time_cupy, time_operator
from reference import in_double
from rows import Target, checked_error
from transform_rows import cusignal
from versus import versus_cupy

CHECKED = 4096  # samples, at the end


def iq(bench, dtype="complex64"):
    """2^25 in single precision, and as many bytes in double."""
    x = samples(bench)
    x = x[: len(x) // 4 * 4].view("complex64")
    return x if dtype == "complex64" else x[: len(x) // 2].astype(dtype)


def channels_error(x, y, taps, channels, decimate):
    """Of the last frames of `y`, which is (channels, frames)."""
    period = channels * decimate
    first = max(len(x) - len(taps) - CHECKED, 0) // period * period
    only, frames = np.unique(np.arange(16) * 37 % channels), CHECKED // decimate
    expected = radio.channels_formula(in_double(x[first:]), taps, channels, decimate, only)
    return checked_error([(y[:, -frames:].numpy()[only], expected[:, -frames:])])


def channelizer(bench, row, *, layout, decimate=64):
    x, taps = iq(bench), radio.default_taps(64, 8)
    stored = x[None] if layout == "planar" else x[:, None]
    op = radio.Channelizer(bench.context, format_of(stored, layout), taps, 64, decimate=decimate)
    y = time_operator(bench, row, op, stored)
    row.error = channels_error(x, y if layout == "planar" else y.transpose(), taps, 64, decimate)
    row.target = Target("floor", 2.0, 1.2)

    def with_cupy():
        import cupy

        work = functools.partial(cusignal().channelize_poly, cupy.asarray(x), cupy.asarray(taps, "float32"), 64)
        checked_error([(work()[:, :64].get(), y[:, :64].numpy())])
        return time_cupy(bench, work)

    if bench.on_gpu and layout == "planar" and decimate == 64:
        bench.time_peer(row, "CuPy", with_cupy)


def channelize_poly(bench, row, *, channels, taps_per_channel, dtype="complex64"):
    x, taps = iq(bench, dtype), radio.default_taps(channels, taps_per_channel)
    y = versus_cupy(
        bench,
        row,
        [x, taps.astype(x.real.dtype)],
        lambda x, _: radio.channelize_poly(x, taps, channels),
        lambda _, x, h: cusignal().channelize_poly(x, h, channels),
    )
    row.error = channels_error(x, y, taps, channels, channels)


def freq_shift(bench, row):
    """Of real doubles, since CuPy's takes no complex64."""
    x, tuning = iq(bench).real.astype(float), (123456.7, 2.4e6)
    y = versus_cupy(
        bench, row, [x], lambda x: radio.freq_shift(x, *tuning), lambda _, x: cusignal().freq_shift(x, *tuning)
    )
    expected = radio.shift_formula(in_double(x[-CHECKED:]), *tuning, len(x) - CHECKED)
    row.error = checked_error([(y[-CHECKED:].numpy(), expected)])


def demodulation(bench, row, *, ours, formula):
    """CuPy has neither, so its time is that of the formula."""
    x = iq(bench)
    y = versus_cupy(bench, row, [x], ours, lambda _, x: formula(x))
    row.error = checked_error([(y[-CHECKED:].numpy(), formula(in_double(x[-CHECKED - 1 :]))[-CHECKED:])])


def deemphasis(bench, row):
    x, (b, a) = samples(bench), radio.deemphasis_filter(48000)
    y = versus_cupy(
        bench,
        row,
        [x, np.array([[*b, 0, *a, 0]], "float32")],
        lambda x, _: radio.deemphasis(x, 48000),
        lambda s, x, sos: s.sosfilt(sos, x),
    )
    row.error = checked_error([(y[-CHECKED:].numpy(), signal.lfilter(b, a, in_double(x[-2 * CHECKED :]))[CHECKED:])])


CASES = {
    "kernel channelizer 64 x 8": functools.partial(channelizer, layout="planar"),
    "kernel channelizer 64 x 8 interleaved": functools.partial(channelizer, layout="interleaved"),
    "kernel channelizer 64 x 8 oversampled": functools.partial(channelizer, layout="planar", decimate=32),
    "signal channelize_poly 64 x 32": functools.partial(channelize_poly, channels=64, taps_per_channel=32),
    "signal channelize_poly 1000 x 8": functools.partial(channelize_poly, channels=1000, taps_per_channel=8),
    "signal channelize_poly 64 x 8 double": functools.partial(
        channelize_poly, channels=64, taps_per_channel=8, dtype="complex128"
    ),
    "signal freq_shift": freq_shift,
    "signal fm_demod": functools.partial(demodulation, ours=radio.fm_demod, formula=radio.fm_formula),
    "signal am_demod": functools.partial(demodulation, ours=radio.am_demod, formula=np.abs),
    "signal deemphasis": deemphasis,
}
