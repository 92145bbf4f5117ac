"""Operators from plugins: loading them, here and in the other processes to which a chain is sent."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from _gpusig import native
from gpusig._library import c_string, check, ffi, lib, text
from gpusig._listing import listed


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Adds the operators of a plugin, or of each *.so in a folder, for the life of the process. Those on
    $GPUSIG_PLUGIN_PATH need no call."""
    check(lib.gsig_plugin_load(c_string(path, "path")))


def cmake_prefix() -> str:
    """The CMAKE_PREFIX_PATH with which a plugin finds the headers and the library of the installed package."""
    return os.path.dirname(str(native.__file__))


class Needs(NamedTuple):
    """What a chain's operators ask of the process that runs them."""

    plugins: tuple[str, ...]
    gpu: bool
    all_channels: bool  # together, since it may mix them


def needs_of(chain: str) -> Needs:
    parsed = ffi.new("gsig_parsed_chain **")
    check(lib.gsig_chain_parse(c_string(chain, "the chain"), parsed))
    infos = [stage.op for stage in listed(lib.gsig_parsed_chain_stage, parsed[0])]
    mixes = bool(lib.gsig_parsed_chain_traits(parsed[0]) & lib.GSIG_OP_MIXES_CHANNELS)
    lib.gsig_parsed_chain_destroy(parsed[0])
    plugins = dict.fromkeys(text(info.plugin) for info in infos if info.plugin)
    return Needs(tuple(plugins), any(info.needs_gpu for info in infos), mixes)


def load_for(chain: str, plugins: Iterable[str]) -> None:
    """Loads the plugins that another process used for the chain, unless this one has the operators from elsewhere."""
    for path in plugins:
        if lib.gsig_chain_check(c_string(chain, "the chain")):
            load_plugin(path)
