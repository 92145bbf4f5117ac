"""gpusig filter: files, pipes, sample types and refusals."""

import io
import json
import os
import resource
import select
import shutil
import signal
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import wavfile

from binding import COMMAND
from filter_support import noise
from media import needs_module, read, scaled, tool, wav_bytes

X = noise(100_000, dtype="int16")


@pytest.fixture(autouse=True)
def source(tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(X))
    return tmp_path / "in.wav"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("bits", "tag"), [(16, 1), (24, 1), (32, 1), (32, 3), (64, 3)])
def test_copy_is_bit_exact(gpusig, tmp_path, source, device, bits, tag):
    raw = np.random.default_rng(bits).bytes(70_000 * bits // 4)
    source.write_bytes(wav_bytes(raw, bits=bits, tag=tag))
    assert gpusig("filter", "copy", source, "-o", "out.wav", "--device", device).stdout == b"out.wav\n"
    assert (tmp_path / "out.wav").read_bytes().endswith(raw)


@needs_module
@pytest.mark.parametrize(
    ("name", "codec", "output", "encoding"),
    [
        ("a.wav", "pcm_u8", "out.wav", "32-bit float"),
        ("a.wav", "pcm_mulaw", "out.aiff", "16-bit PCM"),
        ("a.wav", "pcm_s24le", "out.wav", "24-bit PCM"),
        ("a.wav", "pcm_s24le", "out.npy", "float32"),
        ("a.wav", "pcm_s32le", "out.npy", "float64"),
        ("a.wav", "pcm_s16le", "out.flac", "16-bit PCM"),
        ("a.wav", "pcm_f64le", "out.flac", "24-bit PCM"),
        ("a.aiff", "pcm_s24be", "out.wav", "24-bit PCM"),
        ("a.mka", "pcm_s24le", "out.wav", "24-bit PCM"),
        ("a.mka", "pcm_s32le", "out.wav", "32-bit PCM"),
        ("a.m4a", "aac", "out.wav", "32-bit float"),
    ],
)
def test_the_sample_type_is_kept(gpusig, tmp_path, source, name, codec, output, encoding):
    tool("ffmpeg", "-i", source, "-t", 1, "-c:a", codec, tmp_path / name)
    gpusig("filter", "lowpass=1k", name, "-o", output)
    assert json.loads(gpusig("info", output, "--json").stdout)["encoding"] == encoding


@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("bits", [16, 24, 32])
def test_clipping_is_saturated_and_counted(gpusig, tmp_path, source, device, dtype, bits):
    wavfile.write(source, 8000, X if dtype == "int16" else scaled(X).astype(dtype))
    flags = ("--sample-type", f"s{bits}", "--device", device)
    said = gpusig("filter", "gain=20", source, "-o", "out.wav", *flags).stderr
    exact = 10 * scaled(X)
    assert f"out.wav: {np.sum((exact >= 1) | (exact < -1))} samples clipped" in said
    assert np.abs(scaled(read(tmp_path / "out.wav")[0]) - exact.clip(-1, 1)).max() <= 2.0 ** (1 - bits)


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF], ids=hex)
def test_wav_through_pipes(gpusig, device, size):
    result = gpusig("filter", "copy", "-", "-o", "-", "--device", device, input=wav_bytes(X, size=size))
    assert result.stdout[:4] + result.stdout[44:] == b"RIFF" + X.tobytes() and not result.stderr


def test_npy_through_pipes(gpusig):
    first = gpusig("filter", "copy", "in.wav", "-o", "-", "--type", "npy").stdout
    assert_array_equal(np.load(io.BytesIO(gpusig("filter", "copy", "-", "-o", "-", input=first).stdout)), scaled(X))


def test_truncated_input(gpusig, tmp_path, source):
    source.write_bytes(wav_bytes(X)[:4044])
    assert "declares 100000 frames, but there are 1000" in gpusig("filter", "copy", source, "-o", "out.wav").stderr
    assert_array_equal(wavfile.read(tmp_path / "out.wav")[1], X[:1000])


def test_output_past_4_gib_is_rf64(gpusig, tmp_path, source):
    if shutil.disk_usage(tmp_path).free < 8 << 30:
        pytest.skip("no room")
    source.write_bytes(wav_bytes(b"", size=(1 << 30) + X.nbytes))
    os.truncate(source, 44 + (1 << 30))
    with source.open("ab") as file:
        file.write(X.tobytes())
    try:
        gpusig("filter", "copy", source, "--sample-type", "f64", "-o", "out.wav")
        with (tmp_path / "out.wav").open("rb") as file:
            assert file.read(4) == b"RF64"
        tail = tool("ffmpeg", "-ss", (1 << 28) // 8000, "-i", tmp_path / "out.wav", "-f", "f64le", "-")
        assert_array_equal(np.frombuffer(tail).reshape(-1, 2)[(1 << 28) % 8000 :], scaled(X))
    finally:
        (tmp_path / "out.wav").unlink(missing_ok=True)


def test_a_name_is_only_a_name(gpusig, tmp_path, source):
    source.rename(tmp_path / "take:1.wav")
    gpusig("filter", "copy", "take:1.wav", "-o", "p%d:2.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile 'p%d:2.wav'\n")
    gpusig("filter", "copy", "list.wav", "-o", "out.wav", code=1)
    assert names(tmp_path) == ["list.wav", "p%d:2.wav", "take:1.wav"]


def test_an_existing_output_needs_overwrite(gpusig, tmp_path):
    (tmp_path / "out.wav").write_text("old")
    assert "exists" in gpusig("filter", "copy", "in.wav", "-o", "out.wav", code=1).stderr
    assert (tmp_path / "out.wav").read_text() == "old"
    assert not gpusig("filter", "copy", "in.wav", "-o", "out.wav", "--overwrite", "--quiet").stdout
    assert_array_equal(wavfile.read(tmp_path / "out.wav")[1], X)


def test_nothing_that_is_read_is_written(gpusig, tmp_path, source):
    os.link(source, tmp_path / "hard.wav")
    os.symlink("in.wav", tmp_path / "soft.wav")
    for output in ("./in.wav", "hard.wav", "soft.wav"):
        assert "same file" in gpusig("filter", "gain=3", source, "-o", output, "--overwrite", code=1).stderr
    with source.open("rb") as file:
        assert "same file" in gpusig("filter", "gain=3", "-", "-o", source, "--overwrite", stdin=file, code=1).stderr
    assert source.read_bytes() == wav_bytes(X)

    np.save(tmp_path / "a:b.npy", [0.5, 0.5])
    assert (
        "same file" in gpusig("filter", "gain=1,fir='a:b.npy'", source, "-o", "./a:b.npy", "--overwrite", code=1).stderr
    )
    assert np.load(tmp_path / "a:b.npy").tolist() == [0.5, 0.5]


def test_no_reading_flag_is_advised_for_coefficients(gpusig, tmp_path, source):
    np.savez(tmp_path / "taps.npz", a=[0.5, 0.5], b=[1.0, 0.0])
    said = gpusig("filter", "fir=taps.npz", source, "-o", "out.wav", code=2).stderr
    assert "2 arrays" in said and "columns" not in said
    np.save(tmp_path / "taps.npy", [0.5, 0.5])
    assert (
        "give --overwrite" in gpusig("filter", "fir=taps.npy", source, "-o", "taps.npz", "--type", "wav", code=1).stderr
    )


def test_a_full_disk_leaves_the_old_output(gpusig, tmp_path, device):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (tmp_path / "out.wav").write_text("old")
    gpusig("filter", "gain=1", "in.wav", "-o", "out.wav", "--overwrite", "--device", device, code=1, preexec_fn=limit)
    assert names(tmp_path) == ["in.wav", "out.wav"] and (tmp_path / "out.wav").read_text() == "old"
    assert "No space" in gpusig("filter", "gain=1", "in.wav", "-o", "/dev/full", code=1).stderr


def test_an_interrupt_leaves_the_old_output(tmp_path, device):
    (tmp_path / "out.wav").write_text("old")
    command = [COMMAND, "filter", "lowpass=1k", "-", "-o", "out.wav", "--overwrite", "--device", device]
    with subprocess.Popen(["env", "--default-signal=INT", *command], cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write(wav_bytes(bytes(24 << 20), size=0))  # more than the pipe and the ring hold
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert names(tmp_path) == ["in.wav", "out.partial.wav", "out.wav"] and (tmp_path / "out.wav").read_text() == "old"


REFUSALS = {
    "misspelt": ("lowpas=1k in.wav -o out.wav", 2, "did you mean 'lowpass'"),
    "no value": ("lowpass in.wav -o out.wav", 2, "^"),
    "above Nyquist": ("lowpass=5k in.wav -o out.wav", 2, "5000 4000"),
    "above the new Nyquist": ("resample=2k,lowpass=1.5k in.wav -o out.wav", 2, "1500 1000"),
    "unstable": ("sos=unstable.npy in.wav -o out.wav", 2, "unstable"),
    "a0 = 0": ("sos=a0.npy in.wav -o out.wav", 2, "a0"),
    "five columns": ("sos=five.npy in.wav -o out.wav", 2, "five.npy"),
    "no coefficients": ("fir=missing.npy in.wav -o out.wav", 1, "missing.npy"),
    "no input": ("copy missing.wav -o out.wav", 1, "missing.wav"),
    "fractional rate": ("resample=1000.5 in.wav -o out.wav", 2, "1000.5 .npy"),
    "complex audio": ("shift=100 in.wav -o out.wav", 2, "real .npy"),
    "no rate for a stage": ("gain=1,notch=50 five.npy --time-axis 1 -o out.npy", 2, "five.npy notch --rate"),
    "no rate for audio": ("gain=1 five.npy --time-axis 1 -o out.wav", 2, "audio --rate"),
    "unknown type": ("copy in.wav -o out.wav --type xyz", 2, ".xyz .flac"),
    "two inputs": ("copy in.wav in.wav -o out.wav", 2, "2 inputs"),
    "no output": ("copy in.wav", 2, "-o"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_come_before_the_output_is_opened(gpusig, tmp_path, name):
    for stem, row in {"unstable": [1, 0, 0, 1, -2.5, 1], "a0": [1, 0, 0, 0, 1, 0], "five": [1, 0, 0, 1, 0]}.items():
        np.save(tmp_path / f"{stem}.npy", np.array([row], float))
    for output in ("out.wav", "out.npy"):
        os.mkfifo(tmp_path / output)  # opening it would block
    words, code, expected = REFUSALS[name]
    said = gpusig("filter", *words.split(), code=code, timeout=20).stderr
    assert all(word in said for word in expected.split()), said


def test_a_missing_gpu(gpusig, tmp_path):
    gpusig("filter", "copy", "in.wav", "-o", "out.wav", "--device", "gpu:99", code=4)
    assert names(tmp_path) == ["in.wav"]


def test_stats(gpusig):
    said = gpusig("filter", "notch=50", "in.wav", "-o", "out.wav", "--stats").stderr
    assert all(word in said for word in ("100000 frames", "device    cpu", "q=30", "compute"))


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_f32le"])
def test_a_wav_keeps_its_speakers(gpusig, tmp_path, codec):
    tool("ffmpeg", "-f", "lavfi", "-i", "aevalsrc=0.25:c=5.1(side):d=0.1", "-c:a", codec, tmp_path / "side.wav")
    gpusig("filter", "gain=0", "side.wav", "-o", "out.wav")
    assert b"5.1(side)" in tool("ffmpeg", "-i", tmp_path / "out.wav", "-f", "framecrc", "-")
    assert_array_equal(wavfile.read(tmp_path / "out.wav")[1], wavfile.read(tmp_path / "side.wav")[1])


@pytest.mark.parametrize(("flags", "frames"), [((), 2000), (("--block", "80"), 80)])
def test_a_live_pipe_is_passed_on_before_it_ends(flags, frames):
    command = [COMMAND, "filter", "gain=0", "-", "-o", "-", "--sample-type", "s16", "--device", "cpu", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(wav_bytes(X[:frames], size=0xFFFFFFFF))
        received = b""
        while not received.endswith(X[:frames].tobytes()) and select.select([process.stdout], [], [], 20)[0]:
            received += process.stdout.read(1 << 16)
        process.stdin.close()
    assert received.endswith(X[:frames].tobytes())


def test_overflow_inside_a_chain_is_reported(gpusig, source, device):
    flags = ("--sample-type", "s16", "--device", device)
    said = gpusig("filter", "gain=400,gain=400,lowpass=1k", source, "-o", "out.wav", *flags).stderr
    assert f"{X.size} samples clipped" in said


@pytest.mark.parametrize("shape", [(100,), (100, 1)])
def test_an_array_keeps_its_axes(gpusig, tmp_path, shape):
    np.save(tmp_path / "in.npy", np.ones(shape))
    gpusig("filter", "gain=20", "in.npy", "-o", "out.npy")
    assert np.load(tmp_path / "out.npy").shape == shape
