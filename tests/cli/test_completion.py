"""Completion, by typing at real shells on a terminal and seeing which words reach the command."""

import os
import pty
import re
import select
import shutil
import subprocess
import tty

import pytest

from conftest import BUILD

# What is typed after "gpusig ", and the words that result. An X shows whether a space was added.
CASES = [
    ("spec\tX", "spectrogram X"),
    ("--v\t", "--version"),
    ("psd --freq-s\tX", "psd --freq-scale X"),
    ("psd --he\t", "psd --help"),
    ("info --skip\t", "info --skip-rows"),
    ("generate --skip\t", "generate --skip"),
    ("generate log\t", "generate log-chirp"),
    ("generate demo rec\t", "generate demo rec"),
    ("ops sob\tX", "ops sobel X"),
    ("psd --freq-scale lo\tX", "psd --freq-scale log X"),
    ("psd --freq-scale=lo\t", "psd --freq-scale=log"),
    ("psd --device g\t", "psd --device gpu"),
    ("psd --time-column n\t", "psd --time-column none"),
    ("psd --time-column N\t", "psd --time-column N"),
    ("psd --window kaiser_\t", "psd --window kaiser_bessel_derived"),
    ("spectrogram --colormap la\t", "spectrogram --colormap lagoon"),
    ("psd --rate rec\t", "psd --rate rec"),
    ("psd rec\t", "psd recording.wav"),
    ("psd --quiet rec\t", "psd --quiet recording.wav"),
    ("psd --freq 1:2 --rate=8k rec\t", "psd --freq 1:2 --rate=8k recording.wav"),
    ("psd --output=rec\t", "psd --output=recording.wav"),
    ("psd -o rec\t", "psd -o recording.wav"),
    ("psd -- --qui\t", "psd -- --qui"),
    ("info a b two\t", "info a b two words.wav"),
    ("filter copy --out-dir r\tX", "filter copy --out-dir results/X"),
    ("filter copy --plot rec\t", "filter copy --plot recording.wav"),
    ("filter highp\t=20", "filter highpass=20"),
    ("filter -o a.wav highp\t", "filter -o a.wav highpass"),
    ("filter -oa.wav highp\t", "filter -oa.wav highpass"),
    ("filter highpass=20,notc\t=50", "filter highpass=20,notch=50"),
    ("filter notch=50:harm\t3", "filter notch=50:harmonics=3"),
    ("filter notch=50:harm rest\x02\x02\x02\x02\x02\t3", "filter notch=50:harmonics=3 rest"),
    ("filter lowpass=1k:design=ell\t", "filter lowpass=1k:design=ellip"),
    ("filter lowpass=1k:4:bes\t", "filter lowpass=1k:4:bessel"),
    ("filter notch=50:q=9 rec\t", "filter notch=50:q=9 recording.wav"),
    ("filter sob\t", "filter sob"),
    ("psd --rat\t", "psd --rate"),
    ("video --rat\t", "video --rat"),
    ("video sob\t", "video sobel"),
    ("video highp\t", "video highp"),
    ("video --audio=highp\t", "video --audio=highpass"),
    ("video sobel rec\t", "video sobel recording.wav"),
    ("nonsense --qui\t", "nonsense --qui"),
]

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], ". ~/functions/_gpusig"),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -u -D"),
}


def type_at(shell, lines, home):
    """Gives each line's words, and all that the terminal showed."""
    (home / "functions").mkdir()
    shutil.copy(BUILD / "share" / f"gpusig.{shell}", home / "functions" / "_gpusig")
    command, setup = SHELLS[shell]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm", "INPUTRC": os.devnull}
    terminal, its_end = pty.openpty()
    tty.setraw(its_end)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    process = subprocess.Popen(["setsid", "--ctty", *command], cwd=home, env=env, **streams)
    shown = b""
    try:
        start = f"""{setup}; n=0; gpusig() {{ echo "$*" >>log; echo "call $((++n))."; }}; gpusig"""
        for calls, line in enumerate([start, *(f"gpusig {line}" for line in lines)], 1):
            os.write(terminal, f"{line}\n".encode())
            while b"call %d." % calls not in shown:
                assert select.select([terminal], [], [], 60)[0], shown.decode()
                shown += os.read(terminal, 65536)
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(its_end)
    return (home / "log").read_text().splitlines()[1:], shown.decode()


@pytest.mark.parametrize("shell", SHELLS)
def test_words(shell, tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "recording.wav").touch()
    (tmp_path / "two words.wav").touch()
    lines = [line for line, _ in CASES]
    words, shown = type_at(shell, lines, tmp_path)
    assert list(zip(lines, words)) == CASES
    assert not re.search(r"bash: |_gpusig\w*:\d", shown)


@pytest.mark.parametrize("shell", SHELLS)
def test_every_flag_of_the_help_is_offered(gpusig, shell, tmp_path):
    verbs = re.findall(r"^  (\w+)  ", gpusig("--help").stdout.decode(), re.MULTILINE)
    expected = []
    for verb in verbs:
        flags = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", gpusig(verb, "--help").stdout.decode(), re.MULTILINE)
        expected += [f"{verb} {flag}" for flag in flags if sum(other.startswith(flag[:-1]) for other in flags) == 1]
    assert len(expected) > 100
    assert type_at(shell, [f"{line[:-1]}\t" for line in expected], tmp_path)[0] == expected


@pytest.mark.parametrize(("shell", "closing"), [("bash", ""), ("zsh", "'")])  # bash closes the quote itself
def test_inside_quotes(shell, closing, tmp_path):
    words, _ = type_at(shell, [f"filter 'highpass=20,notc\t=50{closing}"], tmp_path)
    assert words == ["filter highpass=20,notch=50"]


def test_zsh_lists_choices_with_their_help(tmp_path):
    _, shown = type_at("zsh", ["psd --time-\t"], tmp_path)
    assert re.search(r"--time-column +-- A table's clock", shown)
