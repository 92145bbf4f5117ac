"""A flag that could have no effect is refused."""

import pytest

REFUSALS = {
    "ops --rate 1k": "--rate",
    "ops --stats": "--stats",
    "devices --rate 1k": "--rate",
    "devices --print0": "--print0",
    "info in.wav --stats": "--stats",
    "info in.wav --print0": "--print0",
    "info in.wav --device gpu": "CPU",
    "response copy --rate 1k --device gpu:0": "CPU",
    "response copy --rate 1k --stats": "--stats",
    "generate tone -o out.wav --device gpu": "CPU",
    "generate tone -o out.wav --seed 0": "--seed",
    "generate silence -o out.wav --level -6": "--level",
    "generate tone -o out.wav --print0 --quiet": "--quiet",
    "spectrogram in.wav -r -t Title": "-r",
    "filter copy in.wav --out-dir out --print0 --report -": "--report",
}


@pytest.mark.parametrize("words", REFUSALS)
def test_it_is_refused_before_anything_is_written(gpusig, tmp_path, words):
    assert REFUSALS[words] in gpusig(*words.split(), code=2).stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", ["ops", "response copy --rate 1k", "generate tone -d 0.1 -o -"])
def test_the_cpu_may_always_be_named(gpusig, words):
    assert gpusig(*words.split(), "--device", "cpu", "--quiet").stdout == gpusig(*words.split()).stdout
