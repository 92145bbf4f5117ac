"""`gpusig filter` from Python. The command's own C code reads the options and does the work."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Literal, TypedDict

from gpusig._devices import get_device
from gpusig._library import Handle, check, ffi, lib, unsupported
from gpusig._reading import comma_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The flags of `gpusig filter`, with _ for -. None leaves one at its default."""

    device: str | None
    overwrite: bool
    zero_phase: bool
    nan: Literal["keep", "interp", "zero", "error"] | None
    type: str | None
    sample_type: Literal["auto", "s16", "s24", "s32", "f32", "f64"] | None
    range: str | None
    block: int | None
    rate: float | str | None
    columns: str | int | Sequence[str | int] | None
    time_column: str | int | None
    time_unit: str | None
    regrid: bool
    delimiter: str | None
    decimal: str | None
    skip_rows: int | None
    by: str | int | Sequence[str | int] | None
    missing: str | float | Sequence[float] | None
    time_axis: int | None
    format: str | None
    raw_channels: int | None
    iq: bool
    track: int | None


def flags_of(function: str, options: Mapping[str, object]) -> list[str]:
    """Options as the command's words."""
    words = [f"--device={get_device()}"]
    for name, value in options.items():
        if name == "plot":
            unsupported("plot outside the command")
        if name not in Options.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
        flag = "--" + name.replace("_", "-")
        if Options.__annotations__[name] is bool:
            words += [flag] if value else []
        elif value is not None:
            words.append(f"{flag}={comma_list(value)}")
    return words


class Command:
    """A `with` block around a command line in C."""

    def __init__(self, flags: Sequence[str], chain: str, *inputs: Path) -> None:
        words = [os.fsencode(word) for word in (*flags, "--", chain, *inputs)]
        if any(b"\0" in word for word in words):
            raise ValueError("an argument has a NUL in it")
        made = lib.hosted_create()
        if not made:
            raise MemoryError
        self.handle = ffi.gc(made, lib.hosted_destroy)
        joined = b"\0".join([*words, b""])
        self.call(lib.hosted_read, joined, len(joined))

    def __enter__(self) -> "Command":
        return self

    def __exit__(self, *_: object) -> None:
        ffi.release(self.handle)

    def call(self, function: Callable[..., int], *arguments: object) -> bytes:
        check(function(self.handle, *arguments))
        return self.result()

    def result(self) -> bytes:
        return _bytes_of(lib.hosted_result(self.handle))

    def messages(self) -> list[str]:
        return os.fsdecode(_bytes_of(lib.hosted_messages(self.handle))).split("\0")[:-1]


def _bytes_of(gathered: Handle) -> bytes:
    return bytes(ffi.unpack(gathered.data, gathered.size)) if gathered.size else b""


def _convert(command: Command) -> BaseException | None:
    """Gives its failure. The main thread hears of Ctrl-C only while it is in Python, so it has another do the work.
    It cannot once the script has ended, as in an exit handler."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():
        try:
            command.call(lib.hosted_convert)
        except Exception as failure:
            return failure
        return None
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(command.call, lib.hosted_convert).exception()
        except BaseException:
            lib.hosted_cancel(command.handle)
            raise


def filter_file(chain: str, input: Path, output: Path, **options: "Unpack[Options]") -> None:
    """Writes what `gpusig filter CHAIN INPUT -o OUTPUT` does, with its flags as keywords and its warnings as
    RuntimeWarnings. The output is whole or absent, whatever fails."""
    flags = [*flags_of("filter_file", options), f"--output={os.fsdecode(output)}"]
    command = Command(flags, chain, input)  # freed by whichever thread is the last to need it
    failure = _convert(command)
    for message in command.messages():
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if failure:
        raise failure
