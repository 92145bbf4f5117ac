"""gpusig filter --resume, and the journal that it reads."""

import fcntl
import os
import subprocess
import time

import numpy as np
import pytest

from batch_support import CHAIN, FLAGS, fill, having, kill_and_resume, lines, record, tree
from binding import COMMAND

NAMES = ["r000.npy", "r001.npy", "r002.npy"]


@pytest.fixture
def batch(gpusig, tmp_path):
    fill(tmp_path / "in", len(NAMES))

    def run(*flags, chain="lowpass=100", code=0):
        return gpusig("filter", chain, "in", "--rate", 1000, "--out-dir", "out", "--report", "-", *flags, code=code)

    return run


def fnv(text):
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def sealed(body):
    return f"{fnv(body)} {body}\n"


def test_killed_and_resumed_is_the_same_as_left_alone(gpusig, tmp_path, device):
    fill(tmp_path / "in", 60)
    fill(tmp_path / "in/sub", 60)
    older = None
    for out, chain in (("first", CHAIN), ("second", "highpass=3")):
        words = (chain, "in", "--recursive", *FLAGS, "--device", device)
        gpusig("filter", *words, "--out-dir", out)
        expected = tree(tmp_path / out)
        assert kill_and_resume(tmp_path, words, expected, older) > 1
        older = expected


def test_only_what_changed_is_redone(batch, tmp_path):
    batch()
    before = (tmp_path / "out/r000.npy").stat()
    result = batch("--resume", "-j1", "--stats")
    assert having("skipped", result) == NAMES and "3 skipped" in result.stderr

    changed = tmp_path / "in/r001.npy"
    old, old_output = changed.stat(), (tmp_path / "out/r001.npy").read_bytes()
    np.save(changed, -np.load(changed))
    os.utime(changed, ns=(old.st_atime_ns, old.st_mtime_ns))
    (tmp_path / "out/r002.npy").unlink()
    record(tmp_path / "in/r003.npy")
    assert having("done", batch("--resume")) == ["r001.npy", "r002.npy", "r003.npy"]
    assert (tmp_path / "out/r001.npy").read_bytes() != old_output
    assert (tmp_path / "out/r000.npy").stat().st_ctime_ns == before.st_ctime_ns
    assert not having("done", batch("--resume", "--overwrite"))


CHANGES = [
    "--zero-phase", "--nan zero", "--sample-type f32", "--block 100", "--rate 999", "--regrid",
    "--time-column none", "--time-unit ms", "--delimiter tab", "--decimal ,", "--skip-rows 1", "--raw-channels 2",
]  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_flag_redoes_all(batch, change):
    batch("--resume")
    assert having("done", batch("--resume", *change.split())) == NAMES
    assert having("skipped", batch("--resume", *change.split())) == NAMES
    assert having("done", batch("--resume")) == NAMES


@pytest.mark.parametrize("stage", ["fir='it''s:a,b.npy'", " fir = partition=64 : file = 'it''s:a,b.npy' "])
def test_changed_coefficients_redo_all(batch, tmp_path, stage):
    for taps, status in (([1.0, 0], "done"), ([1.0, 0], "skipped"), ([2.0, 0], "done")):
        np.save(tmp_path / "it's:a,b.npy", taps)
        assert having(status, batch("--resume", chain=f"gain=0,{stage},copy")) == NAMES
    assert np.allclose(np.load(tmp_path / "out/r000.npy"), 2 * np.load(tmp_path / "in/r000.npy"))


def test_a_file_that_is_not_ours_is_never_replaced(batch, tmp_path):
    batch()
    ours = tree(tmp_path / "out")
    (tmp_path / "out/r000.npy").write_text("mine")
    time.sleep(0.02)
    with (tmp_path / "out/r001.npy").open("r+b") as file:
        file.write(b"edit")
    theirs = tree(tmp_path / "out")
    result = batch("--resume", code=3)
    assert having("failed", result) == NAMES[:2] and "--overwrite" in result.stderr
    assert tree(tmp_path / "out") == theirs
    assert having("done", batch("--resume", "--overwrite")) == NAMES[:2]
    assert tree(tmp_path / "out") == ours


def test_a_kill_between_recording_an_output_and_naming_it(batch, tmp_path):
    """The new file is then a draft, and the name holds the old output, nothing, or what someone has put there."""
    out = tmp_path / "out"
    batch(chain="gain=1")
    os.link(out / "r000.npy", tmp_path / "old")
    batch("--resume")
    expected = tree(out)
    for name in NAMES:
        (out / name).rename(out / f".gpusig-{fnv(name)}.npy")
    (tmp_path / "old").rename(out / "r000.npy")
    (out / "r002.npy").write_text("mine")
    assert having("done", batch("--resume", code=3)) == NAMES[:2]
    assert tree(out) == {**expected, "r002.npy": b"mine"}


@pytest.mark.parametrize("keep", [0, 5, -1, -3, -40])
def test_a_torn_state(batch, tmp_path, keep):
    batch("-j1")
    state = tmp_path / "out/.gpusig-batch"
    state.write_bytes(state.read_bytes()[:keep])
    lost = NAMES if keep >= 0 else NAMES[-1:]
    for name in lost:
        (tmp_path / "out" / name).unlink()
    assert having("done", batch("--resume")) == lost
    assert having("skipped", batch("--resume")) == NAMES


@pytest.mark.parametrize(("text", "expected"), [("gpusig-batch 2\n", "newer"), ("my notes\n", "not the journal")])
@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_a_state_that_is_not_known_is_left_alone(batch, tmp_path, text, expected, flags):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.gpusig-batch").write_text(text)
    assert expected in batch(*flags, code=1).stderr
    assert (tmp_path / "out/.gpusig-batch").read_text() == text and not tree(tmp_path / "out")


# Never change this sample. Only an input's own hashes are filled in, as no test can choose its inode, ctime or path.
VERSION_1 = """gpusig-batch 1
{records}0123456789abcdef cpu dc813e34bbe597ae 00"""
RECORDS_1 = {
    "r001.npy": "cpu dc813e34bbe597ae 5d1c7a90e2b34f68 {place} 7@1700000000.000000001 r001.npy",
    "a\\b\nc d.npy": "cpu,cpu 9b0e44c1d7a2f356 5d1c7a90e2b34f68 {place} 7@1700000000.000000000 a\\\\b\\nc d.npy",
    "r000.npy": "cpu dc813e34bbe597ae {origin} {place} 7@1700000000.000000002 r000.npy",
}


def test_outputs_of_the_first_release_are_known_and_redone(batch, tmp_path):
    record(tmp_path / "in/a\\b\nc d.npy")
    (tmp_path / "out").mkdir()
    for name, nanoseconds in (("r000.npy", 2), ("r001.npy", 1), ("a\\b\nc d.npy", 0)):
        (tmp_path / "out" / name).write_text("written")
        os.utime(tmp_path / "out" / name, ns=(0, 1_700_000_000 * 10**9 + nanoseconds))
    st = (tmp_path / "in/r000.npy").stat()
    times = " ".join(f"{ns // 10**9}.{ns % 10**9:09}" for ns in (st.st_mtime_ns, st.st_ctime_ns))
    origin, folder = fnv(f"{st.st_size} {times} {st.st_ino}\n"), (tmp_path / "in").resolve()
    records = (sealed(line.format(origin=origin, place=fnv(str(folder / name)))) for name, line in RECORDS_1.items())
    (tmp_path / "out/.gpusig-batch.2-of-5").write_text(VERSION_1.format(records="".join(records)))
    result = batch("--resume")
    assert len(having("done", result)) == 4 and np.load(tmp_path / "out/r000.npy").shape == (2000, 3)
    assert len(having("skipped", batch("--resume"))) == 4


def test_the_config_hash_is_as_documented(batch, tmp_path):
    """Stored journals depend on these keys, their order, and the spelling of numbers."""
    flags = "--track 1 --regrid --time-unit ms --rate 333.3 --block 100 --nan zero --zero-phase --time-axis 0"
    batch(*flags.split())
    keys = "zero-phase=1 nan=2 block=100 rate=333.30000000000001 time-unit=ms regrid=1 time-axis=0 track=1"
    expected = fnv("".join(f"{pair}\0" for pair in ["revision=2", "chain=lowpass=100", *keys.split()]))
    records = (tmp_path / "out/.gpusig-batch").read_text().splitlines()[1:]
    assert [line.split()[2] for line in records] == [expected] * len(NAMES)


def test_the_first_device_is_kept(batch, tmp_path):
    batch("--device", "cpu,cpu")
    (tmp_path / "out/r000.npy").unlink()
    assert "on cpu,cpu" in batch("--resume").stderr
    assert having("skipped", batch("--resume", "--device", "cpu")) == NAMES

    state = tmp_path / "out/.gpusig-batch"
    header, *records = state.read_text().splitlines()
    state.write_text(header + "\n" + "".join(sealed("gpu:99 " + line.split(" ", 2)[2]) for line in records))
    assert "keeps the first run's device, gpu:99" in batch("--resume", code=4).stderr
    assert having("done", batch("--resume", "--device", "cpu")) == NAMES
    assert having("skipped", batch("--resume")) == NAMES


def test_shards_can_be_resumed_in_other_numbers(batch, tmp_path):
    fill(tmp_path / "in", 20)
    first = having("done", batch("--shard", "1/3")) + having("done", batch("--shard", "3/3"))
    result = batch("--resume")
    assert having("skipped", result) == sorted(first) and len(having("done", result)) == 20 - len(first) > 0


def test_runs_at_once_share_a_state(batch, tmp_path):
    names = list(fill(tmp_path / "in", 40))
    command = [COMMAND, "filter", "lowpass=100", "--rate", "1000", "--out-dir", "out", "--quiet"]
    runs = [subprocess.Popen(command + [f"in/{name}" for name in names[i::4]], cwd=tmp_path) for i in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert having("skipped", batch("--resume")) == names


def test_runs_at_once_never_publish_each_others_data(gpusig, tmp_path):
    names = list(fill(tmp_path / "a", 150, frames=10))
    for name in names:
        record(tmp_path / "b" / name, len(np.load(tmp_path / "a" / name)), seed=999)
    words = ("filter", "copy", "--out-dir", "out", "-j2", "--report")
    runs = [subprocess.Popen([COMMAND, *words, f"{side}.jsonl", side], cwd=tmp_path) for side in "ab"]
    assert all(run.wait() in (0, 1, 3) for run in runs)

    rows = [row for side in "ab" for row in lines((tmp_path / f"{side}.jsonl").read_text()).values()]
    done = [row for row in rows if row["status"] == "done"]
    assert sorted(row["output"] for row in done) == [f"out/{name}" for name in names]
    assert all(np.array_equal(np.load(tmp_path / row["input"]), np.load(tmp_path / row["output"])) for row in done)
    assert all("exists" in row["error"] for row in rows if row not in done)
    assert sorted(os.listdir(tmp_path / "out")) == [".gpusig-batch", *names]


def test_only_the_drafts_of_a_killed_run_are_removed(batch, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    lists = {run: out / f".gpusig-batch-drafts.{os.uname().nodename}.{run}" for run in ("killed", "living")}
    lists["remote"] = out / ".gpusig-batch-drafts.another-host.remote"
    for run, path in lists.items():
        path.write_text(f".gpusig-{run}-0.npy\0notes.txt\0")
        (out / f".gpusig-{run}-0.npy").touch()
    (out / "notes.txt").touch()
    with lists["living"].open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        batch()
    assert sorted(tree(out)) == [".gpusig-living-0.npy", ".gpusig-remote-0.npy", "notes.txt", *NAMES]
    assert [run for run, path in lists.items() if not path.exists()] == ["killed"]


def test_the_output_of_another_recording_is_not_replaced(gpusig, batch, tmp_path):
    batch("--resume")
    before = tree(tmp_path / "out")
    record(tmp_path / "other/r000.npy", seed=9)
    said = gpusig("filter", "lowpass=100", "other", "--rate", 1000, "--out-dir", "out", "--resume", code=1).stderr
    assert "made from another recording" in said and tree(tmp_path / "out") == before
    (tmp_path / "in").rename(tmp_path / "moved")
    again = gpusig("filter", "lowpass=100", "moved", "--rate", 1000, "--out-dir", "out", "--resume", "--report", "-")
    assert having("skipped", again) == NAMES


def test_coefficients_are_read_once(gpusig, tmp_path):
    """The batch cannot end until its paths are read, as they overflow the pipe."""
    out = "/".join(["o" * 250] * 8)
    given = fill(tmp_path / "in", 300, frames=10)
    words = ("filter", "fir=taps.txt", "in", "--out-dir", out, "-j1", "--resume")
    (tmp_path / "taps.txt").write_text("2\n0\n")
    with subprocess.Popen([COMMAND, *words], cwd=tmp_path, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout.read(1)
        (tmp_path / "taps.txt").write_text("3\n0\n")
        process.communicate()
    assert process.returncode == 0
    assert all(np.allclose(np.load(tmp_path / out / name), 2 * x) for name, x in given.items())
    assert "300 of 300 done" in gpusig(*words).stderr


def test_coefficients_may_come_from_a_pipe(gpusig, tmp_path):
    given = fill(tmp_path / "in", 3)
    gpusig("filter", "fir=/dev/stdin", "in", "--out-dir", "out", input=b"2\n0\n")
    assert all(np.allclose(np.load(tmp_path / "out" / name), 2 * x) for name, x in given.items())
