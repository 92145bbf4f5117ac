"""gpusig filter --out-dir: inputs, names, failures, shards and what is said."""

import contextlib
import os
import pty
import re
import resource
import signal
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly, sosfiltfilt

from batch_support import CHAIN, FLAGS, fill, having, lines, record, tree
from binding import COMMAND
from filter_support import butter, error, noise, notch
from media import needs_module, tool, wav_bytes


def test_a_folder_matches_scipy(gpusig, tmp_path, device):
    given = fill(tmp_path / "in", 9)
    result = gpusig("filter", CHAIN, "in/", *FLAGS, "--out-dir", "a/b", "--device", device)
    assert sorted(result.stdout.decode().split()) == [f"a/b/{name}" for name in given]
    assert "9 of 9 done" in result.stderr and "\r" not in result.stderr
    assert sorted(tree(tmp_path / "a/b")) == list(given)
    sos = np.vstack([butter("bandpass", (0.5, 40), 1000), notch(50, 1000)])
    for name, x in given.items():
        assert error(np.load(tmp_path / "a/b" / name), resample_poly(sosfiltfilt(sos, x, 0), 1, 4)) < 1e-9


def test_folders_are_mirrored(gpusig, tmp_path):
    for name in ("top.npy", "a/one.npy", "a/b/one.npy", ".hidden/x.npy", "a/._one.npy"):
        record(tmp_path / "in" / name)
    (tmp_path / "in/LOUD.WAV").write_bytes(wav_bytes(noise(100, dtype="int16")))
    (tmp_path / "in/notes.pdf").write_text("no recording")
    os.mkfifo(tmp_path / "in/pipe.npy")
    os.symlink(".", tmp_path / "in/loop")
    os.symlink("a/one.npy", tmp_path / "in/link.npy")
    assert "5 skipped in folders" in gpusig("filter", "gain=1", "in", "--out-dir", "flat").stderr
    assert sorted(tree(tmp_path / "flat")) == ["LOUD.WAV", "link.npy", "top.npy"]
    assert "5 skipped in folders" in gpusig("filter", "gain=1", "in", "--recursive", "--out-dir", "deep").stderr
    assert sorted(tree(tmp_path / "deep")) == ["LOUD.WAV", "a/b/one.npy", "a/one.npy", "link.npy", "top.npy"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\0"], ids=repr)
def test_files_from(gpusig, tmp_path, end):
    names = ["a b.npy", "-c.npy", "é.npy", "x" * 251 + ".npy"] + ["two\nlines.npy"] * (end == "\0")
    for name in (*names, "folder/d.npy", "e.npy"):
        record(tmp_path / name)
    listing = end.join([*names, "", "folder", "./e.npy"]).encode()
    (tmp_path / "list").write_bytes(listing)
    gpusig("filter", "copy", "e.npy", "--files-from", "list", "--out-dir", "one")
    gpusig("filter", "copy", "--files-from", "-", "--out-dir", "two", input=listing)
    assert sorted(tree(tmp_path / "one")) == sorted(tree(tmp_path / "two")) == sorted([*names, "d.npy", "e.npy"])


@needs_module
def test_names_and_types(gpusig, tmp_path):
    x = noise(8000, dtype="int16")
    (tmp_path / "a.1.wav").write_bytes(wav_bytes(x))
    (tmp_path / "bare").write_bytes(wav_bytes(x))
    tool("ffmpeg", "-i", tmp_path / "a.1.wav", tmp_path / "b.m4a", tmp_path / "c.flac")
    inputs = ("a.1.wav", "b.m4a", "c.flac", "bare")
    gpusig("filter", "copy", *inputs, "--out-dir", "kept")
    magic = {name: data[:4] for name, data in tree(tmp_path / "kept").items()}
    assert magic == {"a.1.wav": b"RIFF", "b.wav": b"RIFF", "c.flac": b"fLaC", "bare": b"RIFF"}
    assert np.array_equal(wavfile.read(tmp_path / "kept/a.1.wav")[1], x)
    gpusig("filter", "copy", *inputs, "--out-dir", "arrays", "--type", "npy")
    assert sorted(tree(tmp_path / "arrays")) == ["a.1.npy", "b.npy", "bare.npy", "c.npy"]


def test_a_batch_knows_every_type_that_is_written(gpusig, tmp_path):
    record(tmp_path / "a.npy")

    def choices(*where):
        said = gpusig("filter", "copy", "a.npy", "--type", "xyz", *where, code=2).stderr
        return set(re.findall(r" \.([\w-]+)", said.split("choices")[1]))

    assert {"wav", "npy"} <= choices("-o", "b") <= choices("--out-dir", "out")


def test_bytes_do_not_depend_on_how_the_work_is_shared(gpusig, tmp_path, device):
    names = [*fill(tmp_path / "in", 12), "long.npy", "large.npy"]
    record(tmp_path / "in/long.npy", 200_000)
    record(tmp_path / "in/large.npy", 1_500_000)

    def run(out, *flags, inputs=("in",), **options):
        gpusig("filter", CHAIN, *inputs, *FLAGS, "--out-dir", out, "--device", device, *flags, **options)
        return tree(tmp_path / out)

    alone = run("alone", "-j1")
    assert sorted(alone) == sorted(names)
    assert run("many", "-j", 7, inputs=[f"in/{name}" for name in reversed(names)]) == alone
    assert run("listed", "--device", {"cpu": "cpu,cpu", "gpu": "gpu:0,0"}[device]) == alone
    assert run("one core", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) == alone

    command = [COMMAND, "filter", CHAIN, "in", *FLAGS, "--out-dir", "shards", "--device", device, "--shard"]
    shards = [subprocess.Popen([*command, f"{i}/3"], cwd=tmp_path, stdout=subprocess.PIPE) for i in (1, 2, 3)]
    written = [path for shard in shards for path in shard.communicate()[0].split()]
    assert [shard.returncode for shard in shards] == [0, 0, 0] and len(written) == len(names)
    assert tree(tmp_path / "shards") == alone


def test_shards_share_a_report_and_replace_only_their_own_lines(gpusig, tmp_path):
    names = fill(tmp_path / "in", 30, frames=3)
    words = ["filter", "copy", "in", "--out-dir", "out", "--resume", "--report", "all.jsonl", "--shard"]
    shards = [subprocess.Popen([COMMAND, *words, f"{i}/3"], cwd=tmp_path, stdout=subprocess.DEVNULL) for i in (1, 2, 3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    gpusig(*words, "2/3")
    rows = lines((tmp_path / "all.jsonl").read_text())
    assert sorted(rows) == [f"in/{name}" for name in names]
    assert {(r["shard"], r["status"]) for r in rows.values()} == {("1/3", "done"), ("2/3", "skipped"), ("3/3", "done")}
    gpusig(*words, "1/2")
    assert {row["shard"] for row in lines((tmp_path / "all.jsonl").read_text()).values()} == {"1/2"}


def test_shards_are_even_and_stay_as_files_come_and_go(gpusig, tmp_path):
    def deal(out):
        runs = (gpusig("filter", "copy", "in", "--out-dir", out, "--shard", f"{i}/4", "--report", "-") for i in "1234")
        return [having("done", run) for run in runs]

    given = fill(tmp_path / "in", 200, frames=3)
    before = deal("before")
    assert sorted(name for shard in before for name in shard) == list(given)
    assert all(30 <= len(shard) <= 70 for shard in before)
    (tmp_path / "in/r000.npy").unlink()
    assert deal("after") == [[name for name in shard if name != "r000.npy"] for shard in before]


REFUSALS = {
    "one name twice": ("copy in/a.npy in/sub/a.npy --out-dir out", 2, "in/a.npy in/sub/a.npy both out/a.npy"),
    "in another shard": ("copy in in/sub --out-dir out --shard 1/999", 2, "both out/a.npy"),
    "one name by type": ("copy in/a.npy other/a.wav --type npy --out-dir out", 2, "both out/a.npy"),
    "a file and a folder": ("copy in/a.npy nest --recursive --out-dir out", 2, "out/a.npy folder nest/a.npy/b.npy"),
    "its own input": ("copy in/a.npy --out-dir in/sub/.. --overwrite", 2, "replace in/a.npy"),
    "another's input": ("copy in/a.npy in/b.npy --out-dir links --overwrite", 2, "links/a.npy replace in/b.npy"),
    "the coefficients": ("fir=in/sub/a.npy in/a.npy --out-dir in/sub --overwrite", 2, "replace in/sub/a.npy"),
    "the input folder": ("copy in --out-dir in/ --type wav", 2, "input folder"),
    "inside the input folder": ("copy in --recursive --out-dir in/new/out", 2, "inside"),
    "inside it by a link": ("copy in --recursive --out-dir links/sub/out", 2, "inside"),
    "a report over an input": ("copy in --out-dir out --report in/b.npy --overwrite", 2, "replace in/b.npy"),
    "a report over an output": ("copy in --out-dir out --report out/./b.npy", 2, "output in/b.npy"),
    "a report over a file": ("copy in --out-dir out --report other/a.wav", 1, "not a report"),
    "a file for a folder": ("copy in --out-dir other/a.wav", 2, "folder"),
    "a bad chain": ("lowpas=1 in --out-dir out", 2, "lowpass"),
    "no coefficients": ("gain=1,sos=file=none.npy in --out-dir out", 1, "none.npy"),
    "no inputs": ("copy --out-dir out", 2, "--files-from"),
    "no recordings": ("copy nest --out-dir out", 1, "no recordings --recursive"),
    "no list": ("copy --files-from none.txt --out-dir out", 1, "none.txt"),
    "standard input": ("copy - --out-dir out", 2, "standard input"),
    "shard 0": ("copy in --out-dir out --shard 0/4", 2, "from 1"),
    "shard 5 of 4": ("copy in --out-dir out --shard 5/4", 2, "5/4"),
    "mixed devices": ("copy in --out-dir out --device cpu,gpu", 2, "cpu,gpu"),
    "an empty device": ("copy in --out-dir out --device gpu:0,", 2, "gpu:0,"),
    "no such card": ("copy in --out-dir out --device gpu:0,99", 4, ""),
    "a plot": ("copy in --out-dir out --plot p.png", 2, "--plot one recording"),
    "two kinds of output": ("copy in/a.npy --out-dir out -o b.npy", 2, "not both"),
    "resume with -o": ("copy in/a.npy -o b.npy --resume", 2, "--resume --out-dir"),
    "a folder with -o": ("copy in -o b.npy", 1, "folder --out-dir"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_come_before_anything_is_written(gpusig, tmp_path, name):
    for seed, path in enumerate(("in/a.npy", "in/b.npy", "in/sub/a.npy", "nest/a.npy/b.npy")):
        record(tmp_path / path, seed=seed)
    for folder in ("other", "links"):
        (tmp_path / folder).mkdir()
    (tmp_path / "other/a.wav").write_bytes(wav_bytes(bytes(400)))
    os.link(tmp_path / "in/b.npy", tmp_path / "links/a.npy")
    os.symlink("../in/sub", tmp_path / "links/sub")
    before = tree(tmp_path)
    words, code, expected = REFUSALS[name]
    said = gpusig("filter", *words.split(), code=code).stderr
    assert all(word in said for word in expected.split()), said
    assert tree(tmp_path) == before


def test_an_out_dir_that_the_walk_cannot_reach(gpusig, tmp_path):
    given = fill(tmp_path, 2)
    gpusig("filter", "copy", ".", "--out-dir", "clean")
    assert sorted(tree(tmp_path / "clean")) == list(given)


def test_bad_files_are_reported_and_the_rest_go_on(gpusig, tmp_path, device):
    x = record(tmp_path / "in/good.npy")
    x[5, 1] = np.nan
    np.save(tmp_path / 'in/gap "1".npy', x)
    (tmp_path / "in/empty.npy").touch()
    (tmp_path / "in/loud.wav").write_bytes(wav_bytes(np.full((500, 2), 30000, np.int16)))
    record(tmp_path / "in/short.npy", 3)
    os.mkfifo(tmp_path / "pipe.npy")
    words = ("gain=9,lowpass=100", "in", "gone.npy", "pipe.npy", *FLAGS, "--device", device)
    said = gpusig("filter", *words, "--out-dir", "out", "--report", "out/report.jsonl", "--quiet", code=3).stderr
    rows = lines((tmp_path / "out/report.jsonl").read_text())
    failed = {name: row["error"] for name, row in rows.items() if row["status"] == "failed"}
    assert sorted(failed) == ["gone.npy", "in/empty.npy", "in/short.npy", "pipe.npy"]
    assert all(f"gpusig: {name}: " in said and reason in said for name, reason in failed.items())
    assert "3 of 7 done, 4 failed, 2 with warnings" in said and ".gpusig" not in said
    assert "1 gap" in rows['in/gap "1".npy']["warnings"][0]
    assert re.match(r"in/loud.wav: the output is floating point", rows["in/loud.wav"]["warnings"][-1])
    good = rows["in/good.npy"]
    assert good.pop("seconds") > 0 and good.pop("device").startswith(device)
    figures = {"channels": 3, "sample_rate": 1000, "frames_in": 2000, "frames_out": 2000}
    assert good == {"input": "in/good.npy", "output": "out/good.npy", "status": "done", "warnings": [], **figures}
    assert sorted(tree(tmp_path / "out")) == ['gap "1".npy', "good.npy", "loud.wav", "report.jsonl"]

    gpusig("filter", "copy", "in/empty.npy", "gone.npy", "--out-dir", "out", "--report", "out/report.jsonl", code=1)
    assert len(lines((tmp_path / "out/report.jsonl").read_text())) == 2


def test_existing_outputs_need_overwrite(gpusig, tmp_path):
    given = fill(tmp_path / "in", 2)
    old = tmp_path / "out/r000.npy"
    old.parent.mkdir()
    old.write_text("old")
    old.chmod(0o640)
    assert "--overwrite" in gpusig("filter", "copy", "in", "--out-dir", "out", code=3).stderr
    assert old.read_text() == "old"
    result = gpusig("filter", "copy", "in", "--out-dir", "out", "--overwrite", "--quiet")
    assert not result.stdout and not result.stderr
    assert np.array_equal(np.load(old), given["r000.npy"]) and old.stat().st_mode & 0o777 == 0o640


def test_a_full_disk_stops_the_run(gpusig, tmp_path, device):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    names = list(fill(tmp_path / "in", 6))
    record(tmp_path / "in/r002.npy", 10_000)
    words = ("filter", "gain=1", "in", "--out-dir", "out", "-j1", "--report", "-", "--device", device)
    result = gpusig(*words, code=1, preexec_fn=limit)
    assert "out/r002.npy: File too large" in result.stderr and "stopped" in result.stderr
    assert having("stopped", result) == names[3:] and sorted(tree(tmp_path / "out")) == names[:2]
    assert having("done", gpusig(*words, "--resume")) == names[2:]
    assert "No space" in gpusig("filter", "copy", "in", "--out-dir", "b", "--report", "/dev/full", code=1).stderr


@pytest.mark.parametrize("kind", ["wav", "flac", "aiff", "csv", "csv.gz", "edf", "mseed", "sigmf", "sigmf-meta", "f32"])
def test_every_writer_tells_of_a_full_disk(gpusig, tmp_path, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (tmp_path / "a.wav").write_bytes(wav_bytes(noise(48000, dtype="int16")))
    said = gpusig("filter", "copy", "a.wav", "--out-dir", "out", "--type", kind, code=1, preexec_fn=limit).stderr
    assert "stopped: there is no room to write" in said


def test_the_report_keeps_any_name(gpusig, tmp_path):
    names = [b"\xff\\u0000.npy", b"\\\x1b\\u0000\xe9.npy", 'é\u202e"😀.npy'.encode()]
    for name in names:
        record(tmp_path / "in" / os.fsdecode(name))
    text = gpusig("filter", "copy", "in", "--out-dir", "out", "--report", "-").stdout.decode()
    assert sorted(map(os.fsencode, lines(text))) == sorted(b"in/" + name for name in names)
    assert 'é\\u202e\\"😀' in text


def start_held(tmp_path, stderr):
    """A batch that has begun, and cannot end until its paths are read, as they overflow the pipe."""
    out = "/".join(["o" * 250] * 8)
    fill(tmp_path / "in", 100)
    command = ["env", "--default-signal=INT", COMMAND, "filter", "gain=1", "in", "--out-dir", out, "-j2"]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=stderr, bufsize=0)
    assert process.stdout.read(1)
    return process, tmp_path / out


def test_an_interrupt_leaves_only_whole_files(tmp_path):
    process, out = start_held(tmp_path, subprocess.PIPE)
    process.send_signal(signal.SIGINT)
    paths, said = process.communicate()
    assert process.returncode == 130 and b"left for --resume" in said
    assert sorted(tree(out)) == sorted(os.path.basename(path) for path in paths.decode().split())


def test_a_closed_standard_output_does_not_end_the_work(tmp_path):
    process, out = start_held(tmp_path, subprocess.PIPE)
    process.stdout.close()
    with process.stderr:
        said = process.stderr.read()
    assert process.wait() == 1 and b"100 of 100 done" in said and b"standard output" in said
    assert len(tree(out)) == 100


def test_a_terminal_gets_a_bar(tmp_path):
    ours, theirs = pty.openpty()
    process, _ = start_held(tmp_path, theirs)
    os.close(theirs)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    process.communicate()
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", 0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert re.search(rb"\r\[#*-*\] +\d+%  \d+/100 files .* left", shown)
    assert b"\r\033[Kgpusig: 100 of 100 done" in shown
