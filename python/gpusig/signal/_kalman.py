"""Linear Kalman filters, many at a time."""

import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from gpusig._call import Array, Call, shape_of
from gpusig._library import Handle, check, ffi, lib, struct

__all__ = ["KalmanFilter"]


class KalmanFilter:
    """A batch of `points` filters, with cuSignal's names; SciPy has none.

    Set the attributes: the estimates `x`, (points, dim_x, 1), their covariances `P`, the model `F`, `Q`, `H`, `R` and
    `B`, and `alpha`, above 1 to let the past fade. Each is shared, or has an axis of points first. A step replaces `x`
    and `P`, on the GPU if any of its arrays is there; its host arrays are then uploaded at each step.
    """

    def __init__(self, dim_x: int, dim_z: int, dim_u: int = 0, points: int = 1, dtype: DTypeLike = np.float32) -> None:
        self.dim_x, self.dim_z, self.dim_u, self.points = map(operator.index, (dim_x, dim_z, dim_u, points))
        if min(dim_x, dim_z, points) < 1 or dim_u < 0:
            raise ValueError("dim_x, dim_z and points must be at least 1, and dim_u at least 0")
        self.dtype = np.dtype(dtype)
        if self.dtype not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {self.dtype}")
        self.x: Array = np.zeros((points, dim_x, 1), dtype)
        self.P: Array = np.tile(np.eye(dim_x, dtype=dtype), (points, 1, 1))
        self.F: Array = self.P.copy()
        self.Q: Array = self.P.copy()
        self.H: Array = np.zeros((points, dim_z, dim_x), dtype)
        self.R: Array = np.tile(np.eye(dim_z, dtype=dtype), (points, 1, 1))
        self.B: Array = np.zeros((points, dim_x, dim_u), dtype)
        self.alpha = 1.0

    def predict(self, u: Array = None, B: Array = None, F: Array = None, Q: Array = None) -> None:
        """Moves on one step, under the controls `u`. A matrix that is given serves for this step alone."""
        model = {"transition": _either(F, self.F, self.dim_x), "process_noise": _either(Q, self.Q, self.dim_x)}
        if u is not None:
            model["control"] = self.B if B is None else B
        self._step(lib.gsig_kalman_predict, "u", u, self.dim_u, model)

    def update(self, z: Array, R: Array = None, H: Array = None) -> None:
        """Takes in the measurements `z`, (points, dim_z, 1). A NaN marks a point as missing; None, all points."""
        if z is not None:
            model = {"observation": self.H if H is None else H, "measurement_noise": _either(R, self.R, self.dim_z)}
            self._step(lib.gsig_kalman_update, "z", z, self.dim_z, model)

    def _step(self, step: Callable[..., int], name: str, given: Array, length: int, model: dict[str, Array]) -> None:
        with Call(self.x, self.P, given, *model.values()) as call:
            x = self._copy(call, self._vectors(call, "x", self.x, self.dim_x), self.points, self.dim_x)
            p = self._copy(call, call.array(self.P, self.dtype), self.points, self.dim_x, self.dim_x)
            vectors = ffi.NULL if given is None else self._vectors(call, name, given, length)
            matrices = {key: call.array(value, self.dtype) for key, value in model.items()}
            check(step(x, p, vectors, struct("kalman_params", alpha=float(self.alpha), **matrices)))
            self.x, self.P = call.result(call.run(lib.gsig_array_expand_dims, x, -1)), call.result(p)

    def _vectors(self, call: Call, name: str, given: Array, length: int) -> Handle:
        """Takes column or row vectors, and returns rows."""
        array = call.array(given, self.dtype)
        shape = shape_of(array)
        if not length or ((length,) not in (shape, shape[1:]) and (length, 1) not in (shape, shape[1:])):
            raise ValueError(f"{name} is {shape}, and must be ({self.points}, {length}, 1)")
        return call.run(lib.gsig_array_reshape, array, 2, (-1, length))

    def _copy(self, call: Call, array: Handle, *shape: int) -> Handle:
        whole = call.run(lib.gsig_array_broadcast_to, array, len(shape), shape)
        return call.run(lib.gsig_array_astype, whole, lib.gsig_array_dtype(whole))


def _either(given: Array, kept: Array, size: int) -> Array:
    """The `given` matrix, or else the `kept` matrix. A number stands for that multiple of the identity."""
    matrix = kept if given is None else given
    return np.diag([matrix] * size) if np.isscalar(matrix) else matrix
