"""What each image operator means, in floating point, by SciPy, Pillow or its formula."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage, signal

from video_binding import LAYOUTS

SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def rounded(planes, pixels):
    layout = LAYOUTS[pixels]
    return [np.clip(np.rint(plane), 0, layout.peak).astype(layout.dtype) for plane in planes]


def assert_within_a_level(actual, expected, pixels):
    """And nearly always equal, which a bias of a fraction of a level would not be."""
    assert [plane.shape for plane in actual] == [plane.shape for plane in expected]
    for ours, theirs in zip(actual, expected):
        error = np.abs(ours - np.clip(theirs, 0, LAYOUTS[pixels].peak))
        assert error.max() <= (0.51 if LAYOUTS[pixels].bits < 16 else 1)


def each_plane(function):
    """From a function of one channel, which is also told the plane, the channel's index and the layout."""

    def whole(planes, pixels, *args, **options):
        def channel(i, c):
            return function(planes[i][..., c].astype(float), i, c, LAYOUTS[pixels], *args, **options)

        return [np.dstack([channel(i, c) for c in range(plane.shape[2])]) for i, plane in enumerate(planes)]

    return whole


def gaussian(x, span, sigma):
    return ndimage.gaussian_filter(x, np.divide(sigma, span), mode="nearest")


@each_plane
def blur(x, plane, _, layout, sigma):
    return gaussian(x, layout.span_of(plane), sigma)


@each_plane
def sharpen(x, plane, _, layout, amount, sigma=1):
    return x + amount * (x - gaussian(x, layout.span_of(plane), sigma))


@each_plane
def median(x, *args):
    return ndimage.median_filter(x, args[-1], mode="nearest")


@each_plane
def sobel(x, plane, channel, layout, gain=1):
    if plane or channel == 3:
        return np.full_like(x, (layout.peak + 1) / 2) if plane else x
    return gain * np.hypot(*(ndimage.sobel(x, axis, mode="nearest") for axis in (0, 1)))


@each_plane
def bilateral(x, plane, _, layout, sigma, spread):
    down, across = np.divide(sigma, layout.span_of(plane))
    ry, rx = math.ceil(2 * down), math.ceil(2 * across)
    padded, total, weights = np.pad(x, ((ry, ry), (rx, rx)), "edge"), 0, 0
    for j, i in np.ndindex(2 * ry + 1, 2 * rx + 1):
        other = padded[j : j + x.shape[0], i : i + x.shape[1]]
        distances = ((j - ry) / down, (i - rx) / across, (other - x) / (spread * layout.peak / 255))
        weight = np.exp(-sum(d**2 for d in distances) / 2)
        total, weights = total + weight * other, weights + weight
    return total / weights


@each_plane
def convolve(x, plane, channel, layout, kernel, bias=0, luma=False):
    if channel == 3 or (plane and luma):
        return x
    middle = (layout.peak + 1) / 2 if plane else 0
    if kernel.size <= 100:
        y = ndimage.convolve(x - middle, kernel, mode="nearest")
    else:  # the same, and far faster
        y = signal.fftconvolve(
            np.pad(x - middle, [((n - 1) // 2, n // 2) for n in kernel.shape], "edge"), kernel, "valid"
        )
    return y + (middle or bias * layout.peak / 255)


def levels(layout, limited):
    """The zero and span of luma, and of chroma."""
    unit = (layout.peak + 1) // 256
    return (
        ((16 * unit, 219 * unit), (128 * unit, 224 * unit))
        if limited
        else ((0, layout.peak), (128 * unit, layout.peak))
    )


@each_plane
def equalize(x, plane, channel, layout, limited):
    zero, span = levels(layout, limited)[0]
    return x if plane or channel == 3 else zero + span * np.searchsorted(np.sort(x, None), x, "right") / x.size


def keys(x):
    return np.where(x < 1, 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2)


KERNELS = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, keys),
    "lanczos": (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}


def resize_matrix(before, after, ratio, method):
    """Pillow's weights for centred chroma of an odd size, whose plane overhangs the picture as Pillow's box may not."""
    (support, kernel), stretch = KERNELS[method], max(ratio, 1)
    distances = np.abs(np.arange(before) + 0.5 - (np.arange(after)[:, None] + 0.5) * ratio) / stretch
    weights = np.where(distances < support, kernel(distances), 0)
    return weights / weights.sum(1, keepdims=True)


def scale(planes, pixels, width, height, method):
    ratios = np.divide(planes[0].shape[:2], (height, width))

    @each_plane
    def resize(x, plane, _, layout):
        shape = layout.shapes(width, height)[plane][:2]
        if np.array_equal(np.divide(x.shape, shape), ratios):
            return np.asarray(
                Image.fromarray(x.astype("float32")).resize(shape[::-1], Image.Resampling[method.upper()])
            )
        down, across = (resize_matrix(*axis, method) for axis in zip(x.shape, shape, ratios))
        return down @ x @ across.T

    return resize(planes, pixels)


@each_plane
def crop(x, plane, _, layout, width, height, left, top):
    (rows, columns, _), (down, across) = layout.shapes(width, height)[plane], layout.span_of(plane)
    return x[top // down :, left // across :][:rows, :columns]


def denoise(frames, pixels, strength, threshold):
    means = [plane.astype(float) for plane in frames[0]]
    for planes in frames:
        for mean, x in zip(means, planes):
            motion = ndimage.uniform_filter((mean - x) ** 2, (3, 3, 1), mode="nearest")
            mean[:] = x + strength * np.exp(-((motion / (threshold * LAYOUTS[pixels].peak / 255) ** 2) ** 2)) * (
                mean - x
            )
        yield [mean.copy() for mean in means]


def to_rgb_matrix(name):
    red, blue = SHARES[name]
    luma = np.array([red, 1 - red - blue, blue])
    return np.linalg.inv([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])


def convert(planes, source, target):
    """Each of the two is (pixels, whether the range is limited, matrix)."""
    ours, theirs = LAYOUTS[source[0]], LAYOUTS[target[0]]
    height, width = planes[0].shape[:2]
    components = [(i, plane[..., c].astype(float)) for i, plane in enumerate(planes) for c in range(plane.shape[2])]

    def at_pixels(plane, x):
        places = [
            (np.arange(size) + 0.5) / span - 0.5 if span > new else np.arange(size) // span
            for size, span, new in zip((height, width), ours.span_of(plane), theirs.span)
        ]
        return ndimage.map_coordinates(x, np.meshgrid(*places, indexing="ij"), order=1, mode="nearest")

    full = [at_pixels(*component) for component in components]
    if source[0][0] in "rb":
        rgb = np.dstack(full[:3])[..., :: -1 if source[0][0] == "b" else 1] / 255
    else:
        luma, chroma = levels(ours, source[1])
        values = [(x - zero) / span for x, (zero, span) in zip(full, (luma, chroma, chroma))]
        rgb = np.dstack(values + [0 * values[0]] * (3 - len(values))) @ to_rgb_matrix(source[2]).T

    if target[0][0] in "rb":
        alpha = [full[3] if len(full) == 4 else np.full((height, width), 255)][: len(target[0]) - 3]
        return [np.dstack([255 * rgb[..., :: -1 if target[0][0] == "b" else 1], *alpha])]
    yuv, (luma, chroma) = rgb @ np.linalg.inv(to_rgb_matrix(target[2])).T, levels(theirs, target[1])
    (down, across), result = theirs.span, [luma[0] + luma[1] * yuv[..., :1]]
    whole = np.pad(chroma[0] + chroma[1] * yuv[..., 1:], ((0, -height % down), (0, -width % across), (0, 0)), "edge")
    means = whole.reshape(-1, down, whole.shape[1] // across, across, 2).mean((1, 3))
    return result + (np.dsplit(means, len(theirs.channels) - 1) if theirs.channels[1:] else [])
