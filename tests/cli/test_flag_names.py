"""The library's messages name the running verb's flags, and leave the user's own text alone."""

import numpy as np
import pytest

ROWS = "".join(f"{np.sin(i):.4f},{np.cos(i):.4f}\n" for i in range(300))


@pytest.mark.parametrize("verb", [("psd",), ("spectrogram",), ("filter", "lowpass=10")], ids=lambda words: words[0])
def test_a_name_that_looks_like_a_parameter_is_kept(gpusig, tmp_path, verb):
    name = "`rate`; give `codec`, or %s.csv"
    (tmp_path / name).write_text("a,b\n" + ROWS)
    said = gpusig(*verb, name, "-o", "out.npy", code=2).stderr
    assert said.startswith(f"gpusig: {name}: ") and said.endswith("; give --rate, or give --time-column\n")


def test_info_names_flags_in_its_reasons(gpusig, tmp_path):
    (tmp_path / "a.csv").write_text("`by`,b\n" + ROWS)
    shown = gpusig("info", "a.csv", "--columns", 1, "--rate", 50, "--delimiter", ",").stdout.decode()
    for words in (
        "from --rate",
        "--delimiter gives it",
        "column 1 '`by`'",
        "--columns names it",
        "--columns leaves it",
    ):
        assert words in shown
    assert shown.count("`") == 2


def test_every_worker_of_a_batch_names_flags(gpusig, tmp_path):
    (tmp_path / "in").mkdir()
    for i in range(16):
        (tmp_path / "in" / f"{i}.csv").write_text("a,b\n" + ROWS * 30)
    said = gpusig("filter", "lowpass=10", "in", "--out-dir", "out", "-j", 4, "--report", "-", code=1).stdout.decode()
    assert said.count("; give --rate, or give --time-column") == 16


def test_a_verb_never_advises_a_flag_that_it_lacks(gpusig):
    assert "--allow-network" in gpusig("video", "copy", "nothing://a", "-o", "out.y4m", code=1).stderr
    said = gpusig("generate", "tone", "-o", "out.mp4", code=2).stderr
    assert said.endswith("; 'gpusig video' writes video\n")
    assert "no flag --rate" in gpusig("video", "copy", "a.y4m", "--rate", 25, code=2).stderr
