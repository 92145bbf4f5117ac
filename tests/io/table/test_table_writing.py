"""What `filter` keeps of a table, and what it computes."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from filter_support import butter, error, notch
from memory_support import peak_megabytes
from table_support import joined, timed

pytest_plugins = ["table_support"]

DIALECTS = {
    "plain": b"t,a,note\n0.00,1.5,x\n0.01,-2.25,\n0.02,3,y\n",
    "German": "Titel\r\nZeit (s);Größe;\r\n0,00;1,5;\r\n0,01;-2,25;\r\n# Pause\r\n0,02;3;\r\n".encode("latin-1"),
    "quoted": b'"t","a","note"\n"0,00","1,5","a ""b""\nc"\n"0,01","2,5",""\n"0,02","3","d"\n',
    "padded": b"t, a, b\n0.00, 1.5, 2\n0.01, 2.5, 1\n0.02, 3, 7\nend of log\n",
    "BOM and CR": "t\tµ\r0.00\t1.5\r0.01\t2.5\r0.02\t3\r".encode("utf-8-sig"),
    "UTF-16": ("t\tµ\tnote\r\n" + "".join(f"{i / 100}\t{i % 7}\t€😀\r\n" for i in range(9000))).encode("utf-16"),
    "nanoseconds": b"time,a\n1700000000123456789,1\n1700000000123457789,5\n1700000000123458789,2\n",
    "gaps": b"t,a\n0.00,1\n0.01,NA\n0.02,2\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_copy_is_the_same_file(tables, dialect):
    assert tables.filtered("copy", DIALECTS[dialect]) == DIALECTS[dialect]


def test_a_table_long_enough_for_threads_keeps_every_number(tables):
    x = np.random.default_rng(0).integers(0, 0x7FF << 52, (60000, 3)).view(float)
    x[::7, 1] = np.arange(1, len(x[::7]) + 1) * 5e-324
    np.save(tables.folder / "in.npy", x)
    tables.run("filter", "copy", "in.npy", "--rate", 100, "-o", "out.csv")
    assert_array_equal(np.loadtxt(tables.folder / "out.csv", delimiter=",", skiprows=1)[:, 1:], x)


def test_another_extension_has_its_own_separator(tables):
    text = "t\ta\tnote\n0.00\t1.5\ta, b\n0.01\t2\t\n"
    assert tables.filtered("copy", text, name="in.tsv") == b't,a,note\n0.00,1.5,"a, b"\n0.01,2,\n'
    assert tables.filtered("copy", text, name="in.dat", output="out.dat") == text.encode()
    assert tables.filtered("copy", DIALECTS["quoted"], output="out.tsv").startswith(b'"t"\t"a"\t"note"\n"0,00"\t"1,5"')


def test_a_small_signal_on_a_large_offset(tables, device):
    x = 1e9 + 1e-3 * np.random.default_rng(0).standard_normal(4000)
    out = tables.filtered("lowpass=5", timed(np.arange(4000) / 100, values=x), "--zero-phase", "--device", device)
    y = np.loadtxt(io.BytesIO(out), delimiter=",", skiprows=1)[:, 1]
    assert_allclose(y - 1e9, signal.sosfiltfilt(butter("lowpass", 5, 100), x - 1e9), rtol=0, atol=1e-5)


def test_every_digit_of_a_result_is_written(tables):
    text = timed(np.arange(999) / 100)
    y = np.loadtxt(io.BytesIO(tables.filtered("lowpass=5", text)), delimiter=",", skiprows=1)[:, 1:]
    assert_array_equal(y, np.load(io.BytesIO(tables.filtered("lowpass=5", text, output="out.npy"))))


def test_the_ecg_is_scipys(tables, data, device):
    x = np.load(data / "sensors/ecg-mitbih-208.npz")["ecg"].astype(float)
    sos = np.vstack([butter("bandpass", (0.5, 40), 360), notch(50, 360)])
    expected = signal.resample_poly(signal.sosfiltfilt(sos, x), 25, 36)
    chain, flags = "bandpass=0.5:40,notch=50,resample=250:scipy", ("--zero-phase", "--device", device)

    table = pd.read_csv(io.BytesIO(tables.filtered(chain, timed(np.arange(len(x)) / 360, values=x), *flags)))
    assert error(table["x"].to_numpy(), expected) < 1e-10
    assert_allclose(table["time (s)"], np.arange(len(expected)) / 250, rtol=0, atol=1e-12)
    tables.run("filter", chain, data / "sensors/ecg-mitbih-208.npz", "--rate", 360, "-o", "out.npy", *flags)
    assert error(np.load(tables.folder / "out.npy"), expected) < 1e-5


def test_resampling_rewrites_time_index_text_and_the_stated_rate(tables):
    start = 1700000000123456789
    events = {13: "go", 50: "a", 51: "b"}
    rows = [(i % 16, start + i * 10**7, 2, "rest" if i < 42 else "run", events.get(i, "")) for i in range(100)]
    text = "# Sample rate: 0.1 kHz\n" + joined([("n", "time", "x", "state", "event"), *rows])
    out = tables.filtered("resample=25", text)
    assert out.startswith(b"# Sample rate: 0.025 kHz\n") and not tables.said
    table = pd.read_csv(io.BytesIO(out), skiprows=1)
    assert table["time"].tolist() == [start + i * 4 * 10**7 for i in range(25)]
    assert table["n"].tolist() == [i % 16 for i in range(25)]
    assert table["state"].tolist() == ["rest"] * 11 + ["run"] * 14
    assert table["event"].dropna().to_dict() == {3: "go", 13: "a", 14: "b"}

    table = pd.read_csv(io.BytesIO(tables.filtered("resample=200", text)), skiprows=1)
    assert table["event"].dropna().to_dict() == {26: "go", 100: "a", 102: "b"} and table["state"].notna().all()


def test_columns_that_are_not_chosen_are_untouched(tables):
    out = tables.filtered("gain=20", "t,a,b\n0.00,1.50,+2.0E0\n0.01,2,1.00\n", "--columns", "a")
    assert out == b"t,a,b\n0.00,15,+2.0E0\n0.01,20,1.00\n"


def test_a_gap_stays_where_it_was(tables, device):
    x = ["" if 50 <= i < 53 else i % 5 for i in range(200)]
    out = tables.filtered("lowpass=5", timed(np.arange(200) / 100, values=x), "--zero-phase", "--device", device)
    assert np.flatnonzero(pd.read_csv(io.BytesIO(out))["x"].isna()).tolist() == [50, 51, 52] and "1 gap" in tables.said


def test_header_text_is_no_formula(tables):
    text = '=1+1\n"@SUM(A1)",+x,-y (V),-3.5 x\n1.5,2,3,4\n0.5,1,2,3\n'
    out = tables.filtered("copy", text)
    assert out.startswith(b"'=1+1\n\"'@SUM(A1)\",'+x,'-y (V),'-3.5 x\n1.5,")
    assert tables.filtered("copy", out) == out and tables.info(out)["signals"][1]["name"] == "+x"


def test_an_array_gets_names_and_time(tables):
    x = np.random.default_rng(0).standard_normal((500, 2))
    np.save(tables.folder / "in.npy", x)
    tables.run("filter", "copy", "in.npy", "--rate", 360, "-o", "out.csv")
    table = pd.read_csv(tables.folder / "out.csv")
    assert list(table) == ["time (s)", "channel 1", "channel 2"]
    assert_array_equal(np.loadtxt(tables.folder / "out.csv", delimiter=",", skiprows=1)[:, 1:], x)
    assert tables.info((tables.folder / "out.csv").read_bytes())["sample_rate"] == 360


def test_labview_becomes_a_table_with_time(tables):
    header = "LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\t\n\t\n"
    segment = "Samples\t2\t\nY_Unit_Label\tg\t\nDelta_X\t0,500\t\n***End_of_Header***\t\t\n"
    segment += "X_Value\ta\tComment\n\t1,5\n\t0,5\thit\n"
    out = tables.filtered("copy", header + segment * 2, name="in.lvm", output="out.tsv")
    assert out.startswith(b"# LabVIEW Measurement\n# Writer_Version\t2\n# Samples\t2\n")
    assert (
        out[out.index(b"X_Value") :] == b"X_Value\ta (g)\tComment\n0,0\t1,5\n0,5\t0,5\thit\n1,0\t1,5\n1,5\t0,5\thit\n"
    )


def test_memory_is_flat():
    def peak(rows):
        feed = [b"t,a,note\n", *(f"{i}e-3,{i % 97}.5,ok\n".encode() for i in range(rows))]
        return peak_megabytes("filter", "lowpass=5", "-", "-o", "-", "--device", "cpu", feed=feed)[0]

    assert peak(3_000_000) < peak(600_000) + 4  # the shorter just fills the blocks in flight
