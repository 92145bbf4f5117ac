"""sosfilt, lfilter and their zero-phase forms, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from binding import DTYPES, Error, call
from filter_binding import Filter, apply, filtfilt, format_of
from reference import assert_filtered, in_double, noise, relative_rms

LOWPASS = signal.butter(8, 0.1, output="sos")
RUMBLE = signal.butter(8, 20, "highpass", fs=48000, output="sos")
HARD = {
    "low-pass 0.1": LOWPASS,
    "high-pass 20 Hz": RUMBLE,
    "band-pass 0.5 to 40 Hz": signal.butter(4, [0.5, 40], "bandpass", fs=48000, output="sos"),
    "high-pass 0.1 Hz": signal.butter(8, 0.1, "highpass", fs=48000, output="sos"),
}
ODD_SECTIONS = {
    "first order": signal.butter(1, 0.001, output="sos"),
    "odd order": signal.cheby1(5, 1, 0.3, "highpass", output="sos"),
    "repeated real poles": [[1e-6, 0, 0, 1, -1.998, 0.998001]] * 2,
    "far real poles": [[1, -2, 1, 1, -1.49999, 0.499995]],
    "near Nyquist": signal.butter(6, 0.9995, output="sos"),
    "no poles": [[0.25, 0.5, 0.25, 1, 0, 0], [0, 0, 1, 1, 0, 0]],
    "integrator": [[1, 0, 0, 1, -1, 0]],
    "oscillator": [[1, 0, 0, 1, -2 * np.cos(0.1), 1]],
    "silence": [[0, 0, 0, 1, -0.5, 0]],
    "gain under float32's range": signal.butter(24, 0.002, output="sos"),
    "wide band-stop": signal.ellip(6, 0.5, 80, [0.001, 0.9], "bandstop", output="sos"),
    "40 notches": [np.r_[signal.iirnotch(50 * k, 30, 48000)] for k in range(1, 41)],
}
POLYNOMIALS = {
    "gain": ([2.0], [4.0]),
    "first order": ([1, -1], [1, -0.995]),
    "second order": signal.butter(2, 0.01),
    "sixth order": signal.butter(6, 0.3),
    "long numerator": (signal.firwin(201, 0.2), [2, -1]),
    "FIR": (signal.firwin(31, 0.2), [1]),
    "long FIR": (signal.firwin(301, 0.2), [1, 0, 0]),
    "all poles": ([1], signal.cheby1(5, 1, 0.4)[1]),
    "comb": signal.iircomb(50, 30, fs=5000),
    "cancelled pole": (np.poly([0.5, -0.3, 0.9]), np.poly([0.5, 0.2, -0.7])),
}
SHAPES = [((100003,), 0), ((3, 8193), 1), ((300, 50), 1), ((2, 700, 3), 1), ((1, 1), 1)]
SHAPES += [((40001, 2), 0), ((9001, 3), 0), ((5000, 12), 0), ((3001, 64), 0)]


def state_like(shape, dtype, seed=1):
    return noise(shape, np.result_type(dtype, np.float64), seed)


@pytest.mark.parametrize("name", HARD)
def test_hard_filters_relative_to_their_output(context, name):
    x = noise(1 << 22, "float32")
    y = apply("sosfilt", context.array(x), sos=HARD[name]).numpy()
    assert relative_rms(y, signal.sosfilt(HARD[name], in_double(x))) <= 1e-5


@pytest.mark.parametrize("name", HARD)
def test_hard_filters_in_small_blocks(context, name):
    x = noise((60000, 1), "float32") + 1
    y = Filter(context, "sosfilt", format_of(x, "interleaved"), sos=HARD[name]).stream(x, [1, 63, 32, 200, 7])
    assert relative_rms(y, signal.sosfilt(HARD[name], in_double(x), axis=0)) <= 1e-5


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ODD_SECTIONS)
def test_every_kind_of_section(context, name, dtype):
    x, sos = noise((2, 150001), dtype), ODD_SECTIONS[name]
    assert_filtered(apply("sosfilt", context.array(x), sos=sos).numpy(), signal.sosfilt(sos, in_double(x)), x)


@pytest.mark.parametrize("seed", range(40))
def test_random_designs_on_noise_with_an_offset_and_a_tone(context, seed):
    rng = np.random.default_rng(seed)
    band = rng.choice(["lowpass", "highpass", "bandpass", "bandstop"])
    edges = np.sort(10 ** rng.uniform(-3.5, -0.02, 2))
    family = rng.choice(["butter", "cheby1", "cheby2", "ellip", "bessel"])
    sos = signal.iirfilter(
        rng.integers(1, 11), edges if "band" in band else edges[1], 1, 70, band, False, family, "sos"
    )
    x = noise(100000, "float32", seed) + np.float32(3 + 5 * np.sin(np.pi * edges[1] * np.arange(100000)))
    assert_filtered(apply("sosfilt", context.array(x), sos=sos).numpy(), signal.sosfilt(sos, in_double(x)), x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sos", [LOWPASS, RUMBLE], ids=["damped", "slow"])
@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_sosfilt_with_state(context, shape, axis, sos, dtype):
    x = noise(shape, dtype)
    zi = state_like((len(sos), *shape[:axis], 2, *shape[axis + 1 :]), dtype) * 1e-4
    zf = np.full_like(zi, np.nan)
    y = apply("sosfilt", context.array(x), sos=sos, axis=axis, zi=zi, zf=zf).numpy()
    expected, expected_zf = signal.sosfilt(sos, in_double(x), axis, zi)
    assert_filtered(y, expected, x)

    # A state is right if the stream goes on rightly from it.
    silence = np.zeros((*shape[:axis], 2000, *shape[axis + 1 :]))
    rest = [signal.sosfilt(sos, silence, axis, state)[0] for state in (zf, expected_zf)]
    assert_filtered(rest[0].astype(y.dtype), rest[1], x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_most_sections_and_lanes_of_a_block(context, dtype):
    """This needs the most shared memory."""
    sos, x = np.tile(signal.butter(2, 0.45, output="sos"), (16, 1)), noise((3001, 64), dtype)
    assert_filtered(
        apply("sosfilt", context.array(x), sos=sos, axis=0).numpy(), signal.sosfilt(sos, in_double(x), 0), x
    )


@pytest.mark.parametrize("channels", [5, 3000])
def test_long_rows_at_every_alignment(context, channels):
    x = noise((channels, 6_000_000 // channels + 1), "float32")
    assert_filtered(apply("sosfilt", context.array(x), sos=LOWPASS).numpy(), signal.sosfilt(LOWPASS, in_double(x)), x)


def test_an_empty_input_keeps_the_state(context):
    zi = state_like((4, 3, 2), "float32")
    zf = np.zeros_like(zi)
    assert apply("sosfilt", context.empty((3, 0), "float32"), sos=LOWPASS, zi=zi, zf=zf).shape == (3, 0)
    np.testing.assert_allclose(zf, zi, atol=1e-15)
    assert apply("sosfilt", context.empty((0, 9), "float32"), sos=LOWPASS).shape == (0, 9)


@pytest.mark.parametrize("view", [np.s_[:, ::-1], np.s_[::-2, 5:], np.s_[:, ::3]])
def test_a_view_is_filtered_as_its_copy(context, view):
    x = noise((4, 9000), "float32")
    y = apply("sosfilt", context.array(x)[view], sos=LOWPASS).numpy()
    assert_filtered(y, signal.sosfilt(LOWPASS, in_double(x[view])), x)


@pytest.mark.parametrize("sos", [LOWPASS, HARD["high-pass 0.1 Hz"]], ids=["damped", "slow"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_nan_lasts_to_the_end_of_its_channel(context, sos, bad):
    x = noise((2, 300000), "float32")
    x[0, 70001] = bad
    y = Filter(context, "sosfilt", format_of(x, "planar"), sos=sos).stream(x, [250000])
    assert np.isfinite(y[0, :70001]).all()
    assert not np.isfinite(y[0, 70001:]).any()
    assert_filtered(y[1], signal.sosfilt(sos, in_double(x[1])), x)


def test_bits_repeat(context):
    x = context.array(noise(500000, "float32"))
    first, second = (apply("sosfilt", x, sos=HARD["high-pass 0.1 Hz"]).numpy() for _ in range(2))
    assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize("layout", ["interleaved", "planar"])
def test_a_stream_hands_its_state_to_another(context, layout):
    axis = int(layout == "planar")
    x = np.moveaxis(noise((3000, 3), "float64"), 0, axis)
    first, second = (Filter(context, "sosfilt", format_of(x, layout), sos=LOWPASS) for _ in range(2))
    head, tail = np.split(x, [1234], axis)
    first.stream(head, [500])
    state = np.zeros((4, 3, 2) if axis else (4, 2, 3))
    expected = signal.sosfilt(LOWPASS, head, axis, state)[1]
    call("iir_get_state", first, state.ctypes)
    np.testing.assert_allclose(state, expected, rtol=1e-9)
    call("iir_set_state", second, state.ctypes)
    assert_filtered(second.stream(tail, [700]), signal.sosfilt(LOWPASS, tail, axis, expected)[0], x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int16"])
@pytest.mark.parametrize("frames", [3, 5000])
@pytest.mark.parametrize("name", POLYNOMIALS)
def test_lfilter_with_state(context, name, frames, dtype):
    b, a = POLYNOMIALS[name]
    x = noise((2, frames, 3), dtype)
    zi = state_like((2, max(len(b), len(a)) - 1, 3), dtype)
    zf = np.full_like(zi, np.nan)
    y = apply("lfilter", context.array(x), b=b, a=a, axis=1, zi=zi, zf=zf).numpy()
    expected, expected_zf = signal.lfilter(b, a, in_double(x), 1, zi)
    assert_filtered(y, expected, x)
    assert_filtered(zf.astype(y.dtype), expected_zf, x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int16"])
@pytest.mark.parametrize("name", POLYNOMIALS)
def test_lfilter_from_rest(context, name, dtype):
    b, a = POLYNOMIALS[name]
    x = noise((5000, 3), dtype)
    assert_filtered(
        apply("lfilter", context.array(x), b=b, a=a, axis=0).numpy(), signal.lfilter(b, a, in_double(x), 0), x
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("b", "a"),
    [
        signal.butter(4, 0.02, "highpass"),
        signal.butter(5, 0.05),
        signal.butter(3, [0.1, 0.2], "bandstop"),
        signal.ellip(8, 0.5, 80, 0.3),
        signal.cheby2(4, 60, [0.2, 0.5], "bandpass"),
        ([0, 0, 1, 0.5], [1, -0.5, 0.2, 0.1]),
        ([1, 0.5, 0, 0], [3, -0.5, 0.2, 0.1, 0]),
        ([1, 2, 3, 4], np.poly([1, 0.5, 0.25])),
    ],
)
def test_lfilter_of_an_offset_and_a_tone(context, b, a, dtype):
    x = (noise(20_000, dtype) + 3 + 3 * np.sin(np.arange(20_000))).astype(dtype)
    assert_filtered(apply("lfilter", context.array(x), b=b, a=a).numpy(), signal.lfilter(b, a, in_double(x)), x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("b", "a"),
    [
        signal.butter(8, 0.3),
        signal.butter(11, 0.4, "highpass"),
        signal.ellip(7, 0.5, 60, 0.3),
        ([1], np.poly([0.5, -0.3, 0.8])),
        (np.poly([0.9, 0.5, 0.2, -0.7]), np.poly([0.9, 0.5 + 1e-9, 0.3, 0.4])),
    ],
    ids=["low-pass", "odd high-pass", "elliptic", "only poles", "cancelled poles"],
)
def test_lfilter_carries_its_state_between_calls(context, b, a, dtype):
    x, state = noise((2, 900), dtype) + 2, state_like((2, len(a) - 1), dtype) / 100
    expected = signal.lfilter(b, a, in_double(x), zi=state)[0]
    parts = [apply("lfilter", context.array(part), b=b, a=a, zi=state, zf=state).numpy() for part in np.split(x, 9, 1)]
    assert_filtered(np.hstack(parts), expected, x)


@pytest.mark.parametrize("design", [signal.butter(32, 0.1, output="sos"), signal.cheby1(32, 1, 0.3, output="sos")])
def test_a_high_order_in_single_precision(context, design):
    """In SciPy's order of sections, rounding errors grow 100 and 10^7 times. Neither may reach the output."""
    x = noise(9000, "float32")
    given, wide = context.array(x), in_double(x)
    assert relative_rms(apply("sosfilt", given, sos=design).numpy(), signal.sosfilt(design, wide)) < 1e-6
    assert relative_rms(filtfilt("sosfiltfilt", given, design).numpy(), signal.sosfiltfilt(design, wide)) < 2e-6


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_lfilter_streams(context, name):
    b, a = POLYNOMIALS[name]
    x = noise((4000, 2), "float32")
    y = Filter(context, "lfilter", format_of(x, "interleaved"), b=b, a=a).stream(x, [1, 0, 999, 17])
    assert_filtered(y, signal.lfilter(b, a, in_double(x), 0), x)


PADDINGS = [("odd", "odd", None), ("even", "even", 700), ("edge", "constant", 5), ("odd", None, 0)]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int16"])
@pytest.mark.parametrize(("ours", "theirs", "padlen"), PADDINGS)
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("sos", [LOWPASS, signal.butter(3, 0.002, "highpass", output="sos")], ids=["even", "odd"])
def test_sosfiltfilt(context, sos, axis, ours, theirs, padlen, dtype):
    x = np.ascontiguousarray(np.moveaxis(noise((20001, 2), dtype), 0, axis))
    y = filtfilt("sosfiltfilt", context.array(x), sos, axis=axis, padtype=ours, padlen=-1 if padlen is None else padlen)
    assert_filtered(y.numpy(), signal.sosfiltfilt(sos, in_double(x), axis, theirs, padlen), x)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("ours", "theirs", "padlen"), PADDINGS)
@pytest.mark.parametrize("name", list(POLYNOMIALS)[1:])
def test_filtfilt(context, name, ours, theirs, padlen, dtype):
    b, a = POLYNOMIALS[name]
    x = noise((3000, 2), dtype) + 2
    y = filtfilt("filtfilt", context.array(x), b, a, axis=0, padtype=ours, padlen=-1 if padlen is None else padlen)
    assert_filtered(y.numpy(), signal.filtfilt(b, a, in_double(x), 0, theirs, padlen), x)


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("sosfilt", {"sos": [[1, 0, 0, 0, 1, 0]]}, "a0 = 0"),
        ("sosfilt", {"sos": [[1, 0, 0, 1, -2.1, 1.1]]}, "unstable.*1.1"),
        ("sosfilt", {"sos": [[1, 0, 0, 1, 0, 1.01]]}, "unstable"),
        ("sosfilt", {"sos": [[1, np.nan, 0, 1, 0, 0]]}, "not finite"),
        ("sosfilt", {"sos": LOWPASS, "n_sections": 0}, "0 sections"),
        ("sosfilt", {"sos": LOWPASS, "axis": 1}, "no axis 1"),
        ("sosfilt", {}, "NULL"),
        ("lfilter", {"b": [1], "a": [0, 1]}, r"a\[0\] is 0"),
        ("lfilter", {"b": [1], "a": np.poly([0.5, 0.5, 1.2])}, "unstable.*1.2"),
        ("lfilter", {"b": [1, np.inf], "a": [1]}, r"b\[1\]"),
        ("lfilter", {"b": [1]}, "a is NULL"),
    ],
)
def test_bad_filters(context, name, fields, words):
    with pytest.raises(Error, match=words):
        apply(name, context.array(noise(10, "float32")), **fields)


def test_zero_phase_needs_more_frames_than_its_padding(context):
    x = context.array(noise(27, "float32"))
    with pytest.raises(Error, match=r"27 frames.*over 27"):
        filtfilt("sosfiltfilt", x, LOWPASS)
    with pytest.raises(Error, match=r"27 frames.*over 27"):
        filtfilt("filtfilt", x, *signal.butter(8, 0.3))
    with pytest.raises(Error, match="no steady state"):
        filtfilt("sosfiltfilt", x, ODD_SECTIONS["integrator"])


@pytest.mark.parametrize("poles", [[1, 1, 1], [1, 1, 1, 1], [-1, -1, -1, 0.5], [1, 1, 1, -1, -1, -1]])
def test_repeated_poles_on_the_unit_circle(context, poles):
    x, a = noise(300, "float64"), np.poly(poles)
    y = apply("lfilter", context.array(x), b=np.ones(1), a=a).numpy()
    assert_allclose(y, signal.lfilter([1], a, x), rtol=0, atol=1e-9 * np.abs(y).max())
