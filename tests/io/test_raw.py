"""Samples with no header, against NumPy's reading of the same bytes."""

import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal
from scipy.io import wavfile

import binding
from filter_support import butter, error
from media import Source
from memory_support import peak_megabytes
from raw_files import BYTES, as_npy, assert_same, values

EXTENSIONS = [
    "cu8",
    "cs8",
    "cu16",
    "cs16",
    "cs32",
    "cf32",
    "cf64",
    "u8",
    "s8",
    "u16",
    "s16",
    "s24",
    "s32",
    "f32",
    "f64",
]
FORMATS = [
    kind + name + order
    for kind in ("", "c")
    for name in ("u8", "s8", "u16", "s16", "u24", "s24", "u32", "s32", "f32", "f64")
    for order in ("", "be")
]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_is_read_and_kept(gpusig, form):
    flags = ("-", "--format", form, "--raw-channels", 2)
    assert_same(as_npy(gpusig, *flags, input=BYTES), values(BYTES, form, 2))
    assert gpusig("filter", "copy", *flags, "-o", "-", input=BYTES).stdout == BYTES


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_extension(gpusig, tmp_path, extension):
    (tmp_path / f"in.{extension}").write_bytes(BYTES)
    assert_same(as_npy(gpusig, f"in.{extension}"), values(BYTES, extension))
    result = gpusig("filter", "copy", f"in.{extension}", "-o", f"out.{extension.upper()}")
    assert (tmp_path / f"out.{extension.upper()}").read_bytes() == BYTES and "clipped" not in result.stderr


def test_copy_keeps_infinity(gpusig):
    content = np.array([1, np.inf, -np.inf, np.nan], "f4").tobytes()
    assert gpusig("filter", "copy", "-", "--format", "cf32", "-o", "-", input=content).stdout == content


@pytest.mark.parametrize(
    ("spelling", "form"),
    [("ci16_le", "cs16"), ("ri16_be", "s16be"), ("ru8", "u8"), ("S16LE", "s16"), ("sc16", "cs16"), ("fc32", "cf32")],
)
def test_other_spellings(gpusig, spelling, form):
    assert_same(as_npy(gpusig, "-", "--format", spelling, input=BYTES), values(BYTES, form))


@pytest.mark.parametrize("form", ["", "wav", "s", "s12", "s64", "f16", "s16_", "s16bee", "csc16"])
def test_unknown_formats(gpusig, form):
    assert f"'{form}' is none of" in gpusig("info", "-", "--format", form, input=b"1234", code=2).stderr


def test_the_name_wins_over_the_content_and_the_flag_over_the_name(gpusig, tmp_path):
    wavfile.write(tmp_path / "in.cu8", 8000, np.arange(100, dtype="i2"))
    content = (tmp_path / "in.cu8").read_bytes()
    assert_same(as_npy(gpusig, "in.cu8"), values(content, "cu8"))
    assert_same(as_npy(gpusig, "in.cu8", "--format", "s16"), values(content, "s16"))


def test_a_partial_frame_is_warned_of(gpusig, tmp_path):
    (tmp_path / "in.cs16").write_bytes(BYTES + b"123")
    for args, options in (["in.cs16"], {}), (["-", "--format", "cs16"], {"input": BYTES + b"123"}):
        result = gpusig("filter", "copy", *args, "-o", "-", **options)
        assert result.stdout == BYTES and "only 3 of its 4 bytes" in result.stderr


@pytest.mark.parametrize(("extension", "rule"), [("cu8", b"(x - 128) / 128"), ("s16", b"x / 32768")])
def test_the_scaling_is_stated(tmp_path, extension, rule):
    (tmp_path / f"in.{extension}").write_bytes(BYTES)
    with Source(tmp_path / f"in.{extension}", rate=1) as source:
        decision = binding.call("source_decision", source, 1).contents
        assert (decision.subject, decision.choice) == (b"scaling", rule)


def test_generate_takes_the_type_from_the_extension(gpusig, tmp_path):
    gpusig("generate", "impulse", "--level", -20, "--duration", 1, "--rate", 4, "-o", "out.f64")
    assert np.fromfile(tmp_path / "out.f64").tolist() == pytest.approx([0.1, 0, 0, 0])


def test_seeks(tmp_path):
    (tmp_path / "in.cu8").write_bytes(BYTES)
    with Source(tmp_path / "in.cu8", rate=1) as source:
        for frame in (90_000, 5, 10**9, 0):
            source.seek(frame)
            assert_array_equal(source.read(10), values(BYTES, "cu8")[frame : frame + 10])


@pytest.mark.parametrize(("extension", "code"), [("cu8", "u1"), ("cs8", "i1"), ("cu16", "u2"), ("cs16", "i2")])
def test_integers_are_rounded_and_saturated(gpusig, tmp_path, extension, code):
    full = 2 ** (8 * int(code[1]) - 1)
    steps = np.array([0.4, 0.6, 1.5, 2.5, -0.6, -1.5, full - 1, -full, full, -full - 1, 1e30, 0])
    np.save(tmp_path / "in.npy", (steps / full).view(complex))
    result = gpusig("filter", "copy", "in.npy", "-o", f"out.{extension}")
    stored = np.fromfile(tmp_path / f"out.{extension}", code).astype(int) - (full if code[0] == "u" else 0)
    assert stored.tolist() == [0, 1, 2, 2, -1, -2, full - 1, -full, full - 1, -full, full - 1, 0]
    assert "3 samples clipped" in result.stderr


@pytest.mark.parametrize("extension", ["cu8", "cs16"])
@pytest.mark.parametrize("chain", ["copy", "gain=0"])
def test_gaps_are_not_silently_made_numbers(gpusig, tmp_path, extension, chain):
    np.save(tmp_path / "in.npy", np.array([0.25j, np.nan, 0.75j], "c8"))
    result = gpusig("filter", chain, "in.npy", "-o", f"out.{extension}")
    assert "interpolated, since the output cannot hold NaN" in result.stderr
    assert values((tmp_path / f"out.{extension}").read_bytes(), extension).ravel().tolist() == [0.25j, 0.5j, 0.75j]


def test_raw_output_has_the_type_of_any_input_or_the_one_asked_for(gpusig, tmp_path):
    x = np.arange(-100, 100, dtype="i2").reshape(-1, 2)
    wavfile.write(tmp_path / "in.wav", 8000, x)
    assert gpusig("filter", "gain=0", "in.wav", "--type", "raw", "-o", "-").stdout == x.tobytes()
    result = gpusig("filter", "copy", "-", "--format", "cu8", "--sample-type", "f32", "-o", "-", input=BYTES)
    assert result.stdout == values(BYTES, "cu8").astype("c8").tobytes()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["copy", "--format", "s16", "-o", "out.cs16"], "these are real; write .s16"),
        (["copy", "--format", "cu8", "-o", "out.f32"], "these are complex; write .cf32"),
        (["copy", "--format", "cu8", "-o", "out.cu8", "--sample-type", "s16"], "leave out --sample-type"),
        (["lowpass=1k", "--format", "cu8", "-o", "out.cu8"], "--rate"),
    ],
)
def test_refusals(gpusig, tmp_path, args, cause):
    assert cause in gpusig("filter", *args, "-", input=b"1234", code=2).stderr
    assert not os.listdir(tmp_path)


def test_a_pipe_streams_in_constant_memory(tmp_path):
    """The output is an archive so that it comes only at the end."""
    args = ("filter", "gain=-1", "-", "--format", "cu8", "--type", "sigmf", "-o", "-", "--device", "cpu")
    (small, _), (large, size) = (peak_megabytes(*args, feed=[BYTES] * n) for n in (40, 400))
    assert size > 400 * len(BYTES) and large < small + 20


def test_the_adsb_recording(gpusig, data, device, tmp_path):
    path = data / "sensors/adsb-rtlsdr.cu8"
    facts = json.loads(gpusig("info", path, "--json").stdout)
    assert (facts["frames"], facts["channels"], facts["first_value"]) == (356_868, 1, (129 - 128) / 128)
    gpusig("filter", "lowpass=300k", path, "--rate", "2M", "--device", device, "-o", "out.cf32")
    expected = signal.sosfilt(butter("lowpass", 300e3, 2e6), values(path.read_bytes(), "cu8")[:, 0])
    assert error(np.fromfile(tmp_path / "out.cf32", "c8"), expected) < 1e-5
    gpusig("spectrogram", path, "--rate", "2M")
