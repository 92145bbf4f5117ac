"""Clips made by ffmpeg for the verb `video`, and what ffmpeg and ffprobe say of a file."""

import json
import re

import numpy as np

from media import tool

CLIPS = ("bear-vp9-odd-size.webm", "nasa-h264-bframes.mp4", "phone-h264-vfr.mp4", "phone-hevc10-rotated.mp4")
TONE = ("-f", "lavfi", "-i", "sine=440:r=44100:d=1.2")
X264 = ("-c:v", "libx264", "-preset", "veryfast")


def pattern(size="96x64", frames=30, pixels="yuv420p"):
    """ffmpeg's arguments for an input, at 25 frames a second."""
    return "-f", "lavfi", "-i", f"testsrc=s={size},trim=end_frame={frames},format={pixels}"


def make(path, *args):
    tool("ffmpeg", *args, "-strict", -1, "-y", path)
    return path


def y4m(*args):
    return tool("ffmpeg", *args, "-fps_mode", "passthrough", "-strict", -1, "-f", "yuv4mpegpipe", "-")


def raw(path, pixels, *args):
    """Every frame's bytes."""
    output = ("-fps_mode", "passthrough", "-pix_fmt", pixels, "-f", "rawvideo", "-")
    return np.frombuffer(tool("ffmpeg", "-i", path, *args, *output), np.uint8)


def probe(path, *args):
    return json.loads(tool("ffprobe", "-of", "json", *args, path))


def streams(path):
    return probe(path, "-show_streams")["streams"]


def times(path, stream="v:0"):
    entries = ("-threads", "2", "-select_streams", str(stream), "-show_entries", "frame=best_effort_timestamp_time")
    return [float(frame["best_effort_timestamp_time"]) for frame in probe(path, *entries)["frames"]]


def chosen(clip):
    """The stream that ffmpeg takes of a real clip: its largest."""
    return "v:1" if "nasa" in clip else "v:0"


def figure(said, expression):
    """The number that stands for # in the statistics."""
    return float(re.search(expression.replace("#", "([0-9.]+)"), said)[1])


def names(folder):
    return sorted(path.name for path in folder.iterdir())
