"""The functions of scipy.signal that gpusig has, with their signatures, for NumPy, CuPy, PyTorch and JAX arrays."""

# ruff: noqa: F403
import typing as _typing

from gpusig.signal import windows as windows
from gpusig.signal._cepstrum import *
from gpusig.signal._conversions import *
from gpusig.signal._convolve import *
from gpusig.signal._czt import *
from gpusig.signal._fir_design import *
from gpusig.signal._hilbert import *
from gpusig.signal._iir import *
from gpusig.signal._iir_design import *
from gpusig.signal._kalman import *
from gpusig.signal._mel import *
from gpusig.signal._peaks import *
from gpusig.signal._radar import *
from gpusig.signal._radio import *
from gpusig.signal._resample import *
from gpusig.signal._responses import *
from gpusig.signal._smoothing import *
from gpusig.signal._stft import *
from gpusig.signal._uneven import *
from gpusig.signal._waveforms import *
from gpusig.signal._wavelets import *
from gpusig.signal._welch import *
from gpusig.signal.windows import get_window as get_window

if not _typing.TYPE_CHECKING:  # help() needs the list, and a type checker could not read it
    __all__ = [name for name in dir() if not name.startswith("_")]
