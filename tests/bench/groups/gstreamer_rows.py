"""Frames through gpusigvideo behind avdec_h264, played in real time, as GStreamer's latency tracer sees them."""

import collections
import functools
import re
import shlex
import subprocess

import numpy as np

from launching import environment
from rows import Target
from video_rows import CHAIN, checked_levels, picture

FRAMES, RATE = 300, 60
STOCK = (
    "videomedian ! videoconvert ! gaussianblur sigma=2 ! gaussianblur sigma=-1 ! videoconvert ! video/x-raw,format=I420"
)


@functools.cache
def clip(bench, width, height, frames):
    """A few seconds of H.264 with B-frames, made by repeating a fifth of a second."""
    short, path = bench.folder / "short.mp4", bench.folder / f"{width}-{frames}.mp4"
    source = ("-f", "lavfi", "-i", f"testsrc2=s={width}x{height}:r={RATE}:d=0.2", "-preset", "superfast")
    for words in ((*source, short), ("-stream_loop", "-1", "-i", short, "-frames", str(frames), "-c", "copy", path)):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *words], check=True)
    return path


def launch(bench, line):
    """The seconds of each buffer in each element."""
    log = bench.folder / "tracer.log"
    tracing = {"GST_TRACERS": "latency(flags=element)", "GST_DEBUG": "GST_TRACER:7", "GST_DEBUG_FILE": str(log)}
    command = ["gst-launch-1.0", "-q", *shlex.split(line)]
    subprocess.run(command, cwd=bench.folder, env=environment(bench.folder) | tracing, check=True)
    times = collections.defaultdict(list)
    for name, time in re.findall(
        r"element-latency, .*?element=\(string\)(\w+),.*?time=\(guint64\)(\d+)", log.read_text()
    ):
        times[name].append(int(time) / 1e9)
    return times


def check(bench, of, element):
    decoding = f"filesrc location={clip(bench, of.width, of.height, 12)} ! qtdemux ! avdec_h264"
    before, after = "queue ! filesink location=in.raw", f"queue ! {element} ! filesink location=out.raw"
    launch(bench, f"{decoding} ! tee name=t ! {before} t. ! {after}")

    def planes(name):
        luma, chroma = np.split(
            np.fromfile(bench.folder / name, "u1", of.width * of.height * 3 // 2), [of.width * of.height]
        )
        return [luma.reshape(of.height, of.width, 1), chroma.reshape(2, of.height // 2, -1).transpose(1, 2, 0)]

    return checked_levels(planes("in.raw"), planes("out.raw"))


def latency(bench, row, *, size, streams):
    if not bench.on_gpu:
        return
    of, element = picture(bench, size)[0], f"gpusigvideo device={bench.gpu_name} qos=false chain={CHAIN}"

    def play(filters, frames):
        decoding = f"filesrc location={clip(bench, of.width, of.height, frames)} ! qtdemux ! avdec_h264"
        return launch(bench, f"{decoding} ! {filters} ! fakesink sync=true " * streams)

    each = [times for name, times in play(element, FRAMES).items() if name.startswith("gpusigvideo")]
    assert [len(times) for times in each] == [FRAMES] * streams, "frames were lost"
    row.seconds, row.error = float(np.percentile(each, 99)), check(bench, of, element)
    row.also = {
        "median": float(np.median(each)),
        "first frame": max(times[0] for times in each),
        "slowest": float(np.max(each)),
    }
    row.target, row.applies = Target("us", 5000, 5000), bench.scale == 1

    def with_stock():
        spent = play(STOCK, 2).items()
        return sum(np.median(times) for name, times in spent if re.match("video|gauss", name)) / streams

    bench.time_peer(row, "videomedian and two gaussianblur, median", with_stock)


CASES = {
    "gstreamer 4K p99": functools.partial(latency, size="4K", streams=1),
    "gstreamer 8 x 1080p p99": functools.partial(latency, size="1080p", streams=8),
}
