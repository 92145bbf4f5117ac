#!/usr/bin/env python3
"""Usage: chart.py ROWS.json > CHART.svg

Draws the benchmark's rows that have a target and a peer: the floor's time and each peer's, as multiples of gpusig's.
"""

import json
import math
import sys
from html import escape
from pathlib import Path

from run import duration

WIDTH, LEFT, RIGHT, TOP, PITCH = 920, 330, 890, 76, 21
LEAST, MOST = 0.15, 300
TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200)

# Each has a shape of its own, so that colour is not all that tells them apart.
MARKS = {
    "floor": ("#555", "M-1-7h2v14h-2z"),
    "gpusig": ("#0072b2", "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0"),
    "CuPy": ("#009e73", "M-4.5-4.5h9v9h-9z"),
    "PyTorch": ("#d55e00", "M0-6l6 10h-12z"),
    "NPP": ("#cc79a7", "M0 6l6-10h-12z"),
    "SoX": ("#e69f00", "M0-6l6 6l-6 6l-6-6z"),
    "FFmpeg": ("#000", "M-1.5-6h3v4.5h4.5v3h-4.5v4.5h-3v-4.5h-4.5v-3h4.5z"),
}
ALIASES = {"torch": "PyTorch", "torchaudio": "PyTorch", "CuPy, median": "CuPy"}


def place(ratio):
    return LEFT + (RIGHT - LEFT) * math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)


def mark(name, x, y, small=False):
    (colour, path), scale = MARKS[name], " scale(.55)" * small
    return f'<path class="{name}" transform="translate({x:.1f} {y}){scale}" fill="{colour}" d="{path}"/>'


def text(words, x, y, anchor="start"):
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1, y1, x2, y2, colour):
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{colour}"/>'


def peers_of(row):
    named = {ALIASES.get(name, name): seconds for name, seconds in row["peers"].items()}
    return {name: seconds for name, seconds in named.items() if name in MARKS and isinstance(seconds, float)}


def draw_row(row, y):
    times = ({"floor": row["floor"]} if row["floor"] else {}) | {"gpusig": row["seconds"]} | peers_of(row)
    places = {name: place(seconds / row["seconds"]) for name, seconds in times.items()}
    yield text(row["name"].removeprefix("kernel "), 12, y)
    yield text(duration(row["seconds"]), LEFT - 12, y, "end")
    yield line(min(places.values()), y, max(places.values()), y, "#bbb")
    yield from (mark(name, x, y) for name, x in places.items())


def draw(results):
    rows = [row for row in results["rows"] if row["target"] and not row["failure"] and peers_of(row)]
    bottom = TOP + PITCH * len(rows)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 44}" font-family="sans-serif"'
    yield f' font-size="13"><rect width="{WIDTH}" height="{bottom + 44}" fill="#fff"/>'
    yield text(f"{results['device']}, {results['cores']} cores", 12, 20)
    yield text("gpusig's time", LEFT - 12, TOP - PITCH - 4, "end")
    for i, name in enumerate(MARKS):
        yield mark(name, LEFT + 8 + 82 * i, 20)
        yield text(name, LEFT + 19 + 82 * i, 20)
    for tick in TICKS:
        yield line(place(tick), TOP - 14, place(tick), bottom - 6, "#e4e4e4")
        yield from (text(f"{tick:g}×", place(tick), y, "middle") for y in (TOP - PITCH - 4, bottom + 6))
    for i, row in enumerate(rows):
        yield from draw_row(row, TOP + PITCH * i)
    yield text("Time as a multiple of gpusig's; further right is slower", (LEFT + RIGHT) / 2, bottom + 28, "middle")
    yield "</svg>"


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    print(*draw(json.loads(Path(sys.argv[1]).read_text())), sep="\n")
