"""Frames of NV12 through a median, a blur and a sharpening. An error here is in levels."""

import ctypes as c
import functools
import resource
import statistics
from pathlib import Path

import numpy as np

import binding
import image_reference
import npp
from command_rows import time_command
from filter_binding import Chain
from kernel_rows import median_seconds, time_cupy
from rows import Target
from stream_rows import seconds_of
from video_binding import Frame, Video, image_format, noise_image

CHAIN = "median=3,blur=2,sharpen=0.8"
SIZES = {"1080p": (1920, 1080), "4K": (3840, 2160), "8K": (7680, 4320)}
OTHERS = (
    *("median=3", "median=5", "blur=2", "blur=10", "sharpen=0.8", "bilateral", "denoise", "sobel", "equalize"),
    *("convolve=0 -1 0;-1 5 -1;0 -1 0", "scale=1920x1080", "scale=1920x1080:lanczos", "format=rgba", "format=yuv420p"),
)
FRAMES = 1000
MARGIN = 16  # samples that a cut reaches into a plane


@functools.cache
def picture(bench, name):
    width, height = (max(4, 2 * int(side * bench.scale**0.5 / 2)) for side in SIZES[name])
    return image_format("nv12", width, height), noise_image("nv12", width, height)


def checked_levels(x, y, most=2):
    """Over a strip from top to bottom. A stage may round a near tie the other way, and sharpening can double that."""
    expected = [plane[:, : 96 // span] for plane, span in zip(x, (1, 2))]
    for stage, value in ((image_reference.median, 3), (image_reference.blur, 2), (image_reference.sharpen, 0.8)):
        expected = image_reference.rounded(stage(expected, "nv12", value), "nv12")
    kept = [theirs[:, :-MARGIN].astype(int) for theirs in expected]
    error = max(np.abs(ours[:, : theirs.shape[1]] - theirs).max() for ours, theirs in zip(y, kept))
    assert error <= most, f"the result differs from SciPy's by {error} levels"
    return float(error)


def cupy_chain(plane, span):
    import cupy
    from cupyx.scipy import ndimage

    def rounded(values):
        return cupy.rint(values).clip(0, 255).astype("u1")

    def gaussian(values, sigma):
        return ndimage.gaussian_filter(values, (sigma / span, sigma / span, 0), output="float32", mode="nearest")

    blurred = rounded(gaussian(ndimage.median_filter(plane, (3, 3, 1), mode="nearest"), 2))
    return rounded(blurred + np.float32(0.8) * (blurred - gaussian(blurred, 1)))


def time_on_device(bench, chain, of, x):
    """Seconds, and the output's bytes."""
    op, packed = Chain(bench.context, chain, of), np.concatenate([plane.ravel() for plane in x])
    source = bench.context.array(packed.view("i2"))
    target = bench.context.empty((op.output.width * op.output.height * 2,), "i2")
    blocks = binding.Block(data=source.data, frames=1), binding.Block(data=target.data, capacity=1)
    return median_seconds(bench, lambda: op.process(*blocks)), target.numpy().view("u1")


def kernels(bench, row):
    of, x = picture(bench, "4K")
    row.seconds, out = time_on_device(bench, CHAIN, of, x)
    y = np.split(out, np.cumsum([plane.size for plane in x]))
    row.error = checked_levels(x, [part.reshape(plane.shape) for part, plane in zip(y, x)])
    row.target, row.applies = Target("NPP", 4, 12), bench.on_gpu and bench.scale == 1
    row.also = {f"{chain} alone": time_on_device(bench, chain, of, x)[0] for chain in OTHERS}

    def with_npp():
        import cupy

        planes = [(x[0][..., 0], 1), (x[1][..., 0], 2), (x[1][..., 1], 2)]
        runs, outputs = zip(*(npp.chain(cupy.asarray(plane.copy()), span) for plane, span in planes))
        seconds = time_cupy(bench, lambda: [run() for run in runs])
        checked_levels(x, [outputs[0].get()[..., None], np.dstack([part.get() for part in outputs[1:]])], 12)
        return seconds

    def with_cupy():
        import cupy

        planes = [cupy.asarray(plane) for plane in x]
        checked_levels(x, [cupy_chain(plane, span).get() for plane, span in zip(planes, (1, 2))])
        return time_cupy(bench, lambda: [cupy_chain(plane, span) for plane, span in zip(planes, (1, 2))])

    if bench.on_gpu:
        bench.time_peer(row, "NPP", with_npp)
        bench.time_peer(row, "CuPy", with_cupy)


def frame_times(video, sources, targets, count):
    """By the wall clock, with Python's call included. Several buffers take turns, so that none stays in a cache."""
    process = binding.function("gsig_video_process")
    pairs = [(sources[i % len(sources)], targets[i % len(targets)]) for i in range(count)]
    return [seconds_of(functools.partial(process, video, *pair)) for pair in pairs]


def latency(bench, row, *, size, memory, target=None):
    """The 99th percentile, from host memory to host memory, one frame at a time."""
    if not bench.on_gpu:
        return
    of, x = picture(bench, size)
    sources = [Frame(bench.context, of, memory).write(x) for _ in range(4)]
    targets = [Frame(bench.context, of, memory) for _ in sources]
    first, *times = frame_times(Video(bench.context, CHAIN, of), sources, targets, 1 + FRAMES)
    row.seconds, row.error = float(np.percentile(times, 99)), checked_levels(x, targets[-1].read())
    row.target, row.applies = target, bench.scale == 1
    whole = frame_times(Video(bench.context, CHAIN, of, bands=1), sources, targets, FRAMES // 10)
    row.also = {"median": statistics.median(times), "slowest": max(times), "first frame": first}
    row.also["median with no bands"] = statistics.median(whole)

    def with_cupy():
        import cupy

        def work():
            for source, out, span in zip(sources[0].views(sources[0].host), targets[0].views(targets[0].host), (1, 2)):
                plane = cupy.empty((len(source), source.shape[1] // span, span), "u1")
                plane.set(source.reshape(plane.shape))
                cupy_chain(plane, span).get(out=out.reshape(plane.shape))

        return statistics.median(seconds_of(work) for _ in range(31))

    if memory == "pinned":
        bench.time_peer(row, "CuPy, median", with_cupy)


def memory_in_use(bench):
    """Bytes on the host, and on the GPU."""
    free, total = c.c_size_t(), c.c_size_t()
    if bench.on_gpu:
        assert not c.CDLL("libcuda.so.1").cuMemGetInfo_v2(c.byref(free), c.byref(total))
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize(), total.value - free.value


def endurance(bench, row):
    """The mean time of a small frame, and how much memory grows over all of them."""
    of, x, count = image_format("nv12", 320, 180), noise_image("nv12", 320, 180), int(100_000 * bench.scale)
    video, source, target = Video(bench.context, CHAIN, of), Frame(bench.context, of).write(x), Frame(bench.context, of)
    before, process = memory_in_use(bench), binding.function("gsig_video_process")
    row.seconds = seconds_of(lambda: any(process(video, source, target) for _ in range(count))) / count
    growth = np.subtract(memory_in_use(bench), before).tolist()
    row.memory = dict(zip(("more on the host", "more on the GPU"), growth))
    assert max(growth) < 1e6, f"memory grew by {growth} bytes"
    row.error = checked_levels(x, target.read())


def command(bench, row):
    """A frame's share of a whole command on two cores, from Y4M to nowhere."""
    (of, x), count, path = picture(bench, "4K"), 30, bench.folder / "in.y4m"
    frame = b"FRAME\n" + x[0].tobytes() + x[1].transpose(2, 0, 1).tobytes()
    header = f"YUV4MPEG2 W{of.width} H{of.height} F30:1 C420jpeg\n".encode()
    ours = (binding.COMMAND, "video", CHAIN, path, "--device", "cpu", "--overwrite", "-o")
    path.write_bytes(header + frame)
    time_command(bench, (*ours, "out.y4m"), 2)
    luma, chroma = np.split(np.fromfile(bench.folder / "out.y4m", "u1")[6 - len(frame) :], [x[0].size])
    row.error = checked_levels(x, [luma.reshape(x[0].shape), chroma.reshape(2, *x[1].shape[:2]).transpose(1, 2, 0)])

    path.write_bytes(header + frame * count)
    seconds, row.memory["at peak"] = time_command(bench, (*ours, "null"), 2)
    row.seconds, row.target, row.applies = seconds / count, Target("FFmpeg", 1, 1), bench.scale == 1
    theirs = ("ffmpeg", "-v", "error", "-i", path, "-vf", "median=1,gblur=sigma=2,unsharp", "-f", "null", "-")
    bench.time_peer(row, "FFmpeg", lambda: time_command(bench, theirs, 2)[0] / count)


def latency_case(size, memory, must=None, goal=None):
    target = goal and Target("us", 1000 * (must or np.inf), 1000 * goal)
    return {f"video {size} {memory} p99": functools.partial(latency, size=size, memory=memory, target=target)}


CASES = {
    "video 4K kernels": kernels,
    **latency_case("1080p", "pinned", 0.4, 0.2),
    **latency_case("1080p", "pageable"),
    **latency_case("4K", "pinned", 1, 0.5),
    **latency_case("4K", "pageable", 2.5, 1),
    **latency_case("8K", "pinned", 4, 2),
    **latency_case("8K", "pageable", None, 4.5),
    "video 100000 frames": endurance,
    "video 4K command 2 cores": command,
}
