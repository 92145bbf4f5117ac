"""gpusig video: bad input, names, refusals, interruption and statistics."""

import ctypes as c
import functools
import http.server
import os
import pty
import resource
import shutil
import signal
import subprocess
import threading

import numpy as np
import pytest

import binding
from binding import BUILD, COMMAND, Context, call
from media import needs_module
from video_support import TONE, X264, figure, make, names, pattern, probe, y4m

pytestmark = needs_module


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    make(folder / "in.mp4", *pattern(frames=60), *TONE, *X264, "-g", 10, "-movflags", "faststart")
    for name in ("in.mkv", "in.ts"):
        make(folder / name, "-i", folder / "in.mp4", "-c", "copy")
    make(folder / "in.y4m", *pattern(frames=10))
    make(folder / "in.wav", *TONE)
    make(folder / "deep.nut", *pattern(frames=1, pixels="yuv420p12le"), "-c:v", "rawvideo")
    make(folder / "wide.mkv", *pattern("16400x2", 1), "-c:v", "ffv1")
    (folder / "huge.y4m").write_bytes(b"YUV4MPEG2 W100000 H100000 F25:1 C420\nFRAME\n")
    (folder / "bare.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 C420\n")
    (folder / "empty.mp4").touch()
    return folder


@pytest.fixture
def source(tmp_path, clips):
    return shutil.copy(clips / "in.mp4", tmp_path / "in.mp4")


def count(path):
    return int(probe(path, "-count_frames", "-select_streams", "v", "-show_streams")["streams"][0]["nb_read_frames"])


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.y4m"])
def test_truncated_input(gpusig, tmp_path, clips, name):
    content = (clips / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 3 // 4])
    assert f"{name}: truncated" in gpusig("video", "copy", name, "-o", "out.mkv").stderr
    assert 0 < count(tmp_path / "out.mkv") == count(tmp_path / name) < count(clips / name)
    assert not gpusig("video", "copy", clips / name, "-o", "null").stderr


@pytest.mark.parametrize("kind", ["ogv", "nut", "gif", "apng", "asf", "ts", "m2ts", "ivf", "avi", "flv"])
def test_a_missing_end_is_noticed_in_files_and_pipes(gpusig, tmp_path, kind):
    noise = ("-vf", "noise=alls=60:allf=t", "-q:v", 8)  # which makes most of them longer than the part that is kept
    content = make(tmp_path / f"in.{kind}", *pattern(frames=25), *noise).read_bytes()
    for data, cut in ((content, False), (content[: len(content) // 2 + 1], True)):
        (tmp_path / "file").write_bytes(data)
        for name in ("file", "-"):
            said = gpusig("video", "copy", name, "-o", "null", input=data).stderr
            assert "truncated" in said if cut else not said


def test_ogg_that_is_cut_between_pages(gpusig, tmp_path):
    content = make(tmp_path / "in.ogv", *pattern(frames=60)).read_bytes()
    assert "truncated" in gpusig("video", "copy", "-", "-o", "null", input=content[: content.rindex(b"OggS")]).stderr


@pytest.mark.parametrize("name", ["in.mp4", "in.ts"])
def test_damaged_input(gpusig, tmp_path, clips, name):
    content = bytearray((clips / name).read_bytes())
    for packet in probe(clips / name, "-select_streams", "v", "-show_packets")["packets"][20:50:10]:
        start = int(packet["pos"]) + 200
        content[start : start + 400] = np.random.default_rng(start).bytes(400)
    (tmp_path / name).write_bytes(content)
    said = gpusig("video", "copy", name, "-o", "out.mkv", "--audio", "copy").stderr
    assert f"{name}: damaged" in said and all(line.startswith("gpusig: warning: ") for line in said.splitlines())
    assert count(tmp_path / "out.mkv") == count(tmp_path / name)


def test_damaged_sound_does_not_stop_the_pictures(gpusig, tmp_path, clips):
    content = bytearray((clips / "in.ts").read_bytes())
    header = content.index(
        b"\xff\xf1", int(probe(clips / "in.ts", "-select_streams", "a", "-show_packets")["packets"][0]["pos"])
    )
    content[header + 1 : header + 7] = (
        b"\xf0" + content[header + 2 : header + 6] + b"\xff"
    )  # blocks that MP4 cannot take
    (tmp_path / "in.ts").write_bytes(content)
    assert "1 packet(s) could not be copied" in gpusig("video", "copy", "in.ts", "-o", "out.mp4").stderr
    assert count(tmp_path / "out.mp4") == 60


REFUSALS = {
    "misspelt": ("blurr=1 in.mp4 -o out.mp4", 2, "did you mean 'blur'"),
    "a chain for sound": ("lowpass=1k in.mp4 -o out.mp4", 2, "lowpass ^"),
    "a chain for pictures": ("copy in.mp4 -o out.mp4 --audio blur=1", 2, "blur ^"),
    "above Nyquist": ("copy in.mp4 -o out.mp4 --audio lowpass=30k", 2, "30000 22050"),
    "complex sound": ("copy in.mp4 -o out.mp4 --audio shift=10", 2, "real"),
    "sound in Y4M": ("copy in.mp4 -o out.mp4 --type y4m --audio gain=1", 2, "sound .y4m"),
    "no input": ("copy missing.mp4 -o out.mp4", 1, "missing.mp4"),
    "empty": ("copy empty.mp4 -o out.mp4", 1, "empty.mp4 format"),
    "no video": ("copy in.wav -o out.mp4", 1, "no video stream"),
    "pixel format": ("copy deep.nut -o out.mp4", 1, "yuv420p12le"),
    "too wide": ("copy wide.mkv -o out.mp4", 1, "16400x2 16384"),
    "absurd": ("copy huge.y4m -o out.mp4", 1, "100000x100000 16384"),
    "container": ("copy in.mp4 -o out.mp4 --type xyz", 2, ".xyz .mkv"),
    "codec": ("copy in.mp4 -o out.mp4 --codec aac", 2, "'aac'"),
    "nvdec": ("copy in.y4m -o out.mp4 --decoder nvdec", 1, "rawvideo NVDEC"),
    "rate": ("copy in.mp4 -o out.mp4 --rate 30", 2, "--rate"),
    "budget": ("copy in.mp4 -o out.mp4 --budget 1ms", 2, "--realtime"),
    "depth in real time": ("copy in.mp4 -o out.mp4 --realtime --depth 4", 2, "depth realtime"),
    "depth of nvdec": ("copy in.mp4 -o out.mp4 --decoder nvdec --depth 5", 2, "depth NVDEC"),
    "threads of nvdec": ("copy in.mp4 -o out.mp4 --decoder nvdec --threads 2", 2, "threads NVDEC"),
    "quality of nothing": ("copy in.mp4 -o null --quality 20", 2, "quality codec"),
    "no output": ("copy in.mp4", 2, "-o"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_come_before_the_output_is_opened(gpusig, tmp_path, clips, name):
    os.mkfifo(tmp_path / "out.mp4")  # opening it would block
    words, code, expected = REFUSALS[name]
    words = words.replace("out.mp4", str(tmp_path / "out.mp4"))
    said = gpusig("video", *words.split(), code=code, timeout=20, cwd=clips).stderr
    assert all(word in said for word in expected.split()), said


LATE_REFUSALS = {
    "in.mp4 -o out.webm --codec h264": (2, ".webm cannot hold h264"),
    "in.mp4 -o out.mkv --codec ffv1 --quality 3": (2, "no setting for quality"),
    "in.mp4 -o out.mp4 --codec libx264 --quality 60": (2, "takes 0 to 51"),
    "in.mp4 -o out.mp4 --codec mpeg4 --quality 40": (2, "takes 1 to 31"),
    "in.mp4 -o out.mp4 --decoder nvdec --device cpu": (2, "NVDEC needs a GPU"),
    "in.mp4 -o out.mp4 --device gpu:99": (4, "no GPU"),
    "bare.y4m -o out.mp4": (1, "none of its video"),
    "in.y4m -o /dev/full": (1, "No space"),
}


@pytest.mark.parametrize("words", LATE_REFUSALS)
def test_a_failure_leaves_nothing(gpusig, tmp_path, clips, words):
    name, *flags = words.split()
    code, expected = LATE_REFUSALS[words]
    assert expected in gpusig("video", "copy", clips / name, *flags, code=code).stderr
    assert not names(tmp_path)


def test_nothing_that_is_read_is_written(gpusig, tmp_path, source):
    os.link(source, tmp_path / "hard.mp4")
    assert "same file" in gpusig("video", "copy", source, "-o", "hard.mp4", "--overwrite", code=1).stderr
    (tmp_path / "k").write_text("1\n")
    for flags in (("convolve=k",), ("copy", "--audio", "fir=k")):
        said = gpusig("video", *flags, source, "-o", "k", "--type", "mkv", "--overwrite", code=1).stderr
        assert "same file" in said


def test_an_old_output_survives(gpusig, tmp_path, source):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (tmp_path / "out.y4m").write_text("old")
    assert "exists" in gpusig("video", "copy", source, "-o", "out.y4m", code=1).stderr
    gpusig("video", "copy", source, "-o", "out.y4m", "--overwrite", "--device", "cpu", code=1, preexec_fn=limit)

    command = [COMMAND, "video", "copy", "-", "-o", "out.y4m", "--overwrite", "--device", "cpu"]
    with subprocess.Popen(["env", "--default-signal=INT", *command], cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write(y4m(*pattern(frames=300)))  # more than the pipe and the ring hold
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert names(tmp_path) == ["in.mp4", "out.partial.y4m", "out.y4m"] and (tmp_path / "out.y4m").read_text() == "old"


def test_a_name_is_only_a_name(gpusig, tmp_path, source):
    source.rename(tmp_path / "take:1.mp4")
    gpusig("video", "copy", "take:1.mp4", "-o", "p%d:2.mkv")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile 'p%d:2.mkv'\n")
    gpusig("video", "copy", "list.mp4", "-o", "out.mp4", "--allow-network", code=1)
    gpusig("video", "copy", f"file://{tmp_path}/take:1.mp4", "-o", "out.mp4", "--allow-network", code=1)
    assert names(tmp_path) == ["list.mp4", "p%d:2.mkv", "take:1.mp4"]


def test_a_url_needs_leave(gpusig, clips):
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=clips)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/in.mkv"
        direct = {"env": {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}}
        try:
            assert "--allow-network" in gpusig("video", "copy", url, "-o", "-", code=1, **direct).stderr and not asked
            got = gpusig("video", "copy", url, "-o", "-", "--allow-network", **direct).stdout
            assert "404" in gpusig("video", "copy", url + "x", "-o", "-", "--allow-network", code=1, **direct).stderr
        finally:
            server.shutdown()
    assert got == y4m("-i", clips / "in.mkv")


def test_stats(gpusig, tmp_path, source):
    said = gpusig("video", "blur=2", source, "-o", "null", "--stats", "--depth", 2).stderr
    assert all(words in said for words in ("60 frames of 96x64", "device    cpu", "h264, software", "at depth 2"))
    assert 0 < figure(said, "p50 #") <= figure(said, "p99 #") <= figure(said, "max #") and figure(said, "first #") > 0
    assert figure(said, "decode #") > 0 and figure(said, "kernels #") > 0 and figure(said, "# pinned") == 60
    assert names(tmp_path) == ["in.mp4"]
    assert "libx264" in gpusig("video", "copy", source, "-o", "null", "--stats", "--codec", "h264").stderr


def test_realtime(gpusig, clips, device):
    flags = ("-o", "null", "--realtime", "--stats", "--budget", "1us", "--device", device)
    said = gpusig("video", "blur=1", clips / "in.y4m", *flags).stderr
    assert "10 of 10 frames over the budget of 0.001 ms" in said and "at depth 1" in said
    assert figure(said, "# frames/s") <= 10 / 0.36 + 0.1


def test_progress_goes_to_a_terminal(clips):
    ours, theirs = pty.openpty()
    command = [COMMAND, "video", "copy", clips / "in.y4m", "--realtime", "--budget", "9", "--device", "cpu", "-o"]
    subprocess.run([*command, "null"], stderr=theirs, check=True)
    assert subprocess.run([*command, "-"], stdout=theirs, stderr=theirs, check=False).returncode == 1
    os.close(theirs)
    said = b""
    while b"terminal" not in said:
        said += os.read(ours, 4096)
    os.close(ours)
    assert b"%" in said and b"0 of 10 frames over" in said and b"YUV4MPEG" not in said


def test_without_the_ffmpeg_module(gpusig, tmp_path, source):
    for folder, files in (("bin", "gpusig"), ("lib", "libgpusig.so*")):
        (tmp_path / folder).mkdir()
        for file in (BUILD / folder).glob(files):
            shutil.copy(file, tmp_path / folder)
    said = gpusig("video", "copy", source, "-o", "null", code=1, executable=tmp_path / "bin/gpusig").stderr
    assert "FFmpeg module" in said


def test_a_job_is_cancelled_from_another_thread(tmp_path, source):
    reading, writing = os.pipe()
    os.write(writing, y4m(*pattern(frames=3)))  # and no end
    job, context = c.c_void_p(), Context("cpu")
    params = binding.struct("transcode_params")(
        input=f"/dev/fd/{reading}", chain="copy", output=str(tmp_path / "out.mkv")
    )
    call("transcode_create", None, c.byref(params), c.byref(job))
    try:
        with pytest.raises(binding.Error, match="not been started"):
            call("transcode_run", job)
        call("transcode_start", job, context)
        timer = threading.Timer(0.1, call, ("transcode_cancel", job))
        timer.start()
        with pytest.raises(binding.Error, match="cancelled"):
            call("transcode_run", job)
        timer.join()
    finally:
        call("transcode_destroy", job)
        os.close(reading)
        os.close(writing)
    assert names(tmp_path) == ["in.mp4", "out.partial.mkv"]  # what came from the pipe cannot be read again


def test_help_does_not_offer_a_rate(gpusig):
    assert b"--rate" in gpusig("filter", "--help").stdout
    assert b"--rate" not in gpusig("video", "--help").stdout
