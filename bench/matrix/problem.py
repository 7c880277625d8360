"""One search, with its arrays, as every contestant is given it."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Want = Literal["indices", "counts", "visits", "distances", "vectors", "padded"]
PER_POINT = "points", "radii", "types", "batch"


@dataclass(frozen=True)
class Problem:
    points: Array
    radius: float = math.inf
    nearest: int = 0
    queries: Array | None = None
    box: Array | None = None
    radii: Array | None = None
    rule: str = "query"
    types: Array | None = None
    cutoffs: Array | None = None
    batch: Array | None = None
    want: Want = "indices"
    half: bool = False
    exclude_coincident: bool = False
    sort: str | None = None
    first_call: bool = False
    width: int = 0  # the longest row, for those that need to be told

    @property
    def rows(self) -> Array:
        return self.points if self.queries is None else self.queries

    @property
    def selves(self) -> int:
        """The entries too many of a library that finds each point itself."""
        return len(self.points) if self.queries is None else 0

    @property
    def features(self) -> set[str]:
        """What a peer must support. All of them can leave out coincident points for nothing."""
        arrays = "queries", "box", "types", "batch"
        found = {name for name in arrays if getattr(self, name) is not None}
        found |= {"nearest"} if self.nearest else {self.want} & {"distances", "vectors"}
        found |= {f"sort {self.sort}"} if self.sort else set()
        return found | ({f"rule {self.rule}"} if self.radii is not None else set())

    def reordered(self, order: Array, query_order: Array | None = None) -> "Problem":
        arrays = {name: getattr(self, name) for name in PER_POINT}
        changes = {name: array[order] for name, array in arrays.items() if array is not None}
        if self.queries is not None and query_order is not None:
            changes["queries"] = self.queries[query_order]
        return replace(self, **changes)
