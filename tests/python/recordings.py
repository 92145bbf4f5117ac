"""Small files to filter, and what filtering leaves in a folder."""

import json
import wave

import numpy as np
from scipy import signal

CHAIN = "bandpass=2:40,notch=50,resample=250"


def noise(frames=2000, seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal((frames, 2))


def write_arrays(folder, count, frames=2000):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        np.save(folder / f"r{seed:02}.npy", noise(frames + seed, seed))


def write_formats(folder):
    """One recording at 1 kHz in each of several formats. The table has a gap."""
    folder.mkdir(parents=True, exist_ok=True)
    x = noise()
    np.save(folder / "a.npy", x)
    np.savez(folder / "b.npz", x=x)
    x.astype("<f4").tofile(folder / "c.cf32")
    with wave.open(str(folder / "d.wav"), "wb") as sound:
        sound.setparams((2, 2, 1000, 0, "NONE", ""))
        sound.writeframes((x * 32768).astype("<i2").tobytes())
    x.astype("<f4").tofile(folder / "e.sigmf-data")
    described = {"core:datatype": "cf32_le", "core:sample_rate": 1000, "core:version": "1.0.0"}
    meta = {"global": described, "captures": [{"core:sample_start": 0}], "annotations": []}
    (folder / "e.sigmf-meta").write_text(json.dumps(meta))
    x[100, 0] = np.nan
    rows = np.column_stack([np.arange(len(x)) / 1000, x])
    np.savetxt(folder / "f.csv", rows, "%.6f", ",", header="time (s),left,right", comments="")


def write_study(path):
    """A table at 1 kHz of time, a signal, markers and a constant. Gives its values."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frames = np.arange(2000)
    table = np.c_[frames / 1000, noise()[:, 0].round(9), (frames % 400 == 70) * (1 + frames // 400), 0 * frames + 1042]
    np.savetxt(path, table, ["%.3f", "%.9f", "%d", "%d"], ",", header="time (s),eeg,marker,patient", comments="")
    return table


def assert_only_signals_filtered(path, table):
    """For lowpass=40 with zero phase."""
    y, sos = np.loadtxt(path, delimiter=",", skiprows=1), signal.butter(4, 40, fs=1000, output="sos")
    np.testing.assert_allclose(y[:, 1], signal.sosfiltfilt(sos, table[:, 1]), atol=1e-7)
    np.testing.assert_array_equal(y[:, 2:], table[:, 2:])


def tree(folder):
    """The bytes of every file but a batch's state, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".gpusig-batch"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
