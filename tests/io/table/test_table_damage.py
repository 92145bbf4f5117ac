"""Tables that are compressed, cut short, or have holes and stray bytes."""

import gzip
import io
import lzma
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from table_support import joined, timed

pytest_plugins = ["table_support"]

N = np.arange(3000)
X = np.round(np.random.default_rng(0).normal(0, 1, len(N)), 4)
TEXT = timed(N / 100, values=X).encode()


def zstd(content, *flags):
    return subprocess.run(["zstd", "-c", *flags], input=content, capture_output=True, check=True).stdout


COMPRESSIONS = {
    "gz": (gzip.compress, gzip.decompress),
    "xz": (lzma.compress, lzma.decompress),
    "zst": (zstd, lambda packed: zstd(packed, "-d")),
}


@pytest.mark.parametrize("suffix", COMPRESSIONS)
@pytest.mark.parametrize(
    "pieces",
    [[TEXT], [TEXT[:999], TEXT[999:]], [TEXT.decode().encode("utf-16")]],
    ids=["plain", "two streams", "UTF-16"],
)
def test_compressed(tables, gpusig, suffix, pieces):
    packed = b"".join(map(COMPRESSIONS[suffix][0], pieces))
    assert_array_equal(tables.values(packed)[:, 0], X)
    assert not tables.said
    assert '"frames": 3000' in str(gpusig("info", "-", "--json", input=packed).stdout)


def test_zeros_after_gzip(tables):
    assert_array_equal(tables.values(gzip.compress(TEXT) + bytes(100))[:, 0], X)


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_changed_bit_is_an_error(tables, suffix):
    packed = bytearray(COMPRESSIONS[suffix][0](TEXT))
    packed[len(packed) // 2] ^= 4
    assert "damaged" in tables.refusal(bytes(packed))


@pytest.mark.parametrize("suffix", ["xz", "zst"])
@pytest.mark.parametrize("copies", [1, 30])
def test_truncated_xz_and_zstd_are_errors(tables, suffix, copies):
    assert "truncated" in tables.refusal(COMPRESSIONS[suffix][0](TEXT * copies)[:-50])


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_writes_compressed(tables, suffix):
    tables.put(timed(np.arange(60_000) / 100, values=np.tile(X, 20)).encode(), "a.csv")
    for name in ("b.tsv", f"b.tsv.{suffix}"):
        tables.run("filter", "gain=20", "a.csv", "-o", name)
    packed = (tables.folder / f"b.tsv.{suffix}").read_bytes()
    assert COMPRESSIONS[suffix][1](packed) == (tables.folder / "b.tsv").read_bytes()


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_the_type_compresses_whatever_the_name(tables, gpusig, suffix):
    plain = gpusig("filter", "copy", "-", "-o", "-", input=COMPRESSIONS[suffix][0](TEXT)).stdout
    assert_array_equal(pd.read_csv(io.BytesIO(plain), float_precision="round_trip")["x"], X)
    piped = gpusig("filter", "copy", "-", "-o", "-", "--type", f"csv.{suffix}", input=TEXT).stdout
    assert COMPRESSIONS[suffix][1](piped) == plain
    tables.put(TEXT, "a.csv")
    for name in ("b", "b.gz"):
        tables.run("filter", "copy", "a.csv", "-o", name, "--type", f"csv.{suffix}")
        assert COMPRESSIONS[suffix][1]((tables.folder / name).read_bytes()) == plain


def test_damaged_gzip(tables):
    packed = gzip.compress(TEXT)
    values = tables.values(packed[: len(packed) // 2])[:, 0]
    assert_array_equal(values, X[: len(values)])
    assert len(values) > 1000 and "truncated" in tables.said
    assert "damaged gzip data" in tables.refusal(packed[:-8] + bytes(8))


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_compressed_table_stays_compressed(tables, suffix):
    compress, decompress = COMPRESSIONS[suffix]
    (tables.folder / "in").mkdir()
    tables.put(compress(TEXT), f"in/a.csv.{suffix}")
    tables.run("filter", "gain=20", "in", "--out-dir", "out")
    written = decompress((tables.folder / f"out/a.csv.{suffix}").read_bytes())
    assert_array_equal(pd.read_csv(io.BytesIO(written), float_precision="round_trip")["x"], X * 10)
    tables.run("filter", "copy", "in", "--out-dir", "out", "--type", "npy")
    assert_array_equal(np.load(tables.folder / "out/a.npy")[:, 0], X)
    tables.run("filter", "copy", "out/a.npy", "--rate", 100, "-o", "b.tsv.gz")
    assert pd.read_csv(tables.folder / "b.tsv.gz", sep="\t").shape == (len(X), 2)
    tables.run("filter", "copy", "out/a.npy", "--rate", 100, "-o", "b.wav.gz", code=2)


@pytest.mark.parametrize(
    ("form", "values"),
    [("{:.6e}", 1e-5 * (2 + X / 9)), ("{}", 1e-5 * (2 + X / 9)), ("{:.4f}", X), ("{:.0f}", 2040 + 9 * X)],
)
def test_a_last_number_that_is_cut_short_is_left_out(tables, form, values):
    cells = [form.format(x) for x in values[:300]]
    text, expected = timed(N[:300] / 100, values=cells)[:-1], np.array(cells, float)
    assert_array_equal(tables.values(text)[:, 0], expected)
    assert not tables.said
    for cut in range(1, min(len(cells[-1]), 6)):
        assert_array_equal(tables.values(text[:-cut])[:, 0], expected[:-1])
        assert "line 301, the last, is cut short" in tables.said


@pytest.mark.parametrize("last", ["0.5", "0", "1", "-12"])
def test_a_last_number_that_is_merely_short_is_kept(tables, last):
    text = timed(N[:300] / 100, values=[*(X[:299] * np.pi), last])[:-1]
    assert tables.values(text)[-1, 0] == float(last)


@pytest.mark.parametrize("blank", ["", '""'])
def test_blank_cells_of_a_lone_column_are_gaps(tables, blank):
    holes = [5, 6, 200] + [0, 299] * bool(blank)
    text = joined([["x"], *([blank if i in holes else x] for i, x in enumerate(X[:300]))])
    expected = pd.read_csv(io.StringIO(text), skip_blank_lines=False)
    assert_array_equal(tables.values(text), expected)
    assert_array_equal(pd.read_csv(io.BytesIO(tables.filtered("copy", text))), expected)


def test_double_spacing_is_no_gap(tables):
    assert_array_equal(tables.values(joined([["x"], *X[:, None]], eol="\n\n"))[:, 0], X)


@pytest.mark.parametrize("gap", ["∞", "-∞", "1.#INF", "-1.#INF00e+000", "1.#QNAN0", "-1.#IND00"])
def test_infinity_is_a_gap(tables, gap):
    out = tables.filtered("lowpass=5", timed(N[:300] / 100, values=[*X[:99], gap, *X[100:300]]), output="out.npy")
    assert np.flatnonzero(~np.isfinite(np.load(io.BytesIO(out)))).tolist() == [99] and "1 gap" in tables.said


@pytest.mark.parametrize(
    "text",
    [TEXT.replace(b"\n", b"\n\0", 2), TEXT.replace(b"\n", b"\r\n\0"), TEXT + bytes(4000)],
    ids=["after the header", "after every line", "at the end"],
)
def test_nuls_between_lines(tables, text):
    assert_array_equal(tables.values(text)[:, 0], X)
    assert not tables.said


@pytest.mark.parametrize("first", ["about 0.3", "approx. 3", "~0.3", "0.3?"])
@pytest.mark.parametrize(("names", "rest"), [("", ""), ("x\n", ""), ("", ",1.5")])
def test_a_spoilt_first_row_is_not_a_header(tables, first, names, rest):
    text = names + "".join(f"{cell}{rest}\n" for cell in [first, *np.arange(40) % 7 / 4])
    assert first in tables.refusal(text, "--rate", "10")


@pytest.mark.parametrize("name", ["PM 2.5", "Ca2", "Sensor 1"])
def test_a_name_may_end_in_a_number(tables, name):
    x = np.arange(40) % 7 / 4
    assert_array_equal(tables.values(joined(zip([name, *x]))).ravel(), x)
