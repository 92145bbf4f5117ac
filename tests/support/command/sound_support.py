"""Sound files with metadata, made and taken apart without gpusig."""

import json
import struct

import numpy as np

from media import chunk, noise, tool, wav_bytes

START = 1716890400.25  # 2024-05-28 10:00:00.25 UTC


def chunks(content, start=12, size="<I", align=2):
    """The (id, body) pairs of a WAV, or with other arguments, of an AIFF, a CAF or a list."""
    found, header = [], 4 + struct.calcsize(size)
    while start + header <= len(content):
        (length,) = struct.unpack_from(size, content, start + 4)
        found.append((content[start : start + 4], content[start + header : start + header + length]))
        start += header + length + -length % align
    return found


def wav_chunks(path):
    """By id; a list's id is its type."""
    return {body[:4] if name == b"LIST" else name: body for name, body in chunks(path.read_bytes())}


def bext(rate, history=b""):
    fields = struct.pack("<256s32s32s10s8s", b"Dawn chorus", b"Recorder", b"REF42", b"2024-05-28", b"10:00:00")
    return chunk(b"bext", fields + struct.pack("<QH254x", int(36000.25 * rate), 1) + history)


def cues(marks):
    """Of (frame, frames, label)."""
    points = b"".join(struct.pack("<II4s8xI", i, m[0], b"data", m[0]) for i, m in enumerate(marks, 1))
    labels = b"".join(chunk(b"labl", struct.pack("<I", i) + m[2].encode() + b"\0") for i, m in enumerate(marks, 1))
    lengths = b"".join(chunk(b"ltxt", struct.pack("<II4s8x", i, m[1], b"rgn ")) for i, m in enumerate(marks, 1) if m[1])
    return chunk(b"cue ", struct.pack("<I", len(marks)) + points) + chunk(b"LIST", b"adtl" + labels + lengths)


def marks_of(path):
    """A WAV's cues, as cues() takes them."""
    found = wav_chunks(path)
    items = [(name, struct.unpack_from("<I", body)[0], body[4:]) for name, body in chunks(found.get(b"adtl", b""), 4)]
    labels = {i: body.rstrip(b"\0").decode() for name, i, body in items if name == b"labl"}
    lengths = {i: struct.unpack_from("<I", body)[0] for name, i, body in items if name == b"ltxt"}
    points = struct.iter_unpack("<I16xI", found[b"cue "][4:])
    return [(frame, lengths.get(i, 0), labels.get(i, "")) for i, frame in points]


def loop(first, last):
    return chunk(
        b"smpl", struct.pack("<9I", 0, 0, 20833, 64, 0, 0, 0, 1, 0) + struct.pack("<6I", 0, 1, first, last, 0, 0)
    )


def write_wav(path, before=b"", after=b"", frames=24000):
    """Stereo at 48 kHz."""
    path.write_bytes(wav_bytes(noise(frames), rate=48000, before=before, after=after))
    return path


def probe(path):
    """What ffprobe finds, with all the tags under "tags" and their keys in lower case."""
    found = json.loads(tool("ffprobe", "-show_format", "-show_streams", "-show_chapters", "-of", "json", path))
    found["sound"] = next(s for s in found["streams"] if s["codec_type"] == "audio")
    found["tags"] = {k.lower(): v for part in ("sound", "format") for k, v in found[part].get("tags", {}).items()}
    return found


def decode(path, channels):
    return np.frombuffer(tool("ffmpeg", "-i", path, "-f", "f32le", "-"), np.float32).reshape(-1, channels)


def info(gpusig, *words):
    return json.loads(gpusig("info", "--json", *words).stdout)
