"""Tables whose rows belong to several recordings."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from filter_support import butter

pytest_plugins = ["table_support"]

RATE = 250


def recordings(keys, lengths=None, timed=True):
    """One after another, each at a level of its own."""
    rng, frames = np.random.default_rng(0), []
    for i, key in enumerate(keys):
        n = lengths[i] if lengths else 300
        time = {"time": np.arange(n) / RATE} if timed else {}
        frames.append(pd.DataFrame({**time, **key, "value": (100 * i + rng.normal(0, 1, n)).round(4)}))
    return pd.concat(frames, ignore_index=True)


def by_time(frame):
    return frame.sort_values("time", kind="stable", ignore_index=True)


def filtered(tables, frame, chain, *flags):
    return pd.read_csv(io.BytesIO(tables.filtered(chain, frame.to_csv(index=False), *flags)))


def lowpass(x):
    return signal.sosfilt(butter("lowpass", 20, RATE), x)


SENSORS = recordings([{"sensor": name} for name in "ABC"])
CASES = {
    "long": (by_time(SENSORS), ()),
    "long, of unequal lengths": (by_time(recordings([{"x": "acc"}, {"x": "gyro"}], [400, 150])), ()),
    "long, by a number": (by_time(recordings([{"n°": i} for i in (7, 3, 11)])), ()),
    "long, by a small number": (by_time(recordings([{"k": i} for i in (1, 2, 3)])), ()),
    "long, by a fraction": (by_time(recordings([{"depth": d} for d in (0.5, 1.5, 2.5)])), ()),
    "long, wider than the first rows": (by_time(recordings([{"device": i} for i in range(260)], [6] * 260)), ()),
    "long, by a number and with no time": (
        by_time(recordings([{"ch": i} for i in (1, 2, 3)])).drop(columns="time"),
        ("--rate", RATE),
    ),
    "long, with no time": (by_time(SENSORS).drop(columns="time"), ("--rate", RATE)),
    "staggered": (by_time(SENSORS.assign(time=SENSORS["time"] + SENSORS.index // 300 * 0.001)), ()),
    "stacked": (recordings([{"Vp": i} for i in (4, 9, 2)], [300, 200, 500]), ()),
    "stacked, with no time": (recordings([{"subject": i} for i in (1, 2)], timed=False), ("--rate", RATE)),
    "stacked, under any name": (recordings([{"pid": i} for i in (7, 8, 12)], timed=False), ("--rate", RATE)),
    "trials of subjects": (recordings([{"subject": s, "trial": t} for s in "ab" for t in (1, 2, 3)]), ()),
    "trials with no time": (recordings([{"trial": t} for t in (1, 2, 3)], timed=False), ("--rate", RATE)),
    "named by the flag": (recordings([{"k": k} for k in "pq"], timed=False), ("--rate", RATE, "--by", "k")),
}


@pytest.mark.parametrize("case", CASES)
def test_each_group_is_filtered_alone_and_rows_keep_their_places(tables, device, case):
    frame, flags = CASES[case]
    keys = [name for name in frame if name not in ("time", "value")]
    out = filtered(tables, frame, "lowpass=20", "--device", device, *flags)
    pd.testing.assert_frame_equal(out.drop(columns="value"), frame.drop(columns="value"))
    assert_allclose(out["value"], frame.groupby(keys)["value"].transform(lowpass), atol=1e-7)


@pytest.mark.parametrize("case", ["long", "stacked"])
def test_each_group_is_resampled_alone(tables, case):
    frame, key = CASES[case][0], CASES[case][0].columns[1]
    out = filtered(tables, frame, "resample=50:scipy")
    for name, rows in frame.groupby(key):
        expected = signal.resample_poly(rows["value"], 1, 5)
        assert_allclose(out[out[key] == name]["value"], expected, atol=1e-9)
        assert_allclose(out[out[key] == name]["time"], np.arange(len(expected)) / 50, atol=1e-12)
    assert out["time"].is_monotonic_increasing == (case == "long")


def test_one_recording_may_run_through_its_trials(tables):
    x = np.sin(np.arange(900) / 20).round(5)
    frame = pd.DataFrame({"time": np.arange(900) / RATE, "trial": np.arange(900) // 300, "x": x})
    assert_allclose(filtered(tables, frame, "lowpass=20")["x"], lowpass(x), atol=1e-9)
    assert_allclose(
        filtered(tables, frame.drop(columns="time"), "lowpass=20", "--rate", RATE)["x"], lowpass(x), atol=1e-9
    )


@pytest.mark.parametrize(
    "state",
    [
        {"sensor": np.where(np.arange(900) % 300 > 280, "FAULT", "OK")},
        {"person": np.arange(900) // 200 % 2},
        {"parity": ["even", "odd"] * 450},
    ],
    ids=lambda state: next(iter(state)),
)
def test_a_state_does_not_divide_an_even_recording(tables, state):
    x = np.sin(np.arange(900) / 20).round(5)
    frame = pd.DataFrame({"time": np.arange(900) / RATE, "x": x, **state})
    assert_allclose(filtered(tables, frame, "lowpass=20")["x"], lowpass(x), atol=1e-9)


def test_grouping_can_be_turned_off(tables):
    frame = CASES["stacked, with no time"][0]
    out = filtered(tables, frame, "lowpass=20", "--rate", RATE, "--by", "none")
    assert_allclose(out["value"], lowpass(frame["value"]), atol=1e-9)


def test_an_array_holds_one_group(tables):
    text = by_time(SENSORS).to_csv(index=False)
    tables.run("filter", "copy", tables.put(text), "-o", "out.npy", code=2)
    assert "--by sensor=A," in tables.said
    assert_allclose(tables.values(text, "--by", "sensor=B")[:, 0], SENSORS["value"][300:600])


def test_a_group_that_the_chain_does_not_suit_is_named(tables):
    text = recordings([{"subject": 1}, {"subject": 2}], [300, 5]).to_csv(index=False)
    assert "subject is '2'" in tables.refusal(text, "--zero-phase", code=2)


def test_comments_and_the_last_line_survive_sorting(tables):
    rows = by_time(SENSORS).to_csv(index=False, lineterminator="\r\n").splitlines(keepends=True)
    text = "".join(["# made by hand\r\n", *rows[:50], "# a pause\r\n", *rows[50:]]).replace(".0\r", "\r")
    assert tables.filtered("copy", text.rstrip()) == text.encode()


def test_a_reading_does_not_divide_rows_that_are_stamped_in_packets(tables):
    raw = np.random.default_rng(0).normal(512, 40, 6000).round().astype(int)
    frame = pd.DataFrame({"time (s)": np.arange(6000) // 4 * 4 / RATE, "raw": raw, "volts": raw * 0.004})
    assert_allclose(filtered(tables, frame, "lowpass=20", "--rate", RATE)["raw"], lowpass(raw), atol=1e-6)


def test_a_nul_in_a_cell_does_not_end_its_row(tables):
    text = by_time(SENSORS).to_csv(index=False).replace("A", "A\0\0", 2)
    rows = [line.split(",") for line in tables.filtered("lowpass=20", text).decode().splitlines()]
    assert [(len(row), row[:2]) for row in rows] == [(3, line.split(",")[:2]) for line in text.splitlines()]


def test_a_group_too_short_to_have_a_rate_is_named(tables):
    text = by_time(SENSORS).to_csv(index=False).replace("A", "a.", 1)
    assert "the rows whose sensor is 'a.'" in tables.refusal(text, code=2)


@pytest.mark.parametrize("sensors", ["A", "AB"])
def test_a_gap_is_numbered_among_all_channels(tables, sensors):
    frame = recordings([{"sensor": name, "marker": 0} for name in sensors])
    frame.loc[frame.index % 100 == 7, "marker"] = 1
    frame.loc[len(frame) - 50, "value"] = np.nan
    filtered(tables, frame, "lowpass=20")
    assert "the first in channel 2 at frame 250" in tables.said


def test_advice_with_an_apostrophe_can_be_pasted(tables, gpusig):
    frame = recordings([{"subject": name} for name in ("O'Brien", "Smith")])
    tables.put(frame.to_csv(index=False).encode(), "a.csv")
    words = ("filter", "copy", tables.folder / "a.csv", "-o", tables.folder / "b.npy")
    advice = re.search("as in (.*), or", gpusig(*words, code=2).stderr)[1]
    gpusig(*words, *shlex.split(advice))
    assert_allclose(np.load(tables.folder / "b.npy").ravel(), frame["value"][:300])
