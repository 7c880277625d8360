"""Times the search from Python, beside SciPy and vesin; prints Markdown."""

from collections.abc import Callable
from typing import Any

import numpy as np
import vesin
from scipy.spatial import cKDTree
from timing import medians, row, timed, uniform

import nearcell


def race(count: int) -> None:
    points, r = uniform(count, 49)
    search, box = nearcell.Search(r), np.eye(3)
    calls: list[Callable[[], Any]] = [
        lambda: nearcell.radius(points, r).indices,
        lambda: search.update(points).indices,
        lambda: nearcell.radius(points, r).distances,
        lambda: cKDTree(points).query_pairs(r, output_type="ndarray"),
        lambda: vesin.NeighborList(cutoff=r, full_list=True).compute(points, box, False, "ij")[0],
    ]
    sizes = [len(call()) for call in calls]
    assert sizes[0] == sizes[1] == 2 * sizes[3] == sizes[4]
    ms = 1e3 * medians(
        [timed(call, max(20000 // count, 1)) for call in calls], 5 if count > 10**5 else 15
    )
    row(f"{count:,}", *ms[:4], f"{ms[3] / ms[0]:.1f}x", ms[4], f"{ms[4] / ms[0]:.1f}x")


print("| Points | `radius` | `update` | With `distances` | SciPy | Ratio | vesin | Ratio |")
print("|--:" * 8 + "|")
for size in 100, 3000, 100_000, 1_000_000:
    race(size)
