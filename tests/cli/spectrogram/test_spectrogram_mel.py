"""Mel bands and MFCC from `gpusig spectrogram`, and from a chain."""

import io

import numpy as np
import pytest

from mel_binding import SPEECH, mel_formula, mfcc_formula
from reference import noise, relative_rms
from spectrogram_support import wav_bytes

RATE = 16000
SAMPLES = noise((20_000, 2), "int16")


@pytest.fixture(autouse=True)
def recording(tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(SAMPLES, RATE))


def assert_equal(saved, expected):
    assert saved.dtype == np.float32
    assert relative_rms(saved, expected.transpose(2, 0, 1)) <= 1e-5


@pytest.mark.parametrize(
    ("flags", "formula", "fields"),
    [
        ("--mels 128", mel_formula, {"units": "db"}),
        ("--mels 80 --nfft 400 --hop 160 --pad reflect --linear", mel_formula, SPEECH | {"pad": "reflect"}),
        ("--mfcc 13 --freq :4k", mfcc_formula, {"n_mfcc": 13, "fmax": 4000}),
        (
            "--mfcc 20 --mels 40 --nfft 512 --win-length 400 -w hamming --pad none",
            mfcc_formula,
            {"n_mels": 40, "nfft": 512, "nperseg": 400, "window": "hamming", "center": False},
        ),
        (
            "--mels 9 --mel-scale htk --mel-norm none --freq 300: --linear",
            mel_formula,
            {"n_mels": 9, "scale": "htk", "norm": "none", "fmin": 300},
        ),
    ],
)
def test_values(gpusig, tmp_path, device, flags, formula, fields):
    gpusig("spectrogram", "in.wav", "--device", device, *flags.split())
    assert_equal(np.load(tmp_path / "in.spectrogram.npy"), formula(SAMPLES.T, RATE, **fields))


@pytest.mark.parametrize("length", [1, 5000])
def test_a_span_of_a_pipe(gpusig, device, length):
    flags = f"- -o - --mfcc 20 --nfft 400 --mels 40 -S 1000samples -d {length}samples --channel 2 --device {device}"
    saved = np.load(io.BytesIO(gpusig("spectrogram", *flags.split(), input=wav_bytes(SAMPLES, RATE)).stdout))
    assert_equal(saved, mfcc_formula(SAMPLES.T[1:, 1000 : 1000 + length], RATE, nfft=400, n_mels=40))


def test_at_the_end_of_a_chain(gpusig, tmp_path, device):
    chain = "gain=20,melspectrogram=80:nfft=400:hop=160"
    gpusig("filter", chain, "in.wav", "-o", "out.npy", "--device", device)
    assert_equal(np.load(tmp_path / "out.npy"), 100 * mel_formula(SAMPLES.T, RATE, **SPEECH))


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--mels 80 -o out.png", 2, "--freq-scale mel"),
        ("--mels 0", 2, "--mels"),
        ("--pad reflect -o out.npy", 2, "--pad needs --mels"),
        ("--mels 80 --scale dbfs", 2, "--scale does not go"),
        ("--mels 80 -x 100", 2, "-x is for pictures"),
        ("--mfcc 13 --linear", 2, "--linear"),
        ("--mfcc 41 --mels 40", 2, "n_mfcc (41)"),
        ("--mels 80 --freq 9k:", 2, "fmin (9000 Hz)"),
        ("--mels 80 --nfft 400 --win-length 401", 2, "nfft (400)"),
        ("--mels 80 --pad none -d 2000samples", 1, "needs 2048 samples"),
    ],
)
def test_refusals(gpusig, tmp_path, flags, code, words):
    assert words in gpusig("spectrogram", "in.wav", *flags.split(), code=code).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.wav"]
