"""Tags, cover art, markers and start times through `filter`, as FFmpeg and mutagen find them."""

import base64
import struct

import numpy as np
import pytest

from media import chunk, needs_module, noise, scaled, tool
from sound_support import START, bext, chunks, cues, decode, info, loop, marks_of, probe, wav_chunks, write_wav

mutagen = pytest.importorskip("mutagen")
for scheme in ("apev2", "flac", "id3"):
    pytest.importorskip(f"mutagen.{scheme}")
pyedflib = pytest.importorskip("pyedflib")

pytestmark = needs_module

WRITTEN = ["wav", "w64", "aiff", "caf", "flac", "ogg", "opus", "mp3"]
TAGS = {"title": "Frühling 🐦", "artist": "A = B", "album": "Field", "comment": "two\nlines", "genre": "Birds"}
MARKS = [(0, 0, "start"), (1203, 0, ""), (4800, 9600, "Sång")]
IXML = """<?xml version="1.0"?><BWFXML><SCENE>48000</SCENE><SPEED><FILE_SAMPLE_RATE>{0}</FILE_SAMPLE_RATE>
<TIMESTAMP_SAMPLE_RATE>{0}</TIMESTAMP_SAMPLE_RATE>
<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>{1}</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>
<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>{2}</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO></SPEED>
<TRACK_LIST><TRACK><INTERLEAVE_INDEX>2</INTERLEAVE_INDEX><NAME>Boom</NAME></TRACK>
<TRACK><INTERLEAVE_INDEX>1</INTERLEAVE_INDEX><NAME>L &amp; R</NAME></TRACK></TRACK_LIST></BWFXML>"""
GUANO = "GUANO|Version: 1.0\nSamplerate: {}\nSpecies Manual ID: Myotis\n"


def ixml(rate):
    return IXML.format(rate, *divmod(int(36000.25 * rate), 2**32)).encode()


@pytest.fixture
def take(tmp_path):
    """As a field recorder writes, with chunks on both sides of the samples."""
    before = bext(48000, b"A=PCM,F=48000\r\n") + chunk(b"iXML", ixml(48000)) + chunk(b"mine", b"odd")
    tags = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"take one\0") + chunk(b"ISFT", b"Editor 1\0"))
    after = cues(MARKS) + loop(3000, 5999) + chunk(b"guan", GUANO.format(48000).encode()) + tags
    return write_wav(tmp_path / "take.wav", before, after)


@pytest.mark.parametrize("piped", [False, True])
def test_a_wav_keeps_its_chunks(gpusig, tmp_path, take, piped):
    gpusig("filter", "highpass=100", "-" if piped else take, "-o", "out.wav", input=take.read_bytes())
    given, kept = wav_chunks(take), wav_chunks(tmp_path / "out.wav")
    for name in (b"bext", b"iXML", b"mine", b"cue ", b"adtl", b"smpl", b"guan"):
        assert kept[name] == given[name]
    assert chunks(kept[b"INFO"], 4) == [(b"INAM", b"take one\0")] and b"id3 " not in kept


@pytest.mark.parametrize("rate", [16000, 192000])
def test_positions_follow_the_rate(gpusig, tmp_path, take, rate):
    gpusig("filter", f"resample={rate}", take, "-o", "out.wav")
    kept = wav_chunks(tmp_path / "out.wav")
    assert marks_of(tmp_path / "out.wav") == [(at * rate // 48000, n * rate // 48000, text) for at, n, text in MARKS]
    assert struct.unpack_from("<II", kept[b"smpl"], 44) == (rate // 16, rate // 8 - 1)
    assert probe(tmp_path / "out.wav")["tags"]["time_reference"] == str(int(36000.25 * rate))
    assert f"F={rate}".encode() in kept[b"bext"].splitlines()[-1]
    assert (kept[b"iXML"], kept[b"guan"]) == (ixml(rate), GUANO.format(rate).encode())
    assert info(gpusig, "out.wav")["start_time"] == START


@pytest.mark.parametrize("form", WRITTEN[1:])
def test_a_take_comes_back_from_another_container(gpusig, tmp_path, take, form):
    gpusig("filter", "resample=16k", take, "-o", f"between.{form}")
    assert probe(tmp_path / f"between.{form}")["tags"]["title"] == "take one"
    assert abs(len(decode(tmp_path / f"between.{form}", 2)) / (3 if form == "opus" else 1) - 8000) < 600
    gpusig("filter", "resample=48k", f"between.{form}", "-o", "back.wav")
    kept, tags = wav_chunks(tmp_path / "back.wav"), probe(tmp_path / "back.wav")["tags"]
    assert marks_of(tmp_path / "back.wav") == (MARKS if form != "mp3" else [MARKS[0], (1200, 0, ""), MARKS[2]])
    assert kept[b"bext"][:346] == wav_chunks(take)[b"bext"][:346] and tags["title"] == "take one"
    assert (kept[b"iXML"], kept[b"guan"]) == (ixml(48000), GUANO.format(48000).encode())
    if form in ("w64", "aiff", "caf"):
        assert struct.unpack_from("<3I", kept[b"smpl"], 40) == (1, 3000, 5999)


@pytest.mark.parametrize("form", ["wav", "aiff", "flac", "ogg", "opus", "mp3"])
def test_ffmpeg_finds_the_markers(gpusig, tmp_path, take, form):
    gpusig("filter", "resample=24k", take, "-o", f"out.{form}")
    found = [
        (float(c["start_time"]), c.get("tags", {}).get("title", ""))
        for c in probe(tmp_path / f"out.{form}")["chapters"]
    ]
    assert [time for time, _ in found] == pytest.approx([at / 48000 for at, _, _ in MARKS], abs=1e-3)
    assert (found[0][1], found[2][1]) == ("start", "Sång")


@pytest.mark.parametrize("given", ["wav", "aiff", "caf", "flac", "ogg", "opus", "mp3", "m4a", "mka"])
def test_tags_pass_between_all_containers(gpusig, tmp_path, given):
    words = [word for key, value in TAGS.items() for word in ("-metadata", f"{key}={value}")]
    options = ("-write_id3v2", 1) if given == "aiff" else ("-id3v2_version", 3) if given == "mp3" else ()
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav", frames=4800), *words, *options, tmp_path / f"in.{given}")
    for form in WRITTEN:
        gpusig("filter", "gain=-6", f"in.{given}", "-o", f"out.{form}")
        assert TAGS.items() <= probe(tmp_path / f"out.{form}")["tags"].items(), form
        assert b"Lav" not in (tmp_path / f"out.{form}").read_bytes()[:1000]


def cover_of(path):
    file = mutagen.File(path)
    if isinstance(file.tags, mutagen.id3.ID3):
        return file.tags.getall("APIC")[0]
    return (
        file.pictures[0]
        if path.suffix == ".flac"
        else mutagen.flac.Picture(base64.b64decode(file["metadata_block_picture"][0]))
    )


@pytest.mark.parametrize("given", ["flac", "mp3", "m4a"])
def test_cover_art_passes_along(gpusig, tmp_path, given):
    tool(
        "ffmpeg",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-s",
        "300x300",
        "-i",
        "-",
        tmp_path / "art.png",
        input=noise(22500).tobytes(),
    )
    art = (tmp_path / "art.png").read_bytes()
    assert len(art) > 65536  # longer than a page of Ogg
    picture = ("-i", tmp_path / "art.png", "-map", 0, "-map", 1, "-c:v", "copy", "-disposition:v", "attached_pic")
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav", frames=4800), *picture, tmp_path / f"0.{given}")
    forms = [given, "ogg", "wav", "opus", "aiff", "flac", "mp3"]
    for i, form in enumerate(forms[1:]):
        assert not gpusig("filter", "gain=-3", f"{i}.{forms[i]}", "-o", f"{i + 1}.{form}").stderr
        cover = cover_of(tmp_path / f"{i + 1}.{form}")
        assert (cover.mime, cover.data) == ("image/png", art)


@pytest.mark.parametrize("version", [3, 4])
def test_an_mp3_keeps_frames_that_are_not_text(gpusig, tmp_path, version):
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav"), "-id3v2_version", 0, tmp_path / "in.mp3")
    tags = mutagen.id3.ID3()
    tags.add(mutagen.id3.POPM(email="me", rating=200))
    tags.add(mutagen.id3.COMM(encoding=1, lang="swe", desc="väder", text="regn"))
    tags.add(mutagen.id3.TXXX(encoding=0, desc="replaygain_track_gain", text="-3 dB"))
    tags.save(tmp_path / "in.mp3", v2_version=version)
    gpusig("filter", "copy", "in.mp3", "-o", "same.mp3")
    gpusig("filter", "gain=-6", "in.mp3", "-o", "quiet.mp3")
    assert mutagen.id3.ID3(tmp_path / "same.mp3").pprint() == tags.pprint()
    tags.delall("TXXX")
    assert mutagen.id3.ID3(tmp_path / "quiet.mp3").pprint() == tags.pprint()


def test_an_older_id3s_date_and_genre_are_spelt_out(gpusig, tmp_path):
    tags = ("-id3v2_version", 3, "-metadata", "date=2024-05-28", "-metadata", "genre=(17)")
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav"), *tags, tmp_path / "in.mp3")
    gpusig("filter", "gain=-6", "in.mp3", "-o", "out.flac")
    gpusig("filter", "gain=-6", "in.mp3", "-o", "out.mp3")
    for name in ("in.mp3", "out.flac", "out.mp3"):
        assert probe(tmp_path / name)["tags"].items() >= {"date": "2024-05-28", "genre": "Rock"}.items()


def test_comments_keep_their_spelling_and_repeats(gpusig, tmp_path):
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav"), tmp_path / "in.flac")
    file = mutagen.File(tmp_path / "in.flac")
    file.tags[:] = [("ARTIST", "one"), ("ARTIST", "two"), ("DESCRIPTION", "text"), ("LOOPSTART", "4800")]
    file.save()
    gpusig("filter", "resample=8k", "in.flac", "-o", "out.ogg")
    gpusig("filter", "copy", "in.flac", "-o", "out.wav")
    assert list(mutagen.File(tmp_path / "out.ogg").tags) == [*list(file.tags)[:3], ("loopstart", "800")]
    assert mutagen.File(tmp_path / "out.wav")["TPE1"].text == ["one", "two"]
    assert np.array_equal(decode(tmp_path / "out.wav", 2), scaled(noise(24000)))


@pytest.mark.parametrize("form", ["m4a", "mka"])
def test_chapters_become_cues(gpusig, tmp_path, form):
    (tmp_path / "chapters").write_text(";FFMETADATA1\n" + "".join(
        f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={a}\nEND={b}\ntitle={a}\n" for a, b in ((0, 100), (100, 500))))  # fmt: skip
    tool(
        "ffmpeg",
        "-i",
        write_wav(tmp_path / "plain.wav"),
        "-i",
        tmp_path / "chapters",
        "-c:a",
        "alac",
        tmp_path / f"in.{form}",
    )
    gpusig("filter", "copy", f"in.{form}", "-o", "out.wav")
    assert marks_of(tmp_path / "out.wav") == [(0, 4800, "0"), (4800, 19200, "100")]


def test_more_markers_than_chapters_have_numbers(gpusig, tmp_path):
    marks = [(20 * i + 1, 0, f"m{i}") for i in range(1100)]
    gpusig("filter", "copy", write_wav(tmp_path / "in.wav", cues(marks)), "-o", "out.flac")
    gpusig("filter", "copy", "out.flac", "-o", "out.wav")
    assert marks_of(tmp_path / "out.wav") == marks


@pytest.mark.parametrize(
    ("metadata", "start"),
    [
        (bext(48000), START),
        (bext(44100), START - 0.25),  # a time reference that is not the time of day
        (bext(48000) + chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: 2024-05-28T10:00:00.25-03:30\n"), START + 12600),
        (
            chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"Recorded at 10:00:00.250 28/05/2024 (UTC+1) by AudioMoth\0")),
            START - 3600,
        ),
        (chunk(b"LIST", b"INFO" + chunk(b"ICRD", b"2024-05-28\0")), None),
        (chunk(b"LIST", b"INFO" + chunk(b"ICRD", b"2024-05-28T10:00\0")), START - 0.25),
        (chunk(b"LIST", b"INFO" + chunk(b"ICRD", b"2024-05-28T10:00-05:00\0")), START - 0.25 + 18000),
    ],
    ids=["bext", "time code", "GUANO", "AudioMoth", "only a day", "to the minute", "to the minute, with a zone"],
)
def test_the_start(gpusig, tmp_path, metadata, start):
    assert info(gpusig, write_wav(tmp_path / "in.wav", after=metadata))["start_time"] == start


def test_an_instruments_start_names_and_annotations_reach_sound_files(gpusig, tmp_path):
    header = pyedflib.highlevel.make_header(startdate=np.datetime64("2024-05-28T10:00:00").item())
    header["annotations"] = [[0.5, 1.0, "blink"]]
    signals = pyedflib.highlevel.make_signal_headers(
        ["Fp1", "a<b"], sample_frequency=200, physical_min=-1, physical_max=1
    )
    pyedflib.highlevel.write_edf(str(tmp_path / "in.edf"), scaled(noise(400)).T.copy(), signals, header)
    gpusig("filter", "resample=100", "in.edf", "-o", "out.wav")
    gpusig("filter", "resample=100", "in.edf", "-o", "out.flac")
    tags = probe(tmp_path / "out.wav")["tags"]
    assert (tags["date"], tags["creation_time"], tags["time_reference"]) == ("2024-05-28", "10:00:00", "3600000")
    assert probe(tmp_path / "out.flac")["tags"]["creation_time"] == "2024-05-28T10:00:00.000000Z"
    assert marks_of(tmp_path / "out.wav") == [(50, 100, "blink")]
    assert b"<NAME>a&lt;b</NAME>" in wav_chunks(tmp_path / "out.wav")[b"iXML"]


def test_tracks_are_chosen_by_name(gpusig, tmp_path, take):
    gpusig("filter", "copy", take, "--columns", "L & R", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), scaled(noise(24000))[:, :1])


def test_the_track_list_is_not_kept_for_other_channels(gpusig, tmp_path, take):
    gpusig("filter", "channelize=2,am_demod", take, "--columns", "1,2", "-o", "out.wav")
    xml = wav_chunks(tmp_path / "out.wav")[b"iXML"]
    assert b"<TRACK_COUNT>4<" in xml and b"Boom" not in xml and b"<SCENE>48000</SCENE>" in xml


@pytest.mark.parametrize("given", ["wav", "flac", "mp3", "m4a"])
def test_a_plain_file_gains_nothing(gpusig, tmp_path, given):
    tool("ffmpeg", "-i", write_wav(tmp_path / "plain.wav", frames=4800), tmp_path / f"in.{given}")
    for form in ("wav", "aiff", "flac", "mp3"):
        gpusig(
            "filter",
            "gain=-6",
            f"in.{given}",
            "-o",
            f"out.{form}",
            *(("--sample-type", "s16") if form in ("wav", "aiff") else ()),
        )
    assert list(wav_chunks(tmp_path / "out.wav")) == [b"JUNK", b"fmt ", b"data"]
    assert [name for name, _ in chunks((tmp_path / "out.aiff").read_bytes(), size=">I")] == [b"COMM", b"SSND"]
    assert not mutagen.File(tmp_path / "out.flac").tags and not mutagen.File(tmp_path / "out.mp3").tags


@pytest.mark.parametrize("form", ["mp3", "ogg", "opus"])
@pytest.mark.parametrize("kilobits", [64, 320])
def test_a_lossy_output_takes_the_bit_rate(gpusig, tmp_path, form, kilobits):
    tool(
        "ffmpeg", "-i", write_wav(tmp_path / "plain.wav", frames=96000), "-b:a", f"{kilobits}k", tmp_path / f"in.{form}"
    )
    gpusig("filter", "gain=-1", f"in.{form}", "-o", f"out.{form}")
    given, made = (
        probe(tmp_path / f"{name}.{form}")["format" if form == "opus" else "sound"] for name in ("in", "out")
    )
    assert int(made["bit_rate"]) == pytest.approx(
        int(given["bit_rate"]), rel={"mp3": 0, "ogg": 0.03, "opus": 0.25}[form]
    )


@pytest.mark.parametrize("id3", [None, 1, 2])
def test_the_ape_tag_of_an_mp3_is_kept(gpusig, tmp_path, id3):
    path, title, cover = tmp_path / "in.mp3", "A title of more than thirty bytes: Frühling", b"\x89PNG cover"
    tags = ["-metadata", "title=ID3"] if id3 == 2 else ["-id3v2_version", "0"]
    tool("ffmpeg", "-i", write_wav(tmp_path / "in.wav"), *tags, path)
    ape = mutagen.apev2.APEv2()
    ape.update({"Title": title, "Artist": ["A", "B"], "Year": "1999", "Cover Art (Front)": b"a.png\0" + cover})
    ape.save(path)
    if id3 == 1:
        path.write_bytes(path.read_bytes() + struct.pack("3s30s30x30s34xB", b"TAG", title.encode(), b"Field", 255))
    gpusig("filter", "gain=-9", "in.mp3", "-o", "out.flac")
    out = mutagen.flac.FLAC(tmp_path / "out.flac")
    assert (out["title"], out["artist"], out["date"]) == (["ID3" if id3 == 2 else title], ["A", "B"], ["1999"])
    assert out.get("album") == (["Field"] if id3 == 1 else None)
    assert [(p.type, p.mime, p.data) for p in out.pictures] == [(3, "image/png", cover)]


@pytest.mark.parametrize("form", ["mp3", "ogg", "opus"])
def test_a_lossy_format_takes_no_sample_type(gpusig, tmp_path, form):
    write_wav(tmp_path / "in.wav")
    for words in (("filter", "copy", "in.wav"), ("generate", "tone", "-d", 0.1)):
        assert "leave out --sample-type" in gpusig(*words, "--sample-type", "f32", "-o", f"out.{form}", code=2).stderr
        assert not (tmp_path / f"out.{form}").exists()
    gpusig("generate", "tone", "-d", 0.1, "-o", f"out.{form}")
