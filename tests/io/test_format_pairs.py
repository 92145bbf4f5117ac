"""Generated recordings through every pair of formats: all that both can hold must come out.

Each pair draws a recording of its own. GPUSIG_SEED draws others.
"""

import itertools
import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from media import needs_module
from outside_formats import FORMATS, LAYOUTS, Recording

pytestmark = needs_module

RATE, SECONDS = 24000, 1
CHAINS = {"gain=-6": RATE, "gain=-6,resample=16k": 16000, "resample=48k,gain=-6": 48000}
WORDS = ["eyes open", "Blinzeln, links", "début", 'say "a"', "N2"]


def tone(channel):
    """In hertz: one for each channel, and low enough for an LFE channel."""
    return 30 + 10 * channel


def draw(rng, most_channels):
    channels = rng.choice([count for count in LAYOUTS if count <= most_channels])
    time = np.arange(RATE * SECONDS) / RATE
    codes = np.zeros(len(time), int)
    for onset in rng.sample(range(100, len(time) - 100, 60), rng.randint(2, 9)):
        codes[onset : onset + rng.choice([1, 1, 30])] = rng.choice([2, 7, 64, 255])
    return Recording(
        signals=np.column_stack([0.3 * np.sin(2 * np.pi * tone(c) * time) for c in range(channels)]),
        rate=RATE,
        codes=codes if rng.random() < 0.8 else None,
        names=[f"{rng.choice(['EEG C', 'Acc ', 'Weg'])}{c}" for c in range(channels)],
        unit=rng.choice(["g", "m/s", "bar"]),
        start=float(rng.randrange(10**9, 2 * 10**9)),
        artist=rng.choice(["Field unit 7", "Labor Süd"]),
        patient=f"P{rng.randrange(1000)}",
        notes=[(at / 1000, rng.choice(WORDS)) for at in sorted(rng.sample(range(10, 990, 5), rng.randint(1, 4)))],
        layout=rng.choice(LAYOUTS[channels]),
    )


def onsets(codes, rate):
    rows = np.flatnonzero((codes != 0) & (np.diff(codes, prepend=0) != 0))
    return rows / rate, codes[rows].tolist()


def amplitudes(samples, rate, channels):
    """Of each channel's tone in each channel, over the middle."""
    frames = np.arange(round(0.2 * rate), round(0.8 * rate))
    waves = np.exp(2j * np.pi / rate * np.outer([tone(c) for c in range(channels)], frames))
    return 2 * np.abs(waves @ samples[frames, :channels]) / len(frames)


@pytest.mark.parametrize(("source", "target"), itertools.product(FORMATS, repeat=2))
def test_all_that_both_formats_hold_comes_out(gpusig, tmp_path, source, target):
    rng = random.Random(f"{source} {target} {os.environ.get('GPUSIG_SEED', '')}")
    given = draw(rng, 2 if "mp3" in (source, target) else 8).only(FORMATS[source].given.split())
    FORMATS[source].write(tmp_path / f"in.{source}", given)
    if (
        given.layout
    ):  # FFmpeg takes the rear pair of its own AIFF and CAF for side speakers, which Ogg cannot tell apart
        given.layout = FORMATS[source].read(tmp_path / f"in.{source}", RATE).layout
        given.layout = given.layout.removesuffix("(side)") if target in ("ogg", "opus") else given.layout
    chain, channels = rng.choice(list(CHAINS)), given.signals.shape[1]
    rate = 48000 if source == "opus" and "resample" not in chain else CHAINS[chain]
    words = ["filter", chain, f"in.{source}", "-o", f"out.{target}", *(("--rate", RATE) if source == "npy" else ())]
    if given.codes is not None and "codes" not in FORMATS[target].held:
        refused = gpusig(*words, code=1 if target == "flac" else 2)
        assert "--columns" in refused.stderr or "channels" in refused.stderr
        words += ["--columns", f"!{channels + 1 + (source == 'csv')}"]
    gpusig(*words)

    got = FORMATS[target].read(tmp_path / f"out.{target}", rate)
    kept = given.only(FORMATS[target].held.split())
    tolerance = max(FORMATS[source].tolerance, FORMATS[target].tolerance)
    assert got.rate == pytest.approx(48000 if target == "opus" else rate)
    assert len(got.signals) / got.rate == pytest.approx(SECONDS, abs=min(tolerance, 0.08))
    assert got.signals.shape[1] == channels + (kept.codes is not None)
    level = 0.3 * 10 ** (-6 / 20)
    assert_allclose(amplitudes(got.signals, got.rate, channels) / level, np.eye(channels), atol=tolerance)

    if kept.codes is not None:
        (times, codes), expected = onsets(got.signals[:, -1], got.rate), onsets(kept.codes, RATE)
        assert codes == expected[1]
        assert_allclose(times, expected[0], atol=0.51 / got.rate)
    if kept.notes:
        assert [text for _, text in got.notes] == [text for _, text in kept.notes]
        assert_allclose([at for at, _ in got.notes], [at for at, _ in kept.notes], atol=1e-3)
    if kept.names:
        assert got.names[:channels] == kept.names
    if kept.patient:
        assert kept.patient in got.patient
    for field in ("unit", "start", "artist", "layout"):
        if getattr(kept, field):
            assert getattr(got, field) == getattr(kept, field), field
