"""The video chain in NPP. It has no filters for two channels, so it is given chroma as two planes, at no cost."""

import ctypes as c

import numpy as np
import scipy.signal

REPLICATE = 2


class Pair(c.Structure):
    _fields_ = (("x", c.c_int), ("y", c.c_int))


class StreamContext(c.Structure):
    _fields_ = (
        ("stream", c.c_void_p),
        *((name, c.c_int) for name in ("device", "processors", "threads_per_processor", "threads_per_block")),
        ("shared", c.c_size_t),
        *((name, c.c_int) for name in ("major", "minor", "flags", "reserved")),
    )


def load():
    for name in ("libnppif.so", "libnppif.so.13", "/usr/local/cuda/lib64/libnppif.so"):
        try:
            return c.CDLL(name)
        except OSError:
            continue
    raise FileNotFoundError("NPP")


def chain(plane, span):
    """For a CuPy array whose samples span that many pixels: a function that runs the chain, and its output."""
    import cupy

    library, card = load(), cupy.cuda.runtime.getDeviceProperties(0)
    keys = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock")
    context = StreamContext(None, 0, *(card[key] for key in (*keys, "major", "minor")))

    def call(name, *args):
        words = [c.c_void_p(arg.data.ptr) if isinstance(arg, cupy.ndarray) else arg for arg in args]
        function = library[f"nppiFilter{name}"]

        def run():
            assert function(*words) >= 0, f"{name} failed"

        return run

    size, origin, step, room = Pair(*plane.shape[::-1]), Pair(0, 0), plane.shape[1], c.c_uint()
    call("MedianBorderGetBufferSize_8u_C1R_Ctx", size, Pair(3, 3), c.byref(room), REPLICATE, context)()
    a, b, out = (cupy.empty_like(plane) for _ in range(3))
    scratch = cupy.empty(room.value + (1 << 16), "u1")
    window = scipy.signal.windows.gaussian(16 // span + 1, 2 / span)
    taps = cupy.asarray(window / window.sum(), np.float32)
    unsharp = map(c.c_float, (4 / span, 1 / span, 0.8, 0))
    steps = [
        call(
            "MedianBorder_8u_C1R_Ctx",
            plane,
            step,
            size,
            origin,
            a,
            step,
            size,
            Pair(3, 3),
            Pair(1, 1),
            scratch,
            REPLICATE,
            context,
        ),
        call(
            "GaussAdvancedBorder_8u_C1R_Ctx", a, step, size, origin, b, step, size, len(taps), taps, REPLICATE, context
        ),
        call("UnsharpBorder_8u_C1R_Ctx", b, step, origin, out, step, size, *unsharp, REPLICATE, scratch, context),
    ]

    def run(_alive=(plane, a, b, scratch, taps)):
        for stage in steps:
            stage()

    return run, out
