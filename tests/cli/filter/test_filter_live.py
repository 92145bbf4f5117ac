"""gpusig filter on a pipe: whatever ends the run, what has arrived is kept."""

import json
import resource
import signal
import time

import numpy as np
import pytest
from scipy import signal as scipy_signal
from scipy.io import wavfile

from live_support import names, recording, size_of, stop, wait_until
from media import tool

RATE, BLOCK = 8000, 2000
SAMPLES = np.random.default_rng(0).integers(-8000, 8000, 20 * BLOCK + 123).astype("<i2")
WHOLE_BLOCKS = SAMPLES[: 20 * BLOCK]
RAW = ("-", "--format", "s16", "--rate", RATE)


def copying(folder, output, *flags):
    return recording(folder, "filter", "copy", *RAW, "-o", output, *flags, sent=SAMPLES.tobytes())


def decode(path):
    return np.frombuffer(tool("ffmpeg", "-i", path, "-f", "s16le", "-"), "<i2")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_drains_the_chain_and_finishes_the_file(tmp_path, number):
    words = ("filter", "resample=4k:quality=scipy", *RAW, "-o", "out.npy")
    with recording(tmp_path, *words, sent=SAMPLES.tobytes()) as process:
        wait_until((tmp_path / "out.partial.npy").exists)
        assert stop(process, number) == ("out.npy\n", "")
    assert names(tmp_path) == ["out.npy"]
    expected = scipy_signal.resample_poly(SAMPLES / 32768, 1, 2)
    assert np.allclose(np.load(tmp_path / "out.npy").ravel(), expected, rtol=0, atol=1e-6)


def test_a_pair_of_files_is_finished_together(tmp_path):
    with copying(tmp_path, "out.sigmf-meta") as process:
        wait_until((tmp_path / "out.partial.sigmf-data").exists)
        stop(process, signal.SIGINT)
    assert names(tmp_path) == ["out.sigmf-data", "out.sigmf-meta"]
    assert np.array_equal(READERS["sigmf-data"](tmp_path / "out.sigmf-data"), SAMPLES)


def test_the_double_signal_of_timeout_counts_as_one(tmp_path):
    with copying(tmp_path, "out.wav") as process:
        wait_until((tmp_path / "out.partial.wav").exists)
        process.send_signal(signal.SIGTERM)
        time.sleep(0.002)
        stop(process, signal.SIGTERM)
    assert np.array_equal(wavfile.read(tmp_path / "out.wav")[1], SAMPLES)


def test_a_second_signal_ends_a_run_that_cannot_drain(tmp_path):
    with copying(tmp_path, "-", "--type", "csv") as process:
        process.stdout.read(1)  # and no more, so the writer blocks
        process.send_signal(signal.SIGINT)
        time.sleep(0.5)
        assert process.poll() is None
        stop(process, signal.SIGINT)


def test_a_recording_that_was_cut_short_replaces_nothing(tmp_path):
    for name in ("out.wav", "out.partial.wav"):
        (tmp_path / name).write_text("older")
    with copying(tmp_path, "out.wav", "--overwrite") as process:
        wait_until((tmp_path / "out.2.partial.wav").exists)
        paths, said = stop(process, signal.SIGINT)
    assert not paths and "not replaced" in said and "out.2.partial.wav" in said
    assert (tmp_path / "out.wav").read_text() == (tmp_path / "out.partial.wav").read_text() == "older"
    assert np.array_equal(wavfile.read(tmp_path / "out.2.partial.wav")[1], SAMPLES)


@pytest.mark.parametrize("name", ["out.wav", "o" * 251 + ".wav", "out"])
def test_a_pipe_that_ends_by_itself_replaces_the_file(gpusig, tmp_path, name):
    (tmp_path / name).write_text("older")
    gpusig("filter", "copy", *RAW, "--type", "wav", "-o", name, "--overwrite", input=SAMPLES.tobytes())
    assert names(tmp_path) == [name] and np.array_equal(wavfile.read(tmp_path / name)[1], SAMPLES)


def read_meta(path):
    return json.loads(path.with_suffix(".sigmf-meta").read_text())


SIGMF_TYPES = {"ri16_le": "<i2"}
READERS = {
    "wav": lambda path: wavfile.read(path)[1],
    "npy": lambda path: np.load(path).ravel() * 32768,
    "s16": lambda path: np.fromfile(path, "<i2"),
    "sigmf-data": lambda path: np.fromfile(path, SIGMF_TYPES[read_meta(path)["global"]["core:datatype"]]),
    "csv": lambda path: np.rint(np.loadtxt(path, delimiter=",", skiprows=1)[:, -1] * 32768),
    **dict.fromkeys(("aiff", "au", "caf", "w64"), decode),
}


@pytest.mark.parametrize("kind", READERS)
def test_a_killed_recording_can_be_read(tmp_path, kind):
    partial = tmp_path / f"out.partial.{kind}"

    def has_every_block():
        try:
            return size_of(partial) > WHOLE_BLOCKS.nbytes - 1 and len(READERS[kind](partial)) == len(WHOLE_BLOCKS)
        except ValueError:  # it was read in mid-write
            return False

    with copying(tmp_path, f"out.{kind}") as process:
        wait_until(has_every_block, 20)
        stop(process, signal.SIGKILL)
    assert np.array_equal(READERS[kind](partial), WHOLE_BLOCKS)
    assert names(tmp_path) == [partial.name, *["out.partial.sigmf-meta"] * (kind == "sigmf-data")]


@pytest.mark.parametrize("kind", ["flac", "ogg", "mp3"])
def test_a_killed_compressed_recording_lacks_only_what_the_encoder_held(gpusig, tmp_path, kind):
    partial = tmp_path / f"out.partial.{kind}"
    with copying(tmp_path, f"out.{kind}") as process:
        wait_until(lambda: size_of(partial) > 5000 and len(decode(partial)) > len(SAMPLES) - 2 * RATE, 20)
        stop(process, signal.SIGKILL)
    got = decode(partial)
    assert kind != "flac" or np.array_equal(got, SAMPLES[: len(got)])
    gpusig("filter", "copy", partial, "-o", "again.npy")
    assert len(np.load(tmp_path / "again.npy")) > len(SAMPLES) - 2 * RATE


def test_a_full_disk_keeps_what_was_recorded(gpusig, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    said = gpusig("filter", "copy", *RAW, "-o", "out.s16", input=SAMPLES.tobytes(), code=1, preexec_fn=limit).stderr
    assert "out.partial.s16" in said and np.array_equal(
        np.fromfile(tmp_path / "out.partial.s16", "<i2"), SAMPLES[:25000]
    )


def test_a_refusal_leaves_nothing(gpusig, tmp_path):
    gpusig("filter", "lowpass=5k", *RAW, "-o", "out.wav", input=SAMPLES.tobytes(), code=2)
    gpusig("filter", "lowpass=5", "-", "-o", "out.csv", input=b"x\n1.5\n2.25\n0.5\n", code=2)
    assert not names(tmp_path)


TABLE = ("time,x\n" + "".join(f"{i / 100:.2f},{x}\n" for i, x in enumerate(SAMPLES[:500]))).encode()
DEFERRED = {
    "a table": (TABLE, "copy", "-", "-o", "out.csv"),
    "zero phase": (SAMPLES.tobytes(), "lowpass=1k", *RAW, "--zero-phase", "-o", "out.npy"),
    "EDF": (SAMPLES.tobytes(), "copy", *RAW, "-o", "out.edf"),
    "a SigMF archive": (SAMPLES.tobytes(), "copy", *RAW, "-o", "out.sigmf"),
    "miniSEED": (SAMPLES.tobytes(), "copy", *RAW, "-o", "out.mseed"),
}


@pytest.mark.parametrize("job", DEFERRED)
def test_a_job_that_writes_only_at_the_end_keeps_its_input(gpusig, tmp_path, job):
    sent, *words = DEFERRED[job]
    backup, output = tmp_path / "out.partial.input", tmp_path / words[-1]
    with recording(tmp_path, "filter", *words, sent=sent) as process:
        wait_until(lambda: size_of(backup) == len(sent), 20)
        stop(process, signal.SIGKILL)
    assert backup.read_bytes() == sent

    for path in tmp_path.iterdir():
        path.unlink()
    with recording(tmp_path, "filter", *words, sent=sent) as process:
        wait_until(lambda: size_of(backup) == len(sent))
        stop(process, signal.SIGINT)
    drained = output.read_bytes()
    assert names(tmp_path) == [output.name]
    gpusig("filter", *words, "--overwrite", "--device", "cpu", input=sent)
    assert drained == output.read_bytes() and names(tmp_path) == [output.name]
