"""The exact radius search: once, counted, and in a time loop."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._checks import is_on_gpu, positive
from ._gpu import gpu_of
from ._gpu_list import GpuList
from ._list import NeighborList
from ._memory import Indices, Lender, new_integers
from ._numpy_layer import layer as _layer
from ._question import THREADS, Question, Rule, Sort, settings

Maybe = ArrayLike | None


def _search(
    handle: "_core.SearchHandle",
    question: Question,
    chosen: tuple[int, ...],
    room: Callable[[int], Indices],
    index: "_core.IndexHandle | None" = None,
) -> NeighborList:
    # The result measures its entries later, when the caller's points may have moved.
    question.rows = question.rows.copy()
    if question.targets is None:
        question.points = question.rows
    elif index is None:
        question.points = question.targets = question.targets.copy()
    entries, has_shifts = _core.search_list(handle, question.request(chosen, index))
    rows, dim = question.rows.shape
    offsets, indices, order = np.empty(rows + 1, np.int64), room(entries), np.empty(rows, np.int32)
    shifts = new_integers(entries * dim).reshape(entries, dim) if has_shifts else None
    _core.copy_list(handle, offsets, indices, shifts, order, chosen[THREADS])
    return NeighborList(question, chosen, offsets, indices, shifts, order)


def search_once(
    question: Question, chosen: tuple[int, ...], index: "_core.IndexHandle | None" = None
) -> NeighborList:
    return _search(_core.create_search(), question, chosen, new_integers, index)


def count_once(
    question: Question, chosen: tuple[int, ...], index: "_core.IndexHandle | None" = None
) -> Indices:
    counts = np.empty(len(question.rows), np.int32)
    _core.operate("count", question.request(chosen, index), (counts,))
    return counts


def radius(
    points: ArrayLike,
    r: ArrayLike,
    *,
    queries: Maybe = None,
    box: Maybe = None,
    periodic: Maybe = None,
    rule: Rule = "query",
    point_r: Maybe = None,
    types: Maybe = None,
    query_types: Maybe = None,
    batch: Maybe = None,
    query_batch: Maybe = None,
    half: bool = False,
    sort: Sort = None,
    exclude_coincident: bool = False,
    strict: bool = False,
    threads: int | None = None,
) -> NeighborList:
    """Finds, for every point, exactly the others that are at most `r` away.

    Args:
        points: [N, 1], [N, 2] or [N, 3]. float32 is searched as float32, and others as float64.
            Those of CuPy, PyTorch or JAX on a GPU are searched there, and give such arrays.
        r: one radius, or one for each row, or with `types` a matrix by the type of i and then j.
            It is rounded to the points' precision.
        queries: a second set, which gets the rows. If either set is float64, both are taken so.
        box: lengths, or a matrix whose rows are the cell vectors; with `batch`, a matrix each.
        periodic: a flag for each axis. With a box, all are periodic by default.
        rule: a pair's radius is that of its "query", or the "max" or "sum" of the two.
        point_r: with `queries`, the points' radii, for the rules "max" and "sum".
        types, query_types: each point's and query's type, from 0.
        batch, query_batch: each point's and query's system, from 0. Systems do not see each other.
        half: keep each pair once, in the row of its lower index.
        sort: order each row by "index" or "distance". Unsorted rows are also the same every time.
        exclude_coincident: leave out pairs at distance 0.
        strict: leave out pairs at distance `r`.
        threads: the most to use; by default, OpenMP's setting.

    Raises:
        ValueError: a coordinate is not finite, or the box is singular.
        MemoryError: the list would not fit. The message gives its size.
    """
    chosen = settings(half, exclude_coincident, strict, sort, threads, rule)
    if type(points) is not np.ndarray and (gpu := gpu_of(points)):
        geometry = queries, box, periodic, point_r, types, query_types, batch, query_batch
        return GpuList(gpu, gpu._question(points, r, rule, *geometry), chosen)
    question = Question(_layer, points, queries)
    # A small search takes only microseconds, so the commonest question skips two steps.
    if not (box is periodic is batch is query_batch is None):
        question.place(box, periodic, batch, query_batch)
    if type(r) is float and rule == "query" and point_r is types is query_types is None:
        question.limit(r, "r")
    else:
        question.reach(r, rule, point_r, types, query_types)
    return search_once(question, chosen)


def count(
    points: ArrayLike,
    r: ArrayLike,
    *,
    rule: Rule = "query",
    half: bool = False,
    exclude_coincident: bool = False,
    strict: bool = False,
    threads: int | None = None,
    **geometry: Maybe,
) -> Indices:
    """The length of each row of `radius`, without storing any row."""
    chosen = settings(half, exclude_coincident, strict, None, threads, rule)
    if type(points) is not np.ndarray and (gpu := gpu_of(points)):
        offsets = gpu.count_offsets(gpu._question(points, r, rule, **geometry), chosen)
        counts: Indices = gpu.counts(gpu.plain_offsets(offsets))
        return counts
    return count_once(_layer._question(points, r, rule, **geometry), chosen)


class Search:
    """`radius` for a time loop: each `update` reuses the memory of those before it.

    A result's memory is reused only when nothing refers to it any longer.

    Args:
        skin: the margin of a Verlet list. It never changes a result, and is used only where
            rechecking such a list beats a new search, which no measured case does.
        geometry: other arguments of `radius`, such as `box` and `types`.
    """

    def __init__(
        self,
        r: ArrayLike,
        *,
        skin: float = 0,
        rule: Rule = "query",
        half: bool = False,
        sort: Sort = None,
        exclude_coincident: bool = False,
        strict: bool = False,
        threads: int | None = None,
        **geometry: Maybe,
    ):
        if not 0 <= skin < math.inf:
            raise ValueError(f"skin is {skin}; it must be finite, and 0 or more")
        if not is_on_gpu(r) and np.ndim(r) == 0:
            positive(r, "r")
        self._settings = settings(half, exclude_coincident, strict, sort, threads, rule)
        self._rule = rule
        self._geometry: dict[str, Any] = copy.deepcopy({"r": r, **geometry})
        self._idle: list[_core.SearchHandle] = []
        self._lender = Lender(2, math.inf)

    def update(self, points: ArrayLike, **changes: Maybe) -> NeighborList:
        """Searches these points. Their number and precision may change between calls.

        `changes`, such as `box` or `r`, replace those given at the start, for this call alone.
        """
        geometry = self._geometry | changes
        if type(points) is not np.ndarray and (gpu := gpu_of(points)):
            return GpuList(gpu, gpu._question(points, rule=self._rule, **geometry), self._settings)
        question = _layer._question(points, rule=self._rule, **geometry)
        try:  # A handle serves one call at a time. With no lock, a fork cannot leave one held.
            handle = self._idle.pop()
        except IndexError:
            handle = _core.create_search()
        result = _search(handle, question, self._settings, self._lender.integers)
        self._idle.append(handle)
        return result

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": [], "_lender": Lender(2, math.inf)}
