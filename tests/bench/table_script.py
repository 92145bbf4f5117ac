"""The script that gpusig's batches replace: table_script.py scipy|cupy PROCESSES OUT_DIR IN...

Each input is a CSV with time in its first column, or an NPY of (frames, channels), sampled at 1 kHz.
"""

import functools
import multiprocessing
import sys
from pathlib import Path

import numpy as np
from scipy import signal

RATE, NEW_RATE = 1000, 250
CHAIN = f"bandpass=0.5:40,notch=50,resample={NEW_RATE}:quality=scipy"
SOS = np.vstack([signal.butter(4, (0.5, 40), "bandpass", fs=RATE, output="sos"), np.r_[signal.iirnotch(50, 30, RATE)]])


def with_scipy(x):
    return signal.resample_poly(signal.sosfiltfilt(SOS, x, axis=0), NEW_RATE, RATE, axis=0)


def with_cupy(x):
    import cupy
    from cupyx.scipy import signal as on_gpu

    y = on_gpu.sosfiltfilt(cupy.asarray(SOS), cupy.asarray(x), axis=0)
    return on_gpu.resample_poly(y, NEW_RATE, RATE, axis=0).get()


def convert(clean, folder, path):
    if path.suffix == ".npy":
        x = np.load(path)
        np.save(folder / path.name, clean(x).astype(x.dtype))
        return
    import pandas as pd

    table = pd.read_csv(path)
    result = pd.DataFrame(clean(table.iloc[:, 1:].to_numpy()), columns=table.columns[1:])
    result.insert(0, table.columns[0], table.iloc[:: RATE // NEW_RATE, 0].to_numpy())
    result.to_csv(folder / path.name, index=False)


def main(library, processes, folder, *paths):
    Path(folder).mkdir(exist_ok=True)
    job = functools.partial(convert, {"scipy": with_scipy, "cupy": with_cupy}[library], Path(folder))
    if int(processes) == 1:
        for path in paths:
            job(Path(path))
        return
    with multiprocessing.Pool(int(processes)) as pool:
        pool.map(job, map(Path, paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
