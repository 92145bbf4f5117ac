"""The functions of scipy.signal that gpusig has, with their signatures, for NumPy, CuPy, PyTorch and JAX arrays."""

# ruff: noqa: F403
from gpusig.signal._hilbert import *
from gpusig.signal._iir import *
from gpusig.signal._peaks import *
from gpusig.signal._radar import *
from gpusig.signal._radio import *
from gpusig.signal._smoothing import *
from gpusig.signal._waveforms import *
