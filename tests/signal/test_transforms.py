"""czt, zoom_fft, cepstra, minimum phase and wavelets, against SciPy or their formulas."""

import inspect
from ctypes import c_double, c_int64

import numpy as np
import pytest
from scipy import signal

import transform_binding as ours
from binding import AUTO, Error, call
from reference import in_double, noise, relative_rms
from transform_binding import check, cwt, transform

DTYPES = ("float32", "float64", "complex64", "complex128", "int16")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "axis"), [((1,), 0), ((1009,), -1), ((40, 3), 0), ((2, 300, 2), 1)])
def test_czt_and_zoom(context, dtype, shape, axis):
    x = noise(shape, dtype)
    on_device, wide = context.array(x), in_double(x)
    check(transform("czt", on_device, axis=axis), np.fft.fft(wide, axis=axis), x)
    w, a = 1.000001 * np.exp(-0.01j), 1.001 * np.exp(0.5j)
    check(
        transform("czt", on_device, m=77, w=(w.real, w.imag), a=(a.real, a.imag), axis=axis),
        signal.czt(wide, 77, w, a, axis=axis),
        x,
    )
    for m, endpoint in ((2000, True), (1, False), (None, False)):
        zoomed = transform(
            "zoom_fft", on_device, low=-20, high=130, m=m or AUTO, rate=1000, endpoint=endpoint, axis=axis
        )
        check(zoomed, signal.zoom_fft(wide, (-20, 130), m, fs=1000, endpoint=endpoint, axis=axis), x)


def echoing(length, dtype):
    """Rows with a strong first arrival, so that no bin is near zero; the later ones are delayed."""
    x = 0.3 * noise((3, length), "float64") * 0.5 ** np.arange(length)
    x[:, 0] = 2
    return np.array([np.roll(row, i * length // 20) for i, row in enumerate(x)], dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("length", "n"), [(1, None), (2, None), (64, None), (101, None), (50, 128)])
def test_cepstra(context, dtype, length, n):
    x = echoing(length, dtype)
    columns, wide, fields = context.array(x.T), in_double(x), {"n": n or AUTO, "axis": 0}
    check(transform("real_cepstrum", columns, **fields), ours.real_cepstrum_formula(wide, n).T, x)
    check(transform("minimum_phase_sequence", columns, **fields), ours.minimum_sequence_formula(wide, n).T, x)
    cepstrum, delay = transform("complex_cepstrum", columns, **fields)
    check(cepstrum, ours.complex_cepstrum_formula(wide, n)[0].T, x)
    assert delay.numpy().tolist() == [-(i * length // 20) for i in range(3)]
    check(
        transform("inverse_complex_cepstrum", cepstrum, delay, axis=0),
        np.pad(wide, [(0, 0), (0, (n or length) - length)]).T,
        x,
    )


def test_minimum_phase_reflects_zeros_inward(context):
    zeros = np.array([0.5, 0.6j, -0.6j, -0.3])
    linear, least = np.poly(np.r_[zeros, 1 / zeros]).real, np.poly(zeros).real
    gain = 1 / abs(zeros).prod()
    # The floor under the magnitude is 1e-7 of its least value.
    assert relative_rms(transform("minimum_phase", context.array(linear)).numpy(), least * gain**0.5) < 1e-7
    assert (
        relative_rms(
            transform("minimum_phase", context.array(linear), half=False).numpy(), np.convolve(least, least) * gain
        )
        < 1e-7
    )


@pytest.mark.parametrize("method", ["homomorphic", "hilbert"])
def test_minimum_phase_is_scipys(context, method):
    if "half" not in inspect.signature(signal.minimum_phase).parameters and method == "homomorphic":
        pytest.skip("SciPy before 1.14 cut the cepstrum short")
    taps = np.array([signal.remez(51, [0, edge, edge + 0.05, 0.5], [1, 0]) for edge in (0.1, 0.3)])
    if method == "hilbert":
        taps = ours.lowest_at_nyquist(taps)
    expected = np.array([signal.minimum_phase(row, method) for row in taps])
    actual = transform("minimum_phase", context.array(taps), hilbert=method == "hilbert").numpy()
    assert relative_rms(actual, expected) < 1e-7  # the stopband's weakest bins are 1e-9 of the passband


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["ricker", "morlet2"])
def test_cwt(context, dtype, name):
    widths = [0.55, 1, 3.3, 20, 500]
    for length in (1, 700):
        x = noise((length, 2), dtype)
        expected = np.stack([ours.cwt_formula(column, widths, name, 6) for column in in_double(x).T], -1)
        check(cwt(context.array(x), widths, wavelet=name, omega=6, axis=0), expected, x)
    assert cwt(context.array(x[:0]), widths, wavelet=name, axis=0).shape == (5, 0, 2)
    if hasattr(signal, "cwt"):
        options = {"w": 6} if name == "morlet2" else {}
        real = in_double(x)[:, 0].real
        np.testing.assert_allclose(
            ours.cwt_formula(real, widths, name, 6),
            signal.cwt(real, getattr(signal, name), widths, **options),
            atol=1e-12,
        )


def test_wavelets():
    ricker, morlet = np.empty(100), np.empty(100, complex)
    call("ricker", c_int64(100), c_double(4), ricker.ctypes)
    call("morlet2", c_int64(100), c_double(4), c_double(5), morlet.ctypes)
    for name, values in (("ricker", ricker), ("morlet2", morlet)):
        assert relative_rms(values, ours.wavelet_formula(name, 100, 4)) < 1e-14
        assert np.linalg.norm(values) == pytest.approx(1)


@pytest.mark.parametrize("radius", [0.99, 1.01])
def test_a_spiral_that_would_lose_every_digit_is_refused(context, radius):
    x, w = noise(200, "float64"), radius * np.exp(-0.01j)

    def along_spiral(n):
        return transform("czt", context.array(x[:n]), w=(w.real, w.imag))

    assert relative_rms(along_spiral(30).numpy(), w ** np.outer(range(30), range(30)) @ x[:30]) < 1e-12
    with pytest.raises(Error, match=r"would lose 8\d\.\d digits"):
        along_spiral(200)


def test_bad_arguments_are_named(context):
    x = context.array(np.ones((2, 8)))
    faults = {
        "x has 0 samples": lambda: transform("czt", x[:, :0]),
        "m is 0": lambda: transform("zoom_fft", x, m=0),
        "a not 0": lambda: transform("czt", x, a=(0, 0)),
        r"rate \(0\)": lambda: transform("zoom_fft", x, rate=0),
        "length of x, is 0": lambda: transform("real_cepstrum", x[:, :0]),
        "takes real numbers": lambda: transform("complex_cepstrum", context.array(np.ones(4, complex))),
        r"delay must be integers of shape \(2\)": lambda: transform("inverse_complex_cepstrum", x, x),
        "taps has 2": lambda: transform("minimum_phase", x[:, :2]),
        "needs half": lambda: transform("minimum_phase", x, hilbert=True, half=False),
        r"width \(-1\)": lambda: cwt(x, [2, -1]),
        "not int64": lambda: cwt(context.array(np.ones(4, "int64")), [1]),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
