"""A batch on a cluster. A gsig_batch plans it here, another does each file on a worker, and Dask does the rest."""

import contextlib
import functools
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gpusig import __version__, _devices
from gpusig._files import Options, Path, checked_options, file_fields
from gpusig._library import DeviceError, Handle, c_string, check, ffi, lib, naming_keywords, struct, text
from gpusig._listing import listed
from gpusig._plugins import load_for, needs_of

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack


class _Settings(NamedTuple):
    """What the client and every worker make their gsig_batch from."""

    version: str
    chain: str
    out_dir: str
    resume: bool
    options: dict[str, Any]
    plugins: tuple[str, ...] = ()  # the client's, for a worker that lacks their operators


class _Task(NamedTuple):
    """A gsig_batch_task."""

    input: str
    output: str
    state: str


@contextlib.contextmanager
def _created(settings: _Settings, inputs: Sequence[str] = (), **fields: object) -> Iterator[Handle]:
    """A gsig_batch, and the strings that it borrows."""
    paths = [c_string(path, "an input") for path in inputs]
    params = struct(
        "batch_params",
        inputs=ffi.new("const char *[]", paths),
        n_inputs=len(paths),
        out_dir=settings.out_dir,
        resume=settings.resume,
        **file_fields(settings.chain, settings.options),
        **fields,
    )
    made = ffi.new("gsig_batch **")
    with naming_keywords():
        check(lib.gsig_batch_create(params, made))
        try:
            yield made[0]
        finally:
            lib.gsig_batch_destroy(made[0])


def _choose_device(wanted: str, work: float) -> str:
    """Runs on a worker, since the client may have no GPU. Under dask-cuda, gpu:0 is each worker's own."""
    context = _devices.create(wanted, work=work, threads=1)
    info = lib.gsig_context_device(context)
    device = f"gpu:{info.index}" if info.kind == lib.GSIG_DEVICE_GPU else "cpu"
    lib.gsig_context_destroy(context)
    return device


def _filter(settings: _Settings, task: _Task) -> tuple[bytes, Exception | None]:
    """On a worker: the file's line of the report, and what should stop the batch."""
    if settings.version != __version__:
        raise RuntimeError(f"the client has gpusig {settings.version}, and a worker has {__version__}")
    load_for(settings.chain, settings.plugins)
    strings = [c_string(value, "a task") for value in task]
    device, line, stop = settings.options["device"], ffi.new("const char **"), None
    with _created(settings) as batch:
        gpu = None if device == "cpu" else _devices.borrow(device)
        try:
            given = ffi.new("gsig_batch_task *", strings)
            check(lib.gsig_batch_run_task(batch, given, gpu.handle if gpu else ffi.NULL, line))
        except (OSError, DeviceError) as error:
            stop = error
        finally:
            if gpu:
                _devices.give_back(gpu)
        return ffi.string(line[0]) if line[0] else b"", stop


class _Batch:
    """A plan, and the lines of its report as they come."""

    def __init__(self, handle: Handle) -> None:
        try:
            check(lib.gsig_batch_plan(handle))
        except ValueError as error:
            raise ValueError("\n".join([str(error), *map(text, listed(lib.gsig_batch_collision, handle))])) from None
        device, work = ffi.new("const char **"), ffi.new("double *")
        check(lib.gsig_batch_wanted_device(handle, device, work))
        self.handle, self.count = handle, lib.gsig_batch_get_stats(handle).inputs
        self.wanted, self.work = text(device[0]), work[0]
        self.lines: dict[int, bytes] = {}

    def add(self, index: int, line: bytes) -> None:
        self.lines[index] = line
        check(lib.gsig_batch_report_line(self.handle, line))

    def add_unanswered(self, index: int, error: str | None = None) -> None:
        line = ffi.new("const char **")
        check(lib.gsig_batch_unanswered(self.handle, index, error.encode() if error else ffi.NULL, line))
        self.add(index, ffi.string(line[0]))

    def run(self, client: "Client", settings: _Settings) -> None:
        device = client.submit(_choose_device, self.wanted, self.work, pure=False).result()
        check(lib.gsig_batch_begin(self.handle, device.encode()))
        try:
            tasks, task = {}, ffi.new("gsig_batch_task *")
            for index in range(self.count):
                check(lib.gsig_batch_export_task(self.handle, index, task))
                if task.state:
                    tasks[index] = _Task(text(task.input), text(task.output), text(task.state))
                else:
                    self.add_unanswered(index)
            work = functools.partial(_filter, settings._replace(options={**settings.options, "device": device}))
            self._gather(client, dict(zip(client.map(work, [*tasks.values()], key="gpusig", pure=False), tasks)))
        finally:
            for index in range(self.count):
                if index not in self.lines:
                    self.add_unanswered(index)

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
                    self.add_unanswered(index, "each worker that was given this file died, and Dask gave it up")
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

    settings = _Settings(__version__, chain, _absolute(out_dir), bool(resume), checked_options("filter_files", options))
    paths = [*map(_absolute, [inputs] if isinstance(inputs, str | bytes | os.PathLike) else inputs)]
    report = None if report is None else os.fsdecode(report)
    with _created(settings, paths, recursive=bool(recursive), report=report) as handle:
        batch = _Batch(handle)
        batch.run(client or get_client(), settings._replace(plugins=needs_of(chain).plugins))

    rows = [json.loads(batch.lines[index]) for index in range(batch.count)]
    if failed := [row for row in rows if row["status"] == "failed"]:
        message = f"{len(failed)} of {len(rows)} files failed; the first is {failed[0]['input']}: {failed[0]['error']}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return rows
