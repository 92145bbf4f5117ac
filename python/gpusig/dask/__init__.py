"""gpusig on Dask, which the extra gpusig[dask] installs."""

from gpusig.dask._arrays import apply_chain
from gpusig.dask._files import filter_files

__all__ = ["apply_chain", "filter_files"]
