#!/usr/bin/env python3
"""Usage: size_chart.py SWEEP.json > CHART.svg

Draws each series of sweep.py --series: time against size for gpusig, the peers and the floor, on logarithmic axes.
"""

import json
import math
import sys
from pathlib import Path

from chart import MARKS, line, mark, peers_of, text

WIDTH, TOP, ACROSS = 920, 44, 2
PANEL_WIDTH, PANEL_HEIGHT, LEFT, RIGHT, ABOVE, BELOW = WIDTH // ACROSS, 250, 62, 22, 30, 30
LEAST, MOST = 5e-5, 0.4  # seconds; a longer time is drawn on the top edge, with no mark
TIMES = {1e-4: "0.1 ms", 1e-3: "1 ms", 1e-2: "10 ms", 1e-1: "100 ms", MOST: "longer"}
NAMES = ("floor", "CuPy", "PyTorch", "gpusig")


def share(value, least, most):
    return math.log(min(max(value, least), most) / least) / math.log(most / least)


def size_ticks(least, most):
    """Powers of ten, and on a short axis 2 and 5 times those, as (size, label)."""
    for power in range(9):
        for size in (step * 10**power for step in ((1, 2, 5) if most < 400 * least else (1,))):
            if least <= size <= most:
                yield size, f"{size // 10**6}M" if power >= 6 else f"{size // 1000}k" if power >= 3 else str(size)


def draw_panel(title, rows, x0, y0):
    left, right, top, bottom = x0 + LEFT, x0 + PANEL_WIDTH - RIGHT, y0 + ABOVE, y0 + PANEL_HEIGHT - BELOW
    least, most = rows[0]["size"] / 1.1, rows[-1]["size"] * 1.1

    def x_of(size):
        return left + (right - left) * share(size, least, most)

    def y_of(seconds):
        return round(bottom - (bottom - top) * share(seconds, LEAST, MOST), 1)

    yield text(title, left, top - 14)
    for seconds, label in TIMES.items():
        yield line(left, y_of(seconds), right, y_of(seconds), "#e4e4e4")
        yield text(label, left - 6, y_of(seconds), "end")
    for size, label in size_ticks(least, most):
        yield line(x_of(size), top, x_of(size), bottom, "#e4e4e4")
        yield text(label, x_of(size), bottom + 12, "middle")
    times = [(row["size"], {"floor": row["floor"], "gpusig": row["seconds"]} | peers_of(row)) for row in rows]
    for name in NAMES:
        if points := [(x_of(size), y_of(each[name])) for size, each in times if name in each]:
            style = f'fill="none" stroke="{MARKS[name][0]}" stroke-width="{2 if name == "gpusig" else 1}"'
            yield f'<polyline class="{name}" {style} points="{" ".join(f"{x:.1f} {y}" for x, y in points)}"/>'
            yield from (mark(name, x, y, small=True) for x, y in points if y > top)


def draw(results):
    rows = [row for row in results["runs"]["series"] if not row["failure"]]
    titles = list(dict.fromkeys(row["family"] for row in rows))
    height = TOP + PANEL_HEIGHT * math.ceil(len(titles) / ACROSS)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif"'
    yield f' font-size="13"><rect width="{WIDTH}" height="{height}" fill="#fff"/>'
    yield text(f"{results['device']}: one call from Python on {results['samples']:,} float32 samples", 12, 20)
    drawn = {"floor", "gpusig"}.union(*map(peers_of, rows))
    for i, name in enumerate(name for name in reversed(NAMES) if name in drawn):
        yield mark(name, WIDTH - 320 + 82 * i, 20)
        yield text(name, WIDTH - 309 + 82 * i, 20)
    for i, title in enumerate(titles):
        corner = PANEL_WIDTH * (i % ACROSS), TOP + PANEL_HEIGHT * (i // ACROSS)
        yield from draw_panel(title, [row for row in rows if row["family"] == title], *corner)
    yield "</svg>"


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    print(*draw(json.loads(Path(sys.argv[1]).read_text())), sep="\n")
