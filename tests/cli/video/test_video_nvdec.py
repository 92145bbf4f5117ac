"""gpusig video --decoder nvdec. FFmpeg's log is on, so that a failure shows the driver's reason."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from media import needs_module, tool
from video_support import CLIPS, X264, chosen, figure, make, pattern, times, y4m

pytestmark = [needs_module, pytest.mark.parametrize("device", ["gpu"], indirect=True)]


@pytest.fixture
def nvdec(gpusig, device):
    def run(*args, **options):
        flags = ("--decoder", "nvdec", "--device", device, "--stats")
        return gpusig("video", *args, *flags, env=os.environ | {"GPUSIG_FFMPEG_LOG": "1"}, **options)

    return run


@pytest.mark.parametrize("clip", [clip for clip in CLIPS if "odd" not in clip])
def test_real_clips_are_as_in_software(nvdec, tmp_path, data, clip):
    path = data / "video" / clip
    said = nvdec("copy", path, "-o", "out.nut").stderr
    expected = times(path, chosen(clip))
    assert figure(said, "# on the device") == len(expected), said

    # Raw frames lose the name of their range, so only the bytes are compared.
    got, exact = (y4m("-i", p).split(b"\n", 1)[1] for p in (tmp_path / "out.nut", path))
    assert len(got) == len(exact)
    wrong = np.flatnonzero(np.frombuffer(got, np.uint8) != np.frombuffer(exact, np.uint8))
    assert not wrong.size, f"{wrong.size} of {len(got)} bytes differ, from {wrong[0]} on"
    assert_allclose(np.diff(times(tmp_path / "out.nut")), np.diff(expected), atol=3e-6)  # NUT's begin at the sound's


def test_an_odd_size_is_refused(nvdec, data):
    said = nvdec("copy", data / "video/bear-vp9-odd-size.webm", "-o", "null", code=1).stderr
    assert "cannot decode vp9" in said and "161x121" in said


def test_a_profile_that_it_lacks_is_refused(nvdec, tmp_path):
    source = make(tmp_path / "in.mp4", *pattern("256x144", 3, "yuv422p"), *X264)
    assert "cannot decode h264 (High 4:2:2, yuv422p" in nvdec("copy", source, "-o", "null", code=1).stderr


def test_a_size_that_changes_and_a_crop(gpusig, nvdec, tmp_path, device):
    parts = [(*pattern("256x144", 20), *X264), (*pattern("320x192", 20), *X264, "-x264-params", "crop-rect=4,2,0,0")]
    (tmp_path / "in.h264").write_bytes(b"".join(tool("ffmpeg", *part, "-f", "h264", "-") for part in parts))
    words = ("blur=1", "in.h264", "-o", "-", "--depth", 4)
    result = nvdec(*words)
    same = result.stdout == gpusig("video", *words, "--device", device).stdout
    assert same and figure(result.stderr, "# on the device") == 40 and "change to 316x190" in result.stderr
