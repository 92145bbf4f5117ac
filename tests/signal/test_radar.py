"""Radar functions against their formulas."""

import re
import subprocess

import numpy as np
import pytest
from scipy import signal

import transform_binding as ours
from binding import AUTO, BUILD, Error
from reference import in_double, noise
from transform_binding import check, transform

DTYPES = ("float32", "float64", "complex64", "complex128", "int16")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "nfft"), [((1, 1), None), ((2, 30, 200), None), ((17, 64), 101), ((40, 64), 32)])
def test_pulses(context, dtype, shape, nfft):
    x, pulse = noise(shape, dtype), noise(min(shape[-1], 21), dtype, 1)
    on_device, wide, fields = context.array(x), in_double(x), {"nfft": nfft or AUTO}
    check(
        transform("pulse_compression", on_device, context.array(pulse), **fields),
        ours.compression_formula(wide, in_double(pulse), nfft),
        x,
    )
    shaped = in_double(pulse) * signal.windows.hamming(len(pulse))
    compressed = transform(
        "pulse_compression", on_device, context.array(pulse), window="hamming", normalize=True, **fields
    )
    check(compressed, ours.compression_formula(wide, shaped / np.linalg.norm(shaped), nfft), x)
    check(transform("pulse_doppler", on_device, **fields), np.fft.fft(wide, nfft, -2), x)
    window = signal.windows.hann(shape[-2])[:, None]
    check(transform("pulse_doppler", on_device, window="hann", **fields), np.fft.fft(wide * window, nfft, -2), x)
    assert np.array_equal(on_device.numpy(), x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("guard", "reference"), [((0, 2), (0, 16)), ((0, 0), (0, 1)), ((1, 3), (4, 40)), ((2, 1), (3, 0))]
)
def test_cfar(context, dtype, guard, reference):
    power = np.random.default_rng(0).exponential(size=(2, 50, 400)).astype(dtype)
    power[0, 25, 200] = 1e12
    threshold, detections = (
        x.numpy() for x in transform("ca_cfar", context.array(power), guard=guard, reference=reference, pfa=0.01)
    )
    margins = [(0, 0), *np.repeat(np.add(guard, reference), 2).reshape(2, 2)]
    expected = np.pad([ours.cfar_formula(plane.astype(float), guard, reference, 0.01) for plane in power], margins)
    np.testing.assert_allclose(threshold, expected, 1e-5 if dtype == "float32" else 1e-10)
    assert np.array_equal(detections, (power > threshold) & (expected > 0))
    assert detections[0, 25, 200] and detections[1][expected[1] > 0].mean() == pytest.approx(0.01, 0.3)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("lengths", [(1, None), (50, None), (20, 45), (33, 8)])
def test_ambiguity(context, dtype, lengths):
    x = noise(lengths[0], dtype)
    y = noise(lengths[1], dtype, 1) if lengths[1] else x
    on_x, on_y = context.array(x), context.array(y)
    fields = {"y": on_y._as_parameter_ if lengths[1] else None, "rate": 100}
    delays = np.arange(1 - len(y), len(x))
    cycles = np.linspace(-0.5, 0.5, 1 << (len(delays) - 1).bit_length(), False)
    whole = ours.ambiguity_formula(in_double(x), in_double(y), delays, cycles)
    check(transform("ambgfun", on_x, **fields), whole, x)
    check(
        transform("ambgfun", on_x, cut="delay", value=len(x) // 3 / 100, **fields), whole[len(y) - 1 + len(x) // 3], x
    )
    check(
        transform("ambgfun", on_x, cut="doppler", value=7.3, **fields),
        ours.ambiguity_formula(in_double(x), in_double(y), delays, [0.073])[:, 0],
        x,
    )


@pytest.mark.parametrize("dtype", DTYPES[:4])
@pytest.mark.parametrize("shape", [(1,), (8,), (8, 3)])
def test_mvdr(context, dtype, shape):
    x, steering = noise((shape[0], 500), dtype), noise(shape, dtype, 1)
    x += 30 * noise((shape[0], 1), dtype, 2) * x[0] + 1  # a jammer
    covariance, on_steering = np.atleast_2d(np.cov(in_double(x))), context.array(steering)
    check(transform("mvdr", context.array(x), on_steering), ours.mvdr_formula(covariance, in_double(steering)), x)
    given = covariance.astype(dtype)
    loaded = in_double(given) + 0.1 * np.eye(len(x)) * in_double(given).diagonal().real.mean()
    weights = transform("mvdr", context.array(given), on_steering, is_covariance=True, loading=0.1)
    check(weights, ours.mvdr_formula(loaded, in_double(steering)), x)


def test_the_sample_finds_two_targets(device, tmp_path):
    pulse, targets = np.exp(1j * np.pi * np.arange(64) ** 2 / 64), {(100, 9), (333, -20)}
    echoes = noise((64, 512), "complex128")
    for delay, shift in targets:  # each is 17 dB under the noise
        echoes[:, delay : delay + 64] += 0.2 * np.outer(np.exp(2j * np.pi * shift * np.arange(64) / 64), pulse)
    for name, x in (("echoes", echoes), ("pulse", pulse)):
        np.save(tmp_path / name, x.astype("complex64"))
    command = [BUILD / "bin" / "sample_range_doppler", "echoes.npy", "pulse.npy", "map.npy", device]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    found = {tuple(map(int, pair)) for pair in re.findall(r"range bin (\d+), Doppler bin (-?\d+)", text)}
    assert targets <= found <= {(delay, shift + side) for delay, shift in targets for side in (-1, 0, 1)}
    shift, delay = np.unravel_index(np.load(tmp_path / "map.npy").argmax(), (64, 512))
    assert (delay, shift - 32) in targets


def test_bad_arguments_are_named(context):
    x, v = context.array(np.ones((4, 9))), context.array(np.ones(4))
    faults = {
        r"pulse must have one axis and some samples, and is \(4, 9\)": lambda: transform("pulse_compression", x, x),
        "pulse is float32, and x float64": lambda: transform(
            "pulse_compression", x, context.array(np.ones(2, "float32"))
        ),
        "length of x, is 0": lambda: transform("pulse_doppler", x[:0]),
        "no axis -2": lambda: transform("pulse_doppler", v),
        r"do not fit axis -1 of \(4, 9\)": lambda: transform("ca_cfar", x),
        r"do not fit axis -2 of \(4\)": lambda: transform("ca_cfar", v, reference=(1, 1)),
        "not 2,": lambda: transform("ca_cfar", x, reference=(0, 2), pfa=2),
        "reference cells, not 0": lambda: transform("ca_cfar", x, reference=(0, 0)),
        "do not overlap": lambda: transform("ambgfun", v, cut="delay", value=4),
        r"is \(0\)": lambda: transform("ambgfun", v[:0]),
        "singular": lambda: transform("mvdr", x, v),
        r"steering is \(3\)": lambda: transform("mvdr", x, v[:3]),
        "more samples than sensors": lambda: transform("mvdr", x[:, :4], v),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
