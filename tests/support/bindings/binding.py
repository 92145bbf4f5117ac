"""libgpusig's public API through ctypes, for the tests and the benchmark. GPUSIG_BUILD names the build folder.

Structs, their defaults, enums and signatures all come from the headers: struct("fft_params")(norm="ortho") is
GSIG_FFT_PARAMS(.norm = GSIG_NORM_ORTHO), and call("fft", ...) is gsig_fft(...), which raises Error if it fails.
"""

import functools
import itertools
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np

from headers import BUILD, LIBRARY, ROOT, constant, declared_function, enum, struct

__all__ = ["BUILD", "LIBRARY", "ROOT", "constant", "enum", "struct"]

COMMAND = BUILD / "bin" / "gpusig"

AUTO, UNKNOWN = constant("AUTO"), constant("UNKNOWN")
STATUSES = tuple(name.removeprefix("error_") for name in enum("status"))
ARRAY_DTYPES = enum("dtype")
DTYPES = ARRAY_DTYPES[: ARRAY_DTYPES.index("int64")]  # those that streams carry
PIXELS = enum("pixels")

ContextParams = struct("context_params")
Format = struct("format")
Block = struct("block")
SpectrogramParams = struct("spectrogram_params")


class Error(Exception):
    """A failed call: the library's message, and its status by name."""

    def __init__(self, status):
        super().__init__(function("gsig_last_error")().decode(errors="replace"))
        self.status = STATUSES[status]


def check(status, *_):
    if status:
        raise Error(status)


@functools.cache
def function(name):
    found, returns_status = declared_function(name)
    if returns_status:
        found.errcheck = check
    return found


def call(name, *args):
    return function(f"gsig_{name}")(*args)


def vector(ctype, values):
    return (ctype * len(values))(*values)


def describe(device):
    """The library's own record of a device."""
    info = POINTER(struct("device_info"))()
    call("device_describe", device.encode(), byref(info))
    return info.contents


class Handle:
    """What gsig_MAKER(*args, &handle) makes. It is destroyed with its last reference."""

    kind = ""

    def __init__(self, context, maker, *args):
        self.context = context
        self._as_parameter_ = c_void_p()
        self._destroy = function(f"gsig_{self.kind}_destroy")
        call(maker, *args, byref(self._as_parameter_))

    def __del__(self):
        if self._as_parameter_:
            self._destroy(self)


class Context:
    """It lasts as long as the process, since Python may collect what was made from it in any order."""

    def __init__(self, device="auto", **params):
        self._as_parameter_ = c_void_p()
        call("context_create", byref(ContextParams(device=device, **params)), byref(self._as_parameter_))
        info = call("context_device", self).contents
        self.name = info.name.decode()
        self.device = enum("device_kind")[info.kind]

    def sync(self):
        call("context_sync", self)

    def empty(self, shape, dtype):
        code = ARRAY_DTYPES.index(np.dtype(dtype).name)
        return Array(self, "array_empty", self, code, len(shape), vector(c_int64, shape))

    def array(self, x):
        x = np.asarray(x, order="C")
        return Array(
            self, "array_from_host", self, ARRAY_DTYPES.index(x.dtype.name), x.ndim, vector(c_int64, x.shape), x.ctypes
        )


class Event(Handle):
    kind = "event"

    def __init__(self, context):
        super().__init__(context, "event_create", context)

    def record(self):
        call("event_record", self)

    def seconds_since(self, start):
        seconds = c_double()
        call("event_elapsed", start, self, byref(seconds))
        return seconds.value


class Array(Handle):
    kind = "array"

    @property
    def shape(self):
        return tuple(call("array_shape", self)[: call("array_ndim", self)])

    @property
    def dtype(self):
        return np.dtype(ARRAY_DTYPES[call("array_dtype", self)])

    @property
    def nbytes(self):
        return int(np.prod(self.shape)) * self.dtype.itemsize

    @property
    def data(self):
        return call("array_data", self)

    def numpy(self):
        x = np.empty(self.shape, self.dtype)
        call("array_to_host", self, x.ctypes)
        return x

    def __getitem__(self, slices):
        """A view, from a slice for each leading axis."""
        view = self
        for axis, part in enumerate(np.index_exp[slices]):
            taken = range(self.shape[axis])[part]
            view = Array(self.context, "array_slice", view, axis, max(taken.start, 0), len(taken), taken.step)
        return view

    def transpose(self, *axes):
        return Array(self.context, "array_transpose", self, vector(c_int, axes) if axes else None)

    def copy_from(self, source):
        call("array_copy", self, source)


class Op(Handle):
    """A streaming operator by name, with its options as keywords."""

    kind = "op"

    def __init__(self, context, name, input_format, **options):
        settings = vector(c_char_p, [str(text).encode() for pair in options.items() for text in pair])
        self.create(context, "op_create", input_format, name.encode(), settings, len(options))

    def create(self, context, maker, input_format, *args):
        Handle.__init__(self, context, maker, context, *args, byref(input_format))
        self.input = input_format
        self.output = Format.from_buffer_copy(call("op_output_format", self).contents)

    def max_output(self, frames):
        return call("op_max_output", self, frames)

    def empty_output(self, frames):
        """An array for that many frames of output."""
        out = self.output
        shape = (out.channels, frames) if out.layout else (frames, out.channels)
        return self.context.empty(shape + ((out.bins,) if out.media else ()), DTYPES[out.dtype])

    def process(self, source, target):
        """Takes Blocks, such as block()'s."""
        call("op_process", self, byref(source), byref(target))

    def drain(self, target):
        call("op_drain", self, byref(target))

    def reset(self):
        call("op_reset", self)

    def stream(self, x, sizes):
        """The output for all of the NumPy array `x`, cut into blocks whose sizes cycle through `sizes`."""
        in_axis, out_axis = self.input.layout, self.output.layout
        ends = np.cumsum(np.resize(sizes, len(sizes) * (x.shape[in_axis] // sum(sizes) + 1)))
        most = self.max_output(max(sizes))
        # An operator that holds everything back is drained by a frame and by more, in turn.
        rooms = [self.empty_output(frames) for frames in ([most] if most else [1, 1, 2, 97])]
        targets = [(room, block(room, self.output)) for room in rooms]

        def result(room, target):
            return room.numpy().take(range(target.frames), out_axis)

        parts = []
        for piece in np.split(x, ends[ends < x.shape[in_axis]], in_axis):
            source = self.context.array(piece)
            self.process(block(source, self.input), targets[0][1])
            parts.append(result(*targets[0]))
        for room, target in itertools.cycle(targets):
            self.drain(target)
            if not target.frames:
                break
            parts.append(result(room, target))
        return np.concatenate(parts, out_axis)


def block(array, stream_format):
    """A Block over all of a contiguous array, which must outlive it."""
    frames = array.shape[stream_format.layout]
    return Block(data=array.data, frames=frames, capacity=frames, pitch=frames)


def spectrogram(x, rate=1, **params):
    return Array(x.context, "spectrogram", x, rate, byref(SpectrogramParams(**params)))


def get_window(spec, n, symmetric=False):
    values = np.full(max(n, 0), np.nan)
    call("get_window", spec.encode(), n, symmetric, values.ctypes)
    return values
