"""GPU signal processing. gpusig.signal stands in for scipy.signal."""

from gpusig._devices import devices, free_memory, get_device, set_device
from gpusig._files import filter_file
from gpusig._library import DeviceError, lib, text

__all__ = ["DeviceError", "devices", "filter_file", "free_memory", "get_device", "set_device"]
__version__ = text(lib.gsig_version())
