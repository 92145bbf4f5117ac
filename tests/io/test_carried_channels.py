"""Channels that go round the chain when it makes bands, and a table's left-out signals at a new rate."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edf_events import CODES, ONSETS, assert_same_events, events, status
from edf_files import make, wave

mne, pyedflib = pytest.importorskip("mne"), pytest.importorskip("pyedflib")

BANDS = "channelize=4,am_demod"
RATE, ROWS = 1000, 4000
TIME = np.arange(ROWS) / RATE


def tones(time, *hz):
    return sum(np.sin(2 * np.pi * f * time) for f in hz)


@pytest.fixture
def table(tmp_path):
    marker, note = np.zeros(ROWS, int), np.full(ROWS, "", object)
    marker[[401, 1203, 3999]] = 7, 9, 7
    note[[801, 2402]] = "eyes, open", "blink"
    columns = {"time": TIME, "x": tones(TIME, 20), "marker": marker, "y": tones(TIME, 30, 430), "note": note}
    frame = pd.DataFrame({**columns, "trial": 1 + np.arange(ROWS) // 1000, "subject": "S1"})
    frame.to_csv(tmp_path / "in.csv", index=False)
    return frame


def nonzero(values):
    return {int(row): values[row] for row in np.flatnonzero(values)}


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_table_of_bands_keeps_events_and_labels(gpusig, tmp_path, table, device, decimal):
    dialect = {"sep": ";" if decimal == "," else ",", "decimal": decimal}
    table.to_csv(tmp_path / "in.csv", index=False, **dialect)
    assert not gpusig("filter", BANDS, "in.csv", "-o", "out.csv", "--device", device).stderr
    out = pd.read_csv(tmp_path / "out.csv", **dialect)
    x, y = ([f"{name} band {k}" for k in range(4)] for name in "xy")
    assert list(out) == ["time (s)", *x, "marker", *y, "note", "trial", "subject"]
    assert_allclose(out["time (s)"], TIME[::4])
    assert nonzero(out.marker.to_numpy()) == {100: 7, 301: 9, 999: 7}
    assert out.note.dropna().to_dict() == {200: "eyes, open", 601: "blink"}
    assert_array_equal(out.trial, table.trial[::4])
    assert set(out.subject) == {"S1"}
    assert_allclose(out["x band 0"][100:].max(), 1, atol=0.01)
    assert_allclose(out["y band 2"][100:].max(), 1, atol=0.01)
    assert out["x band 2"][100:].max() < 1e-3


def test_an_array_of_complex_bands_keeps_its_markers(gpusig, tmp_path, table, device):
    np.save(tmp_path / "in.npy", table[["x", "marker", "y"]].to_numpy())
    gpusig("filter", "channelize=4", "in.npy", "--rate", RATE, "-o", "out.npy", "--device", device)
    out = np.load(tmp_path / "out.npy")
    assert out.shape == (1000, 9)
    assert nonzero(out[:, 4]) == {100: 7, 301: 9, 999: 7}


def test_bands_in_edf_keep_a_tables_markers(gpusig, tmp_path, table):
    gpusig("filter", BANDS, "in.csv", "-o", "out.edf")
    raw = mne.io.read_raw_edf(tmp_path / "out.edf", verbose="error")
    assert raw.ch_names[3:6] == ["x band 3", "marker", "y band 0"]
    assert nonzero(raw.get_data("marker")[0].round()) == {100: 7, 301: 9, 999: 7}
    assert {"eyes, open", "blink"} <= set(raw.annotations.description)


@pytest.mark.parametrize("rate", [500, 1000])
def test_bands_in_bdf_keep_the_triggers(gpusig, tmp_path, rate):
    (tmp_path / "in.bdf").write_bytes(make([wave("C3", 500, 10), wave("C4", 500, 10), status(rate)], 3))
    gpusig("filter", BANDS, "in.bdf", "-o", "out.bdf")
    assert_same_events((ONSETS / 500, CODES), events(tmp_path / "out.bdf"), 1 / 125)


@pytest.mark.parametrize(("rate", "new_rate"), [(500, 125), (1000, 1000)])
def test_bands_in_bdf_leave_the_signals_that_are_not_chosen(gpusig, tmp_path, rate, new_rate):
    (tmp_path / "in.bdf").write_bytes(make([wave("C3", 500, 10), wave("C4", 500, 10), status(rate)], 3))
    gpusig("filter", BANDS, "in.bdf", "-o", "out.bdf", "--columns", "C3")
    with pyedflib.EdfReader(str(tmp_path / "in.bdf")) as before, pyedflib.EdfReader(str(tmp_path / "out.bdf")) as after:
        assert after.getSignalLabels() == [*(f"C3 band {k}" for k in range(4)), "C4", "Status"]
        assert list(after.getSampleFrequencies()) == [125] * 4 + [500, new_rate]
        assert_array_equal(after.readSignal(4), before.readSignal(1))
        codes = after.readSignal(5, digital=True) & 0xFFFF
    onsets = np.flatnonzero(np.diff(codes, prepend=0) > 0)
    assert_same_events((ONSETS / 500, CODES), (onsets / new_rate, codes[onsets]), 1 / 125)


@pytest.mark.parametrize("chain", ["resample=250", BANDS])
def test_a_left_out_signal_is_resampled_without_aliasing(gpusig, tmp_path, table, device, chain):
    gpusig("filter", chain, "in.csv", "--columns", "x", "-o", "out.csv", "--device", device)
    assert_allclose(pd.read_csv(tmp_path / "out.csv").y[100:-100], tones(TIME[::4], 30)[100:-100], atol=1e-4)


def test_a_left_out_signal_is_interpolated_at_a_higher_rate(gpusig, tmp_path, table):
    table.assign(y=tones(TIME, 30)).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "resample=3k", "in.csv", "--columns", "x", "-o", "out.csv")
    expected = tones(np.arange(3 * ROWS) / 3000, 30)
    assert_allclose(pd.read_csv(tmp_path / "out.csv").y[600:-600], expected[600:-600], atol=1e-4)


def test_a_left_out_signal_is_resampled_in_each_group(gpusig, tmp_path, table):
    both = [table[["time", "x"]].assign(y=sign * table.y, sensor=name) for name, sign in (("a", 1), ("b", -1))]
    pd.concat(both).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "resample=250", "in.csv", "--columns", "x", "--by", "sensor", "-o", "out.csv")
    y = pd.read_csv(tmp_path / "out.csv").y.to_numpy().reshape(2, -1)
    assert_allclose(y[:, 100:-100], np.outer([1, -1], tones(TIME[::4], 30))[:, 100:-100], atol=1e-4)


def test_a_left_out_signal_is_regridded(gpusig, tmp_path):
    time = np.cumsum(np.random.default_rng(1).uniform(0.005, 0.015, 500)).round(5)
    pd.DataFrame({"time": time, "x": tones(time, 1), "y": tones(time, 3)}).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "gain=1", "in.csv", "--columns", "x", "--regrid", "-o", "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert_allclose(out.y, np.interp(out.time, time, tones(time, 3)), atol=1e-3)


def test_text_in_a_left_out_signal_is_copied_or_becomes_a_gap(gpusig, tmp_path, table):
    damaged = table.assign(y=tones(TIME, 30).astype(object))
    damaged.loc[2000, "y"] = "ERR"
    damaged.to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "lowpass=50", "in.csv", "--columns", "x", "-o", "same.csv")
    assert pd.read_csv(tmp_path / "same.csv", dtype=str).y.equals(pd.read_csv(tmp_path / "in.csv", dtype=str).y)
    gpusig("filter", "resample=250", "in.csv", "--columns", "x", "-o", "out.csv")
    assert nonzero(pd.read_csv(tmp_path / "out.csv").y.isna().to_numpy()) == {500: True}


def test_a_slow_sensor_that_is_left_out_keeps_every_reading(gpusig, tmp_path, table):
    readings = np.full(ROWS, np.nan)
    readings[1::10] = np.random.default_rng(2).normal(size=ROWS // 10).round(4)
    table.assign(y=readings).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "resample=250", "in.csv", "--columns", "x", "-o", "out.csv")
    assert_array_equal(pd.read_csv(tmp_path / "out.csv").y.dropna(), readings[1::10])
