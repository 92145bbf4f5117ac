"""Which device works on NumPy arrays, and the contexts that calls borrow."""

import functools
import os
import threading
from dataclasses import dataclass

from gpusig._allocator import Blocks
from gpusig._library import Handle, c_string, check, ffi, lib, struct, text

NO_STREAM = -1
GPU_FROM = 64 << 20  # bytes of input from which "auto" takes a GPU
MOST_IDLE = 16  # idle contexts; beyond this, the oldest that no result still needs are destroyed


@dataclass(eq=False)
class Context:
    handle: Handle
    device: str
    stream: int  # the caller's CUDA stream, or NO_STREAM
    owner: object  # the stream's owner, which must outlive the context
    blocks: Blocks  # on a caller's stream, arrays are in the memory of the caller's library


# A context serves one thread at a time, so a call takes one from here, or makes one, and puts it back.
_idle: list[Context] = []
_lock = threading.Lock()
_device = os.environ.get("GPUSIG_DEVICE", "auto")


def _forget() -> None:
    """Drops the idle contexts in a forked child, which has none of its parent's threads or streams."""
    global _lock  # noqa: PLW0603
    _idle.clear()
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_forget)


def create(device: str, **fields: object) -> Handle:
    """Creates a context, which the caller destroys."""
    made = ffi.new("gsig_context **")
    check(lib.gsig_context_create(struct("context_params", device=device, **fields), made))
    return made[0]


def borrow(device: str, stream: int = NO_STREAM, owner: object = None) -> Context:
    with _lock:
        for context in reversed(_idle):
            if context.device == device and context.stream == stream:
                _idle.remove(context)
                return context
    blocks = Blocks()
    allocator = {} if stream == NO_STREAM else blocks.params()
    return Context(create(device, stream=ffi.cast("void *", stream), **allocator), device, stream, owner, blocks)


def give_back(context: Context) -> None:
    with _lock:
        _idle.append(context)
        for old in _idle[:-MOST_IDLE]:
            if not lib.gsig_pool_get_stats(old.handle).used:
                _idle.remove(old)
                lib.gsig_context_destroy(old.handle)


def free_memory() -> None:
    """Gives the memory that is kept for later calls back to the system."""
    with _lock:
        for context in _idle:
            check(lib.gsig_pool_trim(context.handle))


def devices() -> dict[str, str]:
    """Maps each string that set_device() takes, such as "gpu:0", to the device's name."""
    info, count = ffi.new("const gsig_device_info **"), ffi.new("int *")
    lib.gsig_gpu_count(count)
    names = {}
    for device in ("cpu", *(f"gpu:{index}" for index in range(count[0]))):
        check(lib.gsig_device_describe(device.encode(), info))
        names[device] = text(info[0].name)
    return names


def get_device() -> str:
    """What set_device() last chose; at first, $GPUSIG_DEVICE or "auto"."""
    return _device


def set_device(device: str) -> None:
    """Chooses where the process works on arrays that are in host memory: "auto", "cpu", "gpu" or "gpu:N"."""
    global _device  # noqa: PLW0603
    if not isinstance(device, str):
        raise TypeError(f"a device is a str, not {type(device).__name__}")
    if device != "auto":
        check(lib.gsig_device_describe(c_string(device, "device"), ffi.new("const gsig_device_info **")))
    _device = device


@functools.cache
def gpu_count() -> int:
    return len(devices()) - 1


def device_for(size: int, needs_gpu: bool = False) -> str:
    """The device for `size` bytes of host input. Choosing the CPU does not start the CUDA driver."""
    if _device != "auto":
        return _device
    return "gpu:0" if (needs_gpu or size >= GPU_FROM) and gpu_count() else "cpu"
