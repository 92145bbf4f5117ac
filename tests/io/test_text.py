"""Text in the encodings that files have, against Python's codecs."""

import json
import struct

import pytest

ROWS = "".join(f"{i / 100};{i % 7}\n" for i in range(200))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_table_keeps_its_names(gpusig, tmp_path, encoding):
    header = "time;Œuvre – “net” (€)\n"
    (tmp_path / "in.csv").write_bytes((header + ROWS).encode(encoding))
    signals = json.loads(gpusig("info", "in.csv", "--json").stdout)["signals"]
    assert signals == [{"name": "Œuvre – “net”", "unit": "€"}]
    gpusig("filter", "gain=20", "in.csv", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(header.encode(encoding))


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def title_of(gpusig, tmp_path, metadata):
    sound = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)) + chunk(b"data", bytes(200))
    (tmp_path / "in.wav").write_bytes(chunk(b"RIFF", b"WAVE" + sound + metadata))
    (tag,) = json.loads(gpusig("info", "in.wav", "--json").stdout)["tags"]
    return tag["value"]


@pytest.mark.parametrize("stored", [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\xaf", b"caf\xc3", b"\x81\x80"])
def test_what_is_not_utf8_is_windows_1252(gpusig, tmp_path, stored):
    info = chunk(b"LIST", b"INFO" + chunk(b"INAM", stored + b"\0"))
    assert title_of(gpusig, tmp_path, info) == stored.decode("cp1252", "replace")


def test_long_utf8(gpusig, tmp_path):
    title = "é電🎵" * 3000
    assert title_of(gpusig, tmp_path, chunk(b"LIST", b"INFO" + chunk(b"INAM", title.encode() + b"\0"))) == title


@pytest.mark.parametrize("text", ["a🎵é", "a\ud83cb", "b\udfb5", "c\ud83c"], ids=["pair", "high", "low", "high last"])
def test_surrogates_in_id3(gpusig, tmp_path, text):
    stored = text.encode("utf-16", "surrogatepass")
    frame = b"TIT2" + struct.pack(">IHB", len(stored) + 1, 0, 1) + stored
    tag = b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame
    assert title_of(gpusig, tmp_path, chunk(b"id3 ", tag)) == stored.decode("utf-16", "replace")


def test_edf_fields_full_of_wide_characters(gpusig, tmp_path):
    """Each of these bytes takes three in UTF-8."""
    (tmp_path / "in.csv").write_text("time;x\n" + ROWS)
    gpusig("filter", "copy", "in.csv", "-o", "in.edf")
    content = bytearray((tmp_path / "in.edf").read_bytes())
    content[256:272] = ("€" * 16).encode("cp1252")
    (tmp_path / "in.edf").write_bytes(content)
    assert json.loads(gpusig("info", "in.edf", "--json").stdout)["signals"][0]["name"] == "€" * 16
