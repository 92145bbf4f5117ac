"""Running the command on text tables."""

import json

import numpy as np
import pytest


class Tables:
    def __init__(self, gpusig, folder):
        self.gpusig, self.folder, self.said = gpusig, folder, ""

    def put(self, text, name="in.csv"):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def run(self, *words, code=0):
        done = self.gpusig(*words, code=code)
        self.said = done.stderr
        return done.stdout

    def info(self, text, *flags):
        return json.loads(self.run("info", self.put(text), "--json", *flags))

    def values(self, text, *flags):
        self.run("filter", "copy", self.put(text), "-o", "out.npy", "--overwrite", *flags)
        return np.load(self.folder / "out.npy")

    def filtered(self, chain, text, *flags, output="out.csv", name="in.csv"):
        """The output's bytes."""
        self.run("filter", chain, self.put(text, name), "-o", output, "--overwrite", *flags)
        return (self.folder / output).read_bytes()

    def refusal(self, text, *flags, chain="lowpass=1", code=1):
        self.run("filter", chain, self.put(text), "-o", "refused.csv", *flags, code=code)
        assert not (self.folder / "refused.csv").exists()
        return self.said


@pytest.fixture
def tables(gpusig, tmp_path):
    return Tables(gpusig, tmp_path)


def joined(rows, delimiter=",", eol="\n"):
    return "".join(delimiter.join(map(str, row)) + eol for row in rows)


def timed(times, form="{:.6f}", name="time (s)", values=None):
    """One signal beside these times."""
    values = np.random.default_rng(1).integers(-999, 999, len(times)) / 8 if values is None else values
    return joined([(name, "x"), *zip(map(form.format, times), values)])
