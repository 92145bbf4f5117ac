"""What EDF and BDF hold beside their signals: events, annotations and the header's fields, against MNE and pyEDFlib."""

import json
import resource
from datetime import datetime

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from description_support import description_of
from edf_events import CODES, ONSETS, assert_same_events, codes, events, read_raw, status
from edf_files import Signal, annotations, make, mixed, parse, wave
from filter_support import butter

mne = pytest.importorskip("mne")
pyedflib = pytest.importorskip("pyedflib")
highlevel = pytest.importorskip("pyedflib.highlevel")


@pytest.mark.parametrize("output", ["out.bdf", "out.edf"])
@pytest.mark.parametrize(("chain", "period"), [("bandpass=0.5:40", 0), ("resample=128", 1 / 128), ("resample=1k", 0)])
def test_trigger_codes_are_kept(gpusig, tmp_path, chain, period, output):
    (tmp_path / "in.bdf").write_bytes(make([wave("Cz", 500, 10), status()], 3))
    gpusig("filter", chain, "in.bdf", "-o", output, "--zero-phase")
    assert_same_events((ONSETS / 500, CODES), events(tmp_path / output), period + 1e-9)


@pytest.mark.parametrize("rate", [500, 1000])
def test_events_that_are_not_chosen_follow_the_rate(gpusig, tmp_path, rate):
    (tmp_path / "in.bdf").write_bytes(make([wave("C3", 500, 10), wave("C4", 500, 10), status(rate)], 3))
    gpusig("filter", "resample=250", "in.bdf", "-o", "out.bdf", "--columns", "1-2")
    assert read_raw(tmp_path / "out.bdf").n_times == 2500
    assert_same_events((ONSETS / 500, CODES), events(tmp_path / "out.bdf"), 1 / 250)


def test_scaled_codes_are_known_by_their_values(gpusig, tmp_path):
    stored = np.rint(codes() * 65535 / 255.5).astype(int) - 32768
    line = Signal("Aux 3", stored, "uV", 0, 255.5, -32768, 32767)
    quiet = Signal("Aux 4", np.random.default_rng(0).integers(99, 102, (10, 500)), "uV", -2048, 2047)
    (tmp_path / "in.edf").write_bytes(make([wave("Cz", 500, 10), line, quiet]))
    gpusig("filter", "highpass=1", "in.edf", "-o", "out.edf")
    got = parse(tmp_path / "out.edf")[1]
    assert np.array_equal(got[1].stored, stored) and np.array_equal(got[1].values, line.values)
    assert abs(got[2].values[2500:].mean()) < 0.1


@pytest.mark.parametrize("chain", ["bandpass=0.5:40", "bandpass=0.5:40,notch=50,resample=250"])
@pytest.mark.parametrize(("name", "channel"), [("eeg-status.bdf", None), ("eeg-trigger.edf", "DIG DTRIG")])
def test_real_triggers(gpusig, data, tmp_path, name, channel, chain):
    path = data / "studies" / name
    gpusig("filter", chain, path, "-o", name, "--zero-phase")
    assert_same_events(events(path, channel), events(tmp_path / name, channel), 1 / 250)
    assert abs(read_raw(tmp_path / name).times[-1] - read_raw(path).times[-1]) < 0.01


def test_real_event_marker(gpusig, data, tmp_path):
    path = data / "sensors" / "sleep-psg.edf"
    gpusig("filter", "highpass=0.1", path, "-o", "out.edf")
    before, after = parse(path)[1][-1], parse(tmp_path / "out.edf")[1][-1]
    assert after.filters == before.filters and np.array_equal(after.values, before.values)


@pytest.mark.parametrize(
    ("before", "chain", "after"),
    [
        ("", "bandpass=0.5:40,notch=50", "HP:0.5Hz LP:40Hz N:50Hz"),
        ("DC", "highpass=1", "HP:1Hz"),
        ("HP: DC; LP: 417 Hz", "bandpass=1:30", "HP:1Hz; LP:30Hz"),
        ("HP:2Hz LP:1kHz [cassette]", "bandpass=1:30", "HP:2Hz LP:30Hz [cassette]"),
        ("HP:10s LP:20Hz", "highpass=0.1,resample=100", "HP:0.1Hz LP:20Hz"),
        ("HP:0.1Hz", "bandstop=48:52,medfilt=3,resample=100", "HP:0.1Hz N:48-52Hz medfilt LP:50Hz"),
        ("word " * 15 + "word", "lowpass=30", "word " * 14 + "LP:30Hz"),
        ("HP:0.1Hz", "gain=3", "HP:0.1Hz"),
    ],
)
def test_prefiltering_describes_the_output(gpusig, tmp_path, before, chain, after):
    raw = make([wave("a", 200, filters=before), wave("kept", 200, filters=before)])
    gpusig("filter", chain, "-", "-o", "out.edf", "--columns", "a", input=raw)
    with pyedflib.EdfReader(str(tmp_path / "out.edf")) as file:
        assert (file.getPrefilter(0), file.getPrefilter(1)) == (after, before)


def test_mne_reads_the_new_band(gpusig, tmp_path):
    gpusig("filter", "bandpass=0.5:40", "-", "-o", "out.bdf", input=make([wave("Cz", 500, 10), status()], 3))
    info = read_raw(tmp_path / "out.bdf").info
    assert (info["highpass"], info["lowpass"]) == (0.5, 40)


def test_the_description_is_read(tmp_path):
    (tmp_path / "in.edf").write_bytes(make(mixed(), kind="EDF+C"))
    tags, notes = description_of(tmp_path / "in.edf")
    assert tags == {"patient": "P-7 F 02-MAY-1951 Doe", "recording": "Startdate 02-MAR-2002 EEG-3 NN Box"}
    with pyedflib.EdfReader(str(tmp_path / "in.edf")) as file:
        onsets, durations, texts = file.readAnnotations()
    assert notes == list(zip(onsets, np.maximum(durations, 0), texts, strict=True)) and len(notes) == 2


@pytest.mark.parametrize(
    ("patient", "expected"), [("P-7 F 02-MAY-1951 Doe", "P-7 F 02-MAY-1951 Doe"), ("Jo Doe, 33", "X X X X Jo Doe, 33")]
)
def test_the_fields_come_back_from_a_table(gpusig, tmp_path, patient, expected):
    raw = make([wave("a", 200), mixed()[2]], kind="EDF+C", patient=patient)
    gpusig("filter", "copy", "-", "-o", "a.csv", input=raw)
    gpusig("filter", "copy", "a.csv", "-o", "out.edf")
    header = parse(tmp_path / "out.edf")[0]
    assert (header["patient"], header["recording"]) == (expected, "Startdate 02-MAR-2002 EEG-3 NN Box")
    with pyedflib.EdfReader(str(tmp_path / "out.edf")) as file:
        assert list(file.readAnnotations()[2]) == ["Arousal", "Ende ü"]


@pytest.mark.parametrize("suffix", ["edf", "bdf"])
@pytest.mark.parametrize("count", [1, 700])
def test_annotations_and_the_start_come_from_another_format(gpusig, tmp_path, suffix, count):
    notes = [{"core:sample_start": 3 * i, "core:sample_count": i % 3, "core:label": f"Ü {i}"} for i in range(count)]
    capture = {"core:sample_start": 0, "core:datetime": "2021-06-18T23:17:51.25Z"}
    meta = {
        "global": {"core:datatype": "rf64_le", "core:sample_rate": 250},
        "captures": [capture],
        "annotations": notes,
    }
    (tmp_path / "in.sigmf-meta").write_text(json.dumps(meta))
    np.random.default_rng(0).standard_normal(2503).tofile(tmp_path / "in.sigmf-data")
    gpusig("filter", "resample=100", "in.sigmf-meta", "-o", f"out.{suffix}")
    with pyedflib.EdfReader(str(tmp_path / f"out.{suffix}")) as file:
        assert file.getStartdatetime().replace(microsecond=0) == datetime(2021, 6, 18, 23, 17, 51)
        assert file.starttime_subsecond == 2500000 and file.getNSamples()[0] == 1002
        assert list(file.readAnnotations()[2]) == [note["core:label"] for note in notes]
    got = read_raw(tmp_path / f"out.{suffix}").annotations
    assert np.allclose(got.onset, 3 * np.arange(count) / 250) and np.allclose(got.duration, np.arange(count) % 3 / 250)


@pytest.mark.parametrize(
    "column",
    [
        [0, 1, 7, 255],
        [-1, 40000, 65000, 3],
        [0, 100000, 300000, 5000000],
        [0, 0.5, 3.3, 0.1],
        [1042, 1042, 1042, 1042],
        [7654321, 7654321, 7654322, 7654323],
    ],
    ids=str,
)
def test_codes_from_a_table_are_exact(gpusig, tmp_path, column):
    marker = np.full(400, float(column[0]))
    marker[[50, 150, 250]] = column[1:]
    table = np.column_stack([np.arange(400) / 100, np.random.default_rng(0).standard_normal(400), marker])
    np.savetxt(tmp_path / "in.csv", table, "%.10g", ",", header="time,eeg,marker", comments="")
    gpusig("filter", "lowpass=10", "in.csv", "-o", "out.edf")
    with pyedflib.EdfReader(str(tmp_path / "out.edf")) as file:
        assert np.allclose(file.readSignal(1), marker, 1e-13, 1e-12)


def test_codes_that_need_more_bits(gpusig, tmp_path):
    rows = (f"{i / 100},{np.sin(i)},{ {50: 1, 90: 70001}.get(i, '') }\n" for i in range(400))
    (tmp_path / "in.csv").write_text("time,eeg,Trigger\n" + "".join(rows))
    assert "write .bdf" in gpusig("filter", "lowpass=10", "in.csv", "-o", "out.edf", code=1).stderr
    gpusig("filter", "lowpass=10", "in.csv", "-o", "out.bdf")
    assert_same_events((np.array([0.5, 0.9]), [1, 70001]), events(tmp_path / "out.bdf"), 0)


def test_one_huge_stretch(gpusig, tmp_path):
    x = np.random.default_rng(0).standard_normal(20000)
    x[5000:5500] *= 1e4
    np.save(tmp_path / "in.npy", x)
    arguments = ("filter", "copy", "in.npy", "--rate", 100, "-o")
    message = gpusig(*arguments, "out.edf", code=1).stderr
    assert "write .bdf" in message and "--range" in message and not (tmp_path / "out.edf").exists()
    assert not gpusig(*arguments, "out.bdf").stderr
    assert not gpusig(*arguments, "coarse.edf", "--sample-type", "s16").stderr
    assert f"{np.sum(np.abs(x) > 10)} samples clipped" in gpusig(*arguments, "out.edf", "--range=-10:10").stderr
    with pyedflib.EdfReader(str(tmp_path / "out.edf")) as file:
        assert np.abs(file.readSignal(0) - np.clip(x, -10, 10)).max() <= 10.001 / 65535


@pytest.mark.parametrize("shape", ["ramp", "pulse", "step", "counts"])
def test_wide_ranges_that_lose_nothing(gpusig, tmp_path, shape):
    t = np.arange(20000.0)
    counts = np.where(t == 7, 60000, np.random.default_rng(0).integers(0, 3, len(t)))
    x = {"ramp": t * 0.37, "pulse": 1.0 * (t == 100), "step": 1.5 * (t > 100), "counts": counts}[shape]
    np.save(tmp_path / "in.npy", x)
    gpusig("filter", "copy" if shape == "counts" else "highpass=0.5,lowpass=5", "in.npy", "--rate", 100, "-o", "a.edf")
    (got,) = parse(tmp_path / "a.edf")[1]
    sos = np.vstack([butter("highpass", 0.5, 100), butter("lowpass", 5, 100)])
    assert np.abs(got.values - (x if shape == "counts" else signal.sosfilt(sos, x))).max() <= got.step


@pytest.mark.parametrize(("columns", "seconds"), [("1-2", 9.596), ("1", 10)])
def test_a_new_rate_gets_new_records(gpusig, tmp_path, columns, seconds):
    signals = [wave("a", 1228, 1), wave("b", 1228, 1), annotations([0], {0: "+9.5\x150.05\x14late\x14\0"})]
    raw = make(signals, kind="EDF+C", duration=9.59375)
    gpusig("filter", "resample=250", "-", "-o", "out.edf", "--columns", columns, input=raw)
    with pyedflib.EdfReader(str(tmp_path / "out.edf")) as file:
        assert file.getNSamples()[0] == round(250 * seconds) and file.getSampleFrequency(0) == pytest.approx(250)
        assert [list(each) for each in file.readAnnotations()] == [[9.5], [0.05], ["late"]]
        assert columns == "1-2" or np.allclose(file.readSignal(1)[:1228], signals[1].values, 0, 1e-9)


def test_long_breaks_take_no_room(gpusig, tmp_path):
    onsets = [3600 * (i // 10) + i % 10 + 0.25 * (i >= 10) for i in range(200)]
    signals = [wave("a", 500, 200), wave("b", 50, 200), annotations(onsets)]
    (tmp_path / "in.edf").write_bytes(make(signals, kind="EDF+D"))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    gpusig("filter", "highpass=2", "in.edf", "-o", "out.edf", "--device", "cpu", preexec_fn=limit)
    header, got = parse(tmp_path / "out.edf")
    assert header["kind"] == "EDF+D" and np.array_equal(got[2].stored, signals[2].stored)
    for before, after in zip(signals[:2], got[:2], strict=True):
        rate = before.stored.shape[1]
        expected = signal.sosfilt(butter("highpass", 2, rate), before.values.reshape(20, -1))
        assert np.abs(after.values.reshape(20, -1) - expected)[:, 5 * rate :].max() <= after.step


@pytest.mark.parametrize(("name", "own", "other"), [("out.edf", "s16", "f32"), ("out.bdf", "s24", "s16")])
def test_sample_type(gpusig, name, own, other):
    arguments = ("filter", "copy", "-", "-o", name, "--sample-type")
    assert "leave out --sample-type" in gpusig(*arguments, other, input=make([wave("a", 50)]), code=2).stderr
    gpusig(*arguments, own, input=make([wave("a", 50)]))


def test_pyedflib_reads_what_is_written(gpusig, tmp_path):
    source = tmp_path / "in.edf"
    source.write_bytes(make(mixed(), kind="EDF+C"))
    np.save(tmp_path / "in.npy", np.random.default_rng(0).standard_normal((1009, 3)) * [1, 3e-9, 4e11])
    wavfile.write(tmp_path / "in.wav", 8000, np.arange(-4000, 4000, dtype=np.int16))
    jobs = [("highpass=1", source), ("resample=2.5", source), ("copy", "in.npy", "--rate", 250), ("copy", "in.wav")]
    for job in jobs:
        for name in ("out.edf", "out.bdf"):
            gpusig("filter", *job, "-o", name, "--overwrite")
            expected = [s for s in parse(tmp_path / name)[1] if "Annotations" not in s.label]
            with pyedflib.EdfReader(str(tmp_path / name)) as file:
                assert file.getSignalLabels() == [s.label for s in expected]
                for i, each in enumerate(expected):
                    assert np.abs(file.readSignal(i) - each.values).max() < 1e-3 * each.step
                if job[1] == source:
                    onsets, _, texts = file.readAnnotations()
                    assert (list(onsets), list(texts)) == ([3.25, 18.75], ["Arousal", "Ende ü"])
                    assert file.getStartdatetime().replace(microsecond=0) == datetime(2002, 3, 2, 14, 27, 5)


def test_reads_what_pyedflib_writes(gpusig, tmp_path):
    path = str(tmp_path / "in.bdf")
    headers = highlevel.make_signal_headers(
        ["a", "b"], sample_frequency=128, digital_min=-(2**23), digital_max=2**23 - 1
    )
    highlevel.write_edf(path, np.random.default_rng(0).uniform(-199, 199, (2, 1280)), headers)
    gpusig("filter", "copy", path, "-o", "out.npy")
    assert np.allclose(np.load(tmp_path / "out.npy").T, highlevel.read_edf(path)[0], 0, 1e-11)
