"""The exact radius search."""

import operator
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import as_points, choice, positive, thread_count

Sort = Literal["index", "distance"] | None
Options = tuple[float, bool, bool, bool, int, int]
Indices = NDArray[np.int32]

# A handle keeps its memory, so only one that has served a small search is kept for the next.
_SMALL = 1 << 22
_idle: list["_core.SearchHandle"] = []


class NeighborList:
    """Each point's neighbours, as compressed sparse rows. `nl[i]` is the row of point i.

    Attributes:
        offsets: int64 [N + 1]. Row i is `indices[offsets[i]:offsets[i + 1]]`.
        indices: int32, one for each entry.
    """

    def __init__(
        self,
        points: NDArray[Any],
        options: Options,
        offsets: NDArray[np.int64],
        indices: Indices,
        order: Indices,
    ):
        self._points = points
        self._options = options
        self.offsets = offsets
        self.indices = indices
        self._order = order

    def __len__(self) -> int:
        return len(self._points)

    def __getitem__(self, point: int) -> Indices:
        if not -len(self) <= operator.index(point) < len(self):
            raise IndexError(f"there is no point {point} among {len(self)}")
        point = operator.index(point) % len(self)
        return self.indices[self.offsets[point] : self.offsets[point + 1]]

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
        distances = np.empty(len(self.indices), self._points.dtype)
        self._measure(distances, None)
        return distances

    @cached_property
    def vectors(self) -> NDArray[Any]:
        """Each entry's `points[j] - points[i]`. Found on first use."""
        vectors = np.empty((len(self.indices), self._points.shape[1]), self._points.dtype)
        self._measure(None, vectors)
        return vectors

    def pairs(self) -> tuple[Indices, Indices]:
        """The arrays i and j of the entries."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts), self.indices

    def to_scipy(self, values: ArrayLike | None = None) -> Any:
        """A `scipy.sparse.csr_array` of True, or of a value for each entry such as `distances`."""
        from scipy.sparse import csr_array

        # SciPy sorts rows in place, so it gets copies.
        data = np.ones(len(self.indices), bool) if values is None else np.array(values)
        offsets = self.offsets.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        return csr_array((data, self.indices.copy(), offsets), (len(self), len(self)))

    def _measure(self, distances: NDArray[Any] | None, vectors: NDArray[Any] | None) -> None:
        offsets = np.ascontiguousarray(self.offsets, np.int64)
        indices = np.ascontiguousarray(self.indices, np.int32)
        if offsets.shape != (len(self) + 1,) or (offsets[-1],) != indices.shape:
            raise ValueError("offsets and indices no longer agree")
        _core.measure(
            self._points, self._options, offsets, indices, distances, vectors, self._order
        )


def _options(
    r: float, half: bool, sort: Sort, exclude_coincident: bool, strict: bool, threads: int | None
) -> Options:
    order = choice(sort, "sort", (None, "index", "distance"))
    return positive(r, "r"), half, exclude_coincident, strict, order, thread_count(threads)


def _take(idle: list["_core.SearchHandle"]) -> "_core.SearchHandle":
    """A handle serves one call at a time. With no lock, a fork cannot leave one held."""
    try:
        return idle.pop()
    except IndexError:
        return _core.create_search()


def _search(
    handle: "_core.SearchHandle",
    points: ArrayLike,
    options: Options,
    room: Callable[[int], Indices],
) -> NeighborList:
    # The result measures its entries later, when the caller's points may have moved.
    snapshot = as_points(points).copy()
    indices = room(_core.search_list(handle, snapshot, options))
    offsets = np.empty(len(snapshot) + 1, np.int64)
    order = np.empty(len(snapshot), np.int32)
    _core.copy_list(handle, offsets, indices, order, options[-1])
    return NeighborList(snapshot, options, offsets, indices, order)


def _new_indices(entries: int) -> Indices:
    return np.empty(entries, np.int32)


def radius(
    points: ArrayLike,
    r: float,
    *,
    half: bool = False,
    sort: Sort = None,
    exclude_coincident: bool = False,
    strict: bool = False,
    threads: int | None = None,
) -> NeighborList:
    """Finds, for every point, exactly the others that are at most `r` away.

    Args:
        points: [N, 1], [N, 2] or [N, 3]. float32 is searched as float32, and others as float64.
        r: the radius; it is rounded to the points' precision.
        half: keep each pair once, in the row of its lower index.
        sort: order each row by "index" or "distance". Unsorted rows are also the same every time.
        exclude_coincident: leave out pairs at distance 0.
        strict: leave out pairs at distance `r`.
        threads: the most to use; by default, OpenMP's setting.

    Raises:
        ValueError: a coordinate is not finite.
        MemoryError: the list would not fit. The message gives its size.
    """
    options = _options(r, half, sort, exclude_coincident, strict, threads)
    handle = _take(_idle)
    result = _search(handle, points, options, _new_indices)
    if len(result.indices) + 16 * len(result.offsets) < _SMALL and not _idle:
        _idle.append(handle)
    return result


def count(
    points: ArrayLike,
    r: float,
    *,
    half: bool = False,
    exclude_coincident: bool = False,
    strict: bool = False,
    threads: int | None = None,
) -> Indices:
    """The length of each row of `radius`, without storing any row."""
    array = as_points(points)
    counts = np.empty(len(array), np.int32)
    _core.search_count(array, _options(r, half, None, exclude_coincident, strict, threads), counts)
    return counts


class Search:
    """`radius` for a time loop: each `update` reuses the memory of those before it.

    A result's memory is reused only when nothing refers to it any longer.
    """

    def __init__(
        self,
        r: float,
        *,
        half: bool = False,
        sort: Sort = None,
        exclude_coincident: bool = False,
        strict: bool = False,
        threads: int | None = None,
    ):
        self._options = _options(r, half, sort, exclude_coincident, strict, threads)
        self._idle: list[_core.SearchHandle] = []
        self._free: list[Indices] = []

    def update(self, points: ArrayLike) -> NeighborList:
        """Searches these points. Their number and precision may change between calls."""
        handle = _take(self._idle)
        result = _search(handle, points, self._options, self._lend)
        self._idle.append(handle)
        return result

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": [], "_free": []}

    def _lend(self, entries: int) -> Indices:
        if entries < 1 << 16:
            return _new_indices(entries)
        try:
            memory = self._free.pop()
        except IndexError:
            memory = _new_indices(0)
        if not entries <= len(memory) <= 2 * entries:
            memory = _new_indices(entries + entries // 16)
        # NumPy makes every view refer to this array, as the memoryview hides the true owner.
        loan = np.frombuffer(memory.data, np.int32, entries)
        weakref.finalize(loan, _give_back, weakref.ref(self), memory)
        return loan


def _give_back(lender: "weakref.ref[Search]", memory: Indices) -> None:
    search = lender()
    if search is not None and len(search._free) < 2:
        search._free.append(memory)
