"""Where samples lie: the siting of chroma, the fields of interlaced frames, and rotation."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from binding import PIXELS, Error
from video_binding import LAYOUTS, Video, image_format, noise_image

# The first chroma sample's row and column, by ITU-T H.273 and its mirror images, in the order of their enum.
OFFSETS = {"left": (0.5, 0), "center": (0.5, 0.5), "topleft": (0, 0), "top": (0, 0.5), "bottomleft": (1, 0)}
OFFSETS |= {"bottom": (1, 0.5), "right": (0.5, 1), "topright": (0, 1), "bottomright": (1, 1)}
SLOPE = 24  # levels a pixel


def places(of):
    """The row and the column of each chroma sample, in pixels."""
    layout, offsets = LAYOUTS[PIXELS[of.pixels]], list(OFFSETS.values())[of.siting - 1]
    sizes = layout.shapes(of.width, of.height)[1][:2]
    axes = (np.arange(n) * span + offset * (span - 1) for n, span, offset in zip(sizes, layout.span, offsets))
    return np.meshgrid(*axes, indexing="ij")


def assert_chroma_stays_in_place(context, chain, of, margin):
    """Cb says which row it is at and Cr which column, so the output says where its samples came from."""
    ramps = [(SLOPE * x[..., None]).astype("u2") for x in places(of)]
    video = Video(context, chain, of)
    _, *chroma = video([np.zeros((of.height, of.width, 1), "u2"), *ramps])
    ratios = of.height / video.output.height, of.width / video.output.width
    rows, columns = ((x + 0.5) * ratio - 0.5 for x, ratio in zip(places(video.output), ratios))
    inside = (np.abs(rows - of.height / 2) < of.height / 2 - margin) & (
        np.abs(columns - of.width / 2) < of.width / 2 - margin
    )
    for plane, expected in zip(chroma, (rows, columns)):
        assert inside.any()
        assert_allclose(plane[..., 0][inside] / SLOPE, expected[inside], atol=0.05)


@pytest.mark.parametrize("scan", ["progressive", "top_first"])
@pytest.mark.parametrize("siting", OFFSETS)
@pytest.mark.parametrize("size", ["160x168", "61x53", "20x21"])
def test_scale_keeps_chroma_in_place(context, size, siting, scan):
    of = image_format("yuv420p10", 39, 42, siting=siting, scan=scan)
    assert_chroma_stays_in_place(context, f"scale={size}", of, 17)


@pytest.mark.parametrize("scan", ["progressive", "bottom_first"])
@pytest.mark.parametrize(("source", "target"), list(itertools.product(["420", "422", "444"], repeat=2)))
def test_format_keeps_chroma_in_place(context, source, target, scan):
    for before, after in itertools.product(["left", "center", "bottomright"], ["auto", "topleft", "bottom"]):
        of = image_format(f"yuv{source}p10", 39, 42, siting=before, scan=scan)
        assert_chroma_stays_in_place(context, f"format=yuv{target}p10:siting={after}", of, 6)


@pytest.mark.parametrize(("siting", "weights"), [("topleft", (1, 2, 1, 0)), ("bottomright", (0, 1, 2, 1))])
def test_cosited_chroma_is_a_mean_of_three(context, siting, weights):
    x = noise_image("yuv444p", 519, 7)
    _, cb, _ = Video(context, "format=yuv420p", image_format("yuv444p", 519, 7, siting=siting))(x)
    padded = np.pad(x[1][..., 0].astype(float), (1, 3), "edge")
    shifted = (weights[j] * weights[i] / 16 * padded[j : j + 8 : 2, i : i + 520 : 2] for j, i in np.ndindex(4, 4))
    assert_allclose(cb[..., 0], sum(shifted), atol=0.51)


@pytest.mark.parametrize("pixels", ["nv12", "yuv422p10", "rgba"])
@pytest.mark.parametrize(
    "chain",
    ["median", "blur=2", "blur=5", "sharpen=1", "sobel", "bilateral", "denoise=0.9:255", "convolve=1;2;4:true",
     f"convolve={'1 ' * 70};{'2 ' * 70}:true"],
    ids=lambda chain: chain[:16],
)  # fmt: skip
def test_each_field_is_filtered_alone(context, chain, pixels):
    woven = Video(context, chain, image_format(pixels, 131, 36, scan="top_first", alpha="straight"))
    fields = [Video(context, chain, image_format(pixels, 131, 18, alpha="straight")) for _ in range(2)]
    for seed in range(2):
        x = noise_image(pixels, 131, 36, seed)
        y = woven(x)
        for first, alone in enumerate(fields):
            for ours, theirs in zip(y, alone([plane[first::2] for plane in x])):
                assert_array_equal(ours[first::2], theirs)


@pytest.mark.parametrize("height", [4, 5, 6, 7, 486])
@pytest.mark.parametrize(
    "chain", ["blur=3", "scale=9x10", "scale=9x31", "format=yuv444p", "format=yuv444p,format=nv12"]
)
def test_flat_fields_stay_apart_at_any_height(context, chain, height):
    x = [np.full(shape, 50, "u1") for shape in LAYOUTS["yuv420p"].shapes(8, height)]
    for plane in x:
        plane[1::2] = 200
    for plane in Video(context, chain, image_format("yuv420p", 8, height, scan="top_first"))(x):
        assert (plane[::2] == 50).all() and (plane[1::2] == 200).all()


def test_a_crop_keeps_the_fields(context):
    of, x = image_format("nv12", 8, 20, scan="top_first"), noise_image("nv12", 8, 20)
    assert_array_equal(Video(context, "crop=x8", of)(x)[0], x[0][4:12])
    with pytest.raises(Error, match="multiple of 4"):
        Video(context, "crop=x8:0:2", of)


@pytest.mark.parametrize("pixels", ["gray8", "p010", "yuv420p", "yuv444p10", "rgb", "bgra"])
def test_rotate(context, pixels):
    x = noise_image(pixels, 151, 38)
    for quarters, mirror in itertools.product(range(-1, 4), (False, True)):
        y = Video(context, f"rotate={90 * quarters}:{str(mirror).lower()}", image_format(pixels, 151, 38))(x)
        for ours, plane in zip(y, x):
            assert_array_equal(ours, np.rot90(plane, -quarters)[:, :: -1 if mirror else 1])


@pytest.mark.parametrize("turn", ["90", "180", "270", "0:true", "90:true"])
def test_the_siting_turns_with_the_picture(context, turn):
    of, x = image_format("yuv420p", 12, 8, siting="left"), noise_image("yuv420p", 12, 8)
    first, last = (Video(context, c, of)(x) for c in (f"rotate={turn},format=yuv444p", f"format=yuv444p,rotate={turn}"))
    assert_allclose(first, last, atol=1)


def test_what_rotate_makes_of_a_format(context):
    of = image_format("yuv422p", 12, 8, pixel_aspect=2, scan="top_first")
    assert Video(context, "rotate=180", of).output.scan == 2
    out = Video(context, "format=yuv444p,rotate=90", of).output
    assert (out.width, out.height, out.pixel_aspect, out.scan) == (8, 12, 0.5, 0)
    for chain, words in (("rotate=90", "format=yuv444p first"), ("rotate=45", "multiple of 90")):
        with pytest.raises(Error, match=words):
            Video(context, chain, of)
