"""A table's time: its unit, its rate, and rows that are not evenly spaced."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from filter_support import level
from table_support import joined, timed

pytest_plugins = ["table_support"]

N = np.arange(5000)


@pytest.mark.parametrize(
    ("name", "times", "form", "rate"),
    [
        ("time", N / 250, "{}", 250),
        ("t", N / 360, "{:.3f}", 360),
        ("Time [s]", N / 700, "{:.3f}", 700),
        ("Time [s]", N * 0.003, "{:.3f}", 1 / 0.003),
        ("seconds", np.cumsum(np.full(5000, 0.1)), "{}", 10),
        ("time_ms", N, "{}", 1000),
        ("millis", N * 4 + 77, "{}", 250),
        ("Zeit (µs)", N * 20, "{}", 50000),
        ("время мс", N / 20, "{}", 20000),
        ("time", 638460000000000000 + N * 100000, "{}", 100),
        ("micros", (N * 1000 + 2**32 - 10**6) % 2**32, "{}", 1000),
        ("elapsedMinutes", N / 2, "{}", 1 / 30),
        ("timestamp", 1.7e9 + N / 128, "{:.6f}", 128),
        ("timestamp", 1700000000000 + N * 10, "{}", 100),
        ("stamp", 1700000000123456789 + N * 1000, "{}", 1e6),
    ],
)
def test_units_and_rates(tables, name, times, form, rate):
    info = tables.info(timed(times, form, name))
    assert (info["sample_rate"], info["channels"], info["warnings"]) == (pytest.approx(rate, rel=1e-13), 1, [])


@pytest.mark.parametrize("times", [N * 8.5, N / 2, 45323.5 + N / 4])
def test_a_bare_time_that_may_not_be_seconds_is_asked(tables, times):
    text = timed(times, "{}", "time")
    assert "the unit of column 1 'time' is not stated; give --time-unit" in tables.refusal(text, code=2)
    assert tables.info(text, "--time-unit", "ms")["sample_rate"] == pytest.approx(1000 / (times[1] - times[0]))


SPELLINGS = [
    "%Y-%m-%d %H:%M:%S.%f",
    "%Y-%m-%dT%H:%M:%S.%fZ",
    "%Y-%m-%dT%H:%M:%S.%f+02:00",
    "%Y/%m/%d %H:%M:%S.%f",
    "%Y%m%dT%H%M%S.%f",
    "%d.%m.%Y %H:%M:%S,%f",
    "%d/%m/%Y %H:%M:%S.%f",
    "%m/%d/%Y %I:%M:%S.%f %p",
    "%m/%d/%y %H:%M:%S.%f",
    "%d-%b-%Y %H:%M:%S.%f",
    "%B %d, %Y %H:%M:%S.%f",
    "%a %b %d %H:%M:%S.%f %Y",
    "%d/%m/%Y;%H:%M:%S.%f",
    "%Y年%m月%d日 %H:%M:%S.%f",
    "'[%H:%M:%S.%f %d/%m/%Y]'",
    "%H:%M:%S.%f",
    "%M:%S.%f",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("start", [datetime(2024, 2, 1, 23, 59, 58), datetime(2023, 12, 31, 23, 59, 59)])
def test_dates_across_midnight_are_read_and_written(tables, spelling, start):
    def stamps(step, count):
        return [(start + timedelta(milliseconds=step * i)).strftime(spelling) for i in range(count)]

    text = joined([("date;time" if ";" in spelling else "when", "x"), *((s, 3) for s in stamps(10, 400))], ";")
    assert tables.info(text)["sample_rate"] == 100 and not tables.said
    lines = tables.filtered("resample=40", text).decode().splitlines()[1:]
    assert [line.rpartition(";")[0] for line in lines] == stamps(25, 160)


def test_a_change_of_zone_is_no_jump(tables):
    times = [f"2024-03-31T01:{m}:00+01:00" for m in range(50, 60)] + [f"2024-03-31T03:0{m}:00+02:00" for m in range(10)]
    info = tables.info(timed(times, "{}"))
    assert (info["sample_rate"], info["start_time"], info["warnings"]) == (pytest.approx(1 / 60), 1711846200, [])


def packets(size):
    return N // size * size / 100


def ticks(rate, tick=1 / 64):
    return np.floor(N / rate / tick) * tick


def stalled():
    times = N / 100
    times[1000:1030] = times[1030]
    return times


RNG = np.random.default_rng(0)
EVEN = {
    "jitter": (N + RNG.normal(0, 0.1, len(N))) / 100,
    "heavy jitter": np.sort(N + RNG.uniform(-0.6, 0.6, len(N))) / 100,
    "wandering steps": np.cumsum(RNG.uniform(0.7, 1.3, len(N))) / 100,
    "a third repeat": ticks(100),
    "ticks at 120 Hz": ticks(120),
    "ticks at 500 Hz": ticks(500),
    "packets of 4": packets(4),
    "packets of 25": packets(25),
    "late packets": packets(10) + np.repeat(RNG.uniform(0, 0.03, 500), 10),
    "a stall that is made up": stalled(),
}


@pytest.mark.parametrize("kind", EVEN)
def test_jitter_and_packets_are_accepted(tables, kind):
    times = np.round(EVEN[kind], 6)
    info = tables.info(timed(times))
    # A partial packet at either end would bias (rows - 1) / span by over 0.1%.
    true = {"ticks at 500 Hz": 500, "packets of 25": 100, "late packets": pytest.approx(100, rel=0.03 / 50)}
    assert info["warnings"] == []
    assert info["sample_rate"] == true.get(kind, pytest.approx((len(N) - 1) / np.ptp(times), rel=1e-9))


UNEVEN = {
    "one row": (np.delete(N, 3000) / 100, "line 3002: column 1 'time (s)' jumps by 0.02 s where 0.01 s is usual"),
    "the second row": (np.delete(N, 1) / 100, "line 3: "),
    "the last but one": (np.delete(N, -2) / 100, "line 5000: "),
    "one row, with jitter": (np.delete(N + RNG.normal(0, 0.05, len(N)), 77) / 100, "line 79: "),
    "a fifth of the rows": (N[RNG.random(len(N)) > 0.2] / 100, "rows were dropped"),
    "a pause": (N / 100 + 30 * (N > 40), "line 43: "),
    "a packet": (np.delete(packets(10), range(3000, 3010)), "line 3002: "),
    "a repeated row": (np.insert(N, 900, 899) / 100, "line 902: column 1 'time (s)' does not advance"),
    "a change of rate": (np.cumsum(np.where(N < 3000, 0.01, 0.008)), "the rate changes"),
}


@pytest.mark.parametrize("kind", UNEVEN)
def test_uneven_rows_need_regridding(tables, kind):
    times, message = UNEVEN[kind]
    assert message in tables.refusal(timed(times)) and "--regrid" in tables.said
    assert tables.info(timed(times))["frames"] == len(times) and message in tables.said
    assert tables.values(timed(times), "--time-column", "none").shape == (len(times), 1)
    tables.filtered("lowpass=1", timed(times), "--regrid")
    assert "regridded" in tables.said
    assert tables.info((tables.folder / "out.csv").read_bytes())["warnings"] == []


@pytest.mark.parametrize("times", [N[::-1] / 100, N % 3000 / 100])
def test_time_that_goes_back_is_refused(tables, times):
    assert "goes back" in tables.refusal(timed(times), "--regrid")


@pytest.mark.parametrize(("rate", "form"), [(1000, "{:.3f}"), (360, "{:.4f}"), (256, "{:.3f}")])
def test_regridding_is_linear_and_keeps_the_rows_that_are_there(tables, rate, form):
    kept = np.r_[0, np.flatnonzero(np.random.default_rng(rate).random(4998) > 0.01) + 1, 4999]
    x = np.random.default_rng(0).standard_normal(len(kept))
    text = timed(kept / rate, form, values=x)
    assert tables.info(text, "--regrid")["sample_rate"] == rate
    y = tables.values(text, "--regrid")[:, 0]
    assert_array_equal(y[kept], x)
    assert_allclose(y, np.interp(N, kept, x), rtol=0, atol=1e-14)


def test_a_notch_keeps_its_depth_after_regridding(tables, device):
    kept = np.r_[0, np.flatnonzero(np.random.default_rng(0).random(19999) > 0.01) + 1]
    text = timed(kept / 1000, values=np.sin(2 * np.pi * 50 * kept / 1000))
    tables.filtered("notch=50", text, "--regrid", "--zero-phase", "--device", device, output="out.npy")
    assert level(np.load(tables.folder / "out.npy")[3000:-3000]) < -40


def test_a_long_pause_stays_a_gap(tables):
    kept = np.delete(N, range(100, 400))
    assert_array_equal(np.flatnonzero(np.isnan(tables.values(timed(kept / 100), "--regrid"))), range(100, 400))


@pytest.mark.parametrize("lost", [700, 255, 256])
def test_an_index_that_wraps_shows_a_lost_row(tables, lost):
    x = np.random.default_rng(0).standard_normal(len(N))
    rows = [("Sample Index", "x", "time (s)"), *zip(N % 256, x, packets(10))]
    assert tables.info(joined(rows))["warnings"] == []
    del rows[lost + 1]
    assert f"line {lost + 2}: column 1 'Sample Index' jumps by 2" in tables.refusal(joined(rows))
    x[lost] = (x[lost - 1] + x[lost + 1]) / 2
    assert_allclose(tables.values(joined(rows), "--regrid")[:, 0], x, rtol=0, atol=1e-15)


def test_times_overrule_a_header_that_is_far_off(tables):
    assert tables.info("Sample rate: 100.4\n" + timed(N / 100))["sample_rate"] == 100.4
    assert tables.info("Sample rate: 200\n" + timed(N / 100))["sample_rate"] == 100
    assert "line 1 states a rate of 200 Hz" in tables.said


@pytest.mark.parametrize("rate", [360, 450, 512, 600, 800])
@pytest.mark.parametrize("regular", [True, False])
def test_drops_show_through_times_rounded_to_milliseconds(tables, rate, regular):
    kept = N % 100 != 50 if regular else np.random.default_rng(rate).random(len(N)) > 0.01
    kept[[0, -1]] = True
    text = timed(N[kept] / rate, "{:.3f}")
    assert "rows were dropped" in tables.refusal(text)
    # Past 667 Hz a dropped row can leave a step of 2 ms, as rounding does.
    assert len(tables.values(text, "--regrid")) == pytest.approx(len(N), abs=0 if rate < 600 else 25)


@pytest.mark.parametrize("rate", [333, 360, 450, 498, 500, 502, 512, 600, 800])
@pytest.mark.parametrize("jitter", [0, 0.05e-3, 0.3e-3])
def test_rounding_and_jitter_are_no_drops(tables, rate, jitter):
    times = 1.0005 + N / rate + np.random.default_rng(rate).uniform(-jitter, jitter, len(N))
    info = tables.info(timed(times, "{:.3f}"))
    assert (info["sample_rate"], info["warnings"]) == (pytest.approx(rate, rel=3e-4), [])


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("timestamp", 900000000 + N * 4000),
        ("timestamp", 1234567890123 + N * 10**7),
        ("Time (fs)", N / 20),
        ("time", 0.5 + N / 86400),
        ("time", 60000.5 + N / 1440),
    ],
)
def test_timers_day_numbers_and_unknown_units_are_asked(tables, name, times):
    assert "give --time-unit" in tables.refusal(timed(times, "{}", name), code=2)


@pytest.mark.parametrize("step", [600, 3600, 86400])
def test_slow_unix_times(tables, step):
    assert tables.info(timed(1500000000 + N * step, "{}", "timestamp"))["sample_rate"] == pytest.approx(1 / step)


@pytest.mark.parametrize(("header", "name"), [("Horizontal Units,ms\n\n", "time"), ("", "Zeit (Millisekunden)")])
def test_a_unit_that_is_stated_otherwise(tables, header, name):
    assert tables.info(header + timed(N / 20, "{:.2f}", name))["sample_rate"] == 20000


@pytest.mark.parametrize(
    "line",
    [
        "Sample rate: 10 000 Hz",
        "Abtastrate: 1.000 Hz",
        "Sample interval: 1/256 s",
        "Sample interval: 1 min 30 s",
        "Sampling rate;10;ms",
    ],
)
def test_half_a_rate_is_not_taken(tables, line):
    text = f"{line}\n\nx;y\n" + joined(((i * i % 17, i * i % 13) for i in range(500)), ";")
    assert "not a plain number" in tables.refusal(text, code=2)


def test_whole_seconds_are_resampled_at_the_stated_rate(tables):
    text = "Sample rate: 100 Hz\ntime,a\n" + joined(
        (f"2024-03-01 12:00:{i // 100:02}", i % 7 + 0.5) for i in range(1000)
    )
    rows = tables.filtered("resample=50", text).decode().splitlines()[2:]
    assert_allclose([float(row.split(",")[0].split(":")[2]) for row in rows], np.arange(500) / 50)


def test_a_split_time_is_resampled_at_the_stated_rate(tables):
    rows = ((f"12:00:{i // 100:02}", i % 100 * 10, i % 7 + 0.5) for i in range(1000))
    text = "Sampling interval,10ms\n\nTime,ms,CH1\n" + joined(rows)
    rows = tables.filtered("resample=50", text, "--time-column", "Time").decode().splitlines()[3:]
    assert [row.split(",")[1] for row in rows] == [str(i % 50 * 20) for i in range(500)]


def test_times_too_close_to_give_a_rate_are_refused(tables):
    text = timed(range(24), "{}e-323")
    assert "gives a sample rate of inf" in tables.refusal(text)
