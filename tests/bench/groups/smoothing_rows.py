"""Analytic signals, smoothing filters and 2-D convolution, beside CuPy."""

import functools

from scipy import signal

import filter_rows
import smoothing_binding as ours
from filter_binding import format_of
from kernel_rows import samples, time_operator
from reference import in_double, noise
from rows import Target, checked_error
from smoothing_binding import smooth
from versus import NO_SLOWER, versus_cupy

CORNER = 64  # pixels a side, at which an image is checked


def channels(bench):
    return filter_rows.shaped(bench, 64, "planar")


def image(bench):
    side = int((len(samples(bench)) / 4) ** 0.5)
    return samples(bench)[: side * side].reshape(side, side)


def by_rows(bench, row, *, work, theirs, formula=None, target=NO_SLOWER):
    """theirs(module, x) is the job in SciPy or CuPy."""
    x = channels(bench)
    result = versus_cupy(bench, row, [x], work, theirs, target)
    expected = (formula or functools.partial(theirs, signal))(in_double(x[-1:]))
    row.error = checked_error([(result[-1:].numpy(), expected)])


def by_corner(bench, row, *, work, theirs, weights=()):
    x = image(bench)
    result = versus_cupy(bench, row, [x, *weights], work, theirs)
    expected = theirs(signal, *map(in_double, (x[-2 * CORNER :, -2 * CORNER :], *weights)))
    row.error = checked_error([(result[-CORNER:, -CORNER:].numpy(), expected[-CORNER:, -CORNER:])])


def hilbert2(bench, row):
    x = image(bench)
    result = versus_cupy(bench, row, [x], functools.partial(smooth, "hilbert2"), lambda on, x: on.hilbert2(x))
    row.error = checked_error([(result.numpy(), ours.hilbert2_formula(in_double(x)))])


def medfilt(bench, row, *, size):
    x = samples(bench)[None]
    op = ours.Smoother(bench.context, "medfilt", format_of(x, "planar"), kernel_size=size)
    y = time_operator(bench, row, op, x)
    row.error = filter_rows.check(x, filter_rows.fetcher(y), lambda x: signal.medfilt(x, size))
    row.target = Target("floor", 1.6, 1.1)
    filter_rows.time_peers(bench, row, x, lambda on, _: lambda x: on.medfilt(x.ravel(), size).reshape(x.shape))


def case(kind, name, theirs, **fields):
    return functools.partial(kind, work=functools.partial(smooth, name, **fields), theirs=theirs)


def convolution(name, side):
    by_mode = case(by_corner, name, lambda on, x, h: getattr(on, name)(x, h, "same"), mode="same")
    return functools.partial(by_mode, weights=[noise((side, side), "float32")])


CASES = {
    "signal hilbert 64 ch": functools.partial(
        case(by_rows, "hilbert", lambda on, x: on.hilbert(x)), target=Target("floor", 6, 4)
    ),
    "signal medfilt 9": functools.partial(medfilt, size=9),
    "signal hilbert2": hilbert2,
    "signal envelope": functools.partial(
        by_rows,
        work=ours.envelope_alone,
        theirs=lambda on, x: abs(on.hilbert(x - x.mean(-1, keepdims=True))),
        formula=lambda x: ours.envelope_formula(x)[0],
    ),
    "signal detrend": case(by_rows, "array_detrend", lambda on, x: on.detrend(x)),
    "signal medfilt 31": case(by_rows, "medfilt", lambda on, x: on.medfilt(x, (1, 31)), kernel_size=31),
    **{
        f"signal medfilt2d {side}": case(
            by_corner, "medfilt_nd", lambda on, x, side=side: on.medfilt2d(x, side), kernel_size=[side] * 2
        )
        for side in (3, 7, 15)
    },
    "signal savgol_filter 11": case(
        by_rows, "savgol_filter", lambda on, x: on.savgol_filter(x, 11, 3), window_length=11, polyorder=3
    ),
    "signal wiener 9": case(by_rows, "wiener", lambda on, x: on.wiener(x, (1, 9), 0.5), size=9, noise=0.5),
    "signal wiener 5 x 5": case(by_corner, "wiener_nd", lambda on, x: on.wiener(x, 5, 0.5), size=[5, 5], noise=0.5),
    "signal convolve2d 3 x 3": convolution("convolve2d", 3),
    "signal correlate2d 15 x 15": convolution("correlate2d", 15),
}
