#!/usr/bin/env python3
"""Times calls whose size, type and layout are drawn at random, so that no shape can be tuned for alone.

Each is set beside the floor, PyTorch and CuPy, and checked against SciPy. Exits with 1 if a result is wrong.
"""

import argparse
import functools
import json
import secrets
import statistics
import sys
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).resolve().parents[1] / d) for d in ("bench/groups", "support", "support/bindings")]

import reference
from kernel_rows import SAMPLES, copy_rate, median_seconds, time_cupy, time_torch
from rows import Bench, checked_error
from run import as_json, duration, measure
from sweep_families import FAMILIES

MOST_SIGNALS, RUNS = 100_000, 5
CHECKED = 32  # spans that SciPy is given, at most
PEERS = ("torch", "CuPy")
COLUMNS = "{:<72} {:>9} {:>7} {:>9} {:>9} {:>7} {:>8}"


@functools.cache
def samples(bench, dtype, index):
    """A later input is the first, delayed, so that the two are coherent."""
    return np.roll(samples(bench, dtype, 0), 3) if index else reference.noise(int(SAMPLES * bench.scale), dtype)


def error_of(job, result, signals, axis):
    """Of the last signal. If that is long, only its start is compared, and an average is made again of that part."""
    parts = [x[-1:, : CHECKED * job.span] for x in signals]
    whole = parts[0].shape[1] == signals[0].shape[1]
    if job.averages and not whole:
        result = job.ours(*(result.context.array(x if axis else x.T.copy()) for x in parts), axis=axis)
    result, expected = result[-1:] if axis else result[:, -1:], job.expected(*parts)
    if not job.averages and not whole:
        expected = expected[..., : expected.shape[-1] // 2]
        time = (slice(None),) * (axis if job.in_time else 2)
        result = result[(*time, slice(expected.shape[-1]))]
    return checked_error([(np.moveaxis(result.numpy(), 1 - axis, 0), expected)])


def time_peer(bench, name, peer, stored, axis):
    if name == "torch":
        import torch

        arrays, timer = [torch.from_numpy(x).cuda() for x in stored], time_torch
    else:
        import cupy

        arrays, timer = [cupy.asarray(x) for x in stored], time_cupy
    return timer(bench, functools.partial(peer, *(x if axis else x.T for x in arrays)), runs=RUNS)


def run_job(job, dtype, count, axis, peers, bench, row):
    """Time is `axis` of the arrays as they are stored."""
    flat = [samples(bench, dtype, index) for index in range(job.inputs)]
    stored = [x[: len(x) // count * count].reshape((count, -1) if axis else (-1, count)) for x in flat]
    work = functools.partial(job.ours, *map(bench.context.array, stored), axis=axis)
    row.seconds, result = median_seconds(bench, work, runs=RUNS), work()
    row.floor = (sum(x.nbytes for x in stored) + result.nbytes) / copy_rate(bench)
    row.error = error_of(job, result, [x if axis else x.T for x in stored], axis)
    for name, peer in job.peers.items():
        if bench.on_gpu and name in peers:
            bench.time_peer(row, name, functools.partial(time_peer, bench, name, peer, stored, axis))


def draw_case(rng, family, length, peers):
    job = family(rng)
    dtype, axis = str(rng.choice(job.dtypes)), int(rng.integers(2))
    count = int(np.exp(rng.uniform(0, np.log(max(min(MOST_SIGNALS, length // job.span), 1)))))
    name = f"{job.name}, {dtype}, {count} {'planar' if axis else 'interleaved'}"
    return name, functools.partial(run_job, job, dtype, count, axis, peers)


def speedup(row):
    """Over the better peer, if there is one."""
    times = [seconds for seconds in row.peers.values() if isinstance(seconds, float)]
    return min(times) / row.seconds if times else None


def print_row(row):
    if row.failure:
        print(f"{row.name} FAILED: {row.failure}", flush=True)
        return
    peers = (duration(row.peers.get(name)) for name in PEERS)
    ratios = f"{row.seconds / row.floor:.1f}", f"{speedup(row):.1f}" if speedup(row) else "-"
    print(COLUMNS.format(row.name, duration(row.seconds), ratios[0], *peers, ratios[1], f"{row.error:.1e}"), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="auto, cpu, gpu or gpu:N")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="to repeat an earlier run's cases")
    parser.add_argument("--cases", type=int, default=100, help="how many to draw, from each family in turn")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES), help="which to draw from")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of samples")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="which to time, on a GPU")
    args = parser.parse_args()

    bench, rng, rows = Bench(args.device, args.scale, True, None), np.random.default_rng(args.seed), []
    machine = bench.describe() | {"seed": args.seed}
    print("; ".join(f"{key}: {value}" for key, value in machine.items()))
    print(COLUMNS.format("", "gpusig", "x floor", "torch", "CuPy", "x peer", "error"))
    for index in range(args.cases):
        family = FAMILIES[args.families[index % len(args.families)]]
        rows.append(measure(*draw_case(rng, family, int(SAMPLES * args.scale), args.peers), bench))
        print_row(rows[-1])
        if args.json:
            args.json.write_text(json.dumps(machine | {"rows": list(map(as_json, rows))}, indent=1) + "\n")

    timed = [row for row in rows if not row.failure]
    if timed:
        print(f"Geometric mean: {statistics.geometric_mean(row.seconds / row.floor for row in timed):.2f} x floor")
    if speedups := list(filter(None, map(speedup, timed))):
        print(
            f"Speed over the better peer: {statistics.geometric_mean(speedups):.2f}, and at least {min(speedups):.2f}"
        )
    return len(timed) < len(rows)


if __name__ == "__main__":
    sys.exit(main())
