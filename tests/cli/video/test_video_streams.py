"""gpusig video: encoders, sound, subtitles and tags."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from filter_support import butter, level
from media import needs_module, tool
from video_support import TONE, X264, make, pattern, probe, raw, streams, times

pytestmark = needs_module

COLOUR = ("color_range", "color_space", "color_transfer", "color_primaries")


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """With sound, subtitles, a chapter and tags."""
    folder = tmp_path_factory.mktemp("film")
    (folder / "in.srt").write_text("1\n00:00:00,200 --> 00:00:00,900\nHello\n")
    (folder / "tags").write_text(";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=9\ntitle=One\n")
    inputs = (*pattern(), *TONE, "-i", folder / "in.srt", "-i", folder / "tags", "-map_metadata", 3)
    tags = ("-metadata:s:a", "language=fin", "-vf", "setsar=4/3,setparams=range=pc:colorspace=bt709:color_trc=bt709")
    return make(folder / "in.mkv", *inputs, *tags, *X264, "-c:a", "flac")


def sound(path):
    return np.frombuffer(tool("ffmpeg", "-i", path, "-map", "0:a:0", "-f", "f64le", "-"))


def packets(path, which):
    listed = probe(path, "-select_streams", which, "-show_packets", "-show_data_hash", "crc32")["packets"]
    return [(packet["pts_time"], packet["data_hash"]) for packet in listed]


@pytest.mark.parametrize(
    ("output", "flags", "codec"),
    [
        ("out.mov", (), "h264"),
        ("out.ts", (), "h264"),
        ("out.webm", (), "vp9"),
        ("out.mp4", ("--codec", "hevc"), "hevc"),
        ("out.mp4", ("--codec", "mpeg4"), "mpeg4"),
        ("out.mkv", ("--codec", "mjpeg"), "mjpeg"),
        ("out", ("--type", "mkv", "--codec", "libx264"), "h264"),
    ],
)
def test_containers_and_codecs(gpusig, tmp_path, output, flags, codec):
    source = make(tmp_path / "in.y4m", *pattern(frames=10))
    result = gpusig("video", "copy", source, "-o", output, *flags)
    assert (result.stdout, result.stderr) == (f"{output}\n".encode(), "")
    assert streams(tmp_path / output)[0]["codec_name"] == codec
    assert_allclose(np.diff(times(tmp_path / output)), [0.04] * 9, atol=1e-6)
    assert np.abs(raw(tmp_path / output, "rgb24").astype(int) - raw(source, "rgb24")).mean() < 8


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts"])
def test_containers_through_pipes(gpusig, film, kind):
    first = gpusig("video", "copy", film, "-o", "-", "--type", kind, "--quality", 0).stdout
    second = gpusig("video", "copy", "-", "-o", "-", input=first).stdout
    assert second.endswith(raw(film, "yuvj420p")[-96 * 96 :].tobytes()) and second.count(b"FRAME\n") == 30


def test_quality(gpusig, film):
    sizes = [len(gpusig("video", "copy", film, "-o", "-", "--type", "ts", "--quality", q).stdout) for q in (5, 40)]
    assert sizes[0] > sizes[1]


def test_an_odd_size_gets_an_encoder_that_takes_it(gpusig, tmp_path):
    source = make(tmp_path / "in.y4m", *pattern("33x17", 3))
    assert "odd size 33x17" in gpusig("video", "copy", source, "-o", "out.mp4").stderr
    assert [(s["width"], s["height"]) for s in streams(tmp_path / "out.mp4")] == [(33, 17)]
    assert "odd size 33x17" in gpusig("video", "copy", source, "-o", "x.mp4", "--codec", "h264", code=1).stderr


def test_pixels_are_converted_for_the_encoder(gpusig, tmp_path):
    source = make(tmp_path / "in.nut", *pattern(frames=3, pixels="rgb24"), "-c:v", "rawvideo")
    assert not gpusig("video", "copy", source, "-o", "out.mp4", "--quality", 0).stderr
    stream = streams(tmp_path / "out.mp4")[0]
    assert (stream["pix_fmt"], stream["color_range"], stream["color_space"]) == ("yuv444p", "tv", "smpte170m")
    assert np.abs(raw(tmp_path / "out.mp4", "rgb24").astype(int) - raw(source, "rgb24")).max() <= 3
    assert "written as yuv420p" in gpusig("video", "copy", source, "-o", "x.mp4", "--codec", "mpeg4").stderr


def test_all_else_is_copied(gpusig, tmp_path, film):
    assert not gpusig("video", "blur=1", film, "-o", "out.mkv").stderr
    output = tmp_path / "out.mkv"
    assert packets(output, "a") == packets(film, "a") and packets(output, "s") == packets(film, "s")
    before, after = (probe(path, "-show_streams", "-show_format", "-show_chapters") for path in (film, output))
    assert after["format"]["tags"]["title"] == "Film" and after["streams"][1]["tags"]["language"] == "fin"
    assert [(c["end_time"], c["tags"]) for c in after["chapters"]] == [("0.900000", {"title": "One"})]
    for key in (*COLOUR, "sample_aspect_ratio"):
        assert after["streams"][0].get(key) == before["streams"][0].get(key), key


def test_a_phone_clip_is_upright_and_keeps_its_colours(gpusig, tmp_path, data):
    source = tmp_path / "in.mp4"
    tool("ffmpeg", "-i", data / "video/phone-hevc10-rotated.mp4", "-t", 0.2, "-c", "copy", source)
    assert not gpusig("video", "scale=320x", source, "-o", "out.mov").stderr
    before, after = streams(source)[0], streams(tmp_path / "out.mov")[0]
    assert (after["codec_name"], after["pix_fmt"], after["width"], after["height"]) == ("hevc", "yuv420p10le", 320, 568)
    assert [after[key] for key in COLOUR] == [before[key] for key in COLOUR]
    assert not any("rotation" in side for side in after.get("side_data_list", ()))
    assert packets(tmp_path / "out.mov", "a") == packets(source, "a")


def test_a_phone_clip_keeps_its_own_tags(gpusig, tmp_path, data):
    source = data / "video/phone-h264-vfr.mp4"
    gpusig("video", "scale=128x72", source, "-o", "out.mp4")
    assert probe(tmp_path / "out.mp4", "-show_format")["format"]["tags"]["com.android.version"] == "10"
    assert "evenly spaced" in gpusig("video", "scale=128x72", source, "-o", "-").stderr


def test_tags_follow_the_chain(gpusig, tmp_path, film):
    gpusig("video", "scale=48x64,format=yuv420p:range=limited:matrix=bt601", film, "-o", "out.mkv")
    stream = streams(tmp_path / "out.mkv")[0]
    assert (stream["color_range"], stream["color_space"], stream["color_transfer"]) == ("tv", "smpte170m", "bt709")
    assert stream["display_aspect_ratio"] == streams(film)[0]["display_aspect_ratio"]


@pytest.mark.parametrize(("output", "kept"), [("out.y4m", 1), ("out.ts", 2)])
def test_streams_that_are_left_out_are_named(gpusig, tmp_path, film, output, kept):
    said = gpusig("video", "copy", film, "-o", output).stderr
    assert "2 (ass subtitle)" in said and ("1 (flac audio)" in said) == (kept == 1)
    assert sum(stream["codec_type"] != "data" for stream in streams(tmp_path / output)) == kept


@pytest.mark.parametrize(
    ("name", "codec", "output", "becomes"),
    [
        ("in.mp4", "aac", "out.webm", "opus"),
        ("in.mov", "pcm_s24le", "out.mp4", "aac pcm_s24le"),
        ("in.mkv", "flac", "out.ts", "aac"),
        ("in.mkv", "ac3", "out.mkv", "ac3"),
    ],
)
def test_every_soundtrack_survives(gpusig, tmp_path, name, codec, output, becomes):
    second = ("-f", "lavfi", "-i", "sine=1000:r=48000:d=1.2", "-map", 0, "-map", 1, "-map", 2)
    source = make(tmp_path / name, *pattern(), *TONE, *second, *X264, "-c:a", codec, "-metadata:s:2", "language=fin")
    assert "left out" not in gpusig("video", "blur=1", source, "-o", output).stderr
    video, *tracks = streams(tmp_path / output)
    assert len(tracks) == 2 and tracks[1]["tags"]["language"] == "fin"
    for index, (track, hz) in enumerate(zip(tracks, (440, 1000))):
        assert track["codec_name"] in becomes.split()
        assert float(track["start_time"]) == pytest.approx(float(video["start_time"]), abs=0.03)
        got = np.frombuffer(
            tool("ffmpeg", "-i", tmp_path / output, "-map", f"a:{index}", "-ar", 8000, "-f", "f64le", "-")
        )
        assert len(got) / 8000 == pytest.approx(1.2, abs=0.06)
        assert np.abs(np.fft.rfft(got[800:8800])).argmax() == hz
        assert got[800:8800].std() == pytest.approx(0.125 / 2**0.5, rel=0.05)


@pytest.mark.parametrize(("output", "codec"), [("out.ts", "aac"), ("out.webm", "opus")])
def test_converted_surround_sound_keeps_its_speakers(gpusig, tmp_path, output, codec):
    pitches = (200, 300, 400, 60, 500, 600)
    tones = "aevalsrc=" + "|".join(f"0.25*sin(2*PI*{hz}*t)" for hz in pitches) + ":c=5.1(side):s=48000:d=1.2"
    source = make(tmp_path / "in.mov", *pattern(), "-f", "lavfi", "-i", tones, *X264, "-c:a", "pcm_s16le")
    gpusig("video", "copy", source, "-o", output)
    track, got = streams(tmp_path / output)[1], sound(tmp_path / output).reshape(-1, 6)[4800:52800]
    assert (track["codec_name"], track["channel_layout"]) == (codec, "5.1")
    assert tuple(np.abs(np.fft.rfft(got, axis=0)).argmax(0)) == pitches
    assert_allclose(got.std(0), 0.25 / 2**0.5, rtol=0.1)


def test_subtitles_are_converted_for_each_container(gpusig, tmp_path):
    text = "1\n00:00:00,200 --> 00:00:00,500\nHyvää <i>yötä</i>\n\n2\n00:00:00,700 --> 00:00:01,100\nTwo\n\n"
    (tmp_path / "in.srt").write_text(text, encoding="utf-8")
    source = make(tmp_path / "in.mkv", *pattern(), "-i", tmp_path / "in.srt", *X264, "-c:s", "srt")
    for output, codec in (("a.mp4", "mov_text"), ("b.mkv", "ass"), ("c.webm", "webvtt"), ("d.mov", "mov_text")):
        assert not gpusig("video", "copy", source, "-o", output).stderr
        source = tmp_path / output
        assert streams(source)[1]["codec_name"] == codec
        assert tool("ffmpeg", "-i", source, "-f", "srt", "-").decode().replace("\r", "") == text


@pytest.mark.parametrize(
    ("codec", "pixels"), [("ffv1", "yuv420p10le"), ("ffv1", "bgr0"), ("png", "rgb24"), ("png", "rgba")]
)
def test_lossless_stays_lossless(gpusig, tmp_path, codec, pixels):
    source = make(tmp_path / "in.mkv", *pattern(frames=3, pixels=pixels), "-c:v", codec)
    for output in ("out.mkv", "out.mov"):
        assert not gpusig("video", "copy", source, "-o", output).stderr
        assert streams(tmp_path / output)[0]["pix_fmt"] == {"rgb24": "bgr0", "rgba": "bgra"}.get(pixels, pixels)
        assert np.array_equal(raw(tmp_path / output, pixels), raw(source, pixels))


def test_lossless_is_given_up_for_a_quality_or_a_container(gpusig, tmp_path):
    source = make(tmp_path / "in.mkv", *pattern(frames=3), "-c:v", "ffv1")
    assert not gpusig("video", "copy", source, "-o", "out.mkv", "--quality", 20).stderr
    assert "the input is lossless" in gpusig("video", "copy", source, "-o", "out.mp4").stderr
    assert [streams(tmp_path / name)[0]["codec_name"] for name in ("out.mkv", "out.mp4")] == ["h264"] * 2


@pytest.mark.parametrize(("codec", "qualities"), [("vp8", (4, 30, 60)), ("msmpeg4v2", (2, 8, 31))])
def test_quality_is_not_capped_by_a_bit_rate(gpusig, tmp_path, codec, qualities):
    source = make(tmp_path / "in.y4m", *pattern("320x240", 8), "-vf", "noise=alls=30:allf=t")
    errors = []
    for quality in qualities:
        gpusig("video", "copy", source, "-o", "out.mkv", "--codec", codec, "--quality", quality, "--overwrite")
        errors.append((raw(tmp_path / "out.mkv", "yuv420p").astype(int) - raw(source, "yuv420p")).std())
    assert errors[0] < 2.5 and 2 * errors[0] < errors[1] < errors[2] / 1.5


def test_the_sound_is_filtered(gpusig, tmp_path, film):
    assert not gpusig("video", "copy", film, "-o", "out.mkv", "--audio", "lowpass=500").stderr
    assert_allclose(sound(tmp_path / "out.mkv"), signal.sosfilt(butter("low", 500, 44100), sound(film)), atol=2**-15)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(("codec", "output"), [("pcm_s16le", "out.mov"), ("flac", "out.mkv"), ("mp2", "out.mkv")])
def test_filtered_sound_does_not_clip(gpusig, tmp_path, codec, output, piped):
    late_peak = ("-f", "lavfi", "-i", "aevalsrc=(0.05+0.75*gt(t\\,0.3))*sin(2000*t):d=0.4:s=48000")
    source = make(tmp_path / "in.mkv", *pattern("64x48", 10), *late_peak, "-c:a", codec)
    given = {"input": source.read_bytes()} if piped else {}
    for gain, clips in ((-1, piped), (12, True)):
        flags = ("-o", output, "--overwrite", "--audio", f"gain={gain}")
        said = gpusig("video", "copy", "-" if piped else source, *flags, **given).stderr
        assert ("clip" in said) == clips
        assert streams(tmp_path / output)[1]["codec_name"] == ("pcm_f32le" if clips else codec)
        expected = abs(sound(source)).max() * 10 ** (gain / 20)
        assert_allclose(abs(sound(tmp_path / output)).max(), expected, rtol=0.05 if codec == "mp2" else 1e-4)


@pytest.mark.parametrize(("output", "outcome"), [("out.mkv", "kept as NaN"), ("out.ts", "interpolated")])
def test_a_nan_in_the_sound_stays_one_gap(gpusig, tmp_path, output, outcome):
    x = (0.5 * np.sin(np.arange(48000) / 8)).astype("float32")
    present = (np.arange(len(x)) < 5000) | (np.arange(len(x)) >= 9000)
    np.where(present, x, np.float32("nan")).tofile(tmp_path / "in.f32")
    track = ("-f", "f32le", "-ar", 48000, "-i", tmp_path / "in.f32")
    source = make(tmp_path / "in.mkv", *pattern("64x48", 25), *track, "-c:a", "pcm_f32le")
    said = gpusig("video", "copy", source, "-o", output, "--audio", "highpass=100").stderr
    assert (
        f"1 gap of NaN or Inf, 4000 samples in all, the first in channel 1 at frame 5000 (0.104166667 s): {outcome}"
        in said
    )

    bridged = np.interp(np.arange(len(x)), np.flatnonzero(present), x[present])
    got, expected = sound(tmp_path / output), signal.sosfilt(butter("high", 100, 48000), bridged)
    if output == "out.mkv":
        assert_allclose(got, np.where(present, expected, np.nan), atol=1e-6)
    else:
        assert np.isfinite(got).all()
        assert level(got[20000:40000]) == pytest.approx(level(expected[20000:40000]), abs=0.3)


def test_a_time_code_is_kept_without_a_warning(gpusig, tmp_path):
    source = make(tmp_path / "in.mov", *pattern("64x48", 3), "-timecode", "01:02:03:04")
    assert not gpusig("video", "copy", source, "-o", "out.mov").stderr
    assert streams(tmp_path / "out.mov")[1]["tags"]["timecode"] == "01:02:03:04"


@pytest.mark.parametrize(
    ("output", "chain", "codec", "rate"),
    [("out.ts", "gain=-6,resample=32k", "aac", 32000), ("out.webm", "gain=-6", "opus", 48000)],
)
def test_the_sound_gets_an_encoder_that_fits(gpusig, tmp_path, film, output, chain, codec, rate):
    gpusig("video", "copy", film, "-o", output, "--audio", chain)
    stream, got = streams(tmp_path / output)[1], sound(tmp_path / output)
    assert (stream["codec_name"], int(stream["sample_rate"])) == (codec, rate)
    assert abs(len(got) - 1.2 * rate) <= 2048
    assert level(got[3000:-3000]) == pytest.approx(level(sound(film)) - 6, abs=0.3)


@pytest.mark.parametrize(("name", "output"), [("in.mp4", "out.mkv"), ("in.webm", "out.webm")])
def test_the_lead_in_of_sound_moves_no_picture(gpusig, tmp_path, name, output):
    source = make(tmp_path / name, *pattern(frames=5), *TONE)
    gpusig("video", "copy", source, "-o", output)
    assert times(tmp_path / output) == times(source)
    before, after = (np.array([float(time) for time, _ in packets(path, "a")]) for path in (source, tmp_path / output))
    assert_allclose(after[1:], before[1:], atol=1.1e-3)


def test_sound_that_starts_late_and_outlasts_the_pictures(gpusig, tmp_path):
    late = ("-itsoffset", 0.5, "-f", "lavfi", "-i", "sine=r=8000:d=60")
    source = make(tmp_path / "in.mkv", *pattern(frames=20), *late, *X264, "-c:a", "pcm_s16le")
    for flags in ((), ("--audio", "copy")):
        gpusig("video", "copy", source, "-o", "out.mkv", "--overwrite", *flags)
        assert np.array_equal(sound(tmp_path / "out.mkv"), sound(source))
        assert packets(tmp_path / "out.mkv", "a")[0][0] == "0.500000"


def test_info_describes_a_silent_video(gpusig, tmp_path):
    make(tmp_path / "in.mp4", *pattern(), *X264)
    info = json.loads(gpusig("info", "in.mp4", "--json").stdout)
    assert [info[key] for key in ("frames", "width", "height", "frame_rate", "pixels")] == [30, 96, 64, 25, "yuv420p"]
    assert b"96x64 yuv420p" in gpusig("info", "in.mp4").stdout


def test_an_encoder_that_does_not_open_is_named(gpusig, tmp_path):
    source = make(tmp_path / "in.y4m", *pattern("100x100", 2))
    said = gpusig("video", "copy", source, "-o", "out.mkv", "--codec", "h263", code=1).stderr
    assert "the encoder h263 does not open for 100x100" in said
    assert not (tmp_path / "out.mkv").exists()


@pytest.mark.parametrize("pause", [("-af", "aselect='not(between(t,2,14))'"), ("-vf", "select='not(between(t,2,14))'")])
def test_a_pause_in_one_stream_is_no_jump_of_the_clock(gpusig, tmp_path, pause):
    inputs = ("-f", "lavfi", "-i", "testsrc2=64x48:5:d=16", "-f", "lavfi", "-i", "sine=d=16:r=8000")
    source = make(tmp_path / "in.ts", *inputs, *pause, "-fps_mode", "passthrough", *X264, "-bf", 0, "-c:a", "aac")
    assert not gpusig("video", "copy", source, "-o", "out.mkv").stderr
    for stream in ("v:0", "a:0"):
        assert_allclose(times(tmp_path / "out.mkv", stream), times(source, stream), atol=1e-3)


def test_sound_that_was_cut_off_stays_so(gpusig, tmp_path):
    whole = make(tmp_path / "whole.mp4", *pattern(), *TONE, *X264)
    gpusig("video", "copy", make(tmp_path / "cut.mp4", "-ss", 0.6, "-i", whole, "-c", "copy"), "-o", "out.mkv")
    assert len(sound(tmp_path / "out.mkv")) / 44100 == pytest.approx(0.6, abs=0.08)


def test_what_cannot_be_kept_is_said(gpusig, tmp_path):
    source = make(tmp_path / "in.mkv", *pattern(frames=2), "-colorspace", "bt709", *X264)
    assert "cannot name its colour matrix" in gpusig("video", "copy", source, "-o", "-").stderr
    assert not gpusig("video", "format=yuv420p:matrix=bt601", source, "-o", "-").stderr
    clear = make(tmp_path / "in.webm", *pattern(frames=2, pixels="yuva420p"), "-c:v", "libvpx-vp9")
    assert "alpha channel" in gpusig("video", "copy", clear, "-o", "-").stderr
    fields = make(tmp_path / "in.y4m", *pattern("96x66", 2), "-vf", "setfield=tff")
    assert "not flagged as interlaced" in gpusig("video", "copy", fields, "-o", "out.mp4").stderr
    parts = (tool("ffmpeg", *pattern(frames=5), "-aspect", shape, *X264, "-f", "h264", "-") for shape in ("3:2", "3:1"))
    (tmp_path / "in.h264").write_bytes(b"".join(parts))
    assert "the pixel aspect changes to 2 " in gpusig("video", "copy", "in.h264", "-o", "out.mkv").stderr
