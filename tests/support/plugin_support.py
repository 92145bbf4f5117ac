"""Building plugins as an outsider would, and what their operators should give."""

import os
import shutil
from pathlib import Path

import numpy as np
from scipy import signal

from installing import run

ROOT = Path(__file__).resolve().parents[2]
NVCC = shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")


def link(build, output, *sources):
    """Against the library in `build`, which is a build folder or an installed package."""
    library = build / "lib" / "libgpusig.so.0"
    run("cc", "-shared", "-fPIC", "-I", ROOT / "include", *sources, library, "-o", output)
    return output


def build_operators(build, folder, device):
    """tests/plugins/operators.c, with its kernels if they are to run."""
    source, output = ROOT / "tests" / "plugins" / "operators.c", folder / "operators.so"
    if device == "cpu" or not NVCC:
        return link(build, output, source)
    flags = ["-shared", "-Xcompiler", "-fPIC", "-arch=native", "-DWITH_CUDA", "-I", ROOT / "include"]
    run(NVCC, *flags, source, source.with_suffix(".cu"), "-L", build / "lib", "-l:libgpusig.so.0", "-o", output)
    return output


def build_sample(prefix, folder):
    """samples/plugin, copied out of the tree. Gives the folder that holds the plugin."""
    source, build = shutil.copytree(ROOT / "samples" / "plugin", folder / "source"), folder / "build"
    env = os.environ | ({"CUDACXX": NVCC} if NVCC else {})
    run("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", env=env)
    run("cmake", "--build", build, env=env)
    return build


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(dtype)


def soft_clipped(x, limit):
    return limit * np.tanh(x.astype(float) / limit)


def smoothed(x, pole=0.9, axis=0):
    return signal.lfilter([1 - pole], [1, -pole], x.astype(float), axis=axis)


def mean_rows(picture, reach, axis=0):
    rows = np.arange(picture.shape[axis])
    above, below = (picture.take(rows + step, axis, mode="clip").astype(int) for step in (-reach, reach))
    return (above + below) // 2
