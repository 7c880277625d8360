"""Points that are indexed once, and searched by many queries."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import MOST, reals
from ._list import NeighborList
from ._memory import Indices
from ._numpy_layer import layer as _layer
from ._question import BATCH, Question, Rule, Sort, settings
from ._search import Maybe, count_once, search_once


class Index:
    """A copy of some points, to be searched from any number of threads at once.

    Its methods give what the functions of the same names give with `queries`.

    Args:
        r: the points' radii, for the rules "max" and "sum".
        box, periodic, types, batch, threads: as for `radius`.
    """

    def __init__(
        self,
        points: ArrayLike,
        *,
        r: Maybe = None,
        box: Maybe = None,
        periodic: Maybe = None,
        types: Maybe = None,
        batch: Maybe = None,
        threads: int | None = None,
    ):
        if r is not None and types is not None:
            raise ValueError("give r or types, not both")
        own = Question(_layer, _layer._points(points, "points").copy())
        own.place(box, periodic, batch, None)
        numbers = None if types is None else own.numbers(types, "types")
        own.labels = own.labels[0], own.radii(r, "r"), numbers
        # Queries in any system beyond the last go to an empty one, unless it would need a box.
        own.spare_system = batch is not None and not own.box_each
        systems: Any = own.labels[BATCH]
        self._spare = min(int(systems.max(initial=0)) + 1, MOST) if own.spare_system else 0
        # Radii are rounded anew for a copy in float64.
        self._given_radii = None if r is None else np.array(r)
        self._threads = threads
        self._dtype = own.points.dtype
        self._copies = {self._dtype: self._build(own, threads)}

    def __len__(self) -> int:
        return len(self._copies[self._dtype][0].points)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_copies": self._copies[self._dtype][0]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {
            "_copies": {state["_dtype"]: self._build(state["_copies"], state["_threads"])}
        }

    def radius(
        self,
        queries: ArrayLike,
        r: ArrayLike,
        *,
        rule: Rule = "query",
        types: Maybe = None,
        batch: Maybe = None,
        sort: Sort = None,
        exclude_coincident: bool = False,
        strict: bool = False,
        threads: int | None = None,
    ) -> NeighborList:
        """The points within `r` of each query. `r`, `types` and `batch` belong to those."""
        question, handle = self._ask(queries, batch, (r, rule, types))
        chosen = settings(False, exclude_coincident, strict, sort, threads, rule)
        return search_once(question, chosen, handle)

    def count(
        self,
        queries: ArrayLike,
        r: ArrayLike,
        *,
        rule: Rule = "query",
        types: Maybe = None,
        batch: Maybe = None,
        exclude_coincident: bool = False,
        strict: bool = False,
        threads: int | None = None,
    ) -> Indices:
        """The length of each row of `radius`."""
        question, handle = self._ask(queries, batch, (r, rule, types))
        chosen = settings(False, exclude_coincident, strict, None, threads, rule)
        return count_once(question, chosen, handle)

    def knn(
        self,
        queries: ArrayLike,
        k: int,
        max_radius: float | None = None,
        *,
        batch: Maybe = None,
        shifts: bool = False,
        strict: bool = False,
        threads: int | None = None,
    ) -> tuple[NDArray[Any], ...]:
        """The indices and distances of the `k` points nearest to each query."""
        question, handle = self._ask(queries, batch, None)
        return _layer._nearest(question, k, max_radius, shifts, strict, threads, handle)

    def _build(self, own: Question, threads: int | None) -> tuple[Question, "_core.IndexHandle"]:
        return own, _core.create_index(own.request(settings(threads=threads)))

    def _in_precision(self, dtype: np.dtype[Any]) -> tuple[Question, "_core.IndexHandle"]:
        """Queries in float64 would be moved by narrowing, so they get an index in float64."""
        if dtype.itemsize <= self._dtype.itemsize:
            return self._copies[self._dtype]
        if dtype not in self._copies:
            wide = copy.copy(self._copies[self._dtype][0])
            wide.rows = wide.points = wide.points.astype(dtype)
            wide.labels = wide.labels[0], wide.radii(self._given_radii, "r"), wide.labels[2]
            self._copies[dtype] = self._build(wide, self._threads)
        return self._copies[dtype]

    def _ask(
        self, queries: ArrayLike, batch: Maybe, reach: tuple[ArrayLike, Rule, Maybe] | None
    ) -> tuple[Question, "_core.IndexHandle"]:
        array = reals(queries, "queries")
        own, handle = self._in_precision(array.dtype)
        q = Question(_layer, own.points, array)
        q.boxes, q.periodic, q.box_each = own.boxes, own.periodic, own.box_each
        q.target_labels = own.labels
        if (batch is None) != (own.labels[0] is None):
            raise ValueError("give batch for both the index and the queries, or for neither")
        if batch is not None:
            systems = q.numbers(batch, "batch")
            q.label(BATCH, np.minimum(systems, self._spare) if own.spare_system else systems)
        if reach:
            q.reach_rows(*reach)
        return q, handle
