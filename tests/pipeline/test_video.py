"""The frame loop: bands, kinds of memory, frames in flight, and misuse."""

import itertools
import re
import subprocess
from ctypes import byref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from binding import BUILD, PIXELS, Block, Error, Format, call
from filter_binding import Chain
from image_reference import median
from video_binding import Frame, Image, Video, image_format, noise_image

MEMORIES = ("pageable", "pinned", "device")
STAGES = (
    *(
        "median",
        "median=5",
        "blur=1",
        "blur=3",
        "blur=7",
        "sharpen=1",
        "bilateral=1.5:50",
        "denoise=0.9:200",
        "sobel=0.2",
    ),
    *("equalize", "convolve=1 2;3 4;5 6;7 8:true", "scale=90x61", "scale=50x301:lanczos", "crop=x21", "copy"),
    *("rotate=180", "rotate=0:true", "format=yuv420p:siting=bottom", "format=p010:siting=topleft"),
    *(f"format={pixels}" for pixels in ("nv12", "yuv422p10", "rgba", "gray16")),
)


def assert_same(actual, expected):
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("seed", range(3 * len(STAGES)))
def test_bands_change_no_bit(context, seed):
    rng = np.random.default_rng(seed)
    chain = ",".join([STAGES[seed % len(STAGES)], *rng.choice(STAGES, seed // len(STAGES))])
    pixels, size = (
        str(rng.choice(PIXELS)) if seed >= len(STAGES) else "nv12",
        (rng.integers(1, 300), rng.integers(21, 200)),
    )
    frames = [noise_image(pixels, *size, i) for i in range(3)]
    of = image_format(pixels, *size, alpha="straight", siting=int(rng.integers(10)), scan=int(rng.integers(2)))
    whole = Video(context, chain, of, bands=1)
    expected = [whole(x) for x in frames]
    for bands, memory in zip((2, 7, 64), rng.permutation(MEMORIES)):
        video = Video(context, chain, of, bands=bands)
        for x, y in zip(frames, expected):
            assert_same(video(x, memory), y)


@pytest.mark.parametrize(("padding", "upside_down"), [(0, False), (5, False), (0, True)])
@pytest.mark.parametrize(("source", "target"), list(itertools.product(MEMORIES, repeat=2)))
def test_any_memory_gives_the_same(context, source, target, padding, upside_down):
    x, video = noise_image("p010", 1281, 721), Video(context, "median,scale=1001x801", image_format("p010", 1281, 721))
    out = Frame(context, video.output, target, padding, upside_down)
    video.process(Frame(context, video.input, source, padding, upside_down).write(x), out)
    assert_same(out.read(), video(x))


@pytest.mark.parametrize("memory", MEMORIES)
def test_frames_in_flight_come_out_in_order(context, memory):
    chain, of, depth = "denoise=0.9:255,blur=1", image_format("nv12", 640, 361), 3
    frames = [noise_image("nv12", 640, 361, i) for i in range(8)]
    single, deep = Video(context, chain, of), Video(context, chain, of, depth=depth, timed=True)
    pairs = [(Frame(context, of, memory).write(x), Frame(context, of, memory)) for x in frames]
    for i in range(len(frames) + depth):
        if i >= depth:
            call("video_wait", deep)
            assert_same(pairs[i - depth][1].read(), single(frames[i - depth]))
            assert 0 < deep.times()["kernels"] <= deep.times()["total"]
        if i < len(frames):
            call("video_submit", deep, *pairs[i])


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(("pixels", "height"), [("nv12", 46), ("rgba", 45)])
def test_bands_change_no_bit_of_fields(context, stage, pixels, height):
    of = image_format(pixels, 70, height, alpha="straight", scan="top_first")
    whole, cut = (Video(context, stage, of, bands=bands) for bands in (1, 23))
    for seed in range(2):
        x = noise_image(pixels, 70, height, seed)
        assert_same(cut(x, "pinned"), whole(x))


def test_what_follows_a_copy_of_a_shorter_format_is_not_read_as_fields(context):
    of = image_format("nv12", 8, 8, tag=7, siting=99, scan=99)
    assert Video(context, "copy", of).output.scan == 0


def test_a_chain_takes_blocks_of_packed_frames(context):
    chain, of = "denoise=0.9:255,scale=21x13,format=rgb", image_format("yuv420p", 33, 17)
    frames, video = [noise_image("yuv420p", 33, 17, i) for i in range(4)], Video(context, chain, of)
    packed = np.concatenate([plane.ravel() for x in frames for plane in x])
    out = np.empty((4, 13, 21, 3), "u1")
    source, target = Block(data=packed.ctypes.data, frames=4), Block(data=out.ctypes.data, capacity=4)
    call("op_process_host", Chain(context, chain, of), byref(source), byref(target))
    assert_same(out, [video(x)[0] for x in frames])

    image = Image()
    call("image_wrap", byref(image), byref(of), packed.ctypes)
    assert list(image.strides) == [33, 17, 17, 0]
    assert [plane - packed.ctypes.data for plane in image.planes[:3]] == [0, 33 * 17, 33 * 17 + 17 * 9]


@pytest.mark.parametrize(
    ("of", "fields", "words"),
    [
        (image_format("nv12", 0, 4), {}, "an image cannot be 0x4"),
        (image_format("nv12", 100000, 100000), {}, "an image cannot be 100000x100000"),
        (image_format(99, 4, 4), {}, "unknown pixels (99)"),
        (image_format("nv12", 4, 4, pixel_aspect=0), {}, "pixel aspect"),
        (Format(), {}, "not that of images"),
        (image_format("nv12", 4, 4), {"depth": 0}, "depth is 0"),
        (image_format("nv12", 4, 4), {"bands": 65}, "bands is 65"),
    ],
)
def test_bad_params(context, of, fields, words):
    with pytest.raises(Error, match=re.escape(words)):
        Video(context, "copy", of, **fields)


def test_misuse_leaves_the_loop_usable(context):
    of, x = image_format("p010", 16, 8), noise_image("p010", 16, 8)
    video, source, target = Video(context, "copy", of), Frame(context, of).write(x), Frame(context, of)

    def refused(words, *images, name="video_process"):
        with pytest.raises(Error, match=words):
            call(name, video, *images)

    def spoilt(field, value):
        image = Image.from_buffer_copy(target.image)
        getattr(image, field)[1] = value
        return byref(image)

    refused("the input is 16x10 p010, not 16x8 p010", Frame(context, image_format("p010", 16, 10)), target)
    refused("overlap", source, source)
    refused("NULL", source, None)
    refused("plane 1 of the output is NULL", source, spoilt("planes", None))
    refused("not aligned", source, spoilt("strides", 33))
    refused("rows of 32 bytes, and a stride of -30", source, spoilt("strides", -30))
    refused("no frame is in flight", name="video_wait")
    call("video_submit", video, source, target)
    refused("wait for one", source, target, name="video_submit")
    refused("wait for it first", source, target)
    refused("wait for it first", name="video_reset")
    call("video_wait", video)
    assert_same(target.read(), x)


def test_the_sample(device):
    frames = [noise_image("nv12", 64, 48, seed) for seed in range(3)]
    raw = b"".join(plane.tobytes() for x in frames for plane in x)
    command = [BUILD / "bin" / "sample_video", "median", "64", "48", device]
    done = subprocess.run(command, input=raw, capture_output=True, check=True)
    assert done.stdout == b"".join(plane.astype("u1").tobytes() for x in frames for plane in median(x, "nv12", 3))
    assert done.stderr.startswith(b"3 frames")
