"""gpusig info."""

import csv
import json
import os
import shutil

import pytest

from binding import BUILD
from media import needs_module, noise, tool, wav_bytes

X = noise(12_000)
LOSSY = ("ogg", "opus", "mp3", "m4a")


@needs_module
@pytest.mark.parametrize("folder", ["audio", "wav-forms"])
def test_agrees_with_the_facts(gpusig, data, folder):
    with (data / "facts.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith(f"{folder}/")]
    assert rows
    for row in rows:
        path = data / row["file"]
        result = gpusig("info", path, "--json", code=0 if row["frames"] else 1)
        assert (path.name in result.stderr) == ("DAMAGED" in row["notes"]), row
        if not row["frames"]:
            continue
        info, lossy = json.loads(result.stdout), row["kind"] in LOSSY
        assert (info["channels"], info["sample_rate"]) == (int(row["channels"]), float(row["sample_rate_hz"])), row
        assert abs(info["frames"] - int(row["frames"])) <= (1024 if row["kind"] == "m4a" else 0), row
        # Lossy decoders need agree only to a step of 16 bits.
        assert info["first_value"] == pytest.approx(float(row["first_value"]), rel=1e-8, abs=lossy * 2**-15), row


def test_says_how_it_knows(gpusig, tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(X))
    info = json.loads(gpusig("info", "in.wav", "--json").stdout)
    assert (info["frames"], info["channels"], info["sample_rate"], info["duration"]) == (12_000, 2, 8000, 1.5)
    assert (info["container"], info["encoding"], info["first_value"]) == ("WAV", "16-bit PCM", X[0, 0] / 32768)
    assert "header" in info["frames_from"] and "header" in info["sample_rate_from"]

    info = json.loads(gpusig("info", "-", "--json", "--rate", "0.8", input=wav_bytes(X, size=0)).stdout)
    assert (info["frames"], info["sample_rate"], info["duration"]) == (12_000, 0.8, 15_000)
    assert (info["frames_from"], info["sample_rate_from"]) == ("decoding", "--rate")

    text = gpusig("info", "in.wav").stdout.decode()
    assert all(fact in text for fact in ("in.wav", "WAV", "16-bit PCM", "12000", "8000", "1.5 s"))


def test_standard_input_starts_where_it_was_left(gpusig, tmp_path):
    (tmp_path / "in").write_bytes(b"skipped" + wav_bytes(X))
    with (tmp_path / "in").open("rb", buffering=0) as file:
        file.seek(7)
        assert json.loads(gpusig("info", "-", "--json", stdin=file).stdout)["frames"] == len(X)


def test_json_survives_any_name(gpusig, tmp_path):
    name = os.fsdecode('a"\\\n é🎵'.encode() + b"\xff\xe2.wav")
    (tmp_path / name).write_bytes(wav_bytes(b""))
    info = json.loads(gpusig("info", name, "--json").stdout.decode())
    assert (info["path"], info["frames"], info["first_value"]) == ('a"\\\n é🎵\ufffd\ufffd.wav', 0, None)


def test_batch_goes_on_after_a_failure(gpusig, tmp_path):
    (tmp_path / "cut.wav").write_bytes(wav_bytes(X)[:444])
    result = gpusig("info", "missing.wav", "cut.wav", "--json", code=3)
    warning = "cut.wav: truncated: the header declares 12000 frames, but there are 100"
    assert json.loads(result.stdout)["warnings"] == [warning]
    assert "missing.wav: No such file" in result.stderr and warning in result.stderr
    assert not gpusig("info", "missing.wav", code=1).stdout


@needs_module
@pytest.mark.parametrize("name", ["in.mp3", "in.aac", "mp3.wav"])
def test_decoders_print_nothing_themselves(gpusig, tmp_path, name):
    codec = ("-c:a", "libmp3lame") if "mp3" in name else ()
    tool("ffmpeg", "-f", "lavfi", "-i", "anoisesrc=d=5:seed=1", *codec, tmp_path / name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[:20_000] + noise(500).tobytes() + content[21_000:30_000])
    lines = gpusig("info", name).stderr.splitlines()
    assert lines and all(line.startswith(f"gpusig: warning: {name}: ") for line in lines)


def test_without_the_ffmpeg_module(gpusig, tmp_path):
    for folder, pattern in (("bin", "gpusig"), ("lib", "libgpusig.so*")):
        (tmp_path / folder).mkdir()
        for file in (BUILD / folder).glob(pattern):
            shutil.copy(file, tmp_path / folder)
    bare = {"executable": tmp_path / "bin" / "gpusig"}

    gpusig("generate", "noise", "-d", 20, "-o", "in.flac")
    info = json.loads(gpusig("info", "-", "--json", input=(tmp_path / "in.flac").read_bytes(), **bare).stdout)
    assert (info["frames"], info["reader"]) == (960_000, "libsndfile")
    assert "without FFmpeg" in gpusig("info", "-", input=b"\0\0\0\x18ftypM4A " + bytes(99), code=1, **bare).stderr
