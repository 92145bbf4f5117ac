"""Whole commands, from start to exit, on stereo 16-bit 48 kHz WAV files in the page cache."""

import functools
import os
import shutil
import statistics
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.signal
from PIL import Image

import binding
import reference
from rows import PLACES, Target, checked_error

RATE, CHANNELS = 48000, 2
FRAME_BYTES = 2 * CHANNELS
HEADER_BYTES = 80
PATIENCE = 1.5  # seconds, after which a command is not run again
MOST_RUNS = 15
CHAIN = "highpass=20,notch=50,resample=16k"


def run(bench, command, cores=0):
    """Seconds and peak bytes."""
    program = shutil.which(command[0])
    if not program:
        raise FileNotFoundError(command[0])
    launcher = [sys.executable, "-IS", Path(__file__).parents[1] / "process.py"]
    words = [*launcher, *map(str, [cores, program, *command[1:]])]
    done = subprocess.run(
        words, cwd=bench.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited with {done.returncode}: {done.stderr.strip()}")
    return tuple(map(float, done.stdout.split()))


@functools.cache
def time_command(bench, command, cores):
    """The median seconds and the peak bytes, of as many runs as there is patience for."""
    runs = []
    while len(runs) < MOST_RUNS and sum(seconds for seconds, _ in runs) < PATIENCE:
        runs.append(run(bench, command, cores))
    times, sizes = zip(*runs)
    return statistics.median(times), max(sizes)


def wav_header(frames, rf64=False):
    """Of one size in both forms: where RF64 keeps its lengths, RIFF has padding."""
    size = frames * FRAME_BYTES
    total, elsewhere = size + HEADER_BYTES - 8, 0xFFFFFFFF
    return b"".join(
        [
            struct.pack("<4sI4s", *((b"RF64", elsewhere) if rf64 else (b"RIFF", total)), b"WAVE"),
            struct.pack("<4sIQQQI", b"ds64" if rf64 else b"JUNK", 28, total, size, frames, 0),
            struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, CHANNELS, RATE, RATE * FRAME_BYTES, FRAME_BYTES, 16),
            struct.pack("<4sI", b"data", elsewhere if rf64 else size),
        ]
    )


@functools.cache
def recording(bench, frames):
    """A file's path and its samples: PLACES sections of noise, each with a random tone in each channel."""
    rng, period = np.random.default_rng(frames), 1 << 16
    path = bench.folder / f"{frames}.wav"
    with path.open("wb") as file:
        file.write(wav_header(frames))
        for length in np.diff(np.linspace(0, frames, PLACES + 1, dtype=int)):
            cycles = np.arange(period)[:, None] * rng.integers(8, 120, CHANNELS) / 256
            tones = 10 ** rng.uniform(3, 4.4, CHANNELS) * np.sin(2 * np.pi * cycles)
            piece = (tones + rng.normal(0, 30, tones.shape)).astype("<i2")
            for start in range(0, length, period):
                file.write(piece[: length - start])
        file.flush()
        os.fsync(file.fileno())  # so that writing it back does not disturb the timing
    return path, np.memmap(path, "<i2", "r", HEADER_BYTES, (frames, CHANNELS))


def silence(bench, frames):
    """A sparse file, which takes no room."""
    path = bench.folder / "silence.wav"
    path.write_bytes(wav_header(frames, rf64=True))
    os.truncate(path, HEADER_BYTES + frames * FRAME_BYTES)
    return path


def read_picture(path):
    return np.asarray(Image.open(path).convert("RGB"))


def check_picture(picture, panels, x):
    """`picture` must hold `panels`, whose brightest pixel in each section must be SciPy's peak."""
    whole = picture.tobytes()
    missing = sum(line[len(line) // 3 :][:32].tobytes() not in whole for line in panels[::8])
    assert missing <= CHANNELS, "the picture does not hold the panels that --raw draws"

    palette = np.empty((1201, 3), np.uint8)  # a tenth of a decibel apart, from -120 dBFS
    binding.call("colormap", binding.call("colormap_name", 0), len(palette), palette.ctypes)
    for middle in (np.arange(PLACES) + 0.5) / PLACES:
        part = x[int(middle * len(x)) - 512 :][:1024]
        spectra = reference.spectrogram(part, nperseg=1024, hop=1024, scaling="fullscale", axis=0)[..., 0].T
        for spectrum, panel in zip(spectra, np.array_split(panels, CHANNELS)):
            column = panel[::-1, int(middle * panel.shape[1])].astype(int)
            levels = np.square(column[:, None] - palette).sum(2).argmin(1) / 10 - 120
            place, level = spectrum.argmax() / 512, 10 * np.log10(spectrum.max())
            assert abs(levels.argmax() - place * len(levels)) <= 3, f"a tone is misplaced at {middle:.0%} of the file"
            assert abs(levels.max() - level) <= 1, f"a tone of {level:.1f} dBFS is drawn as {levels.max():.1f}"


def check_spectrogram(bench, ours, path, x):
    """The picture that the command `ours` drew as ours.png, and its values for the last second."""
    run(bench, (*ours, path, "--raw", "-o", "raw.png"))
    check_picture(read_picture(bench.folder / "ours.png"), read_picture(bench.folder / "raw.png"), x)
    last_second = ("-S", f"{len(x) - RATE}samples")
    run(bench, (*ours, path, *last_second, "--scale", "psd", "--linear", "--overwrite", "-o", "end.npy"))
    expected = reference.spectrogram(x[-RATE:], RATE, nperseg=1024, hop=256, axis=0).T
    return checked_error([(np.load(bench.folder / "end.npy"), expected)])


def spectrogram(bench, row, *, seconds, device, needs_gpu=False, cores=0, target=None, tenfold=False):
    if needs_gpu and not bench.on_gpu:
        return
    frames = max(RATE, int(seconds * bench.scale * RATE))
    path, x = recording(bench, frames)
    ours = (binding.COMMAND, "spectrogram", "--device", bench.gpu_name if device == "gpu" else device)

    row.seconds, row.memory["at peak"] = time_command(bench, (*ours, path, "-o", "ours.png"), cores)
    row.target, row.applies = target, bench.scale == 1
    if tenfold:
        row.memory["at ten times the length"] = run(bench, (*ours, silence(bench, 10 * frames)), cores)[1]

    row.error = check_spectrogram(bench, ours, path, x)

    peers = {
        "SoX": ("sox", path, "-n", "spectrogram", "-o", "sox.png"),
        "FFmpeg": ("ffmpeg", "-v", "error", "-y", "-i", path, "-lavfi", "showspectrumpic=s=1200x512", "ffmpeg.png"),
    }
    for name, command in peers.items():
        bench.time_peer(row, name, lambda command=command: time_command(bench, command, cores)[0])


def check_filtered(path, x):
    """The last seconds, below the resampler's transition, where any steep filter gives the same."""
    y = np.memmap(path, "<i2", "r", offset=path.stat().st_size - len(x) // 3 * FRAME_BYTES).reshape(-1, CHANNELS)
    first = max(len(x) - 10 * RATE, 0) // 3
    sos = [*scipy.signal.butter(4, 20, "highpass", fs=RATE, output="sos"), np.r_[scipy.signal.iirnotch(50, 30, RATE)]]
    steep = scipy.signal.firwin(2001, 7572, window=("kaiser", 14), fs=RATE)
    filtered = scipy.signal.sosfilt(sos, reference.in_double(x[3 * first :]), 0)
    expected = scipy.signal.resample_poly(filtered, 1, 3, window=steep)
    part = slice(len(expected) // 2, -1000)
    difference = scipy.signal.fftconvolve(
        reference.in_double(y[first:]) - expected, scipy.signal.firwin(501, 7000, fs=RATE / 3)[:, None], "same"
    )
    error = float(np.std(difference[part]))
    assert error <= 2**-16, f"the output is {error:.2g} of full scale from SciPy's, which is more than its rounding"
    return error


def filter_chain(bench, row, *, seconds, device, needs_gpu=False, cores=0, target=None, tenfold=False):
    if needs_gpu and not bench.on_gpu:
        return
    frames = max(2, int(seconds * bench.scale)) * RATE
    path, x = recording(bench, frames)
    ours = (binding.COMMAND, "filter", CHAIN, "--overwrite")
    ours += ("--device", bench.gpu_name if device == "gpu" else device)

    row.seconds, row.memory["at peak"] = time_command(bench, (*ours, path, "-o", "ours.wav"), cores)
    row.target, row.applies = target, bench.scale == 1
    row.error = check_filtered(bench.folder / "ours.wav", x)
    if tenfold:
        row.memory["at ten times the length"] = run(bench, (*ours, silence(bench, 10 * frames), "-o", "-"), cores)[1]
    effects = ("highpass", 20, "highpass", 20, "bandreject", 50, "30q", "rate", "16k")
    bench.time_peer(row, "SoX", lambda: time_command(bench, ("sox", path, "sox.wav", *effects), cores)[0])


FILTER_HOUR = functools.partial(filter_chain, seconds=3600, needs_gpu=True)
HOUR = functools.partial(spectrogram, seconds=3600, needs_gpu=True)
CASES = {
    "command spectrogram 10 s": functools.partial(
        spectrogram, seconds=10, device="auto", target=Target("SoX", 1 / 1.5, 1)
    ),
    "command spectrogram 10 min 2 cores": functools.partial(
        spectrogram, seconds=600, device="cpu", cores=2, target=Target("SoX", 2, 5), tenfold=True
    ),
    "command spectrogram 1 h auto": functools.partial(HOUR, device="auto", target=Target("SoX", 7, 15)),
    "command spectrogram 1 h gpu": functools.partial(HOUR, device="gpu", tenfold=True),
    "command spectrogram 1 h cpu": functools.partial(HOUR, device="cpu"),
    "command filter 10 min 2 cores": functools.partial(
        filter_chain, seconds=600, device="cpu", cores=2, target=Target("SoX", 2, 5), tenfold=True
    ),
    "command filter 1 h auto": functools.partial(FILTER_HOUR, device="auto", target=Target("SoX", 15, 40)),
    "command filter 1 h gpu": functools.partial(FILTER_HOUR, device="gpu", tenfold=True),
    "command filter 1 h cpu": functools.partial(FILTER_HOUR, device="cpu"),
}
