"""Chains on blocks of samples and on pictures, in each kind of array."""

import copy
import gc
import itertools
import os
import pickle
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from hypothesis import assume, given
from hypothesis import strategies as st

import gpusig
from comparing import ANY, signals
from gpusig import Chain
from reference import assert_filtered, in_double, noise, relative_rms, tolerance

RATE = 1000
SOS = scipy.signal.butter(4, 100, fs=RATE, output="sos")
RESAMPLED = "lowpass=100,resample=400:scipy"
MEANINGS = {
    "lowpass=100": lambda x, axis: scipy.signal.sosfilt(SOS, x, axis),
    RESAMPLED: lambda x, axis: scipy.signal.resample_poly(scipy.signal.sosfilt(SOS, x, axis), 2, 5, axis),
}


def streamed(chain, x, cuts, axis=-1):
    return np.concatenate([*map(chain.process, np.split(x, sorted(cuts), axis)), chain.flush()], axis)


class Resident:
    """Host memory that claims to be on a GPU, of a library that names no stream."""

    def __init__(self, values):
        self.values = values

    def __getitem__(self, index):
        return Resident(self.values[index])

    def __dlpack__(self, **_):
        return self.values.__dlpack__()

    def __dlpack_device__(self):
        return 2, 0

    def __array_namespace__(self):
        return self.module

    module = types.SimpleNamespace(__name__="resident", from_dlpack=lambda offer: Resident(np.from_dlpack(offer)))


@pytest.fixture(params=["numpy", "resident", "torch-host", "cupy-gpu", "torch-gpu"])
def kind(request, monkeypatch):
    """How to make an array of a library, get its values, and make a CUDA stream."""
    name = request.param
    if name == "numpy":
        return types.SimpleNamespace(put=np.asarray, get=np.asarray, type=np.ndarray)
    if name == "resident":
        create = gpusig._devices.create
        monkeypatch.setattr(gpusig._devices, "create", lambda _, **fields: create("cpu", **fields))
        monkeypatch.setattr(gpusig._devices, "_idle", [])
        return types.SimpleNamespace(put=Resident, get=lambda y: y.values, type=Resident)
    module = pytest.importorskip(name.partition("-")[0])
    if name.endswith("gpu") and "gpu:0" not in gpusig.devices():
        pytest.skip("no GPU")
    if name == "cupy-gpu":
        return types.SimpleNamespace(
            put=module.asarray,
            get=module.asnumpy,
            type=module.ndarray,
            stream=lambda: module.cuda.Stream(non_blocking=True),
            using=lambda stream: stream,
        )
    if name == "torch-gpu" and not module.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    device = module.device("cuda:0" if name == "torch-gpu" else "cpu")

    def get(y):
        assert y.device == device
        return y.cpu().numpy()

    return types.SimpleNamespace(
        put=lambda x: module.from_numpy(x).to(device),
        get=get,
        type=module.Tensor,
        stream=module.cuda.Stream,
        using=module.cuda.stream,
    )


@given(st.sampled_from(list(MEANINGS)), signals((*ANY, "int32")), st.lists(st.integers(0, 300), max_size=5))
def test_any_cuts_give_the_whole_signals_result(backend, text, signal, cuts):
    x, axis = signal
    assume(x.any())  # the error is relative to the signal
    expected = MEANINGS[text](in_double(x), axis)
    with Chain(text, RATE, axis=axis) as chain:
        assert_filtered(chain.apply(x), expected, x)
        assert_filtered(streamed(chain, x, cuts, axis), expected, x)


@pytest.mark.parametrize(("axis", "order"), list(itertools.product([0, 1], "CF")))
def test_blocks_come_back_in_their_kind(kind, axis, order):
    x = np.asarray(np.moveaxis(noise((3, 5000), "float32"), 1, axis), order=order)
    given, cuts = kind.put(x), [0, 700, 700, 701, 5000]
    with Chain(RESAMPLED, RATE, axis=axis) as chain:
        made = [chain.process(given[(slice(None),) * axis + (slice(a, b),)]) for a, b in itertools.pairwise(cuts)]
        made += [chain.flush(), chain.flush()]
        whole = chain.apply(given)
    assert all(isinstance(y, kind.type) for y in (*made, whole))
    for y in (np.concatenate([kind.get(y) for y in made], axis), kind.get(whole)):
        assert_filtered(y, MEANINGS[RESAMPLED](in_double(x), axis), x)


@pytest.mark.parametrize("kind", ["cupy-gpu", "torch-gpu"], indirect=True)
def test_each_block_is_in_the_order_of_its_own_stream(kind):
    """Nothing waits between making a block, filtering it and using the result. One block is in host memory."""
    x = noise((8, 1 << 20), "float32")
    given, streams, made = kind.put(x), [kind.stream(), kind.stream()], []
    kind.get(given[:1, :1])
    with Chain(RESAMPLED, RATE) as chain:
        for index, start in enumerate(range(0, 1 << 20, 1 << 17)):
            part = np.s_[:, start : start + (1 << 17)]
            with kind.using(streams[index // 2 % 2]):
                made.append(-chain.process(-(x if index == 4 else given)[part]))
        with kind.using(streams[0]):
            made.append(-chain.flush())
        for stream in streams:
            stream.synchronize()
    y = np.concatenate([y if index == 4 else kind.get(y) for index, y in enumerate(made)], -1)
    assert_filtered(y, MEANINGS[RESAMPLED](in_double(x), -1), x)


@pytest.mark.parametrize("kind", ["resident", "cupy-gpu", "torch-gpu"], indirect=True)
def test_a_stream_stays_on_its_device(kind, monkeypatch):
    monkeypatch.setattr(gpusig._devices, "_device", "cpu")
    x, chain = noise(100, "float64"), Chain("lowpass=100", RATE)
    chain.process(x)
    with pytest.raises(ValueError, match="another device"):
        chain.process(kind.put(x))
    chain.reset()
    y = np.r_[kind.get(chain.process(kind.put(x[:50]))), chain.process(x[50:])]
    assert_filtered(y, scipy.signal.sosfilt(SOS, x), x)


def test_zero_phase_gives_all_at_the_end(kind):
    x, chain = noise((2, 50_000), "float32"), Chain("lowpass=100", RATE, zero_phase=True, wide=True)
    assert chain.latency == np.inf
    assert kind.get(chain.process(kind.put(x))).shape == (2, 0)
    y = kind.get(chain.flush())
    assert y.dtype == np.float64 and relative_rms(y, scipy.signal.sosfiltfilt(SOS, in_double(x))) < tolerance(y.dtype)


@pytest.mark.parametrize(("axis", "bins"), [(0, 3), (1, 3), (2, 3), (-1, 2), (-2, 1), (-3, 0)])
def test_spectra_keep_time_on_the_axis(kind, axis, bins):
    x = noise((2, 3, 500), "float64")
    given = np.moveaxis(x, -1, axis)
    chain = Chain("spectrogram=hann:32:8", RATE, axis=axis)
    y = np.concatenate([kind.get(chain.process(kind.put(given))), kind.get(chain.flush())], axis)
    expected = scipy.signal.spectrogram(x, RATE, "hann", 32, 24, detrend=False)[2]
    assert relative_rms(np.moveaxis(y, (bins, axis), (2, 3)), expected) < tolerance(y.dtype)
    assert chain.output_rate == RATE / 8


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_channelizer_adds_an_axis(backend, order):
    x = np.asarray(np.exp(2j * np.pi * np.outer([1, 3], np.arange(4000)) / 4), order=order)
    y = streamed(Chain("channelize=4", RATE), x, [1001])
    assert y.shape == (2, 4, 1000)
    np.testing.assert_allclose(abs(y[..., -1]), np.eye(4)[[1, 3]], atol=1e-3)
    with pytest.raises(NotImplementedError):
        Chain("channelize=4", RATE).apply(x)


def test_integer_output_counts_what_is_clipped(backend):
    chain = Chain("copy", RATE, dtype="int16")
    assert chain.clipped == 0
    assert chain.process([0.5, 2, -2, np.nan]).tolist() == [16384, 32767, -32768, 0]
    assert chain.clipped == 3


def test_rate_and_latency_are_known_before_a_block():
    assert Chain("resample=250", RATE).output_rate == 250
    assert Chain("fm_demod,resample=100", RATE).output_rate == 100
    assert Chain("lowpass=100", RATE).latency == 0 < Chain("resample=250", RATE).latency


def test_life_cycle(backend):
    x, chain = noise((2, 100), "float32"), Chain("lowpass=100", RATE)
    assert chain.flush().size == 0
    first = chain.process(x)
    for unfit in (x[:1], x[0], x.astype(float)):
        with pytest.raises(ValueError, match="does not fit"):
            chain.process(unfit)
    chain.flush()
    with pytest.raises(ValueError, match="reset"):
        chain.process(x)
    chain.reset()
    np.testing.assert_array_equal(chain.process(x), first)
    chain.reset()
    assert_filtered(chain.process(x[0]), scipy.signal.sosfilt(SOS, x[0]), x[0])
    chain.close()
    chain.close()
    for method, *arguments in (("process", x), ("apply", x), ("flush",), ("reset",)):
        with pytest.raises(ValueError, match="closed"):
            getattr(chain, method)(*arguments)


def test_unaligned_and_read_only_blocks(backend):
    x = noise(100, "float64")
    given = np.frombuffer(b" " + x.tobytes(), offset=1)
    for block in (given, x.astype(">f8"), x.tolist()):
        assert_filtered(Chain("lowpass=100", RATE).process(block), scipy.signal.sosfilt(SOS, x), x)


@pytest.mark.parametrize(
    ("error", "words", "text", "options", "block"),
    [
        (ValueError, "lowpass", "lowpas=1", {"rate": 10}, None),
        (TypeError, "str", None, {"rate": 10}, None),
        (TypeError, "rate", "copy", {}, None),
        (ValueError, "rate", "copy", {"rate": 0}, None),
        (ValueError, "pixels", "copy", {"pixels": "cmyk"}, None),
        (ValueError, "pixels", "copy", {"rate": 10, "size": (2, 2)}, None),
        (ValueError, "pictures", "copy", {"pixels": "rgb", "wide": True}, None),
        (ValueError, "Nyquist", "lowpass=6", {"rate": 10}, np.ones(4)),
        (ValueError, "int64", "copy", {"rate": 10}, np.ones(4, np.int64)),
        (ValueError, "0 channels", "copy", {"rate": 10}, np.ones((0, 4))),
        (IndexError, "axis", "copy", {"rate": 10}, 1.0),
        (ValueError, "takes images", "blur=1", {"rate": 10}, np.ones(4)),
        (ValueError, "uint8", "blur=1", {"pixels": "gray8"}, np.ones((4, 4))),
        (ValueError, "not a picture", "blur=1", {"pixels": "rgb"}, np.ones((4, 4), np.uint8)),
        (ValueError, "not a picture", "blur=1", {"pixels": "rgb"}, np.ones((4, 4, 4), np.uint8)),
        (ValueError, "not a picture", "blur=1", {"pixels": "nv12"}, np.ones((7, 4), np.uint8)),
        (ValueError, "not a picture", "blur=1", {"pixels": "nv12", "size": (3, 3)}, np.ones(16, np.uint8)),
        (ValueError, "16384", "blur=1", {"pixels": "nv12", "size": (0, 3)}, np.ones(16, np.uint8)),
    ],
)
def test_mistakes(error, words, text, options, block):
    with pytest.raises(error, match=words):
        Chain(text, **options).process(block)


def test_threads_take_turns(backend):
    """The blocks are alike, so that their order does not matter."""
    block, chain = noise(64, "float64"), Chain("lowpass=0.05:order=1", RATE)
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(chain.process, [block + 10] * 100))
    x = np.tile(block + 10, 100)
    expected = scipy.signal.sosfilt(scipy.signal.butter(1, 0.05, fs=RATE, output="sos"), x)
    assert_filtered(np.concatenate(sorted(made, key=np.sum)), expected, x)


def test_closing_under_another_thread(backend):
    chain, began = Chain("lowpass=100", RATE), threading.Event()

    def feed():
        while True:
            chain.process(np.ones(100_000))
            began.set()

    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        began.wait(60)
        chain.close()
        assert "closed" in str(feeding.exception())


def test_a_chain_that_is_dropped_leaves_no_threads(backend):
    def threads_after(count):
        for _ in range(count):
            Chain("lowpass=100", RATE).process(np.ones((4, 100_000), np.float32))
        gc.collect()
        return len(os.listdir("/proc/self/task"))

    assert threads_after(1) + 10 > threads_after(30)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_gets_an_error(monkeypatch):
    monkeypatch.setattr(gpusig._devices, "_device", "cpu")
    chain = Chain("copy", RATE)
    chain.process(np.ones(4))
    child = os.fork()
    if not child:
        try:
            chain.process(np.ones(4))
        except RuntimeError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def picture(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape, dtype)


def median(plane):
    return scipy.ndimage.median_filter(plane, 3, mode="nearest", axes=(0, 1))


def test_one_picture_or_a_stack(kind):
    x, chain = picture((3, 20, 40, 3)), Chain("median=3,crop=10x8:2:4", pixels="rgb")
    expected = np.array([median(frame[:, :30])[4:12, 2:12] for frame in x])
    given = kind.put(x)[:, :, :30]
    np.testing.assert_array_equal(kind.get(chain.process(given[0])), expected[0])
    np.testing.assert_array_equal(kind.get(chain.process(given)), expected)
    assert kind.get(chain.flush()).shape == (0, 8, 10, 3)


@pytest.mark.parametrize(
    ("pixels", "shape", "size", "planes"),
    [
        ("gray8", (5, 7), None, [(5, 7)]),
        ("gray16", (5, 7), None, [(5, 7)]),
        ("bgr", (5, 7, 3), None, [(5, 7, 3)]),
        ("nv12", (12, 6), None, [(8, 6), (4, 3, 2)]),
        ("nv12", (59,), (7, 5), [(5, 7), (3, 4, 2)]),
        ("yuv420p", (9, 8), None, [(6, 8), (3, 4), (3, 4)]),
        ("yuv420p10", (9, 8), None, [(6, 8), (3, 4), (3, 4)]),
        ("yuv422p", (12, 8), None, [(6, 8), (6, 4), (6, 4)]),
        ("yuv444p", (3, 5, 7), None, [(5, 7)] * 3),
    ],
)
def test_the_shape_of_each_pixel_format(backend, pixels, shape, size, planes):
    x = picture(shape, np.uint16 if pixels in ("gray16", "yuv420p10") else np.uint8)
    parts = np.split(x.ravel(), np.cumsum([np.prod(plane) for plane in planes])[:-1])
    expected = np.concatenate([median(part.reshape(plane)).ravel() for part, plane in zip(parts, planes)])
    y = Chain("median=3", pixels=pixels, size=size).process(x)
    assert y.dtype == x.dtype
    np.testing.assert_array_equal(y, expected.reshape(shape))


@pytest.mark.parametrize(
    ("levels", "red"),
    [
        ({}, 255 * ((100 - 16) / 219 + 2 * (1 - 0.299) * 62 / 224)),
        ({"matrix": "bt709"}, 255 * ((100 - 16) / 219 + 2 * (1 - 0.2126) * 62 / 224)),
        ({"range": "full"}, 100 + 2 * (1 - 0.299) * 62),
    ],
)
def test_range_and_matrix(backend, levels, red):
    x = np.array([100, 128, 128 + 62], np.uint8).reshape(3, 1, 1)
    assert Chain("format=rgb", pixels="yuv444p", **levels).process(x)[0, 0, 0] == round(red)


def test_pictures_have_a_past_until_a_reset(backend):
    dark, light = np.full((8, 8), 100, np.uint8), np.full((8, 8), 104, np.uint8)
    chain = Chain("denoise", pixels="gray8")
    chain.process(dark)
    assert (chain.process(light) < 104).all()
    chain.reset()
    np.testing.assert_array_equal(chain.process(light), light)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda chain: pickle.loads(pickle.dumps(chain))])
def test_a_copy_is_a_chain_of_its_own(duplicate):
    x, chain = noise((500, 2), "float32"), Chain("lowpass=100", RATE, axis=0, dtype="float64", wide=True)
    twin = duplicate(chain)
    for each in (chain, twin):
        assert relative_rms(each.process(x), scipy.signal.sosfilt(SOS, in_double(x), 0)) < tolerance("float64")
    with pytest.raises(TypeError, match="mid-stream"):
        duplicate(chain)
    chain.reset()
    assert repr(duplicate(chain)) == repr(chain)
    assert duplicate(Chain("scale=8x4", pixels="gray8")).process(np.zeros((8, 16), np.uint8)).shape == (4, 8)
