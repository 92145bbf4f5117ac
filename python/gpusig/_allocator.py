"""A context's allocator, through which its arrays take their memory from the caller's library."""

from collections.abc import Callable
from types import TracebackType
from typing import Any

from gpusig._library import Handle, ffi, lib

Allocate = Callable[[int], tuple[int, Any]]  # from a size to an address and its owner


class Blocks:
    """The memory that one context holds, during a call."""

    def __init__(self) -> None:
        self.allocate: Allocate | None = None
        self.held: dict[int, tuple[int, Any]] = {}  # the size and the owner, by address
        self.lent: list[object] = []  # arrays of the caller's that the call reads in place
        self.failure: BaseException | None = None
        self._user = ffi.new_handle(self)

    def params(self) -> dict[str, Handle]:
        """The fields of a gsig_context_params."""
        return {"allocate": lib.allocate_block, "release": lib.release_block, "user": self._user}

    def find(self, pointer: Handle) -> tuple[Any, int] | None:
        """The owner of the block that holds an address, and the address's offset there."""
        address = int(ffi.cast("uintptr_t", pointer))
        for start, (size, owner) in self.held.items():
            if start <= address < start + size:
                return owner, address - start
        return None

    def end(self) -> BaseException | None:
        """Call after the last array is freed. Returns any exception of the allocator, which could not cross C."""
        failure, self.failure, self.allocate = self.failure, None, None
        self.held.clear()
        self.lent.clear()
        return failure


def _keep_failure(_: type, failure: BaseException, traceback: TracebackType | None) -> None:
    """Saves a callback's exception. Ctrl-C may come on its first line, where no `try` could catch it."""
    if traceback and not isinstance(failure, MemoryError):  # the library reports that, with the array's shape
        ffi.from_handle(traceback.tb_frame.f_locals["user"]).failure = failure


def allocate_block(user: Handle, size: int) -> Handle:
    blocks = ffi.from_handle(user)
    address, owner = blocks.allocate(size)
    blocks.held[address] = size, owner
    return ffi.cast("void *", address)


def release_block(user: Handle, memory: Handle) -> None:
    del ffi.from_handle(user).held[int(ffi.cast("uintptr_t", memory))]


for _callback in (allocate_block, release_block):
    ffi.def_extern(onerror=_keep_failure)(_callback)
