""".npy files that NumPy reads and writes, and arrays as text."""

import ctypes as c

import numpy as np
import pytest

from array_binding import assert_same, make, random_shape, sample
from binding import ARRAY_DTYPES, Error, call


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_both_ways(context, tmp_path, dtype):
    rng, path = np.random.default_rng(0), tmp_path / "x.npy"
    for shape in [(), (0, 3), (1,) * 8, (3, 400_001), *(random_shape(rng) for _ in range(5))]:
        x, on_device = sample(rng, context, shape, dtype, True)
        call("array_save", on_device, bytes(path))
        assert_same(on_device, np.load(path))
        np.save(path, x.astype(x.dtype.newbyteorder(str(rng.choice(["<", ">"]))), rng.choice(["C", "F"])))
        assert_same(make("array_load", context, bytes(path)), x)


def test_half_precision_is_widened(context, tmp_path):
    x = np.linspace(-9, 9, 1_500_000).astype(">f2")
    np.save(tmp_path / "x.npy", x)
    assert_same(make("array_load", context, bytes(tmp_path / "x.npy")), x.astype("float32"))


def test_bad_files_are_named(context, tmp_path):
    path = tmp_path / "x.npy"
    faults = [("'<u8'", np.ones(2, "uint64"), 0), ("not 9", np.ones((1,) * 9), 0), ("truncated", np.ones(9), 1)]
    for words, x, cut in [*faults, ("inside its header", np.ones(1), 100)]:
        np.save(path, x)
        path.write_bytes(path.read_bytes()[: -cut or None])
        with pytest.raises(Error, match=f"x.npy.*{words}"):
            make("array_load", context, bytes(path))
    with pytest.raises(Error, match="No such file"):
        call("array_save", context.array(np.ones(1)), bytes(tmp_path / "missing" / "x.npy"))


def printed(array, path):
    libc = c.CDLL(None)
    libc.fopen.restype = c.c_void_p
    file = c.c_void_p(libc.fopen(bytes(path), b"w"))
    call("array_print", array, file)
    libc.fclose(file)
    return path.read_text()


@pytest.mark.parametrize("shape", [(), (0, 2), (5,), (60,), (2, 3, 4), (2000,), (50, 50), (7, 2, 500)])
@pytest.mark.parametrize("dtype", ["int32", "float32", "bool"])
def test_printing_is_numpys(context, tmp_path, shape, dtype):
    x = (np.arange(np.prod(shape, dtype=int)) % 900).astype(dtype).reshape(shape)
    assert printed(context.array(x), tmp_path / "text") == np.array2string(x) + "\n"


def test_printing_gives_the_digits_needed(context, tmp_path):
    x = np.array([0.1, -1e-9, 1200, np.nan, 1 / 3], "float32")
    assert printed(context.array(x), tmp_path / "text")[1:-2].split() == ["0.1", "-1e-09", "1200.", "nan", "0.33333334"]
    assert printed(context.array(np.array(1 - 2.5j)), tmp_path / "text") == "1.-2.5j\n"
