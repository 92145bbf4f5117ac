#!/usr/bin/env python3
"""Times gpusig beside the floor that memory sets and each installed peer, and checks the results against SciPy.

Exits with 1 if one of gpusig's results is wrong or a row cannot run. A missed target is only reported.
"""

import argparse
import dataclasses
import importlib
import json
import math
import re
import sys
import tempfile
import traceback
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / d) for d in ("bench/groups", "support", "support/bindings")]

import binding
from rows import Bench, Row

GROUPS = ("kernel", "filter", "stream", "video", "command", "auto", "gstreamer", "table", "array")
GROUPS += ("transform", "estimate", "radio", "peak", "waveform", "mel", "smoothing", "spectral", "python")
COLUMNS = "{:<40} {:>10} {:>10} {:>22} {:>6} {:>6}  {:<7} {:>8}"


def duration(seconds):
    if not isinstance(seconds, float):
        return seconds or "-"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{3 if seconds < 0.01 else 1}f} ms"


def print_row(row):
    if row.failure:
        print(f"{row.name:<40} FAILED: {row.failure}", flush=True)
        return
    ratio, must, goal = "-", "-", "-"
    if row.ratio:
        against = row.target.against
        ratio = {"floor": f"{row.ratio:.2f} x floor", "us": f"{row.ratio:.1f} us"}.get(against)
        ratio = ratio or f"{row.ratio:.2f} x {against}'s speed"
        must, goal = f"{row.target.must:.4g}", f"{row.target.goal:.4g}"
    error = f"{row.error:.1e}"
    print(COLUMNS.format(row.name, duration(row.seconds), duration(row.floor), ratio, must, goal, row.verdict, error))

    for name, seconds in (row.also | row.peers).items():
        times = f" ({seconds / row.seconds:.1f} x as long)" if isinstance(seconds, float) else ""
        print(f"    {name}: {duration(seconds)}{times}")
    if row.memory:
        print("    memory:", ", ".join(f"{size / 1e6:.0f} MB {name}" for name, size in row.memory.items()))
    sys.stdout.flush()


def measure(name, case, bench):
    row = Row(name)
    try:
        case(bench, row)
    except Exception as error:
        traceback.print_exc()
        row.failure = str(error) or repr(error)
    return row


def as_json(row):
    """A target with no Must has null for it, as JSON has no infinity."""
    fields = dataclasses.asdict(row, dict_factory=lambda pairs: {k: None if v == math.inf else v for k, v in pairs})
    return fields | {"ratio": row.ratio, "meets": row.verdict}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="auto, cpu, gpu or gpu:N; cpu leaves out what needs a GPU")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the rows whose name has this regular expression")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each input's length; targets hold at 1")
    parser.add_argument("--no-peers", action="store_true", help="time gpusig alone")
    parser.add_argument("--profile", action="store_true", help="mark one more run of each kernel for a CUDA profiler")
    args = parser.parse_args()

    cases = {name: case for group in GROUPS for name, case in importlib.import_module(f"{group}_rows").CASES.items()}
    chosen = [name for name in cases if re.search(args.only, name)]
    if not chosen:
        parser.error(f"--only matches none of: {'; '.join(cases)}")

    rows = []
    with tempfile.TemporaryDirectory(prefix="gpusig-bench-") as folder:
        try:
            bench = Bench(args.device, args.scale, not args.no_peers, Path(folder), args.profile)
        except binding.Error as error:
            return str(error)
        machine = bench.describe()
        print("; ".join(f"{key}: {value}" for key, value in machine.items()))
        print(COLUMNS.format("", "gpusig", "floor", "ratio", "must", "goal", "meets", "error"))
        for name in chosen:
            row = measure(name, cases[name], bench)
            if row.seconds or row.failure:
                rows.append(row)
                print_row(row)
            if args.json:  # after each row, so that a peer that crashes loses none
                args.json.write_text(json.dumps(machine | {"rows": list(map(as_json, rows))}, indent=1) + "\n")
    return any(row.failure for row in rows)


if __name__ == "__main__":
    sys.exit(main())
