"""A channel of trigger codes for EDF and BDF, and the events that MNE finds in one."""

import numpy as np
import pytest

from edf_files import Signal

mne = pytest.importorskip("mne")

ONSETS, CODES = np.array([300, 900, 1500, 2300, 2330, 4000]), np.array([1, 2, 200, 4, 4, 1])


def codes(rate=500, rest=0):
    stored = np.full(10 * rate, rest)
    for onset, code in zip(ONSETS * rate // 500, CODES, strict=True):
        stored[onset : onset + 1 + code % 2 * 9] += code
    return stored.reshape(10, rate)


def status(rate=500):
    """As BioSemi's, with the amplifier's flags above the triggers."""
    return Signal("Status", codes(rate, 0x1C0000), "Boolean", -(2**23), 2**23 - 1, -(2**23), 2**23 - 1, "", "")


def read_raw(path):
    return (mne.io.read_raw_bdf if path.suffix == ".bdf" else mne.io.read_raw_edf)(path, preload=True, verbose="error")


def events(path, channel=None):
    """Their times and codes."""
    raw = read_raw(path)
    if channel:
        raw.apply_function(lambda x: np.rint(x * 1e6), channel).set_channel_types({channel: "stim"}, verbose="error")
    found = mne.find_events(raw, channel, shortest_event=1, verbose="error")
    return found[:, 0] / raw.info["sfreq"], found[:, 2]


def assert_same_events(before, after, period):
    assert len(before[1]) and np.array_equal(after[1], before[1])
    assert np.abs(after[0] - before[0]).max() <= period
