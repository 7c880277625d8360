"""The layer for NumPy's arrays."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core
from ._base_layer import Layer, Shape
from ._fixed import FixedLayer
from ._gpu import gpu_of


def _laid_out(array: NDArray[Any]) -> NDArray[Any]:
    """Only points may have any layout. A mask that was viewed as bool may hold bytes above 1."""
    if array.dtype.kind == "f":
        return array
    if array.dtype.kind == "b":
        array = array.view(np.uint8) != 0
    return np.require(array, requirements=["C", "A"])


class _NumPy(FixedLayer[NDArray[Any]]):
    xp = np

    def _array(self, values: Any, name: str) -> Any:
        return _checks.plain(values, name)

    _points = staticmethod(_checks.as_points)

    def _serving(self, points: Any) -> Layer[Any]:
        return self if type(points) is np.ndarray else gpu_of(points) or self

    def _is_known(self, value: Any) -> bool:
        return True

    def _packed(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, "C")

    def _run(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: list[Shape],
        settings: Sequence[int],
        index: Any = None,
    ) -> tuple[NDArray[Any], ...]:
        arrays = tuple(map(_laid_out, inputs))
        results: tuple[NDArray[Any], ...] = tuple(starmap(np.empty, outputs))
        _core.operate(name, (arrays, tuple(settings), index), results)
        return tuple([result if result.ndim else result[()] for result in results])


layer = _NumPy()
