"""What a search on a GPU asks of its arguments and of an array library, whichever that is."""

from abc import abstractmethod
from typing import Any

import numpy as np

from . import _checks
from ._base_layer import Layer
from ._question import Question, Rule

# Of a list: the offsets, the indices and, with a box, the shifts.
Rows = tuple[Any, ...]


class Gpu(Layer[Any]):
    """One library's arrays on one GPU. What is "known" here is on the host."""

    def __init__(self, library: Any, device: int):
        self.xp = library
        self.device = device

    @staticmethod
    @abstractmethod
    def device_of(library: Any, values: Any) -> int | None:
        """None, unless these are the library's own, and on a GPU."""

    @abstractmethod
    def list_rows(self, question: Question, chosen: tuple[int, ...]) -> Rows: ...

    @abstractmethod
    def count_offsets(self, question: Question, chosen: tuple[int, ...]) -> Any:
        """In the form that `list_rows` gives them."""

    @abstractmethod
    def filled(self, shape: tuple[int, ...], value: int, dtype: type) -> Any: ...

    def plain_offsets(self, offsets: Any) -> Any:
        """From that form, as the caller sees them."""
        return offsets

    def counts(self, offsets: Any) -> Any:
        return self._cast(offsets[1:] - offsets[:-1], np.int32)

    def snapshot(self, array: Any) -> Any:
        return array

    def stream(self) -> Any:
        """The library's current one, if it shows it."""
        return None

    def order(self, first: Any, then: Any) -> None:
        """Makes one of those streams wait for the other."""

    def _cast(self, array: Any, dtype: Any) -> Any:
        """Contiguous, and not a copy unless it must be."""
        return array.astype(dtype, order="C", copy=False)

    def _own(self, array: Any) -> Any:
        return array

    def _is_known(self, value: Any) -> bool:
        return self.device_of(self.xp, value) is None

    def _array(self, values: Any, name: str) -> Any:
        device = self.device_of(self.xp, values)
        if device == self.device:
            return self._own(values)
        if device is not None:
            raise ValueError(f"{name} is on GPU {device}, and the points on GPU {self.device}")
        if _checks.is_on_gpu(values):
            raise TypeError(f"{name} and the points are arrays of different libraries")
        return _checks.plain(values, name)

    def _resident(self, values: Any, name: str) -> Any:
        array = self._array(values, name)
        if type(array) is np.ndarray:
            raise TypeError(f"{name} is on the host, and the points on a GPU; move it there")
        return array

    def _points(self, points: Any, name: str) -> Any:
        array = self._resident(points, name)
        if array.dtype != self.xp.float32 and array.dtype != self.xp.float64:
            raise TypeError(f"on a GPU, {name} must be float32 or float64, not {array.dtype}")
        return self._cast(_checks.as_columns(array, name), array.dtype)

    def _integers(self, values: Any, name: str, dtype: type = np.int32) -> Any:
        array = self._resident(values, name)
        if self._kind(array) not in "iu" and 0 not in array.shape:
            raise TypeError(f"{name} must be integers, not {array.dtype}")
        if array.dtype != self.xp.int32:
            array = self._narrowable(array)
        return self._cast(array, dtype)

    def _narrowable(self, labels: Any) -> Any:
        """What does not fit 32 bits must become negative in them, for the GPU to refuse."""
        return self._cast(labels, np.int64).clip(-1, 2**31)

    def _packed(self, array: Any, dtype: Any) -> Any:
        if type(array) is np.ndarray:
            return array.astype(dtype, "C")
        return self._cast(array, array.dtype if dtype is float else dtype)

    def _reach(self, question: Question, r: Any, rule: Rule, *labels: Any) -> None:
        if (
            rule != "query"
            or any(label is not None for label in labels)
            or (type(r) is not float and self._array(r, "r").ndim)
        ):
            raise ValueError("the GPU cannot search with per-point radii, a rule or types")
        question.limit(r if type(r) is float else self._reals(r, "r"), "r")

    def _lay_out(self, question: Question) -> None:
        """Nothing is copied from the host, as that would wait, and could not be captured."""
        q = question
        if type(q.radius) is not np.ndarray:
            q.radius = self._cast(q.radius, q.rows.dtype)
        if type(q.boxes) is np.ndarray:
            if len(q.boxes) > 1 or not self._is_known(q.periodic):
                self._resident(q.boxes, "box")
        elif q.boxes is not None:
            if type(q.periodic) is np.ndarray:
                q.periodic = self._flags(q.periodic, (len(q.boxes), q.rows.shape[1]))
            q.spell_out_boxes()

    def _flags(self, periodic: Any, shape: tuple[int, int]) -> Any:
        if periodic.all():
            return None
        if (periodic != periodic[0]).any():
            self._resident(periodic, "periodic")
        flags = self.filled(shape, True, np.bool_)
        for axis in np.flatnonzero(~np.broadcast_to(periodic[0], shape[1])).tolist():
            flags[:, axis] = False
        return flags
