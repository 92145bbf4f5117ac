"""Colours are weighted by alpha in every operator that mixes pixels."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import image_reference as reference
from video_binding import Video, image_format, noise_image

SIZE = (301, 37)
BOX = ";".join(["1 " * 21] * 21)  # large enough for the FFT
AVERAGES = ["blur=1", "blur=3", "blur=6", "sharpen=2", "median", "median=5", "bilateral=1.5:80", "denoise=0.9:255"]
AVERAGES += ["scale=16x16", "scale=400x50:lanczos", "convolve=0 -1 0;-1 5 -1;0 -1 0", f"convolve={BOX}:true"]
MIXERS = [*AVERAGES, "sobel=0.2", "equalize"]


def run(context, chain, frames, alpha="straight"):
    video = Video(context, chain, image_format("rgba", *SIZE, alpha=alpha))
    return [video([x])[0] for x in frames][-1].astype(int)


def cut_out(seed):
    """Noise whose alpha is 0 in half of its blocks, and opaque on the right."""
    (x,), (blocks,) = noise_image("rgba", *SIZE, seed), noise_image("gray8", *SIZE, seed)
    x[..., 3] *= np.kron(blocks[..., 0] > 127, np.ones((3, 3), bool))[: SIZE[1], : SIZE[0]]
    x[:, 250:, 3] = 255
    return x


def painted(x, hidden):
    return np.where((x[..., 3:] == 0) & [True, True, True, False], hidden, x).astype("u1")


def ids(chain):
    return chain[:20]


@pytest.mark.parametrize("chain", AVERAGES, ids=ids)
def test_a_white_shape_stays_white(context, chain):
    y = run(context, chain, [painted(cut_out(seed) | np.uint8([255, 255, 255, 0]), 0) for seed in range(2)])
    assert (y[..., 3] % 255 > 0).any()
    assert (y[y[..., 3] > 0][:, :3] == 255).all()


@pytest.mark.parametrize("chain", MIXERS, ids=ids)
def test_invisible_colours_do_not_show(context, chain):
    dark, light = (run(context, chain, [painted(cut_out(seed), hidden) for seed in range(3)]) for hidden in (0, 255))
    assert_array_equal(dark[..., 3], light[..., 3])
    assert np.abs(dark - light)[dark[..., 3] > 0].max() <= 1


@pytest.mark.parametrize("alpha", [100, 255])
@pytest.mark.parametrize("chain", MIXERS, ids=ids)
def test_uniform_alpha_changes_no_colour(context, chain, alpha):
    frames = [np.dstack([cut_out(seed)[..., :3], np.full(SIZE[::-1], alpha, "u1")]) for seed in range(2)]
    assert_allclose(run(context, chain, frames), run(context, chain, frames, "ignored"), atol=1)


@pytest.mark.parametrize(
    ("chain", "function", "args"),
    [
        ("blur=2", reference.blur, (2,)),
        ("blur=5", reference.blur, (5,)),
        ("scale=77x50", reference.scale, (77, 50, "bicubic")),
        ("convolve=1 2;3 4:true", reference.convolve, (np.array([[1, 2], [3, 4]]) / 10,)),
        (f"convolve={BOX}:true", reference.convolve, (np.ones((21, 21)) / 441,)),
    ],
    ids=["blur", "wide blur", "scale", "convolve", "large convolve"],
)
def test_a_linear_filter_is_that_of_premultiplied_colours(context, chain, function, args):
    x = cut_out(0)
    alpha = x[..., 3:].astype(float)
    (colours,), (coverage,) = (function([part], "rgb", *args) for part in (x[..., :3] * alpha, alpha))
    shows = coverage[..., 0] > 0.5
    expected = np.clip(colours[shows] / coverage[shows], 0, 255)
    assert_allclose(run(context, chain, [x])[shows][:, :3], expected, atol=0.6)


@pytest.mark.parametrize("size", [3, 5])
def test_the_median_is_a_weighted_one(context, size):
    x = cut_out(0)
    y = run(context, f"median={size}", [x])
    assert_array_equal(y[..., 3], ndimage.median_filter(x[..., 3], size, mode="nearest"))
    padded = np.pad(x.astype(int), [(size // 2,), (size // 2,), (0,)], "edge")
    windows = sliding_window_view(padded, (size, size), (0, 1)).reshape(*x.shape, -1)
    colours, alphas = windows[:, :, :3], windows[:, :, 3:]
    for beyond in (colours < y[..., :3, None], colours > y[..., :3, None]):
        assert (2 * (alphas * beyond).sum(-1) <= alphas.sum(-1)).all()
