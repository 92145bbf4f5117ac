"""gsig_get_window() against scipy.signal.windows."""

import itertools
from ctypes import c_int64

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import windows

import binding
from binding import get_window

pytestmark = pytest.mark.filterwarnings("ignore:This window is not suitable")

PLAIN = [
    *("barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine", "exponential", "flattop"),
    *("hamming", "hann", "lanczos", "nuttall", "parzen", "taylor", "triang", "tukey"),
]

# A spec, with the arguments that follow the length in SciPy's function.
CASES = {
    **dict.fromkeys(PLAIN, ()),
    "chebwin(30)": (30,),
    "chebwin(-100)": (-100,),
    "chebwin(200)": (200,),
    "dpss(0.9)": (0.9,),
    "dpss(4)": (4,),
    "dpss(30)": (30,),
    "exponential(none, 40)": (None, 40),
    "exponential(2.5, 40)": (2.5, 40),
    "gaussian(7.5)": (7.5,),
    "general_cosine(1, 1.9, 1.3, 0.4, 0.03, -0.01)": ([1, 1.9, 1.3, 0.4, 0.03, -0.01],),
    "general_gaussian(1.5, 7)": (1.5, 7),
    "general_hamming(0.75)": (0.75,),
    "kaiser(0)": (0,),
    "kaiser(8.6)": (8.6,),
    "kaiser(700)": (700,),
    "kaiser_bessel_derived(12)": (12,),
    "taylor(1)": (1,),
    "taylor(20, 100, 0)": (20, 100, False),
    "tukey(0)": (0,),
    "tukey(0.25)": (0.25,),
    "tukey(2)": (2,),
}


def name_of(spec):
    return spec.partition("(")[0]


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("spec", CASES)
def test_equals_scipy(spec, symmetric):
    for n in (1, 2, 3, 4, 5, 6, 7, 8, 63, 64, 1001, 1024):
        try:
            expected = getattr(windows, name_of(spec))(n, *CASES[spec], sym=symmetric)
        except ValueError:
            if n > 1:  # SciPy checks little for one point
                with pytest.raises(binding.Error):
                    get_window(spec, n, symmetric)
            continue
        # SciPy's own rounding in these two grows with the square of the length.
        error = 1e-10 if name_of(spec) in {"chebwin", "dpss"} else 1e-12
        assert_allclose(get_window(spec, n, symmetric), expected, rtol=0, atol=error, err_msg=f"n = {n}")


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_name_overrides_the_symmetry(symmetric):
    assert_allclose(get_window("hann_periodic", 9, symmetric), windows.hann(9, sym=False), rtol=0, atol=1e-15)
    assert_allclose(get_window("Kaiser_Symmetric (5)", 9, symmetric), windows.kaiser(9, 5), rtol=0, atol=1e-15)


def test_every_listed_window_is_compared():
    usages = itertools.takewhile(bool, (binding.call("window_usage", i) for i in itertools.count()))
    assert {name_of(usage.decode()) for usage in usages} == set(map(name_of, CASES))
    assert binding.call("window_usage", -1) is None


@pytest.mark.parametrize("spec", ["hann", "kaiser(8.6)", "taylor"])
def test_largest_size(spec):
    n = 1 << 22
    expected = getattr(windows, name_of(spec))(n, *CASES[spec], sym=False)
    assert np.abs(get_window(spec, n) - expected).max() < 1e-12


def test_long_chebwin_has_level_sidelobes():
    spectrum = np.abs(np.fft.rfft(get_window("chebwin(150)", 1 << 16, symmetric=True), 1 << 20))
    for part in np.array_split(spectrum[200:], 4):
        assert 20 * np.log10(part.max() / spectrum[0]) == pytest.approx(-150, abs=0.1)


def test_long_dpss_is_the_short_one_sampled_finely():
    """Both sample one prolate function, the short one with an error near 1 / n^2."""
    n, factor = 4001, 251
    long = get_window("dpss(3)", n * factor, symmetric=True)
    assert_allclose(long[factor // 2 :: factor], windows.dpss(n, 3), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("spec", "aliases"),
    [
        ("barthann", ["brthan", "bth"]),
        ("bartlett", ["bart", "brt"]),
        ("blackman", ["black", "blk"]),
        ("blackmanharris", ["blackharr", "bkh"]),
        ("bohman", ["bman", "bmn"]),
        ("boxcar", ["box", "ones", "rect", "rectangular"]),
        ("chebwin(80)", ["cheb(80)"]),
        ("cosine", ["halfcosine"]),
        ("exponential", ["poisson", "exponential(None)"]),
        ("flattop", ["flat", "flt"]),
        ("gaussian(3)", ["gauss(3)", "gss(3)"]),
        ("general_gaussian(2,3)", ["general gaussian(2,3)", "general-gauss:2:3", "ggs(2,3)"]),
        ("hamming", ["hamm", "ham", "general_hamming(0.54)"]),
        ("hann", ["han", "HANN", " Hann ", "hann()", "general cosine:0.5:0.5"]),
        ("kaiser(5)", ["ksr(5)", "kaiser:5", "Kaiser ( 0.5e1 ) "]),
        ("kaiser_bessel_derived(5)", ["kbd(5)", "kaiser bessel derived(5)"]),
        ("lanczos", ["sinc"]),
        ("nuttall", ["nutl", "nut"]),
        ("parzen", ["parz", "par"]),
        ("taylor", ["taylorwin", "taylor(none, 30)"]),
        ("triang", ["triangle", "tri"]),
        ("tukey", ["tuk", "tukey(0.5)"]),
    ],
)
def test_spellings(spec, aliases):
    for alias in aliases:
        assert_allclose(get_window(alias, 16, True), get_window(spec, 16, True), rtol=0, atol=1e-15, err_msg=alias)


@pytest.mark.parametrize(
    ("spec", "n", "message"),
    [
        ("hanm", 8, "unknown window 'hanm'; did you mean 'hann'?"),
        ("blackman-harris", 8, "did you mean 'blackmanharris'?"),
        ("keiser(5)", 8, "did you mean 'kaiser'?"),
        ("_periodic", 8, "unknown window '_periodic'"),
        ("", 8, "unknown window ''"),
        ("x" * 500, 8, "unknown window"),
        ("hann", -1, "cannot have -1 values"),
        ("hann(2)", 8, "hann takes no parameters"),
        ("kaiser", 8, "write it as kaiser(beta)"),
        ("kaiser()", 8, "write it as kaiser(beta)"),
        ("kaiser(5", 8, "write it as kaiser(beta)"),
        ("kaiser(5)x", 8, "write it as kaiser(beta)"),
        ("kaiser:5)", 8, "write it as kaiser(beta)"),
        ("kaiser:", 8, "beta must be a number"),
        ("kaiser(none)", 8, "beta must be a number"),
        ("kaiser(nan)", 8, "beta must be a number"),
        ("kaiser(5, 6)", 8, "too many parameters"),
        ("kaiser(800)", 8, "beta must be from -700 to 700"),
        ("gaussian(0)", 8, "std must be above 0"),
        ("general_gaussian(1)", 8, "write it as general_gaussian(p, sig)"),
        ("general_cosine" + ":1" * 33, 8, "too many parameters"),
        ("taylor(2.5)", 8, "nbar must be a whole number"),
        ("taylor(4, 30, 1, 1)", 8, "too many parameters"),
        ("dpss(4)", 8, "less than half the length"),
        ("kbd(5)", 8, "only symmetric"),
    ],
)
def test_refusals(spec, n, message):
    with pytest.raises(binding.Error) as failure:
        binding.call("get_window", spec.encode(), c_int64(n), 0, None)
    assert failure.value.status == "invalid"
    assert message in str(failure.value)


@pytest.mark.parametrize("n", range(6))
@pytest.mark.parametrize("spec", ["hann", "kaiser(3)", "chebwin(50)", "dpss(0.5)", "taylor", "exponential(1, 2)"])
def test_writes_only_n_values(spec, n):
    values = np.full(n + 2, 7.0)
    binding.call("get_window", spec.encode(), c_int64(n), 0, values[1:].ctypes)
    assert_array_equal(values == 7, [True, *[False] * n, True])
