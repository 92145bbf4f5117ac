"""gpusig video: orientation, chroma siting, alpha, colour tags, HDR and fields, beside FFmpeg's results."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from media import needs_module, tool
from video_support import X264, make, pattern, probe, raw, streams

pytestmark = needs_module

FFV1 = ("-c:v", "ffv1")


def turn(path, a, b, c, d):
    """Sets the display matrix of an MP4's first track."""
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, *(65536 * n for n in (a, b, 0, c, d)))
    path.write_bytes(content)
    return path


def luma(path, width, height):
    return raw(path, "gray").reshape(-1, height, width).astype(int)


@pytest.mark.parametrize(
    "matrix", [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (-1, 0, 0, 1), (0, 1, 1, 0), (0, -1, -1, 0)]
)
def test_a_turned_video_comes_out_as_ffmpeg_shows_it(gpusig, tmp_path, device, matrix):
    source = turn(make(tmp_path / "in.mp4", *pattern(frames=2), *X264), *matrix)
    assert not gpusig("video", "copy", source, "-o", "out.nut", "--device", device).stderr
    assert streams(tmp_path / "out.nut")[0]["width"] == (96 if matrix[0] else 64)
    assert_array_equal(raw(tmp_path / "out.nut", "yuv420p"), raw(source, "yuv420p"))


@pytest.mark.parametrize(
    ("output", "pixels"), [("out.mp4", "yuv420p"), ("out.webm", "yuv420p"), ("out.mkv", "yuv422p")]
)
def test_positions_are_of_the_picture_as_shown(gpusig, tmp_path, output, pixels):
    source = turn(make(tmp_path / "in.mp4", *pattern(frames=2, pixels=pixels), *X264), 0, 1, -1, 0)
    assert not gpusig("video", "crop=32x80:0:16", source, "-o", output, "--quality", 4).stderr
    assert np.abs(luma(tmp_path / output, 32, 80) - luma(source, 64, 96)[:, 16:, :32]).mean() < 1


def test_a_photograph_is_turned_by_its_exif(gpusig, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.linear_gradient("L").resize((48, 32)).save(tmp_path / "in.jpg", exif=exif)
    gpusig("video", "copy", "in.jpg", "-o", "out.nut")
    expected = np.rot90(np.asarray(Image.open(tmp_path / "in.jpg")), -1)
    assert_allclose(luma(tmp_path / "out.nut", 32, 48)[0], expected, atol=1)


def blob_centre(path):
    """The middle of the Cb plane's one feature, as shares of the height and width, once zscale has made it 4:4:4."""
    stream = streams(path)[0]
    full = raw(path, "yuv444p16le", "-vf", "zscale,format=yuv444p16le").view("u2")
    cb = full.reshape(3, stream["height"], stream["width"])[1].astype(float)
    return (np.array(ndimage.center_of_mass(np.maximum(cb - 80 * 256, 0))) + 0.5) / cb.shape


@pytest.mark.parametrize("siting", ["420mpeg2", "420jpeg", "420paldv"])
@pytest.mark.parametrize(
    ("chain", "output"),
    [
        ("scale=256x192", "out.y4m"),
        ("format=yuv444p", "out.y4m"),
        ("format=yuv444p,format=yuv420p", "out.y4m"),
        ("format=yuv422p10", "out.y4m"),
        ("scale=128x96", "out.mp4 --quality 0"),
        ("copy", "out.mp4 --codec mpeg4 --quality 1"),
    ],
)
def test_chroma_stays_where_zscale_sees_it(gpusig, tmp_path, device, siting, chain, output):
    rows, columns = np.ogrid[:24, :32]
    cb = np.rint(40 + 190 * np.exp(-((rows - 11.3) ** 2 + (columns - 14.6) ** 2) / 24)).astype("u1")
    frame = bytes([128] * 64 * 48) + cb.tobytes() + bytes([128] * cb.size)
    (tmp_path / "in.y4m").write_bytes(f"YUV4MPEG2 W64 H48 F25:1 Ip A1:1 C{siting}\nFRAME\n".encode() + frame)
    gpusig("video", chain, "in.y4m", "-o", *output.split(), "--device", device)
    moved = (blob_centre(tmp_path / output.split()[0]) - blob_centre(tmp_path / "in.y4m")) * (48, 64)
    assert np.abs(moved).max() < 0.05


def test_the_edge_of_a_white_logo_stays_white(gpusig, tmp_path, device):
    logo = np.zeros((64, 64, 4), "u1")
    logo[15:47, 15:47] = 255
    Image.fromarray(logo).save(tmp_path / "logo.png")
    gpusig("video", "scale=16x16", "logo.png", "-o", "out.nut", "--device", device)
    out = raw(tmp_path / "out.nut", "rgba").reshape(16, 16, 4)
    assert_allclose(
        out[..., 3], np.asarray(Image.fromarray(logo[..., 3].astype("f4")).resize((16, 16))).clip(0, 255), atol=0.51
    )
    assert (out[out[..., 3] > 0][:, :3] == 255).all()


def tagged(path, matrix, levels="tv"):
    convert = f"zscale=m={matrix.replace('smpte240m', '7')}:r={levels},format=yuv444p"  # zscale lacks that name
    return make(path, *pattern(frames=1, pixels="gbrp"), "-vf", convert, *FFV1)


def assert_colours_are_zscales(ours, source):
    assert_allclose(raw(ours, "rgb24"), raw(source, "rgb24", "-vf", "zscale,format=gbrp").astype(int), atol=1)


@pytest.mark.parametrize("matrix", ["ycgco", "smpte240m", "fcc"])
def test_other_matrices(gpusig, tmp_path, matrix):
    source = tagged(tmp_path / "in.mkv", matrix)
    gpusig("video", "format=rgb", source, "-o", "rgb.nut")
    assert_colours_are_zscales(tmp_path / "rgb.nut", source)
    gpusig("video", f"format=yuv444p10:matrix={matrix}", "rgb.nut", "-o", "back.mkv", "--codec", "ffv1")
    assert streams(tmp_path / "back.mkv")[0]["color_space"] == matrix
    assert_colours_are_zscales(tmp_path / "rgb.nut", tmp_path / "back.mkv")


def test_a_matrix_that_cannot_be_converted_is_kept_or_named(gpusig, tmp_path):
    source = make(tmp_path / "in.mkv", *pattern(frames=1), "-vf", "setparams=colorspace=ictcp", *FFV1)
    assert "ictcp" in gpusig("video", "format=rgb", source, "-o", "out.nut", code=1).stderr
    gpusig("video", "format=nv12", source, "-o", "out.mkv")
    assert streams(tmp_path / "out.mkv")[0]["color_space"] == "ictcp"
    assert_array_equal(raw(tmp_path / "out.mkv", "yuv420p"), raw(source, "yuv420p"))


def test_nut_carries_range_and_matrix_through_a_pipe(gpusig, tmp_path):
    source = tagged(tmp_path / "in.mkv", "bt709", "pc")
    piped = gpusig("video", "copy", source, "--type", "nut", "-o", "-").stdout
    assert not gpusig("video", "format=rgb", "-", "-o", "out.nut", input=piped).stderr
    assert_colours_are_zscales(tmp_path / "out.nut", source)


def hdr_of(path):
    """As the first frame of the stream itself has it."""
    frame = probe(path, "-show_frames", "-read_intervals", "%+#1")["frames"][0]
    return {key: value for side in frame["side_data_list"] for key, value in side.items() if key != "side_data_type"}


@pytest.mark.parametrize("codec", ["hevc", "h264"])
def test_hdr10_is_in_the_stream(gpusig, tmp_path, codec):
    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1):max-cll=1000,400"
    encoder = ("-c:v", "libx265", "-x265-params", f"log-level=error:{display}", "-color_trc", "smpte2084")
    source = make(tmp_path / "in.mp4", *pattern(frames=3, pixels="yuv420p10le"), *encoder)
    piped = gpusig("video", "copy", source, "--type", "nut", "-o", "-").stdout
    gpusig("video", "blur=1", source, "-o", "direct.ts", "--codec", codec)
    gpusig("video", "blur=1", "-", "-o", "piped.ts", "--codec", codec, input=piped)
    wanted = hdr_of(source)
    assert (wanted["max_content"], wanted["red_x"]) == (1000, "34000/50000")
    for name in ("direct.ts", "piped.ts"):
        assert streams(tmp_path / name)[0]["color_transfer"] == "smpte2084"
        if codec == "hevc":
            assert hdr_of(tmp_path / name) == wanted
        else:  # which FFmpeg 5 does not show
            plain = tool("ffmpeg", "-i", tmp_path / name, "-c", "copy", "-f", "h264", "-").replace(b"\0\0\3", b"\0\0")
            points = (13250, 34500, 7500, 3000, 34000, 16000, 15635, 16450)
            assert struct.pack(">3B8H2I2B2H", 6, 137, 24, *points, 10**7, 1, 144, 4, 1000, 400) in plain


@pytest.mark.parametrize("order", ["t", "b"])
def test_fields_are_filtered_apart_and_keep_their_order(gpusig, tmp_path, device, order):
    noise = ("-vf", f"noise=alls=80,setfield={order}ff")
    source = make(tmp_path / "in.y4m", *pattern(frames=2, pixels="gray"), *noise, "-pix_fmt", "gray")
    assert not gpusig("video", "median", source, "-o", "out.nut", "--device", device).stderr
    x, y = luma(source, 96, 64), luma(tmp_path / "out.nut", 96, 64)
    for first in (0, 1):
        assert_array_equal(y[:, first::2], ndimage.median_filter(x[:, first::2], (1, 3, 3), mode="nearest"))
    gpusig("video", "copy", "out.nut", "-o", "out.webm")
    assert f" I{order} ".encode() in gpusig("video", "copy", "out.webm", "-o", "-").stdout[:60]
