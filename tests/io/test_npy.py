"""NPY sources, against files that NumPy wrote."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from binding import Error
from media import Source, read

both_ways = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
X = np.random.default_rng(1).standard_normal((20_001, 3))
TYPES = {
    "float32": ["f2", "f4", "b1", "i1", "u1", "i2", "u2"],
    "float64": ["f8", "f16", "i4", "u4", "i8", "u8"],
    "complex64": ["c8"],
    "complex128": ["c16", "c32"],
}


def npy_bytes(x, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, x, version)
    return buffer.getvalue()


def with_header(text, body=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + body


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


@pytest.fixture
def save(tmp_path):
    def save(content):
        (tmp_path / "in.npy").write_bytes(content)
        return tmp_path / "in.npy"

    return save


@pytest.mark.parametrize(("read_as", "code"), [(name, code) for name, codes in TYPES.items() for code in codes])
def test_every_type_in_every_order(save, read_as, code):
    raw = np.random.default_rng(2).bytes(30_000 * np.dtype(code).itemsize)
    x = np.frombuffer(raw, "u1") > 99 if code == "b1" else np.frombuffer(raw, code)
    if code in ("f16", "c32"):  # most patterns of bits are no long double
        x = (X[:20_000].astype("f16") / 3).ravel().view(code)
    x = x.reshape(-1, 3)
    with np.errstate(all="ignore"):
        for stored in (x.astype(byte_order + code, order=order) for byte_order in "<>" for order in "CF"):
            y, warnings = read(save(npy_bytes(stored)), rate=1)
            assert y.dtype == read_as and not warnings
            assert_array_equal(y.view(y.real.dtype), x.astype(read_as).view(y.real.dtype))


@both_ways
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(0,), (0, 2), (1,), (1, 5), (9000,), (9000, 1), (20_001, 3), (3, 40_000)], ids=str)
def test_shapes(save, shape, order, piped):
    x = np.asarray(np.resize(X, shape), order=order)
    for version in ((1, 0), (2, 0), (3, 0)):
        with Source(save(npy_bytes(x, version)), piped, rate=1, time_axis=0) as source:
            assert_array_equal(source.rest(997), x if x.ndim == 2 else x[:, None])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [X.shape, (30, 20_000)], ids=str)
def test_seeks_and_picks_a_channel(save, shape, order):
    x = np.asarray(np.resize(X, shape), order=order)
    with Source(save(npy_bytes(x)), rate=1, channel=2, time_axis=0) as source:
        for frame in (len(x) - 3, 5, len(x) // 2, len(x) + 1, 0):
            source.seek(frame)
            assert_array_equal(source.read(10), x[frame : frame + 10, 2:3])


@both_ways
@pytest.mark.parametrize(("order", "frames"), [("C", 19_967), ("F", 19_900)])
def test_truncated(save, order, frames, piped):
    y, warnings = read(save(npy_bytes(np.asarray(X, order=order))[:-803]), piped, rate=1)
    assert_array_equal(y, X[:frames])
    assert f"declares 20001 frames, but there are {frames}" in warnings


@both_ways
def test_a_second_array_is_mentioned(save, piped):
    y, warnings = read(save(npy_bytes(X) + npy_bytes(X[:1])), piped, rate=1)
    assert len(y) == len(X) and "152 bytes follow the array" in warnings


def test_other_writers_headers(save):
    text = '{"shape":(2L,1L),"fortran_order":True,"descr":"=i2"}'
    assert read(save(with_header(text, b"\1\0\xff\xff")), rate=1)[0].tolist() == [[1], [-1]]


BAD = {
    "no header": (b"\x93NUMPY\1", "ends inside its header"),
    "short header": (npy_bytes(X)[:50], "ends inside its header"),
    "huge header": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "4294967295 bytes"),
    "version": (b"\x93NUMPY\4\0\0\0", "version 4"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "does not give"),
    "open string": (with_header("{'descr': '<f4"), "does not give"),
    "negative": (with_shape((-1,)), "does not give"),
    "past 64 bits": (with_shape((2**64,)), "does not give"),
    "too long": (with_shape((2**62, 4)), f"{2**62} frames"),
    "too wide": (with_shape((2, 2**32 + 1)), "4294967297 channels"),
    "no channels": (with_shape((2, 0)), "0 channels"),
    "scalar": (with_shape(()), "0 axes"),
    "three axes": (with_shape((2, 2, 2)), "3 axes"),
    "records": (npy_bytes(np.zeros(2, "f4,f4")), "records"),
    "objects": (npy_bytes(np.array([None])), "type '.O'"),
    "lost channel": (npy_bytes(np.asfortranarray(X))[:200_000], "whole channels are missing"),
}


@both_ways
@pytest.mark.parametrize("name", BAD)
def test_bad_files(save, name, piped):
    with pytest.raises(Error, match=BAD[name][1]):
        read(save(BAD[name][0]), piped, rate=1, time_axis=0)


def test_the_rate_comes_from_the_caller(gpusig, save):
    path = save(npy_bytes(X))
    info = json.loads(gpusig("info", path, "--json").stdout)
    assert (info["frames"], info["channels"], info["sample_rate"], info["first_value"]) == (*X.shape, None, X[0, 0])
    assert json.loads(gpusig("info", path, "--json", "--rate", "1k").stdout)["duration"] == 20.001
    assert "--rate" in gpusig("spectrogram", path, code=2).stderr
    gpusig("spectrogram", path, "--rate", "1k")


@pytest.mark.parametrize(("param", "value"), [("part", -1), ("skip_rows", -1), ("track", -2), ("time_axis", 2)])
def test_only_the_wrong_param_is_named(save, param, value):
    with pytest.raises(Error, match=f": `{param}` is [^`]*$"):
        read(save(npy_bytes(X)), False, rate=1, **{param: value})
