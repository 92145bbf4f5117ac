"""The examples of docs/python-streams.md run as they stand."""

import re
from pathlib import Path

import pytest
import scipy.io.wavfile

from reference import noise

PAGE = Path(__file__).parents[2] / "docs" / "python-streams.md"


def test_examples(tmp_path, monkeypatch):
    pytest.importorskip("dask.array")
    monkeypatch.chdir(tmp_path)
    scipy.io.wavfile.write("in.wav", 48000, noise((48000, 2), "int16"))
    Path("imu.csv").write_text("t,x,y,z\n" + "".join(f"{10 * n},{n % 7},{n % 5},{n % 3}\n" for n in range(500)))
    first, *rest = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    names = {}
    exec(first, names)
    assert names["y"].shape == (2, 16000)
    for example in rest:
        exec(example, names)
