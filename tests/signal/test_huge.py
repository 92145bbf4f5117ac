"""More than 2^31 samples in one call, on a GPU with the memory for it."""

import numpy as np
import pytest
from scipy import signal

from binding import Error
from filter_binding import apply, convolve
from reference import assert_filtered, in_double, noise

PERIOD = 1_000_003
FRAMES = 2200 * PERIOD
SPAN = 200_000  # that is checked, after as many for the reference to settle


@pytest.fixture(scope="module")
def huge(context):
    """One period of noise, and an array that repeats it."""
    if context.device != "gpu":
        pytest.skip("too slow for the CPU")
    try:
        x, _room = context.empty((FRAMES,), "int16"), context.empty((FRAMES // 147 * 161,), "float32")
    except Error as error:
        pytest.skip(str(error))
    period = noise(PERIOD, "int16")
    x[:PERIOD].copy_from(context.array(period))
    filled = PERIOD
    while count := min(filled, FRAMES - filled):
        x[filled : filled + count].copy_from(x[:count])
        filled += count
    return period, x


def check(huge, y, expected, up=1, down=1):
    """At the start, across 2^31 inputs and 2^31 outputs, and at the end."""
    assert y.shape == (-(-FRAMES * up // down),)
    for end in (2 * SPAN, 2**31 + SPAN // 2, min(2**31 * down // up + SPAN // 2, FRAMES), FRAMES):
        first = (end - 2 * SPAN) // down * down
        x = huge[0][np.arange(first, end) % PERIOD]
        part = slice(SPAN * up // down, (end - first) * up // down - 100 * (end < FRAMES))
        assert_filtered(y[first * up // down :][part].numpy(), expected(in_double(x))[part], x)


@pytest.mark.parametrize("cutoff", [20, 2400])
def test_iir(huge, cutoff):
    sos = signal.butter(8, cutoff, "highpass", fs=48000, output="sos")
    check(huge, apply("sosfilt", huge[1], sos=sos), lambda x: signal.sosfilt(sos, x))


@pytest.mark.parametrize("count", [31, 255, 20001])
def test_fir(context, huge, count):
    h = noise(count, "float32") / np.float32(count**0.5)
    y = convolve("convolve", huge[1], context.array(h), mode="causal")
    check(huge, y, lambda x: signal.fftconvolve(x, in_double(h))[: len(x)])


@pytest.mark.parametrize(("up", "down"), [(160, 147), (400, 1333), (22051, 48000)])
def test_resampling(huge, up, down):
    check(
        huge, apply("resample_poly", huge[1], up=up, down=down), lambda x: signal.resample_poly(x, up, down), up, down
    )
