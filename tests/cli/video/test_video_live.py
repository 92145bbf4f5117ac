"""gpusig video on pipes, cameras and URLs: whatever ends the run, what has arrived is kept. TLS is verified."""

import re
import signal

import pytest

from live_support import names, recording, size_of, stop, wait_until
from media import tool
from network_support import NO_PROXY, Camera, Greeting, Proxy, Stream, files, make_certificate, serving

FRAMES, FRAME_SIZE = 200, 64 * 48 * 3 // 2
PATTERN = ("-f", "lavfi", "-i", "testsrc2=s=64x48:r=25:d=8", "-pix_fmt", "yuv420p")
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", 25)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    tool("ffmpeg", *PATTERN, "in.y4m", cwd=folder)
    tool("ffmpeg", *PATTERN, *H264, "in.ts", cwd=folder)
    for name in ("ca", "other-ca"):
        make_certificate(folder, name)
    make_certificate(folder, "trusted", "localhost", "ca")
    make_certificate(folder, "misnamed", "camera.invalid", "ca")
    make_certificate(folder, "untrusted", "localhost", "other-ca")
    return folder


@pytest.fixture(scope="module")
def camera_frames(site):
    stream = tool("ffmpeg", "-i", site / "in.ts", "-c", "copy", "-f", "h264", "-")
    frames = []
    for unit in re.split(rb"\0?\0\0\x01", stream)[1:]:
        if unit[0] & 31 == 9:  # an access unit delimiter
            frames.append([])
        frames[-1].append(unit)
    return frames


def pixels(path):
    return tool("ffmpeg", "-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-")


def count(path):
    return len(pixels(path)) // FRAME_SIZE


@pytest.mark.parametrize("kind", ["mp4", "mkv", "y4m"])
def test_a_signal_finishes_a_recording_from_a_pipe(tmp_path, site, kind):
    with recording(tmp_path, "video", "copy", "-", "-o", f"out.{kind}", sent=(site / "in.y4m").read_bytes()) as process:
        assert stop(process, signal.SIGTERM)[0] == f"out.{kind}\n"
    assert names(tmp_path) == [f"out.{kind}"] and count(tmp_path / f"out.{kind}") == FRAMES


@pytest.mark.parametrize("kind", ["mp4", "mov", "mkv", "webm", "ts", "nut", "y4m"])
def test_a_killed_recording_lacks_only_its_last_moments(tmp_path, site, kind):
    partial = tmp_path / f"out.partial.{kind}"
    with recording(tmp_path, "video", "copy", "-", "-o", f"out.{kind}", sent=(site / "in.y4m").read_bytes()) as process:
        wait_until(lambda: size_of(partial) > 4000 and count(partial) >= FRAMES - 50, 30)
        stop(process, signal.SIGKILL)
    assert names(tmp_path) == [partial.name] and count(partial) >= FRAMES - 50


def test_a_signal_finishes_a_recording_from_a_camera(tmp_path, site, camera_frames):
    with serving(Camera, frames=camera_frames) as camera:
        words = ("video", "copy", f"rtsp://127.0.0.1:{camera.port}/", "--allow-network", "-o", "out.y4m")
        with recording(tmp_path, *words, env=NO_PROXY) as process:
            wait_until(lambda: size_of(tmp_path / "out.partial.y4m") > (FRAMES - 20) * FRAME_SIZE)
            assert stop(process, signal.SIGINT)[0] == "out.y4m\n"
        wait_until(lambda: "TEARDOWN" in camera.asked, 10)
    assert names(tmp_path) == ["out.y4m"] and pixels(tmp_path / "out.y4m") == pixels(site / "in.ts")


@pytest.mark.parametrize("scheme", ["rtsp", "tcp"])
def test_a_sender_that_falls_silent_times_out(gpusig, tmp_path, site, camera_frames, scheme):
    with serving(Camera if scheme == "rtsp" else Stream, frames=camera_frames, data=(site / "in.ts").read_bytes()) as s:
        words = ("video", "copy", f"{scheme}://127.0.0.1:{s.port}", "--allow-network", "--timeout", 1, "-o", "out.y4m")
        assert "--timeout" in gpusig(*words, env=NO_PROXY).stderr
        assert pixels(tmp_path / "out.y4m") == pixels(site / "in.ts")

        (tmp_path / "out.y4m").write_text("older")
        assert "out.partial.y4m" in gpusig(*words, "--overwrite", env=NO_PROXY, code=1).stderr
    assert (tmp_path / "out.y4m").read_text() == "older" and count(tmp_path / "out.partial.y4m") == FRAMES


@pytest.fixture
def fetch(gpusig, site):
    def run(url, code=0, trust=True, env=NO_PROXY):
        flags = ["--ca-file", site / "ca.pem"] * trust
        return gpusig("video", "copy", url, "--allow-network", "-o", "out.y4m", *flags, code=code, env=env)

    return run


def test_a_private_ca_must_be_named(fetch, tmp_path, site):
    with files(site, site / "trusted") as server:
        url = f"https://localhost:{server.port}/in.ts"
        assert "--ca-file" in fetch(url, code=1, trust=False).stderr and not server.asked and not names(tmp_path)
        fetch(url)
    assert pixels(tmp_path / "out.y4m") == pixels(site / "in.ts")


@pytest.mark.parametrize("route", ["direct", "redirect", "playlist"])
@pytest.mark.parametrize("certificate", ["trusted", "misnamed", "untrusted"])
def test_every_server_on_the_way_is_verified(fetch, site, route, certificate):
    with files(site, site / "trusted") as first, files(site, site / certificate) as last:
        url = f"https://localhost:{last.port}/in.ts"
        (site / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{url}\n#EXT-X-ENDLIST\n")
        if route != "direct":
            url = f"https://localhost:{first.port}/" + (f"to/{last.port}/in.ts" if route == "redirect" else "list.m3u8")
        fetch(url, code=certificate != "trusted")
    assert bool(last.asked) == (certificate == "trusted")


def test_a_segment_that_is_left_out_is_reported(fetch, site):
    with files(site) as server:
        segments = "".join(f"#EXTINF:8,\n{name}.ts\n" for name in ("in", "gone"))
        (site / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n{segments}#EXT-X-ENDLIST\n")
        assert "could not be fetched" in fetch(f"http://127.0.0.1:{server.port}/list.m3u8").stderr


@pytest.mark.parametrize(
    ("scheme", "certificate"), [("rtmps", "trusted"), ("rtmps", "untrusted"), ("rtsps", "untrusted")]
)
def test_nothing_is_sent_to_an_unverified_server(fetch, site, scheme, certificate):
    with serving(Greeting, site / certificate) as server:
        fetch(f"{scheme}://localhost:{server.port}/live/stream", code=1)
    assert bool(server.asked) == (certificate == "trusted")


@pytest.mark.parametrize("certificate", ["trusted", "untrusted"])
def test_https_goes_through_a_proxy(fetch, site, certificate):
    with files(site, site / certificate) as server, serving(Proxy, target=server.port) as proxy:
        env = {**NO_PROXY, "http_proxy": f"http://127.0.0.1:{proxy.port}"}
        env["ASAN_OPTIONS"] = "detect_leaks=0:exitcode=99"  # FFmpeg 5.1's httpproxy loses two strings of the reply
        fetch(f"https://localhost:{server.port}/in.ts", code=certificate != "trusted", env=env)
    assert proxy.asked[0].startswith(f"CONNECT localhost:{server.port}")
    assert bool(server.asked) == (certificate == "trusted")


@pytest.mark.parametrize("flag", [("--ca-file", "ca.pem"), ("--timeout", 5)])
def test_network_flags_need_a_url(gpusig, site, flag):
    assert "URL" in gpusig("video", "copy", site / "in.ts", "-o", "null", *flag, code=2).stderr
