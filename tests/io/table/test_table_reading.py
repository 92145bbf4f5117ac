"""Tables as people and instruments save them give the same numbers, or a message that names the cause."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from table_support import joined

pytest_plugins = ["table_support"]

X = np.round(np.random.default_rng(0).normal(0, 900, (300, 2)), 4)
NAMES = ["Time (s)", "Weg (µm)", "b"]
BODY = [[f"{i / 100:.2f}", f"{a:.4f}", f"{b:.4f}"] for i, (a, b) in enumerate(X)]
ROWS = [NAMES, *BODY]
CLEAN = joined(ROWS)


def each(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def spelt(form):
    return [NAMES, *([row[0], *map(form, x)] for row, x in zip(BODY, X))]


COMMAS = each(lambda c: c.replace(".", ","))
FORMS = {
    "clean": CLEAN,
    "semicolon": joined(ROWS, ";"),
    "tab": joined(ROWS, "\t"),
    "bar": joined(ROWS, "|"),
    "blanks": joined(each(lambda c: c.rjust(14)), ""),
    "comma and space": joined(ROWS, ", "),
    "padded": joined(each(lambda c: f"  {c} ")),
    "decimal comma": joined(COMMAS, ";"),
    "decimal comma and tab": joined(COMMAS, "\t"),
    "decimal comma and blanks": joined(COMMAS, "  "),
    "decimal comma in quotes": joined(each('"{}"'.format, COMMAS)),
    "quoted": joined(each('"{}"'.format)),
    "thousands": joined(spelt('"{:,.4f}"'.format)),
    "German thousands": joined(
        [
            [row[0].replace(".", ","), *(c.translate({44: 46, 46: 44}) for c in row[1:])]
            for row in spelt("{:,.4f}".format)
        ],
        ";",
    ),
    "exponents": joined(spelt("{:+.10E}".format)),
    "all digits": joined(spelt("{:.18e}".format)),
    "Fortran": joined(spelt(lambda x: f"{x:.10E}".replace("E", "D"))),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "full-width digits": joined(spelt(lambda x: f"{x:.4f}".translate({c: c + 0xFEE0 for c in range(33, 127)}))),
    "CRLF": joined(ROWS, eol="\r\n"),
    "CR": joined(ROWS, eol="\r"),
    "CR CR LF": joined(ROWS, eol="\r\r\n"),
    "no last line end": CLEAN[:-1],
    "BOM": CLEAN.encode("utf-8-sig"),
    "Latin-1": CLEAN.encode("latin-1"),
    "UTF-16": joined(ROWS, "\t", "\r\n").encode("utf-16"),
    "UTF-16BE with no BOM": CLEAN.encode("utf-16-be"),
    "titles": "Run 7, 2024-03-01\nGain,10,20\n\n" + CLEAN,
    "padded titles": "Run 7,,\n,,\n" + CLEAN,
    "a long header": "".join(f"% setting {i}: {i * 3}\n" for i in range(5000)) + CLEAN,
    "settings": "".join(f"setting {i}: {i * 3}\n" for i in range(99)) + CLEAN,
    "sep": "sep=;\n" + joined(ROWS, ";"),
    "comments": "# a, b\n" + joined(ROWS[:9]) + "# pause 1,2,3\n" + joined(ROWS[9:]),
    "names in a comment": "# " + CLEAN,
    "units row": joined([["t", "Weg", "b"], ["s", "µm", "V"], *BODY]),
    "trailing separators": joined(ROWS, eol=",\n"),
    "empty rows": joined(ROWS[:9]) + "\n,,\n" + joined(ROWS[9:]) + ",,\n\n",
    "an index": joined([["", *NAMES], *([i, *row] for i, row in enumerate(BODY))]),
    "time last": joined([*row[1:], row[0]] for row in ROWS),
    "text": joined([*row, '"a, ""b""\n1,2"' if i == 7 else 'pipe 5"'] for i, row in enumerate(ROWS)),
    "text first": joined([f"r{i}", *row] if i else ["tag", *row] for i, row in enumerate(ROWS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same(tables, form):
    assert_array_equal(tables.values(FORMS[form]), X)
    assert not tables.said
    info = tables.info(FORMS[form])
    assert info["sample_rate"] == 100 and info["signals"][0] == {"name": "Weg", "unit": "µm"}


@pytest.mark.parametrize("form", ["clean", "UTF-16"])
def test_a_pipe(gpusig, form):
    text = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    assert json.loads(gpusig("info", "-", "--json", input=text).stdout)["frames"] == len(X)


def test_numbers_are_correctly_rounded(tables):
    bits = np.random.default_rng(0).integers(0, 0x7FF << 52, 3000).view(float)
    short = [f"{x:.{i % 16}e}" for i, x in enumerate(np.random.default_rng(1).lognormal(0, 20, 3000))]
    texts = [
        *map(repr, bits.tolist()),
        *short,
        "9007199254740993",
        "0." + "0" * 30 + "1",
        "1e-400",
        "1" * 40,
        ".5",
        "5.",
    ]
    assert_array_equal(tables.values("\n".join(texts))[:, 0], [float(text) for text in texts])


HEADLESS = {
    "no header": (joined(BODY), X),
    "one column": (joined([row[1]] for row in BODY), X[:, :1]),
    "one column with decimal commas": ("x\n" + joined([row[1]] for row in COMMAS[1:]), X[:, :1]),
    "two of whole numbers": (joined(X.astype(int)), X.astype(int)),
    "pandas' default names": (joined([["", 0, 1], *([i, *x] for i, x in enumerate(X))]), X),
    "names that are numbers": (joined([["t", 400, 410], *BODY]), X),
    "R": ('"a" "b"\n' + joined(([f'"{i + 1}"', *x] for i, x in enumerate(X)), " "), X),
    "one row": ("a,b\n1.5,2\n", [[1.5, 2]]),
}


@pytest.mark.parametrize("form", HEADLESS)
def test_no_row_or_column_is_lost(tables, form):
    text, expected = HEADLESS[form]
    assert_array_equal(tables.values(text), expected)


@pytest.mark.parametrize("gap", ["", "NaN", "nan", "NA", "#N/A", "#DIV/0!", "null", '""'])
@pytest.mark.parametrize("row", [0, 1, 150, 299])
def test_a_missing_value_is_one_gap(tables, gap, row):
    rows, expected = each(str, [row[1:] for row in ROWS]), X.copy()
    rows[row + 1][0], expected[row, 0] = gap, np.nan
    assert_array_equal(tables.values(joined(rows)), expected)
    assert "1 gap" in tables.said


def test_with_no_time_an_empty_row_is_a_gap(tables):
    assert_array_equal(tables.values("a,b\n1.5,2\n,\n0.5,1\n,\n"), [[1.5, 2], [np.nan] * 2, [0.5, 1]])


def test_a_sensor_that_starts_late_is_a_signal(tables):
    y = tables.values(joined([["t", "a", "b"], *([i / 100, i % 7, 2.5 if i > 9000 else ""] for i in range(9999))]))
    assert y.shape == (9999, 2) and np.isnan(y[9000, 1]) and y[9001, 1] == 2.5


def with_line(number, line):
    return joined(ROWS[: number - 1]) + line + "\n" + joined(ROWS[number:])


BAD = {
    "a word": (with_line(200, "1.98,1,ERR"), "line 200, column 3 'b': 'ERR' is not a number"),
    "a word in the first row": (with_line(2, "0.00,ERR,1"), "line 2, column 2"),
    "a word for the first time": (with_line(2, "ERR,1,1"), "line 2: 'ERR,1,1' is not a row"),
    "a short row": (with_line(9, "0.07,1"), "line 9 has 2 cells"),
    "a long row": (with_line(9, "0.07,1,5,2"), "line 9 has 4 cells"),
    "names again": (with_line(9, ",".join(NAMES)), "line 9: 'Time (s)"),
    "no time": (with_line(9, "0.0?,1,2"), "line 9, column 1 'Time (s)': '0.0?' is not a time"),
    "another mark": (joined(ROWS, ";").replace(BODY[99][2], "0,5"), "line 101, column 3 'b': '0,5'"),
    "bare decimal commas": (joined(each(lambda c: c.lstrip("-"), COMMAS)), "3 names, but the next has 6 numbers"),
    "a trailing minus": ("# fs=9\nx\n1.5-\n" + joined(abs(X[:, :1])), "line 3, column 1 'x': '1.5-' is not a number"),
    "only names": ("a,b\n", "no rows of numbers"),
    "only text": ("time,note\n0.1,a\n0.2,b\n0.3,c\n", "no column is a signal"),
    "half a character": (CLEAN.encode("utf-16")[:-1], "damaged UTF-16LE"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_tables_name_the_place(tables, fault):
    assert BAD[fault][1] in tables.refusal(BAD[fault][0])


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("12,5\n11,7\n14,2\n", ("--decimal", ","), [[12.5], [11.7], [14.2]]),
        ("12,5\n11,7\n14,2\n", ("--delimiter", ","), [[12, 5], [11, 7], [14, 2]]),
        ("a;b\n1.234;998\n2.500;1.002\n", ("--decimal", ","), [[1234, 998], [2500, 1002]]),
        ("a;b\n1.234;998\n2.500;1.002\n", ("--decimal", "."), [[1.234, 998], [2.5, 1.002]]),
    ],
)
def test_what_is_ambiguous_is_asked(tables, text, flags, expected):
    assert flags[0] in tables.refusal(text, code=2)
    assert_array_equal(tables.values(text, *flags), expected)


def test_what_is_left_out_is_reported(tables):
    for text, warning in [
        (CLEAN + "3.00,1", "line 302, the last, is cut short"),
        (CLEAN + "mean,1,2\nend\n", "line 302, 'mean,1,2', and what follows it are taken as a footer"),
    ]:
        assert_array_equal(tables.values(text), X)
        assert warning in tables.said


def test_flags(tables):
    assert_array_equal(tables.values(CLEAN, "--columns", "b"), X[:, 1:])
    assert_array_equal(tables.values(CLEAN, "--columns", "weg,3"), X)
    assert_array_equal(tables.values("1.5,2.5,3.5\n" + CLEAN, "--skip-rows", 1), X)
    assert_array_equal(tables.values(joined(ROWS, "~"), "--delimiter", "~"), X)
    assert "which is time and is never filtered" in tables.refusal(CLEAN, "--columns", "1-3", code=2)
    assert "neither a name in the file" in tables.refusal(CLEAN, "--columns", "c", code=2)
    assert "--time-unit takes" in tables.refusal(CLEAN, "--time-unit", "weeks", code=2)


@pytest.mark.parametrize(
    ("header", "rate"),
    [
        ("# Sampling Rate (Hz):= 1000.00", 1000),
        ("%Sample Rate = 250 Hz", 250),
        ("sample_rate_khz,44.1", 44100),
        ("# fs=128", 128),
        ("Sample rate: 1,000 Hz", 1000),
        ('# {"resolution": 10, "sampling rate": 500, "mode": 0}', 500),
        ("SampleRate,2.5,GSa/s", 2.5e9),
        ("Sampling interval: 4 ms", 250),
        ("Sample Interval,2.0E-9", 5e8),
        ("Heart rate: 72", None),
        ("FS = 16 g", None),
        ("Accel sample rate: 100\nGyro sample rate: 200", None),
    ],
)
def test_a_rate_in_the_header(tables, header, rate):
    assert tables.info(f"{header}\n" + joined(row[1:] for row in ROWS))["sample_rate"] == rate


def test_limits(tables):
    assert "line 2 is longer than the limit of 1048576 bytes" in tables.refusal("a\n" + "1" * (9 << 20))
    assert "20000 columns, and the limit is 16384" in tables.refusal(joined([["1.5"] * 20000] * 2))
    wide = np.random.default_rng(0).integers(0, 99, (5, 16384)) / 2
    assert_array_equal(tables.values(joined(wide)), wide)


def test_real_recordings(gpusig, data):
    with (data / "facts.tsv").open() as file:
        facts = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith("sensors/")]
    needs = {"ppg-heartpy-ms.csv": ("--time-unit", "ms"), "ecg-mitbih-208.npz": ("--rate", 360)}
    needs |= {"lfp-neurodsp.npy": ("--rate", 1000), "adsb-rtlsdr.cu8": ("--rate", "2M")}
    uneven = {"imu-xio.csv", "labview-latin1-comments.lvm"}
    for row in facts:
        path = data / row["file"]
        flags, iq = needs.get(path.name, ()), row["kind"] == "cu8"
        info = json.loads(gpusig("info", path, "--json", *flags).stdout)
        assert (info["frames"], info["channels"] * (1 + iq)) == (int(row["frames"]), int(row["channels"])), path
        assert info["sample_rate"] == pytest.approx(float(row["sample_rate_hz"] or info["sample_rate"]), rel=1e-6)
        assert info["first_value"] * (128 if iq else 1) + 128 * iq == pytest.approx(float(row["first_value"]), rel=1e-8)

        cutoff = 0.1 if row["kind"] == "edf" else info["sample_rate"] / 10
        command = ("filter", f"lowpass={cutoff}", path, "--out-dir", "clean", *flags)
        if path.name in uneven:
            assert "--regrid" in gpusig(*command, code=1).stderr
        gpusig(*command, *["--regrid"] * (path.name in uneven))
    assert len(facts) >= 18


def test_a_table_long_enough_for_threads_names_its_first_bad_cell(tables):
    rows = [f"{i / 1000:.3f},{i % 977 / 8},{i % 13}.25" for i in range(300_000)]
    assert_array_equal(tables.values("\n".join(["t,a,b", *rows, ""]))[:, 0], np.arange(300_000) % 977 / 8)
    for row in (200_100, 200_700):
        rows[row] += "x"
    assert "line 200102, column 3" in tables.refusal("\n".join(["t,a,b", *rows, ""]))
