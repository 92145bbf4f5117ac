"""A chain over a Dask array that is chunked by channel."""

import math
import operator

import numpy as np
from numpy.typing import DTypeLike

from gpusig._blocks import axis_index, sample_format
from gpusig._call import DTYPES, Array, on_host
from gpusig._chain import Chain, chain_params, plan
from gpusig._library import lib, unsupported
from gpusig._plugins import needs_of

__all__ = ["apply_chain"]


def apply_chain(
    text: str,
    x: Array,
    rate: float,
    *,
    axis: int = -1,
    dtype: DTypeLike | None = None,
    wide: bool = False,
    zero_phase: bool = False,
) -> Array:
    """Chain(text, rate, ...).apply(x) for a Dask array, lazily, with a task for each chunk. `axis` must be one chunk.
    The chain is checked at once, with no device."""
    if not hasattr(x, "map_blocks"):
        raise TypeError(f"x must be a Dask array, not {type(x).__name__}")
    axis = axis_index(operator.index(axis), x.ndim)
    if len(x.chunks[axis]) > 1:
        raise ValueError(f"time is in {len(x.chunks[axis])} chunks, and must be in one: x.rechunk({{{axis}: -1}})")

    chain = Chain(text, rate, axis=axis, dtype=dtype, wide=wide, zero_phase=zero_phase)
    if needs_of(text).all_channels and x.npartitions > 1:
        raise ValueError("an operator of the chain may mix channels, so they must be in one chunk: x.rechunk(-1)")
    params, given = chain_params(text, dtype, wide, zero_phase), on_host(np.empty(0, x.dtype)).dtype
    length = lib.GSIG_UNKNOWN if math.isnan(x.shape[axis]) else int(x.shape[axis])
    for shape in (x.shape, x.chunksize):  # a file with taps for each channel must suit both
        count = math.prod((*shape[:axis], *shape[axis + 1 :]))
        channels = min(int(count), lib.GSIG_MAX_CHANNELS) if count >= 1 else 1
        op = plan(params, sample_format(given, channels, rate, length=length))
        made = lib.gsig_op_output_format(op)
        if made.media != lib.GSIG_MEDIA_SAMPLES or made.channels != channels:
            unsupported("a chain on a Dask array that does not give one channel of samples for each")

    frames = math.nan if made.length == lib.GSIG_UNKNOWN else made.length
    return x.map_blocks(
        chain.apply,
        chunks=(*x.chunks[:axis], (frames,), *x.chunks[axis + 1 :]),
        meta=x._meta.astype(DTYPES[made.dtype]),
    )
