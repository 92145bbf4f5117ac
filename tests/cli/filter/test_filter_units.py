"""A derivative is per second, and the output's unit says what it holds."""

import numpy as np
import pandas as pd
import pytest

pyedflib = pytest.importorskip("pyedflib")

TIME = np.arange(3000) / 100


@pytest.mark.parametrize(
    ("chain", "name", "expected"),
    [
        ("savgol=11:2", "x (m)", 3 * TIME + TIME**2),
        ("savgol=11:2:1", "x (m/s)", 3 + 2 * TIME),
        ("savgol=11:2:2", "x (m/s^2)", 2),
        ("savgol=11:2:1,savgol=11:2:1", "x (m/s^2)", 2),
        ("savgol=11:2:1:delta=1", "x", (3 + 2 * TIME) / 100),
    ],
)
def test_a_derivative_in_a_table(gpusig, tmp_path, chain, name, expected):
    pd.DataFrame({"t (s)": TIME, "x (m)": 3 * TIME + TIME**2}).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", chain, "in.csv", "-o", "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table) == ["t (s)", name]
    np.testing.assert_allclose(table[name], expected, atol=1e-6)


def test_a_derivative_follows_a_new_rate(gpusig, tmp_path):
    pd.DataFrame({"t (s)": TIME, "x (m)": 3 * TIME}).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "resample=200,savgol=11:2:1", "in.csv", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["x (m/s)"][200:-200], 3, atol=1e-3)


def test_with_no_rate_a_derivative_is_per_sample_and_has_no_unit(gpusig, tmp_path):
    pd.DataFrame({"x (m)": np.sin(TIME)}).to_csv(tmp_path / "in.csv", index=False)
    gpusig("filter", "savgol=11:4:1", "in.csv", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["x"], np.cos(TIME) / 100, atol=1e-6)


@pytest.mark.parametrize(
    ("chain", "unit", "expected"),
    [
        ("savgol=11:4:1", "m/s", 20 * np.cos(20 * TIME)),
        ("shift=-3,lowpass=1:order=8,am_demod", "m", 0.5),
        ("shift=-3,lowpass=1:order=8,fm_demod=1", "", 20 / (2 * np.pi) - 3),
    ],
)
def test_units_in_edf(gpusig, tmp_path, chain, unit, expected):
    header = pyedflib.highlevel.make_signal_header("x", "m", 100, -2, 2)
    pyedflib.highlevel.write_edf(str(tmp_path / "in.edf"), np.sin(20 * TIME)[None], [header])
    gpusig("filter", chain, "in.edf", "--zero-phase", "--sample-type", "s16", "-o", "out.edf")
    (values,), (written,), _ = pyedflib.highlevel.read_edf(str(tmp_path / "out.edf"))
    assert written["dimension"] == unit
    np.testing.assert_allclose((values - expected)[1000:2000], 0, atol=0.02 * np.abs(expected).max())
