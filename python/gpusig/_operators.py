"""What a chain can hold, from the library's descriptors."""

from dataclasses import dataclass

from gpusig._library import Handle, check, ffi, lib, text
from gpusig._listing import enumerators, listed

_MEDIA = enumerators("gsig_media")
_TYPES = enumerators("gsig_option_type")


@dataclass(frozen=True)
class Option:
    """One option of an operator."""

    name: str
    help: str
    type: str  # "int", "real", "hz", "bool", "choice" or "text"
    default: str | None  # as written in a chain; None if a value is required
    range: tuple[float, float] | None  # of a number
    allows_auto: bool
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Operator:
    """A kind of stage in a chain. Its options are in the order in which it takes values with no key."""

    name: str
    summary: str
    input: str  # "samples", "spectra" or "images"
    output: str
    options: dict[str, Option]
    plugin: str | None = None  # the path of the file that it came from
    needs_gpu: bool = False


def _option(info: Handle, index: int, option: Handle) -> Option:
    default, kind = ffi.new("char[256]"), _TYPES[option.type]
    lib.gsig_op_option_default(info, index, default, len(default))
    return Option(
        text(option.name),
        text(option.help),
        kind,
        None if option.required else text(default),
        (option.min, option.max) if kind in ("int", "real", "hz") else None,
        option.allows_auto,
        tuple(map(text, listed(option.choices.__getitem__))) if kind == "choice" else (),
    )


def _operator(info: Handle) -> Operator:
    options = [_option(info, *each) for each in enumerate(listed(lib.gsig_op_option_at, info))]
    by_name = {option.name: option for option in options}
    media, plugin = (_MEDIA[info.input], _MEDIA[info.output]), text(info.plugin) if info.plugin else None
    return Operator(text(info.name), text(info.summary), *media, by_name, plugin, info.needs_gpu)


def operators() -> dict[str, Operator]:
    """Every operator, by name, with those of plugins."""
    check(lib.gsig_plugin_load(ffi.NULL))
    return {operator.name: operator for operator in map(_operator, listed(lib.gsig_op_info_at))}
