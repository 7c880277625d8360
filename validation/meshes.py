"""Triangle soups for tests, as arrays of shape (triangles, 3 corners, 3 axes), facing outward."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]


def quads(a: Array, b: Array, c: Array, d: Array) -> Array:
    return np.concatenate([np.stack([a, b, c], -2), np.stack([a, c, d], -2)]).reshape(-1, 3, 3)


def prism(outline: ArrayLike, low: float, high: float) -> Array:
    """Over an anticlockwise outline, all of which can be seen from its first point."""
    ring = np.asarray(outline, float)
    below, above = (np.column_stack([ring, np.full(len(ring), z)]) for z in (low, high))
    fan = np.array([(0, k, k + 1) for k in range(1, len(ring) - 1)])
    sides = quads(below, np.roll(below, -1, 0), np.roll(above, -1, 0), above)
    return np.concatenate([sides, above[fan], below[fan[:, ::-1]]])


def brick(low: Sequence[float], high: Sequence[float]) -> Array:
    (x, y, z), (far_x, far_y, far_z) = low, high
    return prism([(x, y), (far_x, y), (far_x, far_y), (x, far_y)], z, far_z)


def rod(radius: float, length: float, sides: int) -> Array:
    angles = np.arange(sides) * 2 * np.pi / sides
    return prism(radius * np.column_stack([np.cos(angles), np.sin(angles)]), 0, length)


def hull(points: ArrayLike) -> Array:
    found = ConvexHull(points)
    soup: Array = found.points[found.simplices]
    inward = np.einsum("ij,ij->i", normals(soup), found.equations[:, :3]) < 0
    soup[inward] = soup[inward, ::-1]
    return soup


def ball(radius: float, vertices: int = 600) -> Array:
    heights = (2 * np.arange(vertices) + 1) / vertices - 1
    angles = np.arange(vertices) * np.pi * (3 - 5**0.5)
    rings = np.sqrt(1 - heights**2)
    return radius * hull(np.column_stack([rings * np.cos(angles), rings * np.sin(angles), heights]))


def torus(major: float, minor: float, around: int = 48, across: int = 24) -> Array:
    u, v = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (around, across)), indexing="ij")
    ring = major + minor * np.cos(v)
    grid = np.stack([ring * np.cos(u), ring * np.sin(u), minor * np.sin(v)], -1)
    ahead = np.roll(grid, -1, 0)
    return quads(grid, ahead, np.roll(ahead, -1, 1), np.roll(grid, -1, 1))


def blocks(filled: NDArray[np.bool], *planes: Sequence[float]) -> Array:
    """One skin about the cells of a grid that are `filled`, with these planes on each axis."""
    padded = np.pad(filled, 1)
    faces = []
    for cell in np.argwhere(filled):
        low, high = ([planes[axis][cell[axis] + up] for axis in range(3)] for up in (0, 1))
        soup = brick(low, high)
        beyond = cell + 1 + np.sign(normals(soup)).astype(int)
        faces.append(soup[~padded[tuple(beyond.T)]])
    return np.concatenate(faces)


def rotation(*degrees: float) -> Array:
    return np.asarray(Rotation.from_euler("zyx", degrees, degrees=True).as_matrix())


def turned(soup: Array, *degrees: float) -> Array:
    return soup @ rotation(*degrees).T


def inside_out(soup: Array) -> Array:
    return soup[:, ::-1]


def normals(soup: Array) -> Array:
    return np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]) / 2


def volume(soup: Array) -> float:
    return float(np.sum(normals(soup) * soup[:, 0]) / 3)


def area(soup: Array) -> float:
    return float(np.linalg.norm(normals(soup), axis=1).sum())


def stl(path: Path, *soups: Array, **more: Any) -> dict[str, Any]:
    """Writes a binary file, and returns a body for a case."""
    soup = np.concatenate(soups)
    records = np.zeros(len(soup), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("_", "<u2")])
    records["corners"] = soup
    path.write_bytes(bytes(80) + len(soup).to_bytes(4, "little") + records.tobytes())
    return {"stl": {"file": path.name, "scale": 1}} | more
