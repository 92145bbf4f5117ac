"""Peaks against SciPy: the same positions, and the same properties to the bit."""

import itertools
import subprocess
from ctypes import byref, c_void_p

import numpy as np
import pytest
from scipy import signal

from array_binding import REAL_DTYPES, assert_same, pool, random_shape, sample, scatter
from binding import BUILD, Array, Error, call
from peak_binding import (
    COMPARATORS,
    CONDITIONS,
    PROMINENCES,
    WIDTHS,
    FindPeaks,
    Properties,
    argrel,
    condition,
    find_peaks,
    peak_prominences,
    peak_widths,
)
from reference import in_double, noise

pytestmark = pytest.mark.filterwarnings("ignore:some peaks have", "ignore:invalid value")

EVERYTHING = dict.fromkeys(CONDITIONS, (None, None))
SIGNALS = {
    "noise": lambda rng, n: rng.standard_normal(n),
    "walk": lambda rng, n: rng.standard_normal(n).cumsum(),
    "levels": lambda rng, n: rng.integers(0, 11, n).astype(float),
    "plateaus": lambda rng, n: np.repeat(rng.integers(0, 4, n), rng.choice([1, 2, 17, 600], n))[:n].astype(float),
    "ramp": lambda rng, n: np.arange(n) + 3 * rng.random(n),
    "specials": lambda rng, n: np.where(
        rng.random(n) < 0.01, rng.choice([np.nan, np.inf, -np.inf], n), rng.standard_normal(n).cumsum()
    ),
}


def assert_found(actual, expected):
    assert_same(actual[0], expected[0])
    assert actual[1].keys() == expected[1].keys()
    for name, values in expected[1].items():
        assert_same(actual[1][name], values)


def test_extrema(context):
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = random_shape(rng, least=1, most=3)
        x, on_device = sample(rng, context, shape, rng.choice(REAL_DTYPES), special=rng.random() < 0.5)
        comparator, mode = str(rng.choice(COMPARATORS)), str(rng.choice(["clip", "wrap"]))
        options = {"axis": int(rng.integers(-x.ndim, x.ndim)), "order": int(rng.choice([1, 1, 2, 11])), "mode": mode}
        expected = signal.argrelextrema(x, getattr(np, comparator), **options)
        assert_same(argrel("extrema", on_device, comparator, **options), np.array(expected))


def test_maxima_and_minima(context):
    x = noise(100_003, "float32")
    assert_same(argrel("max", context.array(x)), np.array(signal.argrelmax(x)))
    assert_same(argrel("min", context.array(x), order=40), np.array(signal.argrelmin(x, order=40)))
    assert_same(argrel("max", context.array(np.array([0, 5, 0, 9, 0])), order=1 << 62), np.array([[3]]))


@pytest.mark.parametrize("kind", SIGNALS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_property(context, kind, dtype):
    rng = np.random.default_rng(1)
    for length in (0, 1, 2, 3, 16, 17, 255, 256, 4097, 9000):
        x = SIGNALS[kind](rng, length).astype(dtype)
        for options in ({}, {"wlen": 2, "rel_height": 0}, {"wlen": 77.5, "rel_height": 0.3}, {"rel_height": 1.5}):
            actual = find_peaks(scatter(rng, context, x), **EVERYTHING, **options)
            assert_found(actual, signal.find_peaks(x, **EVERYTHING, **options))


def test_random_conditions(context):
    rng = np.random.default_rng(2)
    for _ in range(150):
        x = np.repeat(rng.standard_normal(300), rng.choice([1, 1, 1, 2, 3], 300))
        lows = [None, 0.2, 1, rng.random(len(x)).astype("float32")]
        highs = [None, 2, 3.5, rng.integers(1, 5, len(x))]
        chosen = {name: (lows[rng.integers(4)], highs[rng.integers(4)]) for name in CONDITIONS if rng.random() < 0.4}
        on_device = {
            name: tuple(scatter(rng, context, limit) if np.ndim(limit) else limit for limit in limits)
            for name, limits in chosen.items()
        }
        distance = rng.choice([1, 2, 2.1, 9])
        actual = find_peaks(context.array(x), distance=distance, **on_device)
        assert_found(actual, signal.find_peaks(x, distance=distance, **chosen))


@pytest.mark.parametrize("kind", ["noise", "walk", "ramp"])
@pytest.mark.parametrize("sign", [1, -1])
def test_distance(context, kind, sign):
    x = sign * SIGNALS[kind](np.random.default_rng(3), 70_000)
    for distance in (3, 4, 7.5, 100, 5000, 1e9):
        assert_found(find_peaks(context.array(x), distance=distance), signal.find_peaks(x, distance=distance))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distance_between_bursts_of_equal_and_flat_peaks(context, dtype):
    """Each peak's rank stands for its height, so that SciPy too keeps the later of equals."""
    rng = np.random.default_rng(4)
    x = np.repeat(rng.integers(0, 200, 9000), rng.choice([1, 2, 40, 3000], 9000, p=[0.9, 0.09, 0.009, 0.001]))
    for distance, height in itertools.product((3, 33, 130, 1100, 20000), (None, 190)):
        peaks, ranks = signal.find_peaks(x, height)[0], np.zeros(len(x))
        ranks[peaks[np.argsort(x[peaks], kind="stable")]] = np.arange(len(peaks)) + 1
        unaligned = context.array(np.r_[0, x].astype(dtype))[1:]
        actual = find_peaks(unaligned, distance=distance, **({"height": height} if height else {}))[0]
        assert_same(actual, signal.find_peaks(ranks, distance=distance)[0])


def test_the_later_of_equal_peaks_stays(context):
    x = context.array(np.tile([0.0, 1], 7))
    assert find_peaks(x, distance=3)[0].numpy().tolist() == [3, 7, 11]
    assert find_peaks(x, distance=np.inf)[0].numpy().tolist() == [11]


def test_far_bases_are_quick(context):
    """Each peak's left base is the first sample: 10^11 steps, taken one by one."""
    x = np.arange(1 << 20) + np.tile([0.0, 2], 1 << 19)
    peaks, found = find_peaks(context.array(x), prominence=0)
    assert_same(peaks, np.arange(1, len(x) - 1, 2))
    assert not found["left_bases"].numpy().any() and np.all(found["prominences"].numpy() == 1)


@pytest.mark.parametrize("dtype", ["int16", "int32"])
def test_pcm_is_read_exactly(context, dtype):
    x = np.iinfo(dtype).max - np.random.default_rng(4).integers(0, 9, 500, dtype)
    assert_found(find_peaks(context.array(x), **EVERYTHING), signal.find_peaks(in_double(x), **EVERYTHING))


def test_denormal_peaks(context):
    assert find_peaks(context.array(np.array([0, 1e-42, 0, 1e-43, 1e-43, 0], "float32")))[0].numpy().tolist() == [1, 3]


@pytest.mark.parametrize("kind", SIGNALS)
def test_any_positions_can_be_measured(context, kind):
    rng = np.random.default_rng(5)
    x = SIGNALS[kind](rng, 1000)
    for peaks in (rng.permutation(1000), np.array([7, 7], "uint8"), np.array([])):
        arrays = scatter(rng, context, x), scatter(rng, context, peaks)
        given, expected = peak_prominences(*arrays, wlen=40), signal.peak_prominences(x, peaks, 40)
        assert tuple(given) == PROMINENCES
        for name, values in zip(PROMINENCES, expected, strict=True):
            assert_same(given[name], values)
        for ours, theirs in ((peak_widths(*arrays), ()), (peak_widths(*arrays, given, rel_height=1), (1, expected))):
            for name, values in zip(WIDTHS, signal.peak_widths(x, peaks, *theirs), strict=True):
                assert_same(ours[name], values)


def test_bad_arguments_are_named(context):
    x, grid = context.array(np.array([0.0, 2, 0, 1, 0])), context.array(np.ones((2, 3)))
    waves, peaks, zeros = (context.array(np.array(values)) for values in ([1j] * 5, [1, 3], [0, 0]))
    data = peak_prominences(x, peaks)
    faults = {
        "order must be at least 1, not 0": lambda: argrel("max", x, order=0),
        "mode must be": lambda: argrel("max", x, mode="raise"),
        "no axis 2": lambda: argrel("min", grid, axis=2),
        "argrelextrema takes real": lambda: argrel("min", waves),
        "find_peaks takes real": lambda: find_peaks(waves),
        "int16 or int32, not int64": lambda: find_peaks(peaks),
        r"x must have one axis, and is \(2, 3\)": lambda: find_peaks(grid),
        "distance must be at least 1, not 0.5": lambda: find_peaks(x, distance=0.5),
        "wlen must be above 1, not 1": lambda: peak_prominences(x, peaks, 1),
        "rel_height must be at least 0, not nan": lambda: find_peaks(x, width=1, rel_height=np.nan),
        r"width.max is \(4\), and x \(5\)": lambda: find_peaks(x, height=0, width=(0, x[1:])),
        "height.min is complex": lambda: find_peaks(x, height=1j),
        r"peaks\[1\] is 3, which is not a valid index for x \(3\)": lambda: peak_prominences(x[:3], peaks),
        r"peaks\[0\] is 0": lambda: peak_widths(x[:0], zeros),
        r"peaks\[0\] is -1": lambda: peak_widths(x, context.array(np.array([-1]))),
        "peaks cannot be float64": lambda: peak_widths(x, x),
        "peaks must have one axis": lambda: peak_widths(x, grid),
        r"right_bases\[0\] is 0": lambda: peak_widths(x, peaks, data | {"right_bases": zeros}),
        r"left_bases\[0\] is 2": lambda: peak_widths(x, peaks, data | {"left_bases": data["right_bases"]}),
        r"prominences is \(2\), and peaks \(1\)": lambda: peak_widths(x, peaks[:1], data),
        "left_bases is NULL": lambda: peak_widths(x, peaks, {"prominences": zeros}),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()


def test_an_older_callers_properties_are_not_overrun(context):
    x = noise(500, "float64")
    older = Properties(widths=1234)
    older.struct_size = Properties.prominences.offset
    array = context.array(x)
    before = pool(context).used
    found = c_void_p()
    params = FindPeaks(height=condition(0.0), width=condition(1.0))
    call("find_peaks", array, byref(params), byref(found), byref(older))
    heights = Array(context, "array_contiguous", c_void_p(older.peak_heights)).numpy()
    assert np.array_equal(heights, signal.find_peaks(x, height=0, width=1)[1]["peak_heights"])
    call("peak_properties_destroy", byref(older))
    call("array_destroy", found)
    assert (older.peak_heights, older.prominences, older.widths) == (None, None, 1234)
    assert pool(context).used <= before


@pytest.mark.parametrize(("size", "words"), [(0, "from its macro"), (4096, "newer gpusig")])
def test_properties_of_no_known_size_are_refused(context, size, words):
    properties = Properties()
    properties.struct_size = size
    with pytest.raises(Error, match=words):
        find_peaks(context.array(noise(50, "float64")), properties, height=0.0)


def test_nothing_is_left_in_the_pool(context):
    x = context.array(noise(5000, "float32"))
    before = pool(context).used
    find_peaks(x, distance=4, **dict.fromkeys(CONDITIONS, 0.5))
    assert pool(context).used <= before


def heart_beats(path, *args):
    command = [BUILD / "bin" / "sample_heart_beats", path, *args]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    *times, rate = (float(line.split()[0]) for line in lines)
    return np.array(times), rate


def test_the_sample_finds_each_beat(device, tmp_path):
    """Uneven beats with tall T waves, under a wandering baseline, hum and noise."""
    rng, t = np.random.default_rng(6), np.arange(60 * 360) / 360
    beats = rng.uniform(0.55, 1.05, 70).cumsum()
    x = 2 * np.sin(2 * np.pi * 0.3 * t) + 0.2 * np.sin(2 * np.pi * 50 * t) + 0.04 * rng.standard_normal(len(t))
    waves = ((-0.17, 0.025, 0.15), (-0.03, 0.01, -0.15), (0, 0.011, 1), (0.03, 0.01, -0.2), (0.27, 0.05, 0.6))
    for delay, width, height in waves:
        x += height * np.exp(-(((t[:, None] - beats - delay) / width) ** 2) / 2).sum(1)
    np.savetxt(tmp_path / "ecg.csv", np.c_[t, x], "%.6f", ",", header="time (s),ECG (mV)", comments="")
    times, rate = heart_beats(tmp_path / "ecg.csv", device)
    np.testing.assert_allclose(times, beats, rtol=0, atol=0.005)
    assert rate == pytest.approx(60 / np.diff(beats).mean(), abs=0.1)


def test_the_sample_on_a_recording(device, data):
    path = data / "sensors" / "ecg-biosppy.txt"
    r_waves = signal.find_peaks(np.loadtxt(path), prominence=200, wlen=200)[0] / 1000
    np.testing.assert_allclose(heart_beats(path, device)[0], r_waves, rtol=0, atol=0.01)
