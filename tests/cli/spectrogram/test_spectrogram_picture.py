"""How `gpusig spectrogram` lays out and labels its pictures, read from the text of the SVG."""

import os

import numpy as np
import pytest

from spectrogram_support import LEVELS, Drawing, assert_text_is_apart, noise, open_png, tone, wav_bytes

SECONDS = 10


@pytest.fixture
def render(gpusig, tmp_path):
    def run(*flags, channels=1, **options):
        (tmp_path / "in.wav").write_bytes(wav_bytes(noise(SECONDS * 8000, channels)))
        return gpusig("spectrogram", "in.wav", "-o", "-", "--device", "cpu", *flags, **options)

    return run


@pytest.fixture
def draw(render):
    return lambda *flags, **options: Drawing(render("--type", "svg", *flags, **options).stdout)


@pytest.mark.parametrize(
    ("flags", "unit", "labels"),
    [
        (["-x", 400], "s", "0 2 4 6 8 10"),
        (["-x", 400, "-d", "250ms"], "ms", "0 50 100 150 200 250"),
        (["-x", 400, "-S", 4.2, "-d", 0.5], "s", "4.2 4.3 4.4 4.5 4.6 4.7"),
        (["-x", 400, "--rate", "200M"], "µs", "0 100 200 300 400"),
        (["-x", 400, "--rate", 500], "m:ss", "0:00 0:30 1:00 1:30 2:00 2:30"),
        (["-x", 400, "--rate", 500, "-S", "1:59", "-d", 2], "m:ss", "1:59.0 1:59.5 2:00.0 2:00.5 2:01.0"),
        (["-x", 400, "--rate", 10], "h:mm:ss", "0:00:00 0:30:00 1:00:00 1:30:00 2:00:00"),
    ],
)
def test_time_ticks(draw, flags, unit, labels):
    drawing = draw(*flags)
    assert f"Time ({unit})" in drawing.words
    assert list(drawing.time_ticks()) == labels.split()


@pytest.mark.parametrize(
    ("flags", "unit", "labels"),
    [
        ([], "kHz", "0 1 2 3 4"),
        (["--freq", "40:70"], "Hz", "40 45 50 55 60 65 70"),
        (["--freq", "2k:"], "kHz", "2.0 2.5 3.0 3.5 4.0"),
        (["--rate", "2.4M"], "MHz", "0.0 0.2 0.4 0.6 0.8 1.0 1.2"),
        (["--rate", 0.8], "Hz", "0.0 0.1 0.2 0.3 0.4"),
        (["--rate", 0.01], "mHz", "0 1 2 3 4 5"),
        (["--freq-scale", "log", "--freq", "20:2k"], "Hz", "20 50 100 200 500 1k 2k"),
        (["--freq-scale", "mel", "--rate", "44.1k"], "Hz", "0 500 1k 2k 5k 10k 20k"),
    ],
)
def test_frequency_ticks(draw, flags, unit, labels):
    drawing = draw("-y", 200, *flags)
    assert f"Frequency ({unit})" in drawing.words
    assert list(drawing.frequency_ticks()) == labels.split()


@pytest.mark.parametrize(
    ("flags", "title", "labels"),
    [
        ([], "Level (dBFS)", "−120 −100 −80 −60 −40 −20 0"),
        (["-z", 30, "-Z", -20], "Level (dBFS)", "−50 −45 −40 −35 −30 −25 −20"),
        (["--scale", "psd", "-z", 60, "-Z", -30], "Density (dB/Hz)", "−90 −80 −70 −60 −50 −40 −30"),
        (["--linear", "-Z", -40], "Amplitude², FS² (×1e−4)", "0.0 0.2 0.4 0.6 0.8 1.0"),
    ],
)
def test_colour_bar(draw, flags, title, labels):
    drawing = draw("-y", 200, *flags)
    assert title in drawing.words
    assert drawing.level_ticks() == labels.split()


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ([], (1200, 768)),
        (["-x", 333, "-y", 77], (333, 154)),
        (["-X", 50], (500, 768)),
        (["-X", 50, "-d", 2], (100, 768)),
        (["-X", 50, "-S", 4], (300, 768)),
        (["-X", 200, "-x", 500], (500, 768)),
        (["-X", 20, "-x", 500], (200, 768)),
    ],
)
def test_raw_size(render, flags, size):
    picture = open_png(render("-r", *flags, channels=2).stdout)
    assert picture.size == size
    assert np.asarray(picture).max() < LEVELS


def test_png_and_svg_hold_the_same_panels(render, draw):
    drawing, page = draw(channels=3), open_png(render(channels=3).stdout)
    assert page.size == (drawing.width, drawing.height)
    assert [w for w in drawing.words if w.startswith("Channel")] == ["Channel 1", "Channel 2", "Channel 3"]
    for p in drawing.panels:
        assert np.array_equal(page.crop((p.x, p.y, p.x + p.picture.width, p.y + p.picture.height)), p.picture)
    assert "Channel 3" in draw("--channel", 3, channels=3).words


def test_footer_gives_the_settings(gpusig):
    flags = ["--type", "svg", "-o", "-", "--nfft", 512, "--hop", 64, "-w", "hamming", "--detrend", "constant"]
    words = Drawing(gpusig("spectrogram", "-", *flags, input=wav_bytes(tone(1000, 2, 8000, 0.1))).stdout).words
    assert words[-7:] == [
        "8 kHz",
        "2 s",
        "hamming window of 512 (64 ms), hop 64",
        "FFT 512 (15.6 Hz a bin)",
        "mean removed",
        "max pooling",
        "peak −20.0 dBFS",
    ]


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        (None, "in.wav"),
        ("Überraschung – Ωμέγα 鯨の歌 🐋", "Überraschung – Ωμέγα 鯨の歌 🐋"),
        ('<a href="x">&amp; 100%s ]]>', '<a href="x">&amp; 100%s ]]>'),
        (os.fsdecode(b"a\xffb\xc0\x80c\xed\xa0\x80d\xef\xbf\xbfe\x1b\xe2\x82"), "a�b��c�d�e���"),
    ],
)
def test_title(render, draw, title, shown):
    flags = ["-t", title] if title else []
    assert draw(*flags).words[0] == shown
    assert np.asarray(open_png(render(*flags).stdout))[16:36, :100].max() > 250


def test_a_long_title_keeps_both_ends(draw):
    title = draw("-x", 300, "-t", "début " + "é" * 400 + " fin").words[0]
    assert title.startswith("début é")
    assert title.endswith("é fin")
    assert title.count("…") == 1


@pytest.mark.parametrize("size", [(1, 1), (30, 20), (179, 140), (200, 159), (640, 64), (3000, 900)], ids=str)
@pytest.mark.parametrize(
    ("channels", "flags"),
    [
        (1, ["-t", "W" * 2000]),
        (1, ["--rate", 0.1, "-S", "100:00:00", "-d", 30, "--freq", "0.0101:0.0102", "--linear", "--scale", "psd"]),
        (2, ["--freq-scale", "log", "-t", ""]),
        (5, ["--freq-scale", "mel", "--rate", "96k", "-z", 7, "-Z", -100.5]),
    ],
)
def test_nothing_overlaps_or_is_clipped(draw, size, channels, flags):
    drawing = draw("-x", size[0], "-y", size[1] // channels or 1, "--nfft", 64, *flags, channels=channels)
    assert_text_is_apart(drawing)
    assert drawing.time_ticks()


@pytest.mark.parametrize(
    ("flags", "light", "grey"),
    [
        ([], False, False),
        (["-l"], True, False),
        (["-m"], False, True),
        (["-lm"], True, True),
        (["-l", "--colormap", "ice"], True, False),
    ],
)
def test_light_and_monochrome(render, flags, light, grey):
    picture = open_png(render("-x", 100, *flags).stdout)
    rgb = np.asarray(picture.convert("RGB"))
    assert (rgb[0, 0].min() > 200) == light
    assert (min(picture.getpalette()[:3]) > 200) == light
    assert (np.ptp(rgb, axis=2).max() == 0) == grey


def test_without_fonts_it_still_draws(render, tmp_path):
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{tmp_path}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    result = render(env={**os.environ, "FONTCONFIG_FILE": str(tmp_path / "fonts.conf")})
    assert "no fonts are installed" in result.stderr
    assert np.asarray(open_png(result.stdout))[16:36, :100].max() > 245
