"""What gpusig shares with the rest of a process: FFTW's planner, the thread's CUDA context and NVIDIA's libraries."""

import ctypes as c
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, signal

import binding
from array_binding import FftParams, MatmulParams, Operand, make, operand
from binding import Array, Context, Event, call, vector
from filter_binding import apply
from reference import noise, relative_rms
from video_binding import Video, image_format, noise_image

WHEELS_NVRTC = """
import ctypes as c, sys
import numpy as np
from binding import Context
from test_shared_process import doubled

c.CDLL(sys.argv[1])
assert doubled(Context("gpu").array(np.ones(3, "float32"))).numpy().tolist() == [2, 2, 2]
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc-builtins" in line})
"""

FORKED = """
import os
import numpy as np
from binding import Context, Error

x = Context("gpu").array(np.ones(3))
if not os.fork():
    for use in (x.numpy, lambda: Context("gpu")):
        try:
            use()
        except Error as error:
            print(error, flush=True)
    os._exit(0)
os.wait()
"""


def run_script(script, *arguments, **variables):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def doubled(x):
    return Array(x.context, "evaluate", b"a + a", vector(Operand, [operand(x)]), 1, None)


@pytest.fixture
def gpu(device):
    if device != "gpu":
        pytest.skip("this is about CUDA")


@pytest.mark.parametrize(("library", "prefix", "dtype"), [("fftw3", "fftw", "c16"), ("fftw3f", "fftwf", "c8")])
def test_another_thread_may_plan_with_fftw(library, prefix, dtype):
    fftw, context, done = c.CDLL(f"lib{library}.so.3"), Context("cpu", threads=1), threading.Event()
    create, destroy = fftw[f"{prefix}_plan_dft_1d"], fftw[f"{prefix}_destroy_plan"]
    create.restype, room, estimate = c.c_void_p, c.create_string_buffer(1 << 16), 1 << 6

    def plan():
        while not done.is_set():
            for size in range(500, 520):
                destroy(c.c_void_p(create(size, room, room, -1, estimate)))

    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(plan)
        try:
            for size in range(400, 520):
                x = noise(size, np.dtype(dtype).name)
                assert relative_rms(make("fft", context.array(x), c.byref(FftParams())).numpy(), np.fft.fft(x)) < 1e-5
        finally:
            done.set()
    other.result()


def use_each_part_of_the_backend():
    context, x, sos = Context("gpu"), noise((4, 1000), "float32"), signal.butter(4, 0.1, output="sos")
    start, end, ours = Event(context), Event(context), context.array(x)
    start.record()
    results = [
        (apply("sosfilt", ours, sos=sos), signal.sosfilt(sos, x)),
        (make("rfft", ours, c.byref(FftParams())), np.fft.rfft(x)),
        (make("rfft", ours[:, 1:], c.byref(FftParams())), np.fft.rfft(x[:, 1:])),
        (make("sort", ours, 1), np.sort(x)),
        (make("matmul", ours, ours.transpose(), c.byref(MatmulParams())), x @ x.T),
        (doubled(ours), 2 * x),
    ]
    end.record()
    assert end.seconds_since(start) > 0
    assert all(relative_rms(y.numpy(), expected) < 1e-5 for y, expected in results)

    of, planes = image_format("gray8", 64, 48), noise_image("gray8", 64, 48)
    median = Video(context, "median=3", of)(planes, "pageable")[0]
    assert np.array_equal(median, ndimage.median_filter(planes[0], (3, 3, 1), mode="nearest"))
    assert Video(context, "equalize", of)(planes, "pageable")[0].max() == 255
    del start, end, ours, results
    call("context_destroy", context)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("callers", ["none", "its own"])
def test_every_call_leaves_the_threads_cuda_context(monkeypatch, tmp_path, callers):
    driver, own, changed, function = c.CDLL("libcuda.so.1"), c.c_void_p(), [], binding.function

    def watched(name):
        def run(*arguments):
            result, current = function(name)(*arguments), c.c_void_p()
            assert not driver.cuCtxGetCurrent(c.byref(current))
            if current.value != own.value:
                changed.append(name)
                driver.cuCtxSetCurrent(own)
            return result

        return run

    def work():
        assert not driver.cuInit(0)
        assert callers == "none" or not driver.cuCtxCreate_v2(c.byref(own), 0, 0)
        use_each_part_of_the_backend()
        assert callers == "none" or not driver.cuCtxDestroy_v2(own)

    monkeypatch.setenv("GPUSIG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(binding, "function", watched)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()
    assert changed == []


@pytest.mark.usefixtures("gpu")
def test_a_forked_child_is_told_why_it_has_no_gpu():
    assert run_script(FORKED).count("forked after CUDA had started") == 2


@pytest.mark.usefixtures("gpu")
def test_nvrtc_from_nvidias_wheel_finds_its_builtins(tmp_path):
    wheels = pytest.importorskip("nvidia").__path__
    found = [path.resolve() for folder in wheels for path in Path(folder).glob("*/lib/libnvrtc.so.13")]
    if not found:
        pytest.skip("NVIDIA's wheel of NVRTC is not installed")
    loaded = run_script(WHEELS_NVRTC, found[0], GPUSIG_CACHE_DIR=str(tmp_path))
    assert {Path(path).parent for path in loaded.split()} == {found[0].parent}
