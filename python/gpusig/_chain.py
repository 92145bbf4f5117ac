"""Chains of operators, on blocks of samples and on pictures."""

import functools
import math
import operator
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from gpusig import _blocks, _devices
from gpusig._blocks import Shape
from gpusig._call import CODES, Array, Call, dtype_of, on_host, shape_of
from gpusig._library import Handle, check, choose, ffi, lib, strides_of, struct, unsupported
from gpusig._listing import enumerators
from gpusig._origins import Origin
from gpusig._plugins import load_for, needs_of
from gpusig._stream import Stream

_RANGES = {name: code for code, name in enumerators("gsig_range").items()}
_NAN_POLICIES = {name: code for code, name in enumerators("gsig_nan_policy").items()}
_MATRICES = {name: code for code, name in enumerators("gsig_matrix").items()}


def chain_params(text: str, dtype: DTypeLike | None, wide: bool, zero_phase: bool) -> Handle:
    if not isinstance(text, str):
        raise TypeError(f"a chain is a str, not {type(text).__name__}")
    if dtype is not None and np.dtype(dtype) not in CODES:
        unsupported(f"arrays of {np.dtype(dtype)}")
    code = None if dtype is None else CODES[np.dtype(dtype)]
    params = struct("chain_params", text=text, dtype=code, wide=bool(wide), zero_phase=bool(zero_phase))
    check(lib.gsig_chain_check(params.text))
    return params


def plan(params: Handle, of: Handle) -> Handle:
    """The chain for an input of that format, with no device yet."""
    op = ffi.new("gsig_op **")
    check(lib.gsig_chain_create(ffi.NULL, params, of, op))
    return ffi.gc(op[0], lib.gsig_op_destroy)


def _unless_gaps(call: Call, x: Handle, work: Callable[[], Handle], *, eager: bool) -> Handle | None:
    """What work() gives, or None if the sum of `x` is NaN or infinite. If `eager`, the work is queued before the sum is
    known, so that a GPU never waits for the host."""
    with call.downloading(call.run(lib.gsig_sum, x, lib.GSIG_ALL_AXES)) as total:
        early = work() if eager else ffi.NULL
    if np.isfinite(total):
        return early or work()
    lib.gsig_array_destroy(early)
    return None


class Chain:
    """Operators in series, such as "highpass=20,resample=16k", which keep their state from block to block.

    A block holds samples at `rate` hertz along `axis`, and its other axes are channels; int16 and int32 are PCM.
    `dtype` is that of the output, `wide` works in double precision, and `zero_phase` runs recursive filters both ways.
    A run of NaN or infinite samples stays one gap; `nan` chooses another treatment, as it does for filter_file().
    With `pixels`, a block is a picture in that format, or a stack of them. `size` is its width and height, for where
    the shape cannot tell, and `range` and `matrix` say what its levels mean.

    Threads may share a chain: its calls run one at a time. It can be pickled or copied, except in mid-stream.
    """

    def __init__(
        self,
        text: str,
        rate: float | None = None,
        *,
        axis: int = -1,
        dtype: DTypeLike | None = None,
        wide: bool = False,
        zero_phase: bool = False,
        nan: Literal["keep", "interp", "zero", "error", "pass"] | None = None,
        pixels: str | None = None,
        size: tuple[int, int] | None = None,
        range: str = "auto",
        matrix: str = "auto",
    ) -> None:
        self._params = chain_params(text, dtype, wide, zero_phase)
        self._needs = needs_of(text)
        if pixels is None and rate is None:
            raise TypeError("a chain needs a rate for samples, or pixels for pictures")
        if pixels is None and (size, range, matrix) != (None, "auto", "auto"):
            raise ValueError("size, range and matrix are for pictures, and need pixels")
        if pixels is not None and (axis != -1 or dtype is not None or wide or zero_phase or nan):
            raise ValueError("axis, dtype, wide, zero_phase and nan are not for pictures")
        self._nan = lib.GSIG_AUTO if nan is None else choose("nan", nan, _NAN_POLICIES)
        self._text, self._axis, self._pixels, self._size = text, operator.index(axis), pixels, size
        self._rate = 1.0 if rate is None else float(rate)
        if not 0 < self._rate < math.inf:
            raise ValueError(f"the rate must be above 0, not {rate}")
        self._picture = {
            "pixels": None if pixels is None else choose("pixels", pixels, _blocks.PIXELS),
            "range": choose("range", range, _RANGES),
            "matrix": choose("matrix", matrix, _MATRICES),
        }
        self._options = {"axis": axis, "dtype": dtype, "wide": wide, "zero_phase": zero_phase, "nan": nan}
        self._options |= {"pixels": pixels, "size": size, "range": range, "matrix": matrix}
        self._lock, self._closed = threading.Lock(), False
        self._stream: Stream | None = None
        self._process = 0  # the id of the process that made the stream
        self._last: Origin | None = None  # of the last block since a reset

    def __repr__(self) -> str:
        given = f"pixels={self._pixels!r}" if self._pixels else f"rate={self._rate:.15g}"
        return f"gpusig.Chain({self._text!r}, {given})"

    def __getstate__(self) -> dict[str, Any]:
        self._check_open()
        if self._last:
            raise TypeError("a chain cannot be pickled or copied in mid-stream; reset() forgets the stream")
        return {"text": self._text, "rate": self._rate, "plugins": self._needs.plugins, **self._options}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        load_for(arguments["text"], arguments.pop("plugins", ()))
        Chain.__init__(self, **arguments)

    def __enter__(self) -> "Chain":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def process(self, block: Array) -> Array:
        """Takes the next block, and gives the output that is ready, as a new array of the same kind."""
        call = Call(block)
        with self._turn():
            self._check_open()
            if call.origin.gpu is None:
                x = on_host(block)
                stream = self._stream_for(call.origin, x.dtype, x.shape, x.strides)
                if self._pixels and x.shape == stream.given.frame:
                    return call.host_result(stream.process_host(x[None])[0])
                return call.host_result(stream.process_host(x))
            with call:
                return call.result(self._process_array(call, call.array(block)))

    def _process_array(self, call: Call, x: Handle) -> Handle:
        shape = shape_of(x)
        stream = self._stream_for(call.origin, dtype_of(x), shape, strides_of(x))
        if self._pixels and shape == stream.given.frame:
            stack = stream.process(call, call.run(lib.gsig_array_expand_dims, x, 0))
            return call.run(lib.gsig_array_index, stack, 0, 0)
        return stream.process(call, x)

    def flush(self) -> Array:
        """Ends the stream, and gives what was held back, as the last block's kind of array."""
        with self._turn():
            self._check_open()
            if not self._stream or not self._last:
                return np.empty(0, np.float32)
            call = Call(origin=self._last.renewed())
            if call.origin.gpu is None:
                rest = call.host_result(self._stream.drain_host())
            else:
                with call:
                    rest = call.result(self._stream.drain(call))
            self._warn(self._stream)
            return rest

    def _warn(self, stream: Stream) -> None:
        """Of gaps that the caller said nothing about."""
        for warning in stream.gap_warnings() if self._nan == lib.GSIG_AUTO else []:
            warnings.warn(warning, RuntimeWarning, stacklevel=3)

    def reset(self) -> None:
        """Forgets the stream, so that another can follow, of any shape and type."""
        with self._turn():
            self._check_open()
            self._last = None
            if self._stream:
                self._stream.reset()

    def close(self) -> None:
        """Frees the chain's memory and threads now. Its results stay valid."""
        with self._turn():
            self._closed = True
            self._drop()

    def apply(self, x: Array) -> Array:
        """Runs the chain on a whole signal, apart from the stream. It must give one channel of samples for each."""
        self._check_open()
        if self._pixels:
            unsupported("apply() on pictures; process() takes a stack of them")
        with Call(x, needs_gpu=self._needs.gpu) as call:
            samples = call.array(x)
            axis = _blocks.axis_index(self._axis, lib.gsig_array_ndim(samples))
            at_once = functools.partial(call.run, lib.gsig_chain_apply, samples, self._rate, axis, self._params)
            may_have_gaps = self._nan != lib.GSIG_NAN_PASS and dtype_of(samples).kind in "fc"
            eager = call.device != "cpu" and not self._needs.plugins  # a plugin must never be given a gap
            if whole := _unless_gaps(call, samples, at_once, eager=eager) if may_have_gaps else at_once():
                return call.result(whole)

            # Only a stream keeps gaps. A call on no frames refuses what it would refuse without them.
            no_frames = call.run(lib.gsig_array_slice, samples, axis, 0, 0, 1)
            call.run(lib.gsig_chain_apply, no_frames, self._rate, axis, self._params)
            shape = shape_of(samples)
            parts = self._for_samples(dtype_of(samples), shape[:axis] + shape[axis + 1 :], strides_of(samples))
            stream = Stream(*parts, self._nan, call.device, call.origin)
            try:
                whole = call.run(lib.gsig_concatenate, [stream.process(call, samples), stream.drain(call)], 2, axis)
                self._warn(stream)
            finally:
                stream.close()
            return call.result(whole)

    @property
    def output_rate(self) -> float:
        """Frames a second of the output."""
        with self._turn():
            if self._pixels:
                return self._rate
            op = self._planned()
            return float(lib.gsig_op_output_format(op).rate)

    @property
    def latency(self) -> float:
        """Seconds of input that are held back; infinite if nothing comes out before flush()."""
        with self._turn():
            return 0.0 if self._pixels else float(lib.gsig_op_latency(self._planned()))

    @property
    def clipped(self) -> int:
        """The stream's samples that were saturated, or NaN, on their way to an integer `dtype`."""
        with self._turn():
            self._check_open()
            return self._stream.clipped() if self._stream else 0

    def _planned(self) -> Handle:
        """The stream's operator; with no stream, a plan for one real channel, or else for one complex channel."""
        if self._stream:
            return self._stream.op
        try:
            return plan(self._params, _blocks.sample_format(np.dtype(np.float32), 1, self._rate))
        except ValueError:
            return plan(self._params, _blocks.sample_format(np.dtype(np.complex64), 1, self._rate))

    def _turn(self) -> threading.Lock:
        if self._stream and self._process != os.getpid():
            raise RuntimeError("a chain that has started cannot be used after a fork")
        return self._lock

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("the chain is closed")

    def _drop(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.close()

    def _stream_for(self, origin: Origin, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int]) -> Stream:
        """The current stream; at the start of a signal, a new stream if the current stream does not suit the block."""
        stream = self._stream
        if self._pixels:
            frame = shape[1:] if stream and len(shape) > len(stream.given.frame) else shape
        else:
            time = _blocks.axis_index(self._axis, len(shape))
            frame = shape[:time] + shape[time + 1 :]
        fits = stream and (stream.given.dtype, stream.given.frame) == (dtype, frame)
        if stream and self._last:
            if not fits:
                raise ValueError(
                    f"a block of {dtype} {shape} does not fit this stream, whose frames are {stream.given.dtype} "
                    f"{stream.given.frame}; reset() starts another"
                )
            if origin.gpu not in (None, stream.gpu):
                raise ValueError(f"the block is on gpu:{origin.gpu}, and the stream began on another device")
        else:
            size = math.prod(shape) * dtype.itemsize
            device = _devices.device_for(size, self._needs.gpu) if origin.gpu is None else f"gpu:{origin.gpu}"
            if not stream or not fits or stream.place != (device, origin.stream):
                self._drop()
                parts = self._for_pictures(dtype, shape) if self._pixels else self._for_samples(dtype, frame, strides)
                self._process = os.getpid()
                stream = self._stream = Stream(*parts, self._nan, device, origin)
        self._last = origin
        return stream

    def _for_samples(
        self, dtype: np.dtype[Any], frame: Shape, strides: Sequence[int]
    ) -> tuple[Handle, _blocks.Layout, _blocks.Layout]:
        given = _blocks.samples_in(dtype, frame, strides, self._axis % len(strides))
        layout = lib.GSIG_PLANAR if given.planar else lib.GSIG_INTERLEAVED
        op = plan(self._params, _blocks.sample_format(dtype, math.prod(frame), self._rate, layout=layout))
        return op, given, _blocks.samples_out(given, lib.gsig_op_output_format(op), self._axis)

    def _for_pictures(self, dtype: np.dtype[Any], shape: Shape) -> tuple[Handle, _blocks.Layout, _blocks.Layout]:
        width, height = self._size or _blocks.picture_size(str(self._pixels), shape)
        unfit = f"a block of {dtype} {shape} is not a picture in {self._pixels}"
        if not self._size and min(width, height) < 1:
            raise ValueError(unfit)
        of = struct("format", media=lib.GSIG_MEDIA_IMAGES, rate=self._rate, width=width, height=height, **self._picture)
        op, given = plan(self._params, of), _blocks.pictures(of)
        if dtype != given.dtype or given.frame not in (shape, shape[1:]):
            raise ValueError(f"{unfit}, which at {width}x{height} is {given.dtype} {given.frame}")
        return op, given, _blocks.pictures(lib.gsig_op_output_format(op))
