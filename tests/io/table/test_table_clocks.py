"""Times that are split, counted in days, kept twice, missing from a row, or given only at edges."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from table_support import joined, timed

pytest_plugins = ["table_support"]

N = np.arange(600)
X = np.round(np.random.default_rng(0).normal(0, 1, len(N)), 4)


def unix_seconds(t):
    return t.value // 10**9


# The names, the cells of a time, the first time, and the step.
SPLIT = {
    "ROS": ("sec,nanosec", lambda t: f"{unix_seconds(t)},{t.value % 10**9}", "2023-11-14 22:13:20.9", "4ms"),
    "alphabetical": ("nanosec,sec", lambda t: f"{t.value % 10**9},{unix_seconds(t)}", "2023-11-14 22:13:20.9", "4ms"),
    "hour first": ("hour,day,month,year", "{:%H,%d,%m,%Y}".format, "2024-02-27 20:00", "2h"),
    "prefixed": (
        "header.stamp.secs,header.stamp.nsecs",
        lambda t: f"{unix_seconds(t)},{t.value % 10**9}",
        "2023-11-14 22:13:20.123456789",
        "10ms",
    ),
    "timeval": ("time,tv_usec", lambda t: f"{unix_seconds(t)},{t:%f}", "2023-11-14 22:13:20", "2ms"),
    "days": ("year,month,day", lambda t: f"{t.year},{t.month},{t.day}", "1958-12-30", "2D"),
    "day first": ("Tag,Monat,Jahr,Stunde", "{:%d,%m,%Y,%H}".format, "2024-02-27 20:00", "2h"),
    "buoy": ("YY,MM,DD,hh,mm", "{:%y,%m,%d,%H,%M}".format, "2023-12-31 22:00", "10min"),
    "day of year": ("Year,DOY,Hour", lambda t: f"{t.year},{t.dayofyear},{t.hour}", "2023-12-20", "2h"),
    "date and hour": ("date,hour", lambda t: f"{t:%Y-%m-%d},{t.hour}", "2024-02-27 20:00", "2h"),
    "stamp and ms": (
        "Date,Time,ms",
        lambda t: f"{t:%Y/%m/%d,%X},{t.microsecond // 1000}",
        "2024-02-29 23:59:58",
        "20ms",
    ),
    "time of day": ("hour,minute,second", lambda t: f"{t.hour},{t.minute},{t.second}", "1970-01-01 23:55", "2s"),
}


@pytest.mark.parametrize("kind", SPLIT)
def test_a_split_time_is_one_clock(tables, kind):
    names, spell, start, step = SPLIT[kind]
    step = pd.Timedelta(step)

    def cells(count, step):
        return [spell(t) for t in pd.date_range(start, periods=count, freq=step)]

    text, rate = joined([(names, "x"), *zip(cells(len(N), step), X)]), 1 / step.total_seconds()
    info = tables.info(text)
    assert (info["sample_rate"], info["channels"], info["warnings"]) == (pytest.approx(rate, rel=1e-12), 1, [])
    assert info["start_time"] == (
        None if kind == "time of day" else pytest.approx(pd.Timestamp(start).timestamp(), 0, 1e-3)
    )
    for factor in (1, 0.5, 2):
        lines = tables.filtered(f"resample={rate * factor!r}", text).decode().splitlines()[1:]
        assert [line.rpartition(",")[0] for line in lines] == cells(int(len(N) * factor), step / factor)


def test_monthly_rows(tables):
    def months(every):
        return [f"{t.year},{t.month}" for t in pd.date_range("1958-03", periods=len(N), freq="MS")[::every]]

    text = joined([("year,month", "x"), *zip(months(1), X)])
    info = tables.info(text)
    assert (info["channels"], info["start_time"]) == (1, pd.Timestamp("1958-03").timestamp())
    lines = tables.filtered(f"resample={info['sample_rate'] / 3!r}", text).decode().splitlines()[1:]
    assert [line.rpartition(",")[0] for line in lines] == months(3)


@pytest.mark.parametrize(
    ("names", "times"), [("date,sun hours", pd.date_range("2024", periods=len(N)).date), ("time (s),ms", N)]
)
def test_a_measurement_named_like_a_part_of_time_is_a_signal(tables, names, times):
    values = np.random.default_rng(0).integers(0, 12, len(N))
    assert_array_equal(tables.values(joined([[names], *zip(times, values)]))[:, 0], values)


@pytest.mark.parametrize(
    ("name", "origin", "step", "form"),
    [
        ("time", 25569, 60, "{}"),
        ("Timestamp", 25569, 1, "{:.10f}"),
        ("Date", 25569, 86400, "{:.0f}"),
        ("Datum", 25569, 21600, "{}"),
        ("time", 719529, 600, "{:.8f}"),
    ],
)
def test_day_numbers(tables, name, origin, step, form):
    start = pd.Timestamp("2024-02-01").timestamp()
    info = tables.info(timed(origin + (start + N * step) / 86400, form, name))
    assert (info["sample_rate"], info["start_time"], info["warnings"]) == (pytest.approx(1 / step, 1e-7), start, [])


def test_seconds_of_the_day_are_no_day_numbers(tables):
    assert "give --time-unit" in tables.refusal(timed(45323.5 + N / 100, "{:.2f}", "time"), code=2)


def test_the_start_is_by_the_clock_that_gives_the_rate(tables):
    times = 1729182142.55 + N / 20
    local = pd.to_datetime(times + 3 * 3600, unit="s").strftime("%Y-%m-%d %H:%M:%S")
    info = tables.info(joined([("Date", "Timestamp", "X"), *zip(local, map("{:.2f}".format, times), X)], ";"))
    assert (info["sample_rate"], info["start_time"]) == (20, pytest.approx(times[0], abs=1e-3))


@pytest.mark.parametrize("name", ["field.header.stamp", "imu"])
def test_a_second_clock_passes_through_and_follows_a_new_rate(tables, name):
    own = 3131853105000 + N * 10**7
    text = joined([("%time", name, "field.x"), *zip(1575 * 10**15 + N * 10**7, own, X)])
    assert_array_equal(pd.read_csv(io.BytesIO(tables.filtered("lowpass=5", text)))[name], own)
    assert_array_equal(pd.read_csv(io.BytesIO(tables.filtered("resample=50", text)))[name], own[::2])


@pytest.mark.parametrize("values", [X, np.round(np.sin(N / 200), 6)], ids=["noise", "a slow rise"])
def test_an_unnamed_time_may_come_second(tables, values):
    text = joined(zip(values, (f"{t:.9e}" for t in -5e-3 + N * 4e-9)))
    assert_array_equal(tables.values(text)[:, 0], values)
    assert tables.info(text)["sample_rate"] == 250e6


@pytest.mark.parametrize(
    "empty",
    [[0], [0, 1, 2], [1], [300], [300, 301, 302], np.flatnonzero(N % 10)],
    ids=["first", "first three", "second", "one", "three", "most"],
)
def test_rows_without_a_time_keep_their_places(tables, empty):
    times = ["" if i in empty else f"{i / 100:.2f}" for i in N]
    assert_array_equal(tables.values(timed(times, "{}", values=X))[:, 0], X)
    assert (tables.info(timed(times, "{}"))["sample_rate"], tables.said) == (100, "")


def test_a_first_row_without_a_time_is_a_step_before_the_second(tables):
    stamps = pd.date_range("2024-02-29 23:59:59", periods=len(N), freq="1s")
    text = timed(["", *stamps[1:]], "{}", "when")
    assert tables.info(text)["start_time"] == stamps[0].timestamp()
    out = pd.read_csv(io.BytesIO(tables.filtered("resample=0.5", text)), parse_dates=["when"])
    assert list(out["when"]) == list(stamps[::2])


def test_an_empty_time_hides_no_dropped_row(tables):
    kept = np.delete(N, 301)
    text = timed(["" if i in (0, 300) else f"{i / 100:.2f}" for i in kept], "{}", values=X[kept])
    assert "rows were dropped" in tables.refusal(text)
    assert_array_equal(tables.values(text, "--regrid")[kept, 0], X[kept])


def test_a_last_row_without_a_time_may_be_a_total(tables):
    assert "line 602, column 1 'time (s)': '' is not a time" in tables.refusal(timed(N / 100) + ",1234.5\n")


@pytest.mark.parametrize("rate", [870, 900, 950, 975])
@pytest.mark.parametrize("form", ["{}", "{:.1f}"])
def test_milliseconds_just_below_a_kilohertz(tables, rate, form):
    info = tables.info(timed(np.arange(3000) * 1000 // rate, form, "time_ms"))
    assert (info["sample_rate"], info["warnings"]) == (rate, [])


def test_a_given_rate_tells_rare_doubled_steps_from_dropped_rows(tables):
    text = timed(np.arange(3000) * 1000 // 995, "{}", "time_ms")
    assert "rows were dropped" in tables.refusal(text)
    assert len(tables.values(text, "--rate", 995)) == 3000


@pytest.mark.parametrize("share", [0.03, 0.1, 0.2, 0.3])
def test_random_drops_at_a_kilohertz_are_no_rounding(tables, share):
    kept = np.r_[0, np.flatnonzero(np.random.default_rng(0).random(2998) > share) + 1, 2999]
    text = timed(kept, "{}", "time_ms")
    assert "rows were dropped" in tables.refusal(text)
    assert len(tables.values(text, "--regrid")) == 3000


def test_an_index_is_never_rounded(tables):
    assert "rows were dropped" in tables.refusal(timed(N[N % 5 != 3], "{}", "sample"), "--rate", 100)


def test_whole_seconds_give_the_rate_between_their_changes(tables):
    info = tables.info(timed(1700000000 + (N + 37) // 100, "{}", "timestamp"))
    assert (info["sample_rate"], info["warnings"]) == (100, [])
    assert "give --rate" in tables.refusal(timed(1700000000 + (N + 37) // 400, "{}", "timestamp"), code=2)


@pytest.mark.parametrize("high", [1, 4])
@pytest.mark.parametrize("paired", [False, True])
def test_levels_that_are_given_at_their_edges_are_held(tables, high, paired):
    edges = [(10 * i + high * (not on), int(on)) for i in range(100) for on in (True, False)] + [(1000, 1)]
    rows = [row for t, on in edges for row in [(t, 1 - on), (t, on)][not paired or not t :]]
    text = joined([("Time [s]", "Channel 0"), *((f"{t / 1000:.9f}", on) for t, on in rows)])
    assert "a row only where a level changes" in tables.refusal(text) and "--regrid" in tables.said
    for flags, rate in [((), 1000 if high == 1 else 500), (("--rate", "10k"), 10000)]:
        table = pd.read_csv(io.BytesIO(tables.filtered("copy", text, "--regrid", *flags)))
        assert_allclose(table["Time [s]"], np.arange(rate + 1) / rate, rtol=0, atol=1e-12)
        assert_array_equal(table["Channel 0"], np.arange(rate + 1) % (rate // 100) < high * rate // 1000)


@pytest.mark.parametrize("names", [("pressure (kPa)", "b"), ("pressure", "time")])
def test_a_signal_that_starts_with_a_rise_is_no_time(tables, names):
    slow = np.round(np.sin(N / 200), 6)
    assert_array_equal(tables.values(joined([names, *zip(slow, N / 100 if "time" in names else X)]))[:, 0], slow)


def test_every_tenth_row_dropped_is_no_rounding(tables):
    assert "rows were dropped" in tables.refusal(timed(N[N % 10 != 5] / 100, "{:.2f}"))


@pytest.mark.parametrize(
    ("form", "step"), [("%Y%m%d", "2D"), ("%Y%m%d%H", "2h"), ("%Y%m%d%H%M", "30min"), ("%Y%m%d%H%M%S", "2s")]
)
def test_dates_that_are_only_digits(tables, form, step):
    step = pd.Timedelta(step)
    text = timed(pd.date_range("2024-02-20", periods=len(N), freq=step).strftime(form), "{}", "MESS_DATUM")
    info = tables.info(text)
    assert (info["sample_rate"], info["start_time"]) == (pytest.approx(1 / step.total_seconds()), 1708387200)
    out = pd.read_csv(io.BytesIO(tables.filtered(f"resample={2 / step.total_seconds()!r}", text)), dtype=str)
    assert list(out["MESS_DATUM"]) == list(pd.date_range("2024-02-20", periods=1200, freq=step / 2).strftime(form))


@pytest.mark.parametrize("date", ["{:%Y-%m-%d}".format, lambda t: (t - pd.Timestamp("1899-12-30")).days])
def test_a_date_apart_from_its_time_of_day(tables, date):
    def rows(count, step):
        return [(f"{t:%X}", str(date(t))) for t in pd.date_range("2024-02-28 20:00", periods=count, freq=step)]

    text = joined([("Time", "x", "Date"), *((time, x, day) for (time, day), x in zip(rows(len(N), "10min"), X))])
    assert tables.info(text)["start_time"] == pd.Timestamp("2024-02-28 20:00").timestamp()
    out = pd.read_csv(io.BytesIO(tables.filtered(f"resample={1 / 150!r}", text)), dtype=str)
    assert list(zip(out["Time"], out["Date"])) == rows(4 * len(N), "150s")


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d/%m/%Y"])
def test_the_first_of_each_month(tables, form):
    months = pd.date_range("1980-02", periods=len(N), freq="MS")
    info = tables.info(timed(months.strftime(form), "{}", "date"))
    assert (info["start_time"], info["warnings"]) == (months[0].timestamp(), [])
    assert info["sample_rate"] == pytest.approx((len(N) - 1) / (months[-1] - months[0]).total_seconds())


def test_a_frame_number_over_several_rows_passes_through(tables):
    text = joined([("Frame", "Sub Frame", "Fz"), *zip(N // 10 + 1, N % 10, X)])
    assert_array_equal(pd.read_csv(io.BytesIO(tables.filtered("lowpass=9", text, "--rate", 100)))["Frame"], N // 10 + 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_short_table_with_a_few_equal_times_is_not_in_packets(tables, seed):
    times = np.round((N[:150] + np.random.default_rng(seed).uniform(-0.4, 0.4, 150)) / 750, 3)
    assert tables.info(timed(times, "{:.3f}"))["sample_rate"] == pytest.approx(149 / np.ptp(times), rel=1e-3)
