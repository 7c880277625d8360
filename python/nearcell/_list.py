"""The result of a radius search."""

import operator
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._memory import Indices, new_integers
from ._question import RADII, THREADS, Question


class NeighborList:
    """Each point's neighbours, as compressed sparse rows. `nl[i]` is the row of point, or query, i.

    Attributes:
        offsets: int64 [N + 1]. Row i is `indices[offsets[i]:offsets[i + 1]]`.
        indices: int32, one for each entry. Copy these two before you change them: what is found
            on first use is found from them.
    """

    def __init__(
        self,
        question: Question,
        settings: tuple[int, ...],
        offsets: NDArray[np.int64],
        indices: Indices,
        shifts: Indices | None,
        order: Indices,
    ):
        self._question = question
        self._settings = settings
        self.offsets = offsets
        self.indices = indices
        self._found_shifts = shifts
        self._order = order

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, point: int) -> Indices:
        if not -len(self) <= operator.index(point) < len(self):
            raise IndexError(f"there is no point {point} among {len(self)}")
        point = operator.index(point) % len(self)
        return self.indices[int(self.offsets[point]) : int(self.offsets[point + 1])]

    def __iter__(self) -> Iterator[Indices]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<NeighborList of {len(self)} points, with {len(self.indices)} entries>"

    @cached_property
    def counts(self) -> Indices:
        """The length of each row."""
        return np.diff(self.offsets).astype(np.int32)

    @cached_property
    def distances(self) -> NDArray[Any]:
        """Each entry's distance, in the points' precision. Found on first use."""
        distances = np.empty(len(self.indices), self._question.rows.dtype)
        self._measure(distances, None, None)
        return distances

    @cached_property
    def vectors(self) -> NDArray[Any]:
        """Each entry's `points[j] - points[i] + shift @ box`. Found on first use."""
        rows = self._question.rows
        vectors = np.empty((len(self.indices), rows.shape[1]), rows.dtype)
        self._measure(None, vectors, None)
        return vectors

    @cached_property
    def shifts(self) -> Indices:
        """Each entry's image, in whole cell vectors from the positions as they were given."""
        if self._found_shifts is not None:
            return self._found_shifts
        shape = len(self.indices), self._question.rows.shape[1]
        if self._question.boxes is None:
            return np.zeros(shape, np.int32)
        shifts = new_integers(shape[0] * shape[1]).reshape(shape)
        self._measure(None, None, shifts)
        return shifts

    def pairs(self) -> tuple[Indices, Indices]:
        """The arrays i and j of the entries. j is `indices`, not a copy."""
        offsets, indices = self._rows()
        i = new_integers(len(indices))
        _core.operate("number_rows", ((offsets,), (self._settings[THREADS],)), (i,))
        return i, indices

    def to_scipy(self, values: ArrayLike | None = None) -> Any:
        """A `scipy.sparse.csr_array` of True, or of a value for each entry such as `distances`.

        Several images of one point are several entries in one place, which SciPy adds up.
        """
        from scipy.sparse import csr_array

        # SciPy sorts rows in place, so it gets copies.
        data = np.ones(len(self.indices), bool) if values is None else np.array(values)
        offsets = self.offsets.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        shape = len(self), len(self._question.points)
        return csr_array((data, self.indices.copy(), offsets), shape)

    def _rows(self) -> tuple[NDArray[np.int64], Indices]:
        offsets = np.ascontiguousarray(self.offsets, np.int64)
        indices = np.ascontiguousarray(self.indices, np.int32)
        shifts = indices if self._found_shifts is None else self._found_shifts
        if (
            offsets.shape != (len(self) + 1,)
            or not (offsets[-1],) == indices.shape == shifts.shape[:1]
        ):
            raise ValueError("offsets and indices no longer agree")
        return offsets, indices

    def _longest_radius(self) -> float:
        q = self._question
        if q.radius is not None:
            return float(q.radius)
        # No rule gives more than twice the largest.
        parts = [a for a in (q.cutoffs, q.labels[RADII], q.target_labels[RADII]) if a is not None]
        limits = np.finfo(q.rows.dtype)
        longest = 2 * max(float(part.max(initial=0)) for part in parts)
        return min(max(longest, float(limits.tiny)), float(limits.max))

    def _measure(self, *outputs: NDArray[Any] | None) -> None:
        request = self._question.request(self._settings)
        _core.measure(
            request, self._longest_radius(), *self._rows(), self._found_shifts, self._order, outputs
        )
