"""Turns arguments into what the extension takes, or says what is wrong with them."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST = 2**31 - 1
_CUDA = 2, 13  # DLPack's device types for CUDA's own and its managed memory
_REALS = np.dtype(np.float32), np.dtype(np.float64)


def integer(value: Any, name: str, least: int, most: int = MOST) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(
            f"{name} must be an integer (under jit, a static one), not {type(value).__name__}"
        ) from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def positive(value: Any, name: str) -> float:
    if type(value) is not float and (
        np.ndim(value) or np.asarray(value).dtype.kind not in "iufOV" or value is None
    ):
        raise TypeError(f"{name} must be one number, not {type(value).__name__}")
    if not 0 < float(value) < math.inf:
        raise ValueError(f"{name} is {value}; it must be positive and finite")
    return float(value)


def thread_count(threads: int | None) -> int:
    return 0 if threads is None else integer(threads, "threads", 1, 1024)


def choice(value: Any, name: str, choices: tuple[Any, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def is_on_gpu(values: Any) -> bool:
    try:
        return hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] in _CUDA
    except (BufferError, TypeError, ValueError):  # sharded, traced, or unknown to DLPack
        return False


def plain(values: ArrayLike, name: str) -> NDArray[Any]:
    """np.asarray, which would drop a mask, or copy from a GPU, in silence."""
    if type(values) is np.ndarray:
        return values
    if is_on_gpu(values):
        raise TypeError(
            f"{name} is on a GPU, where only radius, count, Search and padded_radius work, on "
            "points from CuPy, PyTorch or JAX; copy it to the host"
        )
    if hasattr(values, "_mask") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values; remove them")
    return np.asarray(values)


def reals(values: ArrayLike, name: str) -> NDArray[Any]:
    """float32 and float64 stay as they are. Other numbers are widened, without loss."""
    array = plain(values, name)
    if array.dtype in _REALS:
        return array
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "iuf" or size > 8:
        raise TypeError(f"{name} must be float32, float64 or integers, not {array.dtype}")
    if kind != "f" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise ValueError(f"{name} has integers too large for float64 to hold")
    return array.astype(np.float32 if kind == "f" and size <= 4 else np.float64)


def as_columns(array: Any, name: str) -> Any:
    """One row a point. Plain numbers are points on a line."""
    if array.ndim == 1:
        return array[:, None]
    if array.ndim != 2 or not 1 <= array.shape[1] <= 3:
        advice = "; transpose it" if array.ndim == 2 and array.shape[0] <= 3 else ""
        raise ValueError(
            f"{name} has shape {array.shape}; it must be (N, 1), (N, 2) or (N, 3){advice}"
        )
    return array


def as_points(points: ArrayLike, name: str = "points") -> NDArray[Any]:
    real = type(points) is np.ndarray and points.dtype in _REALS
    array: NDArray[Any] = as_columns(points if real else reals(points, name), name)
    # C takes rows that overlap, as broadcasting makes them, for a mistake.
    return array if abs(array.strides[0]) >= array.itemsize else array.copy()
