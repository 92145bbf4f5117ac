"""What goes into a call and what comes out: NumPy's layouts, other libraries' arrays and streams, threads and forks."""

import multiprocessing
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal

import gpusig
from comparing import assert_close, compare
from gpusig import _call, _library, signal
from reference import noise

SOS = scipy.signal.butter(4, 0.2, output="sos")
X = noise((3, 5000), "float32")
EXPECTED = scipy.signal.sosfilt(SOS, X.astype(float))

LATE_COPY = """extern "C" __global__ void late(float *to, const float *from, int count) {
    for (long long start = clock64(); clock64() - start < 400000000;) {}
    for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
}"""


def check(y, expected=EXPECTED):
    assert_close(np.asarray(y), expected, 1e-5, 0)


def test_numpy_in_any_layout(backend):
    x = X[0].astype(float)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), float, offset=1)
    field = np.rec.fromarrays([X[0], x]).f1
    for given in (x.astype(">f8"), unaligned, field, x.tolist(), np.broadcast_to(x, (2, len(x))), x > 0):
        y = compare("sosfilt", SOS, given, relative_to=x)
        assert type(y) is np.ndarray and y.flags.writeable and y.flags.owndata
    with pytest.raises(NotImplementedError, match="masked"):
        signal.sosfilt(SOS, np.ma.masked_less(x, 0))
    with pytest.raises(NotImplementedError, match="arrays of object"):
        signal.sosfilt(SOS, x.astype(object))


def test_devices():
    assert "cpu" in gpusig.devices()
    with pytest.raises(ValueError, match="tpu"):
        gpusig.set_device("tpu")
    with pytest.raises(gpusig.DeviceError):
        gpusig.set_device("gpu:99")
    with pytest.raises(ValueError, match="NUL"):
        gpusig.set_device("cpu\0")
    with pytest.raises(TypeError, match="str"):
        gpusig.set_device(None)


def test_arguments_are_not_bent_to_fit():
    with pytest.raises(NotImplementedError, match="masked"):
        signal.sosfilt(np.ma.masked_less(SOS, 0), X)
    with pytest.raises(TypeError, match="sos must be numbers"):
        signal.sosfilt(None, X)
    for value in (np.float32(1.5), 1.5, "1"):
        with pytest.raises(TypeError, match="axis cannot be"):
            _library.struct("sosfilt_params", axis=value)


def test_threads_share_nothing(backend):
    with ThreadPoolExecutor(4) as pool:
        for gain, y in enumerate(pool.map(lambda gain: signal.sosfilt(SOS, gain * X), range(1, 40)), 1):
            check(y, gain * EXPECTED)
    gpusig.free_memory()
    check(signal.sosfilt(SOS, X))


def test_the_gil_is_released():
    """This thread goes on while the other is in one long call to the library."""
    times = noise(6000, "float64")
    other = threading.Thread(target=signal.lombscargle, args=(times, times, times))
    before = gpusig.get_device()
    gpusig.set_device("cpu")
    ticks = [time.perf_counter()]
    other.start()
    while other.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    gpusig.set_device(before)
    assert max(np.diff(ticks)) < (ticks[-1] - ticks[0]) / 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_starts_afresh(monkeypatch):
    monkeypatch.setattr(gpusig._devices, "_device", "cpu")
    check(signal.sosfilt(SOS, X))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        check(pool.apply_async(signal.sosfilt, (SOS, X)).get(60))


class Tensor:
    """The least that a library of host arrays can offer."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__, self.values = values.__dlpack__, values.__dlpack_device__, values

    asarray = classmethod(lambda kind, values: kind(values))

    def __array_namespace__(self):
        return Tensor


def test_another_librarys_host_array_comes_back_as_its_kind(backend):
    y = signal.sosfilt(SOS, Tensor(X))
    assert isinstance(y, Tensor)
    check(y.values)


@pytest.fixture
def in_place(device, monkeypatch):
    """Fails a call that copies an array to or from the host."""
    if device != "gpu":
        pytest.skip("these arrays need a GPU")
    monkeypatch.setattr(_call, "to_numpy", None)
    monkeypatch.setattr(_call.Call, "_from_host", None)


@pytest.mark.parametrize("kind", ["non_blocking", "null", "ptds"])
def test_cupy_in_stream_order(in_place, kind):
    cupy = pytest.importorskip("cupy")
    source, late = cupy.asarray(X), cupy.RawKernel(LATE_COPY, "late")
    with cupy.cuda.Stream(**{kind: True}) as stream:
        x = cupy.zeros_like(source)
        signal.sosfilt(SOS, x) * 2  # loading a kernel would wait for the device
        late((1,), (256,), (x, source, np.int32(x.size)))
        copied = stream.record()
        y = signal.sosfilt(SOS, x)
        assert not copied.done
        x.fill(0)
        assert isinstance(y, cupy.ndarray)
        check((y * 2).get(), 2 * EXPECTED)


def test_torch_in_stream_order(in_place):
    torch = pytest.importorskip("torch")
    source, stream = torch.from_numpy(X).cuda(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        x = torch.zeros_like(source)
        signal.sosfilt(SOS, x) * 2
        torch.cuda._sleep(400_000_000)
        x.copy_(source)
        copied = stream.record_event()
        y = signal.sosfilt(SOS, x)
        assert not copied.query()
        x.zero_()
        assert isinstance(y, torch.Tensor) and y.is_cuda
        check((y * 2).cpu(), 2 * EXPECTED)
    with pytest.raises(BufferError, match="grad"):
        signal.sosfilt(SOS, source.requires_grad_())


def test_jax(in_place, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    x = jax.numpy.asarray(X) + 0
    y = signal.sosfilt(SOS, x)
    assert isinstance(y, jax.Array) and y.devices() == x.devices()
    check(y)
    check(signal.stft(x)[2], scipy.signal.stft(X.astype(float))[2])


def test_results_outlive_their_streams_and_inputs_are_let_go(in_place):
    cupy = pytest.importorskip("cupy")
    results = []
    for _ in range(40):
        with cupy.cuda.Stream() as stream:
            x = cupy.asarray(X)
            results = [*results[-19:], signal.sosfilt(SOS, x[:, ::-1][:, ::-1])]
            stream.synchronize()
    watched = weakref.ref(x)
    del x, stream
    assert watched() is None and len(gpusig._devices._idle) < 40
    for y in results:
        check(y.get())


KERNEL = noise((3, 3), "float32", 1)
CALLS = {
    "sosfiltfilt": lambda s, x, h: s.sosfiltfilt(SOS, x),
    "lfilter": lambda s, x, h: s.lfilter([1, 0.5], [1, -0.5], x, zi=np.ones((3, 1))),
    "convolve": lambda s, x, h: s.convolve(x[0], h[0]),
    "fftconvolve": lambda s, x, h: s.fftconvolve(x, h, axes=1),
    "correlate2d": lambda s, x, h: s.correlate2d(x, h, "same"),
    "resample_poly": lambda s, x, h: s.resample_poly(x, 3, 2, axis=1),
    "resample": lambda s, x, h: s.resample(x, 777, axis=1),
    "decimate": lambda s, x, h: s.decimate(x, 3),
    "spectrogram": lambda s, x, h: s.spectrogram(x),
    "welch": lambda s, x, h: s.welch(x),
    "csd": lambda s, x, h: s.csd(x[0], x[1]),
    "istft": lambda s, x, h: s.istft(s.stft(x[0])[2]),
    "zoom_fft": lambda s, x, h: s.zoom_fft(x, [0.1, 0.2]),
    "hilbert": lambda s, x, h: s.hilbert(x),
    "detrend": lambda s, x, h: s.detrend(x),
    "medfilt": lambda s, x, h: s.medfilt(x),
    "savgol_filter": lambda s, x, h: s.savgol_filter(x, 11, 3),
    "wiener": lambda s, x, h: s.wiener(x),
    "find_peaks": lambda s, x, h: s.find_peaks(x[0], prominence=1),
    "argrelmax": lambda s, x, h: s.argrelmax(x, axis=1),
    "chirp": lambda s, x, h: s.chirp(x, 1, 2, 3),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_each_family_on_device_arrays(device, library, name):
    if device != "gpu":
        pytest.skip("these arrays need a GPU")
    module = pytest.importorskip(library)
    x, h = (module.asarray(a) if library == "cupy" else module.from_numpy(a).cuda() for a in (X, KERNEL))

    def on_host(y):
        if isinstance(y, dict):
            return {key: on_host(value) for key, value in y.items()}
        if isinstance(y, tuple):
            return [on_host(part) for part in y]
        assert isinstance(y, type(x))
        return y.get() if library == "cupy" else y.cpu().numpy()

    expected = CALLS[name](scipy.signal, X.astype(float), KERNEL.astype(float))
    assert_close(on_host(CALLS[name](signal, x, h)), expected, 1e-5, 0)


@pytest.mark.parametrize("name", [name for name in CALLS if name not in ("lfilter", "find_peaks", "argrelmax")])
def test_calls_do_not_wait(device, name):
    if device != "gpu":
        pytest.skip("these arrays need a GPU")
    torch = pytest.importorskip("torch")
    x, h = (torch.from_numpy(a).cuda() for a in (X, KERNEL))
    gpusig.free_memory()
    for _ in range(2):  # plans, kernels and memory
        CALLS[name](signal, x, h)
    torch.cuda._sleep(400_000_000)
    slept = torch.cuda.current_stream().record_event()
    CALLS[name](signal, x, h)
    assert not slept.query()
