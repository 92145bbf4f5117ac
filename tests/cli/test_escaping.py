"""Names may hold any byte: they are escaped on a terminal, and exact in lists and reports."""

import contextlib
import json
import os
import pty
import re
import subprocess

import pytest

from binding import COMMAND

NAME = os.fsdecode(b"a\x1b]0;x\x07\nb\xc2\x9b\xe2\x80\xae\xff\xc3\xa9")
SHOWN = r"a\x1b]0;x\x07\nb\u009b\u202e\xffé"
TABLE = 'time,"x\x9b2Jy"\n' + "".join(f"{i / 100},{'nan' if i == 5 else i * 0.37 % 1}\n" for i in range(300))


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / f"{NAME}.csv").write_text(TABLE, "utf-8")
    (tmp_path / "in" / f"{NAME}.npy").touch()


def on_terminal(folder, *words):
    """What both streams show, without the codes by which progress is wiped."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([COMMAND, *words], cwd=folder, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError), open(ours, "rb", 0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    return re.sub(r"\r[^\r\n]*?\x1b\[K", "", shown.decode(errors="replace")).replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("info", f"in/{NAME}.csv"), (f"in/{SHOWN}.csv\n", r"x\u009b2Jy")),
        (("info", f"in/{NAME}.npy"), (f"gpusig: in/{SHOWN}.npy: the input is empty\n",)),
        (("info", f"in/{NAME}.csv", "--json"), (r"\u009b\u202e",)),
        (("psd", f"in/{NAME}.csv", "--stats"), (f"{SHOWN}.psd.png\n", f"in/{SHOWN}.csv: 300 frames")),
        (("filter", "lowpass=9", "in", "--out-dir", "out"), (f"out/{SHOWN}.csv\n", f"warning: in/{SHOWN}.csv")),
        (("filter", "copy,\x1bx", "in", "--out-dir", "out"), ("\n  copy,\\x1bx\n       ^\n",)),
    ],
)
def test_a_terminal_gets_no_control_characters(tmp_path, words, expected):
    shown = on_terminal(tmp_path, *words)
    assert all(text in shown for text in expected), shown
    assert shown.replace("\n", "").isprintable()


def test_lists_and_reports_name_any_file(gpusig, tmp_path):
    result = gpusig("filter", "copy", "in", "--out-dir", "out", "--print0", "--report", "report.jsonl", code=3)
    assert result.stdout == os.fsencode(f"out/{NAME}.csv\0")
    rows = [json.loads(line) for line in (tmp_path / "report.jsonl").read_text("utf-8").splitlines()]
    assert sorted((row["input"], row["output"]) for row in rows) == [
        (f"in/{NAME}.{kind}", f"out/{NAME}.{kind}") for kind in ("csv", "npy")
    ]
    assert gpusig("psd", f"in/{NAME}.csv", "--print0").stdout == os.fsencode(f"{NAME}.psd.png\0")
