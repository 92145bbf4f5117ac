"""GPUSIG_PLUGIN_PATH, and the plugins that cannot be loaded."""

import os
import shutil

import pytest

from binding import BUILD
from installing import run
from plugin_support import link

SOURCE = """#include <gpusig/plugin.h>
static gsig_status process(gsig_op_instance *self, const gsig_block *in, gsig_block *out) { return GSIG_OK; }
static gsig_status init(void) {
    gsig_status status = gsig_op_register(&GSIG_OP_DESCRIPTOR(.name = "%s", .process_cpu = process));
    return %s;
}
%s
"""


def plugin(path, name="mine", result="status", entry="GSIG_PLUGIN(init)"):
    path.with_suffix(".c").write_text(SOURCE % (name, result, entry))
    return link(BUILD, path, path.with_suffix(".c"))


def having(*entries):
    return os.environ | {"GPUSIG_PLUGIN_PATH": ":".join(map(str, entries))}


def test_folders_and_files_each_load_once(gpusig, tmp_path):
    (tmp_path / "folder").mkdir()
    first, second = plugin(tmp_path / "folder" / "a.so", "first"), plugin(tmp_path / "b.module", "second")
    (tmp_path / "folder" / "link.so").symlink_to(first)
    env = having(tmp_path / "folder", second, "", first)
    listing = gpusig("ops", env=env).stdout.decode()
    assert listing.count("\n  first ") == listing.count("\n  second ") == 1
    assert f"From {second}\n" in gpusig("ops", "second", env=env).stdout.decode()
    assert "did you mean 'second'" in gpusig("ops", "secnd", env=env, code=2).stderr


def test_the_current_folder_is_never_searched(gpusig, tmp_path):
    plugin(tmp_path / "mine.so")
    for entries in ([""], ["", ""]):
        assert "no operator 'mine'" in gpusig("ops", "mine", env=having(*entries), code=2).stderr
    for entry in (".", "mine.so", "./mine.so"):
        assert f"'{entry}' is not an absolute path" in gpusig("ops", env=having(entry), code=2).stderr


BAD = {
    "missing": (lambda path: None, "No such file or directory"),
    "text": (lambda path: path.write_text("not code, " * 20), "it cannot be loaded: invalid ELF header"),
    "pipe": (os.mkfifo, "it is not a regular file"),
    "no entry": (lambda path: plugin(path, entry=""), "it is not a gpusig plugin"),
    "newer ABI": (
        lambda path: plugin(path, entry="const gsig_plugin gsig_plugin_entry = { GSIG_PLUGIN_ABI + 1, init };"),
        "it was built for plugin ABI 2",
    ),
    "newer function": (
        lambda path: plugin(path, result="({ gsig_status gsig_to_come(void); gsig_to_come(); })"),
        "it needs a newer gpusig",
    ),
    "name in use": (lambda path: plugin(path, "gain"), "the name 'gain' is in use by a built-in operator"),
    "ignored failure": (lambda path: plugin(path, "gain", "GSIG_OK"), "the name 'gain' is in use"),
    "own failure": (lambda path: plugin(path, result='gsig_fail(GSIG_ERROR_IO, "no dongle")'), "no dongle"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_plugin_is_named_and_nothing_is_written(gpusig, tmp_path, kind):
    make, cause = BAD[kind]
    make(tmp_path / "bad.so")
    gpusig("generate", "noise", "-o", "in.wav")
    env, expected = having(tmp_path / "bad.so"), f"GPUSIG_PLUGIN_PATH: {tmp_path / 'bad.so'}: {cause}"
    assert expected in gpusig("ops", env=env, code=2 if kind in ("name in use", "ignored failure") else 1).stderr
    said = gpusig("filter", "gain=1", "in.wav", "-o", "out.wav", env=env, code=2).stderr
    assert expected in said and "gain=1" not in said
    assert not (tmp_path / "out.wav").exists()


def test_two_plugins_with_one_name_are_both_named(gpusig, tmp_path):
    first = plugin(tmp_path / "a.so")
    second = shutil.copy(first, tmp_path / "b.so")
    assert f"{second}: the name 'mine' is in use by {first}" in gpusig("ops", env=having(tmp_path), code=2).stderr


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion_offers_a_plugin_s_operators(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    env = having(plugin(tmp_path / "a.so")) | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    tables = (BUILD / "share" / "gpusig.bash").read_text().partition("\n_gpusig() {")[0]
    (tmp_path / "offer").write_text(f'{tables}\n_gpusig_offer filter gain=1,mi; printf "%s\\n" "${{reply[@]}}"')
    assert {"mine", "notch"} <= {line.partition(":")[0] for line in run(shell, tmp_path / "offer", env=env).split()}
