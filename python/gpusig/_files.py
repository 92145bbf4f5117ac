"""`gpusig filter` from Python: keywords become the params of a gsig_file_job."""

import contextlib
import math
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from gpusig._devices import get_device
from gpusig._library import Handle, c_string, check, choose, ffi, lib, naming_keywords, struct, text, unsupported
from gpusig._listing import listed
from gpusig._reading import LISTS, RANGES, check_range, comma_list, source_params

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]

_NAN = {name: getattr(lib, f"GSIG_NAN_{name.upper()}") for name in ("keep", "interp", "zero", "error")}
_SAMPLE_TYPES = {
    name: getattr(lib, f"GSIG_SAMPLE_{name.upper()}") for name in ("auto", "s16", "s24", "s32", "f32", "f64")
}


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


def checked_options(function: str, options: Mapping[str, object]) -> dict[str, Any]:
    """The options that are not None, as data that can be pickled, with the device filled in."""
    for name in options:
        if name == "plot":
            unsupported("plot outside the command")
        if name not in Options.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    given = {
        name: comma_list(value) if name in LISTS else value for name, value in options.items() if value is not None
    }
    return {"device": get_device(), **given}


def _range(span: str) -> tuple[float, float]:
    try:
        low, high = map(float, str(span).split(":"))
    except ValueError:
        low = high = math.nan
    if not low < high:
        raise ValueError(f"range must be 'LOW:HIGH' with LOW below HIGH, not {span!r}")
    return low, high


def _whole(name: str, value: object) -> int:
    """Reads the value as its flag would, so "4096" and 4096.0 serve too."""
    with contextlib.suppress(ValueError):
        if (number := float(str(value))).is_integer():
            return int(number)
    raise ValueError(f"{name} takes a whole number, not {value!r}")


def _hertz(rate: str) -> float:
    parsed = ffi.new("double *")
    check(lib.gsig_parse_hz(c_string(rate, "rate"), parsed))
    return float(parsed[0])


def file_fields(chain: str, options: Mapping[str, Any], **paths: str) -> dict[str, Any]:
    """The fields that gsig_file_job_params and gsig_batch_params share, from checked options."""
    rest = dict(options)
    low, high = _range(rest.pop("range")) if "range" in rest else (None, None)
    rest |= {name: _whole(name, rest[name]) for name in RANGES if name in rest}
    check_range("block", rest.get("block"))
    if isinstance(rest.get("rate"), str):
        rest["rate"] = _hertz(rest["rate"])
    pipeline = struct(
        "pipeline_params",
        chain=chain,
        overwrite=bool(rest.pop("overwrite", False)),
        zero_phase=bool(rest.pop("zero_phase", False)),
        nan=choose("nan", rest.pop("nan", "keep"), _NAN),
        container=rest.pop("type", None),
        sample_type=choose("sample_type", rest.pop("sample_type", "auto"), _SAMPLE_TYPES),
        block_frames=rest.pop("block", None),
        range_low=low,
        range_high=high,
        **paths,
    )
    return {"device": rest.pop("device"), "pipeline": pipeline, "reading": source_params(**rest)}


class _Job:
    """A gsig_file_job that one thread runs, and another may cancel."""

    def __init__(self, params: Handle) -> None:
        made = ffi.new("gsig_file_job **")
        check(lib.gsig_file_job_create(params, made))
        self._params = params  # whose strings the job borrows
        self._handle = ffi.gc(made[0], lib.gsig_file_job_destroy)
        self._lock = threading.Lock()
        self.warnings: list[str] = []

    def run(self) -> None:
        try:
            with naming_keywords():
                check(lib.gsig_file_job_run(self._handle, ffi.NULL))
        finally:
            self.warnings = [text(warning) for warning in listed(lib.gsig_file_job_warning, self._handle)]
            with self._lock:
                ffi.release(self._handle)
                self._handle = None

    def cancel(self) -> None:
        with self._lock:
            if self._handle is not None:
                lib.gsig_file_job_cancel(self._handle)


def _run_interruptibly(job: _Job) -> None:
    """The main thread hears of Ctrl-C only while it is in Python, so another thread does the work. No thread can be
    started once the script has ended, as in an exit handler."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():
        job.run()
        return
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(job.run).result()
        except BaseException:
            job.cancel()
            raise


def filter_file(chain: str, input: Path, output: Path, **options: "Unpack[Options]") -> None:
    """Writes what `gpusig filter CHAIN INPUT -o OUTPUT` does, with its flags as keywords and its warnings as
    RuntimeWarnings. The output is whole or absent, whatever fails."""
    fields = file_fields(
        chain, checked_options("filter_file", options), input=os.fsdecode(input), output=os.fsdecode(output)
    )
    fields["reading"].strict = True
    job = _Job(struct("file_job_params", **fields))
    failure = None
    try:
        _run_interruptibly(job)
    except Exception as error:
        failure = error
    for message in job.warnings:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if failure:
        raise failure
