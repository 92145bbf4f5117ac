"""Sound that is split, cut short or has holes, and files that are not sound at all."""

import struct

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from binding import Error
from media import Source, chunk, needs_module, noise, read, scaled, tool, wav_bytes

X = noise(96000, 1)
both_ways = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])


def encode(path, *options, x=X):
    wavfile.write(path.with_name("source.wav"), 48000, x)
    tool("ffmpeg", "-i", path.with_name("source.wav"), *options, path)
    return path


def split_wav(path, declared=True):
    """As a KiwiSDR writes, with a time stamp before each piece."""
    first, *rest = np.split(X, [500, 500, 501, 40000])
    after = b"".join(chunk(b"kiwi", bytes(10)) + chunk(b"data", part.tobytes()) for part in rest)
    path.write_bytes(wav_bytes(first, 1, after=after) if declared else wav_bytes(first, 1) + after)
    return path


@both_ways
@pytest.mark.parametrize("declared", [True, False])
def test_all_data_chunks_are_read(tmp_path, piped, declared):
    y, warnings = read(split_wav(tmp_path / "in.wav", declared), piped)
    assert np.array_equal(y, X) and not warnings


def test_seeking_among_data_chunks(tmp_path):
    with Source(split_wav(tmp_path / "in.wav")) as source:
        assert source.format.length == len(X)
        for frame in (39990, 3, 500, 96000, 501, 95990, 40000):
            source.seek(frame)
            assert np.array_equal(source.read(600), X[frame : frame + 600])


def test_a_later_data_chunk_is_cut(tmp_path):
    path = split_wav(tmp_path / "in.wav")
    path.write_bytes(path.read_bytes()[:-2000])
    y, warnings = read(path)
    assert np.array_equal(y, X[:-1000]) and "declares 96000 frames, but there are 95000" in warnings


def test_sound_past_a_stale_size_is_read(tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(X, 1, size=20000))
    y, warnings = read(tmp_path / "in.wav")
    assert np.array_equal(y, X) and "declares 10000 frames" in warnings


@pytest.mark.parametrize("rest", [bytes(9000), np.random.default_rng(0).bytes(9000)], ids=["padding", "junk"])
def test_what_is_unlike_the_sound_is_not_read(tmp_path, rest):
    (tmp_path / "in.wav").write_bytes(wav_bytes(X, 1) + rest)
    y, warnings = read(tmp_path / "in.wav")
    assert np.array_equal(y, X) and "9000 bytes follow" in warnings


def test_a_second_wav_in_a_file_is_reported(tmp_path):
    (tmp_path / "in.wav").write_bytes(2 * wav_bytes(X, 1))
    assert "were not read" in read(tmp_path / "in.wav")[1]


@needs_module
def test_a_short_last_packet_of_caf_is_not_truncation(tmp_path):
    path = encode(tmp_path / "in.caf", "-c:a", "alac")
    y, warnings = read(path)
    assert np.array_equal(y, X) and not warnings


@needs_module
@both_ways
@pytest.mark.parametrize(
    "form", ["opus", "ogg", "spx", "sph", "voc", "caf", "w64", "avr", "wma", "mp3", "wv", "tta", "mka", "nut"]
)
def test_truncation_is_reported(tmp_path, form, piped):
    path = tmp_path / f"in.{form}"
    if form in ("sph", "voc", "avr"):
        tool("sox", "-r", 48000, "-c", 1, "-t", "s16", encode(tmp_path / "raw", "-f", "s16le"), path)
    else:
        encode(path, *(("-page_duration", 100_000) if form in ("opus", "ogg", "spx") else ()))
    whole, warnings = read(path, piped)
    assert not warnings
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    y, warnings = read(path, piped)
    assert 0.4 < len(y) / len(whole) < 0.8 and "truncated" in warnings


@needs_module
def test_the_blocks_of_a_voc_are_joined(tmp_path):
    y, warnings = read(encode(tmp_path / "in.voc", "-c:a", "pcm_s16le"))
    assert np.array_equal(y, X) and not warnings


def with_hole(path, codec, seconds):
    """The hole is after 40 packets of 1024 frames."""
    late = f"asetnsamples=1024:p=0,asetpts='PTS+gte(N,40960)*{seconds}/TB'"
    return encode(path, "-af", late, "-c:a", codec, *(("-frame_size", 1024) if codec == "flac" else ()))


@needs_module
@pytest.mark.parametrize(
    ("name", "codec", "seconds"),
    [("in.mka", "pcm_s16le", 2), ("in.mka", "flac", 2), ("in.mka", "pcm_f32le", 0.03), ("in.nut", "pcm_s24le", 0.5)],
)
def test_a_hole_is_a_gap(tmp_path, name, codec, seconds):
    y, warnings = read(with_hole(tmp_path / name, codec, seconds))
    expected = np.insert(scaled(X), 40960, np.full((int(seconds * 48000), 1), np.nan), 0)
    np.testing.assert_array_equal(y, expected)
    assert f"{seconds:.3f} s of sound are missing" in warnings


@needs_module
def test_a_pipe_of_integers_keeps_time_with_silence(tmp_path):
    y, warnings = read(with_hole(tmp_path / "in.mka", "flac", 2), piped=True)
    assert np.array_equal(y, np.insert(X, 40960, np.zeros((96000, 1)), 0)) and "silence" in warnings


@needs_module
def test_seeking_over_a_hole_in_lossy_sound(tmp_path):
    path = with_hole(tmp_path / "in.mka", "ac3", 2)
    whole, _ = read(path)
    assert np.isnan(whole).sum() == pytest.approx(96000, abs=48)
    with Source(path) as source:
        source.seek(190_000)
        assert len(source.rest()) == len(whole) - 190_000


@needs_module
def test_timestamps_that_jitter_make_no_gap(tmp_path):
    jitter = "asetnsamples=4800:p=0,asetpts='PTS+0.02*sin(N)/TB'"
    y, _ = read(encode(tmp_path / "in.mka", "-af", jitter, "-c:a", "pcm_s16le"))
    assert np.array_equal(y, X)


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}], ids=["5", "compressed", "4"])
@both_ways
def test_mat_is_refused(tmp_path, options, piped):
    savemat(tmp_path / "in.mat", {"fs": 250.0, "x": scaled(X[:500])}, **options)
    with pytest.raises(Error, match="MATLAB"):
        read(tmp_path / "in.mat", piped)


@pytest.mark.parametrize("name", ["100.hea", "100.dat"])
def test_wfdb_is_refused(tmp_path, name):
    (tmp_path / "100.hea").write_text("100 2 360 500\n" + "100.dat 16 200 11 1024 995 -22131 0 MLII\n" * 2)
    (tmp_path / "100.dat").write_bytes(X[:1000].tobytes())
    with pytest.raises(Error, match="WFDB"):
        read(tmp_path / name, rate=360)


@pytest.mark.parametrize("first", [0x0401, -1, -1025], ids=["MPC 2000", "all ones", "MP3"])
@pytest.mark.parametrize("level", [3, 3000])
def test_samples_that_start_like_a_header_are_not_sound(tmp_path, monkeypatch, first, level):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "._").write_bytes(bytes(500))  # libsndfile would take it for the input's resource fork
    x = np.random.default_rng(level).normal(0, level, 100_000).astype("<i2")
    (tmp_path / "samples").write_bytes(struct.pack("<h", first) + x.tobytes())
    with pytest.raises(Error, match="not a known format"):
        read(tmp_path / "samples")
