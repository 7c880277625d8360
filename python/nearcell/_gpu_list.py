"""The result of a radius search on a GPU."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ._gpu_layer import Gpu
from ._list import NeighborList
from ._question import Question


class GpuList(NeighborList):
    """A `NeighborList` whose arrays are on the points' GPU, and of their library."""

    def __init__(self, gpu: Gpu, question: Question, settings: tuple[int, ...]):
        self._gpu, self._question, self._settings = gpu, question, settings
        self._found = gpu.list_rows(question, settings)
        self.offsets, self.indices = gpu.plain_offsets(self._found[0]), self._found[1]
        self._stream = gpu.stream()
        # Entries are measured later, when the caller's arrays may have changed. The host queues
        # these copies while the GPU fills the rows.
        q = question
        q.rows = q.points = gpu.snapshot(q.rows)
        if q.targets is not None:
            q.points = q.targets = gpu.snapshot(q.targets)
        if q.boxes is not None and type(q.boxes) is not np.ndarray:
            q.boxes = gpu.snapshot(q.boxes)
            q.periodic = None if q.periodic is None else gpu.snapshot(q.periodic)
        if q.box_each:
            q.labels = gpu.snapshot(q.labels[0]), None, None

    def __len__(self) -> int:
        return len(self._question.rows)

    def __iter__(self) -> Iterator[Any]:
        return (self.indices[first:end] for first, end in pairwise(self.offsets.tolist()))

    def __reduce__(self) -> Any:
        raise TypeError("a list on a GPU cannot be pickled or copied, but its arrays can")

    @cached_property
    def counts(self) -> Any:
        """The length of each row."""
        return self._gpu.counts(self.offsets)

    @cached_property
    def distances(self) -> Any:
        """Each entry's distance, in the points' precision. Found on first use."""
        return self._measured("distances", (), self._question.rows.dtype)

    @cached_property
    def vectors(self) -> Any:
        """Each entry's `points[j] - points[i] + shift @ box`. Found on first use."""
        rows = self._question.rows
        return self._measured("vectors", rows.shape[1:], rows.dtype)

    @cached_property
    def shifts(self) -> Any:
        """Each entry's image, in whole cell vectors from the positions as they were given."""
        if self._question.boxes is not None:
            return self._found[2]
        return self._gpu.filled((len(self.indices), self._question.rows.shape[1]), 0, np.int32)

    def pairs(self) -> tuple[Any, Any]:
        """The arrays i and j of the entries. j is `indices`, not a copy."""
        return self._measured("number_rows", (), np.int32), self.indices

    def to_scipy(self, values: Any = None) -> Any:
        """Refused, as SciPy's arrays are on the host."""
        raise TypeError("this list is on a GPU; make a sparse array there from offsets and indices")

    def _measured(self, name: str, shape: tuple[int, ...], dtype: Any) -> Any:
        gpu, stream = self._gpu, self._gpu.stream()
        inputs, settings, _ = self._question.request(self._settings)
        outputs = [((len(self._found[1]), *shape), dtype)]
        # The caller cannot see the copies, so their stream is ordered here: before, to have them,
        # and after, as it will reuse their memory.
        if stream != self._stream:
            gpu.order(self._stream, stream)
        (result,) = gpu._run(name, inputs + self._found, outputs, settings)
        if stream != self._stream:
            gpu.order(stream, self._stream)
        return result
