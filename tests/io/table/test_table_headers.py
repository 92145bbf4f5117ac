"""What a table's header says: its rate, its start, its length and its names."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from filter_support import level
from table_support import joined, timed

pytest_plugins = ["table_support"]

X = np.round(np.random.default_rng(0).normal(0, 1, (600, 3)), 4)
COUNTS = np.random.default_rng(0).integers(-60, 60, (600, 3))


def unix(text):
    return pd.Timestamp(text).timestamp()


def summary(info):
    return info["frames"], info["sample_rate"], info["warnings"]


@pytest.mark.parametrize(
    ("start", "rate", "values"),
    [
        ("1600000000.000000", "4.000000", X[:, :1]),
        ("1600000000", "4", X[:, :1]),
        ("1600000000.000000", "4.000000", COUNTS[:, :1]),
        ("1600000000.000000", "4.000000", COUNTS),
        ("2020-09-13 12:26:40", "4.0", X[:, :1]),
    ],
)
def test_a_start_and_a_rate_above_the_rows(tables, start, rate, values):
    text = joined([[start] * values.shape[1], [rate] * values.shape[1], *values], ", ")
    assert_array_equal(tables.values(text), values)
    info = tables.info(text)
    assert (*summary(info), info["start_time"]) == (600, 4, [], 1.6e9)
    assert summary(tables.info(tables.filtered("resample=2", text))) == (300, 2, [])


def test_a_start_and_a_rate_below_a_title(tables):
    assert_array_equal(tables.values(joined([["Wrist"], [1600000000], [4], *X[:, :1]], eol=",\n")), X[:, :1])


def test_a_start_alone_takes_no_sample_for_the_rate(tables):
    assert_array_equal(tables.values(joined([[1600000000], *abs(X[:, :1])])), abs(X[:, :1]))
    assert "may be the rate or a sample" in tables.refusal(joined([[1600000000], [32], *COUNTS[:, :1]]), code=2)


def biopac(channels, with_time, count="600"):
    names = [*["milliSec"] * with_time, *(f"CH{c + 1}" for c in range(channels))]
    rows = [[*[i / 2] * with_time, *x[:channels]] for i, x in enumerate(X)]
    header = f"run.acq\n0.5 msec/sample\n{channels} channels\n" + "".join(f"Lead {c}\nmV\n" for c in range(channels))
    return header + joined([names, [*[""] * with_time, *[count] * channels], *rows], "\t", "\t\n")


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("with_time", [False, True])
def test_biopac(tables, channels, with_time):
    text = biopac(channels, with_time)
    assert_array_equal(tables.values(text), X[:, :channels])
    info = tables.info(text)
    assert summary(info) == (600, 2000, [])
    assert (info["signals"][0]["name"], info["signals"][0]["unit"]) == ("Lead 0", "mV")
    out = tables.filtered("resample=1k", text, name="in.txt", output="out.txt")
    assert b"\n1 msec/sample\n" in out.replace(b"1.0 msec", b"1 msec") and summary(tables.info(out)) == (300, 1000, [])


def test_biopac_saved_again_with_a_title(tables):
    assert_array_equal(tables.values("Report\n" + biopac(3, True, "6.0E+02")), X)


def test_a_count_above_the_rows(tables):
    assert_array_equal(tables.values(joined([[600], *X[:, :1]])), X[:, :1])
    assert_array_equal(tables.values(joined([[600, 2], *X[:, :2]], " ")), X[:, :2])


def test_an_unexplained_whole_number_above_the_rows_is_asked(tables):
    text = joined([[250], *X[:, :1]])
    assert "'250' is far above the samples" in tables.refusal(text, "--rate", 250, code=2)
    assert_array_equal(tables.values(text, "--skip-rows", 1), X[:, :1])
    assert_array_equal(tables.values(text, "--columns", 1)[:, 0], [250, *X[:, 0]])
    assert len(tables.values(joined([[0], *(1000 + X[:, :1])]))) == 601


def slist(count):
    header = f"TIMESERIES XX_A__BHZ_R, {count} samples, 40 sps, 2008-01-15T00:00:00.025000, SLIST, INTEGER, Counts\n"
    return header + joined((COUNTS[i : min(i + 6, count), 0] for i in range(0, count, 6)), "\t")


@pytest.mark.parametrize("count", [600, 598])
def test_values_that_run_on_from_line_to_line(tables, count):
    obspy = pytest.importorskip("obspy")

    assert_array_equal(tables.values(slist(count)), COUNTS[:count, :1])
    info = tables.info(slist(count))
    assert (*summary(info), info["start_time"]) == (count, 40, [], unix("2008-01-15T00:00:00.025"))
    tables.filtered("resample=20", slist(count), name="in.txt", output="out.txt")
    (trace,) = obspy.read(tables.folder / "out.txt")
    assert (trace.stats.npts, trace.stats.sampling_rate, len(trace.data)) == (count // 2, 20, count // 2)


def test_an_accelerogram_with_five_values_to_a_line(tables):
    text = "PEER NGA STRONG MOTION DATABASE RECORD\nNPTS=   600, DT=   .0050 SEC\n"
    text += joined(X[:, 0].reshape(-1, 5), "   ")
    assert_array_equal(tables.values(text), X[:, :1])
    assert summary(tables.info(text)) == (600, 200, [])


def actigraph(rate, epoch, date="M/d/yyyy"):
    header = f"--- Data File Created By ActiGraph GT3X+ ActiLife v6.13.3 date format {date} {rate} Filter Normal ---\n"
    header += f"Start Time 11:27:00\nStart Date 6/4/2018\nEpoch Period (hh:mm:ss) {epoch}\n"
    return header + "Download Time 15:16:42\nDownload Date 6/14/2018\n-----\n" + joined(X)


@pytest.mark.parametrize(
    ("text", "rate", "start", "restated"),
    [
        (actigraph("at 40 Hz", "00:00:00"), 40, "2018-06-04 11:27", b" at 20 Hz "),
        (actigraph("", "00:00:15"), 1 / 15, "2018-06-04 11:27", b") 00:00:30\n"),
        (actigraph("at 30 Hz", "00:01:00", "d/M/yyyy"), 1 / 60, "2018-04-06 11:27", b") 00:02:00\n"),
    ],
    ids=["raw", "epochs", "both"],
)
def test_actigraph(tables, text, rate, start, restated):
    info = tables.info(text)
    assert (*summary(info), info["start_time"]) == (600, pytest.approx(rate), [], unix(start))
    assert restated in tables.filtered(f"resample={rate / 2!r}", text)


def test_real_actigraph_files(gpusig, data):
    for name, rate, start in [("raw", 40, "2018-06-14 11:27"), ("epochs", 1 / 15, "2013-08-26 09:00")]:
        info = json.loads(gpusig("info", data / f"studies/actigraph-{name}.csv", "--json").stdout)
        assert (info["sample_rate"], info["start_time"]) == (pytest.approx(rate), unix(start))


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ("# Start time: 2024-03-01T12:00:00.5+01:00", "2024-03-01 11:00:00.5"),
        ("Recording started,01.03.2024 12:00", "2024-03-01 12:00"),
        ("Start: 01/03/2024 12:00:00", None),
        ("Exported: 2024-03-01 12:00:00", None),
        ("Notch at 50 Hz", None),
    ],
)
def test_a_start_in_the_header(tables, header, start):
    info = tables.info(f"{header}\n" + joined([("a", "b", "c"), *X]))
    assert (info["start_time"], info["sample_rate"]) == (start and unix(start), None)


def test_times_overrule_a_header_that_is_a_little_off(tables):
    times = np.arange(2600) / 260
    text = "# Sampling rate: 250 Hz\n" + timed(times, values=np.sin(2 * np.pi * 50 * times))
    out = tables.filtered("notch=50", text, "--zero-phase")
    assert level(pd.read_csv(io.BytesIO(out), skiprows=1)["x"].to_numpy()[600:-600]) < -60
    assert out.startswith(b"# Sampling rate: 260 Hz\n")


@pytest.mark.parametrize(
    ("times", "rate"),
    [
        (np.arange(2500) / 250.9, 250),
        (np.arange(40) / 252 + np.random.default_rng(0).uniform(0, 1e-3, 40), 250),
        (np.floor(0.4 + np.arange(2500) / 250), 250),
        (np.floor(0.4 + np.arange(2500) / 260), 260),
    ],
    ids=["near", "short", "whole seconds", "whole seconds that disagree"],
)
def test_a_header_stands_within_the_uncertainty_of_the_times(tables, times, rate):
    form = "{:.6f}" if times[1] else "{:.0f}"
    assert tables.info("# Sampling rate: 250 Hz\n" + timed(times, form))["sample_rate"] == rate


def labview(*segments):
    text = "LabVIEW Measurement\t\nWriter_Version\t2\nDate\t2013/08/30\nTime\t09:00:00\n***End_of_Header***\t\n"
    for time, rows in segments:
        text += f"\t\nChannels\t1\t\nSamples\t300\t\nDate\t2013/08/30\t\nTime\t{time}\t\nDelta_X\t0.010000\t\n"
        text += "***End_of_Header***\t\t\nX_Value\ta\tComment\n" + joined((("", x) for x in rows), "\t")
    return text


def test_labview_segments_must_follow_on(tables):
    info = tables.info(labview(("09:18:17,5", X[:300, 0]), ("09:18:20,5", X[300:, 0])))
    assert (*summary(info), info["start_time"]) == (600, 100, [], unix("2013-08-30 09:18:17.5"))
    text = labview(("09:18:17,5", X[:300, 0]), ("09:18:22,5", X[300:, 0]))
    assert "this segment starts 2 s after the last one ends" in tables.refusal(text)
    assert_array_equal(tables.values(text, "--time-column", "none"), X[:, :1])


def tektronix():
    settings = [
        ("Record Length", 600, "Points"),
        ("Sample Interval", "1.0E-3", "s"),
        ("Trigger Point", 9000, "Samples"),
    ]
    return joined((*(settings[i] if i < 3 else [""] * 3), i / 1000, x, "") for i, x in enumerate(X[:, 0]))


@pytest.mark.parametrize(
    "text",
    [
        labview(("09:18:17", X[:300, 0])),
        labview(("09:18:17", X[:300, 0]), ("09:18:20", X[300:, 0])),
        tektronix(),
        biopac(2, False),
        slist(600),
        '"Number of Data points =",600,\n' + timed(np.arange(600) / 100),
    ],
    ids=["LabVIEW", "LabVIEW segments", "Tektronix", "BIOPAC", "SLIST", "Rigol"],
)
def test_fewer_rows_than_declared_are_reported(tables, text):
    frames = tables.info(text)["frames"]
    assert not tables.said
    tables.info(text[: text.index("\n", 3 * len(text) // 4) + 1])
    assert f"truncated: the header declares {frames} frames" in tables.said


@pytest.mark.parametrize("processing", [("Avg", "Smp", "Max"), ("", "", ""), ("Smp", "", "Custom")])
def test_toa5_names_and_units(tables, processing):
    header = [("TOA5", "Site", "CR1000X", 1, "OS", "CPU:p.CR1X", 2, "Fast"), ("TIMESTAMP", "BattV", "AirT", "Wind")]
    header += [("TS", "Volts", "Deg C", "meters/second"), ("", *processing)]
    stamps = pd.date_range("2021-06-18", periods=len(X), freq="1s")
    text = joined([f'"{c}"' for c in row] for row in header) + joined((f'"{s}"', *x) for s, x in zip(stamps, X))
    signals = [(s["name"], s["unit"]) for s in tables.info(text)["signals"]]
    assert signals == [("BattV", "Volts"), ("AirT", "Deg C"), ("Wind", "meters/second")]


def test_short_sections_around_the_samples_are_kept_as_they_are(tables):
    markers = "--- Markers ---\nLine,Time,Marker,State\n1,08:09:00,1,ACTIVE\n2,08:19:00,1,ACTIVE\n"
    rows = [(i + 1, f"06:{i // 60:02}:{i % 60:02}", x, "REST") for i, x in enumerate(X[:, 0])]
    epochs = "--- Epochs ---\n" + joined([("Line", "Time", "Activity", "State"), *rows])
    for text in [f"Export\n\n{markers}\n{epochs}", f"{epochs}\n{markers}"]:
        assert_allclose(tables.values(text), X[:, :1], rtol=0)
        assert markers.encode() in tables.filtered("resample=0.5", text)


@pytest.mark.parametrize("name", ["a\tb", "=a\tb", "\t=a", '"=a"\t', "# a\tb"])
def test_a_tab_in_a_name_is_quoted_in_tsv(tables, name):
    out = tables.filtered("copy", joined([("x", name, "z"), *X]), output="out.tsv")
    table = pd.read_csv(io.BytesIO(out), sep="\t")
    assert (table.shape, table.columns[0], table.columns[2]) == (X.shape, "x", "z")


@pytest.mark.parametrize(
    "header",
    [
        "Interval=\t0.01 s\nChannelTitle=\tECG\nRange=\t2.000 mV\nUnitName=\tmV\nTopValue=\t2.0\n",
        "'Elapsed time'\t'ECG'\n'seconds'\t'mV'\n",
        "時間\uff08s\uff09\tECG\uff08mV\uff09\n",
    ],
    ids=["LabChart", "PhysioNet", "full-width brackets"],
)
def test_names_among_settings_and_in_other_marks(tables, header):
    info = tables.info(header + joined(((i / 100, x) for i, x in enumerate(X[:, 0])), "\t"))
    assert (*summary(info), info["signals"][0]["name"], info["signals"][0]["unit"]) == (600, 100, [], "ECG", "mV")
