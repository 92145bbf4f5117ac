"""Exceptions follow errno, and messages name keywords."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpusig

ROWS = "".join(f"{np.sin(i):.4f},{np.cos(i):.4f}\n" for i in range(300))


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", np.zeros((100, 2)))
    np.save("wide.npy", np.zeros((8, 2000)))
    os.mkdir("folder.npy")
    os.symlink("loop.npy", "loop.npy")
    os.symlink("/dev/full", "full.npy")
    (tmp_path / "a.sigmf-meta").write_text('{"global": {"core:datatype": "cf32_le"}}')


@pytest.mark.parametrize(
    ("source", "target", "kind", "code"),
    [
        ("absent.npy", "out.npy", FileNotFoundError, errno.ENOENT),
        ("a.sigmf-meta", "out.npy", FileNotFoundError, errno.ENOENT),
        ("a.npy", "absent/out.npy", FileNotFoundError, errno.ENOENT),
        ("a.npy", "wide.npy", FileExistsError, errno.EEXIST),
        ("folder.npy", "out.npy", IsADirectoryError, errno.EISDIR),
        ("a.npy", "folder.npy", IsADirectoryError, errno.EISDIR),
        ("a.npy/b.npy", "out.npy", NotADirectoryError, errno.ENOTDIR),
        ("loop.npy", "out.npy", OSError, errno.ELOOP),
        ("a.npy", "full.npy", OSError, errno.ENOSPC),
        ("a.npy", "a.npy", OSError, None),
    ],
)
def test_the_exception_follows_errno(source, target, kind, code):
    with pytest.raises(kind) as raised:
        gpusig.filter_file("gain=-6", source, target, rate=100)
    assert (type(raised.value), raised.value.errno) == (kind, code)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read any file")
def test_an_unreadable_file():
    os.chmod("a.npy", 0)
    with pytest.raises(PermissionError):
        gpusig.read("a.npy")


def test_a_missing_file_of_coefficients():
    with pytest.raises(FileNotFoundError, match=r"taps\.txt"):
        gpusig.filter_file("gain=-6,fir=taps.txt", "a.npy", "out.npy", rate=100)


def test_a_name_that_ends_as_a_system_message_does_not_choose_the_exception(tmp_path):
    name = f"a: {os.strerror(errno.EACCES)}\n.npy"
    np.save(name, np.zeros(100))
    with pytest.raises(FileExistsError, match=r"; give overwrite=True to replace it$"):
        gpusig.filter_file("copy", "a.npy", name, rate=100)


def test_messages_name_keywords_on_any_thread(tmp_path):
    (tmp_path / "`rate`.csv").write_text("a,b\n" + ROWS)
    with pytest.raises(ValueError, match=r"^`rate`\.csv: .*; give rate=, or give time_column=$"):
        gpusig.filter_file("lowpass=10", "`rate`.csv", "out.csv")
    with ThreadPoolExecutor(1) as thread, pytest.raises(ValueError, match=r"; give time_axis=1 if each row"):
        thread.submit(gpusig.read, "wide.npy").result()


def test_warnings_name_keywords(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + ROWS + "-9999,0.5\n" + ROWS)
    with pytest.warns(UserWarning, match=r"; missing='none' keeps it$"):
        gpusig.read("a.csv")
