#!/usr/bin/env python3
"""Times calls from Python whose size, type and layout are drawn at random, so that no shape can be tuned for alone.

Each is set beside the floor, PyTorch and CuPy, and checked against SciPy. Exits with 1 if a result is wrong or a call
fails. A missed target is only reported. It needs the Python package, and on a GPU, CuPy.
"""

import argparse
import collections
import contextlib
import dataclasses
import json
import secrets
import sys
import time
import warnings
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("support", "support/bindings")]

from shapes import report
from shapes.checking import Checker
from shapes.families import FAMILIES, drawn_cases, series_cases
from shapes.job import SAMPLES
from shapes.timing import Machine, Row, compiling_cupy


def finished(row, check):
    """Waits for a row's check, and prints the row."""
    try:
        row.error = check and check.get()
    except Exception as error:
        row.failure = repr(error)
    print(report.line(row), flush=True)
    return row


def run(machine, checker, numbered_cases):
    """Yields each case's row, in order, once it is checked."""
    waiting = collections.deque()
    for index, case in numbered_cases:
        row, check = Row(case.name, case.family, case.signals * case.length, case.size, case.job.must.text), None
        began = time.perf_counter()
        try:
            check = checker.submit(index, *machine.measure(case, row))
        except Exception as error:
            row.failure = repr(error)
        machine.tidy()
        row.took = time.perf_counter() - began
        waiting.append((row, check))
        while waiting and (not waiting[0][1] or waiting[0][1].ready()):
            yield finished(*waiting.popleft())
    yield from (finished(*each) for each in waiting)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", help="cpu, gpu or gpu:N")
    parser.add_argument("--seed", type=int, nargs="*", help="one run for each; by default, one new seed")
    parser.add_argument("--series", action="store_true", help="time the fixed series of sizes, after any seeds given")
    parser.add_argument("--cases", type=int, default=96, help="how many to draw, from each family in turn")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES), help="which to draw from")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the runs here")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of samples; targets hold at 1")
    parser.add_argument("--peers", nargs="*", choices=report.PEERS, help="which to time; by default, both on a GPU")
    parser.add_argument("--compile", type=float, default=12, metavar="S", help="most seconds to precompile CuPy for")
    args = parser.parse_args()
    args.seed = args.seed or ([] if args.series else [secrets.randbelow(10**6)])
    if args.peers is None:
        args.peers = () if args.device == "cpu" else report.PEERS
    return args


def main():
    args, began = arguments(), time.perf_counter()
    warnings.filterwarnings("ignore", "Input data is complex|cupyx.jit.rawkernel is experimental")
    samples = int(SAMPLES * args.scale)
    runs = {f"seed: {seed}": drawn_cases(seed, args.families, args.cases, samples) for seed in args.seed}
    runs |= {"series": series_cases(samples)} if args.series else {}
    cases = [case for run_cases in runs.values() for case in run_cases]

    with contextlib.closing(Checker(cases)) as checker:
        with compiling_cupy(args.device, samples, cases if "CuPy" in args.peers else [], args.compile):
            machine, numbers, failed = Machine(args.device, samples, args.peers), iter(range(len(cases))), False
            machine.import_peers()
        results = {"device": machine.name, "samples": samples, "copy_rate": machine.copy_rate, "runs": {}}
        for title, run_cases in runs.items():
            print(f"{title}; {machine.name}; {samples} samples; copies at {machine.copy_rate / 1e9:.0f} GB/s", end="")
            print(f"; after {time.perf_counter() - began:.1f} s", report.heading(), sep="\n", flush=True)
            rows = []
            for row in run(machine, checker, [(next(numbers), case) for case in run_cases]):
                rows.append(row)
                results["runs"].setdefault(title, []).append(dataclasses.asdict(row))
                if args.json:  # after each row, so that a peer that crashes loses none
                    args.json.write_text(json.dumps(results) + "\n")
            print(*report.summary(rows), f"Done after {time.perf_counter() - began:.1f} s\n", sep="\n", flush=True)
            failed |= any(row.failure for row in rows)
    return failed


if __name__ == "__main__":
    sys.exit(main())
