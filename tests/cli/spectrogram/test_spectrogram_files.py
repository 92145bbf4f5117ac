"""How `gpusig spectrogram` treats its files, and what it refuses."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest

from conftest import COMMAND
from spectrogram_support import Drawing, noise, open_png, wav_bytes

SOUND = wav_bytes((noise(16000, 2) * 32767).astype(np.int16))  # two seconds


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in.wav").write_bytes(SOUND)
    return tmp_path


def names(folder):
    return sorted(os.listdir(folder))


@pytest.mark.parametrize("name", ["take:1.wav", "p%d.wav", "-x.wav", "a b.c.wav", "bare", os.fsdecode(b"caf\xe9.wav")])
def test_the_output_is_named_after_the_input(gpusig, tmp_path, name):
    (tmp_path / "sub.d").mkdir()
    (tmp_path / "sub.d" / name).write_bytes(SOUND)
    output = name.removesuffix(".wav") + ".spectrogram.png"
    result = gpusig("spectrogram", "--", f"sub.d/{name}")
    assert (result.stdout, result.stderr) == (os.fsencode(output) + b"\n", "")
    assert open_png((tmp_path / output).read_bytes()).width > 1200


@pytest.mark.parametrize(
    ("flags", "name", "magic"),
    [
        (["-o", "out.SVG"], "out.SVG", b"<?xml"),
        (["-o", "out"], "out", b"\x89PNG"),
        (["-o", "out.png", "--type", "npy"], "out.png", b"\x93NUMPY"),
        (["--type", "svg"], "in.spectrogram.svg", b"<?xml"),
    ],
)
def test_the_output_type(gpusig, folder, flags, name, magic):
    (folder / name).write_text("an older output")
    assert gpusig("spectrogram", "in.wav", "--quiet", "--overwrite", *flags).stdout == b""
    assert (folder / name).read_bytes().startswith(magic)


def test_stats_name_the_device_and_stages(gpusig, folder, device):
    report = gpusig("spectrogram", folder / "in.wav", "--stats", "--device", device).stderr
    for words in ("16000 frames", f"device    {device}", "compute", "drawing"):
        assert words in report


@pytest.mark.parametrize("output", ["in.wav", "./in.wav", "soft", "hard"])
def test_the_input_is_never_overwritten(gpusig, folder, output):
    (folder / "soft").symlink_to("in.wav")
    os.link(folder / "in.wav", folder / "hard")
    assert "same file" in gpusig("spectrogram", "in.wav", "--type", "png", "-o", output, code=1).stderr
    assert (folder / "in.wav").read_bytes() == SOUND


@pytest.mark.parametrize("kind", ["png", "svg", "npy"])
def test_a_full_disk_leaves_the_older_output(gpusig, folder, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    output = folder / f"out.{kind}"
    output.write_text("older")
    assert output.name in gpusig("spectrogram", "in.wav", "-o", output, code=1, preexec_fn=limit).stderr
    assert output.read_text() == "older"
    assert names(folder) == ["in.wav", output.name]

    with open("/dev/full", "wb") as full:
        assert "No space" in gpusig("spectrogram", "in.wav", "--type", kind, "-o", "-", code=1, stdout=full).stderr


@pytest.mark.parametrize("kind", ["png", "npy"])
def test_an_interrupt_leaves_the_older_output(tmp_path, kind):
    output = tmp_path / f"out.{kind}"
    output.write_text("older")
    command = [COMMAND, "spectrogram", "-", "--device", "cpu", "--hop", "4096", "--overwrite", "-o", output]
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    with process:
        assert process.stdin
        # Once the pipe has taken more than is read ahead, the output is open and the pipeline is running.
        process.stdin.write(SOUND[:40] + b"\xff" * 4 + bytes(24 << 20))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert output.read_text() == "older"
    assert names(tmp_path) == [output.name]


@pytest.mark.parametrize("size", [b"\0" * 4, b"\xff" * 4])
@pytest.mark.parametrize("flags", [["-r"], ["--type", "npy"]])
def test_a_pipe_with_no_size_is_read_to_its_end(gpusig, folder, size, flags):
    stream = SOUND[:4] + size + SOUND[8:40] + size + SOUND[44:]
    piped = gpusig("spectrogram", "-", "-o", "-", *flags, input=stream)
    assert piped.stdout == gpusig("spectrogram", folder / "in.wav", "-o", "-", *flags).stdout


def test_a_truncated_file_is_drawn_with_a_warning(gpusig, tmp_path):
    (tmp_path / "cut.wav").write_bytes(SOUND[: 44 + 4 * 12000])
    result = gpusig("spectrogram", "cut.wav", "--type", "svg", "-o", "-")
    for words in ("warning", "cut.wav", "16000", "12000"):
        assert words in result.stderr
    assert "1.5 s" in Drawing(result.stdout).words


def test_a_batch_goes_on_past_a_bad_file(gpusig, folder):
    (folder / "bad.wav").write_text("#EXTM3U\nin.wav\n")
    (folder / "last.wav").write_bytes(wav_bytes(noise(500)))
    result = gpusig("spectrogram", "in.wav", "bad.wav", "gone.wav", "last.wav", code=3)
    assert result.stdout.split() == [b"in.spectrogram.png", b"last.spectrogram.png"]
    for words in ("bad.wav", "gone.wav", "2 of 4"):
        assert words in result.stderr
    assert names(folder) == ["bad.wav", "in.spectrogram.png", "in.wav", "last.spectrogram.png", "last.wav"]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("-S 2", 2, "in.wav: the start, 2 s, is past its end at 2 s"),
        ("-S 1e300 -o out.npy", 2, "past its end"),
        ("-d 0", 2, "empty span"),
        ("-d 1us", 2, "holds no sample"),
        ("-d 1.5samples", 2, "whole number of samples"),
        ("-S soon", 2, "-S takes"),
        ("--freq 70:40", 2, "empty range"),
        ("--freq 50:50", 2, "empty range"),
        ("--freq 50", 2, "LO:HI"),
        ("--freq 5k:6k", 2, "in.wav: "),
        ("--freq -1k:1k", 2, "outside the spectrum"),
        ("-z 0", 2, "-z is 0"),
        ("-x 32001", 2, "32000"),
        ("-x 32000 -y 32000", 2, "67108864"),
        ("-X 20000", 2, "the limit is 32000"),
        ("--nfft 4194305", 2, "4194304"),
        ("--channel 3", 2, "in.wav"),
        ("-w hanm", 2, "did you mean"),
        ("--colormap embre", 2, "did you mean 'ember'"),
        ("-x 100 -X 100 -d 1", 2, "any two"),
        ("--linear -z 60", 2, "--linear"),
        ("-m --colormap ice", 2, "give one"),
        ("-o out.jpg", 2, "out.jpg"),
        ("-o out.npy --freq 1:2", 2, "--freq is for pictures"),
        ("-o out.npy -x 100", 2, "-x is for pictures"),
        ("-o out.npy -d 1023samples", 1, "in.wav: a window needs 1024 samples, but there are only 1023"),
        ("-o nowhere/out.png", 1, "nowhere/out.png"),
        ("in.wav -o out.png", 2, "2 inputs"),
        ("other/in.flac", 2, "would both be written to in.spectrogram.png"),
        ("--device gpu:99", 4, "gpu"),
        ("--device gpu:99 other.wav", 4, "gpu"),
    ],
)
def test_refusals(gpusig, folder, words, code, message):
    assert message in gpusig("spectrogram", "in.wav", *words.split(), code=code).stderr
    assert names(folder) == ["in.wav"]


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("shape", "words", "code", "message"),
    [
        ((0, 1), "-o out.png", 1, "no samples"),
        ((0, 1), "-o out.npy", 1, "no samples"),
        ((1, 1), "-o out.npy", 1, "only 1;"),
        ((1023, 1), "-o out.npy", 1, "only 1023;"),
        ((2000, 1), "-o out.npy -S 1", 2, "past its end"),
        ((2000, 1), "-o out.png -S 1", 2, "past its end"),
        ((10, 65), "-o out.png", 1, "65 channels, and a picture holds 64"),
    ],
)
def test_inputs_that_give_nothing(gpusig, tmp_path, piped, shape, words, code, message):
    sound = wav_bytes(np.zeros(shape, np.int16))
    (tmp_path / "in.wav").write_bytes(sound)
    error = gpusig("spectrogram", "-" if piped else "in.wav", *words.split(), code=code, input=sound).stderr
    assert message in error
    assert ("standard input" if piped else "in.wav") in error
    assert names(tmp_path) == ["in.wav"]
