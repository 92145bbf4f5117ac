"""Transforms at the sizes that a GPU makes in tiles, one size for each method, against SciPy."""

from ctypes import byref

import numpy as np
import pytest
from scipy import signal

from array_binding import Fft2Params, FftParams, make
from filter_binding import apply
from reference import in_double, noise
from smoothing_binding import smooth
from spectral_binding import estimate, scipy_estimate
from transform_binding import check

SIZES = {
    "one prime radix": 17,
    "radices 11 and 13": 2 * 11 * 13,
    "two prime radices": 2 * 19 * 29,
    "odd chirp": 1009,
    "folded chirp": 2 * 1009,
    "two stages": 40000,
    "two odd stages": 3**10,
    "two stages with a prime radix": 37 * 1024,
    "chirp in two stages": 20011,
    "folded chirp in two stages": 2 * 20011,
}
each_size = pytest.mark.parametrize("size", SIZES.values(), ids=SIZES)
each_type = pytest.mark.parametrize(("dtype", "axis"), [("float32", 1), ("int16", 0), ("complex64", 0), ("float64", 1)])


def signals(length, dtype, axis):
    count = 2 if length > 10_000 else 9
    return noise((count, length) if axis else (length, count), dtype)


@each_size
@each_type
def test_short_time_spectra(context, size, dtype, axis):
    x = signals(2 * size, dtype, axis)
    for name, fields in (
        ("spectrogram", {"nperseg": size, "detrend": "constant"}),
        ("spectrogram", {"nperseg": size - 1, "mode": "magnitude"}),
        ("stft", {"nperseg": size - 2, "detrend": "linear", "boundary": "none"}),
    ):
        fields |= {"nfft": size, "hop": size - 5, "axis": axis}
        check(estimate(name, context.array(x), **fields), scipy_estimate(name, x, **fields)[-1], x)


@each_size
@each_type
def test_hilbert_and_resample(context, size, dtype, axis):
    x = signals(size, dtype, axis)
    if x.dtype.kind != "c":
        check(smooth("hilbert", context.array(x), axis=axis), signal.hilbert(in_double(x), axis=axis), x)
    for old, new in ((size, size // 2 + 3), (size // 2 + 3, size)):
        part = x.take(range(old), axis)
        actual = apply("resample", context.array(part), num=new, axis=axis)
        check(actual, signal.resample(in_double(part), new, axis=axis), x)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("onesided", [True, False])
@pytest.mark.parametrize(("size", "hop", "count"), [(16, 4, 700), (63, 31, 90), (1000, 250, 30), (1009, 500, 5)])
def test_istft_of_several_tiles(context, size, hop, count, onesided, dtype):
    spectra = noise((3, count, size // 2 + 1 if onesided else size), dtype)
    fields = {"nperseg": size, "hop": hop, "onesided": onesided}
    expected = scipy_estimate("istft", spectra.swapaxes(1, 2), **fields)[-1]
    check(estimate("istft", context.array(spectra), time_axis=1, freq_axis=2, **fields), expected, spectra)
    check(estimate("istft", context.array(spectra.swapaxes(1, 2).copy()), **fields), expected, spectra)


@pytest.mark.parametrize(("height", "width"), [(64, 48), (33, 131), (5000, 6)])
@pytest.mark.parametrize("axes", [(1, 2), (0, 1)])
def test_rfft2(context, height, width, axes):
    x = noise((5, height, width) if axes[0] else (height, width, 5), "float32")
    check(make("rfft2", context.array(x), byref(Fft2Params(axes=axes))), np.fft.rfft2(in_double(x), axes=axes), x)


def test_a_chirp_in_three_stages(context):
    x = noise(2_200_013 if context.device == "gpu" else 1009, "complex128")
    check(make("fft", context.array(x), byref(FftParams())), np.fft.fft(x), x)


@pytest.mark.parametrize("size", [17, 1009, 20011])
def test_a_nan_stays_in_its_window(context, size):
    x = noise(4 * size, "float32")
    x[size + 3] = np.nan
    power = estimate("spectrogram", context.array(x), nperseg=size, hop=size, detrend="constant").numpy()
    assert np.isnan(power).any(0).tolist() == [False, True, False, False]


@pytest.mark.parametrize("size", [34, 1009, 20011])
def test_a_spectrum_does_not_depend_on_its_batch(context, size):
    x, fields = noise((4 * size, 5), "float32"), {"nperseg": size, "hop": size, "detrend": "constant", "axis": 0}
    together = estimate("spectrogram", context.array(x), **fields).numpy()
    alone = estimate("spectrogram", context.array(x[2 * size :, 3].copy()), **fields).numpy()
    assert np.array_equal(together[:, 3, 2:], alone)
