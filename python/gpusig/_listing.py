"""The library's lists and enums."""

import itertools
from collections.abc import Callable

from gpusig._library import Handle, ffi


def listed(item_at: Callable[..., Handle], *arguments: object) -> list[Handle]:
    """What a function gives for the indices from 0, up to its first NULL."""
    return list(itertools.takewhile(bool, (item_at(*arguments, index) for index in itertools.count())))


def enumerators(enum: str) -> dict[int, str]:
    """Maps each value of an enum to the last word of its name, in lower case."""
    return {value: name.rpartition("_")[2].lower() for value, name in ffi.typeof(enum).elements.items()}
