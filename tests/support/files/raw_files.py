"""Samples with no header, and NumPy's reading of them."""

import io

import numpy as np
from numpy.testing import assert_array_equal

BYTES = np.random.default_rng(1).bytes(96 * 2001)


def values(content, form, channels=1):
    """What the bytes stand for, as (frames, channels)."""
    name = form.removeprefix("c").removesuffix("be")
    order, bits = ">" if form.endswith("be") else "<", int(name[1:])
    if name[0] == "f":
        with np.errstate(invalid="ignore"):
            x = np.frombuffer(content, f"{order}f{bits // 8}").astype(float)
    else:
        digits = np.frombuffer(content, "u1").reshape(-1, bits // 8)[:, :: -1 if order == ">" else 1]
        x = digits @ 256.0 ** np.arange(bits // 8) / 2 ** (bits - 1)
        x = x - 1 if name[0] == "u" else np.where(x >= 1, x - 2, x)
    return (x.view(complex) if form[0] == "c" else x).reshape(-1, channels)


def as_npy(gpusig, *args, **options):
    return np.load(io.BytesIO(gpusig("filter", "copy", *args, "--type", "npy", "-o", "-", **options).stdout))


def assert_same(got, expected):
    with np.errstate(invalid="ignore"):
        assert_array_equal(got.astype(expected.dtype).view(float), expected.view(float))
