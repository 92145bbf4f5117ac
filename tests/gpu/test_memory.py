"""A GPU whose memory is nearly or wholly taken. No other process may use it meanwhile, so these tests run only with
GPUSIG_WHOLE_GPU=1."""

import contextlib
import ctypes as c
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, signal

import binding
import media
import reference
from array_binding import FftParams, MatmulParams, make
from filter_binding import apply, convolve, filtfilt
from video_binding import Video, image_format, noise_image

pytestmark = pytest.mark.skipif(os.environ.get("GPUSIG_WHOLE_GPU") != "1", reason="it takes all of the GPU's memory")

MB = 1 << 20
LITTLE = 256 * MB
SOS = signal.butter(8, 0.1, output="sos")
X = reference.noise((512, 4096), "float32")
TAPS = reference.noise(8191, "float64") / 90

# Each family that has memory or a library of its own, and its result for the same in double precision.
CALLS = {
    "sosfilt": (lambda x: apply("sosfilt", x, sos=SOS), lambda x: signal.sosfilt(SOS, x)),
    "sosfiltfilt": (lambda x: filtfilt("sosfiltfilt", x, SOS), lambda x: signal.sosfiltfilt(SOS, x)),
    "long FIR": (
        lambda x: convolve("convolve", x, x.context.array(TAPS.astype("float32"))),
        lambda x: signal.fftconvolve(x, TAPS[None]),
    ),
    "resample": (lambda x: apply("resample_poly", x, up=3, down=2), lambda x: signal.resample_poly(x, 3, 2, 1)),
    "spectrogram": (
        lambda x: binding.spectrogram(x, nperseg=1000, hop=500),
        lambda x: reference.spectrogram(x, nperseg=1000, hop=500),
    ),
    "rfft": (lambda x: make("rfft", x, c.byref(FftParams())), np.fft.rfft),
    "rfft of a prime size": (lambda x: make("rfft", x, c.byref(FftParams(n=4099))), lambda x: np.fft.rfft(x, 4099)),
    "sort": (lambda x: make("sort", x, 1), np.sort),
    "matmul": (lambda x: make("matmul", x, x.transpose(), c.byref(MatmulParams())), lambda x: x @ x.T),
}


@pytest.fixture
def gpu():
    """A new context, with nothing in its pools. Its device is current, for the calls of the driver."""
    context = binding.Context("gpu")
    binding.call("context_enter", context)
    return context


def driver():
    return c.CDLL("libcuda.so.1")


def free_memory():
    free, total = c.c_size_t(), c.c_size_t()
    assert not driver().cuMemGetInfo_v2(c.byref(free), c.byref(total))
    return free.value


@contextlib.contextmanager
def leaving(free):
    """Takes the rest of the device's memory, as another program might."""
    taken, size = [], 1 << 36
    while size >= MB:
        address = c.c_uint64()
        if (free and free_memory() - size < free - MB) or driver().cuMemAlloc_v2(c.byref(address), c.c_size_t(size)):
            size //= 2
        else:
            taken.append(address)
    try:
        assert free_memory() <= max(free, 16 * MB)
        yield
    finally:
        for address in taken:
            driver().cuMemFree_v2(address)


def context_size():
    """What CUDA takes of the device for any process, before gpusig asks for anything."""
    code = "import binding; binding.Context('gpu'); print(flush=True); input()"
    before, pipe = free_memory(), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=Path(binding.__file__).parent, stdin=pipe, stdout=pipe
    ) as child:
        child.stdout.readline()
        size = before - free_memory()
        child.communicate(b"\n")
    return size


def assert_right(name, result):
    assert reference.relative_rms(result.numpy(), CALLS[name][1](reference.in_double(X))) < 1e-5


@pytest.mark.parametrize("name", CALLS)
def test_the_context_survives_running_out(gpu, name):
    """With more and more to spare, so that each allocation in turn is the one to fail."""
    x, failures, result = gpu.array(X), [], None
    for spare in (0, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512):
        binding.call("pool_trim", gpu)
        with leaving(spare * MB):
            try:
                result = CALLS[name][0](x)
                gpu.sync()
                break
            except binding.Error as error:
                failures.append((spare, error.status, str(error)))
    print(*failures, sep="\n")
    assert failures and [each for each in failures if each[1] != "memory" or "memory" not in each[2]] == []
    assert_right(name, result)


def test_calls_and_frames_run_in_little_memory(gpu):
    of, planes = image_format("gray8", 3840, 2160), noise_image("gray8", 3840, 2160)
    with leaving(LITTLE):
        filtered = Video(gpu, "median=3", of)(planes, "pageable")
        result = CALLS["sosfilt"][0](gpu.array(X))
    assert np.array_equal(filtered[0][:99], ndimage.median_filter(planes[0][:100], (3, 3, 1), mode="nearest")[:99])
    assert_right("sosfilt", result)


@pytest.mark.usefixtures("gpu")
def test_commands_stream_more_than_is_free(gpusig, tmp_path):
    x = np.resize(reference.noise(1_000_003, "float32"), 80_000_000)
    assert x.nbytes > LITTLE
    np.save(tmp_path / "in.npy", x)
    common = ("in.npy", "--rate", 1000, "--device", "gpu")
    with leaving(context_size() + LITTLE):
        gpusig("filter", "lowpass=50:order=8", *common, "-o", "causal.npy")
        gpusig("filter", "lowpass=50:order=8", *common, "--zero-phase", "-o", "both.npy")
        gpusig("filter", "resample=250:quality=scipy", *common, "-o", "slow.npy")
        gpusig("spectrogram", *common, "-o", "picture.png")
        gpusig("psd", *common, "--nfft", 1000, "--linear", "-o", "psd.npy")

    end = reference.in_double(x[-100_000:])
    expected = {
        "causal": signal.sosfilt(SOS, end),
        "both": signal.sosfiltfilt(SOS, end),
        "slow": signal.resample_poly(end, 1, 4),
    }
    for name, values in expected.items():
        y = np.load(tmp_path / f"{name}.npy", mmap_mode="r").ravel()
        assert reference.relative_rms(y[-20_000:], values[-20_000:]) < 1e-5
    assert np.load(tmp_path / "psd.npy").sum() == pytest.approx(end.var(), rel=0.02)  # its bins are 1 Hz apart


@pytest.mark.usefixtures("gpu")
def test_a_command_with_no_room_says_so_and_leaves_nothing(gpusig, tmp_path):
    media.write(tmp_path / "in.wav", media.noise(8000))
    with leaving(0):
        failed = gpusig("filter", "lowpass=1k", "in.wav", "-o", "out.wav", "--device", "gpu", code=1)
    assert "memory" in failed.stderr
    assert os.listdir(tmp_path) == ["in.wav"]


@pytest.mark.usefixtures("gpu")
def test_auto_takes_the_cpu_when_the_gpu_has_no_room():
    code = "import binding; print(binding.Context('auto').device)"
    with leaving(0):
        chosen = subprocess.check_output([sys.executable, "-c", code], cwd=Path(binding.__file__).parent, text=True)
    assert chosen == "cpu\n"
