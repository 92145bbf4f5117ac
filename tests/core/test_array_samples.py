"""The array samples give what NumPy does."""

import re
import subprocess

import numpy as np
import pytest

import kmeans_reference
from binding import BUILD


def run(name, *args):
    return subprocess.run([BUILD / "bin" / f"sample_{name}", *args], capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUSIG_CACHE_DIR", str(tmp_path))


def test_row_sums(device):
    x = np.arange(6, dtype="float32").reshape(2, 3)
    assert run("row_sums", device) == f"{x}\n{x.sum(axis=1)}\n"


def test_raw_kernel(device):
    if device != "gpu":
        pytest.skip("CUDA source needs a GPU")
    assert run("raw_kernel") == f"{2 * np.arange(16.0).reshape(4, 4)}\n"


def test_matmul(device):
    a = np.random.Generator(np.random.Philox(key=1)).random((300, 300), "float32").astype(float)
    [mean] = re.findall(rf"{device}: [\d.]+ ms, mean (\S+)", run("matmul", "300"))
    assert float(mean) == pytest.approx((a @ a).mean(), 1e-6)


def test_kmeans(device, tmp_path):
    x = kmeans_reference.points(20_001)
    np.save(tmp_path / "points.npy", x)
    ways = kmeans_reference.with_sample(tmp_path / "points.npy", 3, device)
    assert list(ways) == ["arrays", "kernel"][: 1 + (device == "gpu")]
    for _, centres in ways.values():
        np.testing.assert_allclose(centres, kmeans_reference.with_arrays(np, x, 3), 1e-7)


def test_two_streams(device):
    assert re.findall(r"streams: (\d), wrong: (\d+)", run("two_streams", device)) == [("1", "0"), ("2", "0")]
