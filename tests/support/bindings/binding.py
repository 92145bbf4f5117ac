"""libgpusig's public API through ctypes, for the tests and the benchmark. GPUSIG_BUILD names the build folder."""

import ctypes as c
import functools
import os
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("GPUSIG_BUILD", ROOT / "build")).resolve()
COMMAND = BUILD / "bin" / "gpusig"
LIBRARY = BUILD / "lib" / "libgpusig.so.0"

AUTO = UNKNOWN = -1
STATUSES = ("ok", "invalid", "io", "data", "unsupported", "memory", "no_device", "device", "cancelled")
DTYPES = ("float32", "float64", "complex64", "complex128", "int16", "int32")
ARRAY_DTYPES = (*DTYPES, "int64", "bool", "int8", "uint8", "uint16", "uint32")
PIXELS = ("gray8", "gray16", "nv12", "p010", "yuv420p", "yuv422p", "yuv444p", "yuv420p10", "yuv422p10", "yuv444p10")
PIXELS += ("rgb", "bgr", "rgba", "bgra")


class Error(Exception):
    """A failed call: the library's message, and its status by name."""

    def __init__(self, status):
        super().__init__(function("gsig_last_error")().decode(errors="replace"))
        self.status = STATUSES[status]


def struct(name, /, **fields):
    """A struct that starts with struct_size. A field is (type, default), or an enum's names with the default first."""
    enums = {key: field for key, field in fields.items() if isinstance(field[0], str)}
    fields |= dict.fromkeys(enums, (c_int, 0))

    def init(self, **values):
        self.struct_size = c.sizeof(self)
        for key, (_, default) in fields.items():
            value = values.pop(key, default)
            if isinstance(value, str):
                value = enums[key].index(value) if key in enums else value.encode()
            setattr(self, key, value)
        if values:
            raise TypeError(f"{name} has no field {', '.join(values)}")

    layout = [("struct_size", c_size_t), *((key, ctype) for key, (ctype, _) in fields.items())]
    return type(name, (c.Structure,), {"_fields_": layout, "__init__": init})


ContextParams = struct(
    "ContextParams",
    device=(c_char_p, "auto"),
    work=(c_double, UNKNOWN),
    threads=(c_int64, AUTO),
    stream=(c_void_p, -1),
)
Format = struct(
    "Format",
    media=("samples", "spectra", "images"),
    dtype=DTYPES,
    layout=("interleaved", "planar"),
    channels=(c_int, 1),
    rate=(c_double, 1),
    bins=(c_int64, 1),
    length=(c_int64, UNKNOWN),
    pixel_aspect=(c_double, 1),
    width=(c_int, 0),
    height=(c_int, 0),
    pixels=PIXELS,
    range=("auto", "limited", "full"),
    matrix=("auto", "bt601", "bt709", "bt2020", "smpte240m", "fcc", "ycgco", "bt2020c"),
    tag=(c.c_uint64, 0x6773696766743032),
    siting=("auto", "left", "center", "topleft", "top", "bottomleft", "bottom", "right", "topright", "bottomright"),
    scan=("progressive", "top_first", "bottom_first"),
    alpha=("straight", "ignored"),
)
Block = struct(
    "Block", data=(c_void_p, None), frames=(c_int64, 0), capacity=(c_int64, 0), pitch=(c_int64, 0), time=(c_double, 0)
)
SpectrogramParams = struct(
    "SpectrogramParams",
    window=(c_char_p, "hann"),
    nperseg=(c_int64, AUTO),
    hop=(c_int64, AUTO),
    nfft=(c_int64, AUTO),
    detrend=("none", "constant", "linear"),
    scaling=("density", "spectrum", "fullscale"),
    units=("power", "db"),
    axis=(c_int, -1),
)


class DeviceInfo(c.Structure):
    _fields_ = (
        *(("kind", c_int), ("index", c_int), ("name", c_char_p), ("memory", c_int64)),
        *(("processors", c_int), ("capability", c_int), ("shared_memory", c_int)),
    )


class PoolStats(c.Structure):
    _fields_ = tuple((name, c_size_t) for name in ("struct_size", "used", "idle", "peak", "limit", "plans"))


# The functions that return something other than a status.
RESULTS = {
    "gsig_last_error": c_char_p,
    "gsig_window_usage": c_char_p,
    "gsig_colormap_name": c_char_p,
    "gsig_context_device": POINTER(DeviceInfo),
    "gsig_array_dtype": c_int,
    "gsig_array_ndim": c_int,
    "gsig_array_shape": POINTER(c_int64),
    "gsig_array_strides": POINTER(c_int64),
    "gsig_array_is_contiguous": c.c_bool,
    "gsig_context_stream": c_void_p,
    "gsig_context_enter": c_void_p,
    "gsig_kernel_log": c_char_p,
    "gsig_pool_get_stats": POINTER(PoolStats),
    "gsig_array_data": c_void_p,
    "gsig_op_output_format": POINTER(Format),
    "gsig_op_max_output": c_int64,
    "gsig_op_rows_needed": c_int,
    "gsig_video_get_op": c_void_p,
    "gsig_video_get_times": POINTER(c_double * 4),
    "gsig_op_latency": c_double,
    "gsig_chain_describe": c_char_p,
}


def check(status, *_):
    if status:
        raise Error(status)


@functools.cache
def function(name):
    """The library's function. A bare Python int goes as a C int, so wrap 64-bit and floating-point arguments."""
    found = c.CDLL(str(LIBRARY))[name]
    if name in RESULTS:
        found.restype = RESULTS[name]
    elif name.endswith(("_destroy", "_close", "_free")):
        found.restype = None
    else:
        found.errcheck = check
    return found


def call(name, *args):
    return function(f"gsig_{name}")(*args)


def vector(ctype, values):
    return (ctype * len(values))(*values)


def describe(device):
    """The library's own record of a device."""
    info = POINTER(DeviceInfo)()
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
        self.device = ("auto", "cpu", "gpu")[info.kind]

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
            bounds = map(c_int64, (max(taken.start, 0), len(taken), taken.step))
            view = Array(self.context, "array_slice", view, axis, *bounds)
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
        return call("op_max_output", self, c_int64(frames))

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
        room = self.empty_output(max(1, self.max_output(max(sizes))))
        target = block(room, self.output)

        def result():
            return room.numpy().take(range(target.frames), out_axis)

        parts = []
        for piece in np.split(x, ends[ends < x.shape[in_axis]], in_axis):
            source = self.context.array(piece)
            self.process(block(source, self.input), target)
            parts.append(result())
        while self.drain(target) or target.frames:
            parts.append(result())
        return np.concatenate(parts, out_axis)


def block(array, stream_format):
    """A Block over all of a contiguous array, which must outlive it."""
    frames = array.shape[stream_format.layout]
    return Block(data=array.data, frames=frames, capacity=frames, pitch=frames)


def spectrogram(x, rate=1, **params):
    return Array(x.context, "spectrogram", x, c_double(rate), byref(SpectrogramParams(**params)))


def get_window(spec, n, symmetric=False):
    values = np.full(max(n, 0), np.nan)
    call("get_window", spec.encode(), c_int64(n), symmetric, values.ctypes)
    return values
