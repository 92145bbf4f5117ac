"""miniSEED. Records are made and read from the SEED manual."""

import json
import subprocess
from datetime import datetime

import numpy as np
import pytest
from scipy import signal

from binding import COMMAND
from filter_support import butter, error
from memory_support import peak_megabytes
from miniseed_files import START, parse, record, records, steim1

X, Y = np.random.default_rng(0).integers(-30000, 30000, (2, 400))


@pytest.fixture
def read(gpusig, tmp_path):
    """The values in some records, through a pipe, and what was said about them."""

    def run(pieces, *flags):
        result = gpusig("filter", "copy", "-", "-o", "read.npy", "--overwrite", *flags, input=b"".join(pieces))
        return np.load(tmp_path / "read.npy").T, result.stderr

    return run


def with_gap(x, first, end):
    return np.r_[x[:first], np.full(end - first, np.nan), x[end:]]


def test_real_recording(gpusig, data):
    path = data / "sensors" / "seismic-3ch.mseed"
    info = json.loads(gpusig("info", path, "--json").stdout)
    assert (info["frames"], info["channels"], info["sample_rate"], info["first_value"]) == (4200, 3, 1, -502676)
    assert not gpusig("spectrogram", path, "-o", "a.png").stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("encoding", [1, 3, 4, 5])
def test_encodings(read, encoding, order):
    values, message = read(records("BHZ", X, encoding=encoding, order=order))
    assert np.array_equal(values, [X]) and not message


def test_records_in_any_order(read):
    pieces = records("BHZ", X) + records("BHN", Y)
    shuffled = [pieces[5]] + [pieces[i] for i in np.random.default_rng(0).permutation(16) if i != 5]
    for each in (shuffled, [pieces[i // 2 + i % 2 * 8] for i in range(16)]):
        values, message = read(each)
        assert np.array_equal(values, [X, Y]) and not message


def test_time_correction_and_drift(read):
    drifting = [records("BHZ", X[i : i + 50], i / 20 * 1.004)[0] for i in range(0, 400, 50)]
    values, _ = read(drifting + records("BHN", Y, -3, correction=30000))
    assert np.array_equal(values[1, :400], Y) and np.array_equal(values[0][~np.isnan(values[0])], X)
    assert np.flatnonzero(~np.isnan(values[0]))[-1] == round(399 * 1.004)


def test_overlaps(read):
    values, message = read(records("BHZ", X[:250]) + records("BHZ", Y[230:], 11.5) + records("BHZ", X[50:100], 2.5))
    assert np.array_equal(values, [np.r_[X[:250], Y[250:]]]) and "2 overlaps, 70 samples" in message


def test_gaps_stay_gaps(gpusig, read, tmp_path, device):
    pieces = records("BHZ", X[:100]) + records("BHZ", X[170:], 8.5)
    values, message = read(pieces)
    assert np.array_equal(values, [with_gap(X, 100, 170)], equal_nan=True)
    assert "1 gap, 70 samples in all, the first in NW.STA.00.BHZ after 5 s" in message
    assert np.array_equal(read(records("BHZ", X[:100]) + records("BHZ", X[170:], 8.51))[0], values, equal_nan=True)

    gpusig("filter", "lowpass=3", "-", "-o", "out.mseed", "--device", device, input=b"".join(pieces))
    before, after = parse(tmp_path / "out.mseed")
    present = np.r_[:100, 170:400]
    expected = signal.sosfilt(butter("lowpass", 3, 20), np.interp(np.arange(400), present, X[present]))
    assert (before[1], after[1]) == (0, 8.5) and error(np.r_[before[3], after[3]], expected[present]) < 1e-10


def test_traces_that_start_apart(gpusig, read, tmp_path):
    pieces = records("BHZ", X, 1.000037) + records("BHN", Y[:300])
    expected = [np.r_[[np.nan] * 20, X], np.r_[Y[:300], [np.nan] * 120]]
    assert np.array_equal(read(pieces)[0], expected, equal_nan=True)
    gpusig("filter", "copy", "-", "-o", "out.mseed", "--nan", "interp", input=b"".join(pieces))
    z, n = parse(tmp_path / "out.mseed")
    assert (z[1], n[1]) == (1.000037, 0) and np.array_equal(z[3], X) and np.array_equal(n[3], Y[:300])


def test_what_cannot_share_frames(gpusig, tmp_path, device):
    """Another rate, another grid, another day and another year."""
    layout = [("BHZ", 0, 20), ("BHZ", 4e7, 20), ("HHZ", 0, 100), ("BHN", 0.02, 20), ("BHE", 86400, 20), ("BH1", 0, 20)]
    log = record("LOG", 0, 5, b"hello", (0, 0), 0)
    raw = log + b"".join(b"".join(records(name, X + i, start, hz)) for i, (name, start, hz) in enumerate(layout))
    message = gpusig("filter", "copy", "-", "-o", "out.npy", input=raw, code=2).stderr
    assert "5 sets" in message and "--columns 1,6 for NW.STA.00.BHZ, NW.STA.00.BH1 at 20 Hz" in message
    assert "--columns 3 " in gpusig("filter", "lowpass=30", "-", "-o", "out.mseed", input=raw, code=2).stderr
    gpusig("filter", "copy", "-", "-o", "out.edf", input=raw, code=2)

    gpusig("filter", "highpass=2", "-", "-o", "out.mseed", "--zero-phase", "--device", device, input=raw)
    for i, (got, (name, start, hz)) in enumerate(zip(parse(tmp_path / "out.mseed")[:-1], layout, strict=True)):
        assert got[:3] == ["NW.STA.00." + name, start, hz]
        assert error(got[3], signal.sosfiltfilt(butter("highpass", 2, hz), X + i)) < 1e-10

    chosen = gpusig("filter", "lowpass=30", "-", "-o", "-", "--columns", "NW.STA.00.HHZ", input=raw).stdout
    assert chosen.startswith(raw[512 : 17 * 512]) and chosen.endswith(raw[25 * 512 :] + log)


def test_resampling(gpusig, tmp_path, device):
    raw = b"".join(records("BHZ", X, 0.5) + records("HHZ", Y, hz=100))
    gpusig("filter", "resample=10:quality=scipy", "-", "-o", "out.mseed", "--device", device, input=raw)
    z, h = parse(tmp_path / "out.mseed")
    assert (z[1:3], h[1:3]) == ([0.5, 10], [0, 10])
    assert error(z[3], signal.resample_poly(X * 1.0, 1, 2)) < 1e-10
    assert error(h[3], signal.resample_poly(Y * 1.0, 1, 10)) < 1e-10


def test_damage(gpusig, read, tmp_path):
    pieces = records("BHZ", X)
    values, message = read([b"".join(pieces)[:-200]])
    assert np.array_equal(values, [X[:350]]) and "truncated" in message
    (tmp_path / "in").write_bytes(b"".join([b"?" * 512, *pieces[1:]]))
    assert "512 bytes, the first at 0" in gpusig("filter", "copy", "in", "-o", "out.npy").stderr
    assert np.array_equal(np.load(tmp_path / "out.npy")[:, 0], X[50:])
    for bad in (pieces[2][:30] + b"\xff\xff" + pieces[2][32:], b"junk" * 33 + b"!"):
        values, message = read([*pieces[:2], bad, *pieces[3:]])
        assert np.array_equal(values, [with_gap(X, 100, 150)], equal_nan=True) and "the first at 1024" in message
    assert "no complete miniSEED record" in gpusig("info", "-", input=pieces[0][:300], code=1).stderr
    assert "miniSEED 3" in gpusig("info", "-", input=b"MS\3" + bytes(200), code=1).stderr


def test_steim_check_fails_quietly_into_a_gap(read):
    values, message = read(steim1("BHZ", i / 20, X[i : i + 13], X[i + 12] + (i == 13)) for i in (0, 13, 26))
    assert np.array_equal(values, [with_gap(X[:39], 13, 26)], equal_nan=True)
    assert "NW.STA.00.BHZ are damaged" in message and all(line.startswith("gpusig: ") for line in message.splitlines())


def test_random_damage_never_crashes():
    rng = np.random.default_rng(1)
    raw = b"".join(records("BHZ", X[:150]) + [steim1("BHN", i / 20, Y[i : i + 13], Y[i + 12]) for i in (0, 13, 26)])
    for _ in range(60):
        damaged = bytearray(raw)
        for at in rng.integers(0, 6, 6) * 512 + rng.integers(26, 80, 6):
            damaged[at] = rng.choice([0, 1, 11, 12, 100, 255, rng.integers(256)])
        command = [COMMAND, "filter", "gain=1", "-", "-o", "-", "--device", "cpu"]
        result = subprocess.run(command, input=damaged, capture_output=True, timeout=60, check=False)
        assert result.returncode in (0, 1), result.stderr
        assert all(line.startswith(b"gpusig: ") for line in result.stderr.splitlines())


@pytest.mark.parametrize(("rate", "frames"), [(100, 1), (0.1, 497), (0.8, 992), (44100, 70000), (100.41973, 1000)])
def test_from_an_array(gpusig, tmp_path, rate, frames):
    x = np.random.default_rng(0).standard_normal((frames, 2))
    np.save(tmp_path / "in.npy", x)
    message = gpusig("filter", "copy", "in.npy", "--rate", rate, "--time-axis", 0, "-o", "out.mseed").stderr
    got = parse(tmp_path / "out.mseed")
    assert [t[0] for t in got] == ["XX.X..001", "XX.X..002"] and np.array_equal([t[3] for t in got], x.T)
    assert got[0][2] == pytest.approx(rate, rel=1e-7 if message else 1e-9)
    assert f"nearest rate that it can, {got[0][2]:.12g} Hz" in message if rate == 100.41973 else not message
    assert got[0][1] == (datetime(1970, 1, 1) - START).total_seconds()
    gpusig("filter", "copy", "out.mseed", "-o", "back.npy")
    assert np.array_equal(np.load(tmp_path / "back.npy"), x)


def test_refusals(gpusig, tmp_path):
    np.save(tmp_path / "in.npy", np.full(5, np.nan))
    assert "no samples" in gpusig("filter", "copy", "in.npy", "--rate", 1, "-o", "a.mseed", code=1).stderr
    assert "cannot express" in gpusig("filter", "copy", "in.npy", "--rate", 1e12, "-o", "a.mseed", code=1).stderr
    assert not (tmp_path / "a.mseed").exists()


def test_name_and_start_go_through_edf(gpusig, tmp_path):
    gpusig("filter", "copy", "-", "-o", "a.bdf", input=b"".join(records("BHZ", X, 0.123456)))
    gpusig("filter", "copy", "a.bdf", "-o", "a.mseed")
    (got,) = parse(tmp_path / "a.mseed")
    assert got[:3] == ["NW.STA.00.BHZ", 0.123456, 20] and np.abs(got[3] - X).max() < 60000 / 2**24


def test_memory_is_flat():
    def feed(count):
        return (record(name, 5 * i, 100, bytes(400)) for i in range(count) for name in ("BHZ", "BHN"))

    arguments = ("filter", "highpass=1", "-", "-o", "-", "--device", "cpu")
    short, long = (peak_megabytes(*arguments, feed=feed(count))[0] for count in (3000, 30000))
    assert long < short + 8


def test_a_fragment_that_is_too_short_is_named(gpusig, tmp_path):
    x = np.arange(3000) % 17
    (tmp_path / "in.mseed").write_bytes(b"".join(records("BHZ", x) + records("BHN", x[:10], seconds=1000)))
    said = gpusig("filter", "bandpass=1:5", "in.mseed", "--zero-phase", "-o", "out.mseed", code=2).stderr
    assert "does not suit NW.STA.00.BHN; give --columns 1" in said
