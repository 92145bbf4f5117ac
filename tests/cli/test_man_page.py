"""gpusig(1), as man shows it, against what the command says of itself."""

import re
import subprocess

import pytest

from conftest import BUILD

PAGE = BUILD / "share" / "gpusig.1"


def render(columns):
    """With man's formatter, since a minimal Ubuntu replaces man itself with a notice."""
    command = ["groff", "-man", "-Tascii", "-ww", "-P-cbou", f"-rLL={columns}n", PAGE]
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout.decode()


def squeezed(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def sections():
    """The text under each heading and subheading."""
    parts = re.split(r"^(?:   )?(\S.*)\n", render(400), flags=re.MULTILINE)
    return dict(zip(parts[1::2], map(squeezed, parts[2::2])))


def test_renders_in_a_terminal_without_warnings(gpusig):
    lines = render(80).splitlines()
    assert lines[0].split() == ["GPUSIG(1)", "User", "Commands", "GPUSIG(1)"]
    assert lines[-1].startswith(gpusig("--version").stdout.decode().strip())
    assert not [line for line in lines if len(line) > 80 and "gpusig " not in line]  # examples stay whole


def test_whatis_can_index_it():
    assert '"gpusig - Signal processing' in subprocess.check_output(["lexgrog", PAGE], text=True)


def test_has_all_of_each_verbs_help(gpusig, sections):
    verbs = re.findall(r"^  (\w+)  ", gpusig("--help").stdout.decode(), re.MULTILINE)
    assert len(verbs) >= 9
    for verb in verbs:
        text = sections[f"gpusig {verb}"] + sections["COMMON FLAGS"]
        if "READING FLAGS" in text:
            text += sections["READING FLAGS"]
        for line in gpusig(verb, "--help").stdout.decode().splitlines():
            if not line.endswith(":"):
                assert squeezed(line.removeprefix("Usage:")) in text


def test_has_each_operator_with_its_options(gpusig, sections):
    operators = re.findall(r"^  (\w+)", gpusig("ops").stdout.decode(), re.MULTILINE)
    assert "notch" in operators and "sobel" in operators
    for operator in operators:
        said = gpusig("ops", operator).stdout.decode()
        assert said.splitlines()[0].removeprefix(f"{operator}: ") in sections[operator]
        options = re.findall(r"^  (\S+) +(.*)\n +(.*)", said, re.MULTILINE)
        listed = " ".join(f"{name} {meaning} ({values.replace('|', ', ')})." for name, meaning, values in options)
        assert sections[operator].endswith(squeezed(listed))
