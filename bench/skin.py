"""Times a new search beside the least that a Verlet list must do; prints Markdown."""

import copy
from typing import Any

from matrix import clouds
from timing import medians, row, timed, uniform

import nearcell


def race(name: str, points: Any, r: float, **geometry: Any) -> None:
    search, verlet = nearcell.Search(r, **geometry), nearcell.radius(points, 1.1 * r, **geometry)
    repeats = max(4000 // len(points), 1)
    update = timed(lambda: search.update(points), repeats)
    ms = 1e3 * medians([update, timed(lambda: copy.copy(verlet).distances, repeats)], 9)
    row(name, *ms, f"{ms[1] / ms[0]:.1f}x")


print("| Points | `update` | Measuring a list with a skin of 0.1 r | Ratio |\n|---|--:|--:|--:|")
for count in 64, 512, 4096:
    atoms, box = clouds.tiled(*clouds.diamond(), count)
    race(f"{count:,} atoms of diamond", atoms, 5.0, box=box)
cloud, radius = uniform(1_000_000, 49)
race("An ordered million", cloud[nearcell.radius(cloud, radius)._order], radius)
