"""Which reader takes an input that several could."""

import io
import json
import wave

import pytest


def wav(frames):
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * frames))
    return content.getvalue()


ROWS = "".join(f"{i / 100},{i % 7}\n" for i in range(200))


@pytest.mark.parametrize(
    ("name", "content", "flags", "container", "frames"),
    [
        ("a.csv", wav(100), (), "WAV", 100),
        ("a.s16", wav(100), (), "raw", 122),
        ("a.sigmf-data", wav(100), ("--format", "u8"), "raw", 244),
        ("a.wav", f"time,x\n{ROWS}".encode(), (), "table", 200),
        ("a.mp3", f"time,x\n{ROWS}".encode("utf-16"), (), "table", 200),
        ("a.aiff", f"FORM,x\n{ROWS}".encode(), (), "table", 200),
        ("a.sigmf", f"{'#' * 255} mustard\ntime,x\n{ROWS}".encode(), (), "table", 200),
    ],
    ids=[
        "a signature over a name",
        "a raw extension over a signature",
        "--format over a name",
        "text over a name",
        "UTF-16 over MP3's sync word",
        "text over AIFF's signature",
        "text over tar's signature",
    ],
)
def test_the_surest_probe_wins(gpusig, tmp_path, name, content, flags, container, frames):
    (tmp_path / name).write_bytes(content)
    info = json.loads(gpusig("info", name, "--json", *flags).stdout)
    assert (info["container"], info["frames"]) == (container, frames)
