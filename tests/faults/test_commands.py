"""Each allocation, read and write of a small job fails in turn, in a build of the command that can fail them.

A run either does without the call and writes the same bytes, or exits with a message that gives the cause and leaves
nothing of its output. Under AddressSanitizer, a leak is exit code 99.
"""

import gzip
import itertools
import json
import lzma
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from scipy.io import wavfile

import forking
from binding import BUILD, COMMAND
from media import tool

FAULTY = BUILD / "faults" / "faults.command"
FFMPEG_MODULE = FAULTY.parent / "gpusig" / "ffmpeg.so"
KINDS = ("memory", "read", "write")  # as in fault.h
CAUSES = {"memory": ("memory", "thread"), "read": ("Input/output error",), "write": ("No space left",)}
WORKERS = min(len(os.sched_getaffinity(0)), 8)
OLD = b"an older output"


class Job(NamedTuple):
    words: str  # @ is the folder of inputs
    replaces: str = ""  # a file that is there before


JOBS = {
    "wav": Job("filter highpass=20,fir=@/taps.txt,resample=4k @/a.wav -o out.wav"),
    "wav over an older one": Job("filter gain=0.5 @/a.wav -o out.wav --overwrite", "out.wav"),
    "flac": Job("filter gain=0.5 @/a.flac -o out.flac"),
    "tags to flac": Job("filter resample=4k @/tagged.wav -o out.flac"),
    "tags to wav": Job("filter gain=0.5 @/tagged.flac -o out.wav"),
    "csv": Job("filter lowpass=10 @/a.csv -o out.csv"),
    "bands beside a left-out signal": Job("filter channelize=2,am_demod @/a.csv --columns x -o out.csv"),
    "gzip with a split time": Job("filter resample=50 @/split.csv.gz -o out.csv.gz"),
    "wrapped values": Job("filter lowpass=10 @/wrapped.txt -o out.txt"),
    "npy": Job("filter lowpass=10 @/a.npy --rate 100 -o out.npy"),
    "sigmf": Job("filter shift=100,resample=4k @/a.sigmf-meta -o out.sigmf-meta"),
    "npz to zstd": Job("filter gain=0.5 @/a.npz -o out.csv.zst"),
    "sigmf archive": Job("filter gain=0.5 @/a.sigmf -o out.sigmf"),
    "xz in UTF-16": Job("filter gain=0.5 @/wide.csv.xz -o out.csv.xz"),
    "edf": Job("filter lowpass=10 @/a.edf -o out.edf"),
    "miniseed": Job("filter gain=0.5 @/a.mseed -o out.mseed"),
    "zero phase": Job("filter bandpass=100:900 @/a.wav --zero-phase -o out.wav"),
    "batch": Job("filter gain=0.5 @/batch --rate 8000 --out-dir out -j 1 --report report.jsonl"),
    "batch from a list": Job("filter gain=0.5 --files-from @/list --out-dir out --resume"),
    "spectrogram to npy": Job("spectrogram @/a.wav --nfft 64 -o out.npy"),
    "spectrogram to png": Job("spectrogram @/a.wav --nfft 64 -x 100 -y 64 --channel 1 -o out.png"),
    "psd": Job("psd @/a.wav --nfft 64 -o out.csv"),
    "psd to svg": Job("psd @/a.wav --nfft 64 --channel 1 -o out.svg"),
    "video": Job("video blur=1,scale=16x16 @/a.y4m -o out.y4m"),
    "video to mp4": Job("video blur=1 @/a.y4m -o out.mp4 --threads 1"),
    "video with filtered sound": Job("video copy @/a.mov --audio gain=-6 -o out.mov --threads 1"),
}


def edf(samples):
    """Two signals, the second at half the rate, in records of a second."""
    opening = [
        (0, 8),
        ("X", 80),
        ("X", 80),
        ("02.03.02", 8),
        ("14.27.05", 8),
        (768, 8),
        ("", 44),
        (4, 8),
        (1, 8),
        (2, 4),
    ]
    signal = [("EEG", 16), ("", 80), ("uV", 8), (-200, 8), (200, 8), (-32768, 8), (32767, 8), ("", 80)]
    fields = [*opening, *(field for field in signal for _ in range(2)), (100, 8), (50, 8), ("", 64)]
    return "".join(str(value).ljust(size) for value, size in fields).encode() + samples.ravel()[:600].tobytes()


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rng = np.random.default_rng(1)
    samples = rng.integers(-8000, 8000, (600, 2), "<i2")
    wavfile.write(folder / "a.wav", 8000, samples)
    for name in ("a.flac", "a.mseed", "a.sigmf"):
        subprocess.run([COMMAND, "filter", "gain=1", "a.wav", "-o", name, "--quiet"], cwd=folder, check=True)
    tags = ("-metadata", "title=one", "-metadata", "mood=two", "-metadata", "time_reference=8000")
    for name in ("tagged.wav", "tagged.flac"):
        tool("ffmpeg", "-i", "a.wav", *tags, *(("-write_bext", 1) if "wav" in name else ()), name, cwd=folder)
    np.save(folder / "a.npy", samples.astype("f4"))
    np.savez_compressed(folder / "a.npz", x=samples.astype("f4"), fs=100.0)
    np.savetxt(folder / "taps.txt", [0.25, 0.5, 0.25])
    rows = "".join(f"{i / 100:.2f},{x},{y},note\n" for i, (x, y) in enumerate(samples))
    (folder / "a.csv").write_text("# a comment\ntime (s),x (V),y,label\n" + rows)
    rows = "".join(f"{i // 100},{i % 100 * 10**7},{x}\n" for i, (x, _) in enumerate(samples))
    (folder / "split.csv.gz").write_bytes(gzip.compress(f"sec,nanosec,x\n{rows}".encode()))
    (folder / "wide.csv.xz").write_bytes(lzma.compress(f"sec,nanosec,x (µV)\n{rows}".encode("utf-16")))
    header = f"TIMESERIES A, {samples.size} samples, 100 sps, 2008-01-15T00:00:00, SLIST, FLOAT,"
    np.savetxt(folder / "wrapped.txt", samples, delimiter="\t", header=header, comments="")
    (folder / "a.edf").write_bytes(edf(samples))
    samples.tofile(folder / "a.sigmf-data")
    meta = {
        "global": {"core:datatype": "ci16_le", "core:sample_rate": 8000, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 1e6}],
        "annotations": [{"core:sample_start": 100, "core:sample_count": 50}],
    }
    (folder / "a.sigmf-meta").write_text(json.dumps(meta))
    frames = b"".join(b"FRAME\n" + rng.bytes(32 * 32 * 3 // 2) for _ in range(2))
    (folder / "a.y4m").write_bytes(b"YUV4MPEG2 W32 H32 F25:1 Ip A1:1 C420jpeg\n" + frames)
    tool("ffmpeg", "-i", "a.y4m", "-i", "a.wav", "-c:v", "mpeg4", "-c:a", "copy", "a.mov", cwd=folder)
    (folder / "batch").mkdir()
    for name in ("a.wav", "a.npy"):
        shutil.copy(folder / name, folder / "batch")
    (folder / "list").write_text(f"{folder}/a.wav\n")
    return folder


class Outcome(NamedTuple):
    struck: bool
    code: int
    message: str
    files: dict


def attempt(job, inputs, parent, kind, nth):
    folder, mark = parent / str(nth), parent / f"{nth}.struck"
    folder.mkdir()
    if job.replaces:
        (folder / job.replaces).write_bytes(OLD)
    words = [word.replace("@", str(inputs)) for word in job.words.split()]
    result = forking.run(
        [FAULTY, *words, "--device", "cpu"],
        cwd=folder,
        variables={"FAULT": f"{KINDS.index(kind)} {nth} 0", "FAULT_MARK": str(mark)},
        libraries=[FFMPEG_MODULE] if words[0] == "video" else [],
    )
    # A batch's state and report are logs, which hold times and outlast a failure.
    paths = [
        path for path in folder.rglob("*") if path.is_file() and path.name not in (".gpusig-batch", "report.jsonl")
    ]
    files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    return Outcome(mark.exists(), result.returncode, result.stderr.decode(errors="replace"), files)


def objection(job, kind, outcome, whole):
    if outcome.code == 0:
        return None if outcome.files == whole else "it succeeded with other output"
    batch = "--out-dir" in job.words
    if outcome.code not in ((1, 3) if batch else (1,)):
        return f"exit code {outcome.code}"
    if not any(cause in outcome.message for cause in CAUSES[kind]):
        return "the message lacks the cause"
    before = {job.replaces: OLD} if job.replaces else {}
    clean = outcome.files.items() <= whole.items() if batch else outcome.files == before
    return None if clean else f"it left {sorted(outcome.files)}"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", JOBS)
def test_each_call_fails_in_turn(name, kind, inputs, tmp_path):
    job = JOBS[name]
    whole = attempt(job, inputs, tmp_path, kind, 10**9)
    assert whole.code == 0, whole.message
    assert whole.files

    outcomes = []
    with ThreadPoolExecutor(WORKERS) as pool:
        for first in itertools.count(1, WORKERS):
            outcomes += pool.map(lambda nth: attempt(job, inputs, tmp_path, kind, nth), range(first, first + WORKERS))
            if not outcomes[-1].struck:
                break
    assert any(outcome.code for outcome in outcomes)
    problems = [
        f"FAULT='{KINDS.index(kind)} {nth} 0': {problem}: {outcome.message}"
        for nth, outcome in enumerate(outcomes, 1)
        if (problem := objection(job, kind, outcome, whole.files))
    ]
    assert not problems, "\n".join(problems)


def test_a_file_that_cannot_be_read_is_not_taken_for_an_old_report(inputs, tmp_path):
    job = Job("filter gain=0.5 @/a.wav --out-dir out --report notes.txt", "notes.txt")
    for nth in itertools.count(1):
        outcome = attempt(job, inputs, tmp_path, "read", nth)
        assert (outcome.code, outcome.files) == (1, {"notes.txt": OLD})
        if not outcome.struck:
            break
    assert nth > 2


def test_metadata_that_cannot_be_read_does_not_expose_its_samples(tmp_path):
    samples = tmp_path / "samples.bin"
    samples.write_bytes(OLD + b"!")
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 8000, "core:dataset": samples.name}
    (tmp_path / "a.sigmf-meta").write_text(json.dumps({"global": fields}))
    job = Job("filter gain=0.5 @/a.sigmf-meta --out-dir out --report @/samples.bin --overwrite")
    for nth in itertools.count(1):
        outcome = attempt(job, tmp_path, tmp_path, "read", nth)
        assert samples.read_bytes() == OLD + b"!"
        if not outcome.struck:
            break
        assert outcome.code == 1 and "a.sigmf-meta: Input/output error" in outcome.message
    assert nth > 2 and "would replace an input" in outcome.message
