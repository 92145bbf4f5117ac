"""The time for a sample hardly depends on how many channels there are."""

import resource

import numpy as np
import pytest
from scipy import signal

from reference import noise, relative_rms


def seconds_used():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


@pytest.mark.parametrize("chain", ["fir=taps.npy", "gain=0,fir=taps.npy"])
def test_a_long_filter_on_ten_thousand_channels(gpusig, tmp_path, chain):
    samples, taps, seconds = noise(20_000_000, "float32"), signal.firwin(1001, 0.1), {}
    np.save(tmp_path / "taps.npy", taps)
    for channels in (100, 10_000):
        x = samples.reshape(-1, channels)
        x.tofile(tmp_path / "in.raw")
        flags = "--format", "f32", "--raw-channels", channels, "--rate", 1000, "--device", "cpu"
        before = seconds_used()
        gpusig("filter", chain, "in.raw", *flags, "-o", "out.npy")
        seconds[channels] = seconds_used() - before
        last = np.load(tmp_path / "out.npy")[:, -1]
        assert relative_rms(last, signal.lfilter(taps, 1, x[:, -1])) < 1e-5
        for name in ("in.raw", "out.npy"):
            (tmp_path / name).unlink()
    assert seconds[10_000] < 3 * seconds[100]
