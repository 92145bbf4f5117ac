"""The .deb and the tarball of the build folder, unpacked, and an install from a clone that has since been deleted.

The clone is of HEAD. It builds through tools/package, without CUDA. Under tools/test, ccache has its objects.
"""

import os
import re
import shutil
import struct
import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import signal
from scipy.io import wavfile

from binding import BUILD, ROOT
from installing import cached, check_sample, run, sample_through_find_package, sample_through_pkg_config
from launching import environment

VERSION = cached("CMAKE_PROJECT_VERSION")
FATBIN_MAGIC, FATBIN_KINDS = 0xBA55ED50, {1: "virtual", 2: "real"}


class Packages(NamedTuple):
    deb: Path
    tarball: Path


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return Packages(*folder.glob("*.deb"), *folder.glob("*.tar.gz"))


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    """The clone's packages. Beside them is prefix/, where it was installed."""
    folder = tmp_path_factory.mktemp("cloned")
    clone = folder / "clone"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    env = {"GPUSIG_BUILD": "", "GPUSIG_CMAKE_FLAGS": os.environ.get("GPUSIG_CMAKE_FLAGS", "") + " -DGPUSIG_CUDA=OFF"}
    made = run(clone / "tools" / "package", env=os.environ | env).splitlines()
    run("cmake", "--install", clone / "build-package", "--prefix", folder / "prefix")
    packages = Packages(*(Path(shutil.move(path, folder)) for path in made))
    shutil.rmtree(clone)
    return packages


@pytest.fixture(scope="module", params=["deb", "tarball", "clone"])
def prefix(request, tmp_path_factory):
    if request.param == "clone":
        return request.getfixturevalue("cloned").deb.parent / "prefix"
    built, folder = request.getfixturevalue("built"), tmp_path_factory.mktemp(request.param)
    if request.param == "deb":
        run("dpkg-deb", "--extract", built.deb, folder)
    else:
        run("tar", "-xf", built.tarball, "-C", folder)
    [top] = folder.iterdir()
    return top


@pytest.fixture(scope="module")
def libdir(prefix):
    [library] = prefix.rglob("libgpusig.so")
    return library.parent


@pytest.fixture
def gst_env(libdir, tmp_path):
    return environment(tmp_path) | {"GST_PLUGIN_PATH": str(libdir / "gstreamer-1.0")}


def test_the_command_runs(prefix, tmp_path):
    run("ffmpeg", "-f", "lavfi", "-i", "sine=1000:duration=1:sample_rate=8000", "in.m4a", cwd=tmp_path)
    for output in ("out.npy", "out.png"):
        run(prefix / "bin" / "gpusig", "psd", "in.m4a", "--nfft", "256", "-o", output, cwd=tmp_path)
    assert np.load(tmp_path / "out.npy").argmax() == 256 * 1000 / 8000
    Image.open(tmp_path / "out.png").verify()


def test_a_launch_line_runs(gst_env, tmp_path):
    x = np.random.default_rng(1).uniform(-0.5, 0.5, 4000).astype("f4")
    wavfile.write(tmp_path / "in.wav", 8000, x)
    line = "filesrc location=in.wav ! wavparse ! gpusigaudio chain=lowpass=1k ! filesink location=out.raw"
    run("gst-launch-1.0", *line.split(), cwd=tmp_path, env=gst_env)
    expected = signal.sosfilt(signal.butter(4, 1000, fs=8000, output="sos"), x)
    assert_allclose(np.fromfile(tmp_path / "out.raw", "f4"), expected, atol=1e-6)


def test_a_program_builds_through_pkg_config(libdir, tmp_path):
    check_sample(sample_through_pkg_config(libdir, tmp_path), "cpu")


def test_a_program_builds_through_find_package(prefix, libdir, tmp_path):
    check_sample(sample_through_find_package(prefix, tmp_path, "sample_spectrogram"), "cpu")
    assert f"gpusig_DIR:PATH={libdir}/cmake/gpusig\n" in (tmp_path / "CMakeCache.txt").read_text()


def test_every_part_gives_the_same_version(prefix, libdir, gst_env):
    assert run(prefix / "bin" / "gpusig", "--version").split() == ["gpusig", VERSION]
    assert run("pkg-config", "--modversion", libdir / "pkgconfig" / "gpusig.pc").strip() == VERSION
    assert re.search(r"Version +(.*)", run("gst-inspect-1.0", "gpusig", env=gst_env))[1] == VERSION
    [changelog] = (prefix / "share" / "doc" / "gpusig").glob("[Cc][Hh]*")
    assert re.search(r"^## (\d.*)", run("zcat", "--force", changelog), re.MULTILINE)[1] == VERSION


def test_no_file_names_a_folder_of_the_build(prefix):
    folders = [os.fsencode(f"{folder}/") for folder in (ROOT, BUILD, prefix.parent)]
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert prefix / "bin" / "gpusig" in files
    assert not [path for path in files if any(folder in path.read_bytes() for folder in folders)]


def gpu_code(section):
    """What each fat binary in a .nv_fatbin section holds, in the words of CMAKE_CUDA_ARCHITECTURES."""
    at = 0
    while at < len(section):
        magic, _, header, size = struct.unpack_from("<IHHQ", section, at)
        assert magic == FATBIN_MAGIC
        at, end, held = at + header, at + header + size, set()
        while at < end:
            kind, header, size, generation = struct.unpack_from("<H2xIQ12xI", section, at)
            held.add(f"{generation}-{FATBIN_KINDS[kind]}")
            at += header + size
        yield held


@pytest.mark.parametrize("prefix", ["deb", "tarball"], indirect=True)
def test_every_kernel_file_has_code_for_each_generation(libdir, tmp_path):
    if "libcufft" not in (BUILD / "CPackConfig.cmake").read_text():
        pytest.skip("built without CUDA")
    names = cached("CMAKE_CUDA_ARCHITECTURES").split(";")
    asked = {name if "-" in name else f"{name}-{kind}" for name in names for kind in FATBIN_KINDS.values()}
    run("objcopy", "-O", "binary", "--only-section=.nv_fatbin", libdir / "libgpusig.so", tmp_path / "section")
    sources = list((ROOT / "kernels" / "cuda").rglob("*.cu"))
    assert list(gpu_code((tmp_path / "section").read_bytes())) == [asked] * len(sources)


def test_the_deb_requires_what_is_linked_and_recommends_what_is_loaded(built):
    def names(field):
        return set(re.findall(r"(?:^|[,|] )([a-z]+)", run("dpkg-deb", "--field", built.deb, field)))

    loaded = {"libavcodec", "libavformat", "libgstreamer", "libopenblas", "libarchive"}
    assert names("Depends") >= {"libc", "libcairo", "libfftw", "libjansson", "libmseed", "libsndfile"}
    assert names("Recommends") >= loaded
    assert not names("Depends") & {*loaded, "gpusig"}
    assert run("dpkg-deb", "--info", built.deb, "triggers") == "activate-noawait ldconfig\n"


def test_the_deb_puts_files_where_debian_looks(cloned):
    paths = {line.split()[5].removeprefix(".") for line in run("dpkg-deb", "--contents", cloned.deb).splitlines()}
    plugins = run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip()
    assert paths >= {
        "/usr/bin/gpusig",
        f"{plugins}/libgstgpusig.so",
        f"{Path(plugins).parent}/libgpusig.so.0",
        "/usr/share/doc/gpusig/copyright",
        "/usr/share/man/man1/gpusig.1.gz",
        "/usr/share/zsh/vendor-completions/_gpusig",
    }


def test_the_tarball_belongs_to_root(cloned):
    with tarfile.open(cloned.tarball) as archive:
        assert {(member.uid, member.gid, member.isdir() and member.mode & 0o022) for member in archive} == {(0, 0, 0)}
