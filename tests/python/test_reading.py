"""read(), on files that other programs wrote, and operators(), against the command's list."""

import re

import numpy as np
import pytest
import scipy.io.wavfile

from gpusig import operators, read
from media import tool
from recordings import write_study
from reference import in_double, noise


@pytest.mark.parametrize(
    ("stored", "scaled"), [("int16", "float32"), ("int32", "float64"), ("float32", "float32"), ("float64", "float64")]
)
@pytest.mark.parametrize("frames", [0, 1, 700_000])
def test_wav(tmp_path, stored, scaled, frames):
    x = noise((frames, 2), stored)
    scipy.io.wavfile.write(tmp_path / "a.wav", 8000, x)
    recording, raw = read(tmp_path / "a.wav"), read(tmp_path / "a.wav", pcm=True)
    assert (recording.rate, recording.names, recording.start_time, recording.parts) == (8000, ("", ""), None, 1)
    assert (recording.samples.dtype, raw.samples.dtype) == (scaled, stored)
    np.testing.assert_array_equal(recording.samples, in_double(x).T)
    np.testing.assert_array_equal(raw.samples, x.T)


@pytest.mark.parametrize(("start", "frames"), [(0, 0), (10, 5), (90, 50), (30, None), (100, None), (500, 5)])
def test_a_range_of_frames(tmp_path, start, frames):
    x = noise((100, 3), "complex64")
    np.save(tmp_path / "a.npy", x)
    recording = read(tmp_path / "a.npy", start=start, frames=frames)
    assert recording.rate is None
    np.testing.assert_array_equal(recording.samples, x[start:][:frames].T)


def test_a_length_that_is_found_by_decoding(gpusig, tmp_path):
    x = noise((1_200_000, 2), "int16")
    scipy.io.wavfile.write(tmp_path / "a.wav", 8000, x)
    gpusig("filter", "copy", "a.wav", "-o", "a.flac")
    np.testing.assert_array_equal(read(tmp_path / "a.flac", pcm=True).samples, x.T)


def test_roles(tmp_path):
    table = write_study(tmp_path / "a.csv")
    whole, signals = read(tmp_path / "a.csv"), read(tmp_path / "a.csv", signals_only=True)
    assert dict(zip(whole.names, whole.roles)) == {"eeg": "signal", "marker": "event", "patient": "label"}
    np.testing.assert_array_equal(whole.samples, table.T[1:])
    assert (signals.names, signals.roles) == (("eeg",), ("signal",))
    np.testing.assert_array_equal(signals.samples, table.T[1:2])


def test_tags_and_annotations(tmp_path):
    chapters = "".join(
        f"[CHAPTER]\nTIMEBASE=1/4\nSTART={start}\nEND={end}\ntitle={text}\n"
        for start, end, text in [(0, 1, "owl"), (2, 5, "wren"), (7, 8, "jay")]
    )
    (tmp_path / "notes.txt").write_text(f";FFMETADATA1\ntitle=Forêt\n{chapters}", "utf-8")
    path = tmp_path / "a.mka"
    tool(
        "ffmpeg",
        "-f",
        "lavfi",
        "-i",
        "sine=r=8000:d=2",
        "-i",
        tmp_path / "notes.txt",
        "-map_metadata",
        "1",
        "-c:a",
        "flac",
        path,
    )
    assert read(path).tags["title"] == "Forêt"
    assert read(path).annotations == ((0, 0.25, "owl"), (0.5, 0.75, "wren"), (1.75, 0.25, "jay"))
    assert read(path, start=8000, frames=4000).annotations == ((-0.5, 0.75, "wren"),)


def test_groups_missing_values_and_the_time_axis(tmp_path):
    rows = "".join(
        f"{n / 10},{box},{-1 if n == 3 else n * gain}\n" for n in range(20) for box, gain in (("a", 1.5), ("b", 2.5))
    )
    (tmp_path / "a.csv").write_text("time,box,x\n" + rows)
    second = read(tmp_path / "a.csv", by="box", missing=[-1, 999], part=1, columns="x")
    np.testing.assert_array_equal(second.samples, [[np.nan if n == 3 else 2.5 * n for n in range(20)]])
    np.save(tmp_path / "a.npy", x := noise((3, 500), "float32"))
    np.testing.assert_array_equal(read(tmp_path / "a.npy", time_axis=1).samples, x)


def test_a_table(tmp_path):
    rows = "".join(f"{1_700_000_000_000 + 10 * n};{n},5;{-n};7\n" for n in range(50))
    (tmp_path / "a.csv").write_text("made by a logger\nwhen;left (mV);right (°C);mark\n" + rows)
    options = {"time_column": "when", "time_unit": "ms", "delimiter": ";", "decimal": ",", "skip_rows": 1}
    for columns in (["left", "right"], "2-3"):
        recording = read(tmp_path / "a.csv", columns=columns, start=10, **options)
        assert (recording.names, recording.units) == (("left", "right"), ("mV", "°C"))
        assert (recording.rate, recording.start_time) == pytest.approx((100, 1_700_000_000.1), rel=1e-12)
        np.testing.assert_array_equal(recording.samples, [np.arange(10, 50) + 0.5, -np.arange(10, 50)])


@pytest.mark.filterwarnings("ignore:.*a.csv")
def test_dropped_rows(tmp_path):
    (tmp_path / "a.csv").write_text("time,x\n" + "".join(f"{n / 100},{n}\n" for n in range(200) if not 50 < n < 60))
    with pytest.raises(ValueError, match="regrid"):
        read(tmp_path / "a.csv")
    np.testing.assert_allclose(read(tmp_path / "a.csv", regrid=True).samples, [np.arange(200)], atol=1e-9)


def test_samples_with_no_header(tmp_path):
    x = noise((20, 3), "int16")
    x.astype(">i2").tofile(tmp_path / "dump")
    recording = read(tmp_path / "dump", format="s16be", raw_channels=3, rate=2e6)
    assert recording.rate == 2e6
    np.testing.assert_array_equal(recording.samples, x.T / 32768)


def test_sigmf(tmp_path):
    noise(8, "complex64").tofile(tmp_path / "a.sigmf-data")
    (tmp_path / "a.sigmf-meta").write_text(
        '{"global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.0.0"},'
        '"captures": [{"core:sample_start": 0, "core:frequency": 1e8}], "annotations": []}'
    )
    assert read(tmp_path / "a.sigmf-meta").center_frequency == 1e8


def test_signals_at_several_rates(data):
    path = data / "sensors" / "sleep-psg.edf"
    with pytest.warns(UserWarning, match="first of 2 parts"):
        fast = read(path)
    assert (fast.samples.shape, fast.rate, fast.names[0], fast.units[0]) == ((3, 30000), 100, "EEG Fpz-Cz", "uV")
    assert read(path, part=1).samples.shape == (4, 300)


def test_damage_and_mistakes(tmp_path):
    path = tmp_path / "a.wav"
    with pytest.raises(FileNotFoundError):
        read(path)
    path.write_bytes(bytes(range(256)))
    with pytest.raises(ValueError, match=r"a\.wav"):
        read(path)
    scipy.io.wavfile.write(path, 8000, noise(100, "int16"))
    for options in ({"start": -1}, {"frames": -1}, {"rate": -1}, {"columns": "x"}, {"part": 1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            read(path, **options)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.warns(UserWarning, match="truncated"):
        assert read(path).samples.shape == (1, 50)


def test_operators_are_those_of_the_command(gpusig):
    sections = gpusig("ops", "--markdown").stdout.decode().split("\n## ")[1:]
    listed = operators()
    assert list(listed) == [section.split()[0] for section in sections]
    for operator, section in zip(listed.values(), sections):
        assert operator.summary in section
        rows = re.findall(r"^\| `(\w+)` \| (.*) \| .* \| (.*) \|$", section, re.MULTILINE)
        spelt = {None: "required", "": "none"}
        assert rows == [(o.name, o.help, spelt.get(o.default, o.default)) for o in operator.options.values()]

    assert (listed["stft"].input, listed["stft"].output, listed["blur"].input) == ("samples", "spectra", "images")
    order, design, taps = (listed["lowpass"].options[name] for name in ("order", "design", "taps"))
    assert (order.type, order.range, order.choices, order.allows_auto) == ("int", (1, 64), (), False)
    assert (design.type, design.range, design.choices[0], taps.allows_auto) == ("choice", None, "butter", True)
