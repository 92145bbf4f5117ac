"""EDF and BDF. Files are made and read from the specification."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from binding import COMMAND
from edf_files import annotations, assert_holds, make, mixed, parse, wave
from filter_support import butter
from memory_support import peak_megabytes


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.edf").write_bytes(make(mixed(), kind="EDF+C"))
    return tmp_path / "in.edf"


@pytest.fixture
def read(gpusig, tmp_path):
    """The values in some bytes, through a pipe, and what was said about them."""

    def run(raw, *flags):
        result = gpusig("filter", "copy", "-", "-o", "read.npy", "--overwrite", *flags, input=raw)
        return np.load(tmp_path / "read.npy"), result.stderr

    return run


def test_real_recording(gpusig, data, tmp_path):
    path = data / "sensors" / "sleep-psg.edf"
    info = json.loads(gpusig("info", path, "--json").stdout)
    assert (info["frames"], info["channels"], info["sample_rate"]) == (30000, 7, 100)
    assert info["first_value"] == pytest.approx(5.01684982, abs=1e-8)
    gpusig("filter", "copy", path, "-o", "copy.edf")
    assert (tmp_path / "copy.edf").read_bytes() == path.read_bytes()
    gpusig("spectrogram", path, "-o", "a.png")


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("zero_phase", [False, True])
def test_each_rate_is_filtered_at_its_own(gpusig, tmp_path, device, width, zero_phase):
    signals = mixed(width)
    (tmp_path / "in.dat").write_bytes(make(signals, width, kind="EB"[width - 2] + "DF+C"))
    gpusig("filter", "highpass=2,gain=40", "in.dat", "-o", "out", "--device", device, *["--zero-phase"] * zero_phase)
    header, got = parse(tmp_path / "out")
    assert header == parse(tmp_path / "in.dat")[0]
    for before, after in zip(signals, got, strict=True):
        assert all(getattr(after, name) == getattr(before, name) for name in ("label", "unit", "transducer"))
        assert after.filters == (before.filters and "HP:2Hz")
        if before.stored.dtype == np.uint8:
            assert np.array_equal(after.stored, before.stored)
            continue
        sos = butter("highpass", 2, before.stored.shape[1])
        assert_holds(after, 100 * (signal.sosfiltfilt if zero_phase else signal.sosfilt)(sos, before.values), width)


def test_a_stage_that_suits_only_some(gpusig, source, tmp_path, device):
    message = gpusig("filter", "lowpass=40", source, "-o", "out.edf", code=2).stderr
    assert "suit Resp;" in message and "--columns 1,3-4 " in message and "Nyquist" in message
    assert "--columns" not in gpusig("filter", "lowpass=400", source, "-o", "out.edf", code=2).stderr
    assert not (tmp_path / "out.edf").exists()

    gpusig("filter", "lowpass=40", source, "-o", "out.edf", "--columns", "1,3-4", "--device", device)
    before, after = parse(source)[1], parse(tmp_path / "out.edf")[1]
    assert np.array_equal(after[1].values, before[1].values)
    assert_holds(after[4], signal.sosfilt(butter("lowpass", 40, 500), before[4].values))


@pytest.mark.parametrize("name", ["out.npy", "out.wav"])
def test_no_signal_is_dropped(gpusig, source, tmp_path, name):
    message = gpusig("filter", "copy", source, "-o", name, code=2).stderr
    assert "--columns 1,3 for Fp1, Fp2 at 200 Hz" in message and "--columns 2 for Resp at 10 Hz" in message
    assert not (tmp_path / name).exists()


def test_columns_choose_the_rate(read, source):
    signals = mixed()
    assert np.allclose(read(source.read_bytes(), "--columns", "ECG")[0][:, 0], signals[4].values, 0, 1e-12)
    both = np.column_stack([signals[0].values, signals[3].values])
    assert np.allclose(read(source.read_bytes(), "--columns", "Fp1,Fp2")[0], both, 0, 1e-12)


def test_rate_flag_cannot_contradict_the_records(gpusig, source):
    for columns in ("1-4", "1"):
        flags = ("--rate", 256, "--columns", columns)
        assert "--rate" in gpusig("filter", "copy", source, "-o", "out.edf", *flags, code=2).stderr


def test_pipes_and_files_give_the_same_bytes(gpusig, source, tmp_path):
    gpusig("filter", "highpass=1", source, "-o", "out.edf")
    piped = gpusig("filter", "highpass=1", "-", "-o", "-", input=source.read_bytes()).stdout
    assert piped == (tmp_path / "out.edf").read_bytes()


@pytest.mark.parametrize(("rate", "duration"), [(100, "1"), (2.5, "2")])
def test_resampling_keeps_annotations(gpusig, source, tmp_path, device, rate, duration):
    gpusig("filter", f"resample={rate}:quality=scipy", source, "-o", "out.edf", "--device", device)
    header, got = parse(tmp_path / "out.edf")
    assert header["duration"] == duration
    assert_holds(got[4], signal.resample_poly(mixed()[4].values, int(2 * rate), 1000))
    notes = got[2].stored.tobytes()
    assert notes.count(b"\x14\x14") == len(got[2].stored) and b"\0+3.5\x152\x14Arousal\x14\0" in notes


def test_tiny_result_is_not_taken_for_zero(gpusig, tmp_path):
    before = wave("a", 50, low=-2048, high=2047)
    gpusig("filter", "gain=-100,gain=-100", "-", "-o", "out.edf", input=make([before]))
    assert_holds(parse(tmp_path / "out.edf")[1][0], before.values * 1e-10)


def test_between_edf_and_bdf(gpusig, source, tmp_path):
    gpusig("filter", "copy", source, "-o", "out.bdf", "--columns", "Fp1")
    header, got = parse(tmp_path / "out.bdf")
    assert (header["kind"], got[2].label) == ("BDF+C", "BDF Annotations")
    assert all(np.array_equal(got[i].values, mixed()[i].values) for i in (0, 1, 3, 4))
    assert "write .bdf" in gpusig("filter", "copy", "out.bdf", "-o", "a.edf", "--columns", "Fp1", code=2).stderr


def test_discontinuous(gpusig, read, tmp_path, device):
    signals = [wave("a", 100, 5), wave("b", 10, 5), annotations([0, 1, 4.5, 5.5, 10])]
    raw = make(signals, kind="EDF+D")
    values, message = read(raw, "--columns", "a")
    present = np.r_[0:200, 450:650, 1000:1100]
    assert np.array_equal(np.flatnonzero(~np.isnan(values)), present) and "2 breaks, 6 s" in message
    assert np.allclose(values[present, 0], signals[0].values, 0, 1e-12)
    assert np.array_equal(read(make(signals, kind="EDF+C"), "--columns", "a")[0], values, equal_nan=True)

    message = gpusig("filter", "lowpass=2", "-", "-o", "out.edf", "--device", device, input=raw).stderr
    assert "4 gaps of NaN or Inf, 660 samples" in message
    header, got = parse(tmp_path / "out.edf")
    assert header["kind"] == "EDF+D" and np.array_equal(got[2].stored, signals[2].stored)
    bridged = np.interp(np.arange(1100), present, signals[0].values)
    assert np.abs(got[0].values - signal.sosfilt(butter("lowpass", 2, 100), bridged)[present]).max() <= got[0].step


ONE = wave("a", 50)


@pytest.mark.parametrize(
    ("raw", "frames", "warning"),
    [
        pytest.param(make([ONE], pad="\0"), 1000, "", id="padded with NUL"),
        pytest.param(
            make([replace(ONE, low="-200,0", high="  3e2", last="2047.0")], duration="1,0"), 1000, "", id="numbers"
        ),
        pytest.param(make([replace(ONE, unit="µV")], patient="Müller", time="14:27:05"), 1000, "", id="Latin-1"),
        pytest.param(make([replace(ONE, low=300, high=-200, first=2047, last=-2048)]), 1000, "", id="reversed"),
        pytest.param(make([ONE], records=-1), 1000, "", id="no count"),
        pytest.param(make([ONE], records=3), 1000, "all are read", id="stale count"),
        pytest.param(make([ONE], date="00.00.00"), 1000, "start is unknown", id="no date"),
        pytest.param(make([ONE], size=256), 1000, "its own size", id="wrong size"),
        pytest.param(make([ONE], size=1024)[:512] + b" " * 512 + make([ONE])[512:], 1000, "", id="long header"),
        pytest.param(make([ONE])[:-130], 900, "declares 20 records, but there are 18", id="truncated"),
        pytest.param(make([ONE]) + b"end", 1000, "last 3 bytes", id="trailer"),
        pytest.param(make([ONE, annotations([0] * 20)], kind="EDF+C"), 1000, "taken as continuous", id="no times"),
    ],
)
def test_departures_from_the_specification(gpusig, read, tmp_path, raw, frames, warning):
    values, message = read(raw)
    assert np.allclose(values[:, 0], ONE.values[:frames], 0, 1e-12)
    assert warning in message and bool(message) == bool(warning)
    gpusig("filter", "copy", "-", "-o", "out.edf", input=raw)
    got = parse(tmp_path / "out.edf")[1][0]
    assert got.unit == "uV" and np.allclose(got.values, ONE.values[:frames], 0, 1e-12)


def test_signal_with_no_range(gpusig, read, tmp_path):
    raw = make([replace(ONE, low=0, high=0), wave("b", 50)])
    values, message = read(raw)
    assert np.array_equal(values[:, 0], ONE.stored.ravel()) and "no usable range" in message
    assert "truncated" in read(make([replace(ONE, low=0, high=0)] * 20)[:-1])[1]
    gpusig("filter", "gain=1", "-", "-o", "out.edf", "--columns", "b", input=raw)
    assert np.array_equal(parse(tmp_path / "out.edf")[1][0].values, ONE.stored.ravel())


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (make([ONE])[:300], "truncated: the header"),
        (make([ONE])[:520], "truncated: a data record"),
        (make([ONE], duration=0), "lasts '0' seconds"),
        (make([ONE]).replace(b"50      ", b"-5      "), "'-5' samples"),
        (make([ONE])[:252] + b"x   " + make([ONE])[256:], "no number of signals"),
        (make([annotations([0])], kind="EDF+C", duration=0), "only annotations"),
        (make([ONE], kind="EDF+D"), "no annotations"),
        (make([wave("a", 9, 3), annotations([0, 5, 2])], kind="EDF+D"), "record 3 starts at 2 s, before"),
        (make([wave("a", 9, 2), annotations([0, 10**15])], kind="EDF+D"), "too long a break"),
        (make([wave("a", 9, 2), annotations([0, "x"])], kind="EDF+D"), "record 2 does not say"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage(gpusig, tmp_path, raw, cause):
    (tmp_path / "bad.edf").write_bytes(raw)
    message = gpusig("filter", "copy", "bad.edf", "-o", "out.edf", code=1).stderr
    assert "bad.edf" in message and cause in message and not (tmp_path / "out.edf").exists()


def test_random_damage_never_crashes(source):
    rng, raw = np.random.default_rng(1), source.read_bytes()
    for _ in range(60):
        damaged = bytearray(raw)
        for at in rng.choice(np.r_[168:256, 776:936, 1336:1376], 3):
            damaged[at] = rng.choice(list(b"0019-.e \0\xff"))
        command = [COMMAND, "filter", "gain=1", "-", "-o", "-", "--device", "cpu"]
        result = subprocess.run(command, input=damaged, capture_output=True, timeout=60, check=False)
        assert result.returncode in (0, 1, 2), result.stderr


SHAPES = [
    (256, 2560, 0),
    (250, 1009, 0),
    (360, 1009, 8),
    (0.8, 7, 0),
    (1 / 3, 5, 0),
    (44100, 4410, 0),
    (2.5e6, 1000, 0),
]


@pytest.mark.parametrize(("rate", "frames", "padding"), SHAPES)
@pytest.mark.parametrize(("name", "width"), [("out.edf", 2), ("out.bdf", 3)])
def test_from_an_array(gpusig, tmp_path, name, width, rate, frames, padding):
    x = np.random.default_rng(0).standard_normal((frames, 4)) * [1, 3e-9, 4e11, 0.05] + [0, 0, 0, 36.6]
    np.save(tmp_path / "in.npy", x)
    message = gpusig("filter", "copy", "in.npy", "--rate", repr(rate), "-o", name).stderr
    header, got = parse(tmp_path / name)
    assert got[0].stored.shape[1] / float(header["duration"]) == pytest.approx(rate, rel=1e-12)
    assert f"repeated for {padding} more" in message if padding else not message
    for each, column in zip(got, x.T, strict=True):
        assert_holds(each, np.pad(column, (0, padding), "edge"), width)


@pytest.mark.parametrize(("rate", "frames"), [(100.6063045, 4000), (2603999.98, 5208), (100.0037674, 3008)])
def test_a_measured_rate_brings_no_padding(gpusig, tmp_path, rate, frames):
    np.save(tmp_path / "in.npy", np.arange(frames, dtype=float))
    gpusig("filter", "copy", "in.npy", "--rate", rate, "-o", "out.edf")
    header, (got,) = parse(tmp_path / "out.edf")
    assert got.stored.shape[1] / float(header["duration"]) == pytest.approx(rate, rel=1e-6)
    assert_holds(got, np.arange(frames))


def test_names_and_units_go_to_and_from_tables(gpusig, source, tmp_path):
    assert "--columns 1,3 " in gpusig("filter", "copy", source, "-o", "a.csv", code=2).stderr
    gpusig("filter", "copy", source, "-o", "a.csv", "--columns", "Resp")
    gpusig("filter", "copy", "a.csv", "-o", "a.edf")
    header, got = parse(tmp_path / "a.edf")
    assert (got[0].label, got[0].unit, got[0].stored.shape[1] / float(header["duration"])) == ("Resp", "mV", 10)
    assert_holds(got[0], mixed()[1].values)


def test_constants_gaps_and_refusals(gpusig, tmp_path):
    np.save(tmp_path / "in.npy", np.array([[0, -7.25, 1], [0, -7.25, np.nan], [0, -7.25, 3]]))
    assert "cannot hold NaN" in gpusig("filter", "copy", "in.npy", "--rate", 1, "-o", "out.edf").stderr
    got = np.array([s.values for s in parse(tmp_path / "out.edf")[1]])
    assert np.array_equal(got[:2], [[0] * 3, [-7.25] * 3]) and np.allclose(got[2], [1, 2, 3], 0, 2 / 65535)
    assert "rate" in gpusig("filter", "copy", "in.npy", "-o", "a.edf", code=2).stderr
    assert "cannot express" in gpusig("filter", "copy", "in.npy", "--rate", 1e13, "-o", "a.edf", code=1).stderr
    np.save(tmp_path / "none.npy", np.zeros((0, 2)))
    assert "no samples" in gpusig("filter", "copy", "none.npy", "--rate", 1, "-o", "a.edf", code=1).stderr
    assert not (tmp_path / "a.edf").exists()


def test_long_recording(gpusig, tmp_path, device):
    """Past what the writer holds in memory, and in records past what the reader takes at once."""
    signals = [wave("a", 150000, 3), wave("b", 40000, 3), wave("c", 150000, 3), wave("kept", 7, 3)]
    raw = make(signals, duration=100)
    gpusig("filter", "lowpass=30", "-", "-o", "out.edf", "--columns", "1-3", "--device", device, input=raw)
    got = parse(tmp_path / "out.edf")[1]
    for before, after in zip(signals[:3], got, strict=False):
        assert_holds(after, signal.sosfilt(butter("lowpass", 30, before.stored.shape[1] / 100), before.values))
    assert np.array_equal(got[3].values, signals[3].values)


def test_memory_is_flat():
    raw = make([wave("a", 1000, 500), wave("b", 1000, 500), wave("c", 100, 500)], records=-1)
    arguments = ("filter", "highpass=1", "-", "-o", "-", "--device", "cpu")
    short, long = (peak_megabytes(*arguments, feed=[raw] + [raw[1024:]] * n)[0] for n in (1, 19))
    assert long < short + 8
