"""What a search is asked, checked and laid out for extension/question.c, over any array library."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np

from ._checks import choice, integer, positive, thread_count

Rule = Literal["query", "max", "sum"]
Sort = Literal["index", "distance"] | None
BATCH, RADII, TYPES = range(3)  # among the labels


def _with(labels: tuple[Any, ...], kind: int, values: Any) -> tuple[Any, ...]:
    return (*labels[:kind], values, *labels[kind + 1 :])


class Arrays(ABC):
    """What differs between the array libraries."""

    xp: Any

    @abstractmethod
    def _array(self, values: Any, name: str) -> Any:
        """Without changing any integer."""

    @abstractmethod
    def _points(self, points: Any, name: str) -> Any:
        """In float32 or float64, one row a point."""

    @abstractmethod
    def _is_known(self, value: Any) -> bool:
        """False while it is being traced."""

    @abstractmethod
    def _packed(self, array: Any, dtype: Any) -> Any:
        """Contiguous, and safe from later changes to the array."""

    def _kind(self, array: Any) -> str:
        """NumPy's letter for its type."""
        return str(array.dtype.kind)

    def _integers(self, values: Any, name: str, dtype: type = np.int32) -> Any:
        array = self._array(values, name)
        if array.dtype.kind not in "iu" and array.size:
            raise TypeError(f"{name} must be integers, not {array.dtype}")
        narrow = array.astype(dtype)
        if np.can_cast(array.dtype, dtype):
            return narrow
        fits = (narrow.astype(array.dtype) == array) & ((narrow < 0) == (array < 0))
        if not self._is_known(fits):
            # C refuses this value.
            return self.xp.where(fits, narrow, np.iinfo(dtype).min)
        if not fits.all():
            place = np.argwhere(~np.atleast_1d(fits))[0].tolist()
            raise ValueError(f"{name}{place} does not fit {np.iinfo(dtype).bits} bits")
        return narrow

    def _reals(self, values: Any, name: str) -> Any:
        array = self._array(values, name)
        if self._kind(array) not in "iuf" and str(array.dtype) != "bfloat16":
            raise TypeError(f"{name} must be real numbers, not {array.dtype}")
        return array


class Question:
    """Each row belongs to a query: one of `queries`, or if there are none, of `points`."""

    radius: Any = None
    boxes: Any = None
    periodic: Any = None
    cutoffs: Any = None
    targets: Any = None  # the points, if there are queries
    labels: tuple[Any, ...] = (None, None, None)  # of the rows
    target_labels = labels
    box_each = False
    spare_system = False  # an empty one, after the last that has a point

    def __init__(self, kit: Arrays, points: Any, queries: Any = None):
        self.kit = kit
        self.rows = self.points = kit._points(points, "points")
        if queries is not None:
            dim = self.points.shape[1]
            rows = kit._array(queries, "queries")
            rows = kit._points(rows[None] if rows.shape == (dim,) and dim > 1 else rows, "queries")
            if rows.shape[1] != dim:
                raise ValueError(f"queries are in {rows.shape[1]}D, and points in {dim}D")
            if rows.dtype.itemsize > self.points.dtype.itemsize:
                self.points = kit._packed(self.points, rows.dtype)
            real = self.points.dtype
            self.rows = rows if rows.dtype == real else kit._packed(rows, real)
            self.targets = self.points

    def place(self, box: Any, periodic: Any, batch: Any, query_batch: Any) -> None:
        """Sets the systems and their boxes."""
        if batch is not None or query_batch is not None:
            self.label(BATCH, self.numbers(*self._share(BATCH, "batch", batch, query_batch)))
        dim = self.points.shape[1]
        if box is not None:
            boxes = self.kit._reals(box, "box")
            if batch is None and boxes.shape not in ((), (dim,), (dim, dim)):
                raise ValueError(
                    f"box has shape {boxes.shape}; give {dim} lengths, or a {dim} by {dim} matrix "
                    "whose rows are the cell vectors"
                )
            self.box_each = boxes.shape[1:] == (dim, dim) and len(boxes) > 0
            if batch is not None and not self.box_each and boxes.shape not in ((), (dim,)):
                raise ValueError(
                    f"box has shape {boxes.shape}; with a batch, give a matrix for each system, "
                    f"(systems, {dim}, {dim}), or {dim} lengths for all"
                )
            self.boxes = self.kit._packed(boxes, float).reshape(
                len(boxes) if self.box_each else 1, -1
            )
        if periodic is not None:
            self._set_periodic(self.kit._array(periodic, "periodic"), dim)

    def _set_periodic(self, flags: Any, dim: int) -> None:
        known, kind = self.kit._is_known(flags), self.kit._kind(flags)
        if kind != "b" and (kind not in "iu" or (known and (flags >> 1).any())):
            raise TypeError("periodic must be True or False, for all axes or for each")
        each = (len(self.boxes), dim) if self.box_each else ()
        if flags.shape not in ((), (dim,), each):
            raise ValueError(
                f"periodic has shape {flags.shape}; give one flag, or one for each of {dim} axes"
                + (f", or {each}" if each else "")
            )
        if self.boxes is not None:
            rows = len(flags) if flags.ndim == 2 else 1
            self.periodic = self.kit._packed(flags, bool).reshape(rows, -1)
        elif not known or flags.any():
            raise ValueError("periodic needs a box")

    def spell_out_boxes(self) -> None:
        """As a GPU reads them: whole matrices in the points' precision, and a flag for each row."""
        kit, dim = self.kit, self.rows.shape[1]
        self.boxes = kit._packed(self.boxes, self.rows.dtype)
        if self.boxes.shape[1] != dim * dim:
            self.boxes = kit.xp.diag(kit.xp.broadcast_to(self.boxes[0], (dim,))).reshape(1, -1)
        shape = len(self.boxes), dim
        if self.periodic is not None and self.periodic.shape != shape:
            self.periodic = kit._packed(kit.xp.broadcast_to(self.periodic, shape), bool)

    def reach(self, r: Any, rule: Rule, point_r: Any, types: Any, query_types: Any) -> None:
        """Sets one radius, or one for each point, or one for each pair of types."""
        name = "types"
        if point_r is not None:
            if self.targets is None or types is not None:
                raise ValueError("point_r goes with queries, and not with types")
            self.target_labels = _with(self.target_labels, RADII, self.radii(point_r, "point_r"))
        if types is not None or query_types is not None:
            types, name = self._share(TYPES, name, types, query_types)
        self.reach_rows(r, rule, types, name)

    def reach_rows(self, r: Any, rule: Rule, types: Any, name: str = "types") -> None:
        """The rows' own part of that."""
        if types is not None:
            self._table(r)
            self.label(TYPES, self.numbers(types, name))
        elif rule == "query" and (type(r) is float or not self.kit._array(r, "r").ndim):
            self.limit(r, "r")
        else:
            self.label(RADII, self.radii(r, "r", self.rows))

    def _table(self, r: Any) -> None:
        cutoffs = self.kit._reals(r, "r")
        if cutoffs.ndim != 2 or not 0 < len(cutoffs) == cutoffs.shape[1]:
            raise ValueError(f"r has shape {cutoffs.shape}; with types, it is a square matrix")
        self.cutoffs = self.kit._packed(cutoffs, float)

    def limit(self, value: Any, name: str) -> None:
        """Sets the one radius."""
        if type(value) is float or self.kit._is_known(value):
            self.radius = np.array(positive(value, name))
        elif value.shape:
            raise TypeError(f"{name} must be one number")
        else:
            self.radius = self.kit._packed(value, float).reshape(1)

    def radii(self, values: Any, name: str, points: Any = None) -> Any:
        if values is None:
            return None
        points = self.points if points is None else points
        radii = self.kit._reals(values, name)
        if radii.shape not in ((), (len(points),)):
            raise ValueError(
                f"{name} has shape {radii.shape}; give one number or ({len(points)},)"
                + (", or give types with a matrix" if radii.ndim == 2 else "")
            )
        return self.kit._packed(self.kit.xp.broadcast_to(radii, len(points)), points.dtype)

    def numbers(self, values: Any, name: str, points: Any = None) -> Any:
        count = len(self.rows if points is None else points)
        numbers = self.kit._integers(values, name)
        if numbers.shape != (count,):
            raise ValueError(f"{name} has shape {numbers.shape}; it must be ({count},)")
        return numbers

    def label(self, kind: int, values: Any) -> None:
        self.labels = _with(self.labels, kind, values)

    def _share(self, kind: int, name: str, of_points: Any, of_queries: Any) -> tuple[Any, str]:
        """Labels a second set. Returns the labels that belong to the rows, and their name."""
        if of_points is None or (of_queries is None) != (self.targets is None):
            raise ValueError(f"give {name} for the points, and with queries, query_{name} too")
        if self.targets is None:
            return of_points, name
        numbers = self.numbers(of_points, name, self.points)
        self.target_labels = _with(self.target_labels, kind, numbers)
        return of_queries, f"query_{name}"

    def request(self, settings: tuple[int, ...], index: Any = None) -> tuple[Any, ...]:
        """The arrays that are given, the settings and the index, which stands for the points."""
        # A small search takes only microseconds, so the commonest question skips the loop.
        if self.boxes is self.targets is self.labels[0] is None and self.radius is not None:
            return (self.rows, self.radius), (0b11, *settings, False), None
        if index is None:
            arrays = (self.rows, self.radius, self.boxes, self.periodic, self.cutoffs, *self.labels)
            if self.targets is not None:
                arrays += (self.targets, *self.target_labels)
        else:
            arrays = (self.rows, self.radius, None, None, self.cutoffs, *self.labels)
        given, bits = [], 0
        for k, array in enumerate(arrays):
            if array is not None:
                given.append(array)
                bits |= 1 << k
        return tuple(given), (bits, *settings, self.box_each or 2 * self.spare_system), index


def settings(
    half: bool = False,
    exclude_coincident: bool = False,
    strict: bool = False,
    sort: Sort = None,
    threads: int | None = None,
    rule: Rule = "query",
    k: int | None = None,
) -> tuple[int, ...]:
    return (
        bool(half),
        bool(exclude_coincident),
        bool(strict),
        0 if sort is None else choice(sort, "sort", (None, "index", "distance")),
        0 if threads is None else thread_count(threads),
        0 if rule == "query" else choice(rule, "rule", ("query", "max", "sum")),
        0 if k is None else integer(k, "k", 1),
    )


THREADS = 4  # among the settings
