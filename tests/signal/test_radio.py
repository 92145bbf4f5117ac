"""Frequency shift, demodulation, de-emphasis and the channelizer, against their formulas."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from scipy.io import wavfile

import radio_binding as radio
from binding import BUILD, Block, Error, Format, Op, block
from filter_binding import Chain, format_of
from reference import assert_filtered, in_double, noise, relative_rms, tolerance
from transform_binding import check

COMPLEX = ("complex64", "complex128")
TYPES = ("float32", "float64", *COMPLEX, "int16", "int32")
LAYOUTS = ("planar", "interleaved")


def streamed(op, x, seed=0, longest=3000):
    """(channels, frames) in and out, whatever the operator's layout, over random cuts."""
    sizes = [0, 1, 2, *np.random.default_rng(seed).integers(longest, size=9).tolist(), 1]
    return op.stream(x, sizes) if op.input.layout else op.stream(x.T, sizes).T


def stream_format(x, layout, rate=1):
    return format_of(x if layout == "planar" else x.T, layout, rate)


def assert_close(actual, expected):
    assert relative_rms(actual, expected) <= tolerance(actual.dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("freq", [1234.5, -24000, 1e9 + 0.1])
def test_freq_shift(context, dtype, freq):
    x = noise((3, 2500), dtype)
    expected = radio.shift_formula(in_double(x), freq, 48000)
    check(radio.freq_shift(context.array(x), freq, 48000), expected, x)
    check(radio.freq_shift(context.array(x.T), freq, 48000, axis=0), expected.T, x)


def test_the_phase_of_a_long_stream_is_exact(context):
    """A phase of n * freq / rate in double precision is 1e-9 out by the end."""
    x, blocks = np.ones((1, 1 << 18), "complex128"), 128
    op = Op(context, "shift", format_of(x, "planar", 2.4e6), freq=-1e6 - 0.1)
    source, target = context.array(x), op.empty_output(x.size)
    for _ in range(blocks):
        op.process(block(source, op.input), block(target, op.output))
    expected = radio.shift_formula(x[:, :100], 1e6 + 0.1, 2.4e6, blocks * x.size - 100)
    assert_allclose(target[:, -100:].numpy(), expected, atol=1e-12, rtol=0)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_demodulation(context, dtype):
    x = noise((2, 2100, 6), dtype)
    view, wide = context.array(x)[:, ::-1, ::2], in_double(x)[:, ::-1, ::2]
    radians = radio.fm_formula(wide.swapaxes(1, 2)).swapaxes(1, 2)
    check(radio.fm_demod(view, axis=1), radians, x)
    check(radio.fm_demod(view, 240e3, deviation=75e3, axis=1), radians * 240 / 75 / (2 * np.pi), x)
    check(radio.am_demod(view, axis=1), abs(wide), x)


@pytest.mark.parametrize(("dtype", "exponent"), [("complex64", 35), ("complex128", 300)])
def test_demodulation_at_any_level(context, dtype, exponent):
    x = (noise(999, "complex128") * np.logspace(-exponent, exponent, 999)).astype(dtype)
    x[[100, 500, 501]] = 0
    check(radio.fm_demod(context.array(x)), radio.fm_formula(in_double(x)), x)
    assert_allclose(radio.am_demod(context.array(x)).numpy(), abs(in_double(x)), rtol=tolerance(dtype))


def test_a_small_deviation_keeps_its_precision(context):
    x = np.exp(1j * (0.8 + 1e-5 * np.arange(2000))).astype("complex64")
    check(radio.fm_demod(context.array(x)), radio.fm_formula(in_double(x)), x)


def test_nan_stays_local(context):
    x = noise(4000, "complex64")
    x[1000] = np.nan
    on_device = context.array(x)
    assert_array_equal(np.flatnonzero(np.isnan(radio.fm_demod(on_device).numpy())), [999, 1000])
    assert_array_equal(np.flatnonzero(np.isnan(radio.am_demod(on_device).numpy())), [1000])
    spoilt = np.flatnonzero(np.isnan(radio.channelize_poly(on_device, np.ones(24), 8).numpy()).any(0))
    assert {125, 126, 127} <= set(spoilt) <= set(range(125, 136))


@pytest.mark.parametrize("dtype", TYPES)
def test_deemphasis(context, dtype):
    x = noise((3000, 2), dtype)
    y = radio.deemphasis(context.array(x), 48000, microseconds=50, axis=0).numpy()
    assert_filtered(y, signal.lfilter(*radio.deemphasis_filter(48000, 50), in_double(x), axis=0), x)


@pytest.mark.parametrize(("rate", "decibels"), [(44100, 0.4), (48000, 0.25), (240000, 0.01)])
@pytest.mark.parametrize("microseconds", [50, 75])
def test_deemphasis_follows_the_analogue_filter(rate, decibels, microseconds):
    hz = np.linspace(0, 15000, 61)
    gain, _ = Chain(None, f"deemphasis={microseconds}", Format(rate=rate)).response(hz)
    assert abs(20 * np.log10(abs(gain * (1 + 2j * np.pi * hz * microseconds * 1e-6)))).max() < decibels


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", COMPLEX)
def test_streams(context, dtype, layout):
    x = noise((3, 9000), dtype)
    wide = in_double(x)
    for text, expected in {
        "shift=-7k": radio.shift_formula(wide, 7000, 48000),
        "fm_demod": np.pad(radio.fm_formula(wide), ((0, 0), (1, 0))),
        "am_demod,deemphasis": signal.lfilter(*radio.deemphasis_filter(48000), abs(wide)),
        "channelize=4:2,am_demod": abs(radio.channels_formula(wide, radio.default_taps(4), 4, 2)).reshape(12, -1),
    }.items():
        op = Chain(context, text, stream_format(x, layout, 48000))
        for seed in range(2):
            assert_close(streamed(op, x, seed), expected)
            op.reset()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("channels", "decimate", "n_taps"),
    [
        *((1 << bits, 1 << bits, 8 << bits) for bits in range(10)),
        *((channels, decimate, 300) for channels, decimate in ((2, 1), (16, 8), (32, 1), (64, 32), (256, 32))),
        (64, 48, 512),
        (10, 10, 95),
        (7, 3, 4),
        (4, 4, 4001),
        (2, 2, 5000),
    ],
)
def test_channelizer(context, layout, channels, decimate, n_taps):
    x, taps = noise((2, 13001), "complex64"), noise(n_taps, "float64", 1)
    only = np.unique(np.arange(16) * 37 % channels)
    expected = radio.channels_formula(in_double(x), taps, channels, decimate, only)
    op = radio.Channelizer(context, stream_format(x, layout), taps, channels, decimate=decimate)
    assert op.output.rate == 1 / decimate
    for longest in (200 * decimate, 1 << 15):
        assert_close(streamed(op, x, longest=longest).reshape(2, channels, -1)[:, only], expected)
        op.reset()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("taps_type", ["float64", "complex128"])
def test_channelize_poly(context, dtype, taps_type):
    x, taps = noise((2, 3, 5003), dtype), noise(150, taps_type, 1)
    expected = radio.channels_formula(in_double(x), taps, 16)
    check(radio.channelize_poly(context.array(x), taps, 16), expected, x)
    check(radio.channelize_poly(context.array(x.swapaxes(1, 2)), taps, 16, axis=1), np.moveaxis(expected, 1, 3), x)


def test_a_million_taps(context):
    x, taps = noise(1 << 20, "complex64"), noise(1 << 20, "float64", 1)
    y = radio.channelize_poly(context.array(x), taps, 4096).numpy()
    assert_close(y[[1001]], radio.channels_formula(in_double(x), taps, 4096, only=[1001]))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_channelize_poly_past_one_slice(context, dtype):
    x, taps = noise(300001, dtype), noise(100, "float64", 1)
    y = radio.channelize_poly(context.array(x), taps, 30, decimate=4)[7:8]
    check(y, radio.channels_formula(in_double(x), taps, 30, 4, only=[7]), x)


def test_a_tone_comes_out_of_its_own_channel(context):
    x = np.exp(2j * np.pi * (-3 / 16 + 0.01) * np.arange(4096)).astype("complex64")
    y = radio.channelize_poly(context.array(x), None, 16, decimate=8).numpy()[:, 32:]
    assert_allclose(abs(y[13]), 1, atol=1e-3)
    assert_allclose(radio.fm_formula(y[13]), 2 * np.pi * 0.01 * 8, atol=1e-5)
    assert abs(np.delete(y, 13, 0)).max() < 1e-4


def test_blocks_aligned_only_for_one_part(context):
    x = noise(20001, "float32")
    source, iq = context.array(x), in_double(x[1:].view("complex64"))
    for text, expected in {
        "shift=0.1": radio.shift_formula(iq, -0.1, 1),
        "channelize=8": radio.channels_formula(iq, radio.default_taps(8), 8).T.ravel(),
        "channelize=5": radio.channels_formula(iq, radio.default_taps(5), 5).T.ravel(),
    }.items():
        op, target = Chain(context, text, Format(dtype="complex64")), context.empty(x.shape, x.dtype)
        op.process(
            Block(data=source.data + 4, frames=len(iq)),
            Block(data=target.data + 4, capacity=len(iq) // op.output.channels),
        )
        assert_close(target.numpy()[1:].view("complex64"), expected)


@pytest.mark.parametrize("shape", [(0,), (1,), (2, 0), (0, 9), (2, 1)])
def test_empty_and_one_sample(context, shape):
    x = context.array(np.full(shape, 3 + 4j, "complex64"))
    *others, n = shape
    assert_array_equal(radio.freq_shift(x, 1, 10).numpy(), x.numpy())
    assert_array_equal(radio.am_demod(x).numpy(), np.full(shape, 5))
    assert radio.fm_demod(x).shape == (*others, max(n - 1, 0))
    assert radio.deemphasis(x, 48000).shape == shape
    assert radio.channelize_poly(x, None, 4).shape == (*others, 4, n // 4)
    assert_array_equal(radio.channelize_poly(x, [2], 1).numpy(), 2 * x.numpy()[..., None, :])


def test_bad_arguments_are_named(context):
    x, real = context.array(np.ones((4, 9), "complex64")), context.array(np.ones(9))
    faults = {
        "freq is nan": lambda: radio.freq_shift(x, np.nan, 1),
        "rate must be above 0": lambda: radio.freq_shift(x, 1, 0),
        "no axis 2": lambda: radio.freq_shift(x, 1, 1, axis=2),
        "fm_demod: takes complex": lambda: radio.fm_demod(real),
        "am_demod: takes complex": lambda: radio.am_demod(real),
        "deviation is 0": lambda: radio.fm_demod(x, deviation=0),
        "deviation": lambda: radio.fm_demod(x, deviation=-5),
        "microseconds": lambda: radio.deemphasis(x, 48000, microseconds=0),
        "rate": lambda: radio.deemphasis(x, -1),
        "channels": lambda: radio.channelize_poly(x, None, 0),
        "decimate is 5": lambda: radio.channelize_poly(x, None, 4, decimate=5),
        "n_taps is 0": lambda: radio.channelize_poly(x, [], 4),
        "taps is NULL": lambda: radio.channelize_poly(x, None, 4, n_taps=3),
        "taps": lambda: radio.channelize_poly(x, [1, np.inf], 4),
        "taps_per_channel makes": lambda: radio.channelize_poly(x, None, 4, taps_per_channel=1 << 28),
        "nope": lambda: radio.channelize_poly(x, None, 4, window="nope"),
        "4194304 channels": lambda: radio.channelize_poly(x, None, 1 << 20),
        "no axis -3": lambda: radio.channelize_poly(x, None, 4, axis=-3),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()


def station(t, offset, tones):
    """A carrier whose frequency swings by a fraction of 75 kHz for each tone, given as {Hz: fraction}."""
    swing = sum(75e3 * part / hz * np.sin(2 * np.pi * hz * t) for hz, part in tones.items())
    return np.exp(1j * (2 * np.pi * offset * t + swing))


def test_the_sample_receives_one_of_two_stations(device, tmp_path):
    t, tones = np.arange(480000) / 2.4e6, {440: 0.5, 5000: 0.3}
    iq = 0.2 * station(t, -300e3, tones | {19000: 0.1}) + 0.6 * station(t, 100e3, {1000: 1})
    np.rint(iq.view(float) * 128 + 128).astype("uint8").tofile(tmp_path / "in.cu8")
    command = [BUILD / "bin" / "sample_fm_receiver", "in.cu8", "2.4M", "-300k", "out.wav", device]
    subprocess.run(command, cwd=tmp_path, check=True)

    rate, sound = wavfile.read(tmp_path / "out.wav")
    assert (rate, sound.shape) == (32000, (6400,))
    amplitudes = abs(np.fft.rfft(in_double(sound[1600:4800]))) / 1600  # each 10 Hz
    for hz, part in tones.items():
        assert amplitudes[hz // 10] == pytest.approx(part / abs(1 + 2j * np.pi * hz * 75e-6), rel=0.005)
    assert np.delete(amplitudes, [hz // 10 for hz in tones]).max() < 3e-4
