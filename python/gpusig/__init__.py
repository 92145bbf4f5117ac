"""GPU signal processing. gpusig.signal stands in for scipy.signal."""

from gpusig import _library
from gpusig._chain import Chain
from gpusig._devices import devices, free_memory, get_device, set_device
from gpusig._files import filter_file
from gpusig._library import DeviceError
from gpusig._operators import Operator, Option, operators
from gpusig._plugins import cmake_prefix, load_plugin
from gpusig._reading import Annotation, Recording, read

__all__ = [
    "Annotation",
    "Chain",
    "DeviceError",
    "Operator",
    "Option",
    "Recording",
    "cmake_prefix",
    "devices",
    "filter_file",
    "free_memory",
    "get_device",
    "load_plugin",
    "operators",
    "read",
    "set_device",
]
__version__ = _library.text(_library.lib.gsig_version())
