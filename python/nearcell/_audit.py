"""Padded rows, held against the exact answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import as_points, integer, plain, thread_count
from ._fixed import Dims
from ._numpy_layer import layer as _layer
from ._search import count


@dataclass(frozen=True)
class Audit:
    """An entry is one j in one row, and a pair is two points."""

    recall: float  #: the share of the exact entries that the rows have
    overflow: bool  #: a row needs more than its width, or a cell more than `Bcap`
    entries: int  #: of the exact answer
    missing: int
    false_positives: int  #: distinct entries that are not neighbours, or not points
    duplicates: int  #: entries that repeat an earlier one of their row
    asymmetric_pairs: int  #: listed from one end only
    pairs_on_cutoff: int  #: exactly `r` apart
    coincident_pairs: int  #: at one position
    overfull_rows: int
    k_max_needed: int
    Bcap_needed: int


def _rows(ids: ArrayLike, mask: ArrayLike | None, points: int) -> list[Any]:
    numbers = _layer._integers(ids, "ids")
    used = (numbers >= 0) & (numbers < points) if mask is None else plain(mask, "mask").astype(bool)
    if numbers.ndim != 2 or len(numbers) != points or used.shape != numbers.shape:
        raise ValueError(
            f"ids and mask have shapes {numbers.shape} and {used.shape}, not both ({points}, k)"
        )
    return [numbers, used]


def audit(
    points: ArrayLike,
    r: float,
    ids: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    k_max: int | None = None,
    Bcap: int | None = None,
    origin: ArrayLike | None = None,
    cell_size: float | None = None,
    dims: Dims | None = None,
    include_coincident: bool = False,
    threads: int | None = None,
) -> Audit:
    """Holds padded rows against the exact answer, {j : 0 < distance <= r}.

    Args:
        ids, mask: your rows, [N, k]. With no mask, ids from 0 to N - 1 are used.
        k_max: without `ids`, the width of nearcell's own rows. By default it is enough.
        Bcap, origin, cell_size, dims: the grid, as for `gather_pairs_within_radius`. By default its
            cells are `r` wide, and start at the points' lowest corner.
        include_coincident: points at one position are neighbours too, as for `radius`.
        threads: the most to use; by default, OpenMP's setting.
    """
    array = as_points(points)
    if (mask is not None) if ids is None else (k_max is not None):
        raise TypeError("give ids, with or without a mask, or else k_max")
    if ids is None:
        options: dict[str, Any] = {"exclude_coincident": not include_coincident, "threads": threads}
        needed = int(count(array, r, **options).max(initial=1))
        width = needed if k_max is None else min(integer(k_max, "k_max", 1), needed)
        ids, mask, _ = _layer.padded_radius(array, r, width, **options)
    if origin is None:
        origin = array.min(axis=0) if len(array) else 0
    numbers, settings = _layer._pair_query(
        array, origin, r if cell_size is None else cell_size, r, Bcap, dims
    )
    recall, overflow, counts = _layer._run(
        "audit",
        [array, numbers, *_rows(ids, mask, len(array))],
        [((), np.float64), ((), np.bool_), ((10,), np.int64)],
        [*settings, bool(include_coincident), thread_count(threads)],
    )
    return Audit(float(recall), bool(overflow), *counts.tolist())
