"""Building the samples against an installed tree, and checking what they print."""

import os
import re
import shlex
import subprocess

import numpy as np
from numpy.testing import assert_allclose

import reference
from binding import BUILD, ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cached(variable):
    return re.search(rf"^{variable}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


def check_sample(program, device):
    t = np.arange(16000) / 8000
    chirp = 0.5 * np.sin(2 * np.pi * (500 * t + 500 * t**2))
    power = reference.spectrogram(chirp, 8000, nperseg=256, hop=2000, scaling="fullscale")
    times, peaks, levels = np.array([line.split()[::2] for line in run(program, device).splitlines()], float).T
    assert_allclose(times, 0.016 + 0.25 * np.arange(8))
    assert_allclose(peaks, power.argmax(0) * 8000 / 256, atol=0.5)
    assert_allclose(levels, 10 * np.log10(power.max(0)), atol=0.006)


def sample_through_pkg_config(libdir, folder):
    env = {**os.environ, "PKG_CONFIG_PATH": str(libdir / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": ""}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "gpusig", env=env))
    run("cc", "-std=c11", ROOT / "samples" / "spectrogram.c", *flags, "-lm", f"-Wl,-rpath,{libdir}", cwd=folder)
    return folder / "a.out"


def sample_through_find_package(prefix, folder, target="all"):
    generator = cached("CMAKE_GENERATOR")
    run("cmake", "-S", ROOT / "samples", "-B", folder, "-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder, "--target", target)
    return folder / "sample_spectrogram"
