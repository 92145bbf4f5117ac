"""gpusig.filter_file against the command."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from gpusig import DeviceError, filter_file, read
from gpusig._files import Options
from recordings import CHAIN, assert_only_signals_filtered, noise, tree, write_formats, write_study

RATE = ({"rate": 1000}, "--rate 1000")
CASES = [
    *((name, "y.npy", *RATE) for name in ("a.npy", "b.npz", "c.cf32")),
    *(("d.wav", f"y.{kind}", {}, "") for kind in ("wav", "flac", "aiff", "csv", "edf", "mseed", "s16", "sigmf")),
    ("e.sigmf-meta", "y.sigmf-meta", {}, ""),
    ("a.npy", "y.npy", {"rate": "2k", "zero_phase": True, "block": 100}, "--rate 2k --zero-phase --block 100"),
    ("d.wav", "y", {"type": "wav", "sample_type": "s24", "nan": None, "regrid": False}, "--type wav --sample-type s24"),
    ("d.wav", "y.wav", {"rate": 2000.5}, "--rate 2000.5"),
    ("f.csv", "y.csv", {}, ""),
    ("d.wav", "y.mp3", {}, ""),
    ("f.csv", "y.tsv", {"columns": ["right", 2], "nan": "zero"}, "--columns right,2 --nan zero"),
    ("f.csv", "y.csv", {"delimiter": ",", "decimal": ".", "regrid": True}, "--delimiter , --decimal . --regrid"),
    (
        "f.csv",
        "y.csv",
        {"skip_rows": 9, "time_column": 1, "time_unit": "s"},
        "--skip-rows 9 --time-column 1 --time-unit s",
    ),
    ("c.cf32", "y.npy", {"format": "f32", "raw_channels": 4, "rate": 1e3}, "--format f32 --raw-channels 4 --rate 1k"),
    ("c.cf32", "y.npy", {"format": "f32", "raw_channels": "4", "rate": 1e3}, "--format f32 --raw-channels 4 --rate 1k"),
    ("f.csv", "y.csv", {"skip_rows": "9", "block": 1e2}, "--skip-rows 9 --block 100"),
]


@pytest.fixture(autouse=True)
def _among_recordings(tmp_path, monkeypatch):
    write_formats(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "output", "options", "flags"), CASES)
def test_bytes_and_warnings_are_the_commands(gpusig, tmp_path, backend, capfd, name, output, options, flags):
    for folder in ("ours", "its"):
        os.mkdir(folder)
    chain = "lowpass=40,resample=8k" if output == "y.mp3" else CHAIN
    said = gpusig("filter", chain, name, "-o", f"its/{output}", "--device", backend, *flags.split()).stderr
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filter_file(chain, Path(name), f"ours/{output}", **options)
    assert tree(tmp_path / "ours") == tree(tmp_path / "its") != {}
    assert [f"gpusig: warning: {w.message}" for w in caught] == said.replace("its/", "ours/").splitlines()
    assert capfd.readouterr() == ("", "")


def test_values_and_odd_names(backend):
    name = os.fsdecode(b"--help \xff\n.npy")
    os.rename("a.npy", name)
    filter_file("lowpass=40:order=4", name, "-y.npy", rate=1000, zero_phase=True)
    expected = sosfiltfilt(butter(4, 40, fs=1000, output="sos"), noise(), axis=0)
    np.testing.assert_allclose(np.load("-y.npy"), expected, atol=1e-9)


def test_every_flag_for_one_file_is_a_keyword(gpusig):
    flags = re.findall(r"^ +(?:-\w, )?--([\w-]+)", gpusig("filter", "--help").stdout.decode(), re.M)
    batch = {"out_dir", "recursive", "files_from", "jobs", "resume", "report", "shard"}
    others = {"output", "plot", "stats", "quiet", "print0"}
    assert {flag.replace("-", "_") for flag in flags} == {*Options.__annotations__, *batch, *others}


@pytest.mark.parametrize(
    ("chain", "name", "options", "kind", "message"),
    [
        ("nonsense", "d.wav", {}, ValueError, "nonsense"),
        ("lowpass=900", "d.wav", {}, ValueError, "900"),
        ("copy", "missing.wav", {}, FileNotFoundError, "missing.wav"),
        ("fir=missing.txt", "d.wav", {}, FileNotFoundError, "missing.txt"),
        ("copy", "d.wav/x.wav", {}, NotADirectoryError, "x.wav"),
        ("copy", "d.wav\0", {}, ValueError, "NUL"),
        ("copy", "f.csv", {"nan": "error"}, ValueError, "NaN"),
        ("copy", "d.wav", {"nan": "drop"}, ValueError, "^nan must be one of .* not 'drop'$"),
        ("copy", "d.wav", {"block": 0}, ValueError, "range"),
        ("copy", "d.wav", {"block": "4k"}, ValueError, "^block takes a whole number, not '4k'$"),
        ("copy", "f.csv", {"skip_rows": 1.5}, ValueError, "^skip_rows takes a whole number"),
        ("copy", "f.csv", {"skip_rows": -1}, ValueError, "^skip_rows is -1"),
        ("copy", "c.cf32", {"raw_channels": -1}, ValueError, "^raw_channels is -1"),
        ("copy", "a.npy", {"time_axis": -1}, ValueError, "^time_axis is -1; the range is 0 to 1$"),
        ("copy", "d.wav", {"device": "gpu:99"}, DeviceError, "."),
        ("copy", "d.wav", {"resume": True}, TypeError, "resume"),
        ("copy", "d.wav", {"plot": "y.png"}, NotImplementedError, "plot"),
    ],
)
def test_a_failure_writes_nothing(tmp_path, chain, name, options, kind, message):
    before = tree(tmp_path)
    with pytest.raises(kind, match=message):
        filter_file(chain, name, "y.npy", **options)
    assert tree(tmp_path) == before


def test_overwriting(tmp_path):
    (tmp_path / "y.npy").write_text("mine")
    with pytest.raises(FileExistsError, match="exists; give overwrite=True"):
        filter_file("copy", "a.npy", "y.npy")
    with pytest.raises(OSError, match="same file"):
        filter_file("copy", "a.npy", "a.npy", overwrite=True)
    filter_file("copy", "a.npy", "y.npy", overwrite=True)
    assert np.array_equal(np.load("y.npy"), noise())


@contextlib.contextmanager
def interrupted_by(meanwhile):
    """The block ends in KeyboardInterrupt, while another thread runs `meanwhile(press_ctrl_c)`."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(1) as thread:
            other = thread.submit(meanwhile, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))
            with pytest.raises(KeyboardInterrupt):
                yield
        other.result()
    finally:
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("stalls", [False, True])
def test_ctrl_c_ends_an_endless_input(tmp_path, stalls):
    def feed(press_ctrl_c):
        with open("pipe", "wb", buffering=0) as pipe:
            pipe.write(bytes(1 << 20))
            press_ctrl_c()
            if stalls:
                closed = select.poll()
                closed.register(pipe, 0)
                assert closed.poll(60_000)
            with pytest.raises(BrokenPipeError):
                pipe.writelines(bytes(1 << 20) for _ in range(1000))

    os.mkfifo("pipe")
    (tmp_path / "y.f32").write_text("older")
    with interrupted_by(feed):
        filter_file("copy", "pipe", "y.f32", format="f32", overwrite=True)
    assert (tmp_path / "y.f32").read_text() == "older"


def is_writing_in(folder):
    """Whether this process has a file open there that is not empty, though it may have no name."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if descriptor.readlink().parent == folder and descriptor.stat().st_size:
                return True
    return False


@pytest.mark.parametrize("name", ["y.mseed", "y.edf", "y.csv"])
def test_ctrl_c_leaves_the_older_output(tmp_path, name):
    """miniSEED and EDF write nothing until they have every sample."""

    def wait_for_output(press_ctrl_c):
        deadline = time.monotonic() + 60
        while not is_writing_in(folder):
            assert time.monotonic() < deadline
        press_ctrl_c()

    folder = tmp_path.resolve() / "out"
    folder.mkdir()
    (folder / name).write_text("older")
    np.save("long.npy", np.tile(noise().astype("float32"), (5000, 1)))
    with interrupted_by(wait_for_output):
        filter_file("copy", "long.npy", folder / name, rate=1000, overwrite=True)
    os.remove("long.npy")
    assert list(tree(folder)) == [name] and (folder / name).stat().st_size == len("older")


def test_only_signals_are_filtered(tmp_path):
    table = write_study(tmp_path / "study.csv")
    filter_file("lowpass=40", "study.csv", "y.csv", zero_phase=True)
    assert_only_signals_filtered(tmp_path / "y.csv", table)


@pytest.mark.parametrize(
    "later",
    ["atexit.register(work)", "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()"],
)
def test_after_the_script_has_ended(tmp_path, later):
    (tmp_path / "in.csv").write_text("x\n1\n2\n")
    work = "functools.partial(gpusig.filter_file, 'copy', *sys.argv[1:], rate=1)"
    script = f"import atexit, functools, sys, threading, gpusig; work = {work}; {later}"
    subprocess.run([sys.executable, "-c", script, tmp_path / "in.csv", tmp_path / "out.npy"], check=True)
    assert np.load(tmp_path / "out.npy").ravel().tolist() == [1, 2]


@pytest.mark.parametrize("columns", [3, "y", [3], ("y",), np.array([3]), np.array(["y"]), {"y": 0}.keys()], ids=repr)
def test_columns_are_chosen_as_in_read(tmp_path, columns):
    (tmp_path / "in.csv").write_text("t,x,y\n0,1,4\n1,2,5\n2,3,6\n")
    filter_file("copy", tmp_path / "in.csv", tmp_path / "out.npy", columns=columns, time_column=1)
    assert np.load(tmp_path / "out.npy").ravel().tolist() == [4, 5, 6]
    assert read(tmp_path / "in.csv", columns=columns, time_column=1).samples.tolist() == [[4, 5, 6]]
