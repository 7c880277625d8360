"""Simple parts, as STL files."""

from pathlib import Path

import numpy as np

from .runs import Array


def prism(outline: Array, depth: float) -> Array:
    """Triangles. The outline runs anticlockwise in x and y, and is convex."""
    low, high = (np.column_stack([outline, np.full(len(outline), z)]) for z in (0, depth))
    sides = [
        [(low[k - 1], low[k], high[k]), (low[k - 1], high[k], high[k - 1])] for k in range(len(low))
    ]
    ends = [
        [(low[0], low[k], low[k - 1]), (high[0], high[k - 1], high[k])] for k in range(2, len(low))
    ]
    return np.asarray(sides + ends).reshape(-1, 3, 3)


def save_stl(path: Path, triangles: Array) -> None:
    records = np.zeros(
        len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")]
    )
    records["corners"] = triangles
    path.write_bytes(bytes(80) + len(triangles).to_bytes(4, "little") + records.tobytes())
