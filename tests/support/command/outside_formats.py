"""A recording with all its description, and each format's writer and reader of it from outside gpusig."""

import dataclasses
import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from media import chunk, tool
from sound_support import cues, decode, marks_of, probe, wav_chunks

mne = pytest.importorskip("mne")
obspy = pytest.importorskip("obspy")
pyedflib = pytest.importorskip("pyedflib")
sigmf = pytest.importorskip("sigmf")

LAYOUTS = {1: ["mono"], 2: ["stereo"], 4: ["quad"], 6: ["5.1"], 8: ["7.1"]}


@dataclasses.dataclass
class Recording:
    """What a format does not hold is None."""

    signals: np.ndarray  # (frames, channels)
    rate: float
    codes: np.ndarray = None  # of a last channel, "Marker"
    names: list = None
    unit: str = None
    start: float = None
    artist: str = None
    patient: str = None
    notes: list = None  # of (onset, text)
    layout: str = None

    @property
    def samples(self):
        return self.signals if self.codes is None else np.column_stack([self.signals, self.codes])

    def only(self, fields):
        optional = [field.name for field in dataclasses.fields(self)][2:]
        return dataclasses.replace(self, **{name: None for name in optional if name not in fields})


def iso(start):
    return datetime.fromtimestamp(start, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def unix(text):
    return pd.Timestamp(text).timestamp() if text else None


def write_csv(path, r):
    table = pd.DataFrame(r.signals.round(6), columns=[f"{name} ({r.unit})" for name in r.names])
    table.insert(0, "time", np.arange(len(table)) / r.rate)
    if r.codes is not None:
        table["Marker"] = r.codes
    table["note"] = pd.Series({round(onset * r.rate): text for onset, text in r.notes}, dtype=object)
    header = f"# start: {iso(r.start)}\n# artist: {r.artist}\n# patient: {r.patient}\n"
    path.write_text(header + table.to_csv(index=False))


def read_csv(path, _):
    keys = dict(line[2:].split(": ", 1) for line in path.read_text().splitlines() if line.startswith("# "))
    table = pd.read_csv(path, comment="#")
    time, texts = table.pop(table.columns[0]), [name for name in table if name in ("note", "annotation")]
    notes = [(time[row], text) for name in texts for row, text in table[name].dropna().items()]
    table = table.drop(columns=[*texts, "annotation duration (s)"], errors="ignore")
    unit = table.columns[0].partition(" (")[2]
    names = [column.partition(" (")[0] for column in table]
    start, artist, patient = unix(keys.get("start")), keys.get("artist"), keys.get("patient")
    return Recording(
        table.to_numpy(), (len(time) - 1) / time.iloc[-1], None, names, unit[:-1], start, artist, patient, notes
    )


def write_edf(path, r):
    top = 2**23 - 1 if path.suffix == ".bdf" else 2**15 - 1
    kind = pyedflib.FILETYPE_BDFPLUS if path.suffix == ".bdf" else pyedflib.FILETYPE_EDFPLUS
    limits = {"sample_frequency": r.rate, "digital_min": -top, "digital_max": top}
    headers = [{"label": n, "dimension": r.unit, "physical_min": -1, "physical_max": 1, **limits} for n in r.names]
    headers += [{"label": "Marker", "dimension": "", "physical_min": -top, "physical_max": top, **limits}]
    with pyedflib.EdfWriter(str(path), r.samples.shape[1], kind) as file:
        file.setSignalHeaders(headers[: r.samples.shape[1]])
        file.setStartdatetime(datetime.fromtimestamp(r.start, UTC).replace(tzinfo=None))
        file.setPatientCode(r.patient)
        file.set_number_of_annotation_signals(len(r.notes))
        file.writeSamples(list(np.ascontiguousarray(r.samples.T)))
        for onset, text in r.notes:
            file.writeAnnotation(onset, -1, text)


def read_edf(path, _):
    raw = (mne.io.read_raw_bdf if path.suffix == ".bdf" else mne.io.read_raw_edf)(path, verbose="error")
    notes = list(zip(raw.annotations.onset, raw.annotations.description))
    with pyedflib.EdfReader(str(path)) as file:
        samples = np.column_stack([file.readSignal(i) for i in range(file.signals_in_file)])
        unit = file.getPhysicalDimension(0)
    start, patient = raw.info["meas_date"].timestamp(), path.read_bytes()[8:88].decode()
    return Recording(samples, raw.info["sfreq"], None, raw.ch_names, unit, start, None, patient, notes)


def write_mseed(path, r):
    header = {"sampling_rate": r.rate, "starttime": obspy.UTCDateTime(r.start), "station": "ABC"}
    traces = [obspy.Trace(x.copy(), {**header, "channel": f"HH{i}"}) for i, x in enumerate(r.signals.T)]
    obspy.Stream(traces).write(str(path), format="MSEED")


def read_mseed(path, _):
    traces = obspy.read(str(path), format="MSEED")
    stats = traces[0].stats
    return Recording(np.column_stack([t.data for t in traces]), stats.sampling_rate, start=stats.starttime.timestamp)


def write_npy(path, r):
    np.save(path, r.samples)


def read_npy(path, rate):
    return Recording(np.load(path), rate)


def write_sigmf(path, r):
    r.signals.astype("<f4").tofile(path.with_suffix(".sigmf-data"))
    fields = {"datatype": "rf32_le", "sample_rate": r.rate, "num_channels": r.signals.shape[1], "author": r.artist}
    meta = {
        "global": {"core:version": "1.0.0", **{f"core:{key}": value for key, value in fields.items()}},
        "captures": [{"core:sample_start": 0, "core:datetime": iso(r.start)}],
        "annotations": [
            {"core:sample_start": round(onset * r.rate), "core:sample_count": 1, "core:label": text}
            for onset, text in r.notes
        ],
    }
    path.write_text(json.dumps(meta))


def read_sigmf(path, _):
    file = sigmf.fromfile(path)
    rate, channels = (file.get_global_field(f"core:{key}") for key in ("sample_rate", "num_channels"))
    return Recording(
        file.read_samples().reshape(-1, channels),
        rate,
        start=unix(file.get_captures()[0].get("core:datetime")),
        artist=file.get_global_field("core:author"),
        notes=[(note["core:sample_start"] / rate, note["core:label"]) for note in file.get_annotations()],
    )


def write_sound(path, r):
    lines = [";FFMETADATA1", f"artist={r.artist}"]
    for i, (onset, text) in enumerate(r.notes or ()):
        if path.suffix in (".flac", ".ogg", ".opus"):  # FFmpeg's own chapters there are absent, or up to a second late
            lines += [f"CHAPTER{i:03}=00:00:{onset:06.3f}", f"CHAPTER{i:03}NAME={text}"]
        else:
            lines += ["[CHAPTER]", "TIMEBASE=1/1000", *(f"{k}={round(onset * 1000)}" for k in ("START", "END"))]
            lines += [f"title={text}"]
    path.with_suffix(".meta").write_text("\n".join(lines) + "\n")
    raw = ("-f", "f64le", "-ar", r.rate, "-ac", r.signals.shape[1], "-channel_layout", r.layout, "-i", "-")
    meta = (
        "-i",
        path.with_suffix(".meta"),
        "-map_metadata",
        1,
        *(("-write_id3v2", 1) if path.suffix == ".aiff" else ()),
    )
    tool("ffmpeg", *raw, *meta, path, input=r.signals.tobytes())
    if path.suffix == ".wav":
        marks = cues([(round(onset * r.rate), 0, text) for onset, text in r.notes])
        path.write_bytes(chunk(b"RIFF", path.read_bytes()[8:] + marks))


def read_sound(path, _):
    found = probe(path)
    tags, sound, rate = found["tags"], found["sound"], int(found["sound"]["sample_rate"])
    notes = [(float(each["start_time"]), each["tags"]["title"]) for each in found["chapters"]]
    if path.suffix == ".wav" and b"cue " in wav_chunks(path):
        notes = [(frame / rate, text) for frame, _, text in marks_of(path)]
    start = tags.get("creation_time")
    if path.suffix == ".wav" and start:
        start = f"{tags['date']}T{start}Z"
    layout = sound.get("channel_layout", LAYOUTS.get(sound["channels"], [None])[0] if sound["channels"] < 3 else None)
    artist = tags.get("artist", tags.get("author"))
    return Recording(
        decode(path, sound["channels"]), rate, start=unix(start), artist=artist, notes=notes, layout=layout
    )


@dataclasses.dataclass
class Format:
    write: object
    read: object
    given: str  # the fields that the outside writer stores
    held: str  # and those that the outside reader finds
    tolerance: float = 1e-3


LOSSY = 0.25  # enough to tell which tone a channel has; Vorbis codes its LFE channel coarsely
SOUND = "layout artist notes"
EDF = "codes names unit start patient notes"
FORMATS = {
    "csv": Format(write_csv, read_csv, f"{EDF} artist", f"{EDF} artist"),
    "edf": Format(write_edf, read_edf, EDF, EDF),
    "bdf": Format(write_edf, read_edf, EDF, EDF),
    "mseed": Format(write_mseed, read_mseed, "start", "codes start"),
    "npy": Format(write_npy, read_npy, "codes", "codes"),
    "sigmf-meta": Format(write_sigmf, read_sigmf, "start artist notes", "codes start artist notes"),
    "wav": Format(write_sound, read_sound, SOUND, f"{SOUND} codes start"),
    "aiff": Format(write_sound, read_sound, SOUND, f"{SOUND} codes start"),
    "caf": Format(write_sound, read_sound, "layout artist", "layout artist codes start"),
    "w64": Format(write_sound, read_sound, "layout", "layout codes"),
    "flac": Format(write_sound, read_sound, SOUND, f"{SOUND} start"),
    "ogg": Format(write_sound, read_sound, SOUND, f"{SOUND} start", LOSSY),
    "opus": Format(write_sound, read_sound, SOUND, f"{SOUND} start", LOSSY),
    "mp3": Format(write_sound, read_sound, SOUND, f"{SOUND} start", LOSSY),
}
