"""A table's columns that are not signals: events, labels, counters and no-value codes."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from filter_support import butter

pytest_plugins = ["table_support"]

N, RATE = 1000, 250
RNG = np.random.default_rng(0)
EEG = RNG.normal(0, 1, N).round(5)
MARKERS = {51: 1, 252: 2, 253: 3, 498: 1, 777: 2}


def codes(places, rest=0):
    return [places.get(i, rest) for i in range(N)]


def table(**columns):
    return pd.DataFrame({"time": np.arange(N) / RATE, "eeg": EEG, **columns})


def filtered(tables, frame, chain, *flags):
    out = tables.filtered(chain, frame.to_csv(index=False), *flags)
    return pd.read_csv(io.BytesIO(out), comment="#")


def band(x):
    return signal.sosfiltfilt(butter("bandpass", (0.5, 40), RATE), x)


CROWDED = codes({i: 1 + i % 7 for i in range(3, N, 5)})
SLOW = np.round(70 + 12 * np.sin(np.arange(N) / 150)).astype(int)

CARRIED = {
    "marker": ("event", codes(MARKERS)),
    "通道七": ("event", codes(MARKERS)),
    "offset codes": ("event", codes({100: 65281, 101: 65281, 600: 65312}, rest=65280)),
    "late": ("event", codes({990: 7, 995: 9})),
    "blank between": ("event", codes(MARKERS, rest=None)),
    "Ventil": ("event", np.arange(N) // 70 % 2 * 3.3),
    "patient": ("label", [1042] * N),
    "gain": ("label", [2.5] * N),
    "stage": ("label", np.arange(N) // 90 % 5),
    "Zählwerk": ("clock", (np.arange(N) + 17) % 256),
    "lossy": ("clock", np.delete(np.arange(N + 3), [9, 400, 401])),
    "nSeq": ("clock", np.arange(N) % 16),
    **dict.fromkeys(["ÉVÉNEMENT", "МАРКЕР", "事件标记", "Triggerkanal", "stim_type"], ("event", CROWDED)),
    "held": ("event", np.where(np.arange(N) % 100 < 70, 1 + np.arange(N) // 100 % 3, 0)),
    "Schlafstadium": ("label", np.arange(N) // 90 % 5),
    "phase": ("label", 1 + np.arange(N) // 250),
    "uni": ("label", np.repeat([1, 4, 2, 6, 3], N // 5)),
}

SIGNALS = {
    "quiet": RNG.normal(512, 0.4, N).round().astype(int),
    "quieter": RNG.normal(512, 0.2, N).round().astype(int),
    "flicker": 2047 + (RNG.random(N) < 0.02),
    "about zero": RNG.normal(0, 0.22, N).round().astype(int),
    "one bump": np.round(40 * np.exp(-(((np.arange(N) - 500) / 9.0) ** 2))).astype(int),
    "drift": 20 + np.arange(N) // 150,
    "rain (mm)": codes({100: 2, 400: 1, 900: 5}),
    "Marker X": RNG.normal(0, 1, N).round(3),
    "sensor": RNG.integers(0, 1024, N),
    **dict.fromkeys(["Subject HR", "Stage position", "Event rate", "state_x", "activity"], SLOW),
    "Stim EMG": 2048 + np.round(3 * np.sin(np.arange(N) / 90)).astype(int),
    "Marker 1 (mm)": RNG.normal(0, 1, N).round(3),
    "frame": RNG.integers(400, 600, N),
    "last bit": RNG.choice([21.0, 21.1], N),
    "counts": RNG.poisson(0.02, N),
}


def test_only_signals_are_filtered(tables, device):
    frame = table(**{name: values for name, (_, values) in CARRIED.items()}, **SIGNALS)
    out = filtered(tables, frame, "bandpass=0.5:40", "--zero-phase", "--device", device)
    for name in CARRIED:
        assert_array_equal(out[name], frame[name], name)
    for name in ("eeg", *SIGNALS):
        assert_allclose(out[name], band(frame[name].to_numpy(float)), atol=1e-8, err_msg=name)
    assert "not filtered: '通道七'" in tables.said and "'marker'" not in tables.said


def test_info_gives_each_role_and_its_reason(tables):
    text = table(**{name: values for name, (_, values) in CARRIED.items()}).to_csv(index=False)
    found = {each["name"]: each for each in tables.info(text)["roles"]}
    assert {name: each["role"] for name, each in found.items()} == {
        "eeg": "signal",
        **{name: role for name, (role, _) in CARRIED.items()},
    }
    assert found["Ventil"]["reason"] == "it has only two levels"


def test_a_lone_square_wave_is_filtered(tables):
    frame = pd.DataFrame({"time": np.arange(N) / RATE, "v": np.arange(N) // 50 % 2, "gain": 2})
    out = filtered(tables, frame, "bandpass=0.5:40", "--zero-phase")
    assert_allclose(out["v"], band(frame["v"].to_numpy(float)), atol=1e-9)
    assert set(out["gain"]) == {2}


@pytest.mark.parametrize(
    ("columns", "changed"),
    [
        ("EEG*,!EEG Ref", {"eeg", "EEG Cz (uV)"}),
        ("!eeg,!*Cz", {"EEG Ref", "EOG"}),
        ("*", {"eeg", "EEG Cz (uV)", "EEG Ref", "EOG"}),
        ("marker,6", {"marker", "EOG"}),
    ],
)
def test_patterns_and_exclusions(tables, columns, changed):
    frame = table(**{"EEG Cz (uV)": EEG, "EEG Ref": EEG, "marker": codes(MARKERS), "EOG": EEG})
    out = filtered(tables, frame, "gain=20", "--columns", columns)
    assert {name for name in frame if not np.allclose(out[name], frame[name])} == changed


@pytest.mark.parametrize("flags", [(), ("--columns", "eeg")])
@pytest.mark.parametrize(("rate", "rows"), [(50, [10, 50, 51, 100, 155]), (1000, [204, 1008, 1012, 1992, 3108])])
def test_every_event_follows_a_new_rate(tables, flags, rate, rows):
    words = codes({row: f"stim {row}" for row in MARKERS}, rest="none")
    out = filtered(tables, table(marker=codes(MARKERS), event=words, patient=1042), f"resample={rate}", *flags)
    assert out["marker"][out["marker"] != 0].to_dict() == dict(zip(rows, MARKERS.values()))
    assert out["event"][out["event"] != "none"].to_dict() == {r: f"stim {row}" for r, row in zip(rows, MARKERS)}
    assert set(out["patient"]) == {1042}
    same = filtered(tables, table(event=codes(dict.fromkeys(MARKERS, "stim"), rest=None)), f"resample={rate}")
    assert same["event"].dropna().to_dict() == dict.fromkeys(rows, "stim")


@pytest.mark.parametrize("output", ["out.csv", "out.npy"])
def test_events_that_crowd_the_end_move_back(tables, output):
    burst = {N - 12 + 2 * i: i + 1 for i in range(6)}
    out = tables.filtered("resample=5", table(marker=codes(burst)).to_csv(index=False), output=output)
    marker = pd.read_csv(io.BytesIO(out))["marker"] if output == "out.csv" else np.load(io.BytesIO(out))[:, 1]
    assert len(marker) == 20 and [code for code in marker if code] == [1, 2, 3, 4, 5, 6] and marker[19] == 6


def test_more_events_than_rows_is_an_error(tables):
    text = table(marker=codes({i: 1 + i % 3 for i in range(0, N, 40)})).to_csv(index=False)
    assert "'marker' has more events than the output has rows" in tables.refusal(text, chain="resample=5")


def test_regridding_does_not_interpolate_codes(tables):
    frame = table(marker=codes({99: 4, 300: 8})).drop(index=[100, 101, 299])
    marker = tables.values(frame.to_csv(index=False), "--regrid")[:, 1]
    assert {int(row): marker[row] for row in np.flatnonzero(marker)} == {99: 4, 300: 8}


def test_a_loggers_record_number_passes_through(tables):
    head = '"TOA5","Site"\n"TIMESTAMP","RECORD","AirT"\n"TS","RN","Deg C"\n"","","Smp"\n'
    rows = "".join(f'"2021-06-18 10:{i // 60:02}:{i % 60:02}",{10 + i},{20 + EEG[i]}\n' for i in range(600))
    out = pd.read_csv(io.BytesIO(tables.filtered("lowpass=0.1", head + rows)), skiprows=[0, 2, 3])
    assert out["RECORD"].tolist() == list(range(10, 610))


USUAL_CODES = [-9999, 9.9e37, float(np.float32(9.9e37)), -999.25, 65535, -3.4028235e38]


@pytest.mark.parametrize(("code", "flags"), [*((code, ()) for code in USUAL_CODES), (-1, ("--missing", "7,-1"))])
def test_a_no_value_code_is_a_gap(tables, code, flags):
    x = 12 + np.sin(np.arange(N) / 90)
    frame = table(v=np.where(np.arange(N) == 300, code, x))
    out = filtered(tables, frame, "lowpass=10", "--zero-phase", *flags)["v"]
    assert np.flatnonzero(out.isna()).tolist() == [300]
    assert_allclose(out.drop(300), np.delete(signal.sosfiltfilt(butter("lowpass", 10, RATE), x), 300), atol=1e-4)
    assert filtered(tables, frame, "copy", *flags)["v"][300] == pytest.approx(code, rel=1e-15)


@pytest.mark.parametrize(("scale", "flags"), [(4000, ()), (1, ("--missing", "none"))])
def test_the_same_number_among_its_like_is_a_value(tables, scale, flags):
    x = np.where(np.arange(N) == 3, -9999, (scale * EEG).round(1))
    assert_array_equal(tables.values(table(v=x).to_csv(index=False), *flags)[:, 1], x)


def test_comments_and_settings_outlast_a_new_rate(tables):
    rows = [f"{i / RATE},{EEG[i]}\n" for i in range(N)]
    rows.insert(500, "# electrode moved\n")
    lines = tables.filtered("resample=50", "t,eeg\n" + "".join(rows)).decode().splitlines()
    assert lines.index("# electrode moved") == 101 and len(lines) == 202

    settings = ["Record Length,1000,Points", "Sample Interval,0.004,s", "Source,CH1,"] + [",,"] * (N - 3)
    text = "".join(f"{settings[i]},{i / RATE},{EEG[i]}\n" for i in range(N))
    out = pd.read_csv(io.BytesIO(tables.filtered("resample=50", text)), header=None)
    assert out[1][:3].tolist() == ["200", "0.020", "CH1"] and out[0][3:].isna().all()


def test_an_identifier_that_varies_becomes_annotations(tables, tmp_path):
    text = table(trial=1 + np.arange(N) // 500).to_csv(index=False)
    (tmp_path / "trials.edf").write_bytes(tables.filtered("copy", text, output="out.edf"))
    notes = pytest.importorskip("mne").read_annotations(tmp_path / "trials.edf")
    assert list(zip(notes.description, notes.onset, notes.duration)) == [("trial 1", 0, 2), ("trial 2", 2, 2)]


def test_brief_codes_under_a_labels_name_outlast_a_lower_rate(tables):
    out = tables.filtered("resample=50", table(condition=codes(MARKERS)).to_csv(index=False), output="out.npy")
    assert [code for code in np.load(io.BytesIO(out))[:, 1] if code] == list(MARKERS.values())
    crowded = {i: 1 + i % 3 for i in range(0, N, 7)}
    label = filtered(tables, table(label=codes(crowded)), "resample=50")["label"]
    assert label[label != 0].tolist() == list(crowded.values())


@pytest.mark.parametrize("output", ["out.csv", "out.npy"])
def test_a_noisy_trigger_line_keeps_its_pulses_at_a_lower_rate(tables, output):
    pulses = np.array([101, 302, 503, 704])
    line = (np.array(codes(dict.fromkeys(pulses, 5))) + EEG / 100).round(4)
    out = io.BytesIO(tables.filtered("resample=50", table(Trigger=line).to_csv(index=False), output=output))
    kept = pd.read_csv(out)["Trigger"].to_numpy() if output == "out.csv" else np.load(out)[:, 1]
    assert_array_equal(kept[kept > 1], line[pulses])
    assert_allclose(np.flatnonzero(kept > 1), pulses / 5, atol=0.9)


def test_lone_markers_that_vary_freely_are_positions(tables):
    frame = table().rename(columns={"eeg": "Marker 1"})
    assert_allclose(filtered(tables, frame, "bandpass=0.5:40", "--zero-phase")["Marker 1"], band(EEG), atol=1e-8)
