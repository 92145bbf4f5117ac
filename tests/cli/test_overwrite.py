"""What may replace an existing file, and that the new file is on the disk first."""

import re

import numpy as np
import pytest
from PIL import Image

from batch_support import fill
from system_calls import trace

RECORDING = "time,x\n" + "".join(f"{i / 100},{np.sin(i)}\n" for i in range(2000))
VERBS = {
    "psd": ("psd", "a.csv", "-o"),
    "spectrogram": ("spectrogram", "a.csv", "-x", 100, "-y", 64, "-o"),
    "response": ("response", "lowpass=10", "--rate", 100, "-o"),
    "plot": ("filter", "lowpass=10", "a.csv", "-o", "-", "--plot"),
}


@pytest.fixture(autouse=True)
def recording(tmp_path):
    (tmp_path / "a.csv").write_text(RECORDING)


@pytest.mark.parametrize(
    ("verb", "name"),
    [("psd", "b.csv"), ("psd", "b.npy"), ("spectrogram", "b.npy"), ("response", "b.csv"), ("response", "b.txt")],
)
def test_values_never_replace_a_file_unasked(gpusig, tmp_path, verb, name):
    words = ("spectrogram", "a.csv", "-o") if verb == "spectrogram" else VERBS[verb]
    (tmp_path / name).write_text(RECORDING)
    assert "--overwrite" in gpusig(*words, name, code=1).stderr
    assert (tmp_path / name).read_text() == RECORDING
    gpusig(*words, name, "--overwrite")
    assert (tmp_path / name).read_bytes() != RECORDING.encode()
    gpusig(*words, name, code=1)


@pytest.mark.parametrize("name", ["b.png", "b.svg"])
@pytest.mark.parametrize("verb", VERBS)
def test_only_a_picture_that_gpusig_drew_is_replaced_unasked(gpusig, tmp_path, verb, name):
    path = tmp_path / name
    if name == "b.png":
        Image.effect_noise((64, 64), 50).convert("P").save(path)
    else:
        path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<svg><text>{"gpusig " * 30}</text></svg>')
    theirs = path.read_bytes()
    assert "--overwrite" in gpusig(*VERBS[verb], name, code=1).stderr and path.read_bytes() == theirs

    gpusig(*VERBS[verb], name, "--overwrite")
    first = path.stat().st_ino
    gpusig(*VERBS[verb], name)
    assert path.stat().st_ino != first
    assert name == "b.svg" or Image.open(path).info["Software"] == "gpusig"


def test_a_file_is_flushed_before_it_replaces_another(tmp_path):
    words = ("filter", "copy", "a.csv", "-o", "b.csv", "--overwrite")
    assert not trace(tmp_path, "fsync,rename,renameat,renameat2", *words)
    flush, rename = trace(tmp_path, "fsync,rename,renameat,renameat2", *words)
    assert flush.startswith("fsync(") and rename.startswith("rename") and "b.csv" in rename


def test_a_batch_flushes_in_groups_before_it_records_and_names(tmp_path):
    fill(tmp_path / "in", 100, frames=10)
    slow_disk = "--inject=fsync,fdatasync,syncfs:delay_enter=100ms"
    words = ("filter", "copy", "in", "--out-dir", "out", "--quiet")
    calls = trace(tmp_path, "linkat,fsync,fdatasync,syncfs,renameat2", *words, options=[slow_disk])

    drafts, flushed, recorded, named = set(), set(), set(), 0
    for call in calls:
        draft = re.search(r"\.gpusig-\w+-\w+\.npy", call)
        if call.startswith("linkat"):
            drafts.add(draft[0])
        elif call.startswith(("syncfs", "fsync")):
            flushed |= {draft[0]} if draft else drafts
        elif call.startswith("fdatasync"):
            recorded |= flushed
        else:
            named += draft[0] in recorded
    assert named == 100 and sum("sync" in call.split("(")[0] for call in calls) < 50
