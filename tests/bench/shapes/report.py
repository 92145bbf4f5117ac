"""The sweep's table and summary."""

from statistics import geometric_mean, median

PEERS = ("torch", "CuPy")
COLUMNS = "{:<78} {:>8} {:>7} {:>9} {:>9} {:>7} {:>7}  {}"
SUMMARY = "{:<40} {:>5} {:>8} {:>8} {:>8} {:>8} {:>7} {:>9}"
WORST = 5


def milliseconds(seconds):
    return f"{seconds * 1e3:.{3 if seconds < 0.01 else 1 if seconds < 1 else 0}f}"


def ratio(value):
    return "-" if value is None else f"{value:.{2 if value < 10 else 1 if value < 1000 else 0}f}"


def heading():
    return COLUMNS.format(
        "Times in ms; ~ is scaled from a part", "gpusig", "x floor", *PEERS, "x peer", "error", "Must"
    )


def line(row):
    if row.failure:
        return f"{row.name}: FAILED: {row.failure}"
    peers = ("~" * (name in row.scaled) + milliseconds(row.peers[name]) if name in row.peers else "-" for name in PEERS)
    verdict = "unknown" if row.excess is None else "met" if row.excess <= 1 else f"MISSED by {row.excess:.2f}x"
    beside = "; ".join(f"{name} {milliseconds(seconds)}" for name, seconds in row.beside.items())
    must = f"{row.must}: {verdict}" + f" ({beside})" * bool(beside)
    times = milliseconds(row.seconds), ratio(row.seconds / row.floor), *peers, ratio(row.speedup)
    return "\n    ".join([COLUMNS.format(row.name, *times, f"{row.error:.0e}", must), *row.notes])


def family_line(name, rows):
    floors, speedups = [row.seconds / row.floor for row in rows], [row.speedup for row in rows if row.peers]
    judged = [row.excess <= 1 for row in rows if row.excess is not None]
    peers = (median(speedups), min(speedups)) if speedups else (None, None)
    ratios = map(ratio, (geometric_mean(floors), max(floors), *peers))
    return SUMMARY.format(name, len(rows), *ratios, sum(s < 1 for s in speedups), f"{sum(judged)} of {len(judged)}")


def summary(rows):
    """The speed over the peers is a median, since a few of their times are thousands of times gpusig's."""
    timed = [row for row in rows if not row.failure]
    if len(timed) < len(rows):
        yield f"{len(rows) - len(timed)} cases FAILED, and are left out below"
    if not timed:
        return
    yield SUMMARY.format("", "", "x floor:", "", "x peer:", "", "", "")
    yield SUMMARY.format("Family", "cases", "mean", "worst", "median", "worst", "slower", "Must met")
    for family in dict.fromkeys(row.family for row in timed):
        yield family_line(family, [row for row in timed if row.family == family])
    yield family_line("all", timed)
    yield f"Geometric mean: {geometric_mean(row.seconds / row.floor for row in timed):.2f} x floor"
    yield "Furthest from the floor:"
    yield from map(line, sorted(timed, key=lambda row: row.floor / row.seconds)[:WORST])
    if with_peers := [row for row in timed if row.peers]:
        yield "Worst against the better peer:"
        yield from map(line, sorted(with_peers, key=lambda row: row.speedup)[:WORST])
