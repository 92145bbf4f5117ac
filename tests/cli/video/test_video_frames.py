"""gpusig video: every frame comes out, with its pixels and its time."""

import contextlib
import select
import subprocess
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from binding import COMMAND
from media import needs_module, tool
from memory_support import resident, start_measured
from video_support import CLIPS, X264, chosen, figure, make, pattern, probe, raw, streams, times, y4m

pytestmark = needs_module


@pytest.mark.parametrize("clip", CLIPS)
def test_copy_to_y4m_is_bit_exact(gpusig, data, device, clip):
    path = data / "video" / clip
    exact = gpusig("video", "copy", path, "-o", "-", "--device", device).stdout == y4m("-i", path)
    assert exact


@pytest.mark.parametrize("clip", CLIPS)
def test_real_clips_keep_their_times(gpusig, tmp_path, data, device, clip):
    path = data / "video" / clip
    said = gpusig("video", "scale=256x144", path, "-o", "out.mp4", "--codec", "h264", "--device", device).stderr
    assert_allclose(times(tmp_path / "out.mp4"), times(path, chosen(clip)), atol=1e-6)
    assert "damaged" not in said and "truncated" not in said


def test_the_chain_is_applied(gpusig, tmp_path, device):
    source = make(tmp_path / "in.mkv", *pattern("97x63", 12, "gray"), "-c:v", "ffv1")
    gpusig("video", "median=3", source, "-o", "out.mkv", "--codec", "ffv1", "--depth", 4, "--device", device)
    expected = ndimage.median_filter(raw(source, "gray").reshape(12, 63, 97), (1, 3, 3), mode="nearest")
    assert_array_equal(raw(tmp_path / "out.mkv", "gray"), expected.ravel())


@pytest.mark.parametrize("pixels", ["gray16le", "nv12", "yuv422p10le", "yuv444p", "rgb24", "bgra"])
def test_pixel_formats_pass_through(gpusig, tmp_path, pixels):
    source = make(tmp_path / "in.nut", *pattern("34x18", 3, pixels), "-c:v", "rawvideo")
    assert "0 pinned, 3 pageable" in gpusig("video", "copy", source, "-o", "out.nut", "--stats").stderr
    assert streams(tmp_path / "out.nut")[0]["pix_fmt"] == pixels
    assert_array_equal(raw(tmp_path / "out.nut", pixels), raw(source, pixels))


def test_padding_is_not_alpha(gpusig, tmp_path):
    source = make(tmp_path / "in.mkv", *pattern("34x18", 3, "bgr0"), "-c:v", "ffv1")
    gpusig("video", "format=rgba", source, "-o", "out.nut")
    assert_array_equal(raw(tmp_path / "out.nut", "rgba"), raw(source, "rgba"))


@pytest.mark.parametrize("size", ["1x1", "1x9", "9x1", "33x17"])
def test_small_and_odd_sizes(gpusig, tmp_path, size):
    source = make(tmp_path / "in.nut", *pattern(size, 3), "-c:v", "rawvideo")
    assert gpusig("video", "copy", source, "-o", "-").stdout == y4m("-i", source)


def test_deep_y4m_of_odd_width_is_right_or_refused(tmp_path):
    source = make(tmp_path / "in.mkv", *pattern("33x17", 3, "yuv420p10le"), "-c:v", "ffv1")
    result = subprocess.run(
        [COMMAND, "video", "copy", source, "-o", "out.y4m"], cwd=tmp_path, capture_output=True, check=False
    )
    if result.returncode:
        assert b"odd width" in result.stderr
    else:
        assert_array_equal(raw(tmp_path / "out.y4m", "yuv420p10le"), raw(source, "yuv420p10le"))


@pytest.mark.parametrize("threads", [8, 100])
def test_b_frames_with_many_threads(gpusig, tmp_path, device, threads):
    source = make(tmp_path / "in.mp4", *pattern(frames=150), *X264, "-bf", 3, "-x264-params", "b-adapt=0")
    said = gpusig("video", "copy", source, "-o", "out.nut", "--threads", threads, "--stats", "--device", device).stderr
    assert_array_equal(raw(tmp_path / "out.nut", "yuv420p"), raw(source, "yuv420p"))
    assert_allclose(times(tmp_path / "out.nut"), times(source), atol=1e-6)
    assert figure(said, "# pinned") > 0
    assert (figure(said, "# pageable") > 0) == (threads == 100)  # which hold more frames than may be pinned


@pytest.fixture
def changing(tmp_path):
    """Three parts of ten frames, each with a clock of its own."""
    parts = [pattern("96x64", 10), pattern("192x128", 10, "yuv444p"), pattern("96x64", 10)]
    (tmp_path / "in.ts").write_bytes(b"".join(tool("ffmpeg", *p, *X264, "-crf", 5, "-f", "mpegts", "-") for p in parts))
    return tmp_path / "in.ts"


def test_a_size_that_changes_is_scaled_to_the_first(gpusig, tmp_path, changing, device):
    said = gpusig("video", "copy", changing, "-o", "out.nut", "--device", device).stderr
    assert "change to 192x128 yuv444p" in said and "stays 96x64 yuv420p" in said
    got, expected = (raw(path, "yuv420p").reshape(30, -1).astype(int) for path in (tmp_path / "out.nut", changing))
    assert_array_equal(got[np.r_[:10, 20:30]], expected[np.r_[:10, 20:30]])
    assert np.abs(got - expected)[10:20].mean() < 2
    assert_allclose(np.diff(times(tmp_path / "out.nut")), 0.04, atol=1e-5)


def test_a_size_may_change_where_nothing_is_lost(gpusig, changing):
    said = gpusig("video", "blur=1", changing, "-o", "null", "--stats").stderr
    assert "30 frames" in said and "stays" not in said
    assert "stays" not in gpusig("video", "scale=48x32,format=yuv420p", changing, "-o", "-").stderr


def test_a_stream_with_no_timestamps(gpusig, tmp_path):
    source = make(tmp_path / "in.h264", *pattern(), *X264)
    gpusig("video", "copy", source, "-o", "out.mkv")
    assert_allclose(times(tmp_path / "out.mkv"), np.arange(30) / 25, atol=1e-6)


def test_the_stream_can_be_named(gpusig, tmp_path):
    inputs = (*pattern("32x32", 2), *pattern("64x32", 3), "-map", 0, "-map", 1, "-disposition:0", 0)
    source = make(tmp_path / "in.nut", *inputs, "-c:v", "ffv1")
    result = gpusig("video", "copy", source, "-o", "-")
    assert result.stdout == y4m("-i", source) and "0 (ffv1 video)" in result.stderr
    assert gpusig("video", "copy", source, "-o", "-", "--stream", 0).stdout == y4m("-i", source, "-map", "0:0")
    assert "the choices are 0 1" in gpusig("video", "copy", source, "-o", "-", "--stream", 2, code=2).stderr


def test_interlaced_frames_keep_their_flags(gpusig, tmp_path):
    source = make(tmp_path / "in.mp4", *pattern(frames=4), *X264, "-vf", "setfield=tff", "-flags", "+ildct+ilme")
    result = gpusig("video", "copy", source, "-o", "-")
    assert result.stdout == y4m("-i", source) and not result.stderr
    assert not gpusig("video", "blur=1", source, "-o", "out.mp4").stderr
    frames = probe(tmp_path / "out.mp4", "-show_frames")["frames"]
    assert [(frame["interlaced_frame"], frame["top_field_first"]) for frame in frames] == [(1, 1)] * 4


def test_y4m_through_pipes(gpusig, device):
    given = y4m(*pattern("33x17", 40))
    result = gpusig("video", "copy", "-", "-o", "-", "--device", device, input=given)
    assert result.stdout == given and not result.stderr


def test_a_live_pipe_is_passed_on_frame_by_frame():
    header, *frames = y4m(*pattern(frames=3)).split(b"FRAME\n")
    command = [COMMAND, "video", "copy", "-", "-o", "-", "--device", "cpu", "--depth", "4"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(header)
        for frame in frames:
            process.stdin.write(b"FRAME\n" + frame)
            received = b""
            while not received.endswith(frame) and select.select([process.stdout], [], [], 10)[0]:
                received += process.stdout.read(1 << 16) or pytest.fail("the output ended")
            assert received.endswith(frame)


def test_memory_is_flat(device):
    """Over 20,000 frames of H.264, where a leak of 100 bytes a frame would show."""
    second = tool("ffmpeg", *pattern("32x32", 1000), *X264, "-f", "h264", "-")
    arguments = ("video", "blur=1", "-", "-o", "-", "--stats", "--device", device)
    with start_measured(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:

        def feed():
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(second * 20)

        threading.Thread(target=feed).start()
        sizes = [resident(process) for _ in iter(lambda: process.stdout.read(1000 * 1542), b"")]
        assert b"20000 frames" in process.stderr.read()
    assert process.returncode == 0
    assert max(sizes[5:]) - sizes[5] < 1.4
