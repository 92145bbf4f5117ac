#!/usr/bin/env python3
"""Usage: cover.py LIBRARY CENSUS

Prints some small tests that between them launch every kernel in the library, by what census.c noted of them.
Exits with 1 if no test launches one of the kernels.
"""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

LAUNCH_COST = 2000  # threads that a sanitizer follows in the time that it adds to a launch
AFFORDABLE = 400_000  # threads in a test

# Long inputs loop in few threads, and a sanitizer keeps alive the Python frames that hold a test's arrays.
AVOIDED = re.compile("long|in_the_pool|memory")


def kernels_in(library):
    """The symbols under which the runtime registers them. CUB's are left out, as it chooses among its own."""
    return {name.decode() for name in re.findall(rb"(?<=\0)_ZN\d+_GLOBAL__N_\w+_kernel\w+(?=\0)", registered(library))}


def registered(library):
    command = ["objcopy", "--only-section=.rodata", "--output-target=binary", library, "/dev/stdout"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def read_census(path):
    """For each kernel, the threads that each test gave it; and each test's cost."""
    threads, costs = defaultdict(Counter), Counter()
    for line in Path(path).read_text().splitlines():
        test, kernel, launches, count = line.rsplit("\t", 3)
        test = re.sub(r" \((setup|call|teardown)\)$", "", test)
        threads[kernel][test] += int(count)
        costs[test] += int(count) + LAUNCH_COST * int(launches)
    return threads, costs


def busiest(threads, costs):
    """The affordable test that gives a kernel the most work, or else the cheapest."""
    affordable = [test for test in sorted(threads) if costs[test] <= AFFORDABLE and not AVOIDED.search(test)]
    return max(affordable, key=threads.get) if affordable else min(sorted(threads), key=costs.get)


def main(library, census):
    kernels, (threads, costs) = kernels_in(library), read_census(census)
    if not kernels:
        return f"{library} holds no kernel"
    chosen = {busiest(threads[kernel], costs) for kernel in kernels if threads[kernel]}
    print(*sorted(chosen), sep="\n")
    missed = sorted(kernel for kernel in kernels if not threads[kernel])
    print(f"{len(chosen)} tests launch {len(kernels) - len(missed)} of {len(kernels)} kernels", file=sys.stderr)
    return "\n".join(["No test launches these:", *missed]) if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
