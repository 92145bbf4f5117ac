"""Chains on Dask arrays."""

import numpy as np
import pytest
import scipy.signal

from gpusig.dask import apply_chain
from reference import assert_filtered, in_double, noise

da = pytest.importorskip("dask.array")

SOS = scipy.signal.butter(4, 100, fs=1000, output="sos")


@pytest.mark.parametrize(("axis", "dtype"), [(0, "int16"), (1, "float64"), (-1, "complex64")])
def test_chunks_of_channels(backend, axis, dtype):
    x = np.moveaxis(noise((5, 3, 1001), dtype), -1, axis)
    chunked = da.from_array(x, 2).rechunk({axis: -1})
    y = apply_chain("lowpass=100,resample=400:scipy", chunked, 1000, axis=axis, zero_phase=True)
    expected = scipy.signal.resample_poly(scipy.signal.sosfiltfilt(SOS, in_double(x), axis), 2, 5, axis)
    assert (y.shape, y.dtype, y.numblocks) == (expected.shape, y.compute().dtype, chunked.numblocks)
    assert_filtered(y.compute(), expected, x)


def test_unknown_sizes():
    x = noise((4, 100), "float64")
    chunked = da.from_array(x, (2, -1))
    rows, columns = chunked[chunked[:, 0] > 0], chunked[:, da.arange(100, chunks=-1) < 60]
    for given, values in ((rows, x[x[:, 0] > 0]), (columns, x[:, :60])):
        assert_filtered(apply_chain("lowpass=100", given, 1000).compute(), scipy.signal.sosfilt(SOS, values), values)


def test_on_worker_processes():
    distributed = pytest.importorskip("distributed")
    x = noise((4, 500), "float32")
    cluster = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**cluster) as local, distributed.Client(local):
        y = apply_chain("lowpass=100", da.from_array(x, (1, -1)), 1000).compute()
    assert_filtered(y, scipy.signal.sosfilt(SOS, x), x)


def test_mistakes_come_before_any_work(tmp_path):
    x = da.ones((4, 100), chunks=(2, -1))
    np.save(tmp_path / "taps.npy", np.ones((5, 4)))
    for error, words, text, given in [
        (ValueError, "rechunk", "copy", x.rechunk(10)),
        (ValueError, "Nyquist", "lowpass=600", x),
        (ValueError, "channels", f"fir='{tmp_path}/taps.npy'", x),
        (NotImplementedError, "one channel", "stft", x),
        (NotImplementedError, "one channel", "channelize=2", x),
        (TypeError, "Dask", "copy", np.ones(4)),
    ]:
        with pytest.raises(error, match=words):
            apply_chain(text, given, 1000)


def test_a_missing_rate_is_refused_at_once():
    with pytest.raises(TypeError, match="needs a rate"):
        apply_chain("lowpass=0.1", da.ones((2, 100)), None)
