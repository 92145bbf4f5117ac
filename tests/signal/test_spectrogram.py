"""gsig_spectrogram() and the streaming operator against scipy.signal.spectrogram, on each backend."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import binding
import reference
from binding import DTYPES, Format, Op
from reference import noise

RATE = 44100
FUSED = (256, 512, 1024, 2048, 4096)  # a GPU has a kernel for these, another for 300, and takes 301 through cuFFT
EACH_PATH = pytest.mark.parametrize(
    ("dtype", "nperseg"),
    [("float32", 256), ("int16", 2048), ("float32", 300), ("float32", 301), ("float64", 256), ("complex64", 256)],
)


def assert_matches(actual, expected, input_dtype):
    assert actual.dtype == ("float64" if input_dtype in ("float64", "complex128") else "float32")
    assert reference.relative_rms(actual, expected) <= reference.tolerance(actual.dtype)


def check_one_shot(context, x, view=lambda array: array, **params):
    actual = binding.spectrogram(view(context.array(x)), RATE, **params).numpy()
    assert_matches(actual, reference.spectrogram(view(x), RATE, **params), x.dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("nperseg", [1, 2, 3, 16, 128, 255, *FUSED, 1000, 1009, 8192, 65537])
def test_sizes(context, nperseg, dtype):
    hop, windows = max(1, nperseg // 4), 37 if nperseg < 10000 else 3
    check_one_shot(context, noise((2, nperseg + windows * hop - 1), dtype), nperseg=nperseg, hop=hop)


def test_largest_size(context):
    nfft = 1 << 22
    check_one_shot(context, noise(nfft + 5, "float32"), nperseg=nfft, hop=5)


@pytest.mark.parametrize("nperseg", [*FUSED, 300, 301])
def test_more_windows_than_one_batch(context, nperseg):
    check_one_shot(context, noise(1_000_003, "float32"), nperseg=nperseg, hop=nperseg // 4)


@pytest.mark.parametrize("dtype", ["float32", "int16", "complex128"])
@pytest.mark.parametrize("nperseg", [*FUSED, 300, 301])
def test_hops(context, nperseg, dtype):
    for hop in (1, 3, 77, nperseg - 1, nperseg, nperseg + 1, 3 * nperseg + 2):
        check_one_shot(context, noise((3, nperseg + 18 * hop + 1), dtype), nperseg=nperseg, hop=hop)


@pytest.mark.parametrize("dtype", ["float32", "int32", "float64", "complex64"])
@pytest.mark.parametrize("detrend", ["none", "constant", "linear"])
@pytest.mark.parametrize(
    ("nperseg", "nfft"),
    [*zip(FUSED, FUSED), (3, 256), (400, 512), (1023, 1024), (1024, 4096), (300, 300), (256, 257), (100, 333)],
)
def test_padding_and_detrend(context, nperseg, nfft, detrend, dtype):
    x = noise((2, nperseg + 1000), dtype)
    ramp = np.linspace(1, 3, x.shape[1])
    x = (x // 8 + ramp * 2**28 if dtype == "int32" else x + ramp).astype(dtype)
    check_one_shot(context, x, nperseg=nperseg, hop=91, nfft=nfft, detrend=detrend)


@EACH_PATH
@pytest.mark.parametrize("odd", [0, 1])
@pytest.mark.parametrize("units", ["power", "db"])
@pytest.mark.parametrize("scaling", ["density", "spectrum", "fullscale"])
def test_scaling_and_units(context, scaling, units, odd, dtype, nperseg):
    x, params = noise(9000, dtype), {"nperseg": nperseg + odd, "hop": 100, "scaling": scaling}
    actual = binding.spectrogram(context.array(x), RATE, units=units, **params).numpy()
    power = (10 ** (actual.astype("float64") / 10)).astype(actual.dtype) if units == "db" else actual
    assert_matches(power, reference.spectrogram(x, RATE, **params), dtype)


@EACH_PATH
def test_silence_in_decibels_is_the_smallest_normal_number(context, dtype, nperseg):
    actual = binding.spectrogram(context.array(np.zeros(5000, dtype)), nperseg=nperseg, units="db").numpy()
    assert_allclose(actual, 10 * np.log10(np.finfo(actual.dtype).tiny), rtol=1e-6)


@pytest.mark.parametrize(("spec", "window"), [("boxcar", "boxcar"), ("flattop", "flattop"), ("ksr:9", ("kaiser", 9))])
@pytest.mark.parametrize("nperseg", [512, 600])
def test_windows(context, spec, window, nperseg):
    x = noise(5000, "float32")
    actual = binding.spectrogram(context.array(x), window=spec, nperseg=nperseg, hop=200).numpy()
    assert_matches(actual, reference.spectrogram(x, window=window, nperseg=nperseg, hop=200), "float32")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({}, {"nperseg": 1024, "hop": 256}),
        ({"nfft": 512}, {"nperseg": 512, "hop": 128}),
        ({"nperseg": 3}, {"nperseg": 3, "hop": 1}),
    ],
)
def test_defaults(context, given, meant):
    x = noise(3000, "float32")
    assert_matches(binding.spectrogram(context.array(x), **given).numpy(), reference.spectrogram(x, **meant), x.dtype)


@EACH_PATH
@pytest.mark.parametrize(
    ("others", "axis"), [((2,), 0), ((70,), 0), ((1,), -2), ((2, 3), 0), ((2, 3), 1), ((2, 1, 3), -1)]
)
def test_any_axis(context, others, axis, dtype, nperseg):
    shape = list(others)
    shape.insert(axis % (len(others) + 1), nperseg + 777)
    check_one_shot(context, noise(shape, dtype), nperseg=nperseg, hop=64, axis=axis)


VIEWS = {
    "unaligned": (lambda x: x[:, :, 1:], -1),
    "strided time": (lambda x: x[:, :, ::3], -1),
    "reversed time": (lambda x: x[:, :, ::-1], -1),
    "reversed channels": (lambda x: x[::-1, ::-1], -1),
    "channels that do not merge": (lambda x: x[::2, 1:, 5:-5], -1),
    "one channel": (lambda x: x[1:2, 2:3], -1),
    "transposed": (lambda x: x.transpose(), 0),
    "all at once": (lambda x: x[::-2, 1::2, -2::-2].transpose(1, 2, 0), 1),
}


@EACH_PATH
@pytest.mark.parametrize("name", VIEWS)
def test_views(context, name, dtype, nperseg):
    view, axis = VIEWS[name]
    check_one_shot(context, noise((3, 4, 4 * nperseg + 1), dtype), view, nperseg=nperseg, hop=100, axis=axis)


@EACH_PATH
def test_only_whole_windows_count(context, dtype, nperseg):
    bins = nperseg if dtype == "complex64" else nperseg // 2 + 1
    for length, windows in [(0, 0), (1, 0), (nperseg - 1, 0), (nperseg, 1), (nperseg + 9, 1), (nperseg + 10, 2)]:
        result = binding.spectrogram(context.array(noise((2, length), dtype)), nperseg=nperseg, hop=10)
        assert result.numpy().shape == (2, bins, windows)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("units", ["power", "db"])
@pytest.mark.parametrize(
    ("dtype", "nperseg", "nfft"),
    [
        *(("float32", n, n) for n in FUSED),
        ("float32", 200, 256),
        ("float64", 300, 300),
        ("float64", 301, 301),
        ("complex64", 200, 256),
    ],
)
def test_a_bad_sample_spoils_only_its_windows(context, dtype, nperseg, nfft, units, bad):
    x, hop, place = noise((3, 6 * nperseg), dtype), nperseg // 4, 3 * nperseg + 7
    params = {"nperseg": nperseg, "hop": hop, "nfft": nfft, "units": units}
    clean = binding.spectrogram(context.array(x), **params).numpy()
    x[1, place] = bad
    actual = binding.spectrogram(context.array(x), **params).numpy()

    starts = hop * np.arange(clean.shape[-1])
    spoilt = np.zeros(clean.shape, bool)
    spoilt[1, :, (starts <= place) & (place < starts + nperseg)] = True
    assert_array_equal(~np.isfinite(actual), spoilt)
    assert_array_equal(actual[~spoilt], clean[~spoilt])


@pytest.mark.parametrize("nperseg", [*FUSED, 300, 301])
def test_loud_neighbours_do_not_leak(context, nperseg):
    """Windows or channels that shared a transform would share its rounding."""
    levels = 1e6 ** (np.add.outer(np.arange(2), np.arange(8)) % 2)
    x = (noise((2, 8, nperseg), "float32") * levels[..., None]).astype("float32").reshape(2, -1)
    actual = binding.spectrogram(context.array(x), nperseg=nperseg, hop=nperseg).numpy()
    expected = reference.spectrogram(x, nperseg=nperseg, hop=nperseg)
    power = levels[:, None] ** 2
    assert reference.relative_rms(actual / power, expected / power) <= reference.tolerance("float32")


@pytest.mark.parametrize("layout", ["interleaved", "planar"])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("channels", "params"),
    [
        (1, {"nperseg": 256, "hop": 64}),
        (2, {"nperseg": 1024, "hop": 256}),
        (2, {"nperseg": 4096, "hop": 333}),
        (3, {"nperseg": 400, "hop": 161, "nfft": 512, "detrend": "linear", "scaling": "spectrum"}),
        (2, {"nperseg": 256, "hop": 701, "window": "hamming"}),
        (5, {"nperseg": 97, "hop": 30, "detrend": "constant"}),
    ],
    ids=str,
)
def test_streaming(context, channels, params, dtype, layout):
    x = noise((12000, channels), dtype)
    expected = reference.spectrogram(x, RATE, axis=0, **params).transpose(2, 1, 0)
    op = Op(context, "spectrogram", Format(dtype=dtype, layout=layout, channels=channels, rate=RATE), **params)
    assert op.output.rate == pytest.approx(RATE / params["hop"])
    for sizes in ([len(x)], [0, 1, 255, 1000, 7, 4097]):
        assert_matches(op.stream(x.T if layout == "planar" else x, sizes), expected, dtype)
        op.reset()


@pytest.mark.parametrize(
    ("params", "word"),
    [
        ({"nperseg": 0}, "nperseg"),
        ({"hop": 0}, "hop"),
        ({"nperseg": 512, "nfft": 256}, "nfft"),
        ({"nfft": (1 << 22) + 1}, "nfft"),
        ({"window": "hanm"}, "did you mean 'hann'"),
        ({"detrend": 3}, "detrend"),
        ({"axis": 1}, "axis"),
        ({"axis": -2}, "axis"),
        ({"rate": 0}, "rate"),
        ({"rate": np.nan}, "rate"),
    ],
    ids=str,
)
def test_refusals_name_the_cause(context, params, word):
    with pytest.raises(binding.Error, match=word):
        binding.spectrogram(context.array(noise(2000, "float32")), **params)
