"""The installed tree, after it has been moved, and the samples built against it."""

import os
import re

import pytest
from PIL import Image

from binding import BUILD, ROOT
from installing import cached, check_sample, run, sample_through_find_package, sample_through_pkg_config
from launching import PLUGIN, environment

HEADERS = sorted(path.name for path in (ROOT / "include" / "gpusig").glob("*.h"))


def dynamic_entries(binary, tags):
    return re.findall(rf"\((?:{tags})\).*\[(.*)\]", run("readelf", "--dynamic", binary))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if cached("GPUSIG_SANITIZE"):
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return prefix / cached("CMAKE_INSTALL_LIBDIR")


def test_sample(device):
    check_sample(BUILD / "bin" / "sample_spectrogram", device)


def test_sample_through_pkg_config(libdir, tmp_path):
    check_sample(sample_through_pkg_config(libdir, tmp_path), "cpu")


def test_sample_through_find_package(prefix, tmp_path):
    check_sample(sample_through_find_package(prefix, tmp_path), "cpu")


@pytest.mark.parametrize("name", ["tone.wav", "tone.m4a"])
def test_command_loads_nothing_from_the_build(prefix, tmp_path, name):
    run("ffmpeg", "-f", "lavfi", "-i", "sine=440:duration=1", name, cwd=tmp_path)
    env = {**os.environ, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    run(prefix / "bin" / "gpusig", "spectrogram", name, "-o", "out.png", "--device", "cpu", cwd=tmp_path, env=env)
    Image.open(tmp_path / "out.png").verify()

    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    ours = [path for path in re.findall(r"calling init: (.*)", log) if re.search(r"/libgpusig|/gpusig/ffmpeg", path)]
    assert len(ours) == (2 if name.endswith("m4a") else 1)
    assert all(path.startswith(str(prefix)) for path in ours)


def test_man_and_the_shells_find_their_files(prefix):
    searched = run("manpath", env={"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}).strip().split(":")
    assert str(prefix / "share" / "man") in searched
    assert '"gpusig - ' in run("lexgrog", prefix / "share" / "man" / "man1" / "gpusig.1")
    script = prefix / "share" / "bash-completion" / "completions" / "gpusig"
    assert run("bash", "-c", '. "$0"; complete -p gpusig', script) == "complete -F _gpusig gpusig\n"
    load = 'fpath=("$0" $fpath); autoload compinit; compinit -u -D; echo $_comps[gpusig]'
    assert run("zsh", "-fc", load, prefix / cached("GPUSIG_ZSH_DIR")) == "_gpusig\n"


def test_no_installed_file_points_outside_the_prefix(prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert prefix / "bin" / "gpusig" in binaries
    for path in binaries:
        for search_path in dynamic_entries(path, "RPATH|RUNPATH"):
            assert all(folder.startswith("$ORIGIN") for folder in search_path.split(":")), path
    for path in set(files) - set(binaries):
        assert not any(f"{folder}/" in path.read_text() for folder in (ROOT, BUILD, prefix.parent)), path


@pytest.mark.parametrize(("compiler", "language", "standard"), [("cc", "c", "c11"), ("c++", "c++", "c++11")])
def test_each_header_compiles_alone(prefix, compiler, language, standard):
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-std={standard}", "-x", language]
    run(compiler, *flags, "-I", prefix / "include", *HEADERS, cwd=prefix / "include" / "gpusig")


def test_exports_are_exactly_the_public_functions(prefix, libdir):
    text = "".join((prefix / "include" / "gpusig" / name).read_text() for name in HEADERS)
    declared = set(re.findall(r"^GSIG_API [^(]*\b(gsig_\w+)\(", text, re.MULTILINE))
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", libdir / "libgpusig.so").split()
    assert {symbol.partition("@")[0] for symbol in symbols} == declared | {"GPUSIG_0"}


@pytest.mark.parametrize("binary", ["libgpusig.so", "gpusig"])
def test_heavy_libraries_are_not_linked(prefix, libdir, binary):
    needed = dynamic_entries((prefix / "bin" if binary == "gpusig" else libdir) / binary, "NEEDED")
    assert "libc.so.6" in needed
    assert not [name for name in needed if re.match("lib(cuda|cufft|cublas|nv|av|sw)", name)]


def test_gstreamer_finds_the_plugin_where_the_install_says(prefix, libdir, tmp_path):
    if not PLUGIN.exists():
        pytest.skip("the plugin was not built")
    folder = libdir / "gstreamer-1.0"
    listing = run("gst-inspect-1.0", "gpusig", env=environment(tmp_path) | {"GST_PLUGIN_PATH": str(folder)})
    assert str(folder) in listing and "gpusigvideo" in listing
    said = run("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert f"export GST_PLUGIN_PATH={tmp_path / folder.relative_to(prefix)}" in said
