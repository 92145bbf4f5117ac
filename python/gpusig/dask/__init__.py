"""gpusig on Dask, which the extra gpusig[dask] installs."""

from gpusig.dask._files import filter_files

__all__ = ["filter_files"]
