"""EDF and BDF files, made and read from the specification."""

from dataclasses import dataclass

import numpy as np

SIZES = {"label": 16, "transducer": 80, "unit": 8, "low": 8, "high": 8, "first": 8, "last": 8, "filters": 80}
OPENING = {"patient": 80, "recording": 80, "date": 8, "time": 8, "size": 8, "kind": 44, "records": 8, "duration": 8}


@dataclass
class Signal:
    label: str
    stored: np.ndarray  # (records, samples); for annotations, (records, bytes)
    unit: str = "uV"
    low: object = -200
    high: object = 300
    first: object = -2048
    last: object = 2047
    transducer: str = "AgCl"
    filters: str = "HP:0.1Hz"

    @property
    def step(self):
        return (float(self.high) - float(self.low)) / (int(self.last) - int(self.first))

    @property
    def values(self):
        return float(self.low) + (self.stored.ravel() - int(self.first)) * self.step


def wave(label, samples, records=20, **fields):
    return Signal(
        label, np.random.default_rng(list(label.encode())).integers(-2048, 2048, (records, samples)), **fields
    )


def annotations(onsets, texts=(), width=2):
    texts = dict(texts)
    lists = [f"+{onset}\x14\x14\0{texts.get(i, '')}".encode().ljust(60, b"\0") for i, onset in enumerate(onsets)]
    stored = np.array([list(each) for each in lists], np.uint8)
    most = 2 ** (8 * width - 1)
    return Signal("EB"[width - 2] + "DF Annotations", stored, "", -1, 1, -most, most - 1, "", "")


def make(signals, width=2, pad=" ", **changes):
    def text(value, size):
        return str(value).ljust(size, pad).encode("latin-1")

    def stored(s):
        if s.stored.dtype == np.uint8:
            return s.stored
        return s.stored.astype("<i4")[..., None].view(np.uint8)[..., :width].reshape(len(s.stored), -1)

    fields = {
        "patient": "P-7 F 02-MAY-1951 Doe",
        "recording": "Startdate 02-MAR-2002 EEG-3 NN Box",
        "date": "02.03.02",
        "time": "14.27.05",
        "size": 256 * (len(signals) + 1),
        "kind": "",
        "records": len(signals[0].stored),
        "duration": 1,
        **changes,
    }
    header = text(0, 8) if width == 2 else b"\xffBIOSEMI"
    header += b"".join(text(fields[name], size) for name, size in OPENING.items()) + text(len(signals), 4)
    header += b"".join(text(getattr(s, name), size) for name, size in SIZES.items() for s in signals)
    header += b"".join(text(stored(s).shape[1] // width, 8) for s in signals) + text("", 32) * len(signals)
    return header + np.hstack([stored(s) for s in signals]).tobytes()


def parse(path):
    """Strictly."""
    raw, at = path.read_bytes(), 8
    width = 3 if raw[0] == 255 else 2

    def take(size):
        nonlocal at
        at += size
        assert all(32 <= c <= 126 for c in raw[at - size : at])
        return raw[at - size : at].decode().rstrip()

    header = {name: take(size) for name, size in OPENING.items()}
    count = int(take(4))
    fields = {name: [take(size) for _ in range(count)] for name, size in {**SIZES, "samples": 8, "notes": 32}.items()}
    assert at == int(header["size"])
    sizes = np.array(fields["samples"], int) * width
    records = np.frombuffer(raw, np.uint8, offset=at).reshape(int(header["records"]), sizes.sum())
    signals = []
    for i, piece in enumerate(np.split(records, np.cumsum(sizes)[:-1], axis=1)):
        stored = piece
        if "Annotations" not in fields["label"][i]:
            stored = stored.reshape(len(records), -1, width) @ 256 ** np.arange(width)
            stored = (stored + 2 ** (8 * width - 1)) % 256**width - 2 ** (8 * width - 1)
        signals.append(Signal(stored=stored, **{name: fields[name][i] for name in SIZES}))
    return header, signals


def assert_holds(got, expected, width=2):
    """To half a step, in a range that is nearly all used."""
    assert np.abs(got.values - expected).max() <= 0.5001 * got.step
    assert got.step <= 1.03 * np.ptp(expected) / 256**width


def mixed(width=2):
    notes = annotations(
        [f"{i}.25" for i in range(20)], {3: "+3.5\x152\x14Arousal\x14\0", 19: "+19\x14Ende ü\x14\0"}, width
    )
    return [wave("Fp1", 200), wave("Resp", 10, unit="mV"), notes, wave("Fp2", 200, low=5, high=-5), wave("ECG", 500)]
