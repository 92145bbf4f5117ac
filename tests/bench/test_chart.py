"""The chart shows what the benchmark's JSON holds."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

import chart
import size_chart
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


def test_a_series_stands_on_the_ticks_of_its_sizes_and_times():
    row = {"family": "Median: width", "failure": None, "scaled": []}
    rows = [
        row | {"size": 10, "seconds": 1e-3, "floor": 1e-4, "peers": {"CuPy": 0.1}},
        row | {"size": 100, "seconds": 1e-2, "floor": 1e-4, "peers": {"CuPy": 1e3}},
        row | {"size": 1000, "failure": "wrong"},
    ]
    svg = ET.fromstring("".join(size_chart.draw({"device": "GPU", "samples": 1 << 26, "runs": {"series": rows}})))
    x, y = ({each.text: float(each.get(axis)) - 4 * (axis == "y") for each in svg if each.text} for axis in "xy")
    lines = {each.get("class"): list(map(float, each.get("points").split())) for each in svg if each.get("points")}
    assert lines["gpusig"] == pytest.approx([x["10"], y["1 ms"], x["100"], y["10 ms"]], abs=0.1)
    assert lines["floor"] == pytest.approx([x["10"], y["0.1 ms"], x["100"], y["0.1 ms"]], abs=0.1)
    assert lines["CuPy"][:2] == pytest.approx([x["10"], y["100 ms"]], abs=0.1) and lines["CuPy"][3] < y["100 ms"]


@pytest.mark.parametrize(("name", "draw"), [("performance", chart.draw), ("sizes", size_chart.draw)])
def test_the_manual_has_the_chart_of_its_figures(name, draw):
    results = json.loads((ROOT / f"docs/{name}.json").read_text())
    assert (ROOT / f"docs/{name}.svg").read_text().splitlines() == list(draw(results))
