"""The operators on images, against their references, in padded memory that must stay untouched."""

import itertools
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import image_reference as reference
from binding import PIXELS, Error, call
from image_reference import assert_within_a_level
from video_binding import LAYOUTS, Video, image_format, noise_image

EMBOSS = np.array([[-2, -1, 0, 0.5], [-1, 1, 1, 0], [0, 1, 2, -0.25]])
SIZES = [(1, 1), (1, 37), (37, 1), (2, 3), (531, 45)]


def inline(kernel):
    return ";".join(" ".join(map(str, row)) for row in kernel)


OPERATORS = {
    "blur=0": (reference.blur, 0),
    "blur=0.8": (reference.blur, 0.8),
    "blur=2": (reference.blur, 2),
    "blur=4": (reference.blur, 4),
    "blur=9.5": (reference.blur, 9.5),
    "sharpen=0.8": (reference.sharpen, 0.8),
    "sharpen=3:sigma=5": (reference.sharpen, 3, 5),
    "median": (reference.median, 3),
    "median=5": (reference.median, 5),
    "sobel=0.3": (reference.sobel, 0.3),
    "bilateral=1.3:60": (reference.bilateral, 1.3, 60),
    f"convolve={inline(EMBOSS)}:bias=-20": (reference.convolve, EMBOSS, -20),
    "convolve=1;2:normalize=true:luma=true": (reference.convolve, np.array([[1], [2]]) / 3, 0, True),
    "scale=77x50": (reference.scale, 77, 50, "bicubic"),
    "scale=700x9:lanczos": (reference.scale, 700, 9, "lanczos"),
    "scale=1x45:bilinear": (reference.scale, 1, 45, "bilinear"),
}


@pytest.mark.parametrize("pixels", PIXELS)
@pytest.mark.parametrize("chain", OPERATORS)
def test_operator(context, chain, pixels):
    function, *args = OPERATORS[chain]
    for size in SIZES:
        x = noise_image(pixels, *size)
        assert_within_a_level(Video(context, chain, image_format(pixels, *size))(x), function(x, pixels, *args), pixels)


@pytest.mark.parametrize("pixels", ["gray16", "nv12", "yuv422p10", "rgba"])
@pytest.mark.parametrize("shape", [(20, 20), (21, 20), (1, 65), (300, 1), (101, 64)])
def test_large_kernels(context, tmp_path, pixels, shape):
    kernel = np.random.default_rng(0).uniform(-0.5, 1, shape)
    np.save(tmp_path / "kernel.npy", kernel)
    for size in ((3, 2), (301, 77)):
        video = Video(context, f"convolve='{tmp_path}/kernel.npy':true", image_format(pixels, *size))
        for seed in range(2):
            x = noise_image(pixels, *size, seed)
            assert_within_a_level(video(x), reference.convolve(x, pixels, kernel / kernel.sum()), pixels)


@pytest.mark.parametrize("pixels", PIXELS)
def test_equalize(context, pixels):
    for size, full in itertools.product([(1, 1), (531, 145)], [False, True]):
        video = Video(context, "equalize", image_format(pixels, *size, range="full" if full else "auto"))
        for divisor in (3, 50):
            x = [plane // divisor for plane in noise_image(pixels, *size)]
            limited = len(x) > 1 and not full
            assert_within_a_level(video(x), reference.equalize(x, pixels, limited), pixels)


@pytest.mark.parametrize("pixels", PIXELS)
@pytest.mark.parametrize("size", [(1, 1), (2, 9), (301, 21)])
def test_denoise(context, pixels, size):
    still = [[plane // 12 for plane in noise_image(pixels, *size, seed)] for seed in range(5)]
    frames = [*still[:3], noise_image(pixels, *size), *still[3:]]
    video = Video(context, "denoise=0.9:10", image_format(pixels, *size))
    for x, expected in zip(frames, reference.denoise(frames, pixels, 0.9, 10)):
        assert_within_a_level(video(x), expected, pixels)
    call("video_reset", video)
    assert_within_a_level(video(frames[0]), frames[0], pixels)


def test_denoise_quiets_what_is_still_and_leaves_no_trail(context):
    video, rng = Video(context, "denoise", image_format("gray8", 200, 100)), np.random.default_rng(0)
    for step in range(20):
        clean = np.full((100, 200, 1), 80.0)
        clean[10:30, 8 * step : 8 * step + 20] = 160
        error = video(reference.rounded([clean + rng.normal(0, 4, clean.shape)], "gray8"))[0] - clean
    assert error[50:].std() < 2 and np.abs(error[10:30].mean(0)).max() < 3


@pytest.mark.parametrize("pixels", PIXELS)
@pytest.mark.parametrize(
    ("text", "place"), [("31x7", (31, 7, 134, 6)), ("x5:0:14", (299, 5, 0, 14)), ("1x1:298:18", (1, 1, 298, 18))]
)
def test_crop(context, pixels, text, place):
    x = noise_image(pixels, 299, 19)
    assert_within_a_level(
        Video(context, f"crop={text}", image_format(pixels, 299, 19))(x), reference.crop(x, pixels, *place), pixels
    )


@pytest.mark.parametrize("target", PIXELS)
@pytest.mark.parametrize("source", PIXELS)
def test_every_conversion(context, source, target):
    for size in ((1, 1), (2, 2), (519, 7)):
        x = noise_image(source, *size)
        ends = [(pixels, len(LAYOUTS[pixels].channels) > 1, "bt601") for pixels in (source, target)]
        actual = Video(context, f"format={target}", image_format(source, *size))(x)
        assert_within_a_level(actual, reference.convert(x, *ends), target)


@pytest.mark.parametrize(
    ("before", "after"), list(itertools.permutations(["limited:bt709", "full:bt601", "limited:bt2020"], 2))
)
@pytest.mark.parametrize(("source", "target"), [("nv12", "nv12"), ("yuv420p10", "yuv444p"), ("gray16", "p010")])
def test_range_and_matrix(context, source, target, before, after):
    x, (levels, matrix) = noise_image(source, 61, 9), before.split(":")
    video = Video(context, f"format={target}:{after}", image_format(source, 61, 9, range=levels, matrix=matrix))
    ends = (source, levels == "limited", matrix), (target, "limited" in after, after.split(":")[1])
    assert_within_a_level(video(x), reference.convert(x, *ends), target)


def test_known_colours(context):
    """Red in BT.709 by the standard's own figures, and full-range BT.601 by Pillow."""
    red = [np.full((578, 2, 3), (255, 0, 0), "u1")]
    assert [p[0, 0, 0] for p in Video(context, "format=yuv420p", image_format("rgb", 2, 578))(red)] == [63, 102, 240]
    x = noise_image("rgb", 40, 30)
    ours = np.dstack(Video(context, "format=yuv444p:full", image_format("rgb", 40, 30))(x)).astype(int)
    assert np.abs(ours - np.asarray(Image.fromarray(x[0]).convert("YCbCr"))).max() <= 1


@pytest.mark.parametrize(
    ("pixels", "other"), [("nv12", "yuv420p"), ("p010", "yuv420p10"), ("rgb", "bgra"), ("nv12", "p010")]
)
def test_a_round_trip_loses_nothing(context, pixels, other):
    x = noise_image(pixels, 301, 33)
    for ours, theirs in zip(Video(context, f"format={other},format={pixels}", image_format(pixels, 301, 33))(x), x):
        assert_array_equal(ours, theirs)


def test_each_stage_rounds(context):
    x = noise_image("nv12", 300, 70)
    y = x
    for stage in ("median=3", "blur=2", "sharpen=0.8"):
        y = Video(context, stage, image_format("nv12", 300, 70))(y)
    for ours, theirs in zip(Video(context, "median=3,blur=2,sharpen=0.8", image_format("nv12", 300, 70))(x), y):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("scale=640x", (640, 360, 1)),
        ("scale=x101", (180, 101, 1)),
        ("scale=960x1080", (960, 1080, 2)),
        ("crop=8x", (8, 1080, 1)),
    ],
)
def test_output_formats(context, chain, expected):
    out = Video(context, chain, image_format("nv12", 1920, 1080)).output
    assert (out.width, out.height, out.pixel_aspect) == expected
    assert (out.range, out.matrix) == (1, 2)  # limited BT.709, at any new size


@pytest.mark.parametrize(
    ("chain", "rows"),
    [("copy", 10), ("median,blur=2", 20), ("crop=8x20:0:30", 40), ("equalize", 100), ("scale=8x50:bilinear", 22)],
)
def test_rows_needed(context, chain, rows):
    video = Video(context, chain, image_format("nv12", 8, 100))
    assert call("op_rows_needed", video.op, 10) == rows


@pytest.mark.parametrize(
    ("chain", "words"),
    [
        ("lowpass=1k", "lowpass: takes samples, not images"),
        ("median=4", "3 or 5"),
        ("blur", "sigma is not set"),
        ("blur=-1", "the range is 0 to 100"),
        ("scale=0x5", "such as 1280x720"),
        ("scale=99999999999999999999x5", "such as 1280x720"),
        ("scale=x", "such as 1280x720"),
        ("scale=x16384", "an image cannot be 21846x16384"),
        ("scale=32x24,crop=40x10", "does not fit in the image, which is 32x24"),
        ("crop=10x10:3", "it must be even"),
        ("format", "pixels is not set"),
        ("format=rgb:limited", "only the full range"),
        ("format=yuyv", "not 'yuyv'"),
        ("convolve=1 2;3", "has 1 values, and those before it 2"),
        ("convolve=1 -1:true", "sums to 0"),
        ("convolve=1e300", "absurdly large"),
        ("convolve=missing.txt", "missing.txt"),
    ],
)
def test_mistakes(context, chain, words):
    with pytest.raises(Error, match=re.escape(words)):
        Video(context, chain, image_format("nv12", 64, 48))


def test_rgb_gets_the_matrix_for_its_new_size(context):
    assert Video(context, "scale=4x600,format=nv12", image_format("rgb", 4, 4)).output.matrix == 2
