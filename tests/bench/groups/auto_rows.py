"""Whole commands on each device, at lengths on both sides of where `auto` changes from one to the other."""

import functools
import statistics

import binding
from command_rows import CHAIN, RATE, check_filtered, check_spectrogram, recording, run

JOBS = {
    "filter": ("filter", CHAIN, "--overwrite", "-o", "ours.wav"),
    "spectrogram": ("spectrogram", "-o", "ours.png"),
}
MINUTES = {2: (5, 10, 20), 16: (20, 60, 120)}  # by the number of cores


def choice(bench, row, *, verb, cores, minutes):
    if not bench.on_gpu:
        return
    path, x = recording(bench, max(2, int(60 * minutes * bench.scale)) * RATE)

    def seconds(device):
        command = (binding.COMMAND, *JOBS[verb], path, "--device", device)
        return statistics.median(run(bench, command, cores)[0] for _ in range(3))

    row.also = {"cpu": seconds("cpu"), "gpu": seconds(bench.gpu_name)}
    row.seconds = seconds("auto")
    if verb == "filter":
        row.error = check_filtered(bench.folder / "ours.wav", x)
    else:
        row.error = check_spectrogram(bench, (binding.COMMAND, "spectrogram"), path, x)


CASES = {
    f"auto {verb} {cores} cores {minutes} min": functools.partial(choice, verb=verb, cores=cores, minutes=minutes)
    for verb in JOBS
    for cores, lengths in MINUTES.items()
    for minutes in lengths
}
