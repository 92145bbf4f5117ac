"""Gaps, through the public functions, against numpy.interp."""

import ctypes as c
from ctypes import byref
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import binding
from binding import Block, Error, Format, call
from media import gaps_filled, gaps_kept

GapsParams = binding.struct("gaps_params")


class Gaps(binding.Handle):
    kind = "gaps"

    def __init__(self, x, nan="keep", ratio=Fraction(1), out_dtype=None):
        def form(dtype, rate):
            return c.pointer(Format(dtype=np.dtype(dtype).name, channels=x.shape[1], rate=rate))

        formats = {"input": form(x.dtype, ratio.denominator), "output": form(out_dtype or x.dtype, ratio.numerator)}
        super().__init__(None, "gaps_create", byref(GapsParams(nan=nan, name="x", **formats)))
        self.info = call("gaps_describe", self).contents

    def fill(self, x, size):
        room, parts = np.empty((size, x.shape[1]), x.dtype), [x[:0]]

        def give(piece):
            room[: len(piece)] = piece
            block = Block(data=room.ctypes.data, frames=len(piece), capacity=size)
            call("gaps_fill", self, byref(block))
            parts.append(room[: block.frames].copy())
            return block.frames

        for start in range(0, len(x), size):
            give(x[start : start + size])
            while start % 3 and give(x[:0]):  # collecting may be put off
                pass
        call("gaps_end", self)
        while give(x[:0]):
            pass
        return np.concatenate(parts)

    def restore(self, y, size):
        for part in np.split(y, range(0, len(y), size)):
            call("gaps_restore", self, byref(Block(data=part.ctypes.data, frames=len(part))))
        return y


def holed(dtype, frames=3000):
    """Channels with gaps at both ends, none, nothing else, scattered ones, and one in the last frame."""
    rng = np.random.default_rng(3)
    x = rng.standard_normal((frames, 5)).astype(dtype)
    if x.dtype.kind == "c":
        x.imag = rng.standard_normal(x.shape)
        x[77, 4] = complex(1, np.inf)
    x[:9, 0] = x[-300:, 0] = x[:, 2] = np.nan
    x[rng.random(frames) < 0.3, 3] = -np.inf
    x[-1, 4] = np.inf
    return x


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("channels", [[0, 1, 2, 3, 4], [0, 3, 4], [4]], ids=str)
def test_fills_whatever_the_block(dtype, channels):
    x = holed(dtype)[:, channels]
    missing = ~np.isfinite(x)
    whole = Gaps(x).fill(x, len(x))
    assert_allclose(whole, gaps_filled(x), atol=8 * np.finfo(dtype).eps)
    for size in (1, 7, 1025):
        gaps = Gaps(x)
        assert_array_equal(gaps.fill(x, size), whole)
        assert gaps.info.count == np.sum(np.diff(missing.astype(int), axis=0, prepend=0) == 1)
        assert (gaps.info.samples, gaps.info.first_frame, gaps.info.first_channel) == (
            missing.sum(),
            *np.argwhere(missing)[0],
        )


@pytest.mark.parametrize("ratio", ["1", "1/3", "160/147", "5", "1/1000", "400/1333"])
def test_puts_gaps_back_at_any_rate(ratio):
    x, ratio = holed("float32"), Fraction(ratio)
    expected = gaps_kept(x, ratio)
    for size in (1, 64, 100_000):
        gaps = Gaps(x, ratio=ratio, out_dtype="complex128")
        gaps.fill(x, 500)
        y = gaps.restore(np.zeros(expected.shape, complex), size)
        assert_array_equal(np.isnan(y.real) & np.isnan(y.imag), expected)


def test_long_and_many_gaps_go_through_a_file(tmp_path, monkeypatch):
    x = holed("float64", 700_000)[:, [0, 3, 4]]
    x[1000:300_000, 0] = x[250_000:420_000, 2] = x[450_000:650_000, 2] = np.nan
    gaps = Gaps(x)
    y = gaps.fill(x, 30_011)
    assert_allclose(y, gaps_filled(x), atol=1e-14)
    assert_array_equal(np.isnan(gaps.restore(y, 9999)), ~np.isfinite(x))

    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with pytest.raises(Error, match=r"temporary file in .*missing"):
        Gaps(x).fill(x, 30_011)


def test_the_other_policies():
    x = holed("float32")[:, [1, 4]]
    assert_array_equal(Gaps(x, "zero").fill(x, 100), np.nan_to_num(x, posinf=0))
    assert_array_equal(Gaps(x, "pass").fill(x, 100), x)
    with pytest.raises(Error, match="x: channel 2 is NaN or infinite at frame 2999"):
        Gaps(x, "error").fill(x, 100)
    with pytest.raises(Error, match="floating point"):
        Gaps(x, out_dtype="int16")


def test_extremes_are_not_gaps():
    for dtype in ("float32", "float64"):
        most = np.finfo(dtype).max
        x = np.array([[most], [-most], [np.nan], [most]], dtype)
        assert Gaps(x).fill(x, 2).ravel().tolist() == [most, -most, 0, most]
    x = np.full((9, 2), -1, np.int32)
    assert_array_equal(Gaps(x, "error").fill(x, 4), x)
