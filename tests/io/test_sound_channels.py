"""What a sound file's channels are: speakers, one of several tracks, or I and Q."""

import json
import struct

import numpy as np
import pytest
from scipy.io import wavfile

from media import chunk, needs_module, noise, scaled, tool, wav_bytes
from sound_support import START, decode, info, probe, wav_chunks

LAYOUTS = {
    "2.1": "FL FR LFE",
    "3.0": "FL FR FC",
    "4.0": "FL FR FC BC",
    "quad": "FL FR BL BR",
    "5.1": "FL FR FC LFE BL BR",
    "5.1(side)": "FL FR FC LFE SL SR",
    "6.1": "FL FR FC LFE BC SL SR",
    "7.1": "FL FR FC LFE BL BR SL SR",
}
TONES = {"LFE": 60, "FL": 300, "FR": 500, "FC": 700, "BL": 900, "BR": 1100, "BC": 1300, "SL": 1500, "SR": 1700}
IN_OGG = {"2.1": "5.1", "4.0": "6.1", "5.1(side)": "5.1"}


def tones(hertz):
    return (8000 * np.sin(2 * np.pi * np.arange(9600)[:, None] * hertz / 48000)).astype(np.int16)


def heard(x):
    """Each channel's tone, or 0 for one that is silent or much weakened."""
    spectrum = abs(np.fft.rfft(x[2400:7200], axis=0)) / 2400
    return list(10 * spectrum.argmax(0) * (spectrum.max(0) > 0.15))


def encode(path, layout, *options):
    x = tones([TONES[name] for name in LAYOUTS[layout].split()])
    tool("ffmpeg", "-f", "s16le", "-ar", 48000, "-channel_layout", layout, "-i", "-", *options, path, input=x.tobytes())


def check_speakers(path, layout):
    made = IN_OGG.get(layout, layout) if path.suffix in (".ogg", ".opus") else layout
    assert probe(path)["sound"]["channel_layout"] == made, path.name
    names = LAYOUTS[layout if layout == "5.1(side)" else made].split()
    assert heard(decode(path, len(names))) == [TONES[n] * (n in LAYOUTS[layout].split()) for n in names], path.name


@needs_module
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_output_keeps_the_speakers(gpusig, tmp_path, layout):
    encode(tmp_path / "in.wav", layout)
    for form in ("w64", "aiff", "caf", "flac", "ogg", "opus"):
        said = gpusig("filter", "gain=-1", "in.wav", "-o", f"out.{form}").stderr
        assert ("silent" in said) == (layout in ("2.1", "4.0") and form in ("ogg", "opus"))
        check_speakers(tmp_path / f"out.{form}", layout)
        gpusig("filter", "copy", f"out.{form}", "-o", f"{form}.wav")
        if layout not in IN_OGG or form not in ("ogg", "opus"):
            check_speakers(tmp_path / f"{form}.wav", layout)


@needs_module
@pytest.mark.parametrize(
    ("name", "layout"),
    [(name, "5.1") for name in ("ogg", "opus", "m4a", "alac.caf", "wv")]
    + [(name, "7.1") for name in ("ogg", "flac", "aiff", "caf", "w64")]
    + [("ac3", "5.1(side)"), ("caf", "5.1(side)"), ("flac", "2.1"), ("caf", "2.1"), ("aiff", "4.0"), ("caf", "4.0")],
)
def test_every_input_gives_its_speakers(gpusig, tmp_path, name, layout):
    encode(tmp_path / f"in.{name}", layout, *(("-c:a", "alac") if "alac" in name else ()))
    gpusig("filter", "copy", f"in.{name}", "-o", "out.wav")
    check_speakers(tmp_path / "out.wav", layout)


@needs_module
def test_a_layout_in_another_order_is_sorted(gpusig, tmp_path):
    x = tones([TONES[name] for name in ("FC", "FL", "FR", "SL", "SR", "LFE")])
    desc = b"desc" + struct.pack(">qd4s5I", 32, 48000, b"lpcm", 2, 12, 1, 6, 16)
    chan = b"chan" + struct.pack(">q3I", 12, 124 << 16 | 6, 0, 0)  # kAudioChannelLayoutTag_MPEG_5_1_D
    (tmp_path / "in.caf").write_bytes(
        b"caff\0\1\0\0" + desc + chan + b"data" + struct.pack(">qI", x.nbytes + 4, 0) + x.tobytes()
    )
    gpusig("filter", "copy", "in.caf", "-o", "out.wav")
    check_speakers(tmp_path / "out.wav", "5.1(side)")


@needs_module
@pytest.mark.parametrize("form", ["ogg", "opus"])
@pytest.mark.parametrize("channels", [3, 6, 8, 9])
def test_microphones_are_not_taken_for_an_lfe(gpusig, tmp_path, form, channels):
    hertz = [2000 + 500 * c for c in range(channels)]
    wavfile.write(tmp_path / "in.wav", 48000, tones(hertz))
    gpusig("filter", "copy", "in.wav", "-o", f"out.{form}")
    gpusig("filter", "copy", f"out.{form}", "-o", "out.npy")
    assert probe(tmp_path / f"out.{form}")["sound"]["sample_rate"] == "48000"
    assert heard(decode(tmp_path / f"out.{form}", channels)) == heard(np.load(tmp_path / "out.npy")) == hertz


def test_speakers_that_ogg_lacks_are_refused(gpusig, tmp_path):
    tool("ffmpeg", "-f", "lavfi", "-i", "anullsrc=cl=7.1(wide):d=0.1", tmp_path / "in.wav")
    assert "no channel layout" in gpusig("filter", "copy", "in.wav", "-o", "out.ogg", code=1).stderr
    assert not (tmp_path / "out.ogg").exists()


@needs_module
@pytest.mark.parametrize("form", ["mka", "mp4", "ogg"])
def test_one_of_two_tracks(gpusig, tmp_path, form):
    for name, hertz in (("a", 500), ("b", 900)):
        wavfile.write(tmp_path / f"{name}.wav", 48000, tones([hertz]))
    tool("ffmpeg", "-i", tmp_path / "a.wav", "-i", tmp_path / "b.wav", "-map", 0, "-map", 1, tmp_path / f"in.{form}")
    said = gpusig("filter", "copy", f"in.{form}", "-o", "1.npy").stderr
    assert "track 1 of 2" in said and "--track" in said
    assert not gpusig("filter", "copy", f"in.{form}", "--track", 2, "-o", "2.npy").stderr
    assert [heard(np.load(tmp_path / f"{i}.npy")) for i in (1, 2)] == [[500], [900]]
    assert "only 2" in gpusig("filter", "copy", f"in.{form}", "--track", 3, "-o", "3.npy", code=2).stderr
    assert "only 1" in gpusig("filter", "copy", "a.wav", "--track", 2, "-o", "3.npy", code=2).stderr


def stations(path, before=b""):
    """AM at +50 kHz with a tone of 400 Hz, and at -50 kHz with one of 1000 Hz."""
    t = np.arange(24000) / 240000
    z = sum(
        (1 + 0.5 * np.sin(2 * np.pi * tone * t)) * np.exp(2j * np.pi * at * t)
        for tone, at in ((400, 50e3), (1000, -50e3))
    )
    x = np.round(6000 * np.stack([z.real, z.imag], 1)).astype(np.int16)
    path.write_bytes(wav_bytes(x, rate=240000, before=before))
    return x


AUXI = chunk(b"auxi", struct.pack("<8H16xI128x", 2024, 5, 2, 28, 10, 0, 0, 250, 7_100_000))
XML = (
    '<?xml version="1.0"?><SDR-XML-Root><Definition RadioCenterFreq="7100000" UTCSeconds="1716890400"/></SDR-XML-Root>'
)
DEMODULATE = "shift=-50k,resample=8k,am_demod"


@pytest.mark.parametrize(("before", "flags"), [(b"", ["--iq"]), (AUXI, [])], ids=["flag", "auxi"])
def test_one_station_is_demodulated(gpusig, tmp_path, before, flags):
    stations(tmp_path / "in.wav", before)
    gpusig("filter", DEMODULATE, "in.wav", *flags, "-o", "out.wav")
    spectrum = abs(np.fft.rfft(wavfile.read(tmp_path / "out.wav")[1][200:600]))
    assert spectrum[400 // 20] > 300 * spectrum[1000 // 20]
    assert b"auxi" not in wav_chunks(tmp_path / "out.wav")
    assert info(gpusig, "out.wav")["start_time"] == (START if before else None)


def test_a_demodulator_asks_what_two_channels_are(gpusig, tmp_path):
    stations(tmp_path / "in.wav")
    assert "--iq" in gpusig("filter", DEMODULATE, "in.wav", "-o", "out.wav", code=2).stderr
    assert not (tmp_path / "out.wav").exists()
    gpusig("filter", DEMODULATE, "in.wav", "--columns", "1,2", "-o", "out.wav")
    assert wavfile.read(tmp_path / "out.wav")[1].shape == (800, 2)


@pytest.mark.parametrize("form", ["wav", "flac", "npy"])
def test_iq_is_read_and_written_exactly(gpusig, tmp_path, form):
    x = stations(tmp_path / "in.wav")
    np.save(tmp_path / "in.npy", scaled(x))
    gpusig("filter", "copy", "in.wav", "-o", "in.flac")
    gpusig("filter", "copy", f"in.{form}", "--iq", "--rate", "240k", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), scaled(x) @ [1, 1j])
    gpusig("filter", "copy", f"in.{form}", "--iq", "--rate", "240k", "-o", "out.wav")
    y = wavfile.read(tmp_path / "out.wav")[1]
    assert np.array_equal(scaled(y), scaled(x)) and y.dtype == (np.float64 if form == "npy" else np.int16)


@pytest.mark.parametrize("auxi", [AUXI, chunk(b"auxi", XML.encode("utf-16-le"))], ids=["binary", "XML"])
def test_the_centre_frequency_follows_a_shift(gpusig, tmp_path, auxi):
    stations(tmp_path / "in.wav", auxi)
    gpusig("filter", "shift=-50k,resample=24k", "in.wav", "-o", "out.wav")
    assert struct.unpack_from("<4H24xI", wav_chunks(tmp_path / "out.wav")[b"auxi"]) == (2024, 5, 2, 28, 7_150_000)
    gpusig("filter", "shift=1k", "out.wav", "-o", "out.sigmf-meta")
    assert json.loads((tmp_path / "out.sigmf-meta").read_text())["captures"][0]["core:frequency"] == 7_149_000
    gpusig("filter", "copy", "out.sigmf-meta", "--iq", "-o", "back.wav")
    assert struct.unpack_from("<32xI", wav_chunks(tmp_path / "back.wav")[b"auxi"]) == (7_149_000,)


@pytest.mark.parametrize("form", ["flac", "aiff", "caf", "w64", "ogg", "opus", "mp3"])
def test_other_formats_stay_iq_with_their_centre_frequency(gpusig, tmp_path, form):
    stations(tmp_path / "in.wav", AUXI)
    gpusig("filter", "shift=-50k,resample=48k", "in.wav", "-o", f"mid.{form}")
    if form == "flac":
        assert probe(tmp_path / "mid.flac")["tags"]["iq_center_frequency"] == "7150000"
    gpusig("filter", "shift=1k", f"mid.{form}", "-o", f"out.{form}")
    gpusig("filter", "copy", f"out.{form}", "-o", "out.sigmf-meta")
    meta = json.loads((tmp_path / "out.sigmf-meta").read_text())
    assert meta["global"]["core:datatype"][0] == "c" and meta["captures"][0]["core:frequency"] == 7_149_000
    gpusig("filter", "am_demod", f"mid.{form}", "-o", f"real.{form}")
    assert b"iq_center" not in (tmp_path / f"real.{form}").read_bytes().lower()


def test_iq_needs_pairs(gpusig, tmp_path):
    wavfile.write(tmp_path / "in.wav", 8000, noise(10, 3))
    assert "in pairs" in gpusig("filter", "copy", "in.wav", "--iq", "-o", "out.npy", code=2).stderr
