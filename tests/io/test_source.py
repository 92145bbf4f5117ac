"""Sources, against samples that the tests, SciPy and ffmpeg wrote."""

import os
import struct
import threading

import numpy as np
import pytest
from scipy.io import wavfile

from binding import UNKNOWN, Error, call
from media import Source, chunk, needs_module, noise, read, scaled, tool, wav_bytes

X = noise(70_002)  # even, since ffmpeg counts the padding of a W64 file among its samples
both_ways = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])


@pytest.fixture
def save(tmp_path):
    def save(content, name="in.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    """Has ffmpeg encode X, or a longer signal, into a file of the name given."""
    folder = tmp_path_factory.mktemp("encoded")

    def encode(name, *options, x=X):
        if not (folder / name).exists():
            wavfile.write(folder / "source.wav", 48000, x)
            tool("ffmpeg", "-i", folder / "source.wav", *options, folder / name)
        return folder / name

    return encode


@both_ways
@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_wav_keeps_its_type(tmp_path, dtype, piped):
    x = X.astype(dtype) * 3
    wavfile.write(tmp_path / "in.wav", 8000, x)
    y, warnings = read(tmp_path / "in.wav", piped)
    assert y.dtype == dtype and np.array_equal(y, x) and not warnings


@pytest.mark.parametrize(("width", "dtype"), [(1, "int16"), (3, "int32"), (5, "float64"), (8, "float64")])
def test_wav_widths(save, width, dtype):
    raw = np.random.default_rng(1).integers(0, 256, (3 * 50_000, width), dtype=np.uint8)
    values = [
        raw[i, 0] - 128.0 if width == 1 else int.from_bytes(raw[i], "little", signed=True) for i in range(len(raw))
    ]
    y, _ = read(save(wav_bytes(raw, channels=3, bits=8 * width)))
    assert y.dtype == dtype
    assert np.array_equal(scaled(y).ravel(), np.array(values, float) / 2.0 ** (8 * width - 1))


@pytest.mark.parametrize("tag", [6, 7], ids=["A-law", "mu-law"])
def test_every_g711_code(save, tag):
    path = save(wav_bytes(range(256), channels=1, bits=8, tag=tag))
    assert read(path)[0].tobytes() == tool("ffmpeg", "-i", path, "-f", "s16le", "-")


@both_ways
@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0x7FFF0000], ids=hex)
def test_placeholder_size_reads_to_the_end(save, size, piped):
    y, warnings = read(save(wav_bytes(X, size=size)), piped)
    assert np.array_equal(y, X) and not warnings


@both_ways
@pytest.mark.parametrize("frames", [0, 1, 3, 5000])
def test_other_chunks_are_not_samples(save, frames, piped):
    x = np.arange(frames, dtype=np.uint8)
    content = wav_bytes(
        x, 1, bits=8, before=chunk(b"odd ", b"abc"), after=bytes(frames % 2) + chunk(b"LIST", bytes(9999))
    )
    y, warnings = read(save(content), piped)
    assert np.array_equal(y[:, 0], (x - 128.0) * 256) and not warnings


@both_ways
@pytest.mark.parametrize("there", [0, 1000])
def test_truncated_wav_gives_both_lengths(save, there, piped):
    y, warnings = read(save(wav_bytes(X)[: 44 + 4 * there + 3]), piped)
    assert np.array_equal(y, X[:there])
    assert f"declares {len(X)} frames, but there are {there}" in warnings


def test_stale_size_in_a_pipe_is_reported(save):
    y, warnings = read(save(wav_bytes(X, size=400)), piped=True)
    assert np.array_equal(y, X[:100]) and f"{X.nbytes - 400} bytes follow" in warnings


@pytest.mark.parametrize("form", ["placeholder", "wrapped", "rf64"])
def test_past_4_gib(save, form):
    size = 2**32 + 4000
    head = wav_bytes(b"", size=4000 if form == "wrapped" else 0xFFFFFFFF)
    if form == "rf64":
        head = b"RF64" + head[4:12] + chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 4, 0)) + head[12:]
    path = save(head)
    with path.open("r+b") as file:  # sparse
        file.seek(len(head) + size - 40)
        file.write(X[:10].tobytes())
    with Source(path) as source:
        assert source.format.length == size // 4
        source.seek(size // 4 - 10)
        assert np.array_equal(source.rest(), X[:10]) and not source.warnings


LOSSLESS = [
    ("a.flac", ()),
    ("s24.flac", ("-sample_fmt", "s32")),
    ("a.aiff", ()),
    ("a.au", ()),
    ("a.caf", ()),
    ("a.w64", ()),
    ("a.ircam", ()),
    ("rf64.wav", ("-rf64", "always")),
    ("s64.wav", ("-c:a", "pcm_s64le")),
    ("alac.m4a", ("-c:a", "alac")),
    ("a.wv", ()),
    ("flac.oga", ("-c:a", "flac")),
    ("s64.nut", ("-c:a", "pcm_s64le")),
]


@needs_module
@both_ways
@pytest.mark.parametrize(("name", "options"), LOSSLESS, ids=[name for name, _ in LOSSLESS])
def test_lossless(encoded, name, options, piped):
    y, warnings = read(encoded(name, *options), piped)
    assert np.array_equal(scaled(y), scaled(X)) and not warnings


@needs_module
@both_ways
@pytest.mark.parametrize("name", ["a.m4a", "a.aac", "a.mp3", "a.ogg", "a.ac3"])
def test_lossy_agrees_with_ffmpeg(encoded, name, piped):
    expected = np.frombuffer(tool("ffmpeg", "-i", encoded(name), "-f", "f32le", "-"), np.float32).reshape(-1, 2)
    y, warnings = read(encoded(name), piped)
    assert len(X) - 1152 <= len(y) <= len(X) + 2 * 1536 and not warnings  # a packet or two of padding
    np.testing.assert_allclose(y[: len(X) - 1152], expected[: len(X) - 1152], atol=1e-6)


@needs_module
def test_sound_of_a_video_and_a_video_without(encoded):
    picture = ("-f", "lavfi", "-i", "testsrc=s=32x32:d=1", "-c:v", "mpeg4")
    assert np.array_equal(read(encoded("sound.mp4", *picture, "-c:a", "alac"))[0], X)
    with pytest.raises(Error, match=r"mute\.mp4: there is no audio stream"):
        read(encoded("mute.mp4", *picture, "-an"))


@needs_module
@pytest.mark.parametrize("form", ["wav", "flac", "au", "aiff"])
@pytest.mark.parametrize("writer", ["ffmpeg", "sox"])
def test_streams_of_unknown_length(save, writer, form):
    if writer == "sox":
        content = tool("sox", "-r", 8000, "-c", 2, "-t", "s16", "-", "-t", form, "-", input=X.tobytes())
    else:
        content = tool("ffmpeg", "-f", "s16le", "-ac", 2, "-i", "-", "-f", form, "-", input=X.tobytes())
    y, warnings = read(save(content), piped=True)
    assert np.array_equal(y, X) and not warnings
    assert np.array_equal(read(save(content))[0], X)


@needs_module
@both_ways
@pytest.mark.parametrize("name", ["a.flac", "a.aiff", "a.au"])
def test_truncation_is_reported(encoded, save, name, piped):
    content = encoded(name).read_bytes()
    y, warnings = read(save(content[: len(content) // 2], name), piped)
    assert 0.4 < len(y) / len(X) < 0.5 and np.array_equal(y, X[: len(y)])
    assert "truncated: the header declares" in warnings


def test_flac_damaged_in_the_middle(encoded, save):
    content = bytearray(encoded("a.flac").read_bytes())
    content[100_000:100_500] = bytes(500)
    with pytest.raises(Error, match=r"bad\.flac: damaged"):
        read(save(content, "bad.flac"))


def test_flac_with_a_tag_after_it(encoded, save):
    y, warnings = read(save(encoded("a.flac").read_bytes() + b"TAG" + bytes(125), "tagged.flac"))
    assert np.array_equal(y, X) and not warnings


@needs_module
@pytest.mark.parametrize("form", ["aac", "ogg"])
def test_change_of_format_fails(encoded, save, form):
    joined = encoded(f"a.{form}").read_bytes() + encoded(f"mono.{form}", "-ac", 1, "-ar", 44100).read_bytes()
    may_stop = form == "ogg" and b"version 5." not in tool("ffmpeg", "-version")  # 9 never tells the new format
    to = "1 at 44100|another" if may_stop else "1 at 44100"
    with pytest.raises(Error, match=rf"format changes at 1\.\d+ s, from 2 .* 48000 Hz to ({to})"):
        read(save(joined))


@needs_module
def test_names_are_only_file_names(encoded, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = encoded("alac.m4a", "-c:a", "alac").read_bytes()
    for name in ("take:1.wav", "p%d.jpg", "concat:a|b"):
        save(content, name)
        assert np.array_equal(read(name)[0], X)

    save(wav_bytes(X), "other.wav")
    for playlist in (
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.wav\n",
    ):
        with pytest.raises(Error, match="not a known format"):
            read(save(playlist.encode()))


BAD = {
    "empty": (b"", "data", "is empty"),
    "text": (b"hello, world\n" * 99, "data", "not a known format"),
    "noise": (np.random.default_rng(0).bytes(300_000), "data", "not a known format"),
    "half a header": (wav_bytes(X)[:30], "data", "ends before any sample"),
    "huge chunk": (wav_bytes(X, before=b"LIST\xf0\xff\xff\xff"), "data", "ends before any sample"),
    "no channels": (wav_bytes(X, channels=0), "data", "0 channels"),
    "no rate": (wav_bytes(X, rate=0), "data", "sample rate of 0"),
    "no bits": (wav_bytes(X, bits=0), "unsupported", "0-bit"),
    "half floats": (wav_bytes(X, tag=3), "unsupported", "16-bit float"),
    "many channels": (wav_bytes(X, channels=65535), "unsupported", "65535 channels; the range is 1 to 1024"),
}


@both_ways
@pytest.mark.parametrize("case", BAD)
def test_bad_input(save, case, piped):
    content, status, cause = BAD[case]
    with pytest.raises(Error, match=f"{'/dev/fd/' if piped else 'in.wav'}.*{cause}") as failure:
        read(save(content), piped)
    assert failure.value.status == status


@pytest.mark.parametrize(("name", "cause"), [(".", "directory"), ("missing.wav", "No such file")])
def test_not_a_file(tmp_path, name, cause):
    with pytest.raises(Error, match=cause) as failure:
        read(tmp_path / name)
    assert failure.value.status == "io"


def test_channel_and_rate(save):
    x = noise(300, 1024)
    path = save(wav_bytes(x, 1024, rate=0))
    with Source(path, channel=1023, rate=0.8) as source:
        assert np.array_equal(source.read(100), x[:100, 1023:])
        assert np.array_equal(source.rest(), x[100:, 1023:]) and source.time == 100 / 0.8
    for params in ({"channel": 1024, "rate": 1}, {"channel": -2}, {"rate": 0}, {"rate": np.nan}):
        with pytest.raises(Error) as failure:
            read(path, **params)
        assert failure.value.status == "invalid"


@needs_module
@pytest.mark.parametrize("form", ["wav", "flac", "aiff", "ogg", "opus", "mp3", "m4a", "wv"])
def test_seeking_gives_what_reading_does(encoded, form):
    # Ogg seeks only over a long way. AAC's substituted noise is random, and so differs after a seek.
    x = noise(1_200_000 if form in ("ogg", "opus") else 200_000, 1)
    path = encoded(f"long.{form}", *(("-aac_pns", 0) if form == "m4a" else ()), x=x)
    whole, _ = read(path)
    end = len(whole)
    with Source(path) as source:
        for frame in (end - 30_001, 17, end - 5, 0, 100_003, 100_600, 2**62, end - 40_000, end):
            source.seek(frame)
            np.testing.assert_allclose(source.read(500), whole[frame : frame + 500], atol=1e-6, rtol=0)
            assert source.time == min(frame, end) / 48000
        assert not source.warnings


def test_pipe_seeks_only_forward(save):
    with Source(save(wav_bytes(X)), piped=True) as source:
        source.seek(60_000)
        assert np.array_equal(source.read(10), X[60_000:60_010])
        with pytest.raises(Error, match="cannot go back"):
            source.seek(0)
        source.seek(10**9)
        assert len(source.read(10)) == 0 and source.format.length == len(X)


@pytest.mark.parametrize(("size", "length"), [(1000, UNKNOWN), (100_000, UNKNOWN), (2**60, len(X))])
def test_look_ahead_loses_nothing(save, size, length):
    with Source(save(wav_bytes(X, size=0)), piped=True, channel=1) as source:
        first = source.read(7)
        source.look_ahead(size)
        assert source.format.length == length
        second = source.read(93)
        source.look_ahead(size)
        source.seek(200)
        assert np.array_equal(np.concatenate([first, second, source.rest(333)]), np.r_[X[:100, 1:], X[200:, 1:]])


def test_interrupt_ends_a_waiting_read():
    reading, writing = os.pipe()
    os.write(writing, wav_bytes(X[:100], size=0xFFFFFFFF))
    with Source(f"/dev/fd/{reading}") as source:
        timer = threading.Timer(0.05, call, ("source_interrupt", source))
        timer.start()
        for frames in (101, 0):
            with pytest.raises(Error) as failure:
                source.read(frames)
            assert failure.value.status == "cancelled"
        timer.join()
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("form", ["ogg", pytest.param("opus", marks=needs_module)])
def test_lost_ogg_pages_are_reported(encoded, save, form):
    content = bytearray(encoded(f"long.{form}", x=noise(600_000, 1)).read_bytes())
    middle = len(content) // 2
    content[middle : middle + 100] = bytes(100)
    _, warnings = read(save(content, f"bad.{form}"))
    assert "missing" in warnings
