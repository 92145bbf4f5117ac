"""How the axes of a caller's arrays lie in an operator's blocks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gpusig._call import CODES, DTYPES
from gpusig._library import Handle, lib, struct, text
from gpusig._listing import listed

Shape = tuple[int, ...]

PIXELS = {text(name): code for code, name in enumerate(listed(lib.gsig_pixels_name))}
_PIXEL_NAMES = list(PIXELS)


class Layout(NamedTuple):
    """The memory layout of an operator's input or output blocks."""

    dtype: np.dtype[Any]
    frame: Shape
    planar: bool  # in memory the frames' axis is the last, and else the first
    axes: Shape  # the transposition from the caller's array to memory, or for an output from memory

    @property
    def time(self) -> int:
        return len(self.frame) if self.planar else 0

    def shape(self, frames: int) -> Shape:
        """The shape in memory of a block of `frames`."""
        return (*self.frame, frames) if self.planar else (frames, *self.frame)


def axis_index(axis: int, ndim: int) -> int:
    """The axis, counted from 0. Raises NumPy's AxisError, which is both a ValueError and an IndexError."""
    if not -ndim <= axis < ndim:
        raise getattr(np, "exceptions", np).AxisError(axis, ndim)
    return axis % ndim


def samples_in(dtype: np.dtype[Any], frame: Shape, strides: Sequence[int], time: int) -> Layout:
    """The input layout: interleaved or planar, to match an array with these strides."""
    others = [axis for axis in range(len(strides)) if axis != time]
    planar = not others or any(abs(strides[axis]) >= abs(strides[time]) for axis in others)
    return Layout(dtype, frame, planar, (*others, time) if planar else (time, *others))


def samples_out(given: Layout, made: Handle, axis: int) -> Layout:
    """The output layout. A channelizer's bands and a spectrum's bins are new axes, placed so that `axis` stays time."""
    if made.channels % math.prod(given.frame):  # a mix of the channels, which has one axis in place of theirs
        given, axis = given._replace(frame=(made.channels,)), min(max(axis, -2), 1)
    bands = made.channels // math.prod(given.frame)
    added = ([bands] if bands > 1 else []) + ([made.bins] if made.media == lib.GSIG_MEDIA_SPECTRA else [])
    old, planar = len(given.frame), made.layout == lib.GSIG_PLANAR
    others = [index + (not planar) for index in range(old + len(added))]
    time = len(others) if planar else 0
    if axis >= 0:
        axes = (*others[:axis], time, *others[axis:])
    else:
        place = old + 1 + axis
        axes = (*others[:place], *others[old:], time, *others[place:old])
    return Layout(DTYPES[made.dtype], (*given.frame, *added), planar, axes)


def sample_format(dtype: np.dtype[Any], channels: int, rate: float, **fields: object) -> Handle:
    channels = min(channels, 2**31 - 1)  # for the library to refuse
    return struct("format", dtype=CODES[dtype], channels=channels, rate=rate, **fields)


def pictures(of: Handle) -> Layout:
    """The layout of an image format. Subsampled planes follow each other as rows of the full width, if they can."""
    name, height, width = _PIXEL_NAMES[of.pixels], of.height, of.width
    dtype = np.dtype(np.uint16 if name.endswith(("10", "16")) else np.uint8)
    size = lib.gsig_format_frame_size(of) // dtype.itemsize
    frame: Shape
    if name.startswith("gray"):
        frame = (height, width)
    elif name.startswith(("rgb", "bgr")):
        frame = (height, width, len(name))
    elif name.startswith("yuv444"):
        frame = (3, height, width)
    else:
        frame = (size,) if height % 2 or width % 2 else (size // width, width)
    return Layout(dtype, frame, False, tuple(range(len(frame) + 1)))


def picture_size(pixels: str, shape: Shape) -> tuple[int, int]:
    """The width and the height, if `shape` ends with that of a picture."""
    *_, rows, columns, last = (0, 0, 0, *shape)
    if pixels.startswith(("rgb", "bgr")):
        return columns, rows
    if pixels.startswith(("gray", "yuv444")):
        return last, columns
    return last, columns // 2 if pixels.startswith("yuv422") else columns * 2 // 3
