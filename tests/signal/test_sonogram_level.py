"""A sonogram's decibels do not depend on the gain that it gives its window."""

import numpy as np

from binding import Format, Op


def test_a_click_keeps_its_level_when_a_faint_tone_follows(context):
    x = np.zeros((8192, 1), "float32")
    x[1001] = 1
    x[4096:, 0] = 1e-21 * np.cos(np.pi / 4 * np.arange(4096))
    op = Op(context, "sonogram", Format(length=len(x)), nperseg=64, window="boxcar", width=16, height=32)
    for sizes in ([4096], [8192], [4096]):
        peaks = op.stream(x, sizes).max(axis=(1, 2))
        np.testing.assert_allclose([peaks.max(), peaks[12]], 20 * np.log10([2 / 64, 1e-21]), atol=0.01)
        op.reset()
