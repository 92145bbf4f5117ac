"""Plugins in Python. They cannot be unloaded, so each test runs in a process of its own."""

import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile

import gpusig
from binding import BUILD
from installing import run
from plugin_support import NVCC, build_operators, build_sample, link, mean_rows, noise, smoothed, soft_clipped


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder, prefix = tmp_path_factory.mktemp("sample"), gpusig.cmake_prefix()
    if "site-packages" not in prefix:
        run("cmake", "--install", BUILD, "--prefix", prefix := folder / "prefix")
    return build_sample(prefix, folder)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory, device):
    return build_operators(BUILD, tmp_path_factory.mktemp("plugin"), device)


def use_the_sample(device, folder):
    gpusig.set_device(device)
    listed = gpusig.operators()["softclip"]
    assert (listed.summary, listed.options["limit"].default) == ("Round off the peaks", "1")
    assert Path(listed.plugin).name == "libsoftclip.so" and gpusig.operators()["notch"].plugin is None

    x = noise(3, 10_000)
    assert_allclose(gpusig.Chain("softclip=0.5", 1000).process(x), soft_clipped(x, 0.5), rtol=0, atol=1e-6)
    assert_allclose(gpusig.Chain("softclip", 1000).apply(x.astype(float)), soft_clipped(x, 1), rtol=0, atol=1e-6)
    wavfile.write(folder / "in.wav", 1000, x.T)
    gpusig.filter_file("softclip=2", folder / "in.wav", folder / "out.wav", device=device)
    assert_allclose(wavfile.read(folder / "out.wav")[1], soft_clipped(x.T, 2), rtol=0, atol=1e-6)
    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/libgpusig." in line}
    assert len(mapped) == 1


def test_the_sample_on_the_path(sample, device, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUSIG_PLUGIN_PATH", str(sample))
    apart(use_the_sample, device, tmp_path)


def use_the_operators(plugin, device):
    os.chdir(plugin.parent)
    gpusig.load_plugin(plugin.name)
    gpusig.load_plugin(plugin)
    x = noise(2, 3000)
    if device == "gpu" and NVCC:  # "auto" would leave so few samples to the CPU
        assert_allclose(gpusig.Chain("smooth_on_gpu", 1).apply(x), smoothed(x, axis=1), rtol=0, atol=1e-6)
        assert_allclose(gpusig.Chain("smooth_on_gpu", 1).process(x), smoothed(x, axis=1), rtol=0, atol=1e-6)

    gpusig.set_device(device)
    chain = gpusig.Chain("smooth,advance=10", 1000)
    expected = np.pad(smoothed(x, axis=1)[:, 10:], ((0, 0), (0, 10)))
    for _ in range(2):
        pieces = [*map(chain.process, np.split(x, [7, 1000], axis=1)), chain.flush()]
        assert_allclose(np.concatenate(pieces, 1), expected, rtol=0, atol=1e-6)
        chain.reset()
    assert chain.latency == 0.01
    assert_allclose(chain.apply(x), expected, rtol=0, atol=1e-6)

    chain, expected = gpusig.Chain("pad=40", 1000), np.pad(x, ((0, 0), (0, 40)), constant_values=0.25)
    assert_array_equal(np.concatenate([chain.process(x), chain.flush()], 1), expected)
    assert_array_equal(chain.apply(x), expected)
    assert chain.apply(x[:, :0]).shape == (2, 0)

    cube = noise(2, 3, 30)
    mix = cube[..., ::3].sum((0, 1))
    assert_allclose(gpusig.Chain("thin", 1000).process(cube), mix[None], rtol=0, atol=1e-6)
    assert_allclose(gpusig.Chain("thin", 1000, axis=0).process(cube.T.copy()), mix[:, None], rtol=0, atol=1e-6)

    picture = np.random.default_rng(1).integers(0, 256, (40, 30, 3), np.uint8)
    assert_array_equal(gpusig.Chain("mean_rows=2", pixels="bgr").process(picture), mean_rows(picture, 2))


def test_streams_and_pictures_after_loading_by_path(plugin, device):
    apart(use_the_operators, plugin, device)


def apply_to_a_gap(plugin, device):
    gpusig.load_plugin(plugin)
    gpusig.set_device(device)
    x = noise(3000)
    x[100:200] = np.nan
    assert_array_equal(gpusig.Chain("affine=sign=minus", 1000, nan="keep").apply(x), -x)


def test_apply_gives_no_nan_to_an_operator(plugin, device):
    apart(apply_to_a_gap, plugin, device)


def apply_to_chunks(plugin):
    import dask.array

    from gpusig.dask import apply_chain

    gpusig.load_plugin(plugin)
    x = noise(4, 100)
    chunked = dask.array.from_array(x, chunks=(2, -1))
    assert_allclose(apply_chain("smooth", chunked, 1).compute(), smoothed(x, axis=1), rtol=0, atol=1e-6)
    assert_array_equal(apply_chain("mirror", chunked.rechunk(-1), 1).compute(), x[::-1])
    with pytest.raises(ValueError, match="may mix channels"):
        apply_chain("mirror", chunked, 1)


def test_channels_that_may_be_mixed_are_never_split_among_tasks(plugin):
    pytest.importorskip("dask.array")
    apart(apply_to_chunks, plugin)


def test_a_plugin_that_cannot_be_loaded(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"absent\.so"):
        gpusig.load_plugin(tmp_path / "absent.so")
    monkeypatch.setenv("GPUSIG_PLUGIN_PATH", str(tmp_path / "absent.so"))
    with pytest.raises(FileNotFoundError, match=r"GPUSIG_PLUGIN_PATH: .*absent\.so"):
        apart(gpusig.operators)


FAILING_PLUGIN = """#include <gpusig/plugin.h>
static gsig_status process(gsig_op_instance *self, const gsig_block *in, gsig_block *out) { return GSIG_OK; }
static gsig_status init(void) {
    gsig_op_register(&GSIG_OP_DESCRIPTOR(.name = "smooth", .process_cpu = process));
    gsig_op_register(&GSIG_OP_DESCRIPTOR(.name = "other", .process_cpu = process));
    return gsig_fail(GSIG_ERROR_IO, "no dongle");
}
GSIG_PLUGIN(init)
"""


def load_after_a_failure(failing, plugin, x):
    before = list(gpusig.operators())
    with pytest.raises(OSError, match="no dongle"):
        gpusig.load_plugin(failing)
    assert list(gpusig.operators()) == before
    gpusig.load_plugin(plugin)
    return gpusig.Chain("smooth=0.5", 1000).apply(x)


def test_a_plugin_that_fails_leaves_no_operators(plugin, tmp_path):
    (tmp_path / "failing.c").write_text(FAILING_PLUGIN)
    failing, x = link(BUILD, tmp_path / "failing.so", tmp_path / "failing.c"), noise(500)
    assert_allclose(apart(load_after_a_failure, failing, plugin, x), smoothed(x, 0.5), rtol=0, atol=1e-6)


def pickled_chain(plugin):
    gpusig.load_plugin(plugin)
    return pickle.dumps(gpusig.Chain("smooth=0.5", 1000))


def apply_pickled(chain, x):
    return pickle.loads(chain).apply(x)


def test_a_pickled_chain_brings_its_plugin(plugin):
    x = noise(500)
    assert_allclose(apart(apply_pickled, apart(pickled_chain, plugin), x), smoothed(x, 0.5), rtol=0, atol=1e-6)


def filter_on_a_cluster(plugin, folder):
    from distributed import Client, LocalCluster

    from gpusig.dask import filter_files

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        gpusig.load_plugin(plugin)
        return filter_files("smooth", folder / "a.wav", folder / "out", client=client)


def test_dask_workers_load_the_client_s_plugin(plugin, tmp_path):
    pytest.importorskip("distributed")
    x = noise(500)
    wavfile.write(tmp_path / "a.wav", 1000, x)
    apart(filter_on_a_cluster, plugin, tmp_path)
    assert_allclose(wavfile.read(tmp_path / "out" / "a.wav")[1], smoothed(x), rtol=0, atol=1e-6)
