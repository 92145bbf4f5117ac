"""A batch on a cluster. The command's C code plans it here and does each file on a worker; Dask does the rest."""

import functools
import json
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from gpusig import __version__, _devices
from gpusig._files import Command, Options, Path, flags_of
from gpusig._library import DeviceError, ffi, lib

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack


def _choose_device(wanted: str, work: float) -> str:
    """On a worker, since the client may have no GPU. Under dask-cuda, gpu:0 is each worker's own."""
    context = _devices.create(wanted, work=work, threads=1)
    info = lib.gsig_context_device(context)
    device = f"gpu:{info.index}" if info.kind == lib.GSIG_DEVICE_GPU else "cpu"
    lib.gsig_context_destroy(context)
    return device


def _filter(
    version: str, flags: Sequence[str], chain: str, device: str, ticket: bytes
) -> tuple[bytes, Exception | None]:
    """On a worker: the file's line of the report, and what should stop the batch."""
    if version != __version__:
        raise RuntimeError(f"the client has gpusig {version}, and a worker has {__version__}")
    with Command([*flags, f"--device={device}"], chain) as command:
        gpu = None if device == "cpu" else _devices.borrow(device)
        try:
            return command.call(lib.hosted_work, ticket, len(ticket), gpu.handle if gpu else ffi.NULL), None
        except (OSError, DeviceError) as error:
            return command.result(), error
        finally:
            if gpu:
                _devices.give_back(gpu)


class _Batch:
    """A plan, and the lines of its report as they come."""

    def __init__(self, command: Command) -> None:
        count, work = ffi.new("size_t *"), ffi.new("double *")
        try:
            self.wanted = command.call(lib.hosted_plan, count, work).decode()
        except ValueError as error:
            raise ValueError("\n".join([str(error), *command.messages()])) from None
        self.command, self.count, self.work = command, count[0], work[0]
        self.lines: dict[int, bytes] = {}

    def add(self, index: int, line: bytes) -> None:
        self.lines[index] = line
        self.command.call(lib.hosted_report, line)

    def settle(self, index: int, error: str | None = None) -> None:
        self.add(index, self.command.call(lib.hosted_settle, index, error.encode() if error else ffi.NULL))

    def run(self, client: "Client", flags: Sequence[str], chain: str) -> None:
        device = client.submit(_choose_device, self.wanted, self.work, pure=False).result()
        self.command.call(lib.hosted_begin, device.encode())
        try:
            tickets = {}
            for index in range(self.count):
                if ticket := self.command.call(lib.hosted_ticket, index):
                    tickets[index] = ticket
                else:
                    self.settle(index)
            task = functools.partial(_filter, __version__, flags, chain, device)
            self._gather(client, dict(zip(client.map(task, [*tickets.values()], key="gpusig", pure=False), tickets)))
        finally:
            for index in range(self.count):
                if index not in self.lines:
                    self.settle(index)

    def _gather(self, client: Any, pending: dict[Any, int]) -> None:
        from distributed import KilledWorker, as_completed

        untyped_as_completed: Any = as_completed
        try:
            for future, result in untyped_as_completed(pending, with_results=True, raise_errors=False):
                index = pending.pop(future)
                future.release()  # or Dask would do the file again if its worker were lost
                if isinstance(result, BaseException):  # it was cancelled
                    raise result
                if len(result) == 2:  # else it is an exception's type, value and traceback
                    line, stop = result
                    if line:
                        self.add(index, line)
                    if stop:
                        raise stop
                elif isinstance(result[1], KilledWorker):
                    self.settle(index, "each worker that was given this file died, and Dask gave it up")
                else:
                    raise result[1].with_traceback(result[2])
        finally:
            client.cancel(list(pending))


def _absolute(path: Path) -> str:
    """A worker may be in another folder. Unlike abspath(), this keeps an empty path, and a .. after a link."""
    name = os.fsdecode(path)
    return name and os.path.join(os.getcwd(), name)


def filter_files(
    chain: str,
    inputs: Path | Iterable[Path],
    out_dir: Path,
    *,
    client: "Client | None" = None,
    recursive: bool = False,
    resume: bool = False,
    report: Path | None = None,
    **options: "Unpack[Options]",
) -> list[dict[str, Any]]:
    """Does what `gpusig filter CHAIN INPUTS --out-dir OUT_DIR` does, with a task a file on the client's cluster, and
    returns the report's lines in order of output. A bad file causes a RuntimeWarning, and the rest go on."""
    from distributed import get_client

    flags = [*flags_of("filter_files", options), f"--out-dir={_absolute(out_dir)}"]
    flags += ["--recursive"] * bool(recursive) + ["--resume"] * bool(resume)
    flags += [] if report is None else [f"--report={os.fsdecode(report)}"]
    paths = map(_absolute, [inputs] if isinstance(inputs, str | bytes | os.PathLike) else inputs)
    with Command(flags, chain, *paths) as command:
        batch = _Batch(command)
        batch.run(client or get_client(), flags, chain)

    rows = [json.loads(batch.lines[index]) for index in range(batch.count)]
    if failed := [row for row in rows if row["status"] == "failed"]:
        message = f"{len(failed)} of {len(rows)} files failed; the first is {failed[0]['input']}: {failed[0]['error']}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return rows
