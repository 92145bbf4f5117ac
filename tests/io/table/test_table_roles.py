"""Which of a table's lines are rows, and which of its columns are signals, where the first cells mislead."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from table_support import joined

pytest_plugins = ["table_support"]

ROWS = range(1000)


@pytest.mark.parametrize("header", ["a,b\n", ""])
@pytest.mark.parametrize("late", [2, 200])
def test_a_first_column_may_start_late(tables, header, late):
    values = np.random.default_rng(0).integers(-99, 99, (1000, 2)) + 0.5
    values[:late, 0] = np.nan
    assert_array_equal(tables.values(header + joined(values).replace("nan", ""), "--rate", "100"), values)


def test_unreadable_first_times_are_no_header(tables):
    early = [(f"-1 days +23:59:59.{i}0", 0.5) for i in range(50, 100)]
    text = joined([("time", "a"), *early, *((f"00:00:{i / 100:05.2f}", 0.5) for i in ROWS)])
    assert "line 2" in tables.refusal(text)


def test_a_last_column_without_a_name_may_start_late(tables):
    text = joined((i / 100, 1.5, "" if i < 300 else 2.5) for i in ROWS)
    assert_array_equal(tables.values(text)[:, 1], [np.nan] * 300 + [2.5] * 700)


def test_a_measured_time_is_a_signal(tables):
    text = joined([("time", "Reaction time (ms)", "a"), *((i / 100, 300 + i * i % 17, 1.5) for i in ROWS)])
    assert_array_equal(tables.values(text)[:, 0], [300 + i * i % 17 for i in ROWS])


def test_a_label_with_fractions_further_down_is_a_signal(tables):
    text = joined([("time", "subject", "Id"), *((i / 100, 7, 0 if i < 300 else 2.5) for i in ROWS)])
    assert_array_equal(tables.values(text).ravel(), [0] * 300 + [2.5] * 700)


def test_a_unix_time_is_time_wherever_it_stands(tables):
    text = joined([("time", "a", "received"), *((i / 100, 1.5, f"{1700000000 + i / 100:.2f}") for i in ROWS)])
    assert tables.filtered("gain=20", text).splitlines()[-1].endswith(b",1700000009.99")


@pytest.mark.parametrize(
    "spell",
    [lambda x: "OVER" if x < 6 else x, "{} V".format, "{}%".format, lambda x: f"({x})" if x < 7 else x],
    ids=["words", "units", "per cent", "brackets"],
)
def test_measurements_that_are_no_plain_numbers_do_not_pass_unfiltered(tables, spell):
    text = joined([("time", "a", "b"), *((i / 100, i % 7 + 0.5, spell(i * i % 89 / 10)) for i in ROWS)])
    assert "line 2, column 3 'b'" in tables.refusal(text)
    assert tables.filtered("copy", text, "--columns", "a") == text.encode()


def test_a_label_with_a_unit_is_text(tables):
    text = joined([("time", "a", "dose"), *((i / 100, i % 7 + 0.5, f"{i // 100} mg") for i in ROWS)])
    assert (tables.filtered("copy", text), tables.said) == (text.encode(), "")


@pytest.mark.parametrize("delimiter", [",", " "])
@pytest.mark.parametrize("rate", [25, 200])
def test_an_event_outranks_a_spelt_gap(tables, delimiter, rate):
    rows = [("time", "note", "a"), *((i / 100, "stim" if i == 301 else "NA", 1.5) for i in ROWS)]
    lines = tables.filtered(f"resample={rate}", joined(rows, delimiter), name="in.txt", output="out.txt").decode()
    assert lines.count("stim") == 1
    assert {len(line.split(delimiter.strip() or None)) for line in lines.splitlines()} == {3}
    assert "left out" not in tables.said
