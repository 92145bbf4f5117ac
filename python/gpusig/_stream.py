"""An operator that runs on a context of its own, on blocks in host memory or on its GPU. One thread at a time."""

import os
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig import _devices
from gpusig._blocks import Layout
from gpusig._call import CODES, Call, shape_of
from gpusig._library import Handle, check, ffi, lib, struct
from gpusig._origins import Origin

FIRST_DRAIN = 64 << 10  # bytes of room, which doubles whenever it is filled


def _release(op: Handle, context: Handle, _stream_owner: object, process: int) -> None:
    if os.getpid() == process:  # a forked child would wait for threads that it does not have
        lib.gsig_op_destroy(op)
        lib.gsig_context_destroy(context)


def _order(first: Handle, then: Handle) -> None:
    """Makes one context's later work wait for the other's so far."""
    event = ffi.new("gsig_event **")
    check(lib.gsig_event_create(first, event))
    try:
        check(lib.gsig_event_record(event[0]))
        check(lib.gsig_context_wait(then, event[0]))
    finally:
        lib.gsig_event_destroy(event[0])


class Stream:
    """It takes `op` over, and works on the CUDA stream of `origin` if that has one. Its context lends no memory to
    results, which so outlive it."""

    def __init__(self, op: Handle, given: Layout, made: Layout, device: str, origin: Origin) -> None:
        self.op, self.given, self.made, self._origin = op, given, made, origin
        self.place = device, origin.stream
        self.gpu = None if device == "cpu" else int(device.partition(":")[2] or 0)
        self._in, self._out = struct("block"), struct("block")
        self._context = _devices.create(device, stream=ffi.cast("void *", origin.stream))
        ffi.gc(op, None)  # it must now end before the context does
        self.close = weakref.finalize(self, _release, op, self._context, origin.owner, os.getpid())
        self.close.atexit = False  # a daemon thread may still be at work
        check(lib.gsig_op_start(op, self._context))

    def reset(self) -> None:
        check(lib.gsig_op_reset(self.op))

    def clipped(self) -> int:
        count = ffi.new("int64_t *")
        check(lib.gsig_chain_clipped(self.op, count))
        return int(count[0])

    def process_host(self, x: NDArray[Any]) -> NDArray[Any]:
        dense = np.ascontiguousarray(x.transpose(self.given.axes))
        data = ffi.from_buffer(dense if dense.flags.aligned else dense.copy())
        self._in.data = data
        self._in.frames = self._in.pitch = frames = dense.shape[self.given.time]
        out = self._fill_host(lib.gsig_op_max_output(self.op, frames), lib.gsig_op_process_host, self._in)
        return out.transpose(self.made.axes)

    def drain_host(self) -> NDArray[Any]:
        pieces = self._drained(lambda room: self._fill_host(room, lib.gsig_op_drain_host))
        return np.concatenate(pieces, self.made.time).transpose(self.made.axes)

    def _fill_host(self, room: int, function: Callable[..., int], *blocks: Handle) -> NDArray[Any]:
        out = np.empty(self.made.shape(room), self.made.dtype)
        self._out.data = ffi.from_buffer(out)
        self._out.capacity = self._out.pitch = room
        check(function(self.op, *blocks, self._out))
        return out[..., : self._out.frames] if self.made.planar else out[: self._out.frames]

    def process(self, call: Call, x: Handle) -> Handle:
        """Both arrays are the call's."""
        x = call.run(lib.gsig_array_transpose, x, self.given.axes)
        shape, strides = shape_of(x), lib.gsig_array_strides(x)
        self._in.frames = self._in.pitch = frames = shape[self.given.time]
        if self.given.planar and len(shape) == 2 and strides[1] == 1 and strides[0] >= frames:
            self._in.pitch = strides[0]
        else:
            x = call.run(lib.gsig_array_contiguous, x)
        self._in.data = lib.gsig_array_data(x)
        out = self._fill(call, lib.gsig_op_max_output(self.op, frames), lib.gsig_op_process, self._in)
        return call.run(lib.gsig_array_transpose, out, self.made.axes)

    def drain(self, call: Call) -> Handle:
        pieces = self._drained(lambda room: self._fill(call, room, lib.gsig_op_drain))
        out = call.run(lib.gsig_concatenate, pieces, len(pieces), self.made.time)
        return call.run(lib.gsig_array_transpose, out, self.made.axes)

    def _fill(self, call: Call, room: int, function: Callable[..., int], *blocks: Handle) -> Handle:
        shape = self.made.shape(room)
        out = call.run(lib.gsig_array_empty, call.context, CODES[self.made.dtype], len(shape), shape)
        self._out.data = lib.gsig_array_data(out)
        self._out.capacity = self._out.pitch = room
        apart = call.origin.stream == _devices.NO_STREAM or call.origin.stream != self._origin.stream
        if apart:
            _order(call.context, self._context)
        try:
            check(function(self.op, *blocks, self._out))
        finally:
            if apart:
                _order(self._context, call.context)
        frames = self._out.frames
        return out if frames == room else call.run(lib.gsig_array_slice, out, self.made.time, 0, frames, 1)

    def _drained(self, fill: Callable[[int], Any]) -> list[Any]:
        """The pieces, of which the last is empty."""
        room = 1 + FIRST_DRAIN // lib.gsig_format_frame_size(lib.gsig_op_output_format(self.op))
        pieces = [fill(room)]
        while self._out.frames:
            room = max(room, 2 * self._out.frames)
            pieces.append(fill(room))
        return pieces
