"""Launch lines: those in the docs, and the elements' output beside SciPy's and the command's."""

import re
import shlex
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal
from scipy.io import wavfile

import radio_binding as radio
from binding import BUILD, ROOT
from launching import PLUGIN, environment
from media import tool
from reference import in_double, noise

pytestmark = pytest.mark.skipif(not PLUGIN.exists(), reason="the plugin was not built")

# The line in plugins.md needs the sample plugin, which tests/install/test_plugin_sample.py builds and launches.
PAGES = (ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.name != "plugins.md"))
LINES = sorted({line for page in PAGES for line in re.findall(r"^ *gst-launch-1\.0 (.*)", page.read_text(), re.M)})
HARDWARE = {"autovideosink": "fakesink", "autoaudiosink": "fakesink", "autoaudiosrc": "audiotestsrc num-buffers=40"}


@pytest.fixture(scope="session")
def gst(tmp_path_factory):
    env = environment(tmp_path_factory.mktemp("registry"))

    def run(program, *words, cwd=None, **more):
        done = subprocess.run(
            [program, *words], cwd=cwd, env=env | more, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def launch(gst, tmp_path, device):
    """Also checks that the elements said nothing."""

    def run(line):
        said = gst(
            "gst-launch-1.0", *shlex.split(re.sub(r"\bgpusig[a-z]+", rf"\g<0> device={device}", line)), cwd=tmp_path
        )
        assert "Got EOS" in said and "WARNING" not in said and "CRITICAL" not in said, said

    return run


@pytest.mark.parametrize("line", LINES)
def test_the_documented_lines_run(launch, tmp_path, line):
    for name in set(re.findall(r"\bin\.\w+", line)):
        source = (
            ("sine=d=0.4",) if name.endswith((".wav", ".flac")) else ("testsrc2=s=96x64:d=0.4", "-pix_fmt", "yuv420p")
        )
        tool("ffmpeg", "-f", "lavfi", "-i", *source, tmp_path / name)
    launch(" ".join(HARDWARE.get(word, word) for word in line.split()))
    for name in re.findall(r"\bout\.\w+", line):
        assert len(tool("ffmpeg", "-i", tmp_path / name, "-f", "nut", "-")) > 1000


@pytest.mark.parametrize(
    ("dtype", "name", "channels", "frames"),
    [("i2", "s16le", 2, 1024), ("i4", "s32le", 1, 333), ("f4", "f32le", 9, 7), ("f8", "f64le", 70, 5000)],
)
def test_sound_is_the_commands_and_scipys(launch, gpusig, tmp_path, device, dtype, name, channels, frames):
    chain, full = "highpass=20,notch=50,resample=16k:scipy", np.iinfo(dtype).max + 1 if dtype[0] == "i" else 1
    x = (np.random.default_rng(0).uniform(-0.5, 0.5, (6001, channels)) * full).astype(dtype)
    x.tofile(tmp_path / "in.raw")
    wavfile.write(tmp_path / "in.wav", 48000, x)
    caps = f"audio/x-raw,format={name.upper()},rate=48000,channels={channels},layout=interleaved"
    launch(
        f"filesrc location=in.raw blocksize={frames * x[0].nbytes} ! {caps},channel-mask=(bitmask)0 ! "
        f"gpusigaudio chain={chain} ! filesink location=out.raw"
    )
    y = np.fromfile(tmp_path / "out.raw", dtype).reshape(-1, channels) / full

    sos = [*signal.butter(4, 20, "highpass", fs=48000, output="sos"), np.r_[signal.iirnotch(50, 30, 48000)]]
    rounding = {"i2": 2**-15, "i4": 2**-31, "f4": 1e-6, "f8": 1e-10}[dtype]
    assert_allclose(y, signal.resample_poly(signal.sosfilt(sos, x / float(full), 0), 1, 3), rtol=0, atol=rounding)
    gpusig("filter", chain, "in.wav", "-o", "out.wav", "--device", device)
    assert_allclose(y, wavfile.read(tmp_path / "out.wav")[1].reshape(y.shape) / full, rtol=0, atol=rounding)


def test_a_wav_file_of_three_channels_needs_no_mask(launch, tmp_path):
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, 3)).astype("f4")
    wavfile.write(tmp_path / "in.wav", 8000, x)
    source = "filesrc location=in.wav ! wavparse"
    launch(f"{source} ! gpusigaudio chain=lowpass=500 ! wavenc ! filesink location=out.wav")
    expected = signal.sosfilt(signal.butter(4, 500, fs=8000, output="sos"), x, 0)
    assert_allclose(wavfile.read(tmp_path / "out.wav")[1], expected, rtol=0, atol=1e-6)
    launch(f"{source} ! gpusigspectrogram ! video/x-raw,width=64,height=48 ! fakesink")


def test_video_is_the_commands(launch, gpusig, tmp_path, device):
    chain = "median,denoise,blur=2,scale=200x120,sharpen=0.8"
    tool("ffmpeg", "-f", "lavfi", "-i", "testsrc2=s=322x182:d=0.6", "-pix_fmt", "yuv420p", tmp_path / "in.mp4")
    launch(f"filesrc location=in.mp4 ! qtdemux ! avdec_h264 ! gpusigvideo chain={chain} ! filesink location=out.raw")
    gpusig("video", chain, "in.mp4", "-o", "out.y4m", "--device", device)
    same = (tmp_path / "out.raw").read_bytes() == tool("ffmpeg", "-i", tmp_path / "out.y4m", "-f", "rawvideo", "-")
    assert same


def test_an_odd_width_in_padded_rows(launch, tmp_path):
    source = "videotestsrc num-buffers=1 pattern=smpte ! video/x-raw,format=RGB,width=321,height=33"
    before, after = "queue ! filesink location=in.raw", "queue ! gpusigvideo chain=median ! filesink location=out.raw"
    launch(f"{source} ! tee name=t ! {before} t. ! {after}")
    x, y = (
        np.fromfile(tmp_path / name, "u1").reshape(33, 964)[:, :963].reshape(33, 321, 3)
        for name in ("in.raw", "out.raw")
    )
    assert_array_equal(y, ndimage.median_filter(x, (3, 3, 1), mode="nearest"))


@pytest.mark.parametrize(("name", "offset"), [("I420", 1), ("YV12", 2)])
def test_chroma_planes_are_told_apart(launch, tmp_path, name, offset):
    planes = np.repeat(np.array([81, 240, 240], "u1"), [64, 16, 16])  # red
    planes[48 + 16 * offset :][:16] = 90
    planes.tofile(tmp_path / "in.raw")
    caps = f"video/x-raw,format={name},width=8,height=8,framerate=1/1"
    launch(f"filesrc location=in.raw ! {caps} ! gpusigvideo chain=format=rgb ! filesink location=out.raw")
    assert_allclose(np.fromfile(tmp_path / "out.raw", "u1")[:3], [255, 0, 0], atol=1)


def through_element(launch, tmp_path, x, caps, chain):
    x.tofile(tmp_path / "in.raw")
    source = f"filesrc location=in.raw blocksize={x.size} ! video/x-raw,{caps},framerate=1/1"
    launch(f"{source} ! gpusigvideo chain={chain} ! filesink location=out.raw")
    return np.fromfile(tmp_path / "out.raw", "u1")


def test_fields_are_filtered_apart(launch, tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (16, 12), "u1")
    y = through_element(launch, tmp_path, x, "format=GRAY8,width=12,height=16,interlace-mode=interleaved", "median")
    for first in (0, 1):
        assert_array_equal(y.reshape(x.shape)[first::2], ndimage.median_filter(x[first::2], 3, mode="nearest"))


@pytest.mark.parametrize(("name", "colours"), [("RGBA", [255, 255, 255]), ("RGBx", [85, 170, 255])])
def test_alpha_weights_colours_and_padding_does_not(launch, tmp_path, name, colours):
    x = np.repeat(np.array([0, 0, 255, 255], "u1"), 4)
    y = through_element(launch, tmp_path, x, f"format={name},width=4,height=1", "'convolve=1 1 1:true'")
    assert list(y[4::4]) == colours


@pytest.mark.parametrize(("site", "expected"), [("mpeg2", [0, 40, 80, 80]), ("jpeg", [0, 20, 60, 80])])
def test_the_chroma_site_is_obeyed(launch, tmp_path, site, expected):
    x = np.array([128] * 8 + [0, 80, 0, 0] * 2, "u1")
    y = through_element(launch, tmp_path, x, f"format=I420,width=4,height=2,chroma-site={site}", "format=yuv444p")
    assert list(y[8:12]) == expected


def source_caps(gst, tmp_path, *encoding):
    tool("ffmpeg", "-f", "lavfi", "-i", "testsrc2=s=64x64:d=0.08", *encoding, tmp_path / "in.mkv")
    said = gst(
        "gst-launch-1.0",
        "-v",
        "gpusigsrc",
        "device=cpu",
        "location=in.mkv",
        "!",
        "fakesink",
        "silent=false",
        cwd=tmp_path,
    )
    assert "WARNING" not in said
    return said


def test_the_source_states_hdr10(gst, tmp_path):
    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1):max-cll=1000,400"
    said = source_caps(
        gst, tmp_path, "-pix_fmt", "yuv420p10le", "-c:v", "libx265", "-x265-params", f"log-level=error:{display}"
    )
    assert "mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:10000000:1" in said
    assert "content-light-level=(string)1000:400" in said and "chroma-site=(string)mpeg2" in said


def test_the_source_flags_fields(gst, tmp_path):
    said = source_caps(gst, tmp_path, "-vf", "setfield=tff", "-c:v", "ffv1")
    assert "interlace-mode=(string)mixed" in said
    assert {int(flags, 16) >> 20 for flags in re.findall(r"flags: (\w{8})", said)} == {3}  # interlaced, top first


def test_the_source_converts_a_matrix_that_caps_cannot_name(launch, tmp_path):
    green = (
        "-f",
        "lavfi",
        "-i",
        "color=0x00ff00:s=8x8:d=0.04,format=gbrp",
        "-vf",
        "zscale=m=ycgco:r=tv,format=yuv444p",
    )
    tool("ffmpeg", *green, "-c:v", "ffv1", tmp_path / "in.mkv")
    launch("gpusigsrc location=in.mkv ! filesink location=out.raw")
    assert_allclose(np.fromfile(tmp_path / "out.raw", "u1")[::64], [173, 42, 26], atol=1)  # green in BT.709


def test_loading_starts_nothing_and_every_property_is_explained(gst):
    listing = gst("gst-inspect-1.0", str(PLUGIN), LD_DEBUG="libs")
    assert not re.search("libcuda|libcufft|ffmpeg.so", listing)
    for element in re.findall(r"^  (gpusig\w+): ", listing, re.M):
        properties = gst("gst-inspect-1.0", element).split("Element Properties:")[1]
        blurbs = dict(re.findall(r"^  ([a-z-]+) *: (.*)", properties, re.M))
        assert {"device", "stats"} <= blurbs.keys() and min(map(len, blurbs.values())) > 10
    linked = subprocess.run(["ldd", PLUGIN, BUILD / "lib" / "libgpusig.so"], capture_output=True, text=True, check=True)
    assert "libav" not in linked.stdout and "libcuda" not in linked.stdout


@pytest.mark.parametrize(
    ("name", "layout", "mask"),
    [
        ("in.wav", "5.1(side)", 0xC0F),
        ("in.wav", "FL+FR+FC+LFE+BL+BR+TFL+TFR+TBL+TBR", 0x3303F),
        ("in.ogg", "5.1", 0x3F),
    ],
)
def test_the_source_names_the_speakers(gst, tmp_path, name, layout, mask):
    tool("ffmpeg", "-f", "lavfi", "-i", f"aevalsrc=0.25:c={layout}:d=0.1", tmp_path / name)
    said = gst("gst-launch-1.0", "-v", "gpusigsrc", f"location={name}", "!", "fakesink", cwd=tmp_path)
    assert f"channel-mask=(bitmask){mask:#018x}" in said


def test_the_source_gives_a_table_without_its_markers(launch, tmp_path):
    x, markers = noise(1000, "float64"), np.arange(1000) % 200 == 50
    np.savetxt(tmp_path / "in.csv", np.c_[x, markers], ["%.17g", "%d"], ",", header="eeg,marker", comments="")
    launch("gpusigsrc location=in.csv rate=1000 chain=lowpass=100 ! filesink location=out.raw")
    expected = signal.sosfilt(signal.butter(4, 100, fs=1000, output="sos"), x)
    assert_allclose(np.fromfile(tmp_path / "out.raw"), expected, atol=1e-9)


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_the_source_gives_the_same_by_nvdec(launch, tmp_path):
    tool("ffmpeg", "-f", "lavfi", "-i", "testsrc2=s=320x192:d=1", "-pix_fmt", "yuv420p", tmp_path / "in.mp4")
    launch("gpusigsrc location=in.mp4 decoder=nvdec chain=format=yuv420p ! filesink location=out.raw")
    same = (tmp_path / "out.raw").read_bytes() == tool("ffmpeg", "-i", tmp_path / "in.mp4", "-f", "rawvideo", "-")
    assert same


def test_a_chain_may_split_channels(launch, tmp_path):
    x = noise(4000, "float32")
    x.tofile(tmp_path / "in.raw")
    launch(
        "filesrc location=in.raw ! audio/x-raw,format=F32LE,rate=48000,channels=1,layout=interleaved ! "
        "gpusigaudio chain=channelize=4,am_demod ! audio/x-raw,rate=12000,channels=4 ! filesink location=out.raw"
    )
    expected = abs(radio.channels_formula(in_double(x), radio.default_taps(4), 4)).T
    assert_allclose(np.fromfile(tmp_path / "out.raw", "float32"), expected.ravel(), atol=1e-5)


def test_the_source_demodulates_iq(launch, tmp_path):
    x = noise(4000, "complex64")
    x.tofile(tmp_path / "in.cf32")
    launch(
        "gpusigsrc location=in.cf32 rate=48000 chain=fm_demod ! audio/x-raw,format=F32LE ! filesink location=out.raw"
    )
    assert_allclose(np.fromfile(tmp_path / "out.raw", "float32")[1:], radio.fm_formula(in_double(x)), atol=1e-5)
