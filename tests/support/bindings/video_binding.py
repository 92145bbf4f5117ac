"""Images and the frame loop through ctypes. An image is a list of planes, each (rows, columns, channels) of levels."""

import ctypes as c
from ctypes import byref, c_void_p
from typing import NamedTuple

import numpy as np

from binding import PIXELS, Format, Handle, call, struct


class Layout(NamedTuple):
    channels: tuple
    bits: int = 8
    span: tuple = (1, 1)  # of a chroma sample: down and across
    shift: int = 0

    @property
    def peak(self):
        return 2**self.bits - 1

    @property
    def dtype(self):
        return np.dtype("u1" if self.bits == 8 else "u2")

    def span_of(self, plane):
        return self.span if plane else (1, 1)

    def shapes(self, width, height):
        spans = map(self.span_of, range(len(self.channels)))
        return [(-(-height // down), -(-width // across), n) for (down, across), n in zip(spans, self.channels)]


LAYOUTS = {
    "gray8": Layout((1,)),
    "gray16": Layout((1,), 16),
    "nv12": Layout((1, 2), 8, (2, 2)),
    "p010": Layout((1, 2), 10, (2, 2), 6),
    **{
        f"yuv{name}p{suffix}": Layout((1, 1, 1), bits, span)
        for suffix, bits in (("", 8), ("10", 10))
        for name, span in (("420", (2, 2)), ("422", (1, 2)), ("444", (1, 1)))
    },
    **{name: Layout((len(name),)) for name in ("rgb", "bgr", "rgba", "bgra")},
}

Image = struct("image")
VideoParams = struct("video_params")


def image_format(pixels, width, height, **fields):
    """Unless `alpha` is given, it weights nothing, so that every channel is filtered alone."""
    return Format(media="images", pixels=pixels, width=width, height=height, **{"alpha": "ignored", **fields})


def noise_image(pixels, width, height, seed=0):
    rng, layout = np.random.default_rng(seed), LAYOUTS[pixels]
    return [rng.integers(0, layout.peak + 1, shape, layout.dtype) for shape in layout.shapes(width, height)]


class Frame:
    """An image's memory: "pageable", "pinned" or "device". `padding` samples of a guard value surround each row."""

    GUARD = 0xA5

    def __init__(self, context, of, memory="pageable", padding=0, upside_down=False):
        self.context, self.layout = context, LAYOUTS[PIXELS[of.pixels]]
        self.padding, self.step = padding, -1 if upside_down else 1
        self.pinned = c_void_p()
        self.shapes = self.layout.shapes(of.width, of.height)
        self.padded = [(rows + 2 * bool(padding), width * n + 2 * padding) for rows, width, n in self.shapes]
        size = sum(rows * pitch for rows, pitch in self.padded) * self.layout.dtype.itemsize
        size += size % 2
        if memory == "pinned":
            call("host_alloc", context, size, byref(self.pinned))
            self.host = np.ctypeslib.as_array((c.c_uint8 * size).from_address(self.pinned.value))
        else:
            self.host = np.empty(size, "u1")
        self.host[:] = self.GUARD
        self.device = context.array(self.host.view("i2")) if memory == "device" else None

        self.image = Image(width=of.width, height=of.height, pixels=of.pixels)
        moved = self.device.data - self.host.ctypes.data if self.device else 0
        for i, plane in enumerate(self.views(self.host)):
            self.image.planes[i], self.image.strides[i] = plane.ctypes.data + moved, plane.strides[0]
        self._as_parameter_ = byref(self.image)

    def __del__(self):
        call("host_free", self.context, self.pinned)

    def views(self, memory):
        samples, edge = memory.view(self.layout.dtype), bool(self.padding)
        for (rows, width, n), shape in zip(self.shapes, self.padded):
            whole, samples = np.split(samples, [shape[0] * shape[1]])
            yield whole.reshape(shape)[edge : edge + rows, self.padding : self.padding + width * n][:: self.step]

    def write(self, planes):
        for view, plane in zip(self.views(self.host), planes):
            view[:] = plane.reshape(view.shape) << self.layout.shift
        if self.device:
            self.device.copy_from(self.context.array(self.host.view("i2")))
            self.context.sync()
        return self

    def read(self):
        """Also checks that nothing but the pixels was written."""
        memory = self.device.numpy().view("u1") if self.device else self.host.copy()
        planes = []
        for view, shape in zip(self.views(memory), self.shapes):
            assert not (view & (2**self.layout.shift - 1)).any()
            planes.append((view >> self.layout.shift).reshape(shape))
            view[:] = self.GUARD * 0x101 & np.iinfo(view.dtype).max
        assert (memory == self.GUARD).all()
        return planes


class Video(Handle):
    kind = "video"

    def __init__(self, context, chain, input_format, **fields):
        params = VideoParams(chain=chain, input=c.pointer(input_format), **fields)
        super().__init__(context, "video_create", context, byref(params))
        self.op = c_void_p(call("video_get_op", self))
        self.input, self.output = input_format, Format.from_buffer_copy(call("op_output_format", self.op).contents)

    def process(self, source, target):
        call("video_process", self, source, target)

    def times(self):
        times = call("video_get_times", self).contents
        return {name: getattr(times, name) for name in ("total", "upload", "kernels", "download")}

    def __call__(self, planes, memory="device", padding=3, **layout):
        target = Frame(self.context, self.output, memory, padding, **layout)
        self.process(Frame(self.context, self.input, memory, padding, **layout).write(planes), target)
        return target.read()
