"""SigMF, against recordings made by hand and the sigmf package."""

import hashlib
import io
import json
import math
import os
import resource
import signal
import subprocess
import tarfile
from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import wavfile

import binding
import edf_files
from description_support import description_of
from media import Source
from raw_files import BYTES, as_npy, assert_same, values

DATATYPES = [
    kind + name + order
    for kind in "rc"
    for name in ("u8", "i8", "u16", "i16", "u32", "i32", "f32", "f64")
    for order in ([""] if name[1:] == "8" else ["_le", "_be"])
]
X = values(BYTES, "cs16")
CAPTURE = {"core:sample_start": 0, "core:frequency": 915e6, "core:datetime": "2021-06-18T23:17:51.163959Z"}


@pytest.fixture
def record(tmp_path):
    """Writes in.sigmf-meta and in.sigmf-data. Keywords are global fields, which None leaves out."""

    def record(content=BYTES, captures=(CAPTURE,), annotations=(), **fields):
        fields = {"datatype": "ci16_le", "version": "1.0.0", "sample_rate": 48000, **fields}
        fields = {f"core:{key}": value for key, value in fields.items() if value is not None}
        meta = {"global": fields, "captures": captures, "annotations": annotations}
        (tmp_path / "in.sigmf-meta").write_text(json.dumps(meta))
        (tmp_path / "in.sigmf-data").write_bytes(content)

    return record


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def written(folder):
    return json.loads((folder / "out.sigmf-meta").read_text())


def span(start, count):
    return {"core:sample_start": start, "core:sample_count": count}


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_datatype_is_read_and_kept(gpusig, record, tmp_path, datatype):
    record(datatype=datatype, num_channels=3)
    form = datatype.removeprefix("r").replace("i", "s").replace("_le", "").replace("_", "")
    assert_same(as_npy(gpusig, "in.sigmf-meta"), values(BYTES, form, 3))
    gpusig("filter", "copy", "in.sigmf-data", "-o", "out.sigmf-meta")
    assert (tmp_path / "out.sigmf-data").read_bytes() == BYTES
    assert written(tmp_path) == json.loads((tmp_path / "in.sigmf-meta").read_text())


def test_the_rate(gpusig, record, tmp_path):
    record()
    facts = json.loads(gpusig("info", "in.sigmf-data", "--json").stdout)
    assert (facts["container"], facts["frames"], facts["channels"], facts["sample_rate"]) == ("SigMF", *X.shape, 48000)
    record(sample_rate=None)
    assert "no core:sample_rate; give --rate" in gpusig("spectrogram", "in.sigmf-meta", code=2).stderr
    gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf-meta")
    assert "core:sample_rate" not in written(tmp_path)["global"]


@pytest.mark.parametrize(("time", "first"), [("23:17:51.163959Z", 0), ("23:17:51.250+02:00", 0), ("00:00:00Z", 24000)])
def test_frequency_and_start_time(record, tmp_path, time, first):
    record(captures=[{**CAPTURE, "core:sample_start": first, "core:datetime": f"2021-06-18T{time}"}])
    expected = datetime.fromisoformat(f"2021-06-18T{time}".replace("Z", "+00:00")).timestamp() - first / 48000
    with Source(tmp_path / "in.sigmf-meta") as source:
        info = binding.call("source_describe", source).contents
        assert (info.start_time, info.center_frequency) == (pytest.approx(expected, abs=1e-6, rel=0), 915e6)


@pytest.mark.parametrize("offset", [0, 5000])
def test_headers_and_a_trailer_are_skipped(gpusig, record, tmp_path, offset):
    captures = [{"core:sample_start": offset + at, "core:header_bytes": n} for at, n in ((0, 7), (500, 0), (900, 3))]
    content = b"header:" + BYTES[:3600] + b"hdr" + BYTES[3600:] + b"trailer"
    record(content, captures, trailing_bytes=7, dataset="take.dat", offset=offset)
    (tmp_path / "in.sigmf-data").rename(tmp_path / "take.dat")
    with Source(tmp_path / "in.sigmf-meta") as source:
        for frame in (895, 0, 900, len(X) - 3):
            source.seek(frame)
            assert_array_equal(source.read(10), X[frame : frame + 10])
    assert not gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf-data").stderr
    assert (tmp_path / "out.sigmf-data").read_bytes() == BYTES
    assert not any(word in str(written(tmp_path)) for word in ("_bytes", "dataset"))
    result = gpusig("filter", "copy", "in.sigmf-meta", "--type", "raw", "-o", "take.dat", "--overwrite", code=1)
    assert "other SigMF file" in result.stderr and (tmp_path / "take.dat").read_bytes() == content


def test_metadata_follows_resampling(gpusig, record, tmp_path, device):
    later = {"core:sample_start": 3001, "core:global_index": 9000, "core:frequency": 915e6}
    annotations = [{**span(301, 1), "my:level": 0.1}, span(30, 300), {"core:sample_start": 600}]
    record(BYTES, [CAPTURE, later], annotations, sha512="0" * 128, author="Ada Ü")
    gpusig(
        "filter", "resample=16k", "in.sigmf-meta", "--sample-type", "s16", "--device", device, "-o", "out.sigmf-meta"
    )
    assert written(tmp_path) == {
        "global": {
            "core:datatype": "ci16_le",
            "core:version": "1.0.0",
            "core:author": "Ada Ü",
            "core:num_channels": 1,
            "core:sample_rate": 16000,
        },
        "captures": [CAPTURE, {**later, "core:sample_start": 1000, "core:global_index": 3000}],
        "annotations": [span(10, 100), {**span(100, 1), "my:level": 0.1}, {"core:sample_start": 200}],
    }
    assert (tmp_path / "out.sigmf-data").stat().st_size == len(BYTES) // 3


def test_indices_count_from_the_offset(gpusig, record, tmp_path):
    record(BYTES, [{"core:sample_start": 302}], [span(304, 4)], offset=302)
    gpusig("filter", "resample=16k", "in.sigmf-meta", "-o", "out.sigmf-meta")
    meta = written(tmp_path)
    assert meta["global"]["core:offset"] == meta["captures"][0]["core:sample_start"] == 100
    assert meta["annotations"] == [span(100, 2)]


@pytest.mark.parametrize(
    ("centre", "edge", "expected"), [(915e6, 915.004e6, (915.005e6, 915.004e6)), (None, 4e3, (None, -1e3))]
)
def test_metadata_follows_a_shift(gpusig, record, tmp_path, centre, edge, expected):
    capture = {"core:sample_start": 0, **({"core:frequency": centre} if centre else {})}
    record(BYTES, [capture], [{**span(0, 9), "core:freq_lower_edge": edge}])
    gpusig("filter", "shift=-5k", "in.sigmf-meta", "-o", "out.sigmf-meta")
    meta = written(tmp_path)
    assert (meta["captures"][0].get("core:frequency"), meta["annotations"][0]["core:freq_lower_edge"]) == expected


@pytest.mark.parametrize("output", ["out.sigmf-meta", "out.sigmf"])
def test_the_same_input_gives_the_same_bytes(gpusig, record, tmp_path, output):
    record()
    gpusig("filter", "lowpass=3k", "in.sigmf-meta", "-o", output)
    before = files(tmp_path)
    gpusig("filter", "lowpass=3k", "in.sigmf-meta", "-o", output, "--overwrite")
    assert files(tmp_path) == before


@pytest.mark.parametrize("named", ["meta", "data"])
@pytest.mark.parametrize("there", ["meta", "data"])
def test_neither_file_is_replaced_unasked(gpusig, record, tmp_path, named, there):
    record()
    (tmp_path / f"out.sigmf-{there}").write_text("older")
    before = files(tmp_path)
    args = ("filter", "copy", "in.sigmf-meta", "-o", f"out.sigmf-{named}")
    assert f"out.sigmf-{there}: the file exists" in gpusig(*args, code=1).stderr
    assert files(tmp_path) == before
    gpusig(*args, "--overwrite")
    assert (tmp_path / "out.sigmf-data").read_bytes() == BYTES and written(tmp_path)["captures"] == [CAPTURE]


@pytest.mark.parametrize("named", ["meta", "data"])
@pytest.mark.parametrize("half", ["meta", "data"])
def test_neither_half_of_the_input_is_replaced(gpusig, record, tmp_path, named, half):
    record()
    (tmp_path / "link.sigmf-data").symlink_to(f"in.sigmf-{half}")
    (tmp_path / "link.npy").symlink_to(f"in.sigmf-{half}")
    before = files(tmp_path)
    for output in (f"in.sigmf-{half}", "link.sigmf-meta", "link.npy"):
        result = gpusig("filter", "gain=-3", f"in.sigmf-{named}", "-o", output, "--overwrite", code=1)
        assert "same file as the input" in result.stderr and files(tmp_path) == before


def test_a_failed_write_leaves_the_older_pair(gpusig, record, tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    record()
    args = ("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf-meta", "--overwrite")
    for _ in range(2):
        before = files(tmp_path)
        assert "out.sigmf-data" in gpusig(*args, "--sample-type", "f32", preexec_fn=limit, code=1).stderr
        assert files(tmp_path) == before
        gpusig(*args)


@pytest.mark.parametrize("dialect", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_reads_archives(gpusig, record, tmp_path, dialect):
    record()
    stem = "n" * (60 if dialect == tarfile.USTAR_FORMAT else 120)
    with tarfile.open(tmp_path / "in.sigmf", "w", format=dialect) as archive:
        archive.add(tmp_path, stem, recursive=False)
        for half in ("meta", "data"):
            archive.add(tmp_path / f"in.sigmf-{half}", f"{stem}/{stem}.sigmf-{half}")
    content = (tmp_path / "in.sigmf").read_bytes()
    assert_same(as_npy(gpusig, "in.sigmf"), X)
    assert_same(as_npy(gpusig, "-", input=content), X)
    assert f"truncated: the archive declares {len(BYTES)} bytes" in gpusig("info", "-", input=content[:50_000]).stderr
    assert "0 .sigmf-meta files" in gpusig("info", "-", input=content[:512], code=1).stderr


def test_standard_output_gets_an_archive(gpusig, record):
    record()
    content = gpusig("filter", "copy", "in.sigmf-meta", "-o", "-").stdout
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        assert archive.extractfile("recording/recording.sigmf-data").read() == BYTES
        assert json.load(archive.extractfile("recording/recording.sigmf-meta"))["captures"] == [CAPTURE]
    assert gpusig("filter", "copy", "-", "--type", "raw", "-o", "-", input=content).stdout == BYTES
    assert "a pair" in gpusig("filter", "copy", "in.sigmf-meta", "--type", "sigmf-meta", "-o", "-", code=2).stderr


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": None}, "no core:datatype"),
        ({"datatype": "cf16_le"}, "'cf16_le'"),
        ({"num_channels": 0}, "0 channels"),
        ({"num_channels": 2**40}, f"{2**40} channels"),
        ({"num_channels": "2"}, "core:num_channels is not a whole number"),
        ({"dataset": "../in.sigmf-data"}, "not the name of a file in its folder"),
        ({"dataset": "-"}, "No such file"),
        ({"captures": {}}, "captures is not a list"),
        ({"captures": [{"core:sample_start": 9}, {"core:sample_start": 0}]}, "out of order"),
        ({"captures": [{"core:header_bytes": -4}]}, "core:header_bytes"),
        ({"annotations": [span(2**63 - 1, 1)]}, "core:sample_start"),
    ],
)
def test_bad_metadata(gpusig, record, fields, cause):
    record(**fields)
    assert cause in gpusig("info", "in.sigmf-meta", code=1).stderr


@pytest.mark.parametrize(
    ("fields", "cause", "frames"),
    [
        ({"content": BYTES + b"1"}, "only 1 of its 4 bytes", len(X)),
        ({"captures": [{"core:sample_start": 2**60, "core:header_bytes": 4}]}, "truncated", len(X)),
        ({"captures": [{"core:sample_start": 9, "core:header_bytes": 2**60}]}, "truncated", 9),
        ({"captures": [CAPTURE, {"core:sample_start": 9, "core:frequency": 1}]}, "frequency changes", len(X)),
        ({"captures": [{**CAPTURE, "core:datetime": "noon"}]}, "core:datetime", len(X)),
    ],
)
def test_warnings(gpusig, record, fields, cause, frames):
    record(**fields)
    result = gpusig("info", "in.sigmf-meta", "--json")
    assert cause in result.stderr and json.loads(result.stdout)["frames"] == frames


def test_a_missing_or_broken_half(gpusig, record, tmp_path):
    record()
    (tmp_path / "in.sigmf-meta").write_text('{\n"global": ]')
    assert "in.sigmf-meta: line 2" in gpusig("info", "in.sigmf-data", code=1).stderr
    os.unlink(tmp_path / "in.sigmf-meta")
    assert "in.sigmf-meta: No such file or directory; give --format" in gpusig("info", "in.sigmf-data", code=1).stderr
    assert_same(as_npy(gpusig, "in.sigmf-data", "--format", "cs16"), X)


@pytest.mark.parametrize("output", ["out.sigmf-meta", "out.sigmf"])
@pytest.mark.parametrize("source", ["in.sigmf-meta", "in.cu8", "in.wav", "in.npy"])
def test_the_package_reads_what_is_written(gpusig, record, tmp_path, source, output):
    record(annotations=[span(50, 9), span(2, 3)], sha512="0" * 128)
    (tmp_path / "in.cu8").write_bytes(BYTES)
    wavfile.write(tmp_path / "in.wav", 8000, np.frombuffer(BYTES, "i2").reshape(-1, 2))
    np.save(tmp_path / "in.npy", X.astype("c8"))
    gpusig("filter", "copy", source, "--rate", "1M", "-o", output)
    recording = pytest.importorskip("sigmf.sigmffile").fromfile(str(tmp_path / output))
    recording.validate()
    expected = {"in.cu8": values(BYTES, "cu8"), "in.wav": values(BYTES, "s16", 2)}.get(source, X)
    assert_array_equal(recording.read_samples(), expected.squeeze())
    assert recording.get_global_field("core:sample_rate") == 1e6


def test_reads_the_archive_that_the_package_writes(gpusig, record, tmp_path):
    record()
    recording = pytest.importorskip("sigmf.sigmffile").fromfile(str(tmp_path / "in.sigmf-meta"))
    recording.archive(str(tmp_path / "theirs.sigmf"))
    assert_same(as_npy(gpusig, "theirs.sigmf"), X)


@pytest.mark.parametrize(
    ("fields", "broken"),
    [
        ({"core:datetime": "2021-06-19T00:17:51Z"}, True),
        ({"core:global_index": 1000}, True),
        ({"core:datetime": "2021-06-18T23:17:51.164Z"}, False),
        ({"core:global_index": 2}, False),
    ],
)
def test_a_break_between_captures_is_reported(gpusig, record, fields, broken):
    record(captures=(CAPTURE, {"core:sample_start": 2, **fields}))
    assert ("between captures" in gpusig("info", "in.sigmf-meta").stderr) == broken


@pytest.mark.parametrize("datatype", ["ci16_le", "ri16_le", "ri32_le"])
@pytest.mark.parametrize("later", [{"core:global_index": 4820}, {"core:datetime": "2021-06-18T23:17:52.368959Z"}])
def test_a_break_between_captures_is_a_gap(gpusig, record, tmp_path, datatype, later):
    captures = [CAPTURE, {"core:sample_start": 20, "core:frequency": 915e6, **later}]
    notes = [{"core:sample_start": 4}, span(16, 8), span(40, 4)]
    record(BYTES, captures, notes, datatype=datatype, sample_rate=4000, sha512=hashlib.sha512(BYTES).hexdigest())
    x = values(BYTES, datatype[:-3].removeprefix("r").replace("i", "s"))
    gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.npy")
    assert_array_equal(np.load(tmp_path / "out.npy").ravel(), np.insert(x.ravel(), 20, np.full(4800, np.nan)))
    assert description_of(tmp_path / "in.sigmf-meta")[1] == [(0.001, 0.004, ""), (0.004, 1.202, ""), (1.21, 0.001, "")]
    gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf-meta")
    assert written(tmp_path)["captures"] == captures and (tmp_path / "out.sigmf-data").read_bytes() == BYTES


@pytest.mark.parametrize("time", ["2021-06-19T23:00:00Z", "2021-06-18T23:00:00Z"], ids=["a day", "backwards"])
def test_a_break_that_cannot_be_filled_is_refused(gpusig, record, tmp_path, time):
    record(captures=(CAPTURE, {"core:sample_start": 2, "core:datetime": time}))
    assert "write .sigmf" in gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.npy", code=1).stderr
    assert not (tmp_path / "out.npy").exists()
    gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf")
    gpusig("filter", "copy", "in.sigmf-meta", "--rate", "48k", "-o", "out.npy")
    assert_same(np.load(tmp_path / "out.npy"), X)


@pytest.mark.parametrize("size", [4, 108, 112, 128, 240, len(BYTES)])
def test_the_checksum_is_compared(gpusig, record, size):
    digest = hashlib.sha512(BYTES[:size]).hexdigest()
    record(BYTES[:size], sha512=digest.upper())
    assert not gpusig("info", "in.sigmf-meta").stderr
    record(BYTES[: size - 1] + bytes([BYTES[size - 1] ^ 1]), sha512=digest)
    assert "does not match its core:sha512" in gpusig("info", "in.sigmf-meta").stderr


def test_a_long_recording_is_checked_as_it_is_read(gpusig, record, tmp_path):
    content = bytes(65 << 20)
    record(b"", sha512=hashlib.sha512(content).hexdigest())
    for size in (len(content), len(content) + 4):
        os.truncate(tmp_path / "in.sigmf-data", size)
        result = gpusig("filter", "copy", "in.sigmf-meta", "--type", "cs16", "-o", "-", stdout=subprocess.DEVNULL)
        assert ("core:sha512" in result.stderr) == (size != len(content))


def test_numbers_that_only_python_writes(gpusig, record, tmp_path):
    fields = {"my:a": [math.nan, -math.inf, 2**63, -(10**30), 2**63 - 1], "my:b": 'NaN "1e999" \\', "my:c": "\ufdd0x\0"}
    record(annotations=[{**span(1, 2), **fields}])
    assert not gpusig("filter", "copy", "in.sigmf-meta", "-o", "out.sigmf-meta").stderr
    assert repr(written(tmp_path)["annotations"]) == repr([{**span(1, 2), **fields}])


def test_a_dataset_that_is_a_fifo(gpusig, record, tmp_path):
    record(dataset="fifo")
    os.mkfifo(tmp_path / "fifo")
    assert "not a regular file" in gpusig("info", "in.sigmf-meta", code=1, timeout=20).stderr


def test_the_description_is_read(record, tmp_path):
    captures = [{**CAPTURE, "core:sample_start": 1000}, {"core:sample_start": 25000, "core:frequency": 916e6}]
    notes = [
        {**span(13000, 6000), "core:label": "burst", "core:comment": "strong"},
        {"core:sample_start": 19000, "core:comment": "to the end"},
    ]
    record(BYTES, captures, notes, offset=1000, description="A pass", author="Ada Ü")
    assert description_of(tmp_path / "in.sigmf-meta") == (
        {"comment": "A pass", "artist": "Ada Ü"},
        [(0.25, 0.125, "burst"), (0.375, 0.125, "to the end"), (0.5, 0, "new capture, 916000000 Hz")],
    )


@pytest.mark.parametrize("output", ["out.sigmf-meta", "out.sigmf"])
@pytest.mark.parametrize("name", ["in.edf", "-"])
def test_annotations_come_from_another_format(gpusig, tmp_path, name, output):
    notes = {0: "+0.5\x152\x14Arousal\x14\0", 1: "+1.25\x14Ende ü\x14\0"}
    raw = edf_files.make([edf_files.wave("a", 200, 4), edf_files.annotations(range(4), notes)], kind="EDF+C")
    (tmp_path / "in.edf").write_bytes(raw)
    gpusig("filter", "resample=100", name, "-o", output, input=raw)
    recording = pytest.importorskip("sigmf.sigmffile").fromfile(str(tmp_path / output))
    recording.validate()
    assert recording.get_annotations() == [
        {**span(50, 200), "core:label": "Arousal"},
        {**span(125, 0), "core:label": "Ende ü"},
    ]
    assert len(recording.read_samples()) == 400


def test_tags_come_from_another_format(gpusig, tmp_path):
    tags = ("-metadata", "artist=Ada Ü", "-metadata", "comment=A pass")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=d=0.1", *tags, tmp_path / "in.flac"], check=True
    )
    gpusig("filter", "copy", "in.flac", "-o", "out.sigmf-meta")
    fields = written(tmp_path)["global"]
    assert (fields["core:author"], fields["core:description"]) == ("Ada Ü", "A pass")
