"""The functions of scipy.signal that gpusig has, with their signatures, for NumPy, CuPy, PyTorch and JAX arrays."""

# ruff: noqa: F403
from gpusig.signal._convolve import *
from gpusig.signal._iir import *
from gpusig.signal._resample import *
