"""The check of the ABI, on changed copies of the headers, with a library that exports what they declare."""

import lzma
import re
import shutil
import subprocess
import sys

import pytest

from conftest import ROOT

END_OF_FIR = "} gsig_fir_params;"
TAPS = "const double *taps;"

# The header, its text, and what takes that text's place.
ADDITIONS = {
    "function": ("fir.h", "GSIG_END_DECLS", "GSIG_API int gsig_extra(gsig_fir_params *params);\nGSIG_END_DECLS"),
    "fields at the end": ("fir.h", END_OF_FIR, f"double gain; int more;\n{END_OF_FIR}"),
    "field of a lent struct": ("source.h", "} gsig_source_info;", "double more;\n} gsig_source_info;"),
    "enumerator": ("format.h", "} gsig_layout;", "GSIG_TILED,\n} gsig_layout;"),
}

# The same, and a word of the report.
BREAKS = {
    "function removed": ("colormap.h", "GSIG_API const char *gsig_colormap_name(int index);", "", "gsig_colormap_name"),
    "parameter widened": ("colormap.h", "name(int index)", "name(int64_t index)", "gsig_colormap_name"),
    "parameter added": ("colormap.h", "name(int index)", "name(int index, int more)", "gsig_colormap_name"),
    "field inserted": ("fir.h", TAPS, f"double gain; {TAPS}", "gain"),
    "field inserted in a lent struct": ("source.h", "double start_time;", "int more; double start_time;", "more"),
    "field inserted before the last": ("fir.h", "int64_t partition;", "int64_t more, partition;", "partition"),
    "field retyped": ("fir.h", TAPS, "const float *taps;", "taps"),
    "last field removed": ("fir.h", "int64_t partition;", "", "partition"),
    "fields swapped": ("op.h", "*key, *value;", "*value, *key;", "gsig_setting"),
    "field with no struct_size": ("op.h", "} gsig_setting;", "double more;\n} gsig_setting;", "gsig_setting"),
    "field in the tail padding": ("radio.h", "} gsig_am_demod_params;", "bool more;\n} gsig_am_demod_params;", "more"),
    "enumerator inserted": ("format.h", "GSIG_PLANAR, ", "GSIG_TILED, GSIG_PLANAR, ", "GSIG_PLANAR"),
}


def check(folder, *edits, soname="libgpusig.so.0", version="GPUSIG_0"):
    headers = shutil.copytree(ROOT / "include" / "gpusig", folder / "gpusig")
    for name, old, new in edits:
        text = (headers / name).read_text()
        assert old in text
        (headers / name).write_text(text.replace(old, new, 1))
    text = "".join(header.read_text() for header in headers.iterdir())
    names = re.findall(r"^GSIG_API [^(]*\b(gsig_\w+)\(", text, re.MULTILINE)
    (folder / "lib.c").write_text("".join(f"char {name};" for name in names))
    (folder / "lib.map").write_text(f"{version} {{ gsig_*; }};")
    linking = f"-Wl,-soname={soname},--version-script=lib.map"
    subprocess.run(["cc", "-shared", linking, "lib.c", "-o", "lib.so"], cwd=folder, check=True)
    command = [sys.executable, ROOT / "tools" / "checks" / "abi.py", folder / "lib.so", "--include", folder]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def assert_breaks(done, word):
    assert done.returncode == 1 and "would break" in done.stderr, done.stderr
    assert word in done.stdout


@pytest.mark.parametrize("name", ADDITIONS)
def test_addition_passes(tmp_path, name):
    done = check(tmp_path, ADDITIONS[name])
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", BREAKS)
def test_break_fails(tmp_path, name):
    *edit, word = BREAKS[name]
    assert_breaks(check(tmp_path, edit), word)


def test_additions_hide_no_break(tmp_path):
    *edit, word = BREAKS["field retyped"]
    assert_breaks(check(tmp_path, *ADDITIONS.values(), edit), word)


def test_another_soname_fails(tmp_path):
    assert_breaks(check(tmp_path, soname="libgpusig.so.1"), "SONAME")


def test_another_symbol_version_fails(tmp_path):
    assert_breaks(check(tmp_path, version="GPUSIG_1"), "Removed")


def test_baseline_names_no_folder():
    baseline = lzma.decompress((ROOT / "src" / "gpusig.abi.xz").read_bytes()).decode()
    assert re.findall(r'path="([^"]*)"', baseline) == ["abi.c"]
