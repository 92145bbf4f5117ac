"""Audio files made without gpusig, and gpusig's sources and sinks through ctypes."""

import ctypes as c
import os
import shutil
import struct
import subprocess
import sys
from ctypes import byref, c_int64

import numpy as np
import pytest

import binding
import forking
from binding import BUILD, DTYPES, Block, Format, call

SourceParams = binding.struct("source_params")
OutputParams = binding.struct("output_params")
SinkParams = binding.struct("sink_params")

needs_module = pytest.mark.skipif(not (BUILD / "lib/gpusig/ffmpeg.so").exists(), reason="built without FFmpeg")


def tool(name, *args, **options):
    """The standard output of ffmpeg, ffprobe or sox."""
    if not shutil.which(name):
        pytest.skip(f"no {name}")
    quiet = {"ffmpeg": ("-v", "error", "-nostdin"), "ffprobe": ("-v", "error"), "sox": ("-V1",)}[name]
    done = forking.run([name, *quiet, *args], **options)
    print(done.stderr.decode(errors="replace"), end="", file=sys.stderr)
    done.check_returncode()
    return done.stdout


def noise(frames, channels=2):
    return np.random.default_rng(frames).integers(-8000, 8000, (frames, channels), dtype=np.int16)


def scaled(x):
    """As float64, with integers at ±1."""
    return x / -float(np.iinfo(x.dtype).min) if x.dtype.kind == "i" else x.astype(np.float64)


def gaps_filled(x):
    """(frames, channels) in double precision, with lines across NaN and Inf."""
    t = np.arange(len(x))
    columns = [np.interp(t, t[ok], v[ok]) if ok.any() else 0.0 * t for v, ok in zip(x.T, np.isfinite(x.T))]
    return np.stack(columns, 1)


def gaps_kept(x, ratio):
    """Where the output, at a Fraction of the rate, overlaps a sample that is NaN or Inf."""
    up, down = ratio.numerator, ratio.denominator
    j = np.arange(-(-len(x) * up // down))
    before = np.cumsum(np.vstack([np.zeros(x.shape[1], int), ~np.isfinite(x)]), 0)
    return before[np.minimum(-(-(j + 1) * down // up), len(x))] > before[j * down // up]


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav_bytes(samples, channels=2, rate=8000, bits=16, tag=1, size=None, before=b"", after=b""):
    """A WAV file around raw samples. `size` is what its header claims of them."""
    samples = bytes(samples)
    frame = channels * ((bits + 7) // 8)
    fmt = chunk(b"fmt ", struct.pack("<HHIIHH", tag, channels, rate, rate * frame % 2**32, frame % 2**16, bits))
    claimed = len(samples) if size is None else size
    riff = min(4 + len(fmt) + len(before) + 8 + claimed + len(after), 2**32 - 1)
    head = b"RIFF" + struct.pack("<I", riff) + b"WAVE" + fmt + before + b"data" + struct.pack("<I", claimed)
    return head + samples + after


class Source:
    """A context manager. With `piped`, the file comes through cat."""

    def __init__(self, path, piped=False, **params):
        self._as_parameter_ = c.c_void_p()
        self.cat = subprocess.Popen(["cat", path], stdout=subprocess.PIPE) if piped else None
        path = f"/dev/fd/{self.cat.stdout.fileno()}" if piped else path
        try:
            call("source_open", byref(SourceParams(path=os.fsencode(path), **params)), byref(self._as_parameter_))
        except binding.Error:
            self.__exit__()
            raise
        self.format = call("source_format", self).contents

    def __enter__(self):
        return self

    def __exit__(self, *_):
        call("source_close", self)
        if self.cat:
            self.cat.stdout.close()
            self.cat.wait()

    def read(self, frames):
        x = np.empty((frames, self.format.channels), DTYPES[self.format.dtype])
        block = Block(data=x.ctypes.data, capacity=frames)
        call("source_read", self, byref(block))
        self.time = block.time
        return x[: block.frames]

    def rest(self, frames=50_021):
        parts = [self.read(frames)]
        while len(parts[-1]) == frames:
            parts.append(self.read(frames))
        return np.concatenate(parts)

    def seek(self, frame):
        call("source_seek", self, c_int64(frame))

    def look_ahead(self, size):
        call("source_look_ahead", self, size)

    @property
    def warnings(self):
        texts = (call("source_warning", self, i) for i in range(16))
        return "\n".join(text.decode() for text in texts if text)


def read(path, piped=False, **params):
    """All the samples, and the warnings."""
    with Source(path, piped, **params) as source:
        x = source.rest()
        assert source.format.length == len(x)
        return x, source.warnings


def write(path, x, rate=8000, **params):
    """Writes (frames, channels) or (frames, channels, bins) in three uneven blocks. Returns the samples clipped."""
    output, sink = c.c_void_p(), c.c_void_p()
    spectra = {"media": "spectra", "bins": x.shape[2]} if x.ndim == 3 else {}
    form = Format(dtype=x.dtype.name, channels=x.shape[1], rate=rate, **spectra)
    try:
        call("output_open", byref(OutputParams(path=os.fsencode(path))), byref(output))
        call("sink_open", output, byref(SinkParams(**params)), byref(form), byref(sink))
        for part in np.split(np.ascontiguousarray(x), [0, 1]):
            call("sink_write", sink, byref(Block(data=part.ctypes.data, frames=len(part))))
        call("sink_finish", sink)
        return call("sink_clipped", sink)
    finally:
        call("sink_close", sink)
        call("output_close", output)
