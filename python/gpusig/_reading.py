"""Samples from a file of any format that the command reads."""

import contextlib
import math
import operator
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusig import _devices
from gpusig._call import CODES, DTYPES
from gpusig._chain import chain_params, plan
from gpusig._library import Handle, check, ffi, lib, naming_keywords, struct, text
from gpusig._listing import listed

PIECE = 4 << 20  # bytes read at a time; Ctrl-C is noticed between reads
LISTS = ("columns", "time_column", "by", "missing")  # keywords that the library takes as text with commas

# The keywords that take a whole number. They are checked here, since the library would take -1 for GSIG_AUTO.
RANGES = {
    "block": (1, 1 << 24),
    "raw_channels": (1, lib.GSIG_MAX_CHANNELS),
    "skip_rows": (0, 10**15),
    "time_axis": (0, 1),
    "track": (1, 10**6),
}


class Annotation(NamedTuple):
    """A note on a moment or a stretch of a recording, such as an EDF+ annotation, a WAV cue or a chapter."""

    onset: float  # seconds from the first frame that was read
    duration: float  # seconds; 0 for a moment
    text: str


@dataclass(frozen=True, eq=False)
class Recording:
    """What read() gives. A name or a unit is empty, and a number None, where the file does not say."""

    samples: NDArray[Any]  # (channels, frames)
    rate: float | None  # hertz
    names: tuple[str, ...]
    units: tuple[str, ...]
    start_time: float | None  # of the first frame that was read, in Unix seconds
    center_frequency: float | None  # hertz that 0 Hz of complex samples stands for
    parts: int  # sets of signals in the file that each have a rate, or a table's groups of rows
    roles: tuple[str, ...] = ()  # of each channel: "signal", "event", "clock" or "label"
    tags: dict[str, str] = field(default_factory=dict)  # the values of a repeated key are joined by ";"
    annotations: tuple[Annotation, ...] = ()  # the annotations that overlap the frames that were read


def read(
    path: str | os.PathLike[str],
    *,
    start: int = 0,
    frames: int | None = None,
    pcm: bool = False,
    part: int | None = None,
    signals_only: bool = False,
    rate: float | None = None,
    columns: str | int | Sequence[str | int] | None = None,
    time_column: str | int | None = None,
    time_unit: str | None = None,
    regrid: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip_rows: int = 0,
    by: str | int | Sequence[str | int] | None = None,
    missing: str | float | Sequence[float] | None = None,
    format: str | None = None,
    raw_channels: int | None = None,
    time_axis: int | None = None,
    iq: bool = False,
    track: int | None = None,
) -> Recording:
    """Reads sound, a table, an array, IQ or an instrument's recording: at most `frames`, from frame `start`.

    PCM is scaled to +-1 unless `pcm` keeps its integers. `part` chooses among several rates or groups of rows, from 0,
    and `signals_only` leaves out events, clocks and labels. The arguments from `rate` on are the command's flags of
    those names. What is wrong with the file gives a UserWarning.
    """
    if operator.index(start) < 0 or (frames is not None and operator.index(frames) < 0):
        raise ValueError("start and frames cannot be negative")
    params = source_params(
        path=os.fsdecode(path),
        rate=rate,
        rate_optional=True,
        part=part,
        signals_only=bool(signals_only),
        columns=columns,
        time_column=time_column,
        time_unit=time_unit,
        regrid=regrid,
        delimiter=delimiter,
        decimal=decimal,
        skip_rows=skip_rows,
        by=by,
        missing=missing,
        format=format,
        raw_channels=raw_channels,
        time_axis=time_axis,
        iq=iq,
        track=track,
    )
    with _opened(params) as source:
        if start:
            check(lib.gsig_source_seek(source, start))
        samples = _samples(source, start, frames)
        samples = samples if pcm or samples.dtype.kind != "i" else _scaled(samples)
        recording = _describe(source, samples, start, frames)
        notes = [text(note) for note in listed(lib.gsig_source_warning, source)]
    if part is None and recording.parts > 1:
        notes.append(f"{os.fsdecode(path)}: only the first of {recording.parts} parts was read; choose one with part=")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return recording


def source_params(
    *, rate: float | None = None, track: int | None = None, regrid: bool = False, iq: bool = False, **fields: Any
) -> Handle:
    """A gsig_source_params from the keywords of read() and filter_file()."""
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"the rate must be above 0, not {rate}")
    check_range("track", track)
    for name in ("skip_rows", "raw_channels", "time_axis"):
        check_range(name, fields.get(name))
    lists = {name: comma_list(fields.get(name)) for name in LISTS}
    return struct(
        "source_params",
        rate=rate,
        track=None if track is None else track - 1,
        uneven=lib.GSIG_UNEVEN_REGRID if regrid else None,
        iq=bool(iq),
        **{**fields, **lists},
    )


def check_range(name: str, value: int | None) -> None:
    low, high = RANGES[name]
    if value is not None and not low <= operator.index(value) <= high:
        raise ValueError(f"{name} is {value}; the range is {low} to {high}")


def comma_list(items: object) -> str | None:
    """Joins items with commas, for --columns and the other flags that take a list."""
    if isinstance(items, Iterable) and not isinstance(items, str):
        return ",".join(map(str, items))
    return None if items is None else str(items)


@contextlib.contextmanager
def _opened(params: Handle) -> Iterator[Handle]:
    source = ffi.new("gsig_source **")
    with naming_keywords():
        check(lib.gsig_source_open(params, source))
        try:
            yield source[0]
        finally:
            lib.gsig_source_close(source[0])


def _samples(source: Handle, start: int, most: int | None) -> NDArray[Any]:
    """Reads samples as (frames, channels). A length that is only declared is not trusted for an allocation."""
    of, block = lib.gsig_source_format(source), struct("block")
    piece = 1 + PIECE // lib.gsig_format_frame_size(of)
    limit = sys.maxsize if most is None else most
    room = max(of.length - start, 0) + 1 if lib.gsig_source_describe(source).length_exact else piece
    samples, count = np.empty((min(room, limit), of.channels), DTYPES[of.dtype]), 0
    while count < limit:
        if count == len(samples):
            samples.resize((min(count + max(count // 4, piece), limit), of.channels), refcheck=False)
        block.data = ffi.cast("void *", samples[count:].ctypes.data)
        block.capacity = min(len(samples) - count, piece)
        check(lib.gsig_source_read(source, block))
        count += block.frames
        if block.frames < block.capacity:
            break
    samples.resize((count, of.channels), refcheck=False)
    return samples


def _scaled(samples: NDArray[Any]) -> NDArray[Any]:
    """Scales PCM to the narrowest floating-point type that loses nothing. On the CPU, whatever set_device() says."""
    out = np.empty(samples.shape, np.float32 if samples.dtype == np.int16 else np.float64)
    op = plan(chain_params("copy", out.dtype, False, False), struct("format", dtype=CODES[samples.dtype]))
    given = struct("block", data=ffi.from_buffer(samples), frames=samples.size)
    context = _devices.borrow("cpu")
    try:
        check(lib.gsig_op_start(op, context.handle))
        check(lib.gsig_op_process_host(op, given, struct("block", data=ffi.from_buffer(out), capacity=out.size)))
    finally:
        ffi.release(op)
        _devices.give_back(context)
    return out


def _utf8(string: Handle) -> str:
    return str(ffi.string(string), "utf-8", "replace")


def _tags(source: Handle) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for tag in listed(lib.gsig_source_tag, source):
        values.setdefault(_utf8(tag.key), []).append(_utf8(tag.value))
    return {key: ";".join(each) for key, each in values.items()}


def _annotations(source: Handle, begin: float, end: float) -> tuple[Annotation, ...]:
    """The annotations that overlap the time from `begin` until `end`, in seconds from the file's first frame."""
    return tuple(
        Annotation(note.onset - max(begin, 0), note.duration, _utf8(note.text))
        for note in listed(lib.gsig_source_annotation, source)
        if note.onset < end and note.onset + note.duration >= begin
    )


def _describe(source: Handle, samples: NDArray[Any], start: int, most: int | None) -> Recording:
    rate, info = lib.gsig_source_format(source).rate, lib.gsig_source_describe(source)
    channels = listed(lib.gsig_source_channel, source)
    return Recording(
        samples.T,
        rate if info.has_rate else None,
        tuple(_utf8(channel.name) for channel in channels),
        tuple(_utf8(channel.unit) for channel in channels),
        None if math.isnan(info.start_time) or (start and not info.has_rate) else info.start_time + start / rate,
        None if math.isnan(info.center_frequency) else info.center_frequency,
        info.parts,
        tuple(text(lib.gsig_role_name(channel.role)) for channel in channels),
        _tags(source),
        _annotations(source, start / rate if start else -math.inf, math.inf if most is None else (start + most) / rate),
    )
