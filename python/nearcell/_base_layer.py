"""A layer joins one array library to the extension. It poses searches, and runs padded ones."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from ._checks import integer
from ._question import Arrays, Question, Rule, Sort, settings

Array = TypeVar("Array")
Shape = tuple[tuple[int, ...], type]

_UNLIMITED = np.array([np.inf])


def padded_shapes(rows: int, width: int) -> list[Shape]:
    """Of the ids, the mask and the flag for overflow."""
    return [((rows, width), np.int32), ((rows, width), np.bool_), ((), np.bool_)]


class Layer(Arrays, Generic[Array]):
    """An unused slot holds the sentinel, N, and is false in the mask."""

    @abstractmethod
    def _run(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: list[Shape],
        settings: Sequence[int],
        index: Any = None,
    ) -> tuple[Array, ...]:
        """Runs one of the extension's operations."""

    def _serving(self, points: Any) -> "Layer[Any]":
        """The layer for these points, where they may be on a GPU."""
        return self

    def _question(
        self,
        points: Any,
        r: Any,
        rule: Rule,
        queries: Any = None,
        box: Any = None,
        periodic: Any = None,
        point_r: Any = None,
        types: Any = None,
        query_types: Any = None,
        batch: Any = None,
        query_batch: Any = None,
        **unknown: Any,
    ) -> Question:
        if unknown:
            raise TypeError(f"{next(iter(unknown))} is not an argument of this call")
        question = Question(self, points, queries)
        question.place(box, periodic, batch, query_batch)
        self._reach(question, r, rule, point_r, types, query_types)
        self._lay_out(question)
        return question

    def _reach(self, question: Question, r: Any, rule: Rule, *labels: Any) -> None:
        question.reach(r, rule, *labels)

    def _lay_out(self, question: Question) -> None:
        """Gives its arrays the form that a GPU needs."""

    def padded_radius(
        self,
        points: Any,
        r: Any,
        k_max: int,
        *,
        shifts: bool = False,
        rule: Rule = "query",
        half: bool = False,
        sort: Sort = "distance",
        exclude_coincident: bool = False,
        strict: bool = False,
        threads: int | None = None,
        **geometry: Any,
    ) -> tuple[Array, ...]:
        """`nearcell.radius` as ids and a mask, both [N, k_max], and a flag for overflow.

        It takes the same geometry, such as `box`. With `shifts`, those follow: [N, k_max, dim].
        A row that does not fit keeps its first, by "distance" or "index"; None allows any order.
        On a GPU it never waits, so bad data there raise the flag and leave every row empty.
        """
        layer = self._serving(points)
        question = layer._question(points, r, rule, **geometry)
        (rows, dim), width = question.rows.shape, integer(k_max, "k_max", 1)
        outputs = padded_shapes(rows, width) + [((rows, width, dim), np.int32)] * bool(shifts)
        chosen = settings(half, exclude_coincident, strict, sort, threads, rule)
        inputs, chosen, _ = question.request(chosen)
        return layer._run("search_padded", inputs, outputs, chosen)

    def knn(
        self,
        points: Any,
        k: int,
        queries: Any = None,
        box: Any = None,
        periodic: Any = None,
        max_radius: Any = None,
        *,
        batch: Any = None,
        query_batch: Any = None,
        shifts: bool = False,
        strict: bool = False,
        threads: int | None = None,
    ) -> tuple[Array, ...]:
        """The indices and distances, [N, k], of exactly the nearest points. Ties go by index.

        A point is not its own neighbour, but its periodic images are. Where fewer than `k` exist,
        or lie within `max_radius`, the rest are `len(points)` and infinity. With `shifts`, those
        follow: [N, k, dim]. `strict` leaves out points at exactly `max_radius`. The other
        arguments are as for `nearcell.radius`.
        """
        question = Question(self, points, queries)
        question.place(box, periodic, batch, query_batch)
        return self._nearest(question, k, max_radius, shifts, strict, threads)

    def _nearest(
        self,
        question: Question,
        k: int,
        max_radius: Any,
        shifts: bool,
        strict: bool,
        threads: int | None,
        index: Any = None,
    ) -> tuple[Array, ...]:
        if max_radius is None or (
            isinstance(max_radius, float | np.floating) and max_radius == np.inf
        ):
            question.radius = _UNLIMITED
        else:
            question.limit(max_radius, "max_radius")
        (rows, dim), k = question.rows.shape, integer(k, "k", 1)
        inputs, chosen, _ = question.request(settings(strict=strict, threads=threads, k=k), index)
        outputs: list[Shape] = [((rows, k), np.int32), ((rows, k), question.rows.dtype.type)]
        outputs += [((rows, k, dim), np.int32)] * bool(shifts)
        return self._run("nearest", inputs, outputs, chosen, index)
