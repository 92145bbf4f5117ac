"""A gsig_stream on a context of its own, on blocks in host memory or on its GPU. One thread at a time."""

import os
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig import _devices
from gpusig._blocks import Layout
from gpusig._call import CODES, Call, shape_of
from gpusig._library import Handle, check, ffi, lib, struct, text
from gpusig._listing import listed
from gpusig._origins import Origin

FIRST_ROOM = 64 << 10  # bytes for output of unknown length; the room doubles whenever it is filled


def _release(stream: Handle, op: Handle, context: Handle, _stream_owner: object, process: int) -> None:
    if os.getpid() == process:  # a forked child would wait for threads that it does not have
        lib.gsig_stream_destroy(stream[0])
        lib.gsig_op_destroy(op)
        lib.gsig_context_destroy(context)


def _order(first: Handle, then: Handle) -> None:
    """Makes the later work of context `then` wait for the work queued so far on `first`."""
    event = ffi.new("gsig_event **")
    check(lib.gsig_event_create(first, event))
    try:
        check(lib.gsig_event_record(event[0]))
        check(lib.gsig_context_wait(then, event[0]))
    finally:
        lib.gsig_event_destroy(event[0])


class Stream:
    """Owns `op`, and works on the CUDA stream of `origin` if that has one. Results use none of the context's memory, so
    they outlive the stream."""

    def __init__(self, op: Handle, given: Layout, made: Layout, nan: int, device: str, origin: Origin) -> None:
        self.op, self.given, self.made = op, given, made
        self.place = device, origin.stream
        self.gpu = None if device == "cpu" else int(device.partition(":")[2] or 0)
        self._in, self._out = struct("block"), struct("block")
        self._context = _devices.create(device, stream=ffi.cast("void *", origin.stream))
        ffi.gc(op, None)  # it must now end before the context does
        created = ffi.new("gsig_stream **")
        self.close = weakref.finalize(self, _release, created, op, self._context, origin.owner, os.getpid())
        self.close.atexit = False  # a daemon thread may still be at work
        check(lib.gsig_stream_create(self._context, struct("stream_params", op=op, nan=nan, name="Chain"), created))
        self._stream = created[0]

    def reset(self) -> None:
        check(lib.gsig_stream_reset(self._stream))

    def clipped(self) -> int:
        count = ffi.new("int64_t *")
        check(lib.gsig_chain_clipped(self.op, count))
        return int(count[0])

    def gap_warnings(self) -> list[str]:
        """Empty unless the stream had gaps."""
        gaps = lib.gsig_stream_gaps(self._stream)
        if not gaps or not gaps.count:
            return []
        return [text(warning) for warning in listed(lib.gsig_stream_warning, self._stream)]

    def process_host(self, x: NDArray[Any]) -> NDArray[Any]:
        dense = np.ascontiguousarray(x.transpose(self.given.axes))
        data = ffi.from_buffer(dense if dense.flags.aligned else dense.copy())
        self._in.data = data
        self._in.frames = self._in.pitch = dense.shape[self.given.time]
        return self._join_host(self._push(self._fill_host))

    def drain_host(self) -> NDArray[Any]:
        return self._join_host(self._drain(self._fill_host))

    def _join_host(self, pieces: list[NDArray[Any]]) -> NDArray[Any]:
        return (pieces[0] if len(pieces) == 1 else np.concatenate(pieces, self.made.time)).transpose(self.made.axes)

    def _fill_host(self, room: int, function: Callable[..., int], *blocks: Handle) -> NDArray[Any]:
        out = np.empty(self.made.shape(room), self.made.dtype)
        self._out.data = ffi.from_buffer(out)
        self._out.capacity = self._out.pitch = room
        check(function(self._stream, *blocks, self._out))
        return out[..., : self._out.frames] if self.made.planar else out[: self._out.frames]

    def process(self, call: Call, x: Handle) -> Handle:
        """`x` and the result are arrays of the call's."""
        x = call.run(lib.gsig_array_transpose, x, self.given.axes)
        shape, strides = shape_of(x), lib.gsig_array_strides(x)
        self._in.frames = self._in.pitch = frames = shape[self.given.time]
        if self.given.planar and len(shape) == 2 and strides[1] == 1 and strides[0] >= frames:
            self._in.pitch = strides[0]
        else:
            x = call.run(lib.gsig_array_contiguous, x)
        self._in.data = lib.gsig_array_data(x)
        return self._join(call, self._push(partial(self._fill, call)))

    def drain(self, call: Call) -> Handle:
        return self._join(call, self._drain(partial(self._fill, call)))

    def _join(self, call: Call, pieces: list[Handle]) -> Handle:
        out = pieces[0] if len(pieces) == 1 else call.run(lib.gsig_concatenate, pieces, len(pieces), self.made.time)
        return call.run(lib.gsig_array_transpose, out, self.made.axes)

    def _fill(self, call: Call, room: int, function: Callable[..., int], *blocks: Handle) -> Handle:
        shape = self.made.shape(room)
        out = call.run(lib.gsig_array_empty, call.context, CODES[self.made.dtype], len(shape), shape)
        self._out.data = lib.gsig_array_data(out)
        self._out.capacity = self._out.pitch = room
        apart = call.origin.stream == _devices.NO_STREAM or call.origin.stream != self.place[1]
        if apart:
            _order(call.context, self._context)
        try:
            check(function(self._stream, *blocks, self._out))
        finally:
            if apart:
                _order(self._context, call.context)
        frames = self._out.frames
        return out if frames == room else call.run(lib.gsig_array_slice, out, self.made.time, 0, frames, 1)

    def _push(self, fill: Callable[..., Any]) -> list[Any]:
        """The output of the input block, and then of any frames that were waiting for a gap to end."""
        pieces = [fill(lib.gsig_stream_max_output(self._stream, self._in.frames), lib.gsig_stream_push, self._in)]
        while lib.gsig_stream_has_output(self._stream):
            pieces.append(fill(self._next_room(), lib.gsig_stream_push, ffi.NULL))
        return pieces

    def _drain(self, fill: Callable[..., Any]) -> list[Any]:
        self._out.frames = 0
        pieces = [fill(self._next_room(), lib.gsig_stream_drain)]
        while self._out.frames:
            pieces.append(fill(self._next_room(), lib.gsig_stream_drain))
        return pieces

    def _next_room(self) -> int:
        first = FIRST_ROOM // lib.gsig_format_frame_size(lib.gsig_stream_output_format(self._stream))
        return int(max(first + lib.gsig_stream_max_output(self._stream, 1), 2 * self._out.frames, 1))
