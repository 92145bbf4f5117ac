"""NPZ input, against archives that NumPy and zipfile wrote."""

import io
import json
import os
import subprocess
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal

from conftest import BUILD
from filter_support import butter, error
from media import Source
from memory_support import peak_megabytes

X = np.random.default_rng(1).standard_normal((30_001, 3))
both_kinds = pytest.mark.parametrize("save", [np.savez, np.savez_compressed], ids=["stored", "deflated"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.npz"


def copied(gpusig, *args, **options):
    return np.load(io.BytesIO(gpusig("filter", "copy", *args, "-o", "-", **options).stdout))


def info(gpusig, *args):
    return json.loads(gpusig("info", *args, "--json").stdout)


@both_kinds
@pytest.mark.parametrize("x", [X, np.asfortranarray(X), (X * 99).astype(">i2"), X + 1j * X[::-1], X[:3], X[:0]])
def test_one_array_gives_npy(gpusig, path, save, x):
    save(path, x)
    assert_array_equal(copied(gpusig, path), x)
    assert_array_equal(copied(gpusig, "-", input=path.read_bytes()), x)


def test_zip64(gpusig, path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    np.savez_compressed(path, other=X[:9], x=X)
    assert b"PK\6\6" in path.read_bytes()
    assert_array_equal(copied(gpusig, path, "--columns", "x"), X)


def test_seeks(path):
    np.savez_compressed(path, X)
    with Source(path, rate=1) as source:
        for frame in (20_000, 5, 30_000, 0):
            source.seek(frame)
            assert_array_equal(source.read(10), X[frame : frame + 10])


def test_choosing_among_several(gpusig, path):
    np.savez(path, t=X[:, 0], volts=X, fs=250, rows=np.zeros(2, "f4,f4"))
    listing = "t (30001), volts (30001 x 3), fs (scalar), rows (records); name one with --columns"
    assert listing in gpusig("info", path, code=2).stderr
    assert listing in gpusig("info", path, "--columns", "t,volts", code=2).stderr
    assert "did you mean 'volts'" in gpusig("info", path, "--columns", "volt", code=2).stderr
    assert listing in gpusig("info", path, "--columns", "fs", code=2).stderr
    for name in ("volts", "2"):
        assert_array_equal(copied(gpusig, path, "--columns", name), X)
    assert info(gpusig, path, "--columns", "t")["sample_rate"] == 250


def test_a_long_list_is_cut(gpusig, path):
    np.savez(path, *X[:500])
    assert "arr_19 (3) and 480 more" in gpusig("info", path, code=2).stderr


@pytest.mark.parametrize(
    ("scalars", "rate"),
    [
        ({"fs": 360}, 360),
        ({"Sample_Rate": np.float32(0.5), "gain": 7}, 0.5),
        ({"rate": np.array([[1000]], ">u2"), "sfreq": 1000.0}, 1000),
        ({"gain": 7, "unit": "mV", "labels": ["a", "b", "c"], "notes": {"by": None}}, None),
    ],
)
def test_a_signal_beside_scalars(gpusig, path, scalars, rate):
    np.savez(path, **scalars, x=X)
    facts = info(gpusig, path)
    assert (facts["container"], facts["frames"], facts["channels"], facts["sample_rate"]) == ("NPZ", *X.shape, rate)
    assert info(gpusig, path, "--rate", 77)["sample_rate"] == 77


@pytest.mark.parametrize(
    ("scalars", "cause"),
    [({"fs": 0}, "'fs' is 0"), ({"fs": np.nan}, "'fs' is nan"), ({"fs": 1, "sr": 2}, "'fs' and 'sr' differ"), ({}, "")],
)
def test_no_usable_rate(gpusig, path, scalars, cause):
    np.savez(path, x=X, **scalars)
    message = gpusig("spectrogram", path, code=2).stderr
    assert cause in message and "--rate" in message


@both_kinds
@pytest.mark.parametrize("verb", [("info",), ("filter", "copy", "-o", "out.npy")], ids=["info", "filter"])
def test_a_changed_bit_is_an_error(gpusig, path, save, verb):
    save(path, x=X)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert "in.npz: cannot unpack x.npy" in gpusig(*verb, path, code=1).stderr
    assert os.listdir(path.parent) == ["in.npz"]


def test_a_changed_rate_is_an_error(gpusig, path):
    np.savez(path, x=X, fs=360.0)
    path.write_bytes(path.read_bytes().replace(np.float64(360).tobytes(), np.float64(361).tobytes()))
    assert "fs.npy: ZIP bad CRC" in gpusig("info", path, code=1).stderr


def test_names_outside_ascii(gpusig, path):
    np.savez(path, 电压=X, Ström=X[:7])
    assert (
        b'"frames": 7,'
        in gpusig("info", path, "--json", "--columns", "Ström", env={**os.environ, "LC_ALL": "C"}).stdout
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_an_archive_that_was_written_to_a_pipe(gpusig, path, method):
    """Its members' sizes follow their data."""
    with (
        path.open("wb") as file,
        zipfile.ZipFile(SimpleNamespace(write=file.write, flush=file.flush), "w", method) as archive,
    ):
        for name, value in {"fs": np.float64(360), "x": X}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, value)
    gpusig("filter", "copy", path, "-o", "out.npy")
    assert np.array_equal(np.load(path.parent / "out.npy"), X)


def test_truncated(gpusig, path):
    np.savez(path, X)
    whole = path.read_bytes()
    for size in (4, 100, len(whole) - 10):
        path.write_bytes(whole[:size])
        assert "truncated zip" in gpusig("info", path, code=1).stderr


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["[Content_Types].xml", "xl/workbook.xml"], "save the sheet as CSV"),
        (["a.csv"], "unpack it"),
        ([], "no NumPy array"),
        (["a.npy"], "a: damaged NPY"),
    ],
)
def test_other_archives(gpusig, path, names, cause):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, "1,2\n" * 9)
    assert cause in gpusig("info", path, code=1).stderr


def test_memory_is_flat(path):
    peaks = []
    for frames in (2_000_000, 20_000_000):
        np.savez_compressed(path, np.zeros(frames, "f4"))
        peak, size = peak_megabytes("filter", "copy", "-", "-o", "-", "--device", "cpu", feed=[path.read_bytes()])
        assert size == 128 + 4 * frames
        peaks.append(peak)
    assert peaks[1] < peaks[0] + 20


def test_libarchive_is_not_linked():
    assert (
        b"libarchive" not in subprocess.run(["ldd", BUILD / "lib/libgpusig.so"], capture_output=True, check=True).stdout
    )


def test_the_ecg_recording(gpusig, data, device, tmp_path):
    path = data / "sensors/ecg-mitbih-208.npz"
    facts = info(gpusig, path)
    assert (facts["frames"], facts["channels"], facts["sample_rate"], facts["first_value"]) == (108_000, 1, None, 975)
    gpusig("filter", "bandpass=0.5:40", path, "--rate", 360, "--zero-phase", "--device", device, "-o", "out")
    expected = signal.sosfiltfilt(butter("bandpass", (0.5, 40), 360), np.load(path)["ecg"].astype(float))
    assert error(np.load(tmp_path / "out"), expected) < 1e-5
