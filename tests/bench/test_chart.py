"""The chart shows what the benchmark's JSON holds."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

import chart
from binding import ROOT


def test_marks_stand_on_the_ticks_of_their_ratios():
    peers = {"torch": 0.02, "CuPy": 0.2, "NPP": "not installed"}
    row = {"name": "kernel a < b", "seconds": 0.002, "floor": 0.001, "peers": peers, "target": {"must": 2}}
    rows = [row | {"failure": None}, row | {"failure": "wrong", "name": "failed"}]
    svg = ET.fromstring("".join(chart.draw({"device": "GPU", "cores": 1, "rows": rows})))
    texts = {each.text: float(each.get("x")) for each in svg if each.text}
    places = {each.get("class"): re.findall(r"[\d.]+", each.get("transform")) for each in svg if each.get("class")}
    shown = {name: float(x) for name, (x, y) in places.items() if int(y) == chart.TOP}
    expected = {"floor": "0.5×", "gpusig": "1×", "PyTorch": "10×", "CuPy": "100×"}
    assert shown == pytest.approx({name: texts[tick] for name, tick in expected.items()})
    assert "a < b" in texts and "2.000 ms" in texts and "failed" not in texts


def test_the_manual_has_the_chart_of_its_figures():
    results = json.loads((ROOT / "docs/performance.json").read_text())
    assert (ROOT / "docs/performance.svg").read_text().splitlines() == list(chart.draw(results))
